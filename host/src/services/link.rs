//! A connection as one task uses it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use penstock_contract::{Call, Error, Kind, Offer, Reply};
use sha2::{Digest, Sha256};

use super::session::Session;
use super::{Checked, World, stopped};
use crate::control::Stop;
use crate::diagnostic::problem;
use crate::plugged::{Plugged, Refusal};

/// A connection with its properties evaluated.
pub(crate) struct Link {
    pub name: String,
    pub plugged: Plugged,
    pub offer: Offer,
}

impl World {
    /// Evaluates and validates a connection, and opens nothing.
    pub fn link(&self, name: &str) -> Result<Arc<Link>, Refusal> {
        let mut links = self.links.lock();
        if let Some(link) = links.get(name) {
            return Ok(link.clone());
        }
        let declared = &self.frame.package.spec.connections;
        let spec = match declared.get(name) {
            _ if self.is_session => {
                return Err(problem("connection.nested", format!("a connection cannot itself use `{name}`")).into());
            }
            Some(spec) => spec,
            None => {
                let unknown = problem("connection.unknown", format!("there is no connection `{name}`"))
                    .help("declare it under `connections`");
                return Err(unknown.suggest(name, declared.keys().map(String::as_str)).into());
            }
        };
        let label = format!("connection {name}");
        let world = Arc::new(self.of_session(spec.usage.at.source.folder.clone()));
        let made = Plugged::of_kind(Kind::Connection, &spec.usage, &world, &label)
            .and_then(|plugged| Ok((Session::of(name, &plugged)?, plugged)));
        let (session, plugged) = made.map_err(|refusal| match refusal {
            Refusal::Invalid(problems) => {
                Refusal::Invalid(problems.into_iter().map(|problem| problem.within(&label)).collect())
            }
            later => later,
        })?;
        // Where it leads is not known yet, so looking at files would prove nothing.
        self.offline.fetch_or(plugged.is_unsettled(), Relaxed);
        world.start_running();
        let link = Arc::new(Link { name: name.into(), offer: session.offer.clone(), plugged });
        self.frame.package.sessions.put(session);
        Ok(links.entry(name.into()).or_insert(link).clone())
    }

    /// As [`Self::link`], for a plugin's call.
    pub fn linked(&self, name: &str) -> Checked<Arc<Link>> {
        self.link(name).map_err(refused)
    }
}

pub(super) fn refused(refusal: Refusal) -> Box<Error> {
    match refusal {
        Refusal::Later(reason) => Error::new(Error::OFFLINE, reason),
        Refusal::Invalid(problems) => problems
            .into_iter()
            .next()
            .map_or_else(|| Error::new(Error::OFFLINE, "the connection is invalid"), |problem| problem.into_error()),
    }
}

impl Link {
    pub fn call(&self, call: Call) -> Checked<Reply> {
        self.call_until(&self.plugged.services.world.stop, call)
    }

    /// The call runs on a thread of its own, so that a task that must stop need not wait for a server.
    pub fn call_until(&self, stop: &Stop, call: Call) -> Checked<Reply> {
        if stop.is_asked() {
            return Err(stopped());
        }
        let mut session = Session::of(&self.name, &self.plugged).map_err(refused)?;
        let (sender, result) = channel();
        let under_way = self.plugged.services.world.frame.package.sessions.under_way();
        std::thread::spawn(move || {
            let reply = session.call(call);
            sender.send((session, reply)).ok();
            drop(under_way);
        });
        let (session, reply) = loop {
            match result.recv_timeout(Duration::from_millis(20)) {
                Ok(answered) => break answered,
                Err(RecvTimeoutError::Timeout) if !stop.is_asked() => {}
                Err(_) => return Err(stopped()),
            }
        };
        match reply {
            Ok(_) => self.plugged.services.world.frame.package.sessions.put(session),
            Err(_) => session.retire(()),
        }
        reply.map_err(|error| match stop.is_asked() {
            true => stopped(),
            false => self.blame(*error),
        })
    }

    pub(super) fn blame(&self, error: Error) -> Box<Error> {
        let message = format!("connection `{}`: {}", self.name, error.message);
        Box::new(Error { message, property: Vec::new(), ..error })
    }

    /// A message as it was before [`Self::blame`].
    pub(super) fn unblamed<'a>(&self, message: &'a str) -> &'a str {
        message.strip_prefix(&format!("connection `{}`: ", self.name)).unwrap_or(message)
    }

    /// The error of each later request to a session that is gone.
    pub(super) fn lost(&self, how: &str) -> Box<Error> {
        self.blame(*Error::new(Error::SQL_CONNECTION, how))
    }

    pub(super) fn is_same_kind(&self, other: &Self) -> bool {
        self.plugged.component.name() == other.plugged.component.name()
    }

    pub fn is_same_database(&self, other: &Self) -> bool {
        self.is_same_kind(other) && self.offer.database == other.offer.database
    }

    /// What a checkpoint knows its database by.
    pub fn database_digest(&self) -> String {
        let identity = self.offer.database.as_ref().map_or("", |database| &database.identity);
        format!("{:.32x}", Sha256::digest(format!("{} {identity}", self.plugged.component.name())))
    }
}
