//! A connection's instances, and those that are kept between tasks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_contract::{Call, HostCall, HostReply, Instance, Offer, Reply, Services};

use super::{Checked, NodeServices, stopped};
use crate::plugged::{Plugged, Refusal};

/// Servers drop a session that is quiet for long, and its next call would fail.
const LONGEST_REST: Duration = Duration::from_secs(30);
const LEAVE_TAKING: Duration = Duration::from_secs(2);
const MOST_RESTING: usize = 32;

pub(super) struct Session {
    /// The connection's name and properties.
    key: (String, String),
    pub offer: Offer,
    instance: Box<dyn Instance>,
    pub relay: Arc<Relay>,
    pub is_open: bool,
    /// What its database knows it by, once that has been asked.
    pub id: Option<Option<String>>,
    last_used: Instant,
}

/// The host as a session sees it, which is that of whichever task is using it.
pub(super) struct Relay {
    services: Mutex<Arc<NodeServices>>,
    /// While this is set, messages wait here, since their handlers may need the very session.
    held: Mutex<Option<Vec<HostCall>>>,
    /// While messages are held, this alone says whether the call in hand should stop.
    is_interrupted: AtomicBool,
}

impl Relay {
    pub fn hold(&self) {
        self.is_interrupted.store(false, Relaxed);
        *self.held.lock() = Some(Vec::new());
    }

    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
    }

    pub fn take_messages(&self) -> Vec<HostCall> {
        self.held.lock().as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn sleep(&self, time: Duration) -> Checked<HostReply> {
        let started = Instant::now();
        while !self.is_interrupted.load(Relaxed) {
            match time.saturating_sub(started.elapsed()) {
                Duration::ZERO => return Ok(HostReply::Done),
                left => std::thread::sleep(left.min(Duration::from_millis(20))),
            }
        }
        Err(stopped())
    }
}

impl Services for Relay {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        let mut held = self.held.lock();
        match (call, &mut *held) {
            (call @ (HostCall::Log(..) | HostCall::Progress { .. }), Some(messages)) => {
                messages.push(call);
                Ok(HostReply::Done)
            }
            (HostCall::Stopping, Some(_)) => Ok(HostReply::Stopping(self.is_interrupted.load(Relaxed))),
            (HostCall::Sleep { milliseconds }, Some(_)) => {
                drop(held);
                self.sleep(Duration::from_millis(milliseconds))
            }
            (call, _) => {
                drop(held);
                let services = self.services.lock().clone();
                services.call(call)
            }
        }
    }
}

impl Session {
    /// One that has been resting, or else a new one.
    pub fn of(name: &str, plugged: &Plugged) -> Result<Self, Refusal> {
        let Some(session) = plugged.services.world.frame.package.sessions.take(name, &plugged.json) else {
            return Self::new(name, plugged);
        };
        *session.relay.services.lock() = plugged.services.clone();
        *session.relay.held.lock() = None;
        Ok(session)
    }

    pub fn new(name: &str, plugged: &Plugged) -> Result<Self, Refusal> {
        let services = plugged.services.clone().into();
        let relay = Arc::new(Relay { services, held: Mutex::default(), is_interrupted: false.into() });
        let (instance, plan) = plugged
            .validate(relay.clone(), &plugged.services.world.request(plugged.json.clone()))
            .map_err(|errors| plugged.refusal(errors))?;
        let key = (name.into(), plugged.json.clone());
        Ok(Self { key, offer: plan.offer, instance, relay, is_open: false, id: None, last_used: Instant::now() })
    }

    pub fn call(&mut self, call: Call) -> Checked<Reply> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.instance.call(Call::AcquireConnections)?;
        }
        self.instance.call(call).inspect(|_| self.last_used = Instant::now())
    }

    /// Takes its leave on another thread, as the server may not answer. `signal` is dropped when it has.
    pub fn retire(mut self, signal: impl Send + 'static) {
        if self.is_open {
            std::thread::spawn(move || {
                self.instance.call(Call::ReleaseConnections).ok();
                drop(self);
                drop(signal);
            });
        }
    }
}

/// A package's sessions that are not in use.
#[derive(Default)]
pub(crate) struct Sessions {
    resting: Mutex<Vec<Session>>,
    /// Each call that is under way holds a clone.
    calls: Arc<()>,
}

impl Sessions {
    fn take(&self, name: &str, json: &str) -> Option<Session> {
        let mut resting = self.resting.lock();
        resting
            .extract_if(.., |session| session.last_used.elapsed() > LONGEST_REST)
            .for_each(|session| session.retire(()));
        let position = resting.iter().rposition(|session| session.key.0 == name && session.key.1 == json)?;
        Some(resting.remove(position))
    }

    pub(super) fn put(&self, session: Session) {
        let mut resting = self.resting.lock();
        resting.push(session);
        if resting.len() > MOST_RESTING {
            resting.remove(0).retire(());
        }
    }

    /// Hold it while a call runs. One that its task has stopped waiting for may have something to call off.
    pub(super) fn under_way(&self) -> Arc<()> {
        self.calls.clone()
    }

    pub fn close(&self) {
        let started = Instant::now();
        std::mem::take(&mut *self.resting.lock()).into_iter().for_each(|session| session.retire(self.under_way()));
        while Arc::strong_count(&self.calls) > 1 && started.elapsed() < LEAVE_TAKING {
            std::thread::sleep(Duration::from_micros(100).max(started.elapsed() / 8));
        }
    }
}
