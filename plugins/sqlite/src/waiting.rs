//! Waits for locks, and knows which sessions of this process are doing so.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use penstock_sdk::Host;
use rusqlite::Connection;

/// Steps of SQLite's virtual machine between two looks at whether the task is stopping: a millisecond or so.
const STEPS_BETWEEN_LOOKS: i32 = 100_000;
const LONGEST_PAUSE_MS: u64 = 25;

static WAITING: Mutex<Vec<Arc<Waiter>>> = Mutex::new(Vec::new());

fn waiting() -> MutexGuard<'static, Vec<Arc<Waiter>>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the session with this id is waiting for a lock on this file.
pub fn waits_for(id: &str, path: &Path) -> bool {
    waiting().iter().any(|waiter| waiter.id == id && waiter.path == path)
}

/// What a session shares with SQLite's callbacks.
pub struct Waiter {
    pub id: String,
    pub path: PathBuf,
    pub timeout: Duration,
    pub host: Host,
    gave_up: AtomicBool,
}

impl Waiter {
    pub fn new(path: PathBuf, timeout: Duration, host: Host) -> Arc<Self> {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let id = format!("sqlite-{}", SESSIONS.fetch_add(1, Relaxed));
        Arc::new(Self { id, path, timeout, host, gave_up: AtomicBool::new(false) })
    }

    pub fn watch(self: &Arc<Self>, connection: &mut Connection) -> rusqlite::Result<()> {
        let (waiter, mut since) = (self.clone(), Instant::now());
        connection.busy_handler(Some(move |tries: i32| {
            if tries == 0 {
                since = Instant::now();
            }
            waiter.pause(since, tries as u64)
        }))?;
        let host = self.host.clone();
        connection.progress_handler(STEPS_BETWEEN_LOOKS, Some(move || host.stopping()))
    }

    /// Whether a wait has failed since the last call. When SQLite cannot get the lock to empty its cache it goes
    /// on in silence, and would wait again for each row.
    #[inline]
    pub fn has_given_up(&self) -> bool {
        self.gave_up.load(Relaxed) && self.gave_up.swap(false, Relaxed)
    }

    fn pause(self: &Arc<Self>, since: Instant, tries: u64) -> bool {
        if since.elapsed() >= self.timeout || self.host.stopping() {
            self.gave_up.store(true, Relaxed);
            return false;
        }
        waiting().push(self.clone());
        std::thread::sleep(Duration::from_millis(tries.clamp(1, LONGEST_PAUSE_MS)));
        waiting().retain(|other| !Arc::ptr_eq(other, self));
        true
    }
}
