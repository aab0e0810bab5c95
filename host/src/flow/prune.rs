//! Finding the columns that something reads, from the destinations back to the sources.

use penstock_contract::ColumnSource;

use super::graph::Node;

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
