//! Checkpoints. A run records each task and item that finishes, with the variables that it set. A later
//! run walks the package as usual and, where it meets one of those, restores the variables instead.

mod counts;
mod digest;
mod earlier;
mod frames;
mod journal;
mod witness;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_contract::Error;

use self::earlier::{Earlier, ITEM};
use self::journal::{FORMAT, Header, Journal, Unusable};
pub(super) use self::witness::Committed;
use self::witness::Tokens;
pub(crate) use self::witness::{Owed, Witness};
use super::Frame;
use crate::Status;
use crate::diagnostic::{Problem, problem};
use crate::package::{CheckpointSpec, Resume, TaskSpec};
use crate::secrets::Secrets;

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
    outlasts_success: bool,
    /// Those known when it was opened. Digests leave out no later one, since the next run must get the same.
    first_secrets: Secrets,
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
            if spec.outlasts_success { problem } else { problem.at(&spec.yaml.at) }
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
        let parameters = package.project_parameters.iter().chain(&package.parameters);
        let now = Header {
            penstock_checkpoint: FORMAT,
            package: package.root.name.clone(),
            id: uuid::Uuid::new_v4().to_string(),
            started: format!("{:.3}", jiff::Timestamp::now()),
            parameters: parameters
                .filter_map(|declared| Some((declared.name.clone(), declared.comparable(secrets)?)))
                .collect(),
        };
        if let Some(folder) = path.parent().filter(|_| spec.outlasts_success) {
            std::fs::create_dir_all(folder).map_err(|error| unusable(error.into()))?;
        }
        let (mut journal, mut earlier) = (Journal::lock(&path).map_err(unusable)?, Earlier::default());
        let then = match journal.read(|line, record| earlier.take(line, record)) {
            Err(Unusable::Damaged(_) | Unusable::Later) if spec.resume == Resume::Never => None,
            read => read.map_err(unusable)?.filter(|_| spec.resume != Resume::Never && earlier.has_work),
        };
        let id = then.as_ref().unwrap_or(&now).id.clone();
        match then.map(|then| earlier.objection(&then, &now, package, spec.max_age, secrets)) {
            Some(Some(reason)) if spec.resume != Resume::Force => {
                let other =
                    if spec.outlasts_success { "name another file" } else { "add --set checkpoint.resume=never" };
                let help = format!(
                    "to start afresh, delete it or {other}; to resume all the same, --set checkpoint.resume=force"
                );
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
        let (is_forced, outlasts_success) = (spec.resume == Resume::Force, spec.outlasts_success);
        Ok(Self {
            path,
            id,
            is_forced,
            outlasts_success,
            first_secrets: secrets.known(),
            earlier,
            writer: writer.into(),
            tokens: Mutex::default(),
        })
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

    /// For a step that a restart must know of. `refusal` says that it is not taken.
    fn flush_before(&self, refusal: &str) -> Result<(), Box<Error>> {
        let unwritten = |error| format!("{refusal}, since the checkpoint cannot be written: {error}");
        self.flush().map_err(|error| Error::new("checkpoint.io", unwritten(error)))
    }

    pub fn close(&self, status: Status) -> Result<(), Problem> {
        let mut tokens = std::mem::take(&mut *self.tokens.lock());
        if tokens.are_spent() && self.flush().is_ok() {
            tokens.remove_spent();
        }
        if self.outlasts_success {
            let flushed = self.flush();
            self.writer.lock().journal.unlock();
            let unwritten = |error| problem("checkpoint.io", format!("cannot write {}: {error}", self.path.display()));
            return flushed.map_err(unwritten);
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
