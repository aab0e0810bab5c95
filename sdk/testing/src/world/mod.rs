//! The host's services, in memory.

mod files;
mod link;
mod variables;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use penstock_contract::{Envelope, Error, HostCall, HostReply, Level, Services};
use penstock_sdk::Message;
use penstock_sdk::prelude::{Bytes, Column};

use self::files::Files;
pub use self::link::Link;
use self::link::{Answering, answer_with, statements_of};
pub use self::variables::Variables;
use crate::database::Tables;
use crate::{Checked, Event, lock};

/// 2024-02-29 12:00:00.
pub const NOON: i64 = 1_709_208_000 * 10_000_000;

pub struct World {
    state: Mutex<State>,
    /// Apart from the state, since a connection calls the host while it answers.
    links: Mutex<BTreeMap<String, Link>>,
    pub http: Mutex<Option<Answering>>,
}

#[derive(Default)]
pub struct State {
    /// Validation is over.
    pub is_running: bool,
    pub is_cancelled: bool,
    pub now: i64,
    pub variables: Variables,
    pub files: Files,
    pub tables: BTreeMap<String, Tables>,
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    pub statements: Vec<String>,
    pub memory_limit: Option<u64>,
    stash: Vec<Option<Vec<Column>>>,
}

impl Default for World {
    fn default() -> Self {
        Self { state: State { now: NOON, ..State::default() }.into(), links: Mutex::default(), http: Mutex::default() }
    }
}

pub fn stopped() -> Box<Error> {
    Error::new("stopped", "the task was stopped")
}

fn unsupported(action: &str) -> Box<Error> {
    Error::new("testing.unsupported", format!("the harness cannot {action}"))
        .help("test that with an example package, which `penstock plugin test` runs")
}

impl World {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn link(&self, name: &str, link: Link) {
        lock(&self.links).insert(name.into(), link);
    }

    /// Drops the connections, each of which holds the world.
    pub fn unlink(&self) {
        let links = std::mem::take(&mut *lock(&self.links));
        drop(links);
    }

    pub fn with_link<T>(&self, name: &str, work: impl FnOnce(&mut Link) -> Checked<T>) -> Checked<T> {
        lock(&self.links).get_mut(name).map_or_else(
            || {
                let unknown = Error::new("connection.unknown", format!("there is no connection `{name}`"));
                Err(unknown.help("give the harness one, with `connection` or `database`"))
            },
            work,
        )
    }

    fn record(&self, Envelope { verb, target, headers }: Envelope, body: Bytes) -> Message {
        let message = Message::new(&verb, &target, headers, body);
        self.state().messages.push(message.clone());
        message
    }
}

impl Services for World {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        match call {
            HostCall::Connection { name, protocol } => {
                self.with_link(&name, |link| link.settings(&name, &protocol)).map(HostReply::Text)
            }
            HostCall::Exchange(name, envelope, body) => {
                let message = self.record(envelope, body);
                self.with_link(&name, |link| link.exchange(message))
            }
            HostCall::Sql(name, request, rows) => {
                self.state().statements.extend(statements_of(&request, &rows));
                self.with_link(&name, |link| link.sql(request, rows)).map(|(reply, rows)| HostReply::Sql(reply, rows))
            }
            HostCall::Http(envelope, body) => {
                let message = self.record(envelope, body);
                let unanswered = || {
                    let request = format!("nothing answers {} {}", message.verb, message.target);
                    Error::new("testing.http", request).help("give the harness an answer, with `http`")
                };
                answer_with(lock(&self.http).as_mut().ok_or_else(unanswered)?, &message)
            }
            call => self.state().answer(call),
        }
    }
}

impl State {
    fn raise(&mut self, event: &str, message: String, data: Vec<(String, String)>) {
        self.events.push(Event { event: event.into(), message, data });
    }

    fn answer(&mut self, call: HostCall) -> Checked<HostReply> {
        let change = match &call {
            HostCall::SetVariable(..) => Some("set a variable"),
            HostCall::Raise { .. } => Some("raise an event"),
            HostCall::CreateFile { .. } | HostCall::MakeFolder(_) | HostCall::RemoveFile(_) => Some("change a file"),
            HostCall::CopyFile { .. } | HostCall::MoveFile { .. } => Some("change a file"),
            _ => None,
        };
        if let Some(action) = change.filter(|_| !self.is_running) {
            return Err(Error::contract(format!("the plugin tried to {action} during validation")));
        }
        match call {
            HostCall::Variable(name) => return self.variables.get(&name).cloned().map(HostReply::Value),
            HostCall::SetVariable(name, value) => self.variables.set(&name, &value)?,
            HostCall::RowsetVariable(name) => return self.variables.rowset(&name).map(HostReply::Rowset),
            HostCall::SetRowsetVariable(name, rows) if self.is_running => self.variables.set_rowset(&name, rows)?,
            HostCall::SetRowsetVariable(name, _) => drop(self.variables.rowset(&name)?),

            HostCall::Log(Level::Information, message) => self.raise("OnInformation", message, Vec::new()),
            HostCall::Log(Level::Warning, message) => self.raise("OnWarning", message, Vec::new()),
            HostCall::Progress { object, done, total } => {
                let counts = [("done", Some(done)), ("total", total)].into_iter();
                let data = counts.filter_map(|(key, count)| Some((key.into(), count?.to_string())));
                self.raise("OnProgress", object, data.collect());
            }
            HostCall::Raise { event, .. } if !event.contains('/') => {
                let wrong = Error::new("event.name", format!("`{event}` cannot name an event"));
                return Err(wrong.help("write it as vendor/Name"));
            }
            HostCall::Raise { event, message, data } => self.raise(&event, message, data),

            HostCall::Stopping => return Ok(HostReply::Stopping(self.is_running && self.is_cancelled)),
            HostCall::Limits => return Ok(HostReply::Limits { memory_bytes: 1 << 30, milliseconds: 30_000 }),
            HostCall::ReserveMemory { held, wanted, needed } => {
                return Ok(HostReply::Granted(
                    needed || self.memory_limit.is_none_or(|limit| wanted <= limit.max(held)),
                ));
            }
            HostCall::Stash(columns) => {
                self.stash.push(Some(columns));
                return Ok(HostReply::Stashed(self.stash.len() as u64 - 1));
            }
            HostCall::Fetch { handle, last } => {
                let kept =
                    self.stash.get_mut(handle as usize).and_then(|kept| if last { kept.take() } else { kept.clone() });
                return kept
                    .map(HostReply::Fetched)
                    .ok_or_else(|| Error::contract("nothing is stashed under that handle"));
            }
            HostCall::Unstash(handle) => drop(self.stash.get_mut(handle as usize).map(Option::take)),
            HostCall::Now => return Ok(HostReply::Time(self.now)),
            HostCall::Sleep { .. } if self.is_running && self.is_cancelled => return Err(stopped()),
            HostCall::Sleep { milliseconds } => {
                self.now = self.now.saturating_add_unsigned(milliseconds.saturating_mul(10_000));
            }

            HostCall::Environment => return Ok(HostReply::Pairs(Vec::new())),
            HostCall::Assign(_) => return Err(unsupported("evaluate an assignment")),
            HostCall::RunPackage { .. } => return Err(unsupported("run a package")),
            HostCall::IncludeReport(_) => {}
            HostCall::WorkId => return Ok(HostReply::Text("0".repeat(32))),
            HostCall::LocalPath(_) => return Err(unsupported("put its files on this machine")),
            call => return self.files.answer(call),
        }
        Ok(HostReply::Done)
    }
}
