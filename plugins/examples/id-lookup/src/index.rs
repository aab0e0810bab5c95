//! A hash table from keys to rows, which allocates nothing for a row.

use penstock_sdk::columns::text::{TextFormat, format_column};
use penstock_sdk::columns::{Bitmap, NO_ROW};
use penstock_sdk::prelude::*;

/// The keys of some rows, each as a run of 64-bit words. Two sets can be compared if their columns had the same types.
pub struct Keys {
    words: Vec<u64>,
    /// Where each row's words start, and where the last one's end.
    starts: Vec<usize>,
    /// The rows with no NULL in their key.
    whole: Bitmap,
}

impl Keys {
    pub fn new(keys: &Buffer) -> Self {
        let (mut numbers, mut texts, mut whole) = (Vec::new(), Vec::new(), Bitmap::filled(keys.rows(), true));
        for column in keys.columns() {
            match (column.data_type(), column.data_type().width()) {
                (_, Some(8)) => numbers.push(column.values::<u64>().to_vec()),
                (_, Some(4)) => numbers.push(column.values::<u32>().iter().map(|value| u64::from(*value)).collect()),
                (DataType::String { .. } | DataType::Binary, _) => texts.push(column.clone()),
                _ => texts.push(format_column(column, &TextFormat::default())),
            }
            if let Some(valid) = column.validity() {
                whole = whole.and(valid);
            }
        }
        let texts: Vec<_> = texts.iter().map(Column::binaries).collect();
        let (mut words, mut starts) = (Vec::with_capacity(keys.size() / 4), Vec::with_capacity(keys.rows() + 1));
        for row in 0..keys.rows() {
            starts.push(words.len());
            numbers.iter().for_each(|column| words.push(column[row]));
            texts.iter().for_each(|column| push_text(&mut words, column.get(row)));
        }
        starts.push(words.len());
        Self { words, starts, whole }
    }

    pub fn has_null(&self, row: usize) -> bool {
        !self.whole.get(row)
    }

    #[inline]
    fn get(&self, row: usize) -> &[u64] {
        &self.words[self.starts[row]..self.starts[row + 1]]
    }

    /// No key is the start of another, so the row's length need not be waited for. In the sandbox, `==` on slices
    /// would compare a byte at a time.
    #[inline]
    fn is(&self, row: usize, key: &[u64]) -> bool {
        let words = self.words[self.starts[row]..].get(..key.len());
        words.is_some_and(|words| words.iter().zip(key).all(|(a, b)| a == b))
    }
}

/// The length comes first, so different texts give different words.
#[inline]
fn push_text(words: &mut Vec<u64>, text: &[u8]) {
    words.push(text.len() as u64);
    text.as_chunks().0.iter().for_each(|word| words.push(u64::from_le_bytes(*word)));
    words.push(match text.last_chunk() {
        Some(last) => u64::from_le_bytes(*last),
        None => text.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    });
}

#[inline]
fn hash(key: &[u64]) -> u32 {
    let mix = |hash: u64, word: &u64| (hash.rotate_left(29) ^ word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (key.iter().fold(0, mix) >> 32) as u32
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    None,
    One(u32),
    Several,
}

/// A key's hash and its first row.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    row: u32,
}

pub struct Index {
    keys: Keys,
    /// A key is at its hash or in the next slot that was free. At least half are free.
    slots: Vec<Slot>,
    /// The first rows whose key comes again.
    repeated: Bitmap,
}

impl Index {
    pub fn new(keys: &Buffer) -> Self {
        let slots = vec![Slot { hash: 0, row: NO_ROW }; (keys.rows() * 2).next_power_of_two()];
        let mut index = Self { keys: Keys::new(keys), slots, repeated: Bitmap::filled(keys.rows(), false) };
        for row in index.keys.whole.ones() {
            let key = index.keys.get(row as usize);
            let hash = hash(key);
            let at = index.probe(hash, |first| index.keys.is(first, key));
            match index.slots[at].row {
                NO_ROW => index.slots[at] = Slot { hash, row },
                first => index.repeated.set(first as usize, true),
            }
        }
        index
    }

    /// The match of each key. One with a NULL in it has none.
    pub fn find(&self, wanted: &Keys) -> Vec<Match> {
        // Going by the hash alone first, and comparing keys in a pass of its own, lets the cache misses overlap.
        let hashes: Vec<_> = (0..wanted.whole.len()).map(|row| hash(wanted.get(row))).collect();
        let likely: Vec<_> = hashes.iter().map(|hash| self.slots[self.probe(*hash, |_| true)].row).collect();
        let confirm = |(row, mut first): (usize, u32)| {
            let is_key = |first: usize| self.keys.is(first, wanted.get(row));
            if first != NO_ROW && !is_key(first as usize) {
                first = self.slots[self.probe(hashes[row], is_key)].row;
            }
            match first {
                _ if first == NO_ROW || wanted.has_null(row) => Match::None,
                _ if self.repeated.get(first as usize) => Match::Several,
                _ => Match::One(first),
            }
        };
        likely.into_iter().enumerate().map(confirm).collect()
    }

    /// One row for each distinct key, in no particular order.
    pub fn first_rows(&self) -> Vec<u32> {
        self.slots.iter().map(|slot| slot.row).filter(|row| *row != NO_ROW).collect()
    }

    /// The slot that has this hash and a row that passes the test, or else the free one where it would go.
    #[inline]
    fn probe(&self, hash: u32, is_key: impl Fn(usize) -> bool) -> usize {
        let mask = self.slots.len() - 1;
        let mut at = hash as usize & mask;
        loop {
            let slot = self.slots[at];
            if slot.row == NO_ROW || (slot.hash == hash && is_key(slot.row as usize)) {
                return at;
            }
            at = (at + 1) & mask;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Among this many keys, some share a hash.
    #[test]
    fn only_the_same_key_matches() {
        const ROWS: u32 = 200_000;
        let keys = |first: u32| {
            let texts: Vec<_> = (first..first + ROWS).map(|n| format!("{:x}", u64::from(n).pow(3))).collect();
            Buffer::new(texts.len(), vec![Column::from_values(DataType::STRING, &texts).unwrap()])
        };
        let found = Index::new(&keys(0)).find(&Keys::new(&keys(ROWS / 2)));
        let expected = (ROWS / 2..).map(|n| if n < ROWS { Match::One(n) } else { Match::None });
        assert!(found.into_iter().eq(expected.take(ROWS as usize)));
    }
}
