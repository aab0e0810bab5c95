//! What a node's keys, and a component's plan, must agree with.

use penstock_columns::DataType;
use penstock_contract::{ColumnSource, Field, Kind, OutputColumn, Plan, Request, SortKey};

use crate::Component;
use crate::diagnostic::{Problem, problem};
use crate::flow::graph::{ERROR_OUTPUT, Node, Role};
use crate::package::NodeSpec;

pub(super) fn of_node(spec: &NodeSpec, component: &Component, attached: &[String]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut refuse = |key: &str, message: String, help: String| {
        problems.push(problem("flow.node", message).at(spec.usage.place_of(key)).help(help))
    };
    if !matches!(component.info.kind, Kind::Source | Kind::Transform | Kind::Destination) {
        let message = format!("`{}` is a {}", component.name(), component.kind());
        refuse("use", message, "a flow is made of sources, transforms and destinations".into());
    }
    let redirects = [("on_error", &spec.on_error), ("on_truncation", &spec.on_truncation)]
        .into_iter()
        .find(|(_, rule)| rule.redirects());
    match redirects {
        Some((key, _)) if !attached.iter().any(|output| output == ERROR_OUTPUT) => {
            let message =
                format!("`{key}` is `redirect`, but nothing reads the error output, so the rows would be lost");
            refuse(key, message, format!("add a node with `from: {}.error`", spec.name));
        }
        None if spec.max_rejects.is_some() => {
            refuse(
                "max_rejects",
                "`max_rejects` limits redirected rows, and this node redirects none".into(),
                "add `on_error: redirect`".into(),
            );
        }
        _ => {}
    }
    for key in ["file_column", "line_column"] {
        if spec.usage.yaml.get(key).is_some() && component.info.kind != Kind::Source {
            refuse(key, format!("`{key}` is for sources"), "move it to the source that the rows come from".into());
        }
    }
    problems
}

/// A disposition for a column that the node never sees would do nothing, in silence.
pub(super) fn of_disposition_columns(node: &Node) -> Vec<Problem> {
    let spec = &node.code.spec;
    let inputs = node.request.inputs.iter().flat_map(|input| &input.fields);
    let outputs = node.plan.outputs.iter().flat_map(|output| &output.columns).map(|column| &column.field);
    let names = inputs.chain(outputs).map(|field| field.name.as_str());
    (spec.on_error.columns.iter().chain(&spec.on_truncation.columns))
        .filter(|(entry, _)| node.code.plugin.is_some() && !names.clone().any(|name| name == entry.key))
        .map(|(entry, _)| {
            let unknown = problem("column.unknown", format!("this node has no column `{}`", entry.key));
            unknown.at(&entry.at).within(&node.code.label).suggest(&entry.key, names.clone())
        })
        .collect()
}

/// Checks every index and type in a plan, so that the engine can rely on them.
pub(super) fn of_plan(role: Role, request: &Request, plan: &Plan) -> Result<(), String> {
    let require = |holds: bool, otherwise: &str| if holds { Ok(()) } else { Err(otherwise.to_owned()) };
    let field = |input: u32, position: u32| request.inputs.get(input as usize)?.fields.get(position as usize);
    require(plan.inputs.len() == request.inputs.len(), "it has the wrong number of inputs")?;
    require((role == Role::Source) == plan.inputs.is_empty(), "only a source has no input")?;
    require(
        (role == Role::Destination) == plan.outputs.is_empty(),
        "a destination has no output, and anything else has one",
    )?;
    for (index, input) in (0..).zip(&plan.inputs) {
        require(
            input.columns.iter().all(|column| field(index, column.field).is_some()),
            "it reads a column that is not there",
        )?;
        let must_be_side = role == Role::Synchronous && index > 0;
        require(
            input.side == must_be_side,
            "the inputs of a synchronous transform after its first are side inputs, and no others are",
        )?;
    }
    require(role != Role::Destination || plan.inputs.len() == 1, "a destination has one input")?;
    require(plan.encode_rows != Some(0), "it encodes blocks of no rows")?;
    for output in &plan.outputs {
        let is_there = |key: &SortKey| (key.field as usize) < output.columns.len();
        require(output.order.iter().all(is_there), "it sorts by a column that is not there")?;
    }
    let same_type = |source: Option<&Field>, column: &OutputColumn| {
        source.is_some_and(|source| source.data_type == column.field.data_type)
    };
    for column in plan.outputs.iter().flat_map(|output| &output.columns) {
        DataType::from(column.field.data_type).checked()?;
        let sound = match (&column.source, role) {
            (ColumnSource::Passed(position), Role::Synchronous) => same_type(field(0, *position), column),
            (ColumnSource::Computed(index), Role::Synchronous) => same_type(plan.computed.get(*index as usize), column),
            (ColumnSource::Produced(copies), Role::Source | Role::Asynchronous) => {
                copies.iter().all(|(input, position)| field(*input, *position).is_some())
            }
            _ => false,
        };
        require(
            sound,
            &format!("the column `{}` has no source that this kind of component can use", column.field.name),
        )?;
    }
    Ok(())
}
