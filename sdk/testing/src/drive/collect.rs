//! Checks what a component returns as the host does, and keeps the rows of each output.

use penstock_contract::{self as contract, Batch, ColumnSource, Error, Kind, Outcome, Plan, RowError, Selection};
use penstock_sdk::Rowset;
use penstock_sdk::prelude::{Buffer, Column, DataType, Field, Map, Value};

use crate::table::{self, texts};
use crate::{Checked, Harness};

/// An output's columns, and its rows so far.
type Growing = (Vec<Field>, Vec<Buffer>);

pub struct Collected {
    outputs: Vec<(String, Growing)>,
    /// `None` for a kind that has no error output.
    rejected: Option<Growing>,
    is_source: bool,
    ignores_errors: bool,
    pub discarded: usize,
    /// Of `prime_output`.
    pub calls: usize,
}

impl Collected {
    pub fn new(harness: &Harness, plan: &Plan) -> Self {
        let output = |output: &contract::OutputPlan| {
            (output.name.clone(), (output.columns.iter().map(|column| (&column.field).into()).collect(), Vec::new()))
        };
        let text = |name: &str| Field::new(name, DataType::STRING);
        let leading = match harness.info.kind {
            Kind::Source => {
                Some(vec![text("error_file"), Field::new("error_line", DataType::Int64), text("error_raw")])
            }
            Kind::Transform | Kind::Destination => harness.inputs.first().map(|(_, rows)| rows.fields.clone()),
            _ => None,
        };
        let reasons = ["error_code", "error_column", "error_reason"].map(text);
        Self {
            outputs: plan.outputs.iter().map(output).collect(),
            rejected: leading.map(|leading| (leading.into_iter().chain(reasons).collect(), Vec::new())),
            is_source: harness.info.kind == Kind::Source,
            ignores_errors: !harness.request.ignored.is_empty(),
            discarded: 0,
            calls: 0,
        }
    }

    pub fn into_outputs(self) -> Map<Rowset> {
        let all = self.outputs.into_iter().chain(self.rejected.map(|rows| ("error".into(), rows)));
        all.map(|(name, (fields, buffers))| (name, table::join(fields, buffers))).collect()
    }

    /// Each bad row's first error, in order.
    fn first_errors(rows: usize, mut errors: Vec<RowError>) -> Checked<Vec<RowError>> {
        if errors.iter().any(|error| error.row as usize >= rows) {
            return Err(Error::contract("the component rejected a row that is not in the buffer"));
        }
        errors.sort_by_key(|error| error.row);
        errors.dedup_by(|later, first| {
            let is_same = later.row == first.row;
            if is_same && first.raw.is_none() {
                first.raw = later.raw.take();
            }
            is_same
        });
        Ok(errors)
    }

    /// `leading` has the error output's first columns, unless these rows are not of its shape and so fail the flow.
    fn redirect(&mut self, leading: Option<Vec<Column>>, errors: &[RowError]) -> Checked<()> {
        let Some(first) = errors.first().filter(|_| !self.ignores_errors) else { return Ok(()) };
        let (mut columns, (_, buffers)) = leading.zip(self.rejected.as_mut()).ok_or_else(|| first.error.clone())?;
        columns.push(texts(errors.iter().map(|bad| Some(bad.error.code.as_str()))));
        columns.push(texts(errors.iter().map(|bad| bad.error.column.as_deref())));
        columns.push(texts(errors.iter().map(|bad| Some(bad.error.message.as_str()))));
        buffers.push(Buffer::new(errors.len(), columns));
        Ok(())
    }

    /// Settles the errors of an input's buffer, and returns the rows that have one.
    pub fn settle(&mut self, input: usize, rows: &Buffer, errors: Vec<RowError>) -> Checked<Vec<u32>> {
        let errors = Self::first_errors(rows.rows(), errors)?;
        let bad: Vec<_> = errors.iter().map(|error| error.row).collect();
        self.redirect((input == 0).then(|| rows.take(&bad).into_columns()), &errors).map(|()| bad)
    }

    /// Takes rows that the component made. Their lines count from `base`.
    pub fn admit(&mut self, plan: &Plan, batch: Batch, base: u64) -> Checked<()> {
        let Batch { output, buffer, errors, file, lines, .. } = batch;
        check_columns(&buffer, plan.outputs[output as usize].columns.iter().map(|column| &column.field))?;
        if !lines.is_empty() && lines.len() != buffer.rows() {
            return Err(malformed(format!("it has {} rows and {} line numbers", buffer.rows(), lines.len())));
        }
        let errors = Self::first_errors(buffer.rows(), errors)?;
        let line = |bad: &RowError| lines.values::<u64>().get(bad.row as usize).map(|line| line.saturating_add(base));
        let origin = [
            texts(errors.iter().map(|_| file.as_deref())),
            Column::from_values(DataType::Int64, errors.iter().map(|bad| Value::from(line(bad))))
                .map_err(|misfit| malformed(misfit.to_string()))?,
            texts(errors.iter().map(|bad| bad.raw.as_deref())),
        ];
        self.redirect(self.is_source.then(|| origin.into()), &errors)?;
        let is_kept = |row: &u32| self.ignores_errors || errors.binary_search_by_key(row, |bad| bad.row).is_err();
        let kept = buffer.take(&(0..buffer.rows() as u32).filter(is_kept).collect::<Vec<_>>());
        self.outputs[output as usize].1.1.push(kept);
        Ok(())
    }

    /// Takes what a synchronous transform made of a buffer.
    pub fn route(&mut self, plan: &Plan, rows: &Buffer, outcome: Outcome) -> Checked<()> {
        check_columns(&outcome.computed, plan.computed.iter())?;
        let marks = |selection| marks(selection, rows.rows());
        let mut sent = outcome.selections.iter().map(marks).collect::<Checked<Vec<_>>>()?;
        let (dropped, bad) = (marks(&outcome.dropped)?, self.settle(0, rows, outcome.errors)?);
        for row in 0..rows.rows() {
            let is_bad = bad.binary_search(&(row as u32)).is_ok();
            if is_bad && !self.ignores_errors {
                sent.iter_mut().for_each(|output| output[row] = false);
            } else if sent.iter().any(|output| output[row]) {
                continue;
            } else if dropped[row] {
                self.discarded += 1;
            } else if is_bad {
                sent[0][row] = true;
            } else {
                let cells = &table::spell_rows(rows.columns(), rows.rows())[row];
                let message =
                    format!("this row was neither sent to an output, rejected nor discarded: {}", cells.join(" | "));
                return Err(Error::new("flow.rows_lost", message).help("call `send` or `discard`, or return an error"));
            }
        }
        for ((output, (_, (_, buffers))), sent) in plan.outputs.iter().zip(&mut self.outputs).zip(sent) {
            let column = |column: &contract::OutputColumn| match column.source {
                ColumnSource::Passed(field) => Ok(rows.columns()[field as usize].clone()),
                ColumnSource::Computed(index) => Ok(outcome.computed.columns()[index as usize].clone()),
                ColumnSource::Produced(_) => Err(Error::contract("a `Transform` declares an output with `produces`")),
            };
            let whole = Buffer::new(rows.rows(), output.columns.iter().map(column).collect::<Checked<_>>()?);
            buffers
                .push(whole.take(&(0..).zip(sent).filter_map(|(row, sent)| sent.then_some(row)).collect::<Vec<_>>()));
        }
        Ok(())
    }
}

fn malformed(reason: String) -> Box<Error> {
    Error::contract(format!("the component sent a malformed buffer: {reason}"))
}

fn marks(selection: &Selection, rows: usize) -> Checked<Vec<bool>> {
    let Selection::Rows(listed) = selection else { return Ok(vec![true; rows]) };
    let mut marks = vec![false; rows];
    for row in listed.values::<u32>() {
        *marks.get_mut(*row as usize).ok_or_else(|| malformed(format!("it has {rows} rows, and no row {row}")))? = true;
    }
    Ok(marks)
}

fn check_columns<'a>(buffer: &Buffer, fields: impl ExactSizeIterator<Item = &'a contract::Field>) -> Checked<()> {
    if buffer.columns().len() != fields.len() {
        return Err(malformed(format!("it has {} columns, and the plan has {}", buffer.columns().len(), fields.len())));
    }
    for (column, Field { name, data_type, .. }) in buffer.columns().iter().zip(fields.map(Field::from)) {
        if column.data_type() != data_type {
            return Err(malformed(format!("`{name}` is {}, and the plan says {data_type}", column.data_type())));
        }
        if column.is_pruned() {
            return Err(malformed(format!("`{name}` is pruned, and something reads it")));
        }
        column.check_values().map_err(|reason| malformed(format!("in `{name}`, {reason}")))?;
    }
    Ok(())
}
