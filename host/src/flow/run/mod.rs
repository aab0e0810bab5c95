//! A planned flow's life cycle: start every node, move the rows, then commit or abort.

mod carry;
mod chunk;
mod inbox;
mod reconcile;
mod rejects;
mod schedule;
mod source;
mod stage;
mod workers;

use std::sync::Arc;

use penstock_contract::{Call, Error, Instance};

use self::stage::Stage;
use super::graph::{Flow, Role};
use crate::diagnostic::{Diagnostic, Problem};
use crate::services::{OutputFile, STOPPED};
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
    /// Written and not yet published.
    files: Vec<Arc<OutputFile>>,
}

/// Runs the flow, and returns its errors and warnings beside its report.
pub(crate) fn run(flow: &Flow, instances: Vec<Box<dyn Instance>>, threads: usize) -> (TaskReport, Vec<Problem>) {
    let stages =
        flow.nodes.iter().zip(instances).map(|(node, first)| Stage::new(node, first, &flow.world.stop)).collect();
    let running = Running { flow, stages };
    let mut reached = Reached::default();
    flow.world.start_running();
    let result = running
        .start(&mut reached)
        .and_then(|()| workers::move_rows(&running, threads))
        .and_then(|()| running.commit(&mut reached));
    let (status, mut problems) = match result {
        Ok(()) => (Status::Success, Vec::new()),
        Err(problem) if problem.code == STOPPED && flow.world.stop.is_cancelled() => {
            (Status::Cancelled, running.abort(&mut reached))
        }
        Err(problem) => (Status::Failure, [problem].into_iter().chain(running.abort(&mut reached)).collect()),
    };
    let unreleased = running.stages[..reached.acquired].iter().filter_map(|stage| stage.release().err());
    problems.extend(unreleased.filter(|_| status == Status::Success).map(Diagnostic::warning));
    (running.report(status), problems)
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
        reached.files = self.flow.world.take_outputs();
        reached.files.iter().try_for_each(|file| on_file(file, OutputFile::prepare))?;
        if self.flow.world.stop.is_cancelled() {
            return Err(Diagnostic::from_plugin(*crate::services::stopped()));
        }
        for (index, stage) in self.destinations(0..self.stages.len()) {
            stage.tell(Call::Commit)?;
            reached.committed = index + 1;
        }
        reached.files.reverse();
        std::iter::from_fn(|| reached.files.pop()).try_for_each(|file| on_file(&file, OutputFile::publish))
    }

    /// Undoes what has not been committed. What goes wrong on the way comes back as warnings.
    fn abort(&self, reached: &mut Reached) -> Vec<Problem> {
        let aborted = self.destinations(reached.committed..reached.started).map(|(_, stage)| stage.tell(Call::Abort));
        let mut results: Vec<_> = aborted.collect();
        let files = reached.files.drain(..).chain(self.flow.world.take_outputs());
        let kept = files.filter(|file| file.keep_on_failure());
        results.extend(kept.map(|file| on_file(&file, |file| file.prepare().and_then(|()| file.publish()))));
        let is_news = |problem: &Problem| problem.code != STOPPED && !problem.code.starts_with("plugin.");
        results.into_iter().filter_map(Result::err).filter(is_news).map(Diagnostic::warning).collect()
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

fn on_file(file: &OutputFile, action: impl FnOnce(&OutputFile) -> Result<(), Box<Error>>) -> Result<(), Problem> {
    action(file).map_err(|error| Diagnostic::from_plugin(*error).within(file.component()))
}
