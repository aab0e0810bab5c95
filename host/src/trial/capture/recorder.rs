//! An instance and its host, with all that passes between them put on a tape.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_contract::{Call, Error, HostCall, HostReply, Instance, Kind, Reply, Rowset, Services};
use serde_json::Value as Json;

use super::Saver;
use super::file::Sign;
use super::mask::stand_in;
use super::message::{Message, question};
use super::tape::Tape;
use crate::plugged::Plugged;
use crate::services::{STOPPED, World};
use crate::trial::{Checked, is_fault};

/// A file that is named by a property with one of these in its name is taken for a secret.
const SECRET_WORDS: [&str; 5] = ["key", "secret", "password", "token", "credential"];

pub(super) struct Recorder {
    saver: Arc<Saver>,
    tape: Arc<Mutex<Tape>>,
    instance: Box<dyn Instance>,
    is_connection: bool,
}

impl Recorder {
    pub fn new(
        saver: Arc<Saver>,
        tape: Arc<Mutex<Tape>>,
        plugged: &Plugged,
        services: Arc<dyn Services>,
    ) -> Checked<Self> {
        let is_connection = plugged.component.info.kind == Kind::Connection;
        let mut secret_files = Vec::new();
        find_secret_files(&serde_json::from_str(&plugged.json).unwrap_or_default(), false, &mut secret_files);
        let world = plugged.services.world.clone();
        let host =
            Overheard { services, tape: tape.clone(), world, is_connection, secret_files, withheld: Mutex::default() };
        Ok(Self { saver, tape, instance: plugged.component.create(Arc::new(host))?, is_connection })
    }
}

fn find_secret_files(properties: &Json, is_secret: bool, found: &mut Vec<String>) {
    match properties {
        Json::String(path) if is_secret => found.push(path.clone()),
        Json::Array(items) => items.iter().for_each(|item| find_secret_files(item, is_secret, found)),
        Json::Object(entries) => entries.iter().for_each(|(key, value)| {
            let key = key.to_lowercase();
            find_secret_files(value, is_secret || SECRET_WORDS.iter().any(|word| key.contains(word)), found);
        }),
        _ => {}
    }
}

impl Instance for Recorder {
    fn call(&mut self, call: Call) -> Checked<Reply> {
        self.tape.lock().begin(&call);
        let reply = self.instance.call(call);
        self.tape.lock().end(reply.as_ref().ok().map(Message::of));
        reply.map_err(|mut error| {
            // A server's refusal is saved as the answer that its caller got, which needs no server to replay.
            let is_own = !self.is_connection || is_fault(&error.code);
            if is_own && ![STOPPED, Error::OFFLINE].contains(&error.code.as_str()) {
                let excerpt = self.tape.lock().whole();
                self.saver.offer(excerpt, Sign::Error, &mut error);
            }
            error
        })
    }
}

struct Overheard {
    services: Arc<dyn Services>,
    tape: Arc<Mutex<Tape>>,
    world: Arc<World>,
    /// The files that one opens for itself are its keys and certificates.
    is_connection: bool,
    secret_files: Vec<String>,
    /// The handles of those files.
    withheld: Mutex<HashSet<u32>>,
}

impl Overheard {
    fn is_sensitive(&self, variable: &str) -> bool {
        let environment = self.world.environment();
        environment.read(variable).is_ok() && environment.saw_secret.get()
    }
}

impl Services for Overheard {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        let is_secret = match &call {
            HostCall::Log(..) | HostCall::Progress { .. } | HostCall::Stopping => return self.services.call(call),
            HostCall::ReadFile { handle, .. } if self.withheld.lock().contains(handle) => {
                return self.services.call(call);
            }
            HostCall::Variable(name) | HostCall::RowsetVariable(name) => self.is_sensitive(name),
            HostCall::OpenFile(path) => self.is_connection || self.secret_files.contains(path),
            HostCall::Environment => true,
            _ => false,
        };
        let question = question(&call);
        let answer = self.services.call(call);
        let shown = match &answer {
            Ok(HostReply::Value(value)) if is_secret => Some(HostReply::Value(stand_in(value.data_type()))),
            Ok(HostReply::Rowset(Rowset { fields, buffer })) if is_secret => {
                Some(HostReply::Rowset(Rowset { fields: fields.clone(), buffer: buffer.slice(0..0) }))
            }
            Ok(HostReply::Pairs(_)) if is_secret => Some(HostReply::Pairs(Vec::new())),
            Ok(HostReply::File(file)) if is_secret => {
                self.withheld.lock().insert(file.handle);
                None
            }
            _ => None,
        };
        let message = shown.map_or_else(|| Message::of(&answer), |shown| Message::of(&Checked::Ok(shown)));
        let mut tape = self.tape.lock();
        tape.has_withheld |= is_secret;
        tape.note_answer(question, message);
        answer
    }
}
