//! A flow's plan, in words.

use std::fmt::Write;

use bytesize::ByteSize;
use penstock_contract::ColumnSource;

use super::graph::{Flow, Node, Port, Role};
use crate::plugged::Plugged;

pub(crate) fn explain(flow: &Flow) -> String {
    let (sizes, mut text) = (flow.sizes, format!("task {}\n", flow.task));
    writeln!(text, "  buffers: up to {} rows and about {}", sizes.max_rows, ByteSize(sizes.max_bytes as u64)).ok();
    for (number, root) in (1..).zip(roots(flow)) {
        let gates: Vec<&str> = flow.layout.gates[root].iter().map(|gate| flow.nodes[*gate].name.as_str()).collect();
        let waits = if gates.is_empty() {
            String::new()
        } else {
            format!(", once {} has read its side input", gates.join(" and "))
        };
        writeln!(
            text,
            "\n  execution tree {number}{waits}\n    {}: {}",
            title(&flow.nodes[root]),
            root_manner(&flow.nodes[root])
        )
        .ok();
        write_tree(&mut text, flow, root);
    }
    let blocking: Vec<&str> =
        flow.nodes.iter().filter(|node| node.plan.abilities.blocking).map(|node| node.name.as_str()).collect();
    writeln!(
        text,
        "\n  blocking components: {}",
        if blocking.is_empty() { "none".into() } else { blocking.join(", ") }
    )
    .ok();
    for (node, output) in flow.nodes.iter().flat_map(|node| node.outputs.iter().map(move |output| (node, output))) {
        if node.role != Role::Synchronous && !output.order.keys.is_empty() {
            let checked = if output.order.is_checked { " (checked)" } else { "" };
            writeln!(text, "  sorted: {}.{} by {}{checked}", node.name, output.name, output.sorted_by()).ok();
        }
    }
    let unused: Vec<String> = flow.nodes.iter().filter_map(unused_columns).collect();
    writeln!(text, "  unused columns:{}", if unused.is_empty() { " none".into() } else { unused.concat() }).ok();
    text
}

/// The node at which each execution tree starts.
pub(super) fn roots(flow: &Flow) -> Vec<usize> {
    let is_root = |index: &usize| flow.nodes[*index].role == Role::Source || !branches(flow, *index, *index).is_empty();
    (0..flow.nodes.len()).filter(is_root).collect()
}

/// The paths out of `node` that belong to the tree of `root`, as (output, reader).
fn branches(flow: &Flow, root: usize, node: usize) -> Vec<(Port, Port)> {
    let outputs = (0..flow.nodes[node].outputs.len()).map(|index| Port { node, index });
    let in_tree = outputs.filter(|output| flow.layout.root_of(&flow.nodes, *output) == root);
    in_tree
        .flat_map(|output| flow.nodes[node].outputs[output.index].readers.iter().map(move |reader| (output, *reader)))
        .collect()
}

fn write_tree(text: &mut String, flow: &Flow, root: usize) {
    const DEEPEST_INDENT: usize = 20;
    let below =
        |node: usize, depth: usize| branches(flow, root, node).into_iter().rev().map(move |branch| (branch, depth));
    let mut pending: Vec<_> = below(root, 1).collect();
    while let Some(((output, reader), depth)) = pending.pop() {
        let (name, node) = (&flow.nodes[output.node].outputs[output.index].name, &flow.nodes[reader.node]);
        let path = if name == "output" { String::new() } else { format!("{name} ") };
        let fused = flow.layout.fused[reader.node] && !node.is_side(reader.index);
        writeln!(
            text,
            "    {}{path}-> {}: {}",
            "  ".repeat(depth.min(DEEPEST_INDENT)),
            title(node),
            manner(node, reader.index, fused)
        )
        .ok();
        if fused && reader.index == 0 {
            pending.extend(below(reader.node, depth + 1));
        }
    }
}

fn title(node: &Node) -> String {
    match &node.code.plugin {
        Some(Plugged { component, .. }) if node.code.is_loaded() => {
            format!("{} ({}, {})", node.name, component.name(), component.runtime())
        }
        Some(Plugged { component, .. }) => format!("{} ({})", node.name, component.name()),
        None => node.name.clone(),
    }
}

fn root_manner(node: &Node) -> &'static str {
    match node.role {
        Role::Source if node.plan.abilities.splittable => "read in parallel ranges",
        Role::Asynchronous if node.plan.abilities.blocking => "starts when its input has ended",
        _ => "one buffer at a time",
    }
}

fn manner(node: &Node, input: usize, fused: bool) -> String {
    match (node.role, fused) {
        _ if node.is_side(input) => format!("side input `{}`, read first", node.inputs[input].name),
        (Role::Destination, true) => "encoded on all workers, written in order".into(),
        (Role::Destination, false) if node.plan.encode_rows.is_some() => {
            "joined into blocks, encoded on all workers".into()
        }
        (_, true) if node.plan.abilities.mergeable => "fused, on all workers, merged at the end".into(),
        (_, true) => "fused, on all workers".into(),
        (Role::Synchronous, false) if node.plan.abilities.stateless => {
            "held until the side input, which it also feeds, has ended".into()
        }
        (_, false) => "queued, in order".into(),
    }
}

/// The columns that a node makes and nothing reads.
fn unused_columns(node: &Node) -> Option<String> {
    let columns = || {
        node.plan
            .outputs
            .iter()
            .zip(&node.outputs)
            .flat_map(|(planned, output)| planned.columns.iter().zip(&output.wanted))
    };
    let made = |source: &ColumnSource| {
        matches!(source, ColumnSource::Computed(_)) || *source == ColumnSource::Produced(Vec::new())
    };
    let mut listed: std::collections::HashSet<&str> =
        columns().filter(|(_, wanted)| **wanted).map(|(column, _)| column.field.name.as_str()).collect();
    let unused: Vec<&str> = columns()
        .filter(|(column, _)| made(&column.source))
        .map(|(column, _)| column.field.name.as_str())
        .filter(|name| listed.insert(name))
        .collect();
    (!unused.is_empty()).then(|| format!("\n    {}: {}", node.name, unused.join(", ")))
}
