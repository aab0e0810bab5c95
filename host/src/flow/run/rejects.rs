//! Settling rows' errors by the node's dispositions, and making its error output.

use penstock_columns::{Buffer, Column, ColumnBuilder, DataType, TextBuilder, Value};
use penstock_contract::RowError;

use super::chunk::{Chunk, Origin, kept};
use super::stage::Stage;
use crate::RejectReport;
use crate::diagnostic::{Problem, problem};
use crate::flow::graph::Role;
use crate::package::{Disposition, MaxRejects};

/// The bad rows of one buffer, in order, each once.
#[derive(Default)]
pub(super) struct Verdicts {
    pub redirected: Vec<RowError>,
    pub ignored: Vec<u32>,
}

/// Fails on the first row that has an error set to `fail`. Otherwise `redirect` outweighs `ignore`.
/// Without `can_redirect` the rows are not of the error output's shape, and `redirect` fails too.
pub(super) fn settle(
    stage: &Stage<'_>,
    chunk: &Chunk,
    mut errors: Vec<RowError>,
    can_redirect: bool,
) -> Result<Verdicts, Problem> {
    let spec = &stage.node.code.spec;
    if errors.iter().any(|error| error.row as usize >= chunk.rows()) {
        return Err(stage.node.code.fault("the component rejected a row that is not in the buffer"));
    }
    let disposition = |error: &RowError| match error.error.truncation {
        true => spec.on_truncation.of(error.error.column.as_deref()),
        false => spec.on_error.of(error.error.column.as_deref()),
    };
    errors.sort_by_key(|error| error.row);
    let mut verdicts = Verdicts::default();
    for row in errors.chunk_by(|a, b| a.row == b.row) {
        let with = |wanted: Disposition| row.iter().find(|error| disposition(error) == wanted);
        match (with(Disposition::Fail), with(Disposition::Redirect)) {
            (Some(error), _) if can_redirect => return Err(row_problem(stage, chunk, error).also(way_out(error))),
            (Some(error), _) => return Err(row_problem(stage, chunk, error)),
            (None, Some(error)) if !can_redirect => return Err(row_problem(stage, chunk, error)),
            (None, Some(error)) => verdicts
                .redirected
                .push(RowError { raw: row.iter().find_map(|error| error.raw.clone()), ..error.clone() }),
            (None, None) => verdicts.ignored.push(row[0].row),
        }
    }
    stage.counts.ignored.add(verdicts.ignored.len());
    if !verdicts.redirected.is_empty() {
        note_reasons(stage, chunk, &verdicts.redirected);
        stage.counts.rejected.add(verdicts.redirected.len());
    }
    Ok(verdicts)
}

fn note_reasons(stage: &Stage<'_>, chunk: &Chunk, errors: &[RowError]) {
    let mut reasons = stage.rejects.lock();
    for own in errors {
        match reasons.iter().position(|known| known.is_of(&own.error.code, own.error.column.as_deref())) {
            Some(position) => reasons[position].rows += 1,
            None if reasons.len() < RejectReport::MOST => {
                reasons.push(RejectReport { rows: 1, example: *row_problem(stage, chunk, own) });
            }
            None => {}
        }
    }
}

fn way_out(error: &RowError) -> &'static str {
    match error.error.truncation {
        true => "to set such rows aside use `on_truncation: redirect`, or `ignore` to cut the value",
        false => "to set such rows aside use `on_error: redirect`",
    }
}

fn row_problem(stage: &Stage<'_>, chunk: &Chunk, error: &RowError) -> Problem {
    let mut problem = stage.node.code.problem(error.error.clone());
    let (file, line) = chunk.origin.file_and_line(error.row as usize);
    if file.is_some() || line.is_some() {
        (problem.file, problem.line) = (file.map(str::to_owned), line);
    }
    problem
}

/// The failure, if the node has redirected more than it may. A share is judged only once `at_end`, so
/// that bad rows which happen to come first do not fail a good file.
pub(super) fn over_ceiling(stage: &Stage<'_>, at_end: bool) -> Option<Problem> {
    let (spec, rejected, rows) = (&stage.node.code.spec, stage.counts.rejected.get(), stage.counts.rows.get());
    let message = match spec.max_rejects? {
        MaxRejects::Rows(most) if rejected > most => {
            format!("more rows were rejected than the {most} that `max_rejects` allows")
        }
        MaxRejects::Percent(most) if at_end && rejected as f64 * 100.0 > most * rows as f64 => {
            format!("{rejected} of {rows} rows were rejected, more than the {most}% that `max_rejects` allows")
        }
        _ => return None,
    };
    let sample = stage.rejects.lock().first()?.example.clone();
    let mut failure = problem("flow.max_rejects", format!("{message}; in one of them, {}", sample.message));
    (failure.file, failure.line) = (sample.file, sample.line);
    (failure.column, failure.value) = (sample.column, sample.value);
    Some(
        failure
            .at(spec.usage.place_of("max_rejects"))
            .within(&stage.node.code.label)
            .help("correct the input, or raise `max_rejects`"),
    )
}

/// The redirected rows of `chunk`, as the node's error output has them.
pub(super) fn error_chunk(stage: &Stage<'_>, chunk: &Chunk, errors: &[RowError]) -> Chunk {
    let rows = Column::from_vec(DataType::UInt32, errors.iter().map(|error| error.row).collect());
    let origin = Origin::Picked(chunk.origin.clone(), rows.clone());
    let mut columns: Vec<Column> = if stage.node.role == Role::Source {
        let [file, line] = origin_columns(&origin, errors.len());
        vec![file, line, texts(errors.iter().map(|error| error.raw.as_deref()))]
    } else {
        let wanted = &stage.node.outputs[stage.node.error_output()].wanted;
        chunk
            .buffer
            .columns()
            .iter()
            .zip(wanted)
            .map(|(column, wanted)| kept(column, *wanted).take(rows.values()))
            .collect()
    };
    columns.push(texts(errors.iter().map(|error| Some(error.error.code.as_str()))));
    columns.push(texts(errors.iter().map(|error| error.error.column.as_deref())));
    columns.push(texts(errors.iter().map(|error| Some(error.error.message.as_str()))));
    Chunk { buffer: Buffer::new(errors.len(), columns), origin: origin.into() }
}

/// Each row's file and line.
pub(super) fn origin_columns(origin: &Origin, rows: usize) -> [Column; 2] {
    let mut lines = ColumnBuilder::new(DataType::Int64, rows);
    let files = texts((0..rows).map(|row| {
        let (file, line) = origin.file_and_line(row);
        lines.push(Value::from(line)).ok();
        file
    }));
    [files, lines.finish()]
}

fn texts<'a>(values: impl ExactSizeIterator<Item = Option<&'a str>>) -> Column {
    let mut builder = TextBuilder::with_capacity(values.len(), 0);
    for value in values {
        match value {
            Some(text) => builder.push(text),
            None => builder.push_null(),
        }
    }
    builder.finish()
}
