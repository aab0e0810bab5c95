//! A row of cells, whichever format it came from.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<T> {
    Text(T),
    Bool(bool),
    Number(f64),
    /// A number that is shown as a date or a time of day.
    Moment(f64),
    /// A number of days that is shown as hours, which may pass 24.
    Duration(f64),
    /// A date or time that the file holds in ISO 8601.
    Iso(T),
    /// Such as `#DIV/0!`.
    Error(T),
    /// A formula that was saved without its result.
    Uncalculated,
}

impl<T> Cell<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Cell<U> {
        match self {
            Self::Text(text) => Cell::Text(convert(text)),
            Self::Iso(text) => Cell::Iso(convert(text)),
            Self::Error(text) => Cell::Error(convert(text)),
            Self::Bool(value) => Cell::Bool(value),
            Self::Number(number) => Cell::Number(number),
            Self::Moment(serial) => Cell::Moment(serial),
            Self::Duration(days) => Cell::Duration(days),
            Self::Uncalculated => Cell::Uncalculated,
        }
    }
}

impl Cell<&str> {
    /// It looks empty, as the result of `=""` does.
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Text(text) if text.trim_start().is_empty())
    }
}

/// The cells that hold something, from left to right.
#[derive(Clone, Default)]
pub struct SheetRow {
    pub index: u32,
    cells: Vec<(u32, Cell<Range<usize>>)>,
    text: String,
}

impl SheetRow {
    pub fn restart(&mut self, index: u32) {
        self.index = index;
        self.cells.clear();
        self.text.clear();
    }

    pub fn push(&mut self, column: u32, cell: Cell<&str>) {
        let start = self.text.len();
        let cell = cell.map(|text| {
            self.text.push_str(text);
            start..self.text.len()
        });
        self.cells.push((column, cell));
    }

    pub fn cells(&self) -> impl Iterator<Item = (u32, Cell<&str>)> {
        self.cells.iter().map(|(column, cell)| (*column, cell.clone().map(|range| &self.text[range])))
    }

    /// The cells that do not look empty.
    pub fn filled(&self) -> impl Iterator<Item = (u32, Cell<&str>)> {
        self.cells().filter(|(_, cell)| !cell.is_blank())
    }

    pub fn get(&self, column: u32) -> Option<Cell<&str>> {
        // Most rows are full from the first column on.
        let place = match self.cells.get(column as usize) {
            Some((found, _)) if *found == column => column as usize,
            _ => self.cells.binary_search_by_key(&column, |(column, _)| *column).ok()?,
        };
        Some(self.cells[place].1.clone().map(|range| &self.text[range]))
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }
}
