//! Checking what a component returned: its columns against its plan, and that no row went missing.

use penstock_columns::{Bitmap, Buffer, Column, DataType};
use penstock_contract::{Field, Outcome, Selection};

use super::rejects::Verdicts;
use super::stage::Stage;
use crate::diagnostic::Problem;

/// `fields` has each planned column, and whether its values are needed.
pub(super) fn check_columns<'a>(
    stage: &Stage<'_>,
    buffer: &Buffer,
    fields: impl ExactSizeIterator<Item = (&'a Field, bool)>,
) -> Result<(), Problem> {
    let code = &stage.node.code;
    let malformed = |reason: String| code.fault(format!("the component sent a malformed buffer: {reason}"));
    if buffer.columns().len() != fields.len() {
        return Err(malformed(format!("it has {} columns, and the plan has {}", buffer.columns().len(), fields.len())));
    }
    for (column, (field, needed)) in buffer.columns().iter().zip(fields) {
        let planned = DataType::from(field.data_type);
        if column.data_type() != planned {
            return Err(malformed(format!("`{}` is {}, and the plan says {planned}", field.name, column.data_type())));
        }
        if needed && column.is_pruned() {
            return Err(malformed(format!("`{}` is pruned, and something reads it", field.name)));
        }
        if code.is_loaded() {
            column.check_values().map_err(|reason| malformed(format!("in `{}`, {reason}", field.name)))?;
        }
    }
    Ok(())
}

/// The rows that each output of a synchronous transform gets, once it is certain that every row was
/// sent on, rejected or dropped on purpose.
pub(super) fn routes(
    stage: &Stage<'_>,
    rows: usize,
    outcome: &Outcome,
    verdicts: &Verdicts,
) -> Result<Vec<Selection>, Problem> {
    let code = &stage.node.code;
    let selections = &outcome.selections;
    if selections.len() != stage.node.plan.outputs.len()
        || !selections.iter().chain([&outcome.dropped]).all(|selection| is_sound(selection, rows))
    {
        return Err(code.fault(
            "the component sent a malformed buffer: its row numbers must ascend within it, in one list for each output",
        ));
    }
    let has_errors = !verdicts.redirected.is_empty() || !verdicts.ignored.is_empty();
    if !has_errors && selections.iter().any(|selection| matches!(selection, Selection::All)) {
        return Ok(selections.clone());
    }
    let mut settled = vec![false; rows];
    selections.iter().for_each(|selection| mark(&mut settled, selection));
    verdicts.redirected.iter().for_each(|error| settled[error.row as usize] = true);
    let unsent = count_unsettled(&settled);
    mark(&mut settled, &outcome.dropped);
    let undropped = count_unsettled(&settled);
    stage.counts.dropped.add(unsent - undropped);
    let strays: Vec<u32> = verdicts.ignored.iter().copied().filter(|row| !settled[*row as usize]).collect();
    if undropped > strays.len() {
        let lost = undropped - strays.len();
        let mut problem = code
            .fault(format!("{lost} of a buffer's {rows} rows were neither sent to an output, rejected nor discarded"));
        problem.code = "flow.rows_lost".into();
        return Err(problem);
    }
    if !has_errors {
        return Ok(selections.clone());
    }
    let amend = |(output, selection): (usize, &Selection)| {
        let mut chosen = vec![false; rows];
        mark(&mut chosen, selection);
        strays.iter().filter(|_| output == 0).for_each(|row| chosen[*row as usize] = true);
        verdicts.redirected.iter().for_each(|error| chosen[error.row as usize] = false);
        Selection::from(Bitmap::from_fn(rows, |row| chosen[row]).ones())
    };
    Ok(selections.iter().enumerate().map(amend).collect())
}

/// The rows that are not redirected, as a `uint32` column.
pub(super) fn survivors(rows: usize, verdicts: &Verdicts) -> Column {
    let mut kept = Bitmap::filled(rows, true);
    verdicts.redirected.iter().for_each(|error| kept.set(error.row as usize, false));
    Column::from_vec(DataType::UInt32, kept.ones())
}

fn is_sound(selection: &Selection, rows: usize) -> bool {
    let Selection::Rows(column) = selection else { return true };
    if column.data_type() != DataType::UInt32 || column.is_pruned() {
        return false;
    }
    let listed = column.values::<u32>();
    listed.iter().zip(listed.iter().skip(1)).fold(true, |ascending, (a, b)| ascending & (a < b))
        && listed.last().is_none_or(|last| (*last as usize) < rows)
}

fn mark(marks: &mut [bool], selection: &Selection) {
    match selection {
        Selection::All => marks.fill(true),
        Selection::Rows(rows) => {
            // Eight at a time, since the loop's own steps would take as long as the stores.
            let (eights, rest) = rows.values::<u32>().as_chunks::<8>();
            eights.iter().for_each(|rows| rows.iter().for_each(|row| marks[*row as usize] = true));
            rest.iter().for_each(|row| marks[*row as usize] = true);
        }
    }
}

fn count_unsettled(settled: &[bool]) -> usize {
    // Sums of bytes vectorise, and 255 of them cannot overflow one.
    settled.chunks(255).map(|chunk| usize::from(chunk.iter().map(|settled| u8::from(!settled)).sum::<u8>())).sum()
}
