//! Gathering rows of cells into a buffer.

use penstock_sdk::columns::MisfitKind;
use penstock_sdk::columns::text::{ColumnParser, Span, TextFormat};
use penstock_sdk::prelude::*;

use super::header::folded;
use super::properties::Declared;
use super::spell::{Spelling, shown, spell};
use super::table::Table;
use crate::address::cell_name;
use crate::book::{Cell, SheetRow};

pub struct Gatherer<'a> {
    declared: &'a [Declared],
    null_values: &'a [String],
    /// Holds the fields of every column.
    text: String,
    /// For each column, its fields in each [`Spelling`]. A row is NULL in at least one of them.
    fields: Vec<[Vec<Span>; 2]>,
    lines: Vec<u64>,
    /// Each with its row, its column, and the cell as it is shown.
    errors: Vec<(usize, usize, Error, String)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(declared: &'a [Declared], null_values: &'a [String]) -> Self {
        let fields = vec![Default::default(); declared.len()];
        Self { declared, null_values, text: String::new(), fields, lines: Vec::new(), errors: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.rows() * self.declared.len() * size_of::<u64>()
    }

    pub fn push(&mut self, row: &SheetRow, table: &Table) {
        let is_marker = |text: &str| self.null_values.iter().any(|marker| marker == text.trim() || marker == text);
        for (index, (declared, column)) in self.declared.iter().zip(&table.columns).enumerate() {
            let mut spans = [Span::NULL; 2];
            match row.get(*column) {
                None => {}
                Some(Cell::Text(text) | Cell::Error(text)) if is_marker(text) => {}
                Some(cell) => {
                    let start = self.text.len() as u32;
                    match spell(cell, declared.field.data_type, declared.has_pattern, table.epoch, &mut self.text) {
                        Ok(spelling) => spans[spelling as usize] = Span { start, end: self.text.len() as u32 },
                        Err(error) => self.errors.push((self.lines.len(), index, error, shown(cell, table.epoch))),
                    }
                }
            }
            self.fields[index].iter_mut().zip(spans).for_each(|(fields, span)| fields.push(span));
        }
        self.lines.push(u64::from(row.index) + 1);
    }

    /// Makes an error of the latest row if it is the header again, as when sheets were pasted together.
    pub fn refuse_header(&mut self, row: &SheetRow, table: &Table) {
        let is_name = |(Declared { field, .. }, column): (&Declared, &u32)| match row.get(*column) {
            Some(Cell::Text(text)) => text.trim().len() == field.name.len() && folded(text) == folded(&field.name),
            _ => false,
        };
        if self.declared.len() > 1 && self.declared.iter().zip(&table.columns).all(is_name) {
            let error = Error::new("file.repeated_header", "the row is the header again");
            self.errors.push((self.rows() - 1, 0, error, self.declared[0].field.name.clone()));
        }
    }

    pub fn finish(mut self, table: &Table) -> Batch {
        let columns = (0..self.declared.len()).map(|index| self.parse(index)).collect();
        let mut batch = Batch::from(Buffer::new(self.rows(), columns)).file(&table.path);
        self.errors.sort_by_key(|(row, column, ..)| (*row, *column));
        for errors in self.errors.chunk_by(|a, b| a.0 == b.0) {
            let mut raw = Some(self.raw(errors));
            for (row, column, error, value) in errors {
                let cell = cell_name(&table.sheet, self.lines[*row] as u32 - 1, table.columns[*column]);
                let error = error.clone().context(cell).column(&self.declared[*column].field.name).value(value);
                batch.reject(*row, error, raw.take());
            }
        }
        batch.lines(self.lines)
    }

    fn parse(&mut self, index: usize) -> Column {
        let Declared { field, format, .. } = &self.declared[index];
        let mut parse = |spelling: Spelling, format: &TextFormat| {
            let (mut parser, mut misfits) = (ColumnParser::new(field.data_type, format), Vec::new());
            let fields = &self.fields[index][spelling as usize];
            parser.extend(self.text.as_bytes(), fields, &mut misfits);
            for (row, misfit) in misfits {
                let is_cut = misfit.kind() == MisfitKind::Truncation;
                let mut error = Error::from(misfit);
                if is_cut && spelling == Spelling::Canonical && matches!(field.data_type, DataType::Decimal { .. }) {
                    error = error.help("a cell can hold more places than it shows; read it as float64 and round it");
                }
                self.errors.push((row as usize, index, error, self.text[fields[row as usize].range()].into()));
            }
            parser.finish()
        };
        let [canonical, typed] = &self.fields[index];
        if canonical.iter().all(|span| span.is_null()) {
            return parse(Spelling::Declared, format);
        }
        let values = parse(Spelling::Canonical, &TextFormat::default());
        if typed.iter().all(|span| span.is_null()) {
            return values;
        }
        let pick = |(row, span): (u32, &Span)| if span.is_null() { row } else { row + typed.len() as u32 };
        let picks: Vec<_> = (0..).zip(typed).map(pick).collect();
        Column::concat(&[values, parse(Spelling::Declared, format)]).take(&picks)
    }

    /// The declared cells of the row that has these errors, as a line of CSV.
    fn raw(&self, errors: &[(usize, usize, Error, String)]) -> String {
        let field = |(index, fields): (usize, &[Vec<Span>; 2])| {
            let text = match fields.iter().map(|fields| fields[errors[0].0]).find(|span| !span.is_null()) {
                Some(span) => &self.text[span.range()],
                None => errors.binary_search_by_key(&index, |error| error.1).map_or("", |found| &errors[found].3),
            };
            if text.contains([',', '"', '\r', '\n']) {
                format!("\"{}\"", text.replace('"', "\"\""))
            } else {
                text.into()
            }
        };
        self.fields.iter().enumerate().map(field).collect::<Vec<String>>().join(",")
    }
}
