use std::ops::Range;

use crate::cpu::tuned;

/// For each byte, the places of its set bits and then zeros.
static PLACES: [[u32; 8]; 256] = {
    let (mut places, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut left, mut found) = (byte, 0);
        while left != 0 {
            places[byte][found] = left.trailing_zeros();
            (left, found) = (left & (left - 1), found + 1);
        }
        byte += 1;
    }
    places
};

/// One bit a row, in Arrow's order: a boolean column, or which rows are not NULL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bitmap {
    /// Bits past `len` are zero.
    words: Vec<u64>,
    len: usize,
}

impl Bitmap {
    pub fn filled(len: usize, value: bool) -> Self {
        Self::from_words(vec![if value { u64::MAX } else { 0 }; len.div_ceil(64)], len)
    }

    /// Row `i` is bit `i % 64` of word `i / 64`. Missing words are zero.
    pub fn from_words(mut words: Vec<u64>, len: usize) -> Self {
        words.resize(len.div_ceil(64), 0);
        if let (Some(last), spare @ 1..) = (words.last_mut(), len.wrapping_neg() % 64) {
            *last &= u64::MAX >> spare;
        }
        Self { words, len }
    }

    /// Reads Arrow's bytes. `None` when they hold fewer than `len` bits.
    pub fn from_bytes(bytes: &[u8], len: usize) -> Option<Self> {
        let bytes = bytes.get(..len.div_ceil(8))?;
        let mut words = vec![0u64; len.div_ceil(64)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Some(Self::from_words(words, len))
    }

    #[inline]
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let word = |start: usize| {
            (start..len.min(start + 64)).fold(0, |word, row| word | u64::from(bit(row)) << (row - start))
        };
        Self { words: (0..len).step_by(64).map(word).collect(), len }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Arrow's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    #[inline]
    pub fn get(&self, row: usize) -> bool {
        self.words[row / 64] >> (row % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, row: usize, value: bool) {
        assert!(row < self.len, "row {row} is outside a buffer of {} rows", self.len);
        let word = &mut self.words[row / 64];
        *word = *word & !(1 << (row % 64)) | u64::from(value) << (row % 64);
    }

    #[inline]
    pub fn push(&mut self, value: bool) {
        if self.len.is_multiple_of(64) {
            self.words.push(0);
        }
        self.words[self.len / 64] |= u64::from(value) << (self.len % 64);
        self.len += 1;
    }

    pub fn count_ones(&self) -> usize {
        tuned(
            #[inline(always)]
            |_| self.words.iter().map(|word| word.count_ones() as usize).sum(),
        )
    }

    pub fn any(&self) -> bool {
        self.words.iter().any(|word| *word != 0)
    }

    /// The rows whose bit is set, in order.
    pub fn ones(&self) -> Vec<u32> {
        let count = self.count_ones();
        tuned(
            #[inline(always)]
            |avx2| match count {
                0 => Vec::new(),
                _ if count > self.len / if avx2.is_some() { 6 } else { 3 } => self.dense_ones(count),
                _ => self.sparse_ones(count),
            },
        )
    }

    #[inline(always)]
    fn dense_ones(&self, count: usize) -> Vec<u32> {
        let (mut rows, mut done) = (vec![0; count + 8], 0);
        for (byte, base) in self.as_bytes().iter().zip((0u32..).step_by(8)) {
            let mut places = PLACES[usize::from(*byte)];
            for place in &mut places {
                *place += base;
            }
            rows[done..done + 8].copy_from_slice(&places);
            done += byte.count_ones() as usize;
        }
        rows.truncate(count);
        rows
    }

    #[inline(always)]
    fn sparse_ones(&self, count: usize) -> Vec<u32> {
        // Writing a fixed number of rows at a time, some of them to be overwritten, spares the branch
        // on each word's count, which cannot be predicted.
        const AT_ONCE: usize = 8;
        let (mut rows, mut done) = (vec![0; count + AT_ONCE], 0);
        for (mut word, base) in self.words.iter().copied().zip((0u32..).step_by(64)) {
            if done == count {
                break;
            }
            let mut at = done;
            done += word.count_ones() as usize;
            loop {
                for row in &mut rows[at..at + AT_ONCE] {
                    *row = base + word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                }
                at += AT_ONCE;
                if word == 0 {
                    break;
                }
            }
        }
        rows.truncate(count);
        rows
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    /// The rows set here and not in `other`.
    pub fn and_not(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    pub fn inverted(&self) -> Self {
        self.combine(self, |a, _| !a)
    }

    #[inline]
    fn combine(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        assert_eq!(self.len, other.len, "bitmaps of different lengths");
        Self::from_words(self.words.iter().zip(&other.words).map(|(a, b)| operation(*a, *b)).collect(), self.len)
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        Self::from_fn(rows.len(), |row| self.get(rows.start + row))
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        *self = Self::from_words(std::mem::take(&mut self.words), len.min(self.len));
    }
}

impl FromIterator<bool> for Bitmap {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut bitmap = Self::default();
        bits.into_iter().for_each(|bit| bitmap.push(bit));
        bitmap
    }
}
