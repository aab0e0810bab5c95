//! Where a text's table is, and how its lines are divided.

use penstock_sdk::prelude::*;

use super::names::{self, FirstRow};
use super::notes::{Notes, quoted};
use super::outline::Outline;
use super::sample::Sample;
use super::{Properties, delimited, fixed};
use crate::read::lines::{is_blank, lines};
use crate::read::{counted, never_closed};

/// Whether a space follows the delimiter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    None,
    /// Before unquoted values.
    Usual,
    Always,
}

pub struct Table<'a> {
    pub text: &'a [u8],
    /// `None` for a single column or fixed widths.
    pub delimiter: Option<String>,
    pub padding: Padding,
    pub quote: Option<u8>,
    pub trailing_delimiter: bool,
    /// The column that takes in a row's extra fields.
    pub joined: Option<usize>,
    /// Of every fixed-width column but the last.
    pub widths: Vec<usize>,
    pub first_row: FirstRow,
    /// One for each column.
    pub first_cells: Vec<String>,
    /// Where the first row starts, be it the header.
    pub start: usize,
    /// Where the row after it starts, past any second header.
    pub second: usize,
    /// Dashes or units under the header.
    pub second_header: Option<&'a [u8]>,
    pub trailer: Option<usize>,
    /// After the last whole record.
    pub end: usize,
}

impl<'a> Table<'a> {
    pub fn find(sample: &'a Sample, given_delimiter: Option<&str>, notes: &mut Notes) -> Result<Self> {
        let (text, complete) = (&sample.text[..], sample.complete);
        let named = given_delimiter.or(sample.named_delimiter.as_deref());
        let outline = Outline::best(text, complete, named)?;
        if outline.as_ref().is_none_or(|outline| named.is_none() && fixed::may_outdo(outline))
            && let Some(table) = fixed::find(text, complete)
        {
            notes.add(
                "The widths come from positions that are blank on every line; fields that touch are not told apart.",
            );
            return Ok(table);
        }
        let outline = outline.filter(|outline| !delimited::is_one_column(outline));
        let outline = outline.unwrap_or_else(|| Outline::with_best_quote(text, complete, ""));
        if let Some(quote) = outline.open_quote {
            return Err(never_closed(&text[..=quote], 1));
        }
        let table = delimited::find(&outline, complete, sample.named_delimiter.is_some());
        let table = table.ok_or_else(|| Error::new("file.empty", "the file has no text to guess from"))?;
        if table.delimiter.is_none() {
            notes.add("No delimiter parts the lines evenly from the first on, so each line is one value.");
        }
        Ok(table)
    }

    /// The columns' names, and the properties that lead the source to their values.
    pub fn properties(&self, notes: &mut Notes) -> (Vec<String>, Properties) {
        let header = if self.first_row.is_header() { &self.first_cells[..] } else { &[] };
        let names = names::distinct(header, self.first_cells.len());
        let renamed = header.iter().zip(&names).any(|(written, name)| names::tidy(written) != *name);
        // The source looks for delimiters in a header unless it is told of one.
        let would_split =
            self.delimiter.is_none() && self.widths.is_empty() && names[0].contains([',', ';', '|', '\t']);
        let by_name = !header.is_empty() && !renamed && self.second_header.is_none() && !would_split;
        let skip_rows =
            lines(&self.text[..if by_name || header.is_empty() { self.start } else { self.second }], 0, true).count();

        let mut properties = Properties::new();
        let mut set =
            |name: &str, value: Option<serde_json::Value>| properties.extend(value.map(|value| (name.into(), value)));
        set("layout", (!self.widths.is_empty()).then(|| "ragged_right".into()));
        let delimiter = self.delimiter.clone().and_then(|delimiter| match self.padding {
            Padding::Always => Some(delimiter + " "),
            // The source drops the spaces if it finds the delimiter itself.
            Padding::Usual if by_name => None,
            _ => Some(delimiter),
        });
        set("delimiter", delimiter.map(Into::into));
        let quote = self.quote.map_or("none".into(), |quote| char::from(quote).to_string());
        set("quote", (self.widths.is_empty() && quote != "\"").then(|| quote.into()));
        set("header", (!by_name).then(|| false.into()));
        set("skip_rows", (skip_rows > 0).then(|| skip_rows.into()));
        set("trailer_rows", self.trailer.map(|start| self.filled_lines(start..self.end).count().into()));
        set("allow_trailing_delimiter", self.trailing_delimiter.then(|| true.into()));
        set("join_extra_fields", self.joined.map(|column| names[column].as_str().into()));

        self.note_edges(notes);
        if let Some(line) = self.second_header {
            notes.add(format!("{} is skipped with the header above it, and the columns go by position.", quoted(line)));
        } else if renamed {
            notes.add("The header has empty or repeated names, so it is skipped and the columns go by position.");
        }
        if self.widths.is_empty() && self.quote.is_none() {
            notes.add("Quotes do not enclose fields in the usual way, so they stay in the values, as do backslashes.");
        }
        if let Some(column) = self.joined {
            notes.about(
                &names[column],
                "seems to hold the delimiter without quotes; a row's extra fields are joined to it.",
            );
        }
        (names, properties)
    }

    fn note_edges(&self, notes: &mut Notes) {
        let is_hint =
            |line: &&[u8]| line.len() <= 7 && line.to_ascii_lowercase().windows(4).any(|word| word == b"sep=");
        let titles: Vec<_> = self.filled_lines(0..self.start).filter(|line| !is_hint(line)).collect();
        let trailer: Vec<_> = self.filled_lines(self.trailer.unwrap_or(self.end)..self.end).collect();
        for (property, lines, side) in [("skip_rows", titles, "above"), ("trailer_rows", trailer, "below")] {
            if let Some(first) = lines.first() {
                let count = counted(lines.len(), "line");
                notes.add(format!(
                    "`{property}` skips {count} of text {side} the table, starting with {}.",
                    quoted(first)
                ));
            }
        }
        let line = lines(&self.text[..self.start], 0, true).count() + 1;
        match self.first_row {
            FirstRow::LikelyHeader => notes.add(format!(
                "Line {line} is taken for the header, though it looks much like the rows. If it is data, set `header: false`."
            )),
            FirstRow::LikelyData => notes.add(format!(
                "Line {line} is taken for data, though it may be a header. If it is one, set `skip_rows: {line}`."
            )),
            FirstRow::Header | FirstRow::Data => {}
        }
    }

    fn filled_lines(&self, within: std::ops::Range<usize>) -> impl Iterator<Item = &[u8]> {
        let text = &self.text[within];
        let delimiter = self.delimiter.as_deref().unwrap_or_default();
        lines(text, 0, true).map(|line| &text[line.text]).filter(|line| !is_blank(line, delimiter))
    }
}
