//! The limit on how many of a package's tasks run at once.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

pub(super) struct Permits {
    /// In use, and the limit.
    state: Mutex<(usize, usize)>,
    freed: Condvar,
    is_stated: bool,
}

pub(super) struct Permit<'a>(&'a Permits);

impl Permits {
    pub fn new(stated: Option<usize>, threads: usize) -> Self {
        // As in SSIS: some tasks wait more than they compute.
        Self { state: (0, stated.unwrap_or(threads + 2)).into(), freed: Condvar::new(), is_stated: stated.is_some() }
    }

    pub fn limit(&self) -> usize {
        self.state.lock().1
    }

    /// A loop that asks for more than the default gets it.
    pub fn widen(&self, to: usize) {
        let limit = &mut self.state.lock().1;
        *limit = if self.is_stated { *limit } else { to.max(*limit) };
    }

    /// `None` if `gives_up` first.
    pub fn take(&self, gives_up: impl Fn() -> bool) -> Option<Permit<'_>> {
        let mut state = self.state.lock();
        while state.0 >= state.1 {
            if gives_up() {
                return None;
            }
            self.freed.wait_for(&mut state, Duration::from_millis(20));
        }
        state.0 += 1;
        Some(Permit(self))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.state.lock().0 -= 1;
        self.0.freed.notify_one();
    }
}
