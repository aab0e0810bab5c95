//! Sends each row where its match, or its lack of one, says.

use penstock_sdk::columns::{Bitmap, NO_ROW};
use penstock_sdk::prelude::*;

use crate::criteria::Criteria;
use crate::index::Answer;
use crate::properties::OnNoMatch;

pub struct Router {
    output: OutputId,
    /// `None` when nothing reads it.
    no_match: Option<OutputId>,
    on_no_match: OnNoMatch,
}

impl Router {
    pub fn plan(on_no_match: Option<OnNoMatch>, plan: &mut Plan) -> Result<Self> {
        let is_attached = plan.is_attached("no_match");
        if is_attached && on_no_match == Some(OnNoMatch::Fail) {
            let message = "`on_no_match` is `fail`, so no row would reach the node that reads `no_match`";
            plan.report(Error::invalid("on_no_match", message).help("remove `on_no_match` to send the rows there"));
        }
        let output = plan.output("output");
        let fields = plan.fields().to_vec();
        let no_match = plan.output_of("no_match", fields.iter().map(|field| (&*field.name, &*field.name)))?;
        Ok(Self {
            output,
            no_match: is_attached.then_some(no_match),
            on_no_match: on_no_match.unwrap_or(if is_attached { OnNoMatch::Drop } else { OnNoMatch::Fail }),
        })
    }

    pub fn route(&self, criteria: &Criteria, probe: &Buffer, Answer { added, found, errors }: Answer, rows: &mut Rows) {
        criteria.added.iter().zip(added).for_each(|((_, new), values)| rows.set_column(*new, values));
        if !found.contains(&NO_ROW) {
            return rows.send_all(self.output);
        }
        let matched = Bitmap::from_fn(found.len(), |row| found[row] != NO_ROW);
        match self.on_no_match {
            OnNoMatch::Keep => rows.send_all(self.output),
            OnNoMatch::Fail | OnNoMatch::Drop => rows.send(self.output, matched.ones()),
        }
        let mut missed = matched.inverted();
        errors.iter().for_each(|(row, _)| missed.set(*row as usize, false));
        let (missed, mut errors) = (missed.ones(), errors);
        match (self.no_match, self.on_no_match) {
            (Some(no_match), _) => rows.send(no_match, missed),
            (None, OnNoMatch::Keep) => {}
            (None, OnNoMatch::Drop) => rows.discard(&missed),
            (None, OnNoMatch::Fail) => {
                errors.extend(missed.iter().map(|row| (*row, miss(criteria, probe, *row as usize))))
            }
        }
        errors.sort_by_key(|(row, _)| *row);
        errors.into_iter().for_each(|(row, error)| rows.reject(row as usize, error));
    }
}

fn miss(criteria: &Criteria, probe: &Buffer, row: usize) -> Error {
    let help = if !criteria.match_nulls && criteria.has_null_key(probe, row) {
        "a NULL key matches nothing unless `match_nulls` is true; or set `on_no_match` to `keep` or `drop`"
    } else {
        "set `on_no_match` to `keep` or `drop`, or attach a node to the `no_match` output"
    };
    let message = format!("no reference row matches {}", criteria.describe_input(probe, row));
    Error::new("lookup.no_match", message).column(&criteria.probed[0].0).help(help)
}
