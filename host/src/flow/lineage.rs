//! A flow's plan as an outline, with where each column comes from.

use penstock_contract::ColumnSource;

use super::explain::roots;
use super::graph::{Node, Port};
use super::plan::Planned;
use crate::outline;
use crate::yaml::{Value, Yaml};

type Source = (String, String, String);

pub(crate) fn outline(planned: &Planned) -> Vec<outline::Node> {
    let flow = planned.flow.as_ref().map(|(flow, _)| flow);
    let (nodes, roots) = (flow.map_or(&planned.unfinished, |flow| &flow.nodes), flow.map(roots).unwrap_or_default());
    let output = |port: Port| {
        let own = &nodes[port.node].outputs[port.index];
        let column = |(position, field): (usize, &penstock_columns::Field)| {
            let (is_made, sources) = origin(nodes, port, position);
            let (name, is_pruned) = (field.name.clone(), flow.is_some() && !own.wanted[position]);
            outline::Column { name, type_name: field.data_type.to_string(), is_pruned, is_made, sources }
        };
        outline::Output {
            name: own.name.clone(),
            tree: flow.and_then(|flow| roots.binary_search(&flow.layout.root_of(nodes, port)).ok()).map(|at| at + 1),
            sorted_by: own.sorted_by(),
            columns: own.fields.iter().enumerate().map(column).collect(),
        }
    };
    let node = |(node, own): (usize, &Node)| outline::Node {
        name: own.name.clone(),
        is_blocking: own.plan.abilities.blocking,
        outputs: (0..own.outputs.len()).map(|index| output(Port { node, index })).collect(),
        ..outline::Node::default()
    };
    nodes.iter().enumerate().filter(|(_, own)| own.code.plugin.is_some()).map(node).collect()
}

/// Whether the node makes an output's column, and from what.
fn origin(nodes: &[Node], port: Port, position: usize) -> (bool, Vec<Source>) {
    let node = &nodes[port.node];
    let from = |&(input, field): &(u32, u32)| arriving(nodes, node.inputs[input as usize].from, field as usize);
    let passed = node.request.inputs.first().map_or(0, |input| input.fields.len());
    match node.plan.outputs.get(port.index).map(|output| output.columns.get(position).map(|column| &column.source)) {
        None if position < passed => (false, from(&(0, position as u32))),
        None | Some(None) => (true, Vec::new()),
        Some(Some(ColumnSource::Passed(field))) => (false, from(&(0, *field))),
        Some(Some(ColumnSource::Produced(copies))) if !copies.is_empty() => {
            (false, copies.iter().flat_map(from).collect())
        }
        // A plan says only what the node reads. A property under the column's name may narrow that down.
        _ => {
            let inputs = (0..).zip(&node.plan.inputs);
            let read = inputs.flat_map(|(input, own)| own.columns.iter().map(move |column| (input, column)));
            let read = read.filter(|(_, column)| column.read).flat_map(|(input, column)| from(&(input, column.field)));
            let (name, mut read) = (&node.outputs[port.index].fields[position].name, read.collect::<Vec<_>>());
            if let Some(property) = under(&node.code.spec.usage.with, name) {
                let is_only_typed = read.iter().all(|(.., source)| !property.mentions(source));
                read.retain(|(.., source)| property.mentions(source) || is_only_typed && source == name);
            }
            (true, read)
        }
    }
}

/// A column of an output, or those that meet in it if the node is the host's own.
fn arriving(nodes: &[Node], port: Port, position: usize) -> Vec<Source> {
    let (node, output) = (&nodes[port.node], &nodes[port.node].outputs[port.index]);
    match node.code.plugin {
        Some(_) => vec![(node.name.clone(), output.name.clone(), output.fields[position].name.clone())],
        None => origin(nodes, port, position).1,
    }
}

/// The value of this key in any property that is a map.
fn under<'a>(with: &'a Yaml, key: &str) -> Option<&'a Yaml> {
    let maps = with.entries().ok()?.iter().filter(|entry| matches!(entry.value.value, Value::Map(_)));
    maps.into_iter().find_map(|entry| entry.value.get(key))
}
