//! A node's values for one buffer, with the rows that failed on the way.

use std::borrow::Cow;
use std::sync::Arc;

use penstock_columns::{Bitmap, Column, MisfitKind};

use crate::graph::{Id, When};

/// A column of one row stands for that value in every row.
#[derive(Clone)]
pub struct Datum {
    pub column: Column,
    /// These rows are NULL in `column`.
    pub errors: Marks,
    /// These rows hold a value that was cut.
    pub cuts: Marks,
}

impl From<Column> for Datum {
    fn from(column: Column) -> Self {
        Self { column, errors: Marks::default(), cuts: Marks::default() }
    }
}

impl Datum {
    /// What counts against the limit on strings.
    pub fn text_bytes(&self) -> usize {
        let is_variable =
            self.column.data_type().is_string() || self.column.data_type() == penstock_columns::DataType::Binary;
        if is_variable { self.column.binaries().bytes.len() } else { 0 }
    }
}

/// Why a row was marked.
pub struct Cause {
    pub node: Id,
    pub kind: MisfitKind,
    pub message: String,
}

/// Some rows of a buffer.
#[derive(Clone, Default)]
pub struct Marks {
    /// Absent when there are none.
    pub rows: Option<Bitmap>,
    /// Known for a single row only. To explain a row of a buffer, evaluate it alone.
    pub cause: Option<Arc<Cause>>,
}

impl Marks {
    /// Adds those of `other`'s rows that are among `only`. The first cause stays.
    pub fn absorb(&mut self, other: &Self, rows: usize, only: Option<&Bitmap>) {
        let Some(theirs) = &other.rows else { return };
        let theirs = spread(theirs, rows);
        let added = only.map_or_else(|| theirs.as_ref().clone(), |only| theirs.and(only));
        match &self.rows {
            Some(own) => self.rows = Some(own.or(&added)),
            None if added.any() => *self = Self { rows: Some(added), cause: other.cause.clone() },
            None => {}
        }
    }
}

/// A constant's one bit for every row.
pub fn spread(bits: &Bitmap, rows: usize) -> Cow<'_, Bitmap> {
    if bits.len() == rows { Cow::Borrowed(bits) } else { Cow::Owned(Bitmap::filled(rows, bits.get(0))) }
}

/// The rows that are not NULL.
pub fn present(column: &Column, rows: usize) -> Cow<'_, Bitmap> {
    column.validity().map_or_else(|| Cow::Owned(Bitmap::filled(rows, true)), |valid| spread(valid, rows))
}

impl When {
    pub fn rows(self, column: &Column, rows: usize) -> Bitmap {
        let is = |wanted: bool| {
            let bits = spread(column.bits(), rows);
            match (column.validity(), wanted) {
                (None, true) => bits.into_owned(),
                (None, false) => bits.inverted(),
                (Some(valid), true) => spread(valid, rows).and(&bits),
                (Some(valid), false) => spread(valid, rows).and_not(&bits),
            }
        };
        match self {
            Self::True => is(true),
            Self::False => is(false),
            Self::NotTrue => is(true).inverted(),
            Self::NotFalse => is(false).inverted(),
            Self::Null => present(column, rows).inverted(),
        }
    }
}
