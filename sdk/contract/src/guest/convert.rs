//! Messages that hold columns, to and from the lists that cross the sandbox's wall.

use penstock_columns::{Buffer, Column, Parts};

use crate::wit::penstock::plugin::types as wire;
use crate::{Batch, Outcome, Range, Rowset, Selection};

pub(super) fn column_in(column: wire::Column) -> Column {
    let (data_type, rows) = (column.data_type.into(), column.rows as usize);
    if column.pruned {
        return Column::pruned(data_type, rows);
    }
    let parts =
        Parts { validity: column.validity.into(), offsets: column.offsets.into(), values: column.values.into() };
    #[allow(unsafe_code)]
    // SAFETY: the host sends only the buffers of a `Column`, and a guest has no choice but to trust it.
    unsafe { Column::from_trusted_parts(data_type, rows, parts) }.expect("the host sends well-formed columns")
}

pub(super) fn column_out(column: Column) -> wire::Column {
    let parts = column.to_parts();
    wire::Column {
        data_type: column.data_type().into(),
        rows: column.len() as u32,
        pruned: column.is_pruned(),
        validity: parts.validity.into(),
        offsets: parts.offsets.into(),
        values: parts.values.into(),
    }
}

pub(super) fn columns_in(columns: Vec<wire::Column>) -> Vec<Column> {
    columns.into_iter().map(column_in).collect()
}

pub(super) fn columns_out(columns: Vec<Column>) -> Vec<wire::Column> {
    columns.into_iter().map(column_out).collect()
}

pub(super) fn buffer_in(buffer: wire::Buffer) -> Buffer {
    Buffer::new(buffer.rows as usize, columns_in(buffer.columns))
}

pub(super) fn buffer_out(buffer: Buffer) -> wire::Buffer {
    wire::Buffer { rows: buffer.rows() as u32, columns: columns_out(buffer.into_columns()) }
}

pub(super) fn rowset_in(rowset: wire::Rowset) -> Rowset {
    Rowset { fields: rowset.fields, buffer: buffer_in(rowset.buffer) }
}

pub(super) fn rowset_out(rowset: Rowset) -> wire::Rowset {
    wire::Rowset { fields: rowset.fields, buffer: buffer_out(rowset.buffer) }
}

pub(super) fn outcome_out(outcome: Outcome) -> wire::Outcome {
    let selection = |selection| match selection {
        Selection::All => wire::Selection::All,
        Selection::Rows(rows) => wire::Selection::Rows(rows.values().to_vec()),
    };
    wire::Outcome {
        computed: buffer_out(outcome.computed),
        selections: outcome.selections.into_iter().map(selection).collect(),
        dropped: selection(outcome.dropped),
        errors: outcome.errors,
    }
}

pub(super) fn batch_out(batch: Batch) -> wire::Batch {
    let Batch { output, buffer, errors, file, lines, skipped } = batch;
    wire::Batch { output, buffer: buffer_out(buffer), errors, file, lines: lines.values().to_vec(), skipped }
}

pub(super) fn range_in(range: wire::Range) -> Range {
    let wire::Range { start, end, exact, first_line, context, columns } = range;
    Range { start, end, exact, first_line, context: context.into(), columns: columns_in(columns) }
}

pub(super) fn range_out(range: Range) -> wire::Range {
    let Range { start, end, exact, first_line, context, columns } = range;
    wire::Range { start, end, exact, first_line, context: context.into(), columns: columns_out(columns) }
}
