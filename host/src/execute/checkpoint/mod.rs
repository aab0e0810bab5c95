//! Checkpoints. A run records each task and item that finishes, with the variables that it set. A later
//! run walks the package as usual and, where it meets one of those, restores the variables instead.

mod digest;
mod earlier;
mod journal;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_columns::Column;

use self::earlier::{Earlier, Finished, ITEM, LoopItems};
use self::journal::{FORMAT, Header, Journal, Record, Unusable};
use super::Frame;
use super::task::Outcome;
use crate::diagnostic::{Problem, problem};
use crate::package::{CheckpointSpec, Resume, TaskSpec};
use crate::variables::text_of;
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
    earlier: Earlier,
    writer: Mutex<Writer>,
}

struct Writer {
    journal: Journal,
    /// The paths whose digests are in the file.
    defined: HashSet<String>,
    /// A write has failed, and nothing may follow its fragment.
    broken: bool,
}

impl Checkpoint {
    /// Opens the package's checkpoint, if it has one.
    pub fn open(root: &Arc<Frame>) -> Result<(), Problem> {
        let package = &root.package;
        let Some(spec) = &package.spec.checkpoint else { return Ok(()) };
        let name = root.setting(Some(&spec.path))?.unwrap_or_default();
        let checkpoint = Self::read(root, spec, package.spec.folder.join(&name)).map_err(|mut problem| {
            problem.message = format!("the checkpoint {name} cannot be used: {}", problem.message);
            problem.at(&spec.yaml.at)
        })?;
        if !checkpoint.earlier.finished.is_empty() {
            root.inform(root.label(), &format!("resuming from the checkpoint {name}"));
        }
        package.checkpoint.get_or_init(|| checkpoint);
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
            started: format!("{:.3}", jiff::Timestamp::now()),
            parameters: (open.filter(|declared| !declared.initial.any_text(|text| secrets.are_in(text))))
                .map(|declared| (declared.name.clone(), declared.initial.spelled()))
                .collect(),
        };
        let (mut journal, mut earlier) = (Journal::lock(&path).map_err(unusable)?, Earlier::default());
        let then = match journal.read(|line, record| earlier.take(line, record)) {
            Err(Unusable::Damaged(_) | Unusable::Later) if spec.resume == Resume::Never => None,
            read => read.map_err(unusable)?.filter(|_| spec.resume != Resume::Never && !earlier.finished.is_empty()),
        };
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
                journal.start_afresh(&now).map_err(|error| unusable(error.into()))?;
            }
        }
        let writer = Writer { journal, defined: earlier.digests.keys().cloned().collect(), broken: false };
        Ok(Self { path, earlier, writer: writer.into() })
    }

    pub fn close(&self, status: Status) -> Result<(), Problem> {
        let removed = if status == Status::Success { std::fs::remove_file(&self.path) } else { Ok(()) };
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
    fn checkpointed(&self) -> Option<(&Checkpoint, &Mark)> {
        self.package.checkpoint.get().zip(self.mark.as_ref())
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
        let Some((Checkpoint { earlier, .. }, mark)) = self.checkpointed() else { return Vec::new() };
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
        let Some((checkpoint, mark)) = self.checkpointed() else { return };
        self.write(checkpoint, |defined| {
            let Some(finished) = task.finished(mark.of_task(&task.task).key, status) else { return Vec::new() };
            let (path, package) = (&*task.task.path, &self.package);
            let digest = defined
                .insert(path.into())
                .then(|| digest::of_task(&package.spec, path, &package.shared.secrets))
                .flatten();
            digest.map(|digest| Record::Defined { task: path.into(), digest }).into_iter().chain([finished]).collect()
        });
    }

    pub(super) fn record_item(self: &Arc<Self>) {
        if let Some((checkpoint, mark)) = self.checkpointed() {
            self.write(checkpoint, |_| self.finished(mark.key.clone(), Status::Success).into_iter().collect());
        }
    }

    /// `None` if it set a variable to a secret, which only running it again can restore.
    fn finished(&self, key: String, status: Status) -> Option<Record> {
        let mut variables = BTreeMap::new();
        for name in self.mark.iter().flat_map(|mark| mark.writes.lock().clone()) {
            let content = self.scope.find(&name, None).ok()?.0.content.lock().clone();
            variables.insert(name, (!content.sensitive).then(|| content.value.spelled())?);
        }
        Some(Record::Finished { key, failed: status == Status::Failure, variables })
    }

    /// The records are made under the lock, so that a later line never has an older value.
    fn write(self: &Arc<Self>, checkpoint: &Checkpoint, records: impl FnOnce(&mut HashSet<String>) -> Vec<Record>) {
        let mut writer = checkpoint.writer.lock();
        let Writer { journal, defined, broken: false } = &mut *writer else { return };
        if let Err(error) = records(defined).iter().try_for_each(|record| journal.append(record)) {
            writer.broken = true;
            drop(writer);
            let message =
                format!("cannot write the checkpoint: {error}; a restart would repeat what is done from here on");
            self.report(problem("checkpoint.io", message).warning());
        }
    }
}
