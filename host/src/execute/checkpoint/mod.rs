//! Checkpoints. A run records each task and item that finishes, with the variables that it set. A later
//! run walks the package as usual and, where it meets one of those, restores the variables instead.

mod digest;
mod earlier;
mod journal;
mod witness;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_columns::Column;

use self::earlier::{Earlier, Finished, ITEM, LoopItems};
use self::journal::{FORMAT, Header, Journal, Record, Unusable};
pub(super) use self::witness::Committed;
use self::witness::Tokens;
pub(crate) use self::witness::{Owed, Witness};
use super::Frame;
use super::task::Outcome;
use crate::diagnostic::{Problem, problem};
use crate::package::{CheckpointSpec, Resume, TaskSpec};
use crate::variables::{Spelled, text_of};
use crate::{Status, TaskReport};

/// A frame's place in the checkpoint.
pub(super) struct Mark {
    pub key: String,
    /// The outer variables that have been set from within it.
    writes: Mutex<BTreeSet<String>>,
}

impl Mark {
    pub fn new(key: String) -> Self {
        Self { key, writes: Mutex::default() }
    }

    pub fn of_task(&self, task: &TaskSpec) -> Self {
        Self::new(if self.key.is_empty() { task.name.clone() } else { format!("{}/{}", self.key, task.name) })
    }

    pub fn of_item(&self, id: &str) -> Self {
        Self::new(format!("{}{ITEM}{id}", self.key))
    }

    pub fn note_write(&self, variable: &str) {
        self.writes.lock().insert(variable.into());
    }
}

pub(super) struct Checkpoint {
    path: PathBuf,
    id: String,
    is_forced: bool,
    earlier: Earlier,
    writer: Mutex<Writer>,
    tokens: Mutex<Tokens>,
}

struct Writer {
    journal: Journal,
    /// The paths whose digests are in the file.
    defined: HashSet<String>,
    /// A write has failed, and nothing may follow its fragment.
    broken: bool,
}

impl Checkpoint {
    /// Opens the package's checkpoint. A child that has none shares its caller's.
    pub fn open(root: &Arc<Frame>) -> Result<(), Problem> {
        let package = &root.package;
        let Some(spec) = &package.spec.checkpoint else {
            let shared = package.caller.as_ref().and_then(|caller| caller.package.checkpoint.get());
            shared.map(|checkpoint| package.checkpoint.set(checkpoint.clone()));
            return Ok(());
        };
        let name = root.setting(Some(&spec.path))?.unwrap_or_default();
        let checkpoint = Self::read(root, spec, package.spec.folder.join(&name)).map_err(|mut problem| {
            problem.message = format!("the checkpoint {name} cannot be used: {}", problem.message);
            problem.at(&spec.yaml.at)
        })?;
        if checkpoint.earlier.has_work {
            root.inform(root.label(), &format!("resuming from the checkpoint {name}"));
        }
        package.checkpoint.get_or_init(|| checkpoint.into());
        Ok(())
    }

    fn read(root: &Frame, spec: &CheckpointSpec, path: PathBuf) -> Result<Self, Problem> {
        let (package, secrets) = (&root.package.spec, &root.package.shared.secrets);
        if spec.resume == Resume::Always && !path.exists() {
            return Err(problem("checkpoint.missing", "there is none, and `resume` is `always`"));
        }
        let open = package.project_parameters.iter().chain(&package.parameters).filter(|declared| !declared.sensitive);
        let now = Header {
            penstock_checkpoint: FORMAT,
            package: package.root.name.clone(),
            id: uuid::Uuid::new_v4().to_string(),
            started: format!("{:.3}", jiff::Timestamp::now()),
            parameters: (open.filter(|declared| !declared.initial.any_text(|text| secrets.are_in(text))))
                .map(|declared| (declared.name.clone(), declared.initial.spelled()))
                .collect(),
        };
        let (mut journal, mut earlier) = (Journal::lock(&path).map_err(unusable)?, Earlier::default());
        let then = match journal.read(|line, record| earlier.take(line, record)) {
            Err(Unusable::Damaged(_) | Unusable::Later) if spec.resume == Resume::Never => None,
            read => read.map_err(unusable)?.filter(|_| spec.resume != Resume::Never && earlier.has_work),
        };
        let id = then.as_ref().unwrap_or(&now).id.clone();
        match then.map(|then| earlier.objection(&then, &now, package, spec.max_age, secrets)) {
            Some(Some(reason)) if spec.resume != Resume::Force => {
                let help = "to start afresh, delete it or add --set checkpoint.resume=never; to resume all the same, --set checkpoint.resume=force";
                return Err(problem("checkpoint.refused", reason).help(help));
            }
            // Once forced, it counts as being of the tasks as they are now.
            Some(Some(_)) => earlier.digests.clear(),
            Some(None) => {}
            None => {
                earlier = Earlier::default();
                std::fs::remove_dir_all(ledgers(&path)).ok();
                journal.start_afresh(&now).map_err(|error| unusable(error.into()))?;
            }
        }
        let writer = Writer { journal, defined: earlier.digests.keys().cloned().collect(), broken: false };
        let is_forced = spec.resume == Resume::Force;
        Ok(Self { path, id, is_forced, earlier, writer: writer.into(), tokens: Mutex::default() })
    }

    fn ledgers(&self) -> PathBuf {
        ledgers(&self.path)
    }

    /// Fails unless every record is on the disk.
    fn flush(&self) -> std::io::Result<()> {
        let writer = self.writer.lock();
        if writer.broken {
            return Err(std::io::Error::other("an earlier write to it failed"));
        }
        writer.journal.flush()?;
        crate::services::flush_folder_of(&self.path)
    }

    pub fn close(&self, status: Status) -> Result<(), Problem> {
        let mut tokens = std::mem::take(&mut *self.tokens.lock());
        if tokens.are_spent() && self.flush().is_ok() {
            tokens.remove_spent();
        }
        let removed = if status == Status::Success { std::fs::remove_file(&self.path) } else { Ok(()) };
        if status == Status::Success && removed.is_ok() {
            std::fs::remove_dir_all(self.ledgers()).ok();
        }
        self.writer.lock().journal.unlock();
        removed.or_else(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Ok(()),
            _ => Err(problem(
                "checkpoint.io",
                format!("the work is done, but {} cannot be removed: {error}", self.path.display()),
            )
            .help("remove it, or the next run will skip its work")),
        })
    }
}

/// The folder for what flows must keep beside the checkpoint.
fn ledgers(checkpoint: &std::path::Path) -> PathBuf {
    checkpoint.with_added_extension("rows")
}

fn unusable(reason: Unusable) -> Problem {
    let afresh = "to start afresh, delete it";
    match reason {
        Unusable::Locked => problem("checkpoint.locked", "another run is using it")
            .help("wait for that run, or give this one another path"),
        Unusable::Foreign => problem("checkpoint.invalid", "the file is not a checkpoint").help("correct the path"),
        Unusable::Later => {
            problem("checkpoint.invalid", format!("this release reads checkpoint format {FORMAT} only")).help(afresh)
        }
        Unusable::Damaged(line) => problem("checkpoint.invalid", format!("its line {line} is damaged")).help(afresh),
        Unusable::Io(error) => problem("checkpoint.io", error.to_string()),
    }
}

impl Frame {
    /// Work within a container's transaction is finished only with that container.
    fn checkpointed(&self) -> Option<(&Arc<Checkpoint>, &Mark)> {
        self.package.checkpoint.get().zip(self.mark.as_ref()).filter(|_| self.transaction.is_none())
    }

    /// False if a variable cannot take its value, as after `force`: the work must then be done again.
    fn replay(self: &Arc<Self>, finished: &Finished) -> bool {
        finished.variables.iter().all(|(name, value)| self.restore(name, value, finished.line).is_ok())
    }

    /// The task's outcome, if an earlier run finished it.
    pub(super) fn resume(self: &Arc<Self>) -> Option<Outcome> {
        let (checkpoint, mark) = self.checkpointed()?;
        let finished = checkpoint.earlier.finished.get(&mark.key).filter(|finished| self.replay(finished))?;
        let status = if finished.failed { Status::Failure } else { Status::Success };
        self.package.shared.tally.add(&self.path, TaskReport { resumed: 1, ..TaskReport::new(status) });
        Some(Outcome { status, errors: 0 })
    }

    /// Whether an earlier run finished this iteration of a For loop.
    pub(super) fn resume_item(self: &Arc<Self>) -> bool {
        self.checkpointed()
            .and_then(|(checkpoint, mark)| checkpoint.earlier.finished.get(&mark.key))
            .is_some_and(|finished| self.replay(finished))
    }

    /// Restores what this Foreach's finished items set, and returns its half-finished ones with their values.
    pub(super) fn resume_loop(self: &Arc<Self>) -> Vec<(String, Vec<Option<String>>)> {
        let Some((checkpoint, mark)) = self.checkpointed() else { return Vec::new() };
        let earlier = &checkpoint.earlier;
        let Some(LoopItems { finished, started }) = earlier.loops.get(&mark.key) else { return Vec::new() };
        for finished in finished.iter().filter_map(|id| earlier.finished.get(&mark.of_item(id).key)) {
            self.replay(finished);
        }
        // An item that started over, because it had changed, leaves an earlier start with the same values.
        let is_last =
            |id: &str, values| started.iter().rfind(|(_, other)| *other == values).is_some_and(|(last, _)| last == id);
        let advanced = started
            .iter()
            .filter(|(id, values)| earlier.advanced.contains(&mark.of_item(id).key) && is_last(id, *values));
        advanced.map(|(id, values)| (id.clone(), values.clone())).collect()
    }

    pub(super) fn has_finished_item(&self, id: &str) -> bool {
        self.checkpointed()
            .is_some_and(|(checkpoint, mark)| checkpoint.earlier.finished.contains_key(&mark.of_item(id).key))
    }

    pub(super) fn record_start(self: &Arc<Self>, values: &[Column]) {
        let Some((checkpoint, mark)) = self.checkpointed() else { return };
        let values: Vec<_> = values.iter().map(|value| text_of(value.value(0))).collect();
        if !values.iter().flatten().any(|text| self.package.shared.secrets.are_in(text)) {
            self.write(checkpoint, |_| vec![Record::Started { key: mark.key.clone(), values }]);
        }
    }

    /// `task` is one of this container's.
    pub(super) fn record_task(self: &Arc<Self>, task: &Self, status: Status) {
        let recorded = self.package.checkpoint.get().zip(self.mark.as_ref()).filter(|_| task.transaction.is_none());
        let Some((checkpoint, mark)) = recorded else { return };
        self.write(checkpoint, |defined| {
            let Some(finished) = task.finished(mark.of_task(&task.task).key, status) else { return Vec::new() };
            task.definition(defined).into_iter().chain([finished]).collect()
        });
    }

    /// The task's digest, unless the file has it already. The tasks of a child that shares it have none.
    fn definition(&self, defined: &mut HashSet<String>) -> Option<Record> {
        let (path, package) = (&*self.task.path, &self.package);
        let is_new = package.spec.checkpoint.is_some() && defined.insert(path.into());
        let digest = is_new.then(|| digest::of_task(&package.spec, path, &package.shared.secrets))??;
        Some(Record::Defined { task: path.into(), digest })
    }

    pub(super) fn record_item(self: &Arc<Self>) {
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
    fn written_variables(&self) -> (BTreeMap<String, Spelled>, bool) {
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
    fn write(self: &Arc<Self>, checkpoint: &Checkpoint, records: impl FnOnce(&mut HashSet<String>) -> Vec<Record>) {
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
