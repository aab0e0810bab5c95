//! Reads the records that start within one range.

use penstock_sdk::prelude::*;
use penstock_sdk::{Extent, Range};

use super::ReadAt;
use super::rows::RowReader;
use super::shape::Shape;
use crate::encoding::{Encoding, Scheme};
use crate::read::lines::lines;
use crate::read::split::Block;

/// How far past its end a range is read at first, to finish its last record.
const OVERHANG: usize = 4096;

/// Reads a range that carries its text, which is whole records.
pub fn read_carried(text: &[u8], range: &Range, rows: &mut RowReader) -> Result<Extent> {
    rows.read(text, 0..text.len(), true)?;
    Ok(Extent::new(range.start, range.end, rows.lines()))
}

/// Reads a range of a file whose rows end at `data_end`. `None` if a guess came to nothing.
pub fn read_file(
    file: &dyn ReadAt,
    data_end: u64,
    range: &Range,
    shape: &Shape,
    rows: &mut RowReader,
) -> Result<Option<Extent>> {
    let encoding = Encoding::new(Some(&shape.encoding))?;
    // The byte before a guessed start tells whether a line starts there.
    let mut position = if range.exact { range.start } else { range.start.saturating_sub(1) };
    let mut start = range.exact.then_some(range.start);
    let mut overhang = OVERHANG;
    while position < range.end {
        let window_end = data_end.min(range.end + overhang as u64);
        let complete = window_end == data_end;
        let (text, limit) = window(file, position, range.end, window_end, &encoding)?;
        let offset = |at: usize| position + encoding.encoded_len(&text[..at]) as u64;
        let first = match start {
            Some(_) => 0,
            None => match guess_start(&text, limit, complete, shape) {
                Some(first) => first,
                None => return Ok(None),
            },
        };
        start = start.or_else(|| Some(offset(first)));
        position = match rows.read(&text, first..limit, complete) {
            Ok(next) => offset(next),
            Err(error) if range.exact => return Err(error),
            Err(_) => return Ok(None),
        };
        // A wrong guess can open a quote that seems to run on for megabytes.
        if !range.exact && position < range.end && overhang as u64 > range.end - range.start {
            return Ok(None);
        }
        overhang = overhang.saturating_mul(2);
    }
    Ok(start.map(|start| Extent::new(start, position, rows.lines())))
}

/// The decoded text from `start` to `end`, and where `middle` is in it.
fn window(file: &dyn ReadAt, start: u64, middle: u64, end: u64, encoding: &Encoding) -> Result<(Bytes, usize)> {
    let (bytes, middle) = (file.read_at(start, (end - start) as usize)?, (middle - start) as usize);
    if (bytes.len() as u64) < end - start {
        return Err(Error::new("file.changed", "the file became shorter while it was being read")
            .help("wait until the program that writes it has finished"));
    }
    if matches!(encoding.scheme, Scheme::Utf8) || bytes.is_ascii() {
        return Ok((bytes, middle));
    }
    let (mut decoder, mut text) = (encoding.decoder(), Vec::with_capacity(bytes.len() + bytes.len() / 8));
    decoder.decode(&bytes[..middle], false, &mut text);
    let decoded_middle = text.len();
    decoder.decode(&bytes[middle..], true, &mut text);
    Ok((text.into(), decoded_middle))
}

/// The first line before `limit` from which a few records look right, or else the first line.
fn guess_start(text: &[u8], limit: usize, complete: bool, shape: &Shape) -> Option<usize> {
    const CANDIDATES: usize = 64;
    const PROBE_BYTES: usize = 16 << 10;
    let mut block = Block::default();
    let mut looks_right = |start: usize| {
        let probe = &text[..text.len().min(start + PROBE_BYTES)];
        block.split(probe, start..start + 512, complete && probe.len() == text.len(), &shape.dialect);
        let fields = shape.fewest_fields..=shape.joined.map_or(shape.most_fields, |_| u32::MAX);
        let first_full = block.records.iter().find(|record| record.start < record.end);
        first_full.is_some_and(|record| fields.contains(&record.fields))
            && block.after_quotes.first().is_none_or(|at| *at as usize >= block.next)
    };
    let starts = || lines(text, 0, complete).map(|line| line.next).take_while(|start| *start < limit);
    // Without quotes every line is a record, however it looks.
    let quoted = shape.dialect.quote.is_some_and(|quote| text[..text.len().min(PROBE_BYTES)].contains(&quote));
    starts().take(if quoted { CANDIDATES } else { 0 }).find(|start| looks_right(*start)).or_else(|| starts().next())
}
