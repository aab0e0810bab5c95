//! A planned flow's life cycle: start every node, move the rows, then commit or abort.

mod announce;
mod blocks;
mod carry;
mod chunk;
mod commit;
mod digest;
mod inbox;
mod ledger;
mod meter;
mod progress;
mod reconcile;
mod rejects;
mod schedule;
mod sorted;
mod source;
mod stage;
mod workers;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use penstock_contract::{Call, Error, Instance};

use self::meter::Meter;
use self::progress::Progress;
use self::stage::{Count, Stage};
use super::commits::Commits;
use super::graph::{Flow, Role};
use crate::diagnostic::{Diagnostic, Problem};
use crate::execute::Owed;
use crate::{PathReport, Status, TaskReport, View};

struct Running<'a> {
    flow: &'a Flow,
    stages: Vec<Stage<'a>>,
    progress: Option<Progress<'a>>,
    /// For a flow that commits at rest: what pauses its source, and under a checkpoint that source's fingerprint.
    meter: OnceLock<Meter>,
    fingerprint: OnceLock<String>,
    /// For one that commits on the way: the rows that its destination has taken.
    taken_rows: Count,
    committed_rows: AtomicU64,
}

/// How far the nodes have come, which says what a failure must undo.
#[derive(Default)]
struct Reached {
    acquired: Vec<usize>,
    started: Vec<usize>,
    /// How many of those started are past their commit.
    committed: usize,
}

#[allow(clippy::boxed_local, reason = "errors arrive boxed")]
fn failed(error: Box<Error>) -> Problem {
    Diagnostic::from_plugin(*error)
}

/// Runs the flow, or what is `owed` of it, and returns its errors and warnings beside its report.
pub(crate) fn run(
    flow: &Flow,
    instances: Vec<Box<dyn Instance>>,
    threads: usize,
    owed: Option<Owed>,
) -> (TaskReport, Vec<Problem>) {
    let stages = flow.nodes.iter().zip(instances).map(|(node, first)| Stage::new(node, first, &flow.world)).collect();
    let (meter, fingerprint, taken_rows, committed_rows) = Default::default();
    let running =
        Running { flow, stages, progress: Progress::of(flow), meter, fingerprint, taken_rows, committed_rows };
    let mut reached = Reached::default();
    announce::plan(flow);
    flow.world.start_running();
    let result = match &owed {
        Some(owed) => running.settle(owed, &mut reached),
        None => running.live(&mut reached, threads),
    };
    let succeeded = result.is_ok();
    let mut problems: Vec<Problem> = result.err().into_iter().collect();
    if !succeeded {
        problems.extend(running.abort(&reached, owed.is_some()));
    }
    let unreleased = reached.acquired.iter().filter_map(|node| running.stages[*node].release().err());
    problems.extend(unreleased.filter(|_| succeeded).map(Diagnostic::warning));
    flow.world.databases.roll_back();
    let report = running.report(if succeeded { Status::Success } else { Status::Failure });
    announce::times(flow, &report);
    (report, problems)
}

impl Running<'_> {
    fn live(&self, reached: &mut Reached, threads: usize) -> Result<(), Problem> {
        if self.flow.nodes.iter().any(|node| !node.plan.writes.is_empty()) {
            self.flow.world.await_turn().map_err(failed)?;
        }
        let position = self.progress.as_ref().map(|progress| progress.position(self.flow)).transpose()?.flatten();
        let passed = position.as_ref().map(|position| position.passed).unwrap_or_default();
        self.committed_rows.store(passed.rows, Relaxed);
        self.start(reached, |_| true)?;
        if let Commits::AtRest { rows, source, .. } = self.flow.commits {
            if let Some(progress) = &self.progress {
                let fingerprint = self.fingerprint(source)?;
                position.iter().try_for_each(|position| self.resume(progress, position, source, &fingerprint))?;
                self.fingerprint.get_or_init(|| fingerprint);
            }
            self.meter.get_or_init(|| Meter::new(source, rows, self.progress.as_ref().map(|_| passed)));
        }
        let mut outputs = self.flow.nodes.iter().flat_map(|node| &node.outputs);
        workers::move_rows(self, if outputs.any(|output| output.view == Some(View::InOrder)) { 1 } else { threads })?;
        self.commit(reached)
    }

    fn start(&self, reached: &mut Reached, is_needed: impl Fn(&Stage<'_>) -> bool) -> Result<(), Problem> {
        let mut nodes: Vec<usize> = (0..self.stages.len()).filter(|node| is_needed(&self.stages[*node])).collect();
        for node in &nodes {
            reached.acquired.push(*node);
            self.stages[*node].tell(Call::AcquireConnections)?;
        }
        // A query must see a table as it is before a destination empties it.
        let role = |node: &usize| self.flow.nodes[*node].role;
        nodes.sort_by_key(|node| (role(node) == Role::Destination, role(node) != Role::Source));
        for node in nodes {
            self.stages[node].tell(self.stages[node].pre_execute(true))?;
            reached.started.push(node);
        }
        Ok(())
    }

    fn noted(&self, node: usize, call: Call) -> Result<Call, Problem> {
        self.progress.iter().try_for_each(|progress| progress.note(&self.stages[node], &call))?;
        Ok(call)
    }

    fn report(&self, status: Status) -> TaskReport {
        let mut paths = Vec::new();
        for stage in &self.stages {
            for (index, (output, sent)) in stage.node.outputs.iter().zip(&stage.sent).enumerate() {
                let readers = output.readers.iter().map(|reader| Some(self.flow.nodes[reader.node].name.clone()));
                let unread = (output.readers.is_empty() && index != stage.node.error_output()).then_some(None);
                paths.extend(readers.chain(unread).map(|to| PathReport {
                    from: format!("{}.{}", stage.node.name, output.name),
                    to,
                    rows: sent.get(),
                }));
            }
        }
        let nodes = self.stages.iter().map(|stage| stage.report(&self.flow.world.frame.package.shared.secrets));
        TaskReport { nodes: nodes.collect(), paths, ..TaskReport::new(status) }
    }
}
