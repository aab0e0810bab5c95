//! Sorting by packing keys into as few bits as their values need. Later words are looked at only among ties.

use std::ops::Range;

use super::SortKey;
use super::ranks::ranks;
use crate::{Buffer, Column};

/// Of text in one word, whose last byte says how many of them there are.
const STRIDE: usize = 7;

enum Level {
    Words { words: Vec<u64>, bits: u32 },
    Bytes { column: Column, descending: bool },
}

/// Rows that the levels so far do not tell apart, and where in the next one to go on.
struct Tie {
    rows: Range<usize>,
    level: usize,
    offset: usize,
}

impl Buffer {
    /// The rows in the order of their keys. Those with equal keys keep theirs.
    pub fn order(&self, keys: &[SortKey]) -> Vec<u32> {
        let mut levels = Vec::new();
        keys.iter().for_each(|key| add_levels(&mut levels, *key, key.prepared(self.columns())));
        let mut order: Vec<u32> = (0..self.rows() as u32).collect();
        let row_bits = usize::BITS - self.rows().leading_zeros();
        let mut ties = vec![Tie { rows: 0..self.rows(), level: 0, offset: 0 }];
        let (mut narrow, mut wide) = (Vec::<u64>::new(), Vec::<u128>::new());
        while let Some(Tie { rows, level, offset }) = ties.pop() {
            let Some(current) = levels.get(level) else { continue };
            let (mut start, order) = (rows.start, &mut order[rows]);
            let mut note = |count: usize, goes_on: bool| {
                let (level, offset) = if goes_on { (level, offset + STRIDE) } else { (level + 1, 0) };
                if count > 1 && level < levels.len() {
                    ties.push(Tie { rows: start..start + count, level, offset });
                }
                start += count;
            };
            match current {
                Level::Words { words, bits } if bits + row_bits <= u64::BITS => {
                    narrow.clear();
                    narrow.extend(order.iter().map(|row| words[*row as usize] << row_bits | u64::from(*row)));
                    narrow.sort_unstable();
                    order.iter_mut().zip(&narrow).for_each(|(row, item)| *row = (item & !(!0 << row_bits)) as u32);
                    narrow.chunk_by(|a, b| a >> row_bits == b >> row_bits).for_each(|tie| note(tie.len(), false));
                }
                _ => {
                    wide.clear();
                    wide.extend(
                        order.iter().map(|row| u128::from(current.word(*row, offset)) << 64 | u128::from(*row)),
                    );
                    wide.sort_unstable();
                    order.iter_mut().zip(&wide).for_each(|(row, item)| *row = *item as u32);
                    for tie in wide.chunk_by(|a, b| a >> 64 == b >> 64) {
                        note(tie.len(), current.goes_on((tie[0] >> 64) as u64));
                    }
                }
            }
        }
        order
    }
}

impl Level {
    #[inline]
    fn word(&self, row: u32, offset: usize) -> u64 {
        match self {
            Self::Words { words, .. } => words[row as usize],
            Self::Bytes { column, .. } if column.is_null(row as usize) => 0,
            Self::Bytes { column, descending } => {
                let rest = &column.binaries().get(row as usize)[offset..];
                let (mut word, length) = ([0; 8], rest.len().min(STRIDE));
                word[..length].copy_from_slice(&rest[..length]);
                word[STRIDE] = rest.len().min(STRIDE + 1) as u8;
                if *descending { !u64::from_be_bytes(word) } else { u64::from_be_bytes(word) }
            }
        }
    }

    /// Whether the values that gave this word have more bytes.
    fn goes_on(&self, word: u64) -> bool {
        matches!(self, Self::Bytes { descending, .. } if if *descending { !word } else { word } as u8 == STRIDE as u8 + 1)
    }
}

fn add_levels(levels: &mut Vec<Level>, key: SortKey, column: Column) {
    let nulls = column.validity().map(|valid| valid.inverted().ones()).unwrap_or_default();
    if !nulls.is_empty() {
        add_words(levels, (0..column.len()).map(|row| u64::from(column.is_null(row) == key.nulls_last)).collect());
    }
    let Some(present) = (0..column.len()).find(|row| !column.is_null(*row)) else { return };
    let ranks = ranks(&column);
    if ranks.is_empty() {
        levels.push(Level::Bytes { column, descending: key.descending });
    }
    for mut words in ranks {
        nulls.iter().for_each(|row| words[*row as usize] = words[present]);
        if key.descending {
            words.iter_mut().for_each(|word| *word = !*word);
        }
        add_words(levels, words);
    }
}

fn add_words(levels: &mut Vec<Level>, mut added: Vec<u64>) {
    let (least, most) = added.iter().fold((u64::MAX, 0), |(least, most), word| (least.min(*word), most.max(*word)));
    let width = u64::BITS - (most - least).leading_zeros();
    // While the row's number fits beside them, the sort moves half as many bytes.
    let room = added.len().leading_zeros() + u64::BITS - usize::BITS;
    match levels.last_mut() {
        _ if width == 0 => {}
        Some(Level::Words { words, bits }) if *bits + width <= room => {
            words.iter_mut().zip(&added).for_each(|(word, added)| *word = *word << width | (added - least));
            *bits += width;
        }
        _ => {
            added.iter_mut().for_each(|word| *word -= least);
            levels.push(Level::Words { words: added, bits: width });
        }
    }
}
