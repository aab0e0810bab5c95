//! From a key to its reference row. The table is made of columns, so that instances share it.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::{FixedState, RandomState};
use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

use crate::keys::{KeyValues, Keys};

/// Leaves a slot at least two bits for its part of the hash.
pub const MAX_ROWS: usize = 1 << 29;

/// Which row to use when several reference rows match.
#[properties]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnDuplicate {
    Fail,
    First,
    Last,
}

/// Two reference rows with one key.
#[derive(Debug, PartialEq)]
pub struct Duplicate(pub usize, pub usize);

pub enum Table {
    /// Numbers that lie close together, as surrogate keys do: the row of each, from `least` on.
    Dense { least: u64, rows: Column },
    /// Open addressing. A slot holds a row in as many bits as its own position takes, and more of the
    /// key's hash above them, so that a probe seldom reads a key that is not the one it wants.
    Hashed { seed: u64, slots: Column, keys: Column },
}

impl Table {
    pub fn build(keys: &Keys<'_>, on_duplicate: OnDuplicate) -> Result<Self, Duplicate> {
        // Results do not depend on the seed, and no file can be made to collide under all of them.
        let seed = RandomState::default().hash_one(0u8);
        let (slots, keys) = match &keys.values {
            KeyValues::Words(words) => {
                if let Some((least, span)) = dense_span(words, keys) {
                    let mut rows = vec![NO_ROW; span];
                    for row in (0..words.len()).filter(|row| keys.is_usable(*row)) {
                        place(&mut rows[words[row].wrapping_sub(least) as usize], 0, row, on_duplicate)?;
                    }
                    return Ok(Self::Dense { least, rows: Column::from_vec(DataType::UInt32, rows) });
                }
                let slots = fill(words.len(), |row| words[row], keys, seed, on_duplicate)?;
                (slots, Column::from_vec(DataType::UInt64, words.to_vec()))
            }
            KeyValues::Bytes(column) => {
                let values = column.binaries();
                (fill(column.len(), |row| values.get(row), keys, seed, on_duplicate)?, column.clone())
            }
        };
        Ok(Self::Hashed { seed, slots: Column::from_vec(DataType::UInt32, slots), keys })
    }

    pub fn of_first_rows(keys: &Keys<'_>) -> Self {
        Self::build(keys, OnDuplicate::First).expect("only `fail` refuses a duplicate")
    }

    /// The first row of each key that can match, in order.
    pub fn distinct(keys: &Keys<'_>) -> Vec<u32> {
        let firsts = Self::of_first_rows(keys).find(keys);
        (0..).zip(firsts).filter(|(row, first)| row == first).map(|(row, _)| row).collect()
    }

    /// The reference row of each key, or [`NO_ROW`].
    pub fn find(&self, wanted: &Keys<'_>) -> Vec<u32> {
        let mut found: Vec<u32> = match (self, &wanted.values) {
            (Self::Dense { least, rows }, KeyValues::Words(words)) => {
                let rows = rows.values::<u32>();
                let row = |word: &u64| rows.get(usize::try_from(word.wrapping_sub(*least)).ok()?).copied();
                words.iter().map(|word| row(word).unwrap_or(NO_ROW)).collect()
            }
            (Self::Hashed { seed, slots, keys }, KeyValues::Words(words)) => {
                let keys = keys.values::<u64>();
                find_all(slots.values(), *seed, words.len(), |at| words[at], |row| keys[row])
            }
            (Self::Hashed { seed, slots, keys }, KeyValues::Bytes(column)) => {
                let (values, keys) = (column.binaries(), keys.binaries());
                find_all(slots.values(), *seed, column.len(), |at| values.get(at), |row| keys.get(row))
            }
            (Self::Dense { .. }, KeyValues::Bytes(_)) => unreachable!("both sides' keys have one form"),
        };
        if let Some(usable) = &wanted.usable {
            usable.inverted().ones().into_iter().for_each(|row| found[row as usize] = NO_ROW);
        }
        found
    }

    pub fn to_columns(&self) -> Vec<Column> {
        let word = |word| Column::from_vec(DataType::UInt64, vec![word]);
        match self {
            Self::Dense { least, rows } => vec![word(*least), rows.clone()],
            Self::Hashed { seed, slots, keys } => vec![word(*seed), slots.clone(), keys.clone()],
        }
    }

    pub fn from_columns(columns: &[Column]) -> Self {
        let (word, slots) = (columns[0].values::<u64>()[0], columns[1].clone());
        match columns.get(2) {
            None => Self::Dense { least: word, rows: slots },
            Some(keys) => Self::Hashed { seed: word, slots, keys: keys.clone() },
        }
    }
}

/// The least key and how many numbers lie from it to the greatest, unless a hash table would be much smaller.
fn dense_span(words: &[u64], keys: &Keys<'_>) -> Option<(u64, usize)> {
    let usable = || (0..words.len()).filter(|row| keys.is_usable(*row)).map(|row| words[row] as i64);
    let least = usable().min()?;
    let distance = usable().max()?.abs_diff(least);
    (distance < words.len() as u64 * 8 + 1024).then(|| (least as u64, distance as usize + 1))
}

fn place(slot: &mut u32, tag: u32, row: usize, on_duplicate: OnDuplicate) -> Result<(), Duplicate> {
    match (*slot, on_duplicate) {
        (NO_ROW, _) | (_, OnDuplicate::Last) => *slot = tag | row as u32,
        (_, OnDuplicate::First) => {}
        (taken, OnDuplicate::Fail) => return Err(Duplicate((taken ^ tag) as usize, row)),
    }
    Ok(())
}

trait Key: Copy + PartialEq {
    fn hash(self, state: &FixedState) -> u64;
}

impl Key for u64 {
    #[inline]
    fn hash(self, state: &FixedState) -> u64 {
        state.hash_one(self)
    }
}

impl Key for &[u8] {
    #[inline]
    fn hash(self, state: &FixedState) -> u64 {
        let mut hasher = state.build_hasher();
        hasher.write(self);
        hasher.finish()
    }
}

/// The slot that holds the key, or else the empty one where it would go; and the key's tag.
#[inline]
fn probe(slots: &[u32], hash: u64, is_key: impl Fn(usize) -> bool) -> (usize, u32) {
    let mask = slots.len() - 1;
    let (mut at, tag) = (hash as usize & mask, (hash >> 32) as u32 & !(mask as u32));
    loop {
        let row = (slots[at] ^ tag) as usize;
        if slots[at] == NO_ROW || (row <= mask && is_key(row)) {
            return (at, tag);
        }
        at = (at + 1) & mask;
    }
}

fn fill<K: Key>(
    rows: usize,
    key: impl Fn(usize) -> K,
    keys: &Keys<'_>,
    seed: u64,
    on_duplicate: OnDuplicate,
) -> Result<Vec<u32>, Duplicate> {
    // At most half full, so a probe ends and no row's bits are all ones.
    let mut slots = vec![NO_ROW; (rows * 2).next_power_of_two()];
    let state = FixedState::with_seed(seed);
    for row in (0..rows).filter(|row| keys.is_usable(*row)) {
        let (at, tag) = probe(&slots, key(row).hash(&state), |other| key(other) == key(row));
        place(&mut slots[at], tag, row, on_duplicate)?;
    }
    Ok(slots)
}

/// Works in passes whose loads do not wait on one another, so that cache misses overlap.
fn find_all<K: Key>(
    slots: &[u32],
    seed: u64,
    count: usize,
    wanted: impl Fn(usize) -> K,
    stored: impl Fn(usize) -> K,
) -> Vec<u32> {
    let (state, mask) = (FixedState::with_seed(seed), slots.len() - 1);
    let hashes: Vec<u64> = (0..count).map(|at| wanted(at).hash(&state)).collect();
    let mut found: Vec<u32> = hashes.iter().map(|hash| slots[*hash as usize & mask]).collect();
    let row_of = |slot: u32| if slot == NO_ROW { NO_ROW } else { slot & mask as u32 };
    let (mut displaced, mut displaced_count) = (vec![0u32; count], 0);
    for (at, slot) in found.iter_mut().enumerate() {
        *slot = row_of(*slot);
        displaced[displaced_count] = at as u32;
        displaced_count += usize::from(*slot != NO_ROW && stored(*slot as usize) != wanted(at));
    }
    for at in displaced[..displaced_count].iter().map(|at| *at as usize) {
        found[at] = row_of(slots[probe(slots, hashes[at], |row| stored(row) == wanted(at)).0]);
    }
    found
}
