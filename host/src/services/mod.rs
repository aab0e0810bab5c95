//! What the host does for plugins.

mod input;
mod output;
mod reach;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;
use penstock_columns::Column;
use penstock_contract::{Error, File, HostCall, HostReply, IfExists, Level, Services};

use self::input::InputFile;
pub(crate) use self::output::OutputFile;
pub(crate) use self::reach::Reach;
use crate::Event;
use crate::control::Stop;
use crate::diagnostic::{Printable, problem};
use crate::event::Listener;
use crate::variables::Scope;

type Checked<T> = Result<T, Box<Error>>;

/// Keeps a guest from using up the process's file descriptors.
const MAX_OPEN_FILES: usize = 512;
/// The code of an error that only echoes a cancellation or an earlier failure.
pub(crate) const STOPPED: &str = "stopped";

pub(crate) fn stopped() -> Box<Error> {
    Error::new(STOPPED, "the flow was stopped")
}

pub(crate) fn file_error(action: &str, path: &str, error: &io::Error) -> Box<Error> {
    let (code, help) = match error.kind() {
        io::ErrorKind::NotFound => {
            (Error::NOT_FOUND, Some("check the path; in a package, a relative one starts at the package's folder"))
        }
        io::ErrorKind::PermissionDenied => ("file.denied", Some("give this account access to the file and its folder")),
        io::ErrorKind::StorageFull => {
            ("file.disk_full", Some("free some space; a file is written whole before the old one is removed"))
        }
        _ => ("file.io", None),
    };
    let mut failure = Error::new(code, format!("cannot {action} {path}: {error}"));
    failure.help = help.map(str::to_owned);
    failure
}

/// What the nodes of one flow share.
pub(crate) struct World {
    pub folder: PathBuf,
    pub offline: bool,
    pub stop: Arc<Stop>,
    pub listener: Listener,
    variables: Arc<Scope>,
    /// Variables as first read, so that every worker's copy of a node sees the same values.
    seen: Mutex<HashMap<String, Column>>,
    /// Past validation, when plugins may change things.
    running: AtomicBool,
    outputs: Mutex<Vec<Arc<OutputFile>>>,
}

impl World {
    pub fn new(
        folder: PathBuf,
        offline: bool,
        stop: Arc<Stop>,
        listener: Listener,
        variables: Arc<Scope>,
    ) -> Arc<Self> {
        let (seen, running, outputs) = Default::default();
        Arc::new(Self { folder, offline, stop, listener, variables, seen, running, outputs })
    }

    pub fn variables(&self) -> &Scope {
        &self.variables
    }

    pub fn start_running(&self) {
        self.running.store(true, Relaxed);
    }

    /// The files that the flow has written, none of them in its place yet.
    pub fn take_outputs(&self) -> Vec<Arc<OutputFile>> {
        std::mem::take(&mut self.outputs.lock())
    }

    fn variable(&self, name: String) -> Checked<Column> {
        let mut seen = self.seen.lock();
        if let Some(value) = seen.get(&name) {
            return Ok(value.clone());
        }
        let (value, _) = self.variables.get(&name).map_err(|reason| Error::new("variable.unknown", reason))?;
        Ok(seen.entry(name).or_insert(value).clone())
    }

    fn set_variable(&self, name: &str, value: &Column) -> Checked<()> {
        self.require_running("set a variable")?;
        if value.len() != 1 {
            return Err(Error::contract(format!("the plugin set `{name}` to {} rows", value.len())));
        }
        self.variables.set(name, value.value(0)).map_err(|reason| Error::new("variable.value", reason))?;
        self.seen.lock().clear();
        Ok(())
    }

    fn require_running(&self, action: &str) -> Checked<()> {
        if self.running.load(Relaxed) {
            Ok(())
        } else {
            Err(Error::contract(format!("the plugin tried to {action} during validation")))
        }
    }
}

/// The host, as the instances of one node see it.
pub(crate) struct NodeServices {
    world: Arc<World>,
    /// `task / node`.
    component: String,
    reach: Reach,
    next_handle: AtomicU32,
    inputs: Mutex<HashMap<u32, Arc<InputFile>>>,
    outputs: Mutex<HashMap<u32, Arc<OutputFile>>>,
}

impl NodeServices {
    pub fn new(world: &Arc<World>, component: &str, reach: Reach) -> Arc<Self> {
        let (next_handle, inputs, outputs) = Default::default();
        Arc::new(Self { world: world.clone(), component: component.into(), reach, next_handle, inputs, outputs })
    }

    fn allow(&self, path: &str) -> Checked<()> {
        if self.world.offline {
            return Err(Error::new(Error::OFFLINE, format!("{path} is not opened during offline validation")));
        }
        self.reach.allow(path)
    }

    fn register<T>(&self, table: &Mutex<HashMap<u32, Arc<T>>>, file: Arc<T>, size: Option<u64>) -> Checked<HostReply> {
        let (mut table, handle) = (table.lock(), self.next_handle.fetch_add(1, Relaxed));
        if table.len() >= MAX_OPEN_FILES {
            return Err(Error::new("file.limit", format!("a component may have {MAX_OPEN_FILES} files open")));
        }
        table.insert(handle, file);
        Ok(HostReply::File(File { handle, size }))
    }

    fn create_file(&self, path: &str, if_exists: IfExists, keep_on_failure: bool) -> Checked<HostReply> {
        self.world.require_running("create a file")?;
        self.allow(path)?;
        let file = Arc::new(OutputFile::create(&self.world.folder, path, if_exists, keep_on_failure, &self.component)?);
        let mut outputs = self.world.outputs.lock();
        if let Some(other) = outputs.iter().find(|other| other.clashes_with(&file)) {
            let message = format!("{path} is also written by `{}`, and one would replace the other", other.component());
            return Err(
                Error::new("file.clash", message).help("give each its own file, or send both paths to one destination")
            );
        }
        let reply = self.register(&self.outputs, file.clone(), Some(file.existing_size()))?;
        outputs.push(file);
        Ok(reply)
    }

    fn log(&self, level: Level, message: String) {
        match level {
            Level::Information => {
                (self.world.listener)(Event::Information {
                    component: &self.component,
                    message: &Printable(&message).to_string(),
                });
            }
            Level::Warning => (self.world.listener)(Event::Diagnostic(
                &problem("component", message).within(&self.component).warning(),
            )),
        }
    }
}

fn by_handle<T>(table: &Mutex<HashMap<u32, Arc<T>>>, handle: u32) -> Checked<Arc<T>> {
    table.lock().get(&handle).cloned().ok_or_else(|| Error::contract("the plugin used a file that is not open"))
}

impl Services for NodeServices {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        match call {
            HostCall::Variable(name) => return self.world.variable(name).map(HostReply::Value),
            HostCall::Stopping => return Ok(HostReply::Stopping(self.world.stop.is_asked())),
            HostCall::FindFiles(pattern) => {
                self.allow(&pattern)?;
                let paths = input::find(&self.world.folder, &pattern)?;
                self.reach.extend(&paths);
                return Ok(HostReply::Paths(paths));
            }
            HostCall::OpenFile(path) => {
                self.allow(&path)?;
                let file = InputFile::open(&self.world.folder, &path)?;
                let size = file.size();
                return self.register(&self.inputs, Arc::new(file), size);
            }
            HostCall::ReadFile { handle, offset, length } => {
                return by_handle(&self.inputs, handle)?
                    .read(offset, length as usize, &self.world.stop)
                    .map(HostReply::Bytes);
            }
            HostCall::CreateFile { path, if_exists, keep_on_failure } => {
                return self.create_file(&path, if_exists, keep_on_failure);
            }
            HostCall::SetVariable(name, value) => self.world.set_variable(&name, &value)?,
            HostCall::Log(level, message) => self.log(level, message),
            HostCall::CloseFile(handle) => drop(self.inputs.lock().remove(&handle)),
            HostCall::WriteFile(handle, bytes) => by_handle(&self.outputs, handle)?.write(&bytes)?,
        }
        Ok(HostReply::Done)
    }
}
