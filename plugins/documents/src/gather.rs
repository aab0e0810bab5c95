//! Gathering the texts of records into a buffer.

use penstock_sdk::columns::text::{ColumnParser, Span};
use penstock_sdk::prelude::*;

use crate::columns::Declared;

pub struct Gatherer {
    /// Holds the fields of every column.
    text: String,
    fields: Vec<Vec<Span>>,
    lines: Vec<u64>,
    errors: Vec<(usize, Error)>,
}

impl Gatherer {
    pub fn new(columns: usize) -> Self {
        Self { text: String::new(), fields: vec![Vec::new(); columns], lines: Vec::new(), errors: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.rows() * self.fields.len() * size_of::<Span>()
    }

    /// Starts a row of NULLs.
    pub fn start(&mut self, line: u64) {
        self.lines.push(line);
        self.fields.iter_mut().for_each(|fields| fields.push(Span::NULL));
    }

    pub fn set(&mut self, column: usize, value: &str) {
        let (row, start) = (self.rows() - 1, self.text.len() as u32);
        self.text.push_str(value);
        self.fields[column][row] = Span { start, end: self.text.len() as u32 };
    }

    pub fn reject(&mut self, error: Error) {
        self.errors.push((self.rows() - 1, error));
    }

    pub fn get(&self, row: usize, column: usize) -> Option<&str> {
        Some(self.fields[column][row]).filter(|span| !span.is_null()).map(|span| &self.text[span.range()])
    }

    /// `raw` gives the record of a row that has errors.
    pub fn finish(mut self, declared: &[Declared], path: &str, raw: impl Fn(&Self, usize) -> String) -> Batch {
        let (mut columns, mut errors) = (Vec::new(), std::mem::take(&mut self.errors));
        for (Declared { field, format, .. }, fields) in declared.iter().zip(&self.fields) {
            let (mut parser, mut misfits) = (ColumnParser::new(field.data_type, format), Vec::new());
            parser.extend(self.text.as_bytes(), fields, &mut misfits);
            columns.push(parser.finish());
            errors.extend(misfits.into_iter().map(|(row, misfit)| {
                (row as usize, Error::from(misfit).column(&field.name).value(&self.text[fields[row as usize].range()]))
            }));
        }
        errors.sort_by_key(|(row, _)| *row);
        let (mut batch, mut latest) = (Batch::from(Buffer::new(self.rows(), columns)).file(path), None);
        for (row, error) in errors {
            batch.reject(row, error, (latest.replace(row) != Some(row)).then(|| raw(&self, row)));
        }
        batch.lines(self.lines)
    }
}
