//! What the components of one run of a task share.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use penstock_contract::{Error, Request};

use super::database::Databases;
use super::input::InputFile;
use super::link::Link;
use super::{Checked, OutputFile, Transaction};
use crate::control::Stop;
use crate::diagnostic::{Diagnostic, Problem};
use crate::eval::{Clock, Environment};
use crate::execute::Frame;
use crate::flow::{DEFAULT_MAX_BYTES, DEFAULT_MAX_ROWS};
use crate::variables::Held;

pub(crate) struct World {
    pub frame: Arc<Frame>,
    /// Where relative paths start.
    pub folder: PathBuf,
    pub stop: Arc<Stop>,
    /// The package is being validated, and the task is not about to start.
    pub is_checking: bool,
    /// An earlier task may yet set variables and write files, so their state now proves nothing.
    pub early: bool,
    /// This is a connection's own world.
    pub is_session: bool,
    /// Nothing is committed, no file is changed, and no row mixes with what the command prints.
    pub is_rehearsal: bool,
    pub databases: Databases,
    pub(super) offline: AtomicBool,
    /// Past validation, when plugins may change things.
    running: AtomicBool,
    clock: OnceLock<Clock>,
    /// Variables as first read, so that every worker's copy of a node sees the same values.
    pub(super) seen: Mutex<HashMap<String, (Held, bool)>>,
    /// Written, and not yet in their places.
    pub(super) outputs: Mutex<Vec<Arc<OutputFile>>>,
    pub(super) links: Mutex<HashMap<String, Arc<Link>>>,
    /// The remote files read last, since a source opens each of its files many times.
    pub(super) downloads: Mutex<VecDeque<(String, Arc<InputFile>)>>,
    pub(super) child_problems: Mutex<Vec<Problem>>,
}

impl World {
    pub fn new(frame: &Arc<Frame>, stop: Arc<Stop>) -> Self {
        let (offline, running, clock, seen, outputs, links, downloads, child_problems) = Default::default();
        let databases = Databases::new(Transaction::of(frame, false));
        let is_rehearsal = frame.package.shared.is_rehearsal.load(Relaxed);
        let (frame, folder) = (frame.clone(), frame.package.spec.folder.clone());
        Self {
            frame,
            folder,
            stop,
            is_checking: false,
            early: false,
            is_session: false,
            is_rehearsal,
            databases,
            offline,
            running,
            clock,
            seen,
            outputs,
            links,
            downloads,
            child_problems,
        }
    }

    /// For a task that is about to run.
    pub fn at_start(frame: &Arc<Frame>) -> Arc<Self> {
        let world = Self::new(frame, frame.stop());
        *frame.working.lock() = Arc::downgrade(&world.databases.transaction);
        Arc::new(world)
    }

    pub fn checking(self, offline: bool, early: bool) -> Self {
        Self { is_checking: true, offline: offline.into(), early, ..self }
    }

    /// For a connection that this world's task uses.
    pub(super) fn of_session(&self, folder: PathBuf) -> Self {
        let (offline, early, is_checking) = (self.is_offline().into(), self.early, self.is_checking);
        Self { folder, is_session: true, offline, early, is_checking, ..Self::new(&self.frame, self.stop.clone()) }
    }

    fn clock(&self) -> Clock {
        *self.clock.get_or_init(Clock::read)
    }

    pub fn environment(&self) -> Environment<'_> {
        Environment::new(&self.frame.scope, &self.frame.package.shared.secrets, self.early).at(self.clock())
    }

    /// For a component without inputs.
    pub fn request(&self, properties: String) -> Request {
        Request {
            properties,
            version: 1,
            inputs: Vec::new(),
            attached_outputs: Vec::new(),
            ignored: Vec::new(),
            offline: self.is_offline(),
            max_rows: DEFAULT_MAX_ROWS as u32,
            max_bytes: DEFAULT_MAX_BYTES as u32,
            now: self.clock().now.ticks,
            zone_offset_seconds: self.clock().zone_offset,
        }
    }

    pub(super) fn is_offline(&self) -> bool {
        self.offline.load(Relaxed)
    }

    pub fn start_running(&self) {
        self.running.store(true, Relaxed);
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.load(Relaxed)
    }

    pub(super) fn require_running(&self, action: &str) -> Checked<()> {
        if self.is_running() {
            Ok(())
        } else {
            Err(Error::contract(format!("the plugin tried to {action} during validation")))
        }
    }

    /// What validation found wrong inside a child package.
    pub fn take_child_problems(&self) -> Vec<Problem> {
        std::mem::take(&mut self.child_problems.lock())
    }

    /// Does all that takes time or space, leaving the files' targets untouched.
    pub fn prepare_outputs(&self) -> Result<(), Problem> {
        let files = self.outputs.lock().clone();
        files.iter().try_for_each(|file| on_file(file, OutputFile::prepare))
    }

    /// Remote files go first, as they are the likelier to fail.
    pub fn publish_outputs(&self) -> Result<(), Problem> {
        let (mut files, witness) = (self.outputs.lock(), self.databases.transaction.witness());
        files.sort_by_key(|file| !file.is_remote());
        files.reverse();
        std::iter::from_fn(|| files.pop()).try_for_each(|file| on_file(&file, |file| file.publish(witness)))
    }

    /// Drops the additions that `is_unwanted` picks by their file's name.
    pub fn drop_appended(&self, is_unwanted: impl Fn(&str) -> bool) {
        let picked = |file: &mut Arc<OutputFile>| file.appends_to().is_some_and(&is_unwanted);
        self.outputs.lock().extract_if(.., picked).for_each(|file| file.release_claim());
    }

    /// Commits the databases and publishes the prepared files. A checkpoint would not run the task again
    /// after its commit, so there the files go first.
    pub fn commit(&self) -> Result<(), Problem> {
        if self.is_rehearsal {
            return Ok(());
        }
        let (transaction, failed) = (&self.databases.transaction, |error: Box<Error>| Diagnostic::from_plugin(*error));
        if transaction.witness().is_some() && !self.outputs.lock().is_empty() {
            transaction.check().map_err(failed)?;
            self.publish_outputs()?;
        }
        self.databases.commit().map_err(failed)?;
        self.publish_outputs()
    }

    /// Publishes the files that are to be kept after a failure, and drops the rest.
    pub fn abandon_outputs(&self) -> Vec<Problem> {
        let files = std::mem::take(&mut *self.outputs.lock());
        let kept = files.iter().filter(|file| file.is_kept_on_failure());
        let problems = kept.filter_map(|file| on_file(file, OutputFile::finish).err()).collect();
        files.iter().for_each(|file| file.release_claim());
        problems
    }
}

fn on_file(file: &OutputFile, action: impl FnOnce(&OutputFile) -> Checked<()>) -> Result<(), Problem> {
    action(file).map_err(|error| Diagnostic::from_plugin(*error).within(file.component()))
}
