use std::sync::Arc;

use penstock_columns::{Bitmap, Buffer, Column, ColumnBuilder, Value};
use penstock_contract::{Outcome, RowError, Selection};

use crate::kinds::Shape;
use crate::{Cell, Error, InputColumn, NewColumn, OutputId, Result};

/// One buffer of input, and what a component makes of it: whole columns or a row at a time.
///
/// A transform with one output passes on every row that it does not discard. With several, each row
/// must be sent, rejected or discarded, or the host fails the flow.
pub struct Rows {
    input: usize,
    sequence: u64,
    buffer: Buffer,
    results: Results,
}

enum Computed {
    Unset,
    Whole(Column),
    Building(ColumnBuilder),
}

enum Sent {
    All,
    Rows(Vec<u32>),
}

struct Results {
    shape: Arc<Shape>,
    computed: Vec<Computed>,
    sent: Vec<Option<Sent>>,
    discarded: Vec<u32>,
    errors: Vec<RowError>,
}

impl Rows {
    pub(crate) fn new(shape: &Arc<Shape>, input: u32, sequence: u64, buffer: Buffer) -> Self {
        let results = Results {
            shape: shape.clone(),
            computed: shape.computed.iter().map(|_| Computed::Unset).collect(),
            sent: shape.outputs.iter().map(|_| None).collect(),
            discarded: Vec::new(),
            errors: Vec::new(),
        };
        Self { input: input as usize, sequence, buffer, results }
    }

    /// How many rows there are; the host sends no empty buffer.
    pub fn count(&self) -> usize {
        self.buffer.rows()
    }

    /// Which input they came from.
    pub fn input(&self) -> usize {
        self.input
    }

    /// A number that ascends, with gaps, in the order of the input's buffers.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// The columns asked for, in the order they were first asked for.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub fn column<T: ?Sized>(&self, column: InputColumn<T>) -> &Column {
        &self.buffer.columns()[column.slot]
    }

    /// These columns, sharing their memory.
    pub fn gather<T: ?Sized>(&self, columns: &[InputColumn<T>]) -> Buffer {
        Buffer::new(self.count(), columns.iter().map(|column| self.column(*column).clone()).collect())
    }

    /// Gives a new column all its values. One that is never set is NULL.
    pub fn set_column(&mut self, column: NewColumn, values: Column) {
        self.results.computed[column.0] = Computed::Whole(values);
    }

    /// Sends the listed rows to an output, where they keep their input order.
    pub fn send(&mut self, output: OutputId, rows: Vec<u32>) {
        match &mut self.results.sent[output.0] {
            Some(Sent::All) => {}
            Some(Sent::Rows(sent)) => sent.extend(rows),
            unsent => *unsent = Some(Sent::Rows(rows)),
        }
    }

    pub fn send_all(&mut self, output: OutputId) {
        self.results.sent[output.0] = Some(Sent::All);
    }

    /// Drops the listed rows on purpose. The run's summary counts them.
    pub fn discard(&mut self, rows: &[u32]) {
        self.results.discarded.extend(rows);
    }

    /// Reports a row's error, for the package's `on_error` or `on_truncation` to settle. If it is
    /// ignored, the row goes where it was sent, or else to the first output.
    pub fn reject(&mut self, row: usize, error: Error) {
        self.results.errors.push(error.of_row(row, None));
    }

    /// Whether the package ignores this error. A destination must then write the row itself, with NULL
    /// or the cut value, and otherwise leave it out.
    pub fn ignores(&self, error: &Error) -> bool {
        self.results.shape.ignores(&error.0)
    }

    /// Calls `visit` for each row, in order. An error that it returns [rejects](Rows::reject) that row
    /// alone, so the result is `Ok`, ready to be returned from `process_input`.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(&mut Row<'_>) -> Result<()>) -> Result<()> {
        let mut row = Row { index: 0, buffer: &self.buffer, results: &mut self.results };
        for index in 0..self.buffer.rows() {
            row.index = index;
            if let Err(error) = visit(&mut row) {
                row.results.errors.push(error.of_row(index, None));
            }
        }
        Ok(())
    }

    pub(crate) fn into_errors(self) -> Vec<RowError> {
        self.results.errors
    }

    pub(crate) fn into_outcome(self) -> Outcome {
        let rows = self.buffer.rows();
        let Results { shape, computed, mut sent, discarded, errors } = self.results;
        let discarded = ascending(discarded);
        if let [only @ None] = sent.as_mut_slice() {
            *only = Some(if discarded.is_empty() { Sent::All } else { Sent::Rows(all_but(&discarded, rows)) });
        }
        let column = |(computed, field): (Computed, &penstock_columns::Field)| match computed {
            Computed::Unset => Column::nulls(field.data_type, rows),
            Computed::Whole(column) => column,
            Computed::Building(mut builder) => {
                (builder.len()..rows).for_each(|_| builder.push_null());
                builder.finish()
            }
        };
        let selection = |sent| match sent {
            Some(Sent::All) => Selection::All,
            Some(Sent::Rows(sent)) => ascending(sent).into(),
            None => Selection::default(),
        };
        Outcome {
            computed: Buffer::new(rows, computed.into_iter().zip(&shape.computed).map(column).collect()),
            selections: sent.into_iter().map(selection).collect(),
            dropped: discarded.into(),
            errors,
        }
    }
}

fn ascending(mut rows: Vec<u32>) -> Vec<u32> {
    if !rows.iter().zip(rows.iter().skip(1)).fold(true, |ascending, (a, b)| ascending & (a < b)) {
        rows.sort_unstable();
        rows.dedup();
    }
    rows
}

fn all_but(left_out: &[u32], rows: usize) -> Vec<u32> {
    let mut kept = Bitmap::filled(rows, true);
    left_out.iter().for_each(|row| kept.set(*row as usize, false));
    kept.ones()
}

/// One row of [`Rows::for_each`].
pub struct Row<'a> {
    index: usize,
    buffer: &'a Buffer,
    results: &'a mut Results,
}

impl<'a> Row<'a> {
    /// Its place in the buffer.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The value as it came in; `None` for NULL.
    #[inline]
    pub fn get<T: Cell + ?Sized>(&self, column: InputColumn<T>) -> Option<T::Value<'a>> {
        T::read(&self.buffer.columns()[column.slot], self.index)
    }

    /// Sets a new column, which is NULL until then. A value that does not fit rejects the row.
    #[inline]
    pub fn set<'v>(&mut self, column: NewColumn, value: impl Into<Value<'v>>) {
        let value = value.into();
        let builder = match &mut self.results.computed[column.0] {
            Computed::Building(builder) if builder.len() == self.index => builder,
            _ => self.builder_at_row(column),
        };
        if let Err(misfit) = builder.push(value) {
            let error = Error::from(misfit).column(&self.results.shape.computed[column.0].name).value(value);
            self.results.errors.push(error.of_row(self.index, None));
        }
    }

    /// For a column's first value, one that is set again, and one after rows that had none.
    #[inline(never)]
    fn builder_at_row(&mut self, column: NewColumn) -> &mut ColumnBuilder {
        let computed = &mut self.results.computed[column.0];
        if !matches!(computed, Computed::Building(_)) {
            let data_type = self.results.shape.computed[column.0].data_type;
            *computed = Computed::Building(ColumnBuilder::new(data_type, self.buffer.rows()));
        }
        let Computed::Building(builder) = computed else { unreachable!("it was just made one") };
        builder.truncate(self.index);
        (builder.len()..self.index).for_each(|_| builder.push_null());
        builder
    }

    /// Sends the row to an output. It may go to several.
    #[inline]
    pub fn send(&mut self, output: OutputId) {
        if let Sent::Rows(rows) = self.results.sent[output.0].get_or_insert_with(|| Sent::Rows(Vec::new())) {
            rows.push(self.index as u32);
        }
    }

    /// Drops the row on purpose.
    pub fn discard(&mut self) {
        self.results.discarded.push(self.index as u32);
    }
}
