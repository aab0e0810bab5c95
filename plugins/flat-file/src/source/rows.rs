//! Turns records into typed columns, a block at a time.

use std::ops::Range;

use penstock_sdk::columns::text::ColumnParser;
use penstock_sdk::prelude::*;

use super::fields::{Fields, Table};
use super::properties::Settings;
use super::screen::{Screen, Verdict};
use super::shape::Shape;
use super::zero::zeroed;
use crate::options::Layout;
use crate::read::header::fixed_ends;
use crate::read::markers::is_marker;
use crate::read::split::{Block, Record};
use crate::read::{never_closed, record_too_long};

/// What one range holds.
#[derive(Default)]
pub struct Parsed {
    pub buffer: Buffer,
    /// The line that each row starts on, from 0 at the range's start.
    pub lines: Vec<u64>,
    /// In the order of their rows. A row's first has the record's text.
    pub errors: Vec<(usize, Error, Option<String>)>,
    pub skipped: usize,
}

/// Memory that a worker keeps from range to range.
#[derive(Default)]
pub struct Scratch {
    block: Block,
    rows: Vec<Record>,
    fields: Fields,
}

pub struct RowReader<'a> {
    settings: &'a Settings,
    shape: &'a Shape,
    wanted: &'a [bool],
    screen: Screen<'a>,
    scratch: &'a mut Scratch,
    /// `None` for a column that nothing reads and any text fits.
    parsers: Vec<Option<ColumnParser>>,
    parsed: Parsed,
    line: u64,
}

impl<'a> RowReader<'a> {
    pub fn new(settings: &'a Settings, shape: &'a Shape, wanted: &'a [bool], scratch: &'a mut Scratch) -> Self {
        let parsers = settings.columns.iter().zip(wanted).map(|((field, format), wanted)| {
            (*wanted || field.data_type != DataType::STRING).then(|| ColumnParser::new(field.data_type, format))
        });
        let (screen, parsers) = (Screen::new(settings, shape), parsers.collect());
        Self { settings, shape, wanted, screen, scratch, parsers, parsed: Parsed::default(), line: 0 }
    }

    /// Counts lines from this one, not from 0.
    pub fn on_line(self, line: u64) -> Self {
        Self { line, ..self }
    }

    /// The line ends read so far.
    pub fn lines(&self) -> u64 {
        self.line
    }

    /// Reads the records that start within `starts`, and returns where the next does. That is still within
    /// `starts` if a record goes on past a text that is not `complete`.
    pub fn read(&mut self, text: &[u8], starts: Range<usize>, complete: bool) -> Result<usize> {
        let limit = self.settings.expected.max_record_bytes;
        let mut next = starts.start;
        while next < starts.end {
            self.scratch.block.split(text, next..starts.end, complete, &self.shape.dialect);
            let block = &self.scratch.block;
            if block.records.is_empty() {
                return match block.open_quote {
                    _ if text.len() - next > limit + 1 => Err(record_too_long(limit).line(self.line)),
                    Some(quote) => Err(never_closed(&text[next..=quote], self.line)),
                    None => Ok(next),
                };
            }
            let (read, lines) = (next..block.next, u64::from(block.lines));
            if read.len() > limit
                && let Some(record) = block.records.iter().find(|record| record.range().len() > limit)
            {
                return Err(record_too_long(limit).line(self.line + u64::from(record.line)));
            }
            self.read_block(text, read.clone());
            if next == starts.start {
                self.reserve(read.len(), starts.end.saturating_sub(read.end));
            }
            (next, self.line) = (read.end, self.line + lines);
        }
        Ok(next)
    }

    pub fn finish(self) -> Parsed {
        let rows = self.parsed.lines.len();
        let finish = |parser: ColumnParser, name: &str| match self.settings.null_as_zero {
            true => zeroed(parser.finish(), name, &self.parsed.errors),
            false => parser.finish(),
        };
        let columns = self.parsers.into_iter().zip(&self.settings.columns).zip(self.wanted).map(
            |((parser, (field, _)), wanted)| {
                parser
                    .filter(|_| *wanted)
                    .map_or_else(|| Column::pruned(field.data_type, rows), |parser| finish(parser, &field.name))
            },
        );
        Parsed { buffer: Buffer::new(rows, columns.collect()), ..self.parsed }
    }

    /// Makes room for the rows in `left` bytes, going by the block of `read` bytes.
    fn reserve(&mut self, read: usize, left: usize) {
        let rows = (self.scratch.rows.len() as u64 * left as u64 / read as u64 * 9 / 8) as usize;
        self.parsed.lines.reserve(rows);
        self.parsers.iter_mut().flatten().for_each(|parser| parser.reserve(rows));
    }

    fn read_block(&mut self, text: &[u8], read: Range<usize>) {
        let (first_row, mut errors) = (self.parsed.lines.len(), Vec::new());
        if self.settings.layout != Layout::Delimited {
            cut_fixed(&mut self.scratch.block, text, &self.settings.expected.widths);
        } else if let Some(position) = self.shape.joined {
            join_extra_fields(&mut self.scratch.block, text, self.shape, position);
        }
        self.screen_records(text, simdutf8::basic::from_utf8(&text[read]).is_ok(), &mut errors);
        let Scratch { block, rows, fields } = &mut *self.scratch;
        self.parsed.lines.extend(rows.iter().map(|row| self.line + u64::from(row.line)));

        let regular = |fields: &u32| rows.len() == block.records.len() && rows.iter().all(|row| row.fields == *fields);
        let stride = Some(self.shape.values).filter(regular).map(|fields| fields as usize);
        let table = Table { text, block, rows, stride, dialect: &self.shape.dialect, settings: self.settings };
        let mut misfits = Vec::new();
        for ((parser, (field, _)), position) in
            self.parsers.iter_mut().zip(&self.settings.columns).zip(&self.shape.positions)
        {
            let Some(parser) = parser else { continue };
            let (values, spans) = fields.pick(&table, *position, field.data_type);
            parser.extend(values, spans, &mut misfits);
            for (row, misfit) in misfits.drain(..) {
                let row = row as usize - first_row;
                // A value that is not valid text has its error already.
                if let Ok(value) = std::str::from_utf8(&values[spans[row].range()]) {
                    let mut error = Error::from(misfit).column(&field.name).value(value);
                    if !field.data_type.is_string() && is_marker(value.trim()) {
                        error = error.help("if it stands for NULL, add it to `null_values`");
                    }
                    errors.push((row, error));
                }
            }
        }

        errors.sort_by_key(|(row, _)| *row);
        let mut previous = None;
        self.parsed.errors.extend(errors.into_iter().map(|(row, error)| {
            let raw =
                (previous.replace(row) != Some(row)).then(|| String::from_utf8_lossy(&text[rows[row].range()]).into());
            (first_row + row, error, raw)
        }));
    }

    /// Lists the block's records that are rows, and the errors that no single value is to blame for.
    fn screen_records(&mut self, text: &[u8], valid_text: bool, errors: &mut Vec<(usize, Error)>) {
        let Scratch { block, rows, .. } = &mut *self.scratch;
        let plain = valid_text && block.after_quotes.is_empty() && self.settings.layout == Layout::Delimited;
        rows.clear();
        for record in block.records.iter().copied() {
            if plain && self.screen.passes(text, record) {
                rows.push(record);
                continue;
            }
            let (has_values, error) = match self.screen.judge(text, block, record) {
                Verdict::Skip => {
                    self.parsed.skipped += 1;
                    continue;
                }
                Verdict::Row => (true, None),
                Verdict::Blank => (false, None),
                Verdict::Malformed(error) => (false, Some(error)),
                Verdict::Suspect(error) => (true, Some(error)),
            };
            if !valid_text && std::str::from_utf8(&text[record.range()]).is_err() {
                errors.extend(
                    self.screen.encoding_errors(text, block, record).into_iter().map(|error| (rows.len(), error)),
                );
            }
            errors.extend(error.map(|error| (rows.len(), error)));
            rows.push(if has_values { record } else { Record { fields: 0, ..record } });
        }
    }
}

/// Divides each of a block's lines by width.
fn cut_fixed(block: &mut Block, text: &[u8], widths: &[usize]) {
    block.ends.clear();
    for record in &mut block.records {
        (record.first, record.fields) = (block.ends.len() as u32, widths.len() as u32);
        block.ends.extend(fixed_ends(&text[record.range()], widths).map(|end| record.start + end as u32));
    }
}

/// Makes a record's extra fields part of the one at `position`, unless one of them is in quotes.
fn join_extra_fields(block: &mut Block, text: &[u8], shape: &Shape, position: usize) {
    let (dialect, mut kept) = (&shape.dialect, 0);
    for index in 0..block.records.len() {
        let record = block.records[index];
        let (first, fields) = (record.first as usize, record.fields as usize);
        let extra = fields.saturating_sub(shape.most_fields as usize);
        let mut pieces = block.raw_fields(text, record, dialect.delimiter.len()).skip(position).take(extra + 1);
        let quoted = |piece: &[u8]| dialect.quote.is_some_and(|quote| piece.trim_ascii_start().starts_with(&[quote]));
        let (before, extra) = if extra == 0 || pieces.any(quoted) { (0, 0) } else { (position, extra) };
        drop(pieces);
        block.ends.copy_within(first..first + before, kept);
        block.ends.copy_within(first + before + extra..first + fields, kept + before);
        block.records[index] = Record { first: kept as u32, fields: (fields - extra) as u32, ..record };
        kept += fields - extra;
    }
}
