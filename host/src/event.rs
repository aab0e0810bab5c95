use std::sync::Arc;

use crate::{Diagnostic, TaskReport};

/// Something that happened in a run. Events come from any thread, as they happen, with secrets masked.
///
/// `task` is a path, as in the report, and `item` says which item of the loops around it this is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    #[non_exhaustive]
    TaskStarted { task: &'a str, item: Option<&'a str> },
    /// The report is of this run of the task alone.
    #[non_exhaustive]
    TaskFinished { task: &'a str, item: Option<&'a str>, report: &'a TaskReport },
    /// One buffer went down a path.
    #[non_exhaustive]
    RowsSent {
        task: &'a str,
        /// The node, and its output.
        from: (&'a str, &'a str),
        /// The node, and its input; `None` for an output that nothing reads.
        to: Option<(&'a str, &'a str)>,
        rows: u64,
    },
    /// `object` is what the task is working on, such as a file.
    #[non_exhaustive]
    Progress { task: &'a str, object: &'a str, done: u64, total: Option<u64> },
    #[non_exhaustive]
    Information { component: &'a str, message: &'a str },
    /// An error or a warning.
    Diagnostic(&'a Diagnostic),
}

pub(crate) type Listener = Arc<dyn Fn(Event<'_>) + Send + Sync>;
