//! The queue before an input that takes its buffers in order.

use std::collections::{BTreeMap, VecDeque};

use penstock_columns::Bytes;

use super::chunk::Chunk;

pub(super) enum Item {
    /// With its sequence number.
    Rows(Chunk, u64),
    Encoded(Bytes),
}

impl Item {
    fn size(&self) -> usize {
        // A buffer with every column pruned still holds its origin and its bookkeeping.
        const OVERHEAD: usize = 1024;
        OVERHEAD
            + match self {
                Self::Rows(chunk, _) => chunk.buffer.size().max(chunk.rows() * size_of::<u64>()),
                Self::Encoded(bytes) => bytes.len(),
            }
    }
}

/// Turns of the feeding tree end in any order, and each leaves its items here, even none. They are
/// handed out in the order the turns began.
pub(super) struct Inbox {
    /// The first turn that has not ended.
    awaited: u64,
    early: BTreeMap<u64, Vec<Item>>,
    ready: VecDeque<(u64, Item)>,
    bytes: usize,
    limit: usize,
}

impl Inbox {
    pub fn new(limit: usize) -> Self {
        Self { awaited: 0, early: BTreeMap::new(), ready: VecDeque::new(), bytes: 0, limit }
    }

    /// Nothing is released past `last`, the turn that failed.
    pub fn put(&mut self, turn: u64, items: Vec<Item>, last: Option<u64>) {
        self.bytes += items.iter().map(Item::size).sum::<usize>();
        self.early.insert(turn, items);
        while last.is_none_or(|last| self.awaited <= last)
            && let Some(items) = self.early.remove(&self.awaited)
        {
            self.ready.extend(items.into_iter().map(|item| (self.awaited, item)));
            self.awaited += 1;
        }
    }

    pub fn take(&mut self) -> Option<Item> {
        self.ready.pop_front().map(|(_, item)| item).inspect(|item| self.bytes -= item.size())
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The turn that the next item is from, or will at the earliest be from.
    pub fn next_turn(&self) -> u64 {
        self.ready.front().map_or(self.awaited, |(turn, _)| *turn)
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= self.limit
    }

    pub fn widen(&mut self) {
        self.limit = self.bytes * 2;
    }
}
