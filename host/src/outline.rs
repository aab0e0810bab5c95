//! A package's shape, for drawing it: its tasks and nodes, and as much of each flow's plan as can be made.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::execute::{PackageRun, Shared};
use crate::package::{Body, Repeat, TaskSpec};
use crate::secrets::Secrets;
use crate::variables::{Declaration, Nature};
use crate::yaml::Yaml;
use crate::{Diagnostic, Status};

/// What [`Run::outline`](crate::Run::outline) gives. Secrets are masked in it.
pub struct Outline {
    /// The package, as the outermost container.
    pub root: Task,
    /// The package's, and then its project's.
    pub parameters: Vec<Parameter>,
    /// Its errors, and warnings of what has to wait for the run.
    pub problems: Vec<Diagnostic>,
    shared: Arc<Shared>,
}

impl Outline {
    /// Any other text, without the secrets that validation came across.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.shared.secrets.mask(text)
    }
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Parameter {
    /// As [`Run::parameter`](crate::Run::parameter) takes it.
    pub name: String,
    pub type_name: String,
    pub is_sensitive: bool,
    /// `None` if it has none, or is sensitive.
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    Plugin,
    Flow,
    Sequence,
    For,
    Foreach,
}

/// A task, a container, or a handler, which is named after its event.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    pub name: String,
    /// As in the report.
    pub path: String,
    pub shape: Shape,
    /// A task's component, or a loop's enumerator.
    pub component: Option<String>,
    pub after: Vec<Constraint>,
    /// Any one of its constraints is enough.
    pub needs_any: bool,
    pub tasks: Vec<Self>,
    pub handlers: Vec<Self>,
    /// Each comes after those it reads from.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constraint {
    /// A sibling's name.
    pub task: String,
    /// `None` for completion.
    pub result: Option<Status>,
    pub when: Option<String>,
    pub or_when: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Node {
    pub name: String,
    pub component: Option<String>,
    pub from: Vec<Link>,
    /// It gives no row until its input has ended.
    pub is_blocking: bool,
    /// Empty if it cannot be planned yet. The error output is the last.
    pub outputs: Vec<Output>,
}

/// A path into a node.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Link {
    pub node: String,
    pub output: String,
    /// If the package names it.
    pub input: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Output {
    pub name: String,
    /// Its execution tree, numbered as `explain` does, if the whole flow can be planned.
    pub tree: Option<usize>,
    /// Empty if no order is known.
    pub sorted_by: String,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Column {
    pub name: String,
    pub type_name: String,
    /// Nothing after it reads it, so it is not carried.
    pub is_pruned: bool,
    /// Its node makes its values, and does not just pass them on.
    pub is_made: bool,
    /// The columns that it is a copy of, or that it may be made from: each one's node, output and name.
    pub sources: Vec<(String, String, String)>,
}

/// The nodes that could be planned, by their flow's path.
pub(crate) type Plans = HashMap<Arc<str>, Vec<Node>>;

pub(crate) fn of(package: &PackageRun, mut plans: Plans, problems: Vec<Diagnostic>) -> Outline {
    let (spec, secrets) = (&package.spec, &package.shared.secrets);
    let parameter = |declared: &Arc<Declaration>| Parameter {
        name: declared.bare_name().into(),
        type_name: declared.initial.type_name(),
        is_sensitive: declared.sensitive,
        value: (!declared.sensitive && declared.nature != Nature::Unset)
            .then(|| declared.initial.summary().map(|text| secrets.mask(&text).into()))
            .flatten(),
    };
    let parameters = spec.parameters.iter().chain(&spec.project_parameters).map(parameter).collect();
    Outline { root: task(&spec.root, &[], &mut plans, secrets), parameters, problems, shared: package.shared.clone() }
}

fn task(spec: &TaskSpec, siblings: &[Arc<TaskSpec>], plans: &mut Plans, secrets: &Secrets) -> Task {
    let (shape, usage) = match &spec.body {
        Body::Plugin(usage) => (Shape::Plugin, Some(usage)),
        Body::Flow(_) => (Shape::Flow, None),
        Body::Container(_, Repeat::Once) => (Shape::Sequence, None),
        Body::Container(_, Repeat::For(_)) => (Shape::For, None),
        Body::Container(_, Repeat::Each(each)) => (Shape::Foreach, Some(&each.enumerator)),
    };
    let text = |written: &Option<Yaml>| Some(secrets.mask(written.as_ref()?.text().ok()?).into());
    let after = spec.after.constraints.iter().map(|own| Constraint {
        task: siblings[own.source].name.clone(),
        result: own.result,
        when: text(&own.when),
        or_when: text(&own.or_when),
    });
    let planned = plans.remove(&spec.path).unwrap_or_default();
    let mut planned: HashMap<String, Node> = planned.into_iter().map(|node| (node.name.clone(), node)).collect();
    let written = if let Body::Flow(flow) = &spec.body { &flow.nodes[..] } else { &[] };
    let nodes = written.iter().map(|node| Node {
        name: node.name.clone(),
        component: node.usage.component.clone(),
        from: (node.from.iter())
            .map(|link| Link {
                node: written[link.node].name.clone(),
                output: link.output.clone(),
                input: link.input.as_ref().map(|input| input.key.clone()),
            })
            .collect(),
        ..planned.remove(&node.name).unwrap_or_default()
    });
    Task {
        name: spec.name.clone(),
        path: spec.path.to_string(),
        shape,
        component: usage.and_then(|usage| usage.component.clone()),
        needs_any: spec.after.needed < after.len(),
        after: after.collect(),
        nodes: nodes.collect(),
        tasks: spec.children().iter().map(|child| task(child, spec.children(), plans, secrets)).collect(),
        handlers: spec.handlers.iter().map(|handler| task(&handler.task, &[], plans, secrets)).collect(),
    }
}
