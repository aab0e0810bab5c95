//! Cancels a call that is waiting for the database when its task stops.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use penstock_sdk::{Error, Host, Result, sql};

use super::api::{Api, Raw};
use super::handle::Handle;

const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
struct State {
    /// The statement that a call is under way on.
    running: Option<(&'static Api, Raw)>,
    has_cancelled: bool,
}

/// Its thread ends soon after the last clone is dropped.
#[derive(Clone)]
pub struct Watch {
    state: Arc<Mutex<State>>,
    host: Host,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watch {
    pub fn start(host: &Host) -> Result<Self> {
        let watch = Self { state: Arc::default(), host: host.clone() };
        let (state, host) = (Arc::downgrade(&watch.state), host.clone());
        std::thread::Builder::new().name("odbc-cancel".into()).spawn(move || {
            while let Some(state) = state.upgrade() {
                let mut state = lock(&state);
                if let Some((api, raw)) = state.running.filter(|_| host.stopping()) {
                    state.has_cancelled = true;
                    // SAFETY: ODBC lets another thread cancel, and `during` keeps the handle live until it gets the lock.
                    unsafe { (api.cancel)(raw) };
                }
                drop(state);
                std::thread::sleep(PAUSE);
            }
        })?;
        Ok(watch)
    }

    /// A call that was cancelled may look like the end of a result, so its own outcome does not count.
    pub(super) fn during(&self, handle: &Handle, call: impl FnOnce() -> i16) -> Result<i16> {
        lock(&self.state).running = Some((handle.api, handle.raw));
        let code = call();
        if std::mem::take(&mut *lock(&self.state)).has_cancelled {
            self.host.go_on()?;
            return Err(Error::new(sql::FAILED, "the statement was cancelled"));
        }
        Ok(code)
    }
}
