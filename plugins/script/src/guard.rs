//! Holds a script to its limits. Once one is passed the script is over, whatever it catches.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use penstock_sdk::Limits;
use penstock_sdk::prelude::*;

/// Leaves room for the host's frames in the 2 MiB that Rust gives a thread.
pub const STACK_BYTES: usize = 1 << 20;
/// More than one call's frame takes.
const STACK_MARGIN: usize = 96 << 10;
const ASK_TO_STOP_EVERY: Duration = Duration::from_millis(20);

pub struct Guard {
    host: Host,
    pub limits: Limits,
    fault: OnceLock<Error>,
    clock: Mutex<Clock>,
    /// The address of the stack when the call began.
    stack_top: AtomicUsize,
}

struct Clock {
    /// When the call began, moved on by the time that it has waited.
    began: Instant,
    asked_to_stop: Instant,
}

/// An instance has one caller at a time, and a panic ends it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline(never)]
fn stack_address() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Guard {
    pub fn new(host: &Host) -> Result<Self> {
        let clock = Mutex::new(Clock { began: Instant::now(), asked_to_stop: Instant::now() });
        Ok(Self { host: host.clone(), limits: host.limits()?, fault: OnceLock::new(), clock, stack_top: 0.into() })
    }

    pub fn begin_call(&self) {
        lock(&self.clock).began = Instant::now();
        self.stack_top.store(stack_address(), Relaxed);
    }

    pub fn fault(&self) -> Option<&Error> {
        self.fault.get()
    }

    /// Ends the script. The first reason is the one that counts.
    pub fn trip(&self, error: Error) -> Error {
        self.fault.get_or_init(|| error).clone()
    }

    /// Whether the script must end now.
    pub fn is_over(&self) -> bool {
        let (mut clock, now, limit) = (lock(&self.clock), Instant::now(), self.limits.time_per_call);
        if now - clock.began > limit {
            let message = format!("the script computed for more than {limit:?} in one call, and was stopped");
            let help = "if it really needs that long, raise --plugin-timeout, or in a flow lower `max_rows`";
            self.trip(Error::new("script.timeout", message).help(help));
        } else if now - clock.asked_to_stop > ASK_TO_STOP_EVERY {
            clock.asked_to_stop = now;
            if let Err(stopped) = self.host.go_on() {
                self.trip(stopped);
            }
        }
        self.fault().is_some()
    }

    pub fn out_of_memory(&self) -> Error {
        let mebibytes = self.limits.memory_bytes as f64 / f64::from(1 << 20);
        let message = format!("the script wanted more than its {mebibytes:.0} MiB of memory");
        self.trip(Error::new("script.memory", message).help("if it really needs that much, raise --plugin-memory"))
    }

    /// Called whenever an error is made. One that is made at the end of the stack is its overflow.
    pub fn note_error(&self) {
        if self.stack_top.load(Relaxed).abs_diff(stack_address()) > STACK_BYTES - STACK_MARGIN {
            let help = "look for a function that calls itself without end, or use a loop";
            self.trip(Error::new("script.stack", "the script's calls are nested too deeply").help(help));
        }
    }

    /// The only way to the host: closed once the script is over, and off its clock.
    pub fn wait<T>(&self, call: impl FnOnce(&Host) -> Result<T>) -> Result<T> {
        self.is_over();
        self.fault().cloned().map_or(Ok(()), Err)?;
        let (began, result) = (Instant::now(), call(&self.host));
        lock(&self.clock).began += began.elapsed();
        result.map_err(|error| self.host.go_on().map_or_else(|stopped| self.trip(stopped), |()| error))
    }
}
