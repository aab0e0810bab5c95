//! Finding the columns that something reads, from the destinations back to the sources.

use penstock_columns::Field;
use penstock_contract::ColumnSource;

use super::graph::{Input, Node, Role};

pub(super) fn prune(nodes: &mut [Node]) {
    for index in (0..nodes.len()).rev() {
        let (upstream, rest) = nodes.split_at_mut(index);
        let node = &mut rest[0];
        mark_needs(node);
        for input in &node.inputs {
            let wanted = &mut upstream[input.from.node].outputs[input.from.index].wanted;
            wanted.iter_mut().zip(&input.needs).for_each(|(wanted, needed)| *wanted |= needed);
        }
    }
}

/// Whether a node of a pruned flow gives a column of this name that is read, or as a destination reads one.
pub(super) fn moves(nodes: &[Node], node: &Node, column: &str) -> bool {
    let column = column.to_lowercase();
    let is_it = |field: &Field| field.name.to_lowercase() == column;
    let is_among = |fields: &[Field], used: &[bool]| fields.iter().zip(used).any(|(field, used)| *used && is_it(field));
    let arrives = |input: &Input| &nodes[input.from.node].outputs[input.from.index].fields[..];
    match node.role {
        Role::Destination => node.inputs.iter().any(|input| is_among(arrives(input), &input.needs)),
        // One that only passes through has nothing to do with the node's table.
        _ if node.inputs.iter().flat_map(arrives).any(is_it) => false,
        _ => node.outputs.iter().any(|output| is_among(&output.fields, &output.wanted)),
    }
}

fn mark_needs(node: &mut Node) {
    let errors = node.error_output();
    let Node { plan, inputs, outputs, .. } = node;
    for (input, planned) in inputs.iter_mut().zip(&plan.inputs) {
        planned
            .columns
            .iter()
            .filter(|column| column.read)
            .for_each(|column| input.needs[column.field as usize] = true);
    }
    let columns = plan
        .outputs
        .iter()
        .zip(outputs.iter())
        .flat_map(|(planned, output)| planned.columns.iter().zip(&output.wanted));
    for (column, _) in columns.filter(|(_, wanted)| **wanted) {
        match &column.source {
            ColumnSource::Passed(field) => inputs[0].needs[*field as usize] = true,
            ColumnSource::Computed(_) => {}
            ColumnSource::Produced(copies) => {
                copies.iter().for_each(|(input, field)| inputs[*input as usize].needs[*field as usize] = true)
            }
        }
    }
    // The error output starts with the first input's columns.
    if let Some(first) = inputs.first_mut() {
        first.needs.iter_mut().zip(&outputs[errors].wanted).for_each(|(needed, wanted)| *needed |= wanted);
    }
}
