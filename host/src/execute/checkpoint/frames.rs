//! What a frame finds in its checkpoint, and what it records there.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use penstock_columns::Column;
use penstock_contract::Error;
use sha2::{Digest, Sha256};

use super::earlier::{Finished, LoopItems};
use super::journal::Record;
use super::{Checkpoint, Frame, Mark, Writer, digest};
use crate::diagnostic::problem;
use crate::execute::task::Outcome;
use crate::variables::{Spelled, text_of};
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
    pub(super) fn replay(self: &Arc<Self>, finished: &Finished) -> bool {
        finished.variables.iter().all(|(name, value)| self.restore(name, value, finished.line).is_ok())
    }

    /// The task's outcome, if an earlier run finished it.
    pub(in crate::execute) fn resume(self: &Arc<Self>) -> Option<Outcome> {
        let (checkpoint, mark) = self.checkpointed()?;
        let finished = checkpoint.earlier.finished.get(&mark.key).filter(|finished| self.replay(finished))?;
        let status = if finished.failed { Status::Failure } else { Status::Success };
        self.package.shared.tally.add(&self.path, TaskReport { resumed: 1, ..TaskReport::new(status) });
        self.recount(&mark.key);
        Some(Outcome { status, errors: 0 })
    }

    /// Whether an earlier run finished this iteration of a For loop.
    pub(in crate::execute) fn resume_item(self: &Arc<Self>) -> bool {
        let Some((checkpoint, mark)) = self.checkpointed() else { return false };
        let finished = checkpoint.earlier.finished.get(&mark.key).filter(|finished| self.replay(finished));
        finished.inspect(|_| self.recount(&mark.key)).is_some()
    }

    /// Restores what this Foreach's finished items set, and returns its half-finished ones with their values.
    pub(in crate::execute) fn resume_loop(self: &Arc<Self>) -> Vec<(String, Vec<Option<String>>)> {
        let Some((checkpoint, mark)) = self.checkpointed() else { return Vec::new() };
        let earlier = &checkpoint.earlier;
        let Some(LoopItems { finished, started }) = earlier.loops.get(&mark.key) else { return Vec::new() };
        for (key, finished) in finished.iter().filter_map(|id| earlier.finished.get_key_value(&mark.of_item(id).key)) {
            self.replay(finished);
            self.recount(key);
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
        let digest = is_new.then(|| digest::of_task(&package.spec, path, &package.shared.secrets))??;
        Some(Record::Defined { task: path.into(), digest })
    }

    pub(in crate::execute) fn record_item(self: &Arc<Self>) {
        if let Some((checkpoint, mark)) = self.checkpointed() {
            self.write(checkpoint, |_| self.finished(mark.key.clone(), Status::Success).into_iter().collect());
        }
    }

    /// `None` if it set a variable to a secret, which only running it again can restore.
    fn finished(&self, key: String, status: Status) -> Option<Record> {
        let (variables, are_all) = self.written_variables();
        are_all.then_some(Record::Finished { key, failed: status == Status::Failure, variables })
    }

    /// The outer variables that it has set, but for secrets, and whether those are all.
    pub(super) fn written_variables(&self) -> (BTreeMap<String, Spelled>, bool) {
        let names = self.mark.as_ref().map(|mark| mark.writes.lock().clone()).unwrap_or_default();
        let spelled = |name: &String| {
            let content = self.scope.find(name, None).ok()?.0.content.lock().clone();
            (!content.sensitive).then(|| (name.clone(), content.value.spelled()))
        };
        let variables: BTreeMap<String, Spelled> = names.iter().filter_map(spelled).collect();
        let are_all = variables.len() == names.len();
        (variables, are_all)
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
