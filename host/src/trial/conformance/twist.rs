//! How a run differs from the package as it is written.

use penstock_columns::{Bitmap, Buffer, Bytes, Column, DataType};
use penstock_contract::{Batch, Call, File, Outcome, Plan, RowError, Selection, SqlRequest};

use super::outside::STANDARD;

#[derive(Clone, Default)]
pub(super) struct Conditions {
    /// The component that the twist is for.
    pub subject: String,
    pub twist: Twist,
    /// For every flow.
    pub max_rows: Option<usize>,
    pub max_bytes: Option<usize>,
    /// The path of a flow, and how many times each row of its sources comes.
    pub repeats: Option<(String, usize)>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Twist {
    #[default]
    None,
    /// No row reaches this input, or any. A log provider gets no entry.
    NoRows(Option<u32>),
    /// Every other value of this column is NULL, or all values of all columns. A log entry has no optional field.
    Nulls(Option<String>),
    /// The files, query results, rowsets and answers that it asks the host for are empty.
    EmptyAnswers,
    /// Its variables are NULL, and so are the values in its query results and rowsets.
    NullAnswers,
    /// A log provider gets one entry in each call.
    OneByOne,
    /// Its calls are shared among many instances.
    Spread,
    /// The run is cancelled as it starts, for 0, or else just before this one of the calls that do its work.
    Cancel(usize),
}

pub(super) fn all_null(buffer: &Buffer) -> Buffer {
    Buffer::new(buffer.rows(), buffer.columns().iter().map(nulls_like).collect())
}

pub(super) fn nulls_like(column: &Column) -> Column {
    if column.is_pruned() { column.clone() } else { Column::nulls(column.data_type(), column.len()) }
}

pub(super) fn every_other_null(column: &Column) -> Column {
    let valid = Bitmap::from_fn(column.len(), |row| row % 2 == 1 && !column.is_null(row));
    if column.is_pruned() { column.clone() } else { column.clone().with_validity(Some(valid)) }
}

/// A connection's input is what it is given to carry.
pub(super) fn of_connection(call: Call, twist: &Twist) -> Call {
    match (call, twist) {
        (Call::Upload(_, path), Twist::NoRows(_)) => Call::Upload(File { size: Some(0), ..STANDARD }, path),
        (Call::Exchange(envelope, _), Twist::NoRows(_)) => Call::Exchange(envelope, Bytes::new()),
        (Call::Sql(load @ SqlRequest::Load(_), rows), Twist::NoRows(_)) => Call::Sql(load, rows.slice(0..0)),
        (Call::Sql(request, rows), Twist::Nulls(_)) => Call::Sql(request, all_null(&rows)),
        (call, _) => call,
    }
}

/// What the host is told of rows that were kept from the component.
pub(super) fn discarded(plan: &Plan, rows: usize) -> Outcome {
    let computed = plan.computed.iter().map(|field| Column::nulls(DataType::from(field.data_type), rows));
    Outcome {
        computed: Buffer::new(rows, computed.collect()),
        selections: vec![Selection::default(); plan.outputs.len()],
        dropped: Selection::All,
        errors: Vec::new(),
    }
}

/// Each row's copies follow it, so that their order does not depend on the batches.
pub(super) fn repeat(batch: &mut Batch, times: usize) {
    let rows = batch.buffer.rows() as u32;
    let picks: Vec<u32> = (0..rows).flat_map(|row| std::iter::repeat_n(row, times)).collect();
    batch.buffer = batch.buffer.take(&picks);
    if batch.lines.len() == rows as usize {
        batch.lines = batch.lines.take(&picks);
    }
    let errors = std::mem::take(&mut batch.errors);
    for time in 0..times as u32 {
        let moved = |error: &RowError| RowError {
            row: error.row.saturating_mul(times as u32).saturating_add(time),
            ..error.clone()
        };
        batch.errors.extend(errors.iter().map(moved));
    }
}
