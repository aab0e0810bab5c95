//! Messages to and from wasmtime's types. Nothing that a guest sends is trusted.

use penstock_columns::{Buffer, Column, DataType, Parts};
use penstock_contract::{self as contract, Batch, Error, Outcome, Range, Rowset, Selection};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bindings::penstock::plugin::types as wire;

type Checked<T> = Result<T, Box<Error>>;

/// Between the two sets of types generated from the WIT, for messages that hold no columns.
pub(super) fn recast<T: DeserializeOwned>(value: impl Serialize) -> T {
    serde_json::to_value(value).and_then(serde_json::from_value).expect("both types come from one definition")
}

pub(super) fn column_out(column: &Column) -> wire::Column {
    let parts = column.to_parts();
    wire::Column {
        data_type: recast(contract::DataType::from(column.data_type())),
        rows: column.len() as u32,
        pruned: column.is_pruned(),
        validity: parts.validity.into(),
        offsets: parts.offsets.into(),
        values: parts.values.into(),
    }
}

pub(super) fn columns_out(columns: &[Column]) -> Vec<wire::Column> {
    columns.iter().map(column_out).collect()
}

pub(super) fn buffer_out(buffer: &Buffer) -> wire::Buffer {
    wire::Buffer { rows: buffer.rows() as u32, columns: columns_out(buffer.columns()) }
}

pub(super) fn range_out(range: Range) -> wire::Range {
    let Range { start, end, exact, first_line, context, columns } = range;
    wire::Range { start, end, exact, first_line, context: context.into(), columns: columns_out(&columns) }
}

pub(super) fn range_in(range: wire::Range) -> Checked<Range> {
    let wire::Range { start, end, exact, first_line, context, columns } = range;
    Ok(Range { start, end, exact, first_line, context: context.into(), columns: columns_in(columns)? })
}

fn malformed(reason: String) -> Box<Error> {
    Error::contract(format!("the plugin sent a malformed buffer: {reason}"))
}

pub(super) fn column_in(column: wire::Column) -> Checked<Column> {
    let data_type = DataType::from(recast::<contract::DataType>(column.data_type)).checked().map_err(malformed)?;
    if column.pruned {
        return Ok(Column::pruned(data_type, column.rows as usize));
    }
    let parts =
        Parts { validity: column.validity.into(), offsets: column.offsets.into(), values: column.values.into() };
    Column::from_parts(data_type, column.rows as usize, parts).map_err(malformed)
}

pub(super) fn columns_in(columns: Vec<wire::Column>) -> Checked<Vec<Column>> {
    columns.into_iter().map(column_in).collect()
}

pub(super) fn buffer_in(buffer: wire::Buffer) -> Checked<Buffer> {
    match buffer.columns.iter().find(|column| column.rows != buffer.rows) {
        Some(column) => Err(malformed(format!("it has {} rows, and a column of {}", buffer.rows, column.rows))),
        None => Ok(Buffer::new(buffer.rows as usize, columns_in(buffer.columns)?)),
    }
}

pub(super) fn rowset_out(rowset: &Rowset) -> wire::Rowset {
    wire::Rowset { fields: recast(&rowset.fields), buffer: buffer_out(&rowset.buffer) }
}

pub(super) fn rowset_in(rowset: wire::Rowset) -> Checked<Rowset> {
    Ok(Rowset { fields: recast(rowset.fields), buffer: buffer_in(rowset.buffer)? })
}

pub(super) fn outcome_in(outcome: wire::Outcome) -> Checked<Outcome> {
    let selection = |selection| match selection {
        wire::Selection::All => Selection::All,
        wire::Selection::Rows(rows) => rows.into(),
    };
    Ok(Outcome {
        computed: buffer_in(outcome.computed)?,
        selections: outcome.selections.into_iter().map(selection).collect(),
        dropped: selection(outcome.dropped),
        errors: outcome.errors.into_iter().map(recast).collect(),
    })
}

pub(super) fn batches_in(batches: Vec<wire::Batch>) -> Checked<Vec<Batch>> {
    let batch = |wire::Batch { output, buffer, errors, file, lines, skipped }| {
        let (errors, lines) = (errors.into_iter().map(recast).collect(), Column::from_vec(DataType::UInt64, lines));
        Ok(Batch { output, buffer: buffer_in(buffer)?, errors, file, lines, skipped })
    };
    batches.into_iter().map(batch).collect()
}
