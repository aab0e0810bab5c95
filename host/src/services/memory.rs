//! The memory that a run's components share, and each one's part of it.

use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

/// As the run's user chose them.
#[derive(Clone, Default)]
pub(crate) struct Room {
    pub memory_limit: Option<u64>,
    pub temp_folder: Option<PathBuf>,
}

pub(crate) struct Memory {
    room: Room,
    pool: OnceLock<u64>,
    used: Mutex<u64>,
    pub spilled: AtomicU64,
}

impl Memory {
    pub fn new(room: Room) -> Arc<Self> {
        Arc::new(Self { room, pool: OnceLock::new(), used: Mutex::new(0), spilled: 0.into() })
    }

    pub fn reserved(&self) -> u64 {
        *self.used.lock()
    }

    pub fn temp_folder(&self) -> PathBuf {
        self.room.temp_folder.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// The rest of the limit is for the program itself, and for the buffers on their way.
    fn pool(&self) -> u64 {
        *self.pool.get_or_init(|| self.room.memory_limit.unwrap_or_else(|| machine_bytes() / 2) / 4 * 3)
    }
}

fn machine_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    let groups = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = groups.into_iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
    limits.fold(machine.totalram.saturating_mul(machine.mem_unit.into()), u64::min)
}

/// What one node holds of the pool. It is given back when this is dropped, whatever the node's code does.
pub(crate) struct Share {
    pub(super) memory: Arc<Memory>,
    held: Mutex<u64>,
}

impl Share {
    pub fn new(memory: &Arc<Memory>) -> Self {
        Self { memory: memory.clone(), held: Mutex::new(0) }
    }

    /// Changes one of the node's claims. No claim takes all that is free, and a small one is never refused, so that a
    /// component that starts late still makes progress.
    pub fn resize(&self, from: u64, to: u64, is_needed: bool) -> bool {
        self.change(from, to, |free, pool| is_needed || to <= pool / 32 || to <= free.saturating_mul(2))
    }

    /// For what could as well be on disk.
    pub(super) fn take_spare(&self, bytes: u64) -> bool {
        self.change(0, bytes, |free, pool| free > pool / 2)
    }

    /// `is_allowed` is told what would be free afterwards, of how much.
    fn change(&self, from: u64, to: u64, is_allowed: impl Fn(u64, u64) -> bool) -> bool {
        let (pool, mut held, mut used) = (self.memory.pool(), self.held.lock(), self.memory.used.lock());
        let now_held = held.saturating_sub(from).saturating_add(to).min(pool.saturating_mul(2));
        let now_used = (*used - *held).saturating_add(now_held);
        let is_granted = to <= from || is_allowed(pool.saturating_sub(now_used), pool);
        if is_granted {
            (*held, *used) = (now_held, now_used);
        }
        is_granted
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut used = self.memory.used.lock();
        *used = used.saturating_sub(*self.held.get_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_leaves_room_for_others_and_is_given_back() {
        let memory = Memory::new(Room { memory_limit: Some(1280), temp_folder: None });
        let (first, second) = (Share::new(&memory), Share::new(&memory));
        assert!(!first.resize(0, 641, false));
        assert!(first.resize(0, 640, false));
        assert!(!second.take_spare(1));
        assert!(first.resize(640, 2000, true));
        assert!(!second.resize(0, 31, false));
        assert!(second.resize(0, 30, false));
        drop(first);
        assert!(second.take_spare(449));
    }
}
