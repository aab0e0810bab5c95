//! New columns from the rows of others.

use std::borrow::Cow;
use std::ops::Range;

use bytes::Bytes;

use crate::builder::offset;
use crate::check::aligned;
use crate::column::{Data, share};
use crate::{Binaries, Bitmap, Column, Native};

/// In [`Column::take_or_null`], asks for a NULL.
pub const NO_ROW: u32 = u32::MAX;

/// Rows to copy. A filter that keeps most rows leaves long runs, which are copied whole.
pub(crate) enum Picks<'a> {
    Rows(&'a [u32]),
    Runs(Vec<Range<usize>>),
}

impl<'a> Picks<'a> {
    pub(crate) fn new(rows: &'a [u32]) -> Self {
        const WORTHWHILE_RUN: usize = 12;
        let follows = |a: &u32, b: &u32| a.wrapping_add(1) == *b;
        let breaks = rows.iter().zip(rows.iter().skip(1)).filter(|(a, b)| !follows(a, b)).count();
        if (breaks + 1) * WORTHWHILE_RUN > rows.len() {
            return Self::Rows(rows);
        }
        Self::Runs(rows.chunk_by(follows).map(|run| run[0] as usize..run[0] as usize + run.len()).collect())
    }
}

impl Column {
    /// A run of rows, sharing the values' memory.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.len, "rows {rows:?} are outside a column of {}", self.len);
        if rows.len() == self.len {
            return self.clone();
        }
        let data = match &self.data {
            Data::Pruned => Data::Pruned,
            Data::Bits(bits) => Data::Bits(bits.slice(rows.clone()).into()),
            Data::Fixed(values) => {
                let width = values.len() / self.len;
                Data::Fixed(values.slice(rows.start * width..rows.end * width))
            }
            Data::Variable { values, .. } => {
                let ends = &self.binaries().offsets[rows.start..=rows.end];
                let values = values.slice(ends[0] as usize..ends[rows.len()] as usize);
                Data::Variable { offsets: share(ends.iter().map(|end| end - ends[0]).collect()), values }
            }
        };
        self.like(rows.len(), data, self.validity().map(|valid| valid.slice(rows)))
    }

    /// A copy of the listed rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        self.pick(&Picks::Rows(rows), rows)
    }

    /// As [`Column::take`], with a NULL wherever the list has [`NO_ROW`].
    pub fn take_or_null(&self, rows: &[u32]) -> Self {
        if self.is_pruned() || !rows.contains(&NO_ROW) {
            return self.take(rows);
        }
        let Some(first) = rows.iter().copied().find(|row| *row != NO_ROW) else {
            return Self::nulls(self.data_type, rows.len());
        };
        let present: Vec<u32> = rows.iter().map(|row| if *row == NO_ROW { first } else { *row }).collect();
        let found = Bitmap::from_fn(rows.len(), |at| rows[at] != NO_ROW);
        let taken = match self.data {
            Data::Variable { .. } => {
                let data = pick_variable(self.binaries(), &present, |at| rows[at] != NO_ROW);
                self.like(rows.len(), data, self.validity().map(|valid| pick_bits(valid, &present)))
            }
            _ => self.take(&present),
        };
        let validity = taken.validity().map(|valid| valid.and(&found)).unwrap_or(found);
        taken.with_validity(Some(validity))
    }

    pub(crate) fn pick(&self, picks: &Picks<'_>, rows: &[u32]) -> Self {
        let data = match &self.data {
            Data::Pruned => Data::Pruned,
            Data::Bits(bits) => Data::Bits(pick_bits(bits, rows).into()),
            Data::Fixed(_) => Data::Fixed(match self.data_type.width() {
                Some(1) => pick_fixed(self.values::<u8>(), picks, rows.len()),
                Some(2) => pick_fixed(self.values::<u16>(), picks, rows.len()),
                Some(4) => pick_fixed(self.values::<u32>(), picks, rows.len()),
                Some(8) => pick_fixed(self.values::<u64>(), picks, rows.len()),
                _ => pick_fixed(self.values::<i128>(), picks, rows.len()),
            }),
            Data::Variable { .. } => match picks {
                Picks::Rows(rows) => pick_variable(self.binaries(), rows, |_| true),
                Picks::Runs(runs) => join_variable(runs.iter().map(|run| (self.binaries(), run.clone())), rows.len()),
            },
        };
        self.like(rows.len(), data, self.validity().map(|valid| pick_bits(valid, rows)))
    }

    /// The rows of several columns, one after another. Panics on none, or on mixed types.
    pub fn concat(columns: &[Self]) -> Self {
        let first = &columns[0];
        assert!(columns.iter().all(|column| column.data_type == first.data_type), "columns of different types");
        let len = columns.iter().map(Self::len).sum();
        let data = match &first.data {
            _ if columns.len() == 1 => return first.clone(),
            _ if columns.iter().any(Self::is_pruned) => return Self::pruned(first.data_type, len),
            Data::Bits(_) => Data::Bits(join_bits(columns, |column| Some(column.bits())).into()),
            Data::Variable { .. } => {
                join_variable(columns.iter().map(|column| (column.binaries(), 0..column.len)), len)
            }
            _ => {
                let values: Vec<Bytes> = columns.iter().map(|column| column.to_parts().values).collect();
                Data::Fixed(aligned(values.concat().into(), first.data_type.width().unwrap_or(1)))
            }
        };
        let has_nulls = columns.iter().any(|column| column.validity.is_some());
        first.like(len, data, has_nulls.then(|| join_bits(columns, Column::validity)))
    }

    fn like(&self, len: usize, data: Data, validity: Option<Bitmap>) -> Self {
        Self { data_type: self.data_type, len, validity: None, data }.with_validity(validity)
    }
}

/// Joins a word at a time. A column without the bitmap counts as all ones.
fn join_bits(columns: &[Column], bits: impl Fn(&Column) -> Option<&Bitmap>) -> Bitmap {
    let len: usize = columns.iter().map(Column::len).sum();
    let (mut words, mut start) = (vec![0u64; len / 64 + 2], 0);
    for column in columns {
        let bits = bits(column).map_or_else(|| Cow::Owned(Bitmap::filled(column.len, true)), Cow::Borrowed);
        for (at, word) in (start / 64..).zip(bits.words()) {
            let shifted = u128::from(*word) << (start % 64);
            words[at] |= shifted as u64;
            words[at + 1] |= (shifted >> 64) as u64;
        }
        start += column.len;
    }
    Bitmap::from_words(words, len)
}

fn pick_bits(bits: &Bitmap, rows: &[u32]) -> Bitmap {
    Bitmap::from_fn(rows.len(), |at| bits.get(rows[at] as usize))
}

fn pick_fixed<T: Native>(values: &[T], picks: &Picks<'_>, len: usize) -> Bytes {
    share(match picks {
        Picks::Rows(rows) => rows.iter().map(|row| values[*row as usize]).collect(),
        Picks::Runs(runs) => {
            let mut picked = Vec::with_capacity(len);
            runs.iter().for_each(|run| picked.extend_from_slice(&values[run.clone()]));
            picked
        }
    })
}

/// The places in `rows` that are not `kept` get empty values.
fn pick_variable(from: Binaries<'_>, rows: &[u32], kept: impl Fn(usize) -> bool) -> Data {
    // Short values are copied as one fixed block, which is a single move and no call.
    const BLOCK: usize = 16;
    // The starts are noted so that the copy does not miss the cache on the source's offsets again.
    let (mut starts, mut offsets, mut size) = (vec![0; rows.len()], vec![0; rows.len() + 1], 0usize);
    for (at, ((row, start), end)) in rows.iter().zip(&mut starts).zip(&mut offsets[1..]).enumerate() {
        let ends = &from.offsets[*row as usize..*row as usize + 2];
        size = size.saturating_add(if kept(at) { (ends[1] - ends[0]) as usize } else { 0 });
        (*start, *end) = (ends[0], size as i32);
    }
    let mut values = vec![0; offset(size) as usize + BLOCK];
    for (start, ends) in starts.iter().zip(offsets.windows(2)) {
        let (source, target, len) = (*start as usize, ends[0] as usize, (ends[1] - ends[0]) as usize);
        match from.bytes.get(source..source + BLOCK) {
            Some(block) if len <= BLOCK => copy_block::<BLOCK>(&mut values[target..], block),
            _ => values[target..target + len].copy_from_slice(&from.bytes[source..source + len]),
        }
    }
    values.truncate(size);
    Data::Variable { offsets: share(offsets), values: values.into() }
}

/// By value, or the compiler merges this with the general copy beside it into one call of `memcpy`.
#[inline]
fn copy_block<const SIZE: usize>(target: &mut [u8], block: &[u8]) {
    if let (Some(target), Some(block)) = (target.first_chunk_mut::<SIZE>(), block.first_chunk()) {
        *target = *block;
    }
}

fn join_variable<'a>(runs: impl Iterator<Item = (Binaries<'a>, Range<usize>)> + Clone, len: usize) -> Data {
    let size: usize = runs.clone().map(|(from, run)| (from.offsets[run.end] - from.offsets[run.start]) as usize).sum();
    let (mut offsets, mut values) = (Vec::with_capacity(len + 1), Vec::with_capacity(offset(size) as usize));
    offsets.push(0);
    for (from, run) in runs {
        let (start, end) = (from.offsets[run.start], from.offsets[run.end]);
        let shift = values.len() as i32 - start;
        offsets.extend(from.offsets[run.start + 1..=run.end].iter().map(|end| end + shift));
        values.extend_from_slice(&from.bytes[start as usize..end as usize]);
    }
    Data::Variable { offsets: share(offsets), values: values.into() }
}
