use std::sync::Arc;

use crate::{Diagnostic, TaskReport};

/// Something that happened in a run. Events come from any thread, as they happen.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    #[non_exhaustive]
    TaskStarted { task: &'a str },
    #[non_exhaustive]
    TaskFinished { task: &'a str, report: &'a TaskReport },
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
    #[non_exhaustive]
    Information { component: &'a str, message: &'a str },
    /// An error or a warning.
    Diagnostic(&'a Diagnostic),
}

pub(crate) type Listener = Arc<dyn Fn(Event<'_>) + Send + Sync>;
