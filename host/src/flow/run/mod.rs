//! A planned flow's life cycle: start every node, move the rows, then commit or abort.

mod announce;
mod carry;
mod chunk;
mod inbox;
mod reconcile;
mod rejects;
mod schedule;
mod source;
mod stage;
mod workers;

use penstock_contract::{Call, Instance};

use self::stage::Stage;
use super::graph::{Flow, Role};
use crate::diagnostic::{Diagnostic, Problem};
use crate::services::STOPPED;
use crate::{PathReport, Status, TaskReport};

struct Running<'a> {
    flow: &'a Flow,
    stages: Vec<Stage<'a>>,
}

/// How far the nodes have come, which says what a failure must undo.
#[derive(Default)]
struct Reached {
    acquired: usize,
    started: usize,
    committed: usize,
}

/// Runs the flow, and returns its errors and warnings beside its report.
pub(crate) fn run(flow: &Flow, instances: Vec<Box<dyn Instance>>, threads: usize) -> (TaskReport, Vec<Problem>) {
    let stages =
        flow.nodes.iter().zip(instances).map(|(node, first)| Stage::new(node, first, &flow.world.stop)).collect();
    let running = Running { flow, stages };
    let mut reached = Reached::default();
    announce::plan(flow);
    flow.world.start_running();
    let result = running
        .start(&mut reached)
        .and_then(|()| workers::move_rows(&running, threads))
        .and_then(|()| running.commit(&mut reached));
    let succeeded = result.is_ok();
    let mut problems: Vec<Problem> = result.err().into_iter().collect();
    if !succeeded {
        problems.extend(running.abort(&reached));
    }
    let unreleased = running.stages[..reached.acquired].iter().filter_map(|stage| stage.release().err());
    problems.extend(unreleased.filter(|_| succeeded).map(Diagnostic::warning));
    let report = running.report(if succeeded { Status::Success } else { Status::Failure });
    announce::times(flow, &report);
    (report, problems)
}

impl Running<'_> {
    fn start(&self, reached: &mut Reached) -> Result<(), Problem> {
        for stage in &self.stages {
            reached.acquired += 1;
            stage.tell(Call::AcquireConnections)?;
        }
        for stage in &self.stages {
            stage.tell(stage.pre_execute(true))?;
            reached.started += 1;
        }
        Ok(())
    }

    fn commit(&self, reached: &mut Reached) -> Result<(), Problem> {
        if let Some(problem) = self.stages.iter().find_map(|stage| rejects::over_ceiling(stage, true)) {
            return Err(problem);
        }
        for stage in &self.stages {
            if stage.node.role == Role::Synchronous && stage.node.plan.abilities.mergeable {
                stage.merge()?;
            }
            stage.tell(Call::PostExecute)?;
        }
        self.destinations(0..self.stages.len()).try_for_each(|(_, stage)| stage.tell(Call::Prepare))?;
        self.flow.world.prepare_outputs()?;
        if self.flow.world.stop.is_cancelled() {
            return Err(Diagnostic::from_plugin(*crate::services::stopped()));
        }
        for (index, stage) in self.destinations(0..self.stages.len()) {
            stage.tell(Call::Commit)?;
            reached.committed = index + 1;
        }
        self.flow.world.publish_outputs()
    }

    /// Undoes what has not been committed. What goes wrong on the way comes back as warnings.
    fn abort(&self, reached: &Reached) -> Vec<Problem> {
        let aborted = self.destinations(reached.committed..reached.started).map(|(_, stage)| stage.tell(Call::Abort));
        let mut problems: Vec<Problem> = aborted.filter_map(Result::err).collect();
        problems.extend(self.flow.world.abandon_outputs());
        let is_news = |problem: &Problem| problem.code != STOPPED && !problem.code.starts_with("plugin.");
        problems.into_iter().filter(is_news).map(Diagnostic::warning).collect()
    }

    fn destinations(&self, nodes: std::ops::Range<usize>) -> impl Iterator<Item = (usize, &Stage<'_>)> {
        nodes.map(|node| (node, &self.stages[node])).filter(|(_, stage)| stage.node.role == Role::Destination)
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
        TaskReport { nodes: self.stages.iter().map(Stage::report).collect(), paths, ..TaskReport::new(status) }
    }
}
