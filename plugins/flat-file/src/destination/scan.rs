//! Finds the values that need quotes, in one pass over a column's bytes.

use penstock_sdk::columns::{Binaries, Bitmap, Column};
use wide::u8x16;

pub struct Special {
    /// The rows that hold the delimiter, the quote or a line end.
    pub rows: Bitmap,
    /// Whether the quote occurs.
    pub quotes: bool,
}

pub fn special_rows(texts: &Column, delimiter: &[u8], quote: Option<u8>) -> Special {
    let Binaries { offsets, bytes } = texts.binaries();
    let sought = [b'\n', b'\r', quote.unwrap_or(b'\n'), delimiter.first().copied().unwrap_or(b'\n')];
    let (mut rows, mut quotes, mut row) = (Bitmap::filled(texts.len(), false), false, 0);
    for_each_position(bytes, sought, |at| {
        row = row_at(offsets, row, at);
        quotes |= Some(bytes[at]) == quote;
        // The start of a long delimiter matters if the rest follows, even from the delimiter after the value.
        let rest = &bytes[at..offsets[row + 1] as usize];
        let whole = || rest.iter().chain(delimiter).take(delimiter.len()).eq(delimiter);
        if delimiter.len() < 2 || bytes[at] != delimiter[0] || whole() {
            rows.set(row, true);
        }
    });
    Special { rows: without_nulls(rows, texts), quotes }
}

pub fn empty_rows(texts: &Column) -> Bitmap {
    let offsets = texts.binaries().offsets;
    if !offsets.iter().zip(&offsets[1..]).fold(false, |any, (start, end)| any | (start == end)) {
        return Bitmap::filled(texts.len(), false);
    }
    without_nulls(Bitmap::from_fn(texts.len(), |row| offsets[row] == offsets[row + 1]), texts)
}

pub fn without_nulls(rows: Bitmap, column: &Column) -> Bitmap {
    match column.validity() {
        Some(valid) => rows.and(valid),
        None => rows,
    }
}

/// The row, from `row` on, that holds the byte `at`. Counting in groups spares a mispredicted branch.
#[inline(always)]
fn row_at(offsets: &[i32], mut row: usize, at: usize) -> usize {
    const GROUP: usize = 16;
    let passed = |ends: &[i32]| ends.iter().map(|end| u32::from(*end <= at as i32)).sum::<u32>() as usize;
    while let Some(ends) = offsets[row + 1..].first_chunk::<GROUP>() {
        if ends[GROUP - 1] > at as i32 {
            return row + passed(ends);
        }
        row += GROUP;
    }
    row + passed(&offsets[row + 1..])
}

#[inline(always)]
fn for_each_position(bytes: &[u8], sought: [u8; 4], mut visit: impl FnMut(usize)) {
    let [a, b, c, d] = sought.map(u8x16::splat);
    let (chunks, rest) = bytes.as_chunks::<64>();
    for (index, chunk) in chunks.iter().enumerate() {
        let bits = |lane: usize| {
            let lanes = u8x16::from_array(chunk.as_chunks().0[lane]);
            let found = lanes.simd_eq(a) | lanes.simd_eq(b) | lanes.simd_eq(c) | lanes.simd_eq(d);
            u64::from(found.to_bitmask()) << (16 * lane)
        };
        let mut found = bits(0) | bits(1) | bits(2) | bits(3);
        while found != 0 {
            visit(64 * index + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    }
    (bytes.len() - rest.len()..bytes.len()).filter(|at| sought.contains(&bytes[*at])).for_each(visit);
}
