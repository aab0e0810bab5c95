//! Finds records and fields, 64 bytes at a time.

use std::borrow::Cow;
use std::ops::Range;

use penstock_sdk::columns::cpu::{Avx2, tuned};
use serde::{Deserialize, Serialize};
use wide::u8x16;

/// A block's text and field bounds stay in cache while its columns are converted.
const BLOCK_BYTES: usize = 24 << 10;
/// Each column costs something for each block, so one of wide rows grows to hold so many, up to a size.
const WIDE_BLOCK_RECORDS: usize = 32;
const WIDE_BLOCK_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dialect {
    /// Empty when each line is one field.
    pub delimiter: String,
    pub quote: Option<u8>,
    /// A space after the delimiter belongs to it.
    pub padded: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub start: u32,
    /// Before the line end.
    pub end: u32,
    /// Where its fields are in [`Block::ends`].
    pub first: u32,
    pub fields: u32,
    /// Line ends between the block's start and the record's.
    pub line: u32,
}

impl Record {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A run of whole records. Positions are those of the text that was split.
#[derive(Default)]
pub struct Block {
    pub records: Vec<Record>,
    /// Where each field ends; the next starts a delimiter's length later. Spare entries follow.
    pub ends: Vec<u32>,
    /// Where text follows a closing quote, ascending.
    pub after_quotes: Vec<u32>,
    /// Some field may be in quotes.
    pub has_quotes: bool,
    /// Some field may hold a doubled quote.
    pub doubled_quotes: bool,
    /// Where the first record that was not read starts.
    pub next: usize,
    /// Line ends before `next`.
    pub lines: u32,
    /// Where the quote is that keeps the record at `next` open to the end of a complete text.
    pub open_quote: Option<usize>,
}

/// What one chunk hands to the next.
struct Carry {
    avx2: Option<Avx2>,
    /// The delimiter's last byte.
    delimiter: u8,
    /// All ones within quotes.
    inside: u64,
    field_start: u64,
    closing_quote: u64,
    carriage_return: u64,
    /// Where the last delimiter of several bytes ended.
    delimiter_end: usize,
}

impl Block {
    /// Splits records from `starts.start`, which must be a record's start, up to a block's worth that
    /// start within `starts`. A record that runs to the end of the text counts only if that is `complete`.
    pub fn split(&mut self, text: &[u8], starts: Range<usize>, complete: bool, dialect: &Dialect) {
        tuned(
            #[inline(always)]
            |avx2| self.split_with(avx2, text, starts, complete, dialect),
        );
    }

    #[inline(always)]
    fn split_with(&mut self, avx2: Option<Avx2>, text: &[u8], starts: Range<usize>, complete: bool, dialect: &Dialect) {
        let last_length = self.records.last().map_or(0, |record| record.range().len());
        let block_bytes = last_length.saturating_mul(WIDE_BLOCK_RECORDS).clamp(BLOCK_BYTES, WIDE_BLOCK_BYTES);
        self.records.clear();
        self.after_quotes.clear();
        (self.has_quotes, self.doubled_quotes) = (false, false);
        (self.next, self.lines, self.open_quote) = (starts.start, 0, None);
        let stop = starts.end.min(starts.start + block_bytes).min(text.len());
        let mut carry = Carry {
            avx2,
            delimiter: dialect.delimiter.bytes().last().unwrap_or(0),
            inside: 0,
            field_start: 1,
            closing_quote: 0,
            carriage_return: 0,
            delimiter_end: starts.start,
        };
        let (mut base, mut count, mut first, mut line) = (starts.start, 0, 0, 0);
        'chunks: while base < text.len() && self.next < stop {
            let (mut line_ends, separators) = self.classify(text, base, dialect, &mut carry);
            self.push_ends(count, base, separators);
            while line_ends != 0 {
                let (end, through) = (base + line_ends.trailing_zeros() as usize, line_ends ^ (line_ends - 1));
                let quoted = separators & line_ends & through == 0;
                line_ends &= line_ends - 1;
                line += 1;
                if quoted {
                    continue;
                }
                let next = match text[end..] {
                    [b'\r', b'\n', ..] => end + 2,
                    [b'\r'] if !complete => break 'chunks,
                    _ => end + 1,
                };
                let last = count + (separators & through).count_ones() as usize;
                self.push_record(end, first..last, next, line);
                first = last;
                if next >= stop {
                    break 'chunks;
                }
            }
            count += separators.count_ones() as usize;
            base += 64;
        }
        if complete && self.next < stop {
            if carry.inside == 0 {
                self.push_ends(count, text.len(), 1);
                self.push_record(text.len(), first..count + 1, text.len(), line);
            } else {
                self.open_quote = Some(if count > first { self.ends[count - 1] as usize + 1 } else { self.next });
            }
        }
        // Delimiters were marked by their last byte.
        if let extra @ 1.. = dialect.delimiter.len().saturating_sub(1) as u32 {
            for record in &self.records {
                let delimited = &mut self.ends[record.first as usize..][..record.fields as usize - 1];
                delimited.iter_mut().for_each(|end| *end -= extra);
            }
        }
    }

    /// A record's fields as they stand in the text, quotes included.
    pub fn raw_fields<'a>(&'a self, text: &'a [u8], record: Record, gap: usize) -> impl Iterator<Item = &'a [u8]> {
        let mut start = record.start as usize;
        self.ends[record.first as usize..][..record.fields as usize].iter().map(move |end| {
            let end = *end as usize;
            &text[std::mem::replace(&mut start, end + gap)..end]
        })
    }

    /// A record's values, without their quotes.
    pub fn values<'a>(
        &'a self,
        text: &'a [u8],
        record: Record,
        dialect: &'a Dialect,
    ) -> impl Iterator<Item = Cow<'a, [u8]>> {
        self.raw_fields(text, record, dialect.delimiter.len()).enumerate().map(|(index, field)| {
            let field = field.strip_prefix(b" ").filter(|_| dialect.padded && index > 0).unwrap_or(field);
            let quoted = dialect.quote.and_then(|quote| {
                Some((field.strip_prefix(&[quote])?.trim_ascii_end().strip_suffix(&[quote])?, quote))
            });
            match quoted {
                Some((inner, quote)) if inner.contains(&quote) => {
                    let mut value = Vec::new();
                    undouble(inner, quote, &mut value);
                    value.into()
                }
                Some((inner, _)) => inner.into(),
                None => field.into(),
            }
        })
    }

    #[inline(always)]
    fn push_record(&mut self, end: usize, fields: Range<usize>, next: usize, lines: u32) {
        let (start, first) = (self.next as u32, fields.start as u32);
        self.records.push(Record { start, end: end as u32, first, fields: fields.len() as u32, line: self.lines });
        (self.next, self.lines) = (next, lines);
    }

    /// Writes more positions than there are, which costs less than a branch for each.
    #[inline(always)]
    fn push_ends(&mut self, count: usize, base: usize, mut separators: u64) {
        if self.ends.len() < count + 72 {
            self.ends.resize(2 * count + 1024, 0);
        }
        for group in self.ends[count..count + 72].chunks_exact_mut(12) {
            for end in group {
                *end = base as u32 + separators.trailing_zeros();
                separators &= separators.wrapping_sub(1);
            }
            if separators == 0 {
                break;
            }
        }
    }

    /// One bit a byte for the chunk at `base`: all line ends, and what ends a field outside quotes.
    #[inline(always)]
    fn classify(&mut self, text: &[u8], base: usize, dialect: &Dialect, carry: &mut Carry) -> (u64, u64) {
        let padded;
        let (chunk, present) = match text[base..].first_chunk() {
            Some(chunk) => (chunk, u64::MAX),
            None => {
                padded = last_chunk(&text[base..]);
                (&padded, (1 << (text.len() - base)) - 1)
            }
        };
        let (returns, feeds) = (find(carry.avx2, chunk, b'\r'), find(carry.avx2, chunk, b'\n'));
        let candidates = find(carry.avx2, chunk, carry.delimiter) & present;
        let line_ends = returns | feeds & !(returns << 1 | carry.carriage_return);
        let delimiters = match dialect.delimiter.as_bytes() {
            [] => 0,
            [_] => candidates,
            whole => whole_delimiters(text, base, candidates, whole, &mut carry.delimiter_end),
        };
        let boundaries = delimiters | returns | feeds;
        let mut quotes = if let Some(quote) = dialect.quote { find(carry.avx2, chunk, quote) } else { 0 };
        let mut inside = carry.inside;
        if quotes | carry.closing_quote != 0 {
            // Quotes alternate between opening and closing, once those in the middle of a field are left out.
            let mut field_starts = boundaries << 1 | carry.field_start;
            let after_closing = loop {
                inside = prefix_parity(quotes) ^ carry.inside;
                let after_closing = (quotes & !inside) << 1 | carry.closing_quote;
                let stray = quotes & inside & !(field_starts | after_closing);
                if stray == 0 {
                    break after_closing;
                }
                let (bit, at) = (stray & stray.wrapping_neg(), base + stray.trailing_zeros() as usize);
                match text[..at].strip_suffix(b" ") {
                    Some(before) if dialect.padded && before.ends_with(dialect.delimiter.as_bytes()) => {
                        field_starts |= bit
                    }
                    _ => quotes ^= bit,
                }
            };
            self.has_quotes = true;
            self.doubled_quotes |= after_closing & quotes != 0;
            if let followed @ 1.. = after_closing & !(quotes | boundaries) {
                self.note_text_after_quotes(text, base, followed, dialect);
            }
            carry.closing_quote = (quotes & !inside) >> 63;
            carry.inside = (inside >> 63).wrapping_neg();
        }
        (carry.field_start, carry.carriage_return) = (boundaries >> 63, returns >> 63);
        (line_ends, (delimiters | line_ends) & !inside)
    }

    /// Spaces may stand between a closing quote and the field's end.
    fn note_text_after_quotes(&mut self, text: &[u8], base: usize, followed: u64, dialect: &Dialect) {
        let delimiter = dialect.delimiter.as_bytes();
        let ends_field = |rest: &[u8]| {
            matches!(rest, [] | [b'\r' | b'\n', ..]) || !delimiter.is_empty() && rest.starts_with(delimiter)
        };
        for at in positions(base, followed) {
            let mut rest = &text[at..];
            while !ends_field(rest) && rest[0] == b' ' {
                rest = &rest[1..];
            }
            if !ends_field(rest) {
                self.after_quotes.push(at as u32);
            }
        }
    }
}

/// Appends what stands between a field's quotes, with each doubled quote as one.
pub fn undouble(mut inner: &[u8], quote: u8, value: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(quote, inner) {
        value.extend_from_slice(&inner[..=at]);
        inner = inner.get(at + 2..).unwrap_or_default();
    }
    value.extend_from_slice(inner);
}

/// A bit for each byte that is `wanted`.
#[inline(always)]
fn find(avx2: Option<Avx2>, chunk: &[u8; 64], wanted: u8) -> u64 {
    if let Some(avx2) = avx2 {
        return avx2.find(chunk, wanted);
    }
    let (lanes, wanted) = (chunk.as_chunks().0, u8x16::splat(wanted));
    let bits = |lane: usize| u64::from(u8x16::from_array(lanes[lane]).simd_eq(wanted).to_bitmask()) << (16 * lane);
    bits(0) | bits(1) | bits(2) | bits(3)
}

/// Fewer than 64 bytes, padded with zeros.
#[cold]
fn last_chunk(rest: &[u8]) -> [u8; 64] {
    let mut chunk = [0; 64];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

fn positions(base: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| base + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Of the bytes that could end a delimiter, those that end a whole one which overlaps no other.
fn whole_delimiters(text: &[u8], base: usize, candidates: u64, delimiter: &[u8], previous_end: &mut usize) -> u64 {
    positions(base, candidates).fold(0, |found, last| {
        let before = &text[*previous_end..=last];
        // Byte by byte, since a call to `memcmp` costs more than a delimiter's few bytes.
        if before.len() < delimiter.len() || before.iter().rev().zip(delimiter.iter().rev()).any(|(a, b)| a != b) {
            return found;
        }
        *previous_end = last + 1;
        found | 1 << (last - base)
    })
}
