use std::ops::Range;

use crate::Column;
use crate::gather::Picks;

/// Columns of one length: Arrow's record batch. It may have rows and no columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buffer {
    rows: usize,
    columns: Vec<Column>,
}

impl Buffer {
    /// Panics if a column is not `rows` long.
    pub fn new(rows: usize, columns: Vec<Column>) -> Self {
        if let Some(column) = columns.iter().find(|column| column.len() != rows) {
            panic!("a buffer of {rows} rows was given a column of {}", column.len());
        }
        Self { rows, columns }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// With more columns after its own.
    #[must_use]
    pub fn with_columns(self, added: impl IntoIterator<Item = Column>) -> Self {
        Self::new(self.rows(), self.into_columns().into_iter().chain(added).collect())
    }

    /// Bytes of memory that the values take.
    pub fn size(&self) -> usize {
        self.columns.iter().map(Column::size).sum()
    }

    /// A run of rows, sharing the values' memory.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self { rows: rows.len(), columns: self.columns.iter().map(|column| column.slice(rows.clone())).collect() }
    }

    /// A copy of the listed rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        let picks = if self.columns.iter().all(Column::is_pruned) { Picks::Rows(rows) } else { Picks::new(rows) };
        Self { rows: rows.len(), columns: self.columns.iter().map(|column| column.pick(&picks, rows)).collect() }
    }

    /// The rows of several buffers with the same columns, one after another.
    pub fn concat(buffers: &[Self]) -> Self {
        let width = buffers.first().map_or(0, |first| first.columns.len());
        let column = |index: usize| {
            Column::concat(&buffers.iter().map(|buffer| buffer.columns[index].clone()).collect::<Vec<_>>())
        };
        Self { rows: buffers.iter().map(Self::rows).sum(), columns: (0..width).map(column).collect() }
    }
}
