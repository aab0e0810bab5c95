//! What a frame finds in its checkpoint, and what it records there.

use std::collections::HashSet;
use std::sync::Arc;

use penstock_columns::Column;
use penstock_contract::Error;
use sha2::{Digest, Sha256};

use super::earlier::{Finished, LoopItems};
use super::journal::{Record, Written};
use super::{Checkpoint, Frame, Mark, Writer, digest};
use crate::diagnostic::problem;
use crate::execute::task::Outcome;
use crate::variables::text_of;
use crate::{Status, TaskReport};

impl Frame {
    /// Work within a container's transaction is finished only with that container.
    pub(super) fn checkpointed(&self) -> Option<(&Arc<Checkpoint>, &Mark)> {
        self.package.checkpoint.get().zip(self.mark.as_ref()).filter(|_| self.transaction.is_none())
    }

    /// See `work-id` in the contract. The attempts of a task share its span.
    pub(super) fn work_id(&self) -> String {
        let place = match self.package.checkpoint.get().zip(self.mark.as_ref()) {
            Some((checkpoint, mark)) => format!("{} {}", checkpoint.id, mark.key),
            None => format!("{} {}", self.package.shared.identity.execution, self.span.0),
        };
        format!("{:.32x}", Sha256::digest(place))
    }

    /// For a task that may start work elsewhere under its id: the checkpoint must not be taken for an empty one then.
    pub(crate) fn claim_work_id(self: &Arc<Self>) -> Result<String, Box<Error>> {
        if let Some((checkpoint, mark)) = self.package.checkpoint.get().zip(self.mark.as_ref()) {
            self.write(checkpoint, |_| vec![Record::Claimed { key: mark.key.clone() }]);
            checkpoint.flush_before("the work is not started")?;
        }
        Ok(self.work_id())
    }

    /// False if a variable cannot take its value, as after `force`: the work must then be done again.
    pub(super) fn replay(self: &Arc<Self>, written: &Written, line: usize) -> bool {
        let is_forced = self.package.checkpoint.get().is_some_and(|checkpoint| checkpoint.is_forced);
        written.variables.iter().all(|(name, value)| self.restore(name, value, line).is_ok())
            && (is_forced || written.secrets.iter().all(|name| self.lose(name, line).is_ok()))
    }

    /// Takes over what an earlier run recorded when it finished `key`, if it did.
    pub(super) fn pass_over(self: &Arc<Self>, key: &str) -> Option<&Finished> {
        let finished = self.checkpointed()?.0.earlier.finished.get(key)?;
        self.replay(&finished.written, finished.line).then(|| self.recount(key)).and(Some(finished))
    }

    /// The task's outcome, if an earlier run finished it.
    pub(in crate::execute) fn resume(self: &Arc<Self>) -> Option<Outcome> {
        let finished = self.pass_over(&self.mark.as_ref()?.key)?;
        let status = if finished.failed { Status::Failure } else { Status::Success };
        self.package.shared.tally.add(&self.path, TaskReport { resumed: 1, ..TaskReport::new(status) });
        Some(Outcome { status, errors: 0 })
    }

    /// Whether an earlier run finished this iteration of a For loop.
    pub(in crate::execute) fn resume_item(self: &Arc<Self>) -> bool {
        self.mark.as_ref().is_some_and(|mark| self.pass_over(&mark.key).is_some())
    }

    /// Restores what this Foreach's finished items set, and returns its half-finished ones with their values.
    pub(in crate::execute) fn resume_loop(self: &Arc<Self>) -> Vec<(String, Vec<Option<String>>)> {
        let Some((checkpoint, mark)) = self.checkpointed() else { return Vec::new() };
        let earlier = &checkpoint.earlier;
        let Some(LoopItems { finished, started }) = earlier.loops.get(&mark.key) else { return Vec::new() };
        for id in finished {
            self.pass_over(&mark.of_item(id).key);
        }
        // An item that started over, because it had changed, leaves an earlier start with the same values.
        let is_last =
            |id: &str, values| started.iter().rfind(|(_, other)| *other == values).is_some_and(|(last, _)| last == id);
        let advanced = started
            .iter()
            .filter(|(id, values)| earlier.advanced.contains(&mark.of_item(id).key) && is_last(id, *values));
        advanced.map(|(id, values)| (id.clone(), values.clone())).collect()
    }

    pub(in crate::execute) fn has_finished_item(&self, id: &str) -> bool {
        self.checkpointed()
            .is_some_and(|(checkpoint, mark)| checkpoint.earlier.finished.contains_key(&mark.of_item(id).key))
    }

    pub(in crate::execute) fn record_start(self: &Arc<Self>, values: &[Column]) {
        let Some((checkpoint, mark)) = self.checkpointed() else { return };
        let values: Vec<_> = values.iter().map(|value| text_of(value.value(0))).collect();
        if !values.iter().flatten().any(|text| self.package.shared.secrets.are_in(text)) {
            self.write(checkpoint, |_| vec![Record::Started { key: mark.key.clone(), values }]);
        }
    }

    /// `task` is one of this container's.
    pub(in crate::execute) fn record_task(self: &Arc<Self>, task: &Self, status: Status) {
        let recorded = self.package.checkpoint.get().zip(self.mark.as_ref()).filter(|_| task.transaction.is_none());
        let Some((checkpoint, mark)) = recorded else { return };
        self.write(checkpoint, |defined| {
            let Some(finished) = task.finished(mark.of_task(&task.task).key, status) else { return Vec::new() };
            task.definition(defined).into_iter().chain([finished]).collect()
        });
    }

    /// The task's digest, unless the file has it already. The tasks of a child that shares it have none.
    pub(super) fn definition(&self, defined: &mut HashSet<String>) -> Option<Record> {
        let (path, package) = (&*self.task.path, &self.package);
        let is_new = package.spec.checkpoint.is_some() && defined.insert(path.into());
        let secrets = &package.checkpoint.get()?.first_secrets;
        let digest = is_new.then(|| digest::of_task(&package.spec, path, secrets))??;
        Some(Record::Defined { task: path.into(), digest })
    }

    pub(in crate::execute) fn record_item(self: &Arc<Self>) {
        if let Some((checkpoint, mark)) = self.checkpointed() {
            self.write(checkpoint, |_| self.finished(mark.key.clone(), Status::Success).into_iter().collect());
        }
    }

    /// `None` if it set a variable to a secret, which only running it again can restore.
    fn finished(&self, key: String, status: Status) -> Option<Record> {
        let written = self.written();
        written.secrets.is_empty().then_some(Record::Finished { key, failed: status == Status::Failure, written })
    }

    pub(super) fn written(&self) -> Written {
        let mut written = Written::default();
        for name in self.mark.as_ref().map(|mark| mark.writes.lock().clone()).unwrap_or_default() {
            match self.scope.find(&name, None).map(|(slot, _)| slot.content.lock().clone()) {
                Ok(content) if !content.sensitive => drop(written.variables.insert(name, content.value.spelled())),
                _ => written.secrets.push(name),
            }
        }
        written
    }

    /// The records are made under the lock, so that a later line never has an older value.
    pub(super) fn write(
        self: &Arc<Self>,
        checkpoint: &Checkpoint,
        records: impl FnOnce(&mut HashSet<String>) -> Vec<Record>,
    ) {
        let mut writer = checkpoint.writer.lock();
        let Writer { journal, defined, broken: false } = &mut *writer else { return };
        let mut append = |record: &Record| {
            journal.append(record)?;
            if let Record::Finished { key, .. } = record {
                checkpoint.tokens.lock().note_finished(key);
            }
            std::io::Result::Ok(())
        };
        if let Err(error) = records(defined).iter().try_for_each(&mut append) {
            writer.broken = true;
            drop(writer);
            let message =
                format!("cannot write the checkpoint: {error}; a restart would repeat what is done from here on");
            self.report(problem("checkpoint.io", message).warning());
        }
    }
}
