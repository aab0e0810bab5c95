//! A hash table that numbers keys in the order that it first meets them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

/// The longest key that a slot holds itself, so that finding it misses the cache once.
const SHORT: usize = 15;
const LONG_MARK: u64 = 0xff << 56;

/// A short key's bytes and length; or a long one's hash, and its marked place among the long keys.
type Head = [u64; 2];

#[derive(Default)]
pub struct Groups {
    slots: HashTable<(Head, u32)>,
    /// Each after its length.
    long_keys: Vec<u8>,
    state: RandomState,
}

impl Groups {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn size(&self) -> usize {
        self.slots.allocation_size() + self.long_keys.capacity()
    }

    pub fn reserve(&mut self, keys: usize) {
        self.slots.reserve(keys, |(head, _)| hash(&self.state, *head));
    }

    /// Each row's group, and the rows that started one. `keys` are from [`Buffer::keys`].
    pub fn insert(&mut self, keys: &Column) -> (Vec<u32>, Vec<u32>) {
        let (heads, mut firsts) = (self.heads(keys), Vec::new());
        // Most keys are known, and a loop that only reads can wait for several cache misses at once.
        let mut groups = self.find_heads(keys, &heads);
        let Self { slots, long_keys, state } = self;
        for (row, group) in groups.iter_mut().enumerate().filter(|(_, group)| **group == NO_ROW) {
            let (key, mut head) = (keys.binaries().get(row), heads[row]);
            let next = slots.len() as u32;
            let is_it = |slot: &(Head, u32)| is_same(long_keys, slot.0, head, key);
            *group = match slots.entry(hash(state, head), is_it, |(head, _)| hash(state, *head)) {
                Entry::Occupied(slot) => slot.get().1,
                Entry::Vacant(slot) => {
                    if head[1] == LONG_MARK {
                        head[1] |= long_keys.len() as u64;
                        long_keys.extend((key.len() as u32).to_le_bytes());
                        long_keys.extend_from_slice(key);
                    }
                    firsts.push(row as u32);
                    slot.insert((head, next));
                    next
                }
            };
        }
        (groups, firsts)
    }

    /// Each row's group, or [`NO_ROW`].
    pub fn find(&self, keys: &Column) -> Vec<u32> {
        self.find_heads(keys, &self.heads(keys))
    }

    fn find_heads(&self, keys: &Column, heads: &[Head]) -> Vec<u32> {
        let group = |(key, &head): (&[u8], &Head)| {
            let slot = self.slots.find(hash(&self.state, head), |slot| is_same(&self.long_keys, slot.0, head, key));
            slot.map_or(NO_ROW, |(_, group)| *group)
        };
        keys.binaries().iter().zip(heads).map(group).collect()
    }

    fn heads(&self, keys: &Column) -> Vec<Head> {
        let keys = keys.binaries();
        let head = |(key, start): (&[u8], &i32)| {
            if key.len() > SHORT {
                return [self.state.hash_one(key), LONG_MARK];
            }
            let bytes = keys.bytes[*start as usize..].first_chunk().copied().unwrap_or_else(|| {
                let mut padded = [0; 16];
                padded[..key.len()].copy_from_slice(key);
                padded
            });
            let word = u128::from_le_bytes(bytes) & !(u128::MAX << (8 * key.len())) | (key.len() as u128) << 120;
            [word as u64, (word >> 64) as u64]
        };
        keys.iter().zip(keys.offsets).map(head).collect()
    }
}

#[inline]
fn hash(state: &RandomState, head: Head) -> u64 {
    if head[1] >= LONG_MARK { head[0] } else { state.hash_one((head[0], head[1])) }
}

#[inline]
fn is_same(long_keys: &[u8], stored: Head, head: Head, key: &[u8]) -> bool {
    if head[1] != LONG_MARK {
        return stored == head;
    }
    stored[0] == head[0]
        && stored[1] >= LONG_MARK
        && (long_keys[(stored[1] ^ LONG_MARK) as usize..].strip_prefix(&(key.len() as u32).to_le_bytes()))
            .is_some_and(|rest| rest.starts_with(key))
}
