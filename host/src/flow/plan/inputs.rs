//! Matching a node's `from` to its component's inputs.

use crate::Component;
use crate::diagnostic::{Problem, problem};
use crate::flow::graph::{Node, Role};
use crate::package::{Link, NodeSpec};

/// Each input's name, with the positions in `from` of the links that lead into it. Optional inputs that the
/// node leaves out are not listed.
pub(super) fn assign(spec: &NodeSpec, component: &Component) -> Result<Vec<(String, Vec<usize>)>, Problem> {
    let wrong = |message: String| problem("flow.inputs", message).at(spec.usage.place_of("from"));
    let links = || spec.from.iter().enumerate();
    let is_linked = |name: &String| spec.from.iter().any(|link| link.input.as_ref().is_some_and(|to| to.key == *name));
    let expected = component.info.inputs.as_deref().map(|names| {
        let required = names.len().saturating_sub(component.info.optional_inputs as usize).max(1);
        let linked = names.iter().rposition(is_linked).map_or(0, |last| last + 1);
        &names[..required.max(linked).min(names.len())]
    });
    let names = match expected {
        Some([]) if spec.from.is_empty() => return Ok(Vec::new()),
        Some([]) => {
            return Err(wrong(format!("`{}` is a source, and takes no input", component.name())).help("remove `from`"));
        }
        None | Some([_]) if spec.from.is_empty() => {
            return Err(wrong("`from` is missing".into()).help("name the node that this one reads"));
        }
        None => {
            let name = |link: &Link| link.input.as_ref().map_or(&link.text, |input| &input.key).clone();
            return Ok(links().map(|(position, link)| (name(link), vec![position])).collect());
        }
        Some([only]) if spec.from[0].input.is_none() => {
            return Ok(vec![(only.clone(), (0..spec.from.len()).collect())]);
        }
        Some(names) => names,
    };
    if let Some(unknown) =
        spec.from.iter().filter_map(|link| link.input.as_ref()).find(|input| !names.contains(&input.key))
    {
        let message = format!("`{}` has no input `{}`", component.name(), unknown.key);
        let all = component.info.inputs.iter().flatten().map(String::as_str);
        return Err(wrong(message).at(&unknown.at).suggest(&unknown.key, all));
    }
    let input =
        |name: &String| match links().find(|(_, link)| link.input.as_ref().is_some_and(|input| input.key == *name)) {
            Some((position, _)) => Ok((name.clone(), vec![position])),
            None => {
                let example: Vec<String> = names.iter().map(|name| format!("{name}: NODE")).collect();
                Err(wrong(format!("nothing leads into the input `{name}`"))
                    .help(format!("write `from: {{{}}}`", example.join(", "))))
            }
        };
    names.iter().map(input).collect()
}

pub(super) fn output_named(node: &Node, link: &Link) -> Result<usize, Problem> {
    node.outputs.iter().position(|output| output.name == link.output).ok_or_else(|| {
        let message = match node.role {
            Role::Destination => format!("`{}` is a destination, and passes on no rows but its errors", node.name),
            _ => format!("`{}` has no output `{}`", node.name, link.output),
        };
        let paths: Vec<String> = node.outputs.iter().map(|output| format!("{}.{}", node.name, output.name)).collect();
        let unknown = problem("flow.output", message).at(&link.at);
        match penstock_columns::nearest(&link.output, node.outputs.iter().map(|output| output.name.as_str())) {
            Some(near) => unknown.help(format!("did you mean `{}.{near}`?", node.name)),
            None => unknown.help(format!("choose from: {}", paths.join(", "))),
        }
    })
}
