//! A buffer on a path, and where its rows came from.

use std::ops::Range;
use std::sync::Arc;

use penstock_columns::{Buffer, Column, DataType};

/// Every column of the path is there, pruned unless something reads it.
#[derive(Clone)]
pub(super) struct Chunk {
    pub buffer: Buffer,
    pub origin: Arc<Origin>,
}

/// A trail back to the source. It is followed only for a bad row, so good ones pay nothing for it.
pub(super) enum Origin {
    Unknown,
    /// `lines` is empty, or has each row's line less `base`.
    Read {
        file: Option<String>,
        lines: Column,
        base: u64,
    },
    /// These rows of another.
    Picked(Arc<Origin>, Column),
    /// The rows of another from this one on.
    Sliced(Arc<Origin>, usize),
    /// Others, each with its row count.
    Joined(Vec<(Arc<Origin>, usize)>),
}

impl Origin {
    pub fn file_and_line(&self, mut row: usize) -> (Option<&str>, Option<u64>) {
        let mut origin = self;
        loop {
            (origin, row) = match origin {
                Self::Unknown => return (None, None),
                Self::Read { file, lines, base } => {
                    return (file.as_deref(), lines.values::<u64>().get(row).map(|line| line.saturating_add(*base)));
                }
                Self::Picked(from, rows) => (from.as_ref(), rows.values::<u32>()[row] as usize),
                Self::Sliced(from, start) => (from.as_ref(), start + row),
                Self::Joined(parts) => {
                    let mut parts = parts.iter();
                    loop {
                        match parts.next() {
                            Some((part, rows)) if row < *rows => break (part.as_ref(), row),
                            Some((_, rows)) => row -= rows,
                            None => return (None, None),
                        }
                    }
                }
            };
        }
    }

    /// As the fields of [`Origin::Read`], if the rows are all of one file.
    pub fn flattened(&self, rows: usize) -> Option<(Option<String>, Column)> {
        let places = || (0..rows).map(|row| self.file_and_line(row));
        let (file, first) = self.file_and_line(0);
        let is_alike = places().all(|(other, line)| other == file && line.is_some() == first.is_some());
        let lines = || Column::from_vec(DataType::UInt64, places().filter_map(|(_, line)| line).collect());
        is_alike.then(|| (file.map(str::to_owned), lines()))
    }
}

impl Chunk {
    pub fn rows(&self) -> usize {
        self.buffer.rows()
    }

    /// `rows` is a `uint32` column.
    pub fn take(&self, rows: &Column) -> Self {
        Self {
            buffer: self.buffer.take(rows.values()),
            origin: Origin::Picked(self.origin.clone(), rows.clone()).into(),
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        if rows.len() == self.rows() {
            return self.clone();
        }
        Self { origin: Origin::Sliced(self.origin.clone(), rows.start).into(), buffer: self.buffer.slice(rows) }
    }

    pub fn concat(chunks: Vec<Self>) -> Self {
        let origin = Origin::Joined(chunks.iter().map(|chunk| (chunk.origin.clone(), chunk.rows())).collect()).into();
        Self { buffer: Buffer::concat(&chunks.into_iter().map(|chunk| chunk.buffer).collect::<Vec<_>>()), origin }
    }
}

/// Joins and cuts chunks to a size.
#[derive(Default)]
pub(super) struct Filler {
    held: Vec<Chunk>,
    rows: usize,
    bytes: usize,
}

impl Filler {
    /// The parts of each chunk that is now full.
    pub fn push(&mut self, chunk: &Chunk, max_rows: usize, max_bytes: usize) -> Vec<Vec<Chunk>> {
        let (mut full, mut start) = (Vec::new(), 0);
        while start < chunk.rows() {
            let part = chunk.slice(start..chunk.rows().min(start + max_rows - self.rows));
            (start, self.rows, self.bytes) =
                (start + part.rows(), self.rows + part.rows(), self.bytes + part.buffer.size());
            self.held.push(part);
            if self.rows == max_rows || self.bytes >= max_bytes {
                full.extend(self.rest());
            }
        }
        full
    }

    pub fn rest(&mut self) -> Option<Vec<Chunk>> {
        Some(std::mem::take(self).held).filter(|held| !held.is_empty())
    }
}

/// The column, or a stand-in that costs nothing to copy if it is not wanted.
pub(super) fn kept(column: &Column, wanted: bool) -> Column {
    if wanted { column.clone() } else { Column::pruned(column.data_type(), column.len()) }
}
