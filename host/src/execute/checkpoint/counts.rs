//! The row counts of work that is reported as one whole however often it is resumed: a run with `once`, and what ran elsewhere.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Frame;
use super::journal::Record;
use crate::{NodeReport, TaskReport};

impl Frame {
    /// Keeps those of a flow that has succeeded, if the checkpoint will outlast the run.
    pub(in crate::execute) fn record_own_counts(self: &Arc<Self>, report: &TaskReport) {
        if self.checkpointed().is_some_and(|(checkpoint, _)| checkpoint.outlasts_success) {
            self.record_counts([(&*self.path, report)]);
        }
    }

    /// Keeps those of these tasks, by their paths, as the work of this one.
    pub(in crate::execute) fn record_counts<'a>(
        self: &Arc<Self>,
        tasks: impl IntoIterator<Item = (&'a str, &'a TaskReport)>,
    ) {
        let Some((checkpoint, mark)) = self.checkpointed() else { return };
        let flows = tasks.into_iter().filter(|(_, task)| !task.nodes.is_empty());
        let tasks: BTreeMap<_, _> = flows.map(|(path, task)| (path.into(), counts_of(task))).collect();
        if !tasks.is_empty() {
            self.write(checkpoint, |_| vec![Record::Counted { key: mark.key.clone(), tasks }]);
        }
    }

    /// Reports what was kept for `key` and all within it, which this run passes over.
    pub(super) fn recount(&self, key: &str) {
        let Some((checkpoint, _)) = self.checkpointed() else { return };
        let mut counted = checkpoint.earlier.counted.lock();
        let own = counted.remove(key);
        let within = if key.is_empty() { String::new() } else { format!("{key}/") };
        let keys = counted.range(within.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&within));
        let keys: Vec<String> = keys.cloned().collect();
        for (path, task) in own.into_iter().chain(keys.iter().filter_map(|key| counted.remove(key))).flatten() {
            // The frame's own task is counted as resumed by whoever passes over it.
            let resumed = u64::from(path != *self.path);
            self.package.shared.tally.add(&path, TaskReport { resumed, ..task });
        }
    }
}

/// Without times, and without the examples of rejects, which hold values from the rows.
fn counts_of(task: &TaskReport) -> TaskReport {
    let node = |node: &NodeReport| NodeReport { busy_ms: 0.0, spilled_bytes: 0, rejects: Vec::new(), ..node.clone() };
    TaskReport {
        nodes: task.nodes.iter().map(node).collect(),
        paths: task.paths.clone(),
        ..TaskReport::new(task.result)
    }
}
