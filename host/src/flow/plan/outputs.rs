//! A node's outputs: those its component planned, with what the host adds.

use std::collections::HashSet;

use penstock_columns::{DataType, Field};
use penstock_contract::{Plan, Request};

use crate::diagnostic::{Problem, problem};
use crate::flow::graph::{Code, ERROR_OUTPUT, Order, Output, Role, error_fields, record_fields};

pub(super) fn of(code: &Code, role: Role, request: &Request, plan: &Plan) -> Result<Vec<Output>, Problem> {
    let spec = &code.spec;
    let origin = [(&spec.file_column, DataType::STRING), (&spec.line_column, DataType::Int64)];
    let origin = origin
        .iter()
        .filter(|_| role == Role::Source)
        .filter_map(|(name, kind)| Some(Field::new(name.as_ref()?, *kind)));
    let mut outputs: Vec<Output> = (plan.outputs.iter())
        .map(|planned| {
            output(&planned.name, planned.columns.iter().map(|column| (&column.field).into()).chain(origin.clone()))
        })
        .collect();
    let row = request
        .inputs
        .first()
        .map_or_else(|| record_fields().into(), |input| input.fields.iter().map(Field::from).collect::<Vec<_>>());
    outputs.push(output(ERROR_OUTPUT, row.into_iter().chain(error_fields())));

    if let Some(name) = repeated(outputs.iter().map(|output| &output.name))
        .or(outputs.iter().map(|output| &output.name).find(|name| name.is_empty()))
    {
        let clash =
            problem("flow.output", format!("`{name}` cannot name another output")).help("choose a different name");
        return Err(clash.at(spec.usage.with.find(name).unwrap_or(&spec.usage.at)));
    }
    let is_used = |output: &&Output| output.name != ERROR_OUTPUT || request.attached_outputs.contains(&output.name);
    for output in outputs.iter().filter(is_used) {
        if let Some(name) = repeated(output.fields.iter().map(|field| &field.name)) {
            let message = format!("the output `{}` would have two columns named `{name}`", output.name);
            return Err(problem("column.clash", message)
                .at(spec.usage.yaml.find(name).unwrap_or(&spec.usage.at))
                .help("rename or drop one of them"));
        }
    }
    Ok(outputs)
}

fn output(name: &str, fields: impl Iterator<Item = Field>) -> Output {
    let fields: Vec<Field> = fields.collect();
    Output {
        name: name.into(),
        wanted: vec![false; fields.len()],
        fields,
        readers: Vec::new(),
        order: Order::default(),
        view: None,
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}
