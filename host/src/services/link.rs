//! A connection as one task uses it, and the sessions that are kept between tasks.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_contract::{Call, Error, HostCall, HostReply, Instance, Kind, Offer, Reply, Services};

use super::{Checked, NodeServices, World, stopped};
use crate::control::Stop;
use crate::diagnostic::problem;
use crate::plugged::{Plugged, Refusal};

/// Servers drop a session that is quiet for long, and its next call would fail.
const LONGEST_REST: Duration = Duration::from_secs(30);
const MOST_RESTING: usize = 32;

/// A connection with its properties evaluated.
pub(crate) struct Link {
    pub name: String,
    pub plugged: Plugged,
    pub offer: Offer,
}

struct Session {
    /// The connection's name and properties.
    key: (String, String),
    offer: Offer,
    instance: Box<dyn Instance>,
    relay: Arc<Relay>,
    is_open: bool,
    last_used: Instant,
}

/// The host as a session sees it, which is that of whichever task is using it.
struct Relay(Mutex<Arc<NodeServices>>);

impl Services for Relay {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        let services = self.0.lock().clone();
        services.call(call)
    }
}

impl Session {
    fn call(&mut self, call: Call) -> Checked<Reply> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.instance.call(Call::AcquireConnections)?;
        }
        self.instance.call(call)
    }

    /// Takes its leave on another thread, as the server may not answer. `signal` is dropped when it has.
    fn retire(mut self, signal: impl Send + 'static) {
        if self.is_open {
            std::thread::spawn(move || {
                self.instance.call(Call::ReleaseConnections).ok();
                drop(signal);
            });
        }
    }
}

/// A package's sessions that are not in use.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<Vec<Session>>);

impl Sessions {
    fn take(&self, name: &str, json: &str) -> Option<Session> {
        let mut resting = self.0.lock();
        resting
            .extract_if(.., |session| session.last_used.elapsed() > LONGEST_REST)
            .for_each(|session| session.retire(()));
        let position = resting.iter().rposition(|session| session.key.0 == name && session.key.1 == json)?;
        Some(resting.remove(position))
    }

    fn put(&self, session: Session) {
        let mut resting = self.0.lock();
        resting.push(session);
        if resting.len() > MOST_RESTING {
            resting.remove(0).retire(());
        }
    }

    pub fn close(&self) {
        let (signal, all_gone) = channel::<()>();
        std::mem::take(&mut *self.0.lock()).into_iter().for_each(|session| session.retire(signal.clone()));
        drop(signal);
        all_gone.recv_timeout(Duration::from_secs(2)).ok();
    }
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
            .and_then(|plugged| Ok((session(name, &plugged)?, plugged)));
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
    pub(super) fn linked(&self, name: &str) -> Checked<Arc<Link>> {
        self.link(name).map_err(refused)
    }
}

fn refused(refusal: Refusal) -> Box<Error> {
    match refusal {
        Refusal::Later(reason) => Error::new(Error::OFFLINE, reason),
        Refusal::Invalid(problems) => problems
            .into_iter()
            .next()
            .map_or_else(|| Error::new(Error::OFFLINE, "the connection is invalid"), |problem| problem.into_error()),
    }
}

fn session(name: &str, plugged: &Plugged) -> Result<Session, Refusal> {
    let (services, world) = (plugged.services.clone(), &plugged.services.world);
    if let Some(session) = world.frame.package.sessions.take(name, &plugged.json) {
        *session.relay.0.lock() = services;
        return Ok(session);
    }
    let relay = Arc::new(Relay(services.into()));
    let (instance, plan) = plugged
        .validate(relay.clone(), &world.request(plugged.json.clone()))
        .map_err(|errors| plugged.refusal(errors))?;
    Ok(Session {
        key: (name.into(), plugged.json.clone()),
        offer: plan.offer,
        instance,
        relay,
        is_open: false,
        last_used: Instant::now(),
    })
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
        let mut session = session(&self.name, &self.plugged).map_err(refused)?;
        let (sender, result) = channel();
        std::thread::spawn(move || {
            let reply = session.call(call);
            sender.send((session, reply)).ok();
        });
        let (session, reply) = loop {
            match result.recv_timeout(Duration::from_millis(20)) {
                Ok(answered) => break answered,
                Err(RecvTimeoutError::Timeout) if !stop.is_asked() => {}
                Err(_) => return Err(stopped()),
            }
        };
        match reply {
            Ok(_) => {
                self.plugged.services.world.frame.package.sessions.put(Session { last_used: Instant::now(), ..session })
            }
            Err(_) => session.retire(()),
        }
        reply.map_err(|error| match stop.is_asked() {
            true => stopped(),
            false => Box::new(Error {
                message: format!("connection `{}`: {}", self.name, error.message),
                property: Vec::new(),
                ..*error
            }),
        })
    }
}
