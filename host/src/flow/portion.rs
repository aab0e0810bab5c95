//! Planning some of a flow's nodes, for a run that keeps nothing.

use std::sync::Arc;

use penstock_contract::Kind;

use super::plan::{Planned, plan_some};
use super::prune::prune;
use crate::diagnostic::problem;
use crate::package::{FlowSpec, NodeSpec};
use crate::plugged;
use crate::services::World;

/// Which of a flow's nodes run.
#[derive(Clone, Copy, Debug)]
pub enum Portion<'a> {
    /// Those that lead to this `node.output`.
    UpTo(&'a str),
    /// This and the next make the columns that the whole flow would have them make.
    Sources,
    AllButDestinations,
    All,
}

pub(crate) fn plan_portion(spec: &FlowSpec, world: Arc<World>, portion: Portion<'_>) -> Planned {
    let is_destination = |node: &NodeSpec| {
        plugged::find(&node.usage, &world).is_ok_and(|component| component.info.kind == Kind::Destination)
    };
    let is_chosen = |node: &Arc<NodeSpec>| match portion {
        Portion::UpTo(from) => from.split('.').next() == Some(&node.name),
        Portion::Sources => node.from.is_empty(),
        Portion::AllButDestinations => !is_destination(node),
        Portion::All => true,
    };
    let chosen: Vec<bool> = spec.nodes.iter().map(is_chosen).collect();
    let mut part = plan_some(spec, world.clone(), Some(&chosen));
    match (portion, &mut part.flow) {
        (Portion::UpTo(from), _) if !chosen.contains(&true) => {
            part.problems.push(problem("flow.output", format!("there is no `{from}` in `{}`", world.frame.path)));
            part.flow = None;
        }
        (Portion::Sources | Portion::AllButDestinations, Some((flow, _))) => {
            let whole = plan_portion(spec, world, Portion::All);
            let Some((whole, _)) = whole.flow else { return whole };
            for node in &mut flow.nodes {
                let outputs = whole.nodes.iter().filter(|own| own.name == node.name).flat_map(|own| &own.outputs);
                node.outputs.iter_mut().zip(outputs).for_each(|(output, own)| output.wanted.clone_from(&own.wanted));
            }
            prune(&mut flow.nodes);
        }
        _ => {}
    }
    part
}
