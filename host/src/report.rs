//! What a run did. Serialised, this is the file of `--report`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Success,
    Failure,
    Cancelled,
    /// A task that did not start, because its constraints were not met or the run was stopped.
    Skipped,
    Disabled,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub penstock_report: u32,
    pub package: String,
    pub status: Status,
    pub duration_ms: f64,
    /// The package's own variables, in canonical text; `None` for NULL.
    pub variables: BTreeMap<String, Option<String>>,
    /// By path: `container/task`.
    pub tasks: BTreeMap<String, TaskReport>,
    /// The first thousand, forgiven ones too.
    pub errors: Vec<Diagnostic>,
}

impl Report {
    pub(crate) const FORMAT: u32 = 1;

    pub(crate) fn new(package: &str, status: Status) -> Self {
        let (variables, tasks, errors) = Default::default();
        Self {
            penstock_report: Self::FORMAT,
            package: package.into(),
            status,
            duration_ms: 0.0,
            variables,
            tasks,
            errors,
        }
    }

    /// The report of a run that could not start.
    pub fn refused(package: &str, errors: &crate::Diagnostics) -> Self {
        Self { errors: errors.iter().cloned().collect(), ..Self::new(package, Status::Failure) }
    }
}

/// For a task in a loop, the sum of its runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskReport {
    /// The worst of its runs.
    pub result: Status,
    pub runs: u64,
    pub failures: u64,
    /// How often it was passed over because a checkpoint had it finished.
    pub resumed: u64,
    pub duration_ms: f64,
    /// Upstream first.
    pub nodes: Vec<NodeReport>,
    pub paths: Vec<PathReport>,
}

impl TaskReport {
    pub(crate) fn new(result: Status) -> Self {
        Self { result, runs: 0, failures: 0, resumed: 0, duration_ms: 0.0, nodes: Vec::new(), paths: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeReport {
    pub name: String,
    /// Rows that came in or, for a source, were read; rejected ones included.
    pub rows: u64,
    /// Sent to the error output.
    pub rejected: u64,
    /// Let through with an error or a truncation.
    pub ignored: u64,
    /// Left out by the component on purpose.
    pub dropped: u64,
    /// Blank records that a source passed over.
    pub skipped: u64,
    /// Written to temporary files for want of memory, by the component or while rows waited for it.
    pub spilled_bytes: u64,
    /// Time in the component, added up over the threads.
    pub busy_ms: f64,
    /// Why rows were rejected: the first twenty kinds of reason.
    pub rejects: Vec<RejectReport>,
}

/// A node's rejected rows that have one code and one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RejectReport {
    pub rows: u64,
    /// The error of one of them.
    pub example: Diagnostic,
}

impl RejectReport {
    pub(crate) const MOST: usize = 20;

    pub(crate) fn is_of(&self, code: &str, column: Option<&str>) -> bool {
        self.example.code == code && self.example.column.as_deref() == column
    }

    pub(crate) fn add_to(self, all: &mut Vec<Self>) {
        match all.iter().position(|known| known.is_of(&self.example.code, self.example.column.as_deref())) {
            Some(position) => all[position].rows += self.rows,
            None => all.extend((all.len() < Self::MOST).then_some(self)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PathReport {
    /// `node.output`.
    pub from: String,
    /// The node that reads it; `None` if its rows are counted and dropped.
    pub to: Option<String>,
    pub rows: u64,
}

pub(crate) fn milliseconds(duration: std::time::Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
