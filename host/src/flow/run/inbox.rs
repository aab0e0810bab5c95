//! The queue before an input that takes its buffers in order.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use penstock_columns::{Buffer, Bytes, Column, DataType, Parts};
use penstock_contract::Error;

use super::chunk::{Chunk, Origin};
use crate::services::Stash;

pub(super) enum Item {
    /// With its sequence number.
    Rows(Chunk, u64),
    Encoded(Bytes),
    Stashed {
        handle: u64,
        size: usize,
        rest: Rest,
    },
}

/// What stays in memory of a stashed item.
pub(super) enum Rest {
    Rows { rows: usize, sequence: u64, trail: Trail },
    Encoded,
}

pub(super) enum Trail {
    /// The last of the stashed columns has the rows' lines in this file.
    Lines(Option<String>),
    Whole(Arc<Origin>),
}

impl Item {
    pub fn set_aside(&mut self, stash: &Stash) -> Result<(), Box<Error>> {
        let (columns, rest) = match self {
            Self::Rows(Chunk { buffer, origin }, sequence) => {
                let (trail, lines) = match origin.flattened(buffer.rows()) {
                    Some((file, lines)) => (Trail::Lines(file), Some(lines)),
                    None => (Trail::Whole(origin.clone()), None),
                };
                let columns = buffer.columns().iter().cloned().chain(lines).collect();
                (columns, Rest::Rows { rows: buffer.rows(), sequence: *sequence, trail })
            }
            Self::Encoded(bytes) => {
                let parts = Parts { validity: Bytes::new(), offsets: Bytes::new(), values: bytes.clone() };
                (vec![Column::from_parts(DataType::UInt8, bytes.len(), parts).map_err(Error::contract)?], Rest::Encoded)
            }
            Self::Stashed { .. } => return Ok(()),
        };
        *self = Self::Stashed { handle: stash.put(columns)?, size: self.size(), rest };
        Ok(())
    }

    /// As it was before it was set aside.
    pub fn fetched(self, stash: &Stash) -> Result<Self, Box<Error>> {
        let Self::Stashed { handle, rest, .. } = self else { return Ok(self) };
        let mut columns = stash.get(handle, true)?;
        let Rest::Rows { rows, sequence, trail } = rest else { return Ok(Self::Encoded(columns[0].to_parts().values)) };
        let origin = match trail {
            Trail::Lines(file) => Origin::Read { file, lines: columns.remove(columns.len() - 1), base: 0 }.into(),
            Trail::Whole(origin) => origin,
        };
        Ok(Self::Rows(Chunk { buffer: Buffer::new(rows, columns), origin }, sequence))
    }

    fn size(&self) -> usize {
        // A buffer with every column pruned still holds its origin and its bookkeeping.
        const OVERHEAD: usize = 1024;
        match self {
            Self::Rows(chunk, _) => OVERHEAD + chunk.buffer.size().max(chunk.rows() * size_of::<u64>()),
            Self::Encoded(bytes) => OVERHEAD + bytes.len(),
            Self::Stashed { size, .. } => *size,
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
    /// The limit before it was widened.
    room: usize,
}

impl Inbox {
    pub fn new(limit: usize) -> Self {
        Self { awaited: 0, early: BTreeMap::new(), ready: VecDeque::new(), bytes: 0, limit, room: limit }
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

    pub fn overflows(&self) -> bool {
        self.bytes >= self.room
    }

    pub fn widen(&mut self) {
        self.limit = self.bytes * 2;
    }
}
