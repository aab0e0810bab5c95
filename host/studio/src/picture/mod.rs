//! A package as boxes and arrows, which the page draws and `penstock graph` writes.

mod layout;
mod mermaid;
mod svg;

use std::collections::HashMap;

use penstock_host::outline::{Constraint, Node, Shape, Task};
use penstock_host::{Plugins, Status};
use serde::Serialize;

type Point = [f64; 2];

/// A box, with all that is in it. Its place is from its parent's corner.
#[derive(Default, Serialize)]
pub struct Figure {
    /// What a diagnostic calls it: `task`, or `task / node`.
    id: String,
    /// Those that lead to it in the package.
    keys: Vec<String>,
    role: &'static str,
    is_handler: bool,
    title: String,
    subtitle: String,
    /// What is planned for a node.
    node: Option<Node>,
    place: Point,
    size: Point,
    children: Vec<Self>,
    arrows: Vec<Arrow>,
}

/// A path or a constraint.
#[derive(Default, Serialize)]
struct Arrow {
    /// Positions among the children.
    from: usize,
    to: usize,
    /// `path`, `error`, `success`, `failure` or `completion`.
    role: &'static str,
    /// For a path.
    output: String,
    tree: Option<usize>,
    label: String,
    /// Any one of its task's constraints is enough.
    is_optional: bool,
    points: Vec<Point>,
    label_place: Point,
}

fn shortened(text: &str, most: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= most { text } else { text.chars().take(most - 1).chain(['…']).collect() }
}

impl Figure {
    /// The whole package.
    pub fn of(root: &Task, plugins: &Plugins) -> Self {
        let kinds = plugins.components().map(|component| (component.name(), component.kind())).collect();
        let mut figure = Self { role: "package", subtitle: String::new(), ..Self::task(root, Vec::new(), &kinds) };
        layout::arrange(&mut figure);
        figure
    }

    /// The task or container at this path.
    pub fn into_part(self, path: &str) -> Option<Self> {
        if self.id == path {
            return Some(Self { place: [0.0; 2], ..self });
        }
        self.children.into_iter().find_map(|child| child.into_part(path))
    }

    fn is_frame(&self) -> bool {
        ["package", "container", "flow"].contains(&self.role)
    }

    fn task(task: &Task, keys: Vec<String>, kinds: &HashMap<&str, &'static str>) -> Self {
        let below = |group: &str, name: &str| [&keys[..], &[group.into(), name.into()]].concat();
        let component = task.component.as_deref().unwrap_or("");
        let (role, subtitle) = match task.shape {
            Shape::Flow => ("flow", "data flow".into()),
            Shape::Sequence => ("container", "sequence".into()),
            Shape::For => ("container", "for loop".into()),
            Shape::Foreach => ("container", format!("for each of {component}")),
            _ => ("task", component.into()),
        };
        let mut children: Vec<Self> =
            task.tasks.iter().map(|own| Self::task(own, below("tasks", &own.name), kinds)).collect();
        children.extend(task.nodes.iter().map(|node| Self {
            id: format!("{} / {}", task.path, node.name),
            keys: below("flow", &node.name),
            role: node.component.as_ref().and_then(|name| kinds.get(name.split('@').next()?)).unwrap_or(&"transform"),
            title: node.name.clone(),
            subtitle: node.component.clone().unwrap_or_default() + if node.is_blocking { ", blocking" } else { "" },
            node: Some(node.clone()),
            ..Self::default()
        }));
        let positions: HashMap<&str, usize> = children.iter().map(|child| &*child.title).zip(0..).collect();
        let mut arrows = Vec::new();
        for (to, own) in task.tasks.iter().enumerate() {
            let arrow = |after: &Constraint| Arrow {
                from: positions[&*after.task],
                to,
                is_optional: own.needs_any,
                ..constraint(after)
            };
            arrows.extend(own.after.iter().map(arrow));
        }
        for (to, link) in
            task.nodes.iter().enumerate().flat_map(|(to, node)| node.from.iter().map(move |link| (to, link)))
        {
            let (from, output) = (positions[&*link.node], link.output.clone());
            let names = [Some(&*output).filter(|name| *name != "output"), link.input.as_deref()];
            arrows.push(Arrow {
                from,
                to,
                role: if output == "error" { "error" } else { "path" },
                tree: task.nodes[from].outputs.iter().find(|own| own.name == output).and_then(|own| own.tree),
                label: shortened(&names.into_iter().flatten().collect::<Vec<_>>().join(" → "), 28),
                output,
                ..Arrow::default()
            });
        }
        let handler = |own: &Task| Self { is_handler: true, ..Self::task(own, below("handlers", &own.name), kinds) };
        children.extend(task.handlers.iter().map(handler));
        Self {
            id: task.path.clone(),
            role,
            title: task.name.clone(),
            subtitle,
            children,
            arrows,
            keys,
            ..Self::default()
        }
    }
}

fn constraint(after: &Constraint) -> Arrow {
    let (role, word) = match after.result {
        Some(Status::Success) => ("success", ""),
        Some(_) => ("failure", "failure"),
        None => ("completion", "completion"),
    };
    let condition = match (&after.when, &after.or_when) {
        (Some(condition), _) => format!("if {condition}"),
        (_, Some(condition)) => format!("or if {condition}"),
        _ => String::new(),
    };
    Arrow { role, label: shortened(format!("{word} {condition}").trim(), 40), ..Arrow::default() }
}
