//! Making a flow's work lasting: part of it as it goes, and all of it at the end.

use std::sync::atomic::Ordering::Relaxed;

use penstock_contract::Call;

use super::stage::Stage;
use super::{Reached, Running, failed, rejects};
use crate::Status;
use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::execute::Owed;
use crate::flow::commits::Commits;
use crate::flow::graph::Role;
use crate::services::{STOPPED, stopped};

impl Running<'_> {
    fn check_go_on(&self) -> Result<(), Problem> {
        if self.flow.world.stop.is_cancelled() { Err(failed(stopped())) } else { Ok(()) }
    }

    /// Every row that has left the source has reached its end.
    pub(super) fn commit_at_rest(&self) -> Result<(), Problem> {
        let Some(meter) = self.meter.get() else { return Ok(()) };
        let mut writers = self
            .stages
            .iter()
            .filter(|stage| stage.node.role == Role::Destination && !stage.node.is_outside_databases());
        writers.try_for_each(|stage| stage.tell(Call::Prepare))?;
        if let Some((progress, fingerprint)) = self.progress.as_ref().zip(self.fingerprint.get()) {
            self.store_position(progress, meter.passed(), fingerprint)?;
        }
        self.check_go_on()?;
        self.flow.world.databases.transaction.commit_so_far().map_err(failed)?;
        self.committed_rows.store(meter.passed().rows, Relaxed);
        meter.go_on();
        Ok(())
    }

    /// `node` has just taken a buffer of so many rows.
    pub(super) fn commit_on_the_way(&self, node: usize, buffer: usize) -> Result<(), Problem> {
        let Commits::OnTheWay { rows, destination } = self.flow.commits else { return Ok(()) };
        if node != destination || self.taken_rows.add(buffer) - self.committed_rows.load(Relaxed) < rows {
            return Ok(());
        }
        self.stages[node].tell(Call::Prepare)?;
        self.flow.world.databases.transaction.commit_so_far().map_err(failed)?;
        self.committed_rows.store(self.taken_rows.get(), Relaxed);
        Ok(())
    }

    pub(super) fn commit(&self, reached: &mut Reached) -> Result<(), Problem> {
        if self.flow.world.is_rehearsal {
            // The destinations finish their work, since it may be timed, and then abort.
            let finish = |stage: &Stage<'_>| stage.tell(Call::PostExecute).and_then(|()| stage.tell(Call::Prepare));
            return self.uncommitted(reached).try_for_each(finish).and(Err(failed(stopped())));
        }
        if let Some(problem) = self.stages.iter().find_map(|stage| rejects::over_ceiling(stage, true)) {
            return Err(problem);
        }
        for stage in &self.stages {
            if stage.node.role == Role::Synchronous && stage.node.plan.abilities.mergeable {
                stage.merge()?;
            }
            stage.tell(Call::PostExecute)?;
        }
        self.prepare(reached)?;
        if let Some(progress) = &self.progress {
            progress.conclude(self.flow, self.committed_rows.load(Relaxed) > 0)?;
        }
        self.flow.world.frame.record_own_counts(|| self.report(Status::Success));
        self.flow.world.databases.commit().map_err(failed)?;
        self.publish(reached)
    }

    /// An earlier run committed the databases, and stopped before the other destinations had their rows.
    pub(super) fn settle(&self, owed: &Owed, reached: &mut Reached) -> Result<(), Problem> {
        let frame = &self.flow.world.frame;
        frame.inform(frame.label(), "an earlier run has committed this; what is left is to write its files");
        self.start(reached, |stage| stage.node.is_outside_databases())?;
        if let Some(progress) = &self.progress {
            progress.witness.owe(owed.clone());
            self.replay(progress, owed.ledger, |_| true)?;
        }
        reached.started.iter().try_for_each(|node| self.stages[*node].tell(Call::PostExecute))?;
        for addition in self.progress.iter().flat_map(|progress| progress.witness.earlier_additions()) {
            if addition.took_place(&self.flow.world).map_err(failed)? {
                self.flow.world.drop_appended(|name| name == addition.file);
            }
        }
        self.prepare(reached)?;
        self.publish(reached)
    }

    fn uncommitted<'a>(&'a self, reached: &'a Reached) -> impl Iterator<Item = &'a Stage<'a>> {
        let stages = reached.started[reached.committed..].iter().map(|node| &self.stages[*node]);
        stages.filter(|stage| stage.node.role == Role::Destination)
    }

    fn prepare(&self, reached: &Reached) -> Result<(), Problem> {
        self.uncommitted(reached).try_for_each(|stage| stage.tell(Call::Prepare))?;
        self.flow.world.prepare_outputs()?;
        self.check_go_on()
    }

    fn publish(&self, reached: &mut Reached) -> Result<(), Problem> {
        for stage in reached.started.iter().map(|node| &self.stages[*node]) {
            if stage.node.role == Role::Destination {
                stage.tell(Call::Commit)?;
            }
            reached.committed += 1;
        }
        self.flow.world.publish_outputs()?;
        self.progress.iter().for_each(|progress| progress.finish(self.flow));
        Ok(())
    }

    /// Undoes what has not been committed. What goes wrong on the way comes back as warnings.
    pub(super) fn abort(&self, reached: &Reached, was_committed: bool) -> Vec<Problem> {
        let world = &self.flow.world;
        let mut problems: Vec<Problem> =
            self.uncommitted(reached).filter_map(|stage| stage.tell(Call::Abort).err()).collect();
        let is_whole = was_committed || world.databases.transaction.is_committed();
        world.databases.roll_back();
        let rows = self.committed_rows.load(Relaxed);
        let kept = if is_whole { "its rows are".into() } else { format!("its first {rows} rows are") };
        if self.progress.is_some() && (is_whole || matches!(self.flow.commits, Commits::AtRest { .. })) {
            // The run that completes the flow appends all of them.
            world.drop_appended(|_| true);
        }
        if is_whole || rows > 0 {
            let help = match self.progress {
                Some(_) => "the next run goes on from there",
                None => "another run would load them again; with a `checkpoint`, it would go on from there",
            };
            problems
                .push(problem("flow.committed", format!("the flow did not finish, but {kept} committed")).help(help));
        }
        problems.extend(world.abandon_outputs());
        let is_news = |problem: &Problem| problem.code != STOPPED && !problem.code.starts_with("plugin.");
        problems.into_iter().filter(is_news).map(Diagnostic::warning).collect()
    }
}
