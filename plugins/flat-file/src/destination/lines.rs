//! Lays columns out as lines.
//!
//! A few lines are built side by side, a column at a time, so that each loop handles one type and no value
//! waits for the length of the one before. Each line has spare room, which lets a value be stored as a block
//! of fixed size. Finished lines are then copied out.

use std::ops::Range;

use penstock_sdk::columns::text::ColumnFormatter;
use penstock_sdk::columns::{Binaries, Bitmap};
use penstock_sdk::prelude::*;

use super::fields::Fields;
use super::properties::Settings;

/// As many lines as a bitmap's word has bits.
const LINES: usize = 64;
const LARGEST_BLOCK: usize = 64;
/// Holds a block or a formatter's room, with the marks around it.
const SPARE_BYTES: usize = LARGEST_BLOCK + 8;
const _: () = assert!(LINES <= ColumnFormatter::LINES && SPARE_BYTES >= ColumnFormatter::ROOM);

pub enum Cells<'a> {
    /// Values that need no look at their text, and the length of the longest.
    Plain(&'a Column, ColumnFormatter<'a>, usize),
    Text(Fields),
}

/// Memory that a worker keeps from buffer to buffer.
#[derive(Default)]
pub struct LineWriter {
    text: Vec<u8>,
    /// Where each line ends so far.
    ends: Vec<usize>,
    /// What a row took in the last buffer.
    row_bytes: usize,
}

impl LineWriter {
    /// The lines of the `kept` rows, and how many of them a reader takes for blank.
    pub fn write(&mut self, settings: &Settings, columns: &[Cells], kept: &Bitmap) -> (Vec<u8>, u64) {
        let (delimiter, ending) = (settings.delimiter.as_bytes(), settings.line_ending.as_bytes());
        // Every field is written with the delimiter's last byte before it, which the copy drops from the first.
        let (lead, before_lead) = delimiter.split_last().map_or((None, delimiter), |(last, rest)| (Some(*last), rest));
        let only_delimiters = (columns.len() - 1) * delimiter.len() + ending.len();
        let (mut lines, mut blank) = (Vec::with_capacity((self.row_bytes + self.row_bytes / 16) * kept.len()), 0);
        for (word, kept_bits) in kept.words().iter().enumerate() {
            let rows = word * LINES..kept.len().min((word + 1) * LINES);
            let starts = self.make_room(settings, columns, rows.clone());
            for (index, (cells, column)) in columns.iter().zip(&settings.columns).enumerate() {
                self.append(if index == 0 { b"" } else { before_lead }, u64::MAX);
                let valid = cells.column().validity().map_or(u64::MAX, |valid| valid.words()[word]);
                match cells {
                    Cells::Plain(_, formatter, _) => {
                        formatter.write_across(rows.start, lead.unwrap_or(0), &mut self.text, &mut self.ends);
                    }
                    Cells::Text(fields) => {
                        let (quote, quoted) = (settings.quote.unwrap_or(0), fields.quoted.words()[word]);
                        let Binaries { offsets, bytes } = fields.texts.binaries();
                        let texts = Binaries { offsets: &offsets[rows.start..=rows.end], bytes };
                        self.append_texts(texts, Marks { lead, quote, quoted, valid });
                    }
                }
                if valid != u64::MAX {
                    self.append(settings.null_text(column).as_bytes(), !valid);
                }
                if let Cells::Text(fields) = cells {
                    self.pad(fields.padding.get(rows.clone()).unwrap_or_default());
                }
            }
            self.append(ending, u64::MAX);
            for (row, (start, end)) in starts.iter().zip(&self.ends).enumerate() {
                if kept_bits >> row & 1 == 1 {
                    let line = &self.text[start + usize::from(lead.is_some())..*end];
                    let empty =
                        if lead.is_some() { line.len() == only_delimiters } else { line.trim_ascii().is_empty() };
                    blank += u64::from(empty);
                    lines.extend_from_slice(line);
                }
            }
        }
        self.row_bytes = lines.len().div_ceil(kept.len().max(1)).min(LONGEST_EXPECTED_ROW);
        (lines, blank)
    }

    /// Starts empty lines, far enough apart for `rows`, and returns where.
    fn make_room(&mut self, settings: &Settings, columns: &[Cells], rows: Range<usize>) -> [usize; LINES] {
        let marks = settings.delimiter.len() + settings.null_values.first().map_or(0, String::len) + 2;
        let (mut shared, mut sizes) = (SPARE_BYTES + settings.line_ending.len(), [0; LINES]);
        for (cells, column) in columns.iter().zip(&settings.columns) {
            shared += marks + column.width.unwrap_or(0);
            match cells {
                Cells::Plain(_, _, longest) => shared += longest,
                Cells::Text(fields) => {
                    let offsets = &fields.texts.binaries().offsets[rows.start..=rows.end];
                    for (size, (start, end)) in sizes.iter_mut().zip(offsets.iter().zip(&offsets[1..])) {
                        *size += (end - start) as u32 as usize;
                    }
                }
            }
        }
        let mut total = 0;
        let starts = sizes.map(|size| {
            total += shared + size;
            total - shared - size
        });
        if self.text.len() < total {
            self.text.resize(total, 0);
        }
        self.ends.clear();
        self.ends.extend_from_slice(&starts[..rows.len()]);
        starts
    }

    /// Adds the same bytes to the lines whose bits are set.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8], lines: u64) {
        for byte in bytes {
            let text = &mut self.text[..];
            for (line, end) in self.ends.iter_mut().enumerate() {
                text[*end] = *byte;
                *end += (lines >> (line % LINES) & 1) as usize;
            }
        }
    }

    fn pad(&mut self, padding: &[usize]) {
        for (end, spaces) in self.ends.iter_mut().zip(padding) {
            self.text[*end..][..*spaces].fill(b' ');
            *end += spaces;
        }
    }

    fn append_texts(&mut self, texts: Binaries, marks: Marks) {
        let mean = (texts.offsets[self.ends.len()] - texts.offsets[0]) as usize / self.ends.len();
        let copy = match (marks.quoted == 0 && marks.valid == u64::MAX, mean) {
            (true, ..8) => copy_texts::<16, true>,
            (true, ..16) => copy_texts::<32, true>,
            (true, _) => copy_texts::<LARGEST_BLOCK, true>,
            (false, ..16) => copy_texts::<32, false>,
            (false, _) => copy_texts::<LARGEST_BLOCK, false>,
        };
        copy(texts, marks, &mut self.text, &mut self.ends);
    }
}

/// One buffer of huge rows must not make the next, of many small ones, reserve as much for each.
const LONGEST_EXPECTED_ROW: usize = 1024;

impl Cells<'_> {
    fn column(&self) -> &Column {
        match self {
            Self::Plain(column, ..) => column,
            Self::Text(fields) => &fields.texts,
        }
    }
}

/// What goes around a column's texts. `quoted` and `valid` have a bit for each line.
struct Marks {
    lead: Option<u8>,
    quote: u8,
    quoted: u64,
    valid: u64,
}

/// With `BARE`, no text is quoted or NULL.
fn copy_texts<const BLOCK: usize, const BARE: bool>(
    texts: Binaries,
    marks: Marks,
    text: &mut [u8],
    ends: &mut [usize],
) {
    let Marks { lead, quote, mut quoted, mut valid } = marks;
    let (lead, gap) = (lead.unwrap_or(0), usize::from(lead.is_some()));
    for (end, offsets) in ends.iter_mut().zip(texts.offsets.windows(2)) {
        let (quotes, present) = if BARE { (0, 1) } else { ((quoted & 1) as usize, (valid & 1) as usize) };
        let (from, length) = (offsets[0] as u32 as usize, (offsets[1] - offsets[0]) as u32 as usize * present);
        let line = &mut text[*end..];
        let room: &mut [u8; SPARE_BYTES] = line.first_chunk_mut().expect("each line has spare room");
        room[0] = lead;
        if !BARE {
            room[gap] = quote;
        }
        let at = gap + quotes;
        match texts.bytes.get(from..from + BLOCK) {
            Some(block) if length <= BLOCK => room[at..at + BLOCK].copy_from_slice(block),
            _ => copy_exactly(&texts.bytes[from..from + length], &mut line[at..]),
        }
        if !BARE {
            line[at + length] = quote;
        }
        *end += at + length + quotes;
        (quoted, valid) = (quoted >> 1, valid >> 1);
    }
}

/// Out of line, or the compiler merges it with the copy of a block into one call to `memcpy`.
#[inline(never)]
fn copy_exactly(bytes: &[u8], into: &mut [u8]) {
    into[..bytes.len()].copy_from_slice(bytes);
}
