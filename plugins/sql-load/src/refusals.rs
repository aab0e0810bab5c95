//! Writes the rows that the database takes, and rejects each of the others with its reason.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::Sieve;

use crate::binding::{Binding, Fitted};

/// Rows that a write left out on purpose, by their place in what it was given.
pub type LeftOut = Vec<(usize, Error)>;

pub struct Writer {
    sieve: Sieve,
    /// Positions among the bindings. In each run of rows, such a column is NULL throughout or nowhere.
    pub defaulted: Vec<usize>,
}

impl Writer {
    pub fn new(plan: &Plan) -> Self {
        Self { sieve: Sieve::new(!plan.is_attached("error")), defaulted: Vec::new() }
    }

    /// Fits the rows and calls `write`, which is all or nothing, for runs of them. The bindings at the positions
    /// `required` must not be NULL.
    pub fn write(
        &mut self,
        rows: &mut Rows,
        bindings: &[Binding],
        required: impl IntoIterator<Item = usize>,
        mut write: impl FnMut(&Buffer) -> Result<LeftOut>,
    ) -> Result<()> {
        let mut fitted = Fitted::new(bindings, rows);
        for position in required {
            let name = &bindings[position].feed.input_name;
            for row in fitted.remove_nulls(position) {
                let error =
                    Error::new("sql.null_key", format!("`{name}` is NULL, so the row has no place in the table"));
                leave_out(rows, row as usize, error.column(name))?;
            }
        }
        let (values, origins) = fitted.finish();
        let mut left_out = LeftOut::new();
        for (values, origins) in self.by_nulls(values, origins) {
            let in_input = |(row, error): (usize, Error)| (origins[row] as usize, error);
            let refused = self.sieve.sift(values.rows(), |run| {
                let errors =
                    if run.len() == values.rows() { write(&values) } else { write(&values.slice(run.clone())) }?;
                left_out.extend(errors.into_iter().map(|(row, error)| in_input((run.start + row, error))));
                Ok(())
            })?;
            left_out.extend(refused.into_iter().map(in_input));
        }
        left_out.sort_by_key(|(row, _)| *row);
        left_out.into_iter().try_for_each(|(row, error)| leave_out(rows, row, error))
    }

    /// Parts the rows, with their origins, by which of the `defaulted` columns are NULL.
    fn by_nulls(&self, values: Buffer, origins: Vec<u32>) -> Vec<(Buffer, Vec<u32>)> {
        let masks: Vec<_> =
            self.defaulted.iter().filter_map(|position| values.columns()[*position].validity()).collect();
        if masks.is_empty() {
            return vec![(values, origins)];
        }
        let mut groups = vec![(0..values.rows() as u32).collect::<Vec<_>>()];
        for valid in masks {
            let halves = |group: Vec<u32>| {
                <[Vec<u32>; 2]>::from(group.into_iter().partition::<Vec<_>, _>(|row| valid.get(*row as usize)))
            };
            groups = groups.into_iter().flat_map(halves).filter(|group| !group.is_empty()).collect();
        }
        let origins_of = |group: &[u32]| group.iter().map(|row| origins[*row as usize]).collect();
        groups.iter().map(|group| (values.take(group), origins_of(group))).collect()
    }
}

/// `ignore` promises that a row goes on. This one cannot, so there it fails the flow and is not lost.
fn leave_out(rows: &mut Rows, row: usize, error: Error) -> Result<()> {
    if rows.ignores(&error) {
        return Err(
            error.help("`ignore` cannot put this row in the table; use `on_error: redirect` to go on without it")
        );
    }
    rows.reject(row, error);
    Ok(())
}
