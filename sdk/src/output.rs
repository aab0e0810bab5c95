use std::sync::Arc;

use penstock_columns::{Buffer, Column, ColumnBuilder, DataType, Value};
use penstock_contract::{self as contract, RowError};

use crate::kinds::Shape;
use crate::{Error, OutputId, Range};

/// A buffer on its way out of a source or an asynchronous transform, and what is known of its rows.
pub struct Batch(contract::Batch);

impl From<Buffer> for Batch {
    fn from(buffer: Buffer) -> Self {
        Self(buffer.into())
    }
}

impl Batch {
    /// The file that the rows came from, for messages and for a node's `file_column`.
    #[must_use]
    pub fn file(mut self, path: impl Into<String>) -> Self {
        self.0.file = Some(path.into());
        self
    }

    /// The line that each row starts on, counted as in [`Error::line`].
    #[must_use]
    pub fn lines(mut self, lines: Vec<u64>) -> Self {
        self.0.lines = Column::from_vec(DataType::UInt64, lines);
        self
    }

    /// How many blank records were left out. The run's summary shows them.
    #[must_use]
    pub fn skipped(mut self, records: usize) -> Self {
        self.0.skipped = records as u32;
        self
    }

    /// Reports the error of a row, which stays in the buffer with NULL or the cut value in case the
    /// package ignores it. `raw` is the record as it was read, for the error output; one of a row's
    /// errors having it is enough.
    pub fn reject(&mut self, row: usize, error: Error, raw: Option<String>) {
        self.0.errors.push(error.of_row(row, raw));
    }
}

/// Where a source or an asynchronous transform puts its rows. Send about one buffer in each call.
pub struct Output {
    shape: Arc<Shape>,
    pub(crate) wanted: Vec<Vec<bool>>,
    batches: Vec<contract::Batch>,
    pub(crate) range: Option<contract::Range>,
    added: Vec<Option<AddedRows>>,
    added_bytes: usize,
}

/// The rows given to [`Output::add_row`] so far.
struct AddedRows {
    rows: usize,
    builders: Vec<ColumnBuilder>,
    errors: Vec<RowError>,
}

impl Output {
    pub(crate) fn new(shape: Arc<Shape>) -> Self {
        let added = shape.outputs.iter().map(|_| None).collect();
        Self { shape, wanted: Vec::new(), batches: Vec::new(), range: None, added, added_bytes: 0 }
    }

    /// Whether anything downstream reads a column. If not, [`Column::pruned`] may stand in for it.
    /// That must never change a result, so still report the errors in its values.
    pub fn wants(&self, output: OutputId, column: usize) -> bool {
        self.wanted[output.0][column]
    }

    /// Sends a [`Buffer`] or a [`Batch`] that has all of the output's columns.
    pub fn send(&mut self, output: OutputId, batch: impl Into<Batch>) {
        self.flush(output.0);
        self.batches.push(contract::Batch { output: output.0 as u32, ..batch.into().0 });
    }

    /// For a splittable component, in place of rows: one range, for a worker to read.
    pub fn send_range(&mut self, range: Range) {
        assert!(self.range.replace(range.into()).is_none(), "one call of prime_output sent two ranges");
    }

    /// Adds one row, with a value for each column. A value that does not fit rejects the row.
    pub fn add_row(&mut self, output: OutputId, values: &[Value<'_>]) {
        let fields = &self.shape.outputs[output.0];
        assert!(values.len() == fields.len(), "a row of {} values was added to {} columns", values.len(), fields.len());
        let added = self.added[output.0].get_or_insert_with(|| AddedRows {
            rows: 0,
            builders: fields.iter().map(|field| ColumnBuilder::new(field.data_type, 0)).collect(),
            errors: Vec::new(),
        });
        for ((builder, field), value) in added.builders.iter_mut().zip(fields).zip(values) {
            self.added_bytes += match value {
                Value::Text(text) => text.len(),
                Value::Binary(bytes) => bytes.len(),
                _ => 8,
            };
            if let Err(misfit) = builder.push(*value) {
                let raw = values.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
                added.errors.push(Error::from(misfit).column(&field.name).value(value).of_row(added.rows, Some(raw)));
            }
        }
        added.rows += 1;
    }

    /// The rows added fill a buffer, so it is time to return.
    pub fn is_full(&self) -> bool {
        self.added_bytes >= self.shape.max_bytes
            || self.added.iter().flatten().any(|added| added.rows >= self.shape.max_rows)
    }

    fn flush(&mut self, output: usize) {
        if let Some(AddedRows { rows, builders, errors }) = self.added[output].take() {
            let batch = Batch::from(Buffer::new(rows, builders.into_iter().map(ColumnBuilder::finish).collect()));
            self.batches.push(contract::Batch { output: output as u32, errors, ..batch.0 });
        }
    }

    pub(crate) fn take_batches(&mut self) -> Vec<contract::Batch> {
        (0..self.added.len()).for_each(|output| self.flush(output));
        self.added_bytes = 0;
        std::mem::take(&mut self.batches)
    }
}
