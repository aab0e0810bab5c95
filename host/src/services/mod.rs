//! What the host does for plugins.

mod addition;
mod claims;
mod database;
mod files;
mod input;
mod link;
mod memory;
mod named;
mod output;
mod place;
mod reach;
mod remote;
mod search;
mod session;
mod sql;
mod staged;
mod stash;
mod transfer;
mod variables;
mod web;
mod world;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use penstock_contract::{Call, Error, HostCall, HostReply, Level, Reply, Services, expect_reply};

pub(crate) use self::addition::Addition;
pub(crate) use self::claims::Claims;
pub(crate) use self::database::{IN_DOUBT, Transaction, replanning};
use self::files::{Handles, by_handle};
use self::input::InputFile;
pub(crate) use self::link::Link;
use self::memory::Share;
pub(crate) use self::memory::{Memory, Room};
use self::output::OutputFile;
use self::place::Place;
pub(crate) use self::place::connection_of;
pub(crate) use self::reach::Reach;
pub(crate) use self::session::Sessions;
pub(crate) use self::stash::Stash;
pub(crate) use self::world::World;
use crate::diagnostic::problem;
use crate::eval::Clock;
use crate::execute::{Details, check_child, include_report, run_child};
use crate::package::{Kind, is_custom_event};
use crate::plugins::Access;

type Checked<T> = Result<T, Box<Error>>;

/// The code of an error that only echoes a cancellation, a time limit or an earlier failure.
pub(crate) const STOPPED: &str = "stopped";

pub(crate) fn stopped() -> Box<Error> {
    Error::new(STOPPED, "the task was stopped")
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

/// Puts a file's name on the disk.
pub(crate) fn flush_folder_of(file: &std::path::Path) -> io::Result<()> {
    let file = std::path::absolute(file)?;
    std::fs::File::open(file.parent().unwrap_or(&file))?.sync_all()
}

fn exists_already(path: &str) -> Box<Error> {
    Error::new("file.exists", format!("{path} exists already")).help("move it away, or change `if_exists`")
}

fn not_opened(path: &str) -> Box<Error> {
    Error::new(Error::OFFLINE, format!("{path} is not opened during offline validation"))
}

/// The host, as the instances of one component see it.
pub(crate) struct NodeServices {
    pub world: Arc<World>,
    /// What messages call it: `task / node`.
    pub component: String,
    pub stash: Stash,
    memory: Share,
    reach: Reach,
    /// Its paths are not known yet, so looking at them would prove nothing.
    is_blind: bool,
    read_secret: AtomicBool,
    next_handle: AtomicU32,
    inputs: Handles<InputFile>,
    outputs: Handles<OutputFile>,
    drifts: parking_lot::Mutex<Vec<crate::metadata::Drift>>,
}

impl NodeServices {
    pub fn new(world: &Arc<World>, component: &str, reach: Reach, is_blind: bool) -> Arc<Self> {
        let (read_secret, next_handle, inputs, outputs) = Default::default();
        Arc::new(Self {
            world: world.clone(),
            component: component.into(),
            stash: Stash::new(&world.frame.package.shared.memory),
            memory: Share::new(&world.frame.package.shared.memory),
            reach,
            is_blind,
            read_secret,
            next_handle,
            inputs,
            outputs,
            drifts: Default::default(),
        })
    }

    pub fn is_offline(&self) -> bool {
        self.is_blind || self.world.is_offline()
    }

    fn raise(&self, event: &str, details: Details) -> Checked<()> {
        if !is_custom_event(event) {
            return Err(
                Error::new("event.name", format!("`{event}` cannot name an event")).help("write it as vendor/Name")
            );
        }
        self.world.require_running("raise an event")?;
        self.world.frame.raise(Kind::Custom(event), || details);
        self.world.seen.lock().clear();
        Ok(())
    }

    fn link(&self, name: &str) -> Checked<Arc<Link>> {
        self.reach.allow_connection(name).and_then(|()| self.world.linked(name))
    }

    fn settings(&self, name: &str, protocol: &str) -> Checked<String> {
        let link = self.link(name)?;
        if link.offer.protocol.as_deref() != Some(protocol) {
            let message = format!(
                "`{name}` is a connection of the kind {}, and {protocol} is needed here",
                link.plugged.component.name()
            );
            return Err(Error::new("connection.kind", message));
        }
        self.reach.extend(
            link.plugged.paths.iter().filter(|path| link.offer.settings.contains(&serde_json::json!(path).to_string())),
        );
        Ok(link.offer.settings.clone())
    }

    fn local_path(&self, path: &str) -> Checked<PathBuf> {
        match self.world.place(path)? {
            Place::Local(path) => Ok(path),
            Place::Packed(packed, path) => packed.copy_of(&path),
            Place::Remote(_) => {
                Err(Error::new("file.remote", format!("{path} is not on this machine")).help("copy it here first"))
            }
        }
    }

    fn run_package(&self, path: &str, parameters: Vec<(String, String)>) -> Checked<()> {
        let world = &self.world;
        self.reach.allow_packages().and_then(|()| self.reach.allow(path, Access::Read))?;
        // A child's own paths start beside it, and not beside a copy of it.
        let located = || match world.place(path)? {
            Place::Packed(_, path) => Ok(path),
            _ => self.local_path(path),
        };
        if world.is_running() {
            return run_child(&world.frame, &located()?, parameters);
        }
        if world.is_checking {
            let problems = check_child(&world.frame, &located()?, parameters, world.is_offline())?;
            world.child_problems.lock().extend(problems);
        }
        Ok(())
    }
}

impl Services for NodeServices {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        let (world, frame, done) = (&*self.world, &self.world.frame, |()| HostReply::Done);
        Ok(match call {
            HostCall::Variable(name) => HostReply::Value(self.variable(&name)?),
            HostCall::SetVariable(name, value) => done(self.set_variable(&name, value)?),
            HostCall::RowsetVariable(name) => HostReply::Rowset(self.rowset_variable(&name)?),
            HostCall::SetRowsetVariable(name, rowset) => done(self.set_rowset_variable(&name, rowset)?),
            HostCall::Assign(text) => done(self.assign(&text)?),

            HostCall::Log(Level::Information, message) => {
                frame.inform(&self.component, &message);
                HostReply::Done
            }
            HostCall::Log(Level::Warning, message) => {
                frame.report(problem("component", message).within(&self.component).warning());
                HostReply::Done
            }
            HostCall::Progress { object, done: count, total } => {
                frame.progress(&object, count, total);
                HostReply::Done
            }
            HostCall::Raise { event, message, data } => {
                done(self.raise(&event, Details { code: None, message, data })?)
            }
            HostCall::Stopping => HostReply::Stopping(world.stop.is_asked()),
            HostCall::Limits => {
                let limits = self.reach.limits();
                HostReply::Limits { memory_bytes: limits.memory_bytes, milliseconds: limits.milliseconds() }
            }
            HostCall::ReserveMemory { held, wanted, needed } => {
                let fits = needed || wanted <= held || self.reach.can_hold(wanted);
                HostReply::Granted(fits && self.memory.resize(held, wanted, needed))
            }
            HostCall::Stash(columns) => {
                HostReply::Stashed(world.require_running("stash columns").and_then(|()| self.stash.put(columns))?)
            }
            HostCall::Fetch { handle, last } => HostReply::Fetched(self.stash.get(handle, last)?),
            HostCall::Unstash(handle) => {
                self.stash.forget(handle);
                HostReply::Done
            }
            HostCall::Now => HostReply::Time(Clock::read().now.ticks),
            HostCall::Sleep { milliseconds } => {
                done(world.stop.sleep(Duration::from_millis(milliseconds)).then_some(()).ok_or_else(stopped)?)
            }

            HostCall::FindFiles(pattern) => self.find_files(&pattern)?,
            HostCall::OpenFile(path) => self.open_file(&path)?,
            HostCall::ReadFile { handle, offset, length } => {
                HostReply::Bytes(by_handle(&self.inputs, handle)?.read(offset, length as usize, &world.stop)?)
            }
            HostCall::CloseFile(handle) => {
                self.inputs.lock().remove(&handle);
                HostReply::Done
            }
            HostCall::CreateFile { path, if_exists, publish } => self.create_file(&path, if_exists, publish)?,
            HostCall::WriteFile(handle, bytes) => done(self.write_file(handle, &bytes)?),
            HostCall::FinishFile(handle) => done(self.finish_file(handle)?),
            HostCall::InspectFile(path) => {
                HostReply::Inspected(self.place_or_way(&path, Access::Read)?.inspect(&path)?)
            }
            HostCall::ListFolder(path) => HostReply::Listed(
                self.reach.allow_search(&path).and_then(|()| self.place_or_way(&path, Access::Read))?.list(&path)?,
            ),
            HostCall::MakeFolder(path) => {
                done(self.may_change(&[]).and_then(|()| self.place_or_way(&path, Access::Write))?.make_folder(&path)?)
            }
            HostCall::RemoveFile(_) | HostCall::MoveFile { .. } if world.is_rehearsal => HostReply::Done,
            HostCall::RemoveFile(path) => {
                done(self.may_change(&[&path]).and_then(|()| self.place(&path))?.remove(&path)?)
            }
            HostCall::CopyFile { source, target, if_exists } => done(
                (self.reach.allow(&source, Access::Read))
                    .and_then(|()| self.may_change(&[&target]))
                    .and_then(|()| transfer::copy(world, &source, &target, if_exists))?,
            ),
            HostCall::MoveFile { source, target, if_exists } => done(
                self.may_change(&[&source, &target])
                    .and_then(|()| transfer::relocate(world, &source, &target, if_exists))?,
            ),

            HostCall::Connection { name, protocol } if protocol == sql::PROTOCOL => {
                HostReply::Text(self.database_settings(&name)?)
            }
            HostCall::Connection { name, protocol } => HostReply::Text(self.settings(&name, &protocol)?),
            HostCall::Exchange(name, _, _) if world.is_offline() => {
                return Err(not_opened(&format!("the connection `{name}`")));
            }
            HostCall::Exchange(name, envelope, body) => {
                let reply = self.link(&name)?.call(Call::Exchange(envelope, body));
                expect_reply!(reply, Reply::Answered(answer, body) => HostReply::Answered(answer, body))?
            }
            HostCall::Sql(name, request, rows) => {
                self.sql(&name, request, rows).map(|(reply, rows)| HostReply::Sql(reply, rows))?
            }
            HostCall::Http(request, body) => self.http(request, body)?,
            HostCall::RunPackage { path, parameters } => done(self.run_package(&path, parameters)?),
            HostCall::IncludeReport(report) => {
                self.reach.allow_packages().and_then(|()| world.require_running("include a report"))?;
                done(include_report(frame, &report)?)
            }
            HostCall::WorkId => HostReply::Text(frame.claim_work_id()?),
            HostCall::LocalPath(path) => {
                let local = self.reach.allow_system().and_then(|()| self.local_path(&path))?;
                let absolute = std::path::absolute(PathBuf::from(".").join(local))
                    .map_err(|error| file_error("find", &path, &error))?;
                HostReply::Text(absolute.to_string_lossy().into())
            }
            HostCall::Environment => HostReply::Pairs(
                self.reach.allow_system().map(|()| frame.package.shared.secrets.harmless_environment())?,
            ),
        })
    }
}
