//! Picks one column's fields out of a block of rows.

use penstock_sdk::columns::text::Span;
use penstock_sdk::prelude::*;

use super::properties::Settings;
use crate::options::Layout;
use crate::read::split::{Block, Dialect, Record, undouble};

/// One column of a block, ready for its parser. It is reused from column to column.
#[derive(Default)]
pub struct Fields {
    spans: Vec<Span>,
    /// The values, when they cannot be read where they stand.
    rewritten: Vec<u8>,
}

/// Rows and the text they are in. A row with no fields is all NULL.
pub struct Table<'a> {
    pub text: &'a [u8],
    pub block: &'a Block,
    pub rows: &'a [Record],
    /// How many fields each row has, if all have as many and none of the block's records was left out.
    pub stride: Option<usize>,
    pub dialect: &'a Dialect,
    pub settings: &'a Settings,
}

impl Fields {
    /// Finds the values of the field at `position`. Returns the text they are in, and their spans.
    pub fn pick<'a>(&'a mut self, table: &Table<'a>, position: usize, data_type: DataType) -> (&'a [u8], &'a [Span]) {
        let Table { text, block, dialect, settings, .. } = *table;
        self.find(table, position);
        if settings.layout != Layout::Delimited && !(settings.keep_padding && data_type.is_string()) {
            self.narrow(text, |field| (0, field.iter().rev().take_while(|byte| **byte == b' ').count()));
        } else if dialect.padded && position > 0 {
            self.narrow(text, |field| (usize::from(field[0] == b' '), 0));
        }
        // In quotes a marker is text, if the column can hold text.
        let markers = &settings.null_values;
        self.mark_nulls(text, markers, !data_type.is_string() || settings.layout != Layout::Delimited);
        let Some(quote) = dialect.quote.filter(|quote| block.has_quotes && self.unquote(text, *quote)) else {
            return (text, &self.spans);
        };
        if !data_type.is_string() {
            self.mark_nulls(text, markers, true);
        } else if markers.iter().any(String::is_empty) {
            self.narrow(text, |_| (0, 0));
        }
        if block.doubled_quotes && self.undouble(table, quote) {
            return (&self.rewritten, &self.spans);
        }
        (text, &self.spans)
    }

    /// Lists the fields as they stand. An empty one is NULL.
    #[inline(never)]
    fn find(&mut self, table: &Table, position: usize) {
        let (ends, gap) = (&table.block.ends[..], table.dialect.delimiter.len() as u32);
        let span = |start: u32, end: u32| if start == end { Span::NULL } else { Span { start, end } };
        self.spans.resize(table.rows.len(), Span::NULL);
        match table.stride {
            Some(stride) if (1..stride).contains(&position) => {
                for (slot, ends) in self.spans.iter_mut().zip(ends.chunks_exact(stride)) {
                    *slot = span(ends[position - 1] + gap, ends[position]);
                }
            }
            _ => {
                for (slot, row) in self.spans.iter_mut().zip(table.rows) {
                    let index = row.first as usize + position;
                    *slot = match (row.fields, position) {
                        (fields, _) if position >= fields as usize => Span::NULL,
                        (_, 0) => span(row.start, ends[index]),
                        _ => span(ends[index - 1] + gap, ends[index]),
                    };
                }
            }
        }
    }

    /// Takes so many bytes off each field's start and end. A field left empty is NULL.
    fn narrow(&mut self, text: &[u8], margins: impl Fn(&[u8]) -> (usize, usize)) {
        for span in self.spans.iter_mut().filter(|span| !span.is_null()) {
            let (front, back) = margins(&text[span.range()]);
            let (start, end) = (span.start + front as u32, span.end - back as u32);
            *span = if start == end { Span::NULL } else { Span { start, end } };
        }
    }

    fn mark_nulls(&mut self, text: &[u8], markers: &[String], trim: bool) {
        for marker in markers.iter().map(String::as_bytes) {
            let marker = if trim { marker.trim_ascii() } else { marker };
            for span in self.spans.iter_mut().filter(|span| !span.is_null()) {
                let field = &text[span.range()];
                if marker == if trim { field.trim_ascii() } else { field } {
                    *span = Span::NULL;
                }
            }
        }
    }

    /// Moves inside the quotes of the fields that have them, and tells whether any has.
    #[inline(never)]
    fn unquote(&mut self, text: &[u8], quote: u8) -> bool {
        let mut any = false;
        for span in &mut self.spans {
            if text.get(span.start as usize) == Some(&quote) {
                // Only spaces can follow the closing quote of a row that has fields.
                while text[span.end as usize - 1] != quote {
                    span.end -= 1;
                }
                *span = Span { start: span.start + 1, end: span.end - 1 };
                any = true;
            }
        }
        any
    }

    /// Copies the values with doubled quotes made single, if any has one.
    fn undouble(&mut self, table: &Table, quote: u8) -> bool {
        let text = table.text;
        let quoted = |span: &Span| !span.is_null() && span.start > 0 && text[span.start as usize - 1] == quote;
        if !self.spans.iter().any(|span| quoted(span) && memchr::memchr(quote, &text[span.range()]).is_some()) {
            return false;
        }
        self.rewritten.clear();
        for span in self.spans.iter_mut().filter(|span| !span.is_null()) {
            let start = self.rewritten.len() as u32;
            if quoted(span) {
                undouble(&text[span.range()], quote, &mut self.rewritten);
            } else {
                self.rewritten.extend_from_slice(&text[span.range()]);
            }
            *span = Span { start, end: self.rewritten.len() as u32 };
        }
        true
    }
}
