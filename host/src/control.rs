//! Stopping a run, and finding the components that are at work or will not stop.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::services::Memory;

/// After a failure, how long a flow has to write the rejects it holds before it is told to stop.
const DRAIN_PERIOD: Duration = Duration::from_secs(2);
/// How long a component has to stop once told.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

/// A time limit is often met in a call that only waits, and the run can go on if that ever returns.
const GRACE_AFTER_TIME_LIMIT: Duration = Duration::from_secs(120);

/// A handle on a run, for another thread.
#[derive(Clone, Default)]
pub struct Control(Arc<Shared>);

#[derive(Default)]
struct Shared {
    cancelled_at: OnceLock<Instant>,
    activities: Mutex<Vec<Weak<Activity>>>,
    memory: Mutex<Option<Arc<Memory>>>,
}

/// What a run is using at one moment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// What its components hold of the memory limit.
    pub reserved_bytes: u64,
    /// So far.
    pub spilled_bytes: u64,
    /// The components that are in a call, each as `task` or `task / node`.
    pub working: Vec<String>,
}

impl Control {
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the run to stop. Its destinations abort, and its status is `Cancelled`.
    pub fn cancel(&self) {
        self.0.cancelled_at.get_or_init(Instant::now);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled_at.get().is_some()
    }

    /// It costs the run nothing but a lock, so it may be asked often.
    #[doc(hidden)]
    pub fn usage(&self) -> Usage {
        let (memory, activities) = (self.0.memory.lock().clone(), self.0.activities.lock().clone());
        let working = activities.iter().filter_map(Weak::upgrade).filter(|own| own.calls.load(Ordering::Relaxed) > 0);
        Usage {
            reserved_bytes: memory.as_ref().map_or(0, |memory| memory.reserved()),
            spilled_bytes: memory.map_or(0, |memory| memory.spilled.load(Ordering::Relaxed)),
            working: working.map(|activity| activity.component.clone()).collect(),
        }
    }

    pub(crate) fn measure(&self, memory: &Arc<Memory>) {
        *self.0.memory.lock() = Some(memory.clone());
    }

    /// A component that was told to stop some seconds ago and is still in a call. A guest is stopped by
    /// force, but native code can only be asked, so all that is left is to end the process.
    pub fn stuck_component(&self) -> Option<String> {
        let activities = self.0.activities.lock();
        let is_stuck = |activity: &Arc<Activity>| activity.calls.load(Ordering::Relaxed) > 0 && activity.stop.overdue();
        activities.iter().filter_map(Weak::upgrade).rfind(is_stuck).map(|activity| activity.component.clone())
    }
}

/// Whether one run of a task should stop.
pub(crate) struct Stop {
    control: Control,
    deadline: Option<Instant>,
    failed_at: OnceLock<Instant>,
}

impl Stop {
    pub fn new(control: &Control, deadline: Option<Instant>) -> Arc<Self> {
        control.0.activities.lock().retain(|activity| activity.strong_count() > 0);
        Arc::new(Self { control: control.clone(), deadline, failed_at: OnceLock::new() })
    }

    pub fn note_failure(&self) {
        self.failed_at.get_or_init(Instant::now);
    }

    /// From outside the task: the run is cancelled, or time is up.
    pub fn is_cancelled(&self) -> bool {
        self.control.is_cancelled() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// False if the task is asked to stop first.
    pub fn sleep(&self, time: Duration) -> bool {
        let started = Instant::now();
        while !self.is_asked() {
            match time.saturating_sub(started.elapsed()) {
                Duration::ZERO => return true,
                left => std::thread::sleep(left.min(Duration::from_millis(20))),
            }
        }
        false
    }

    fn asked_at(&self) -> Option<Instant> {
        let after_failure = self.failed_at.get().map(|failed| *failed + DRAIN_PERIOD);
        self.control.0.cancelled_at.get().copied().into_iter().chain(after_failure).min()
    }

    pub fn is_asked(&self) -> bool {
        self.asked_at().into_iter().chain(self.deadline).any(|asked| asked <= Instant::now())
    }

    fn overdue(&self) -> bool {
        let out_of_time = self.deadline.map(|deadline| deadline + GRACE_AFTER_TIME_LIMIT);
        self.asked_at()
            .map(|asked| asked + GRACE_PERIOD)
            .into_iter()
            .chain(out_of_time)
            .any(|due| due <= Instant::now())
    }

    pub fn watch(self: &Arc<Self>, component: &str) -> Arc<Activity> {
        let activity =
            Arc::new(Activity { component: component.into(), calls: AtomicUsize::new(0), stop: self.clone() });
        self.control.0.activities.lock().push(Arc::downgrade(&activity));
        activity
    }
}

/// How many calls into one node are under way.
pub(crate) struct Activity {
    component: String,
    calls: AtomicUsize,
    stop: Arc<Stop>,
}

impl Activity {
    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let result = call();
        self.calls.fetch_sub(1, Ordering::Relaxed);
        result
    }
}
