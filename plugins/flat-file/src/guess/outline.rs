//! A text's records under one dialect, and the delimiter and quote that make the best table of it.

use std::collections::BTreeMap;
use std::ops::Range;

use penstock_sdk::{Error, Result};

use super::MOST_COLUMNS;
use super::cell::Kind;
use super::names::{COMPARED_ROWS, FirstRow};
use crate::read::header::{DELIMITERS, is_padded};
use crate::read::lines::lines;
use crate::read::split::{Block, Dialect};

/// In order of preference: the less a mark occurs in values, the more it says.
const CANDIDATES: [&str; 14] = ["\x1f", "\x01", "\t", "~|~", "|~|", "||", "|", ";", ",", "~", "^", "::", ":", " "];
/// How much of the text the candidates are tried on.
const TRIED_LINES: usize = 1000;

/// A record that is not blank.
pub struct Entry {
    pub text: Range<usize>,
    pub fields: u32,
    /// How many of them are not empty.
    pub filled: u32,
    /// How many fields after the first start with a space.
    pub spaced: u32,
    pub ends_empty: bool,
    pub after_blank: bool,
    /// Text follows a closing quote.
    pub faulty: bool,
}

impl Entry {
    pub fn fits(&self, width: u32) -> bool {
        !self.faulty && (self.fields == width || self.fields == width + 1 && self.ends_empty)
    }
}

pub struct Outline<'a> {
    pub text: &'a [u8],
    pub dialect: Dialect,
    pub entries: Vec<Entry>,
    /// After the last whole record.
    pub end: usize,
    /// Where the quote is that never closes.
    pub open_quote: Option<usize>,
    quoted_fields: usize,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a [u8], complete: bool, dialect: Dialect) -> Self {
        let (mut block, mut entries, mut end) = (Block::default(), Vec::new(), 0);
        let (mut after_blank, mut quoted_fields) = (false, 0);
        loop {
            block.split(text, end..usize::MAX, complete, &dialect);
            for record in &block.records {
                let (mut filled, mut spaced, mut ends_empty) = (0, 0, false);
                let fault = block.after_quotes.get(block.after_quotes.partition_point(|at| *at < record.start));
                let faulty = fault.is_some_and(|at| *at < record.end);
                for (index, field) in block.raw_fields(text, *record, dialect.delimiter.len()).enumerate() {
                    let value = field.trim_ascii();
                    ends_empty = value.is_empty();
                    filled += u32::from(!ends_empty);
                    spaced += u32::from(index > 0 && field.starts_with(b" "));
                    quoted_fields += usize::from(!faulty && !ends_empty && Some(value[0]) == dialect.quote);
                }
                if filled > 0 {
                    let (text, fields) = (record.range(), record.fields);
                    entries.push(Entry { text, fields, filled, spaced, ends_empty, after_blank, faulty });
                }
                after_blank = filled == 0;
            }
            if block.records.is_empty() {
                return Self { text, dialect, entries, end, open_quote: block.open_quote, quoted_fields };
            }
            end = block.next;
        }
    }

    /// The outline under the best delimiter, if any makes a table.
    pub fn best(text: &'a [u8], complete: bool, named: Option<&str>) -> Result<Option<Self>> {
        let top = &text[..lines(text, 0, true).take(TRIED_LINES).last().map_or(0, |line| line.next)];
        let candidates = named.map_or(CANDIDATES.to_vec(), |named| vec![named]);
        let mut best = None;
        for delimiter in candidates.into_iter().filter(|mark| memchr::memmem::find(top, mark.as_bytes()).is_some()) {
            let outline = Outline::with_best_quote(top, complete && top.len() == text.len(), delimiter);
            if outline.width().is_none_or(|width| width as usize <= MOST_COLUMNS) {
                let better = |score: &f64| best.is_none_or(|(best, _)| *score > best);
                best = outline.score(named.is_some()).filter(better).map(|score| (score, delimiter)).or(best);
            } else if best.is_none() && DELIMITERS.contains(&delimiter) {
                let message = format!("the file has more than {MOST_COLUMNS} columns, too many to guess");
                return Err(Error::new("file.unsupported", message).help("declare the columns that you need"));
            }
        }
        Ok(best.map(|(_, delimiter)| Self::with_best_quote(text, complete, delimiter)))
    }

    /// An empty delimiter makes each line one field.
    pub fn with_best_quote(text: &'a [u8], complete: bool, delimiter: &str) -> Self {
        let read = |quote: Option<u8>| {
            let quote = quote.filter(|quote| !delimiter.as_bytes().contains(quote));
            let mut dialect = Dialect { delimiter: delimiter.into(), quote, padded: DELIMITERS.contains(&delimiter) };
            let mut block = Block::default();
            block.split(text, 0..usize::MAX, complete, &dialect);
            block.records.retain(|record| record.fields > 1);
            dialect.padded &= block.records.len() > 1 && is_padded(&block, text, &dialect);
            Self::new(text, complete, dialect)
        };
        let double = read(Some(b'"'));
        let faults = double.faults();
        if faults > 0 && faults >= double.quoted_fields {
            return read(None);
        }
        if double.quoted_fields == 0 && memchr::memchr(b'\'', text).is_some() {
            let single = read(Some(b'\''));
            let fitting = |outline: &Self| outline.width().map_or(0, |width| outline.fitting(width).count());
            // A few values in apostrophes are text, unless they hide delimiters.
            let usual = single.quoted_fields * 2 >= single.entries.len();
            if single.faults() == 0 && (fitting(&single), usual) > (fitting(&double), false) {
                return single;
            }
        }
        double
    }

    fn faults(&self) -> usize {
        self.entries.iter().filter(|entry| entry.faulty).count() + usize::from(self.open_quote.is_some())
    }

    /// The number of fields, two or more, that most records have.
    pub fn width(&self) -> Option<u32> {
        let mut counts = BTreeMap::<u32, usize>::new();
        for entry in self.entries.iter().filter(|entry| !entry.faulty) {
            // A title that a spreadsheet padded with delimiters says nothing against a narrower table.
            for width in entry.fields - u32::from(entry.ends_empty)..=entry.fields {
                *counts.entry(width).or_default() += 1;
            }
        }
        let most = *counts.range(2..).map(|(_, count)| count).max()?;
        let (&widest, _) = counts.range(2..).rfind(|(_, count)| **count == most)?;
        let all_trail = widest > 2 && self.fitting(widest).all(|entry| entry.fields == widest && entry.ends_empty);
        Some(widest - u32::from(all_trail))
    }

    pub fn fitting(&self, width: u32) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.fits(width))
    }

    pub fn line(&self, entry: &Entry) -> &'a [u8] {
        &self.text[entry.text.clone()]
    }

    /// A record's values, as they stand between their delimiters or quotes.
    pub fn values(&self, entry: &Entry) -> Vec<String> {
        let (mut block, line) = (Block::default(), self.line(entry));
        block.split(line, 0..1, true, &self.dialect);
        let values = block.records.first().into_iter().flat_map(|record| block.values(line, *record, &self.dialect));
        values.map(|value| String::from_utf8_lossy(&value).into_owned()).collect()
    }

    pub fn cells(&self, entry: &Entry) -> Vec<String> {
        self.values(entry).iter().map(|value| value.trim().into()).collect()
    }

    /// Higher for more records of one width, with fewer other delimiters left in their cells.
    /// `None` if the delimiter looks like part of the text.
    fn score(&self, named: bool) -> Option<f64> {
        let (width, delimiter, all) = (self.width()?, self.dialect.delimiter.as_str(), self.entries.len());
        let (fitting, parted) =
            (self.fitting(width).count(), self.entries.iter().filter(|entry| entry.fields > 1).count());
        let rows: Vec<_> = self.fitting(width).take(COMPARED_ROWS).map(|entry| self.cells(entry)).collect();
        let first_row = FirstRow::judge(rows.first()?, &rows[1..]);
        let is_one_value = |entry: &Entry| Kind::of(&String::from_utf8_lossy(self.line(entry))) != Kind::Text;
        let regular = fitting == all && all > 1 && !self.entries.last().is_some_and(is_one_value);
        let table = match delimiter {
            _ if named => true,
            " " => regular && self.entries.iter().all(|entry| entry.filled == width) && first_row == FirstRow::Header,
            ":" | "::" => regular && (width > 2 || first_row == FirstRow::Header),
            "~" | "^" => regular || fitting * 10 >= all * 9 && all > 1,
            // Commas that a space follows are prose, unless every line has as many.
            "," if self.dialect.padded && first_row != FirstRow::Header => fitting * 10 >= all * 9,
            _ => {
                parted * 2 > all || first_row == FirstRow::Header || self.entries[0].fits(width) && !self.dialect.padded
            }
        };
        let cells = rows.iter().flatten();
        let clean =
            cells.clone().filter(|cell| !hides_delimiter(cell, delimiter)).count() as f64 / cells.count() as f64;
        let common = if [":", "::", " "].contains(&delimiter) { 0.25 } else { 1.0 };
        // Quotes around fields show that the delimiters inside them are text.
        let clean = if self.quoted_fields * 2 >= all { 1.0 } else { clean };
        table.then_some(fitting as f64 * (0.5 + clean) * common)
    }
}

/// Whether a cell has another common delimiter in it that is neither punctuation nor part of a number.
fn hides_delimiter(cell: &str, delimiter: &str) -> bool {
    let mut marks = cell.match_indices(['\t', ';', '|', ',']).filter(|(_, mark)| *mark != delimiter);
    marks.any(|(at, mark)| mark == "\t" || !cell[at + 1..].starts_with(' ')) && Kind::of(cell) == Kind::Text
}
