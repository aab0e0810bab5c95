//! Cutting a flow into execution trees.
//!
//! A tree starts at a node that takes its turns one at a time: a source, or a transform that must see
//! its buffers in order. The worker that took the turn carries the buffer through the tree's fused
//! nodes, and leaves what comes out in the inboxes of the next such nodes.

use super::graph::{Node, Port, Role};

pub(super) struct Layout {
    /// The node handles the buffers of its main input on whichever worker carries them.
    pub fused: Vec<bool>,
    /// For a destination that encodes large blocks: their rows.
    pub block_rows: Vec<Option<usize>>,
    /// For each node and input, the root of the tree that feeds it.
    pub feeder: Vec<Vec<usize>>,
    /// For each root, the inboxes where its tree ends.
    pub leaves: Vec<Vec<Port>>,
    /// For each root, the fused nodes that must be sealed before it starts.
    pub gates: Vec<Vec<usize>>,
}

impl Layout {
    pub fn of(nodes: &[Node]) -> Self {
        // A commit must find no row held back.
        let commits = nodes.iter().any(|node| node.plan.commit_every.is_some());
        let block_rows = |node: &Node| {
            let gathers = node.role == Role::Destination && node.plan.abilities.encodes && !commits;
            node.plan.encode_rows.filter(|_| gathers).map(|rows| rows as usize)
        };
        let mut layout = Self {
            fused: Vec::new(),
            block_rows: nodes.iter().map(block_rows).collect(),
            feeder: Vec::new(),
            leaves: vec![Vec::new(); nodes.len()],
            gates: vec![Vec::new(); nodes.len()],
        };
        for (index, node) in nodes.iter().enumerate() {
            let feeders: Vec<usize> = node.inputs.iter().map(|input| layout.root_of(nodes, input.from)).collect();
            let abilities = &node.plan.abilities;
            let fused = match node.role {
                Role::Source => false,
                // Where the side input needs the very tree that would wait for it, the main input queues.
                Role::Synchronous => {
                    (abilities.stateless || abilities.mergeable) && !layout.side_needs(nodes, node, feeders[0])
                }
                Role::Asynchronous => abilities.mergeable,
                Role::Destination => abilities.encodes && layout.block_rows[index].is_none(),
            };
            let passes_through = fused && node.role == Role::Synchronous;
            for (input, feeder) in feeders.iter().enumerate().skip(usize::from(passes_through)) {
                layout.leaves[*feeder].push(Port { node: index, index: input });
            }
            if passes_through && node.seals() {
                layout.gates[feeders[0]].push(index);
            }
            layout.fused.push(fused);
            layout.feeder.push(feeders);
        }
        layout
    }

    /// The root of the tree that an output belongs to.
    pub fn root_of(&self, nodes: &[Node], output: Port) -> usize {
        let node = &nodes[output.node];
        let carried = node.role == Role::Synchronous || output.index == node.error_output();
        if self.fused[output.node] && carried { self.feeder[output.node][0] } else { output.node }
    }

    /// Whether the side inputs of `node` can end only after `root` has started.
    fn side_needs(&self, nodes: &[Node], node: &Node, root: usize) -> bool {
        let sides = |node: &Node| node.side_inputs().map(|input| node.inputs[input].from.node).collect::<Vec<_>>();
        let mut pending = sides(node);
        let mut seen = std::collections::HashSet::new();
        while let Some(needed) = pending.pop() {
            if needed == root {
                return true;
            }
            if seen.insert(needed) {
                pending.extend(nodes[needed].inputs.iter().map(|input| input.from.node));
                pending.extend(self.gates[needed].iter().flat_map(|gate| sides(&nodes[*gate])));
            }
        }
        false
    }
}
