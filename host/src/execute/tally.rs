//! What the tasks have done so far, added up over their runs so that a long loop takes no more room.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::{Diagnostic, Report, Status, TaskReport};

const MOST_ERRORS: usize = 1000;

#[derive(Default)]
pub(crate) struct Tally {
    tasks: Mutex<BTreeMap<String, TaskReport>>,
    errors: Mutex<Vec<Diagnostic>>,
}

impl Tally {
    pub(super) fn note(&self, problem: &Diagnostic) {
        let mut errors = self.errors.lock();
        if !problem.is_warning && errors.len() < MOST_ERRORS {
            errors.push(problem.clone());
        }
    }

    pub(super) fn add(&self, path: &str, run: TaskReport) {
        let mut tasks = self.tasks.lock();
        let Some(total) = tasks.get_mut(path) else { return drop(tasks.insert(path.into(), run)) };
        let gravity = |status| {
            [Status::Skipped, Status::Disabled, Status::Success, Status::Cancelled]
                .iter()
                .position(|lesser| *lesser == status)
        };
        total.result = std::cmp::max_by_key(total.result, run.result, |status| gravity(*status).unwrap_or(usize::MAX));
        (total.runs, total.failures, total.resumed) =
            (total.runs + run.runs, total.failures + run.failures, total.resumed + run.resumed);
        total.duration_ms += run.duration_ms;
        merge(
            &mut total.paths,
            run.paths,
            |a, b| a.from == b.from && a.to == b.to,
            |total, path| total.rows += path.rows,
        );
        merge(
            &mut total.nodes,
            run.nodes,
            |a, b| a.name == b.name,
            |total, node| {
                total.rows += node.rows;
                total.rejected += node.rejected;
                total.ignored += node.ignored;
                total.dropped += node.dropped;
                total.skipped += node.skipped;
                total.spilled_bytes += node.spilled_bytes;
                total.busy_ms += node.busy_ms;
                node.rejects.into_iter().for_each(|rejects| rejects.add_to(&mut total.rejects));
            },
        );
    }

    pub fn fill(&self, report: Report) -> Report {
        Report {
            tasks: std::mem::take(&mut self.tasks.lock()),
            errors: std::mem::take(&mut self.errors.lock()),
            ..report
        }
    }
}

/// Nearly always both lists have the same entries in the same order.
fn merge<T>(totals: &mut Vec<T>, added: Vec<T>, same: impl Fn(&T, &T) -> bool, add: impl Fn(&mut T, T)) {
    for (usual, entry) in added.into_iter().enumerate() {
        let mut places = (usual..totals.len()).chain(0..usual.min(totals.len()));
        match places.find(|place| same(&totals[*place], &entry)) {
            Some(place) => add(&mut totals[place], entry),
            None => totals.push(entry),
        }
    }
}
