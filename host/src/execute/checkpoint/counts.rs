//! The row counts of work that is reported as one whole however often it is resumed: a run with `once`, and what ran elsewhere.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::journal::Record;
use super::{Checkpoint, Frame};
use crate::{NodeReport, TaskReport};

impl Frame {
    /// The outermost checkpoint, since a child's own goes when the child succeeds, and what `key` is there.
    fn place_of_counts(&self, key: &str) -> Option<(&Arc<Checkpoint>, String)> {
        let mut place = (self.package.checkpoint.get()?, key.to_owned());
        for caller in self.package.ancestry().filter_map(|package| package.caller.as_ref()) {
            let outer = caller.package.checkpoint.get().filter(|outer| !Arc::ptr_eq(outer, place.0));
            if let Some((outer, mark)) = outer.zip(caller.mark.as_ref()) {
                place = (outer, format!("{}/{}", mark.key, place.1).trim_end_matches('/').into());
            }
        }
        Some(place)
    }

    /// Keeps those of this flow, which is about to commit, if the checkpoint will outlast the run.
    pub(crate) fn record_own_counts(self: &Arc<Self>, report: impl FnOnce() -> TaskReport) {
        if self.place_of_counts("").is_some_and(|(checkpoint, _)| checkpoint.outlasts_success) {
            self.record_counts([(&*self.path, &report())]);
        }
    }

    /// Keeps those of these tasks, by their paths, as the work of this one.
    pub(in crate::execute) fn record_counts<'a>(
        self: &Arc<Self>,
        tasks: impl IntoIterator<Item = (&'a str, &'a TaskReport)>,
    ) {
        let Some((checkpoint, key)) = self.mark.as_ref().and_then(|mark| self.place_of_counts(&mark.key)) else {
            return;
        };
        let flows = tasks.into_iter().filter(|(_, task)| !task.nodes.is_empty());
        let tasks: BTreeMap<_, _> = flows.map(|(path, task)| (path.into(), counts_of(task))).collect();
        if !tasks.is_empty() {
            self.write(checkpoint, |_| vec![Record::Counted { key, tasks }]);
        }
    }

    /// Reports what was kept for `key` and all within it, which this run passes over.
    pub(super) fn recount(&self, key: &str) {
        let Some((checkpoint, key)) = self.place_of_counts(key) else { return };
        let mut counted = checkpoint.earlier.counted.lock();
        let within = if key.is_empty() { String::new() } else { format!("{key}/") };
        let inner = counted.range(within.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&within));
        let keys: Vec<String> = inner.cloned().chain([key]).collect();
        for (path, task) in keys.iter().filter_map(|key| counted.remove(key)).flatten() {
            // The frame's own task is counted by whoever passes over it.
            let resumed = u64::from(path != *self.path);
            self.package.shared.tally.add(&path, TaskReport { resumed, ..task });
        }
    }
}

/// Without times, and without the examples of rejects, which hold values from the rows.
fn counts_of(task: &TaskReport) -> TaskReport {
    let node = |node: &NodeReport| NodeReport { busy_ms: 0.0, spilled_bytes: 0, rejects: Vec::new(), ..node.clone() };
    let (nodes, paths) = (task.nodes.iter().map(node).collect(), task.paths.clone());
    TaskReport { nodes, paths, ..TaskReport::new(task.result) }
}
