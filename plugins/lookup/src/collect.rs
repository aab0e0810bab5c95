//! Joins the buffers of a reference into one, within the limits of a column.

use penstock_sdk::prelude::*;

use crate::table::MAX_ROWS;
use crate::{MAX_COLUMN_BYTES, too_large};

pub struct Collector {
    columns: Vec<Collected>,
    rows: usize,
}

struct Collected {
    field: Field,
    pieces: Vec<Column>,
    text_bytes: usize,
}

impl Collector {
    pub fn new(fields: &[Field]) -> Self {
        let empty = |field: &Field| Collected { field: field.clone(), pieces: Vec::new(), text_bytes: 0 };
        Self { columns: fields.iter().map(empty).collect(), rows: 0 }
    }

    pub fn push(&mut self, buffer: &Buffer) -> Result<()> {
        self.rows += buffer.rows();
        if self.rows > MAX_ROWS {
            return Err(too_large(&format!("it has more than {MAX_ROWS} rows")));
        }
        self.columns.iter_mut().zip(buffer.columns()).try_for_each(|(collected, piece)| collected.push(piece))
    }

    pub fn finish(&mut self) -> Buffer {
        Buffer::new(std::mem::take(&mut self.rows), self.columns.iter_mut().map(Collected::finish).collect())
    }
}

impl Collected {
    fn push(&mut self, piece: &Column) -> Result<()> {
        if piece.data_type().is_string() || piece.data_type() == DataType::Binary {
            self.text_bytes = self.text_bytes.saturating_add(piece.binaries().bytes.len());
        }
        if self.text_bytes > MAX_COLUMN_BYTES {
            return Err(too_large(&format!("`{}` takes more than 2 GiB", self.field.name)).column(&self.field.name));
        }
        self.pieces.push(piece.clone());
        Ok(())
    }

    fn finish(&mut self) -> Column {
        match std::mem::take(&mut self.pieces) {
            none if none.is_empty() => Column::nulls(self.field.data_type, 0),
            pieces => Column::concat(&pieces),
        }
    }
}
