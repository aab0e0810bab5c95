//! Whether a flow with `commit_every` can be brought to rest between its rows, as a resume needs.

use std::collections::BTreeSet;

use super::graph::{Flow, Node, Role};
use crate::diagnostic::{Problem, problem};

/// How a flow commits before its end.
pub(super) enum Commits {
    AtTheEnd,
    /// After each run of `rows` from one source, once they have all reached their ends.
    AtRest {
        rows: u64,
        source: usize,
        stream: Vec<usize>,
    },
    /// Whenever this destination has taken `rows` more. Such a flow cannot resume.
    OnTheWay {
        rows: u64,
        destination: usize,
    },
}

/// A reason why a flow cannot resume, at a node.
type Obstacle = (usize, String, &'static str);

impl Commits {
    pub fn of(flow: &Flow) -> Result<Self, Problem> {
        let asking = flow.nodes.iter().enumerate().filter_map(|(index, node)| Some((node.plan.commit_every?, index)));
        let Some((rows, destination)) = asking.min().filter(|_| !flow.world.is_rehearsal) else {
            return Ok(Self::AtTheEnd);
        };
        let (frame, asker) = (&flow.world.frame, &flow.nodes[destination]);
        let refuse = |node: &Node, message: String, help: &str| {
            Err(problem("flow.commits", message).at(&node.code.spec.usage.at).within(&node.code.label).help(help))
        };
        if rows == 0 || asker.role != Role::Destination || asker.plan.writes.is_empty() {
            return Err(asker.code.fault("only a destination that writes to a database can have a flow commit"));
        }
        if frame.transaction.is_some() || frame.task.transaction.is_required() {
            let message = "the flow is in a transaction, so it cannot commit as it goes".into();
            return refuse(asker, message, "remove `commit_every`, or give the task `transaction: not_supported`");
        }
        let resumes = frame.package.has_checkpoint() && !frame.serves_a_handler();
        if !resumes && frame.may_be_retried() {
            let message = "a retry would load the committed rows again".into();
            return refuse(asker, message, "give the package a `checkpoint`, or remove `retry` or `commit_every`");
        }
        let stream = stream_of(&flow.nodes, destination);
        match stream.and_then(|(source, stream)| check_resume(flow, source, resumes).map(|()| (source, stream))) {
            Ok((source, stream)) => Ok(Self::AtRest { rows, source, stream }),
            Err((node, reason, help)) if resumes => {
                let message = format!("the flow has `commit_every` and a checkpoint, but could not resume: {reason}");
                refuse(&flow.nodes[node], message, &format!("{help}, or remove `commit_every`"))
            }
            Err(_) => Ok(Self::OnTheWay { rows, destination }),
        }
    }
}

/// The source of a destination's rows, and every node that those rows reach.
fn stream_of(nodes: &[Node], destination: usize) -> Result<(usize, Vec<usize>), Obstacle> {
    let mut origins: Vec<BTreeSet<usize>> = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let main = (0..node.inputs.len()).filter(|input| !node.is_side(*input));
        let inherited = main.flat_map(|input| origins[node.inputs[input].from.node].iter().copied());
        origins.push(inherited.chain((node.role == Role::Source).then_some(index)).collect());
    }
    let source = origins[destination].first().copied().unwrap_or(destination);
    let is_reached = |node: usize| origins[node].contains(&source);
    for (index, node) in nodes.iter().enumerate() {
        let (name, abilities) = (&node.name, &node.plan.abilities);
        let is_forgetful = match node.role {
            Role::Source | Role::Destination => true,
            Role::Synchronous => abilities.stateless || abilities.mergeable || abilities.resumable,
            Role::Asynchronous => abilities.resumable && !abilities.blocking && !abilities.mergeable,
        };
        let obstacle = if node.side_inputs().any(|input| is_reached(node.inputs[input].from.node)) {
            (format!("`{name}` needs all of the source's rows before it goes on"), "give its side input another source")
        } else if !is_reached(index) && !node.plan.writes.is_empty() {
            (format!("`{name}` writes rows of another source to a database"), "move it to a flow of its own")
        } else if is_reached(index) && origins[index].len() > 1 {
            (format!("`{name}` takes the rows of several sources"), "load each source in a flow of its own")
        } else if is_reached(index) && !is_forgetful {
            (
                format!("`{name}` holds rows back or depends on earlier ones"),
                "do its work in an earlier flow, into a file",
            )
        } else {
            continue;
        };
        return Err((index, obstacle.0, obstacle.1));
    }
    Ok((source, (0..nodes.len()).filter(|node| is_reached(*node)).collect()))
}

fn check_resume(flow: &Flow, source: usize, resumes: bool) -> Result<(), Obstacle> {
    if !resumes {
        return Ok(());
    }
    if !flow.nodes[source].plan.abilities.resumable {
        let reason = format!("`{}` may not give the same rows in the same order again", flow.nodes[source].name);
        return Err((source, reason, "read a file, or give a query a certain order"));
    }
    let writers =
        flow.nodes.iter().enumerate().flat_map(|(index, node)| node.plan.writes.iter().map(move |name| (index, name)));
    let links: Vec<_> = writers.filter_map(|(node, name)| Some((node, flow.world.link(name).ok()?))).collect();
    match links.iter().find(|(_, link)| !link.is_same_database(&links[0].1)) {
        Some((node, link)) => {
            let reason = format!("`{}` and `{}` cannot commit as one", links[0].1.name, link.name);
            Err((*node, reason, "write to each database in a flow of its own"))
        }
        None => Ok(()),
    }
}
