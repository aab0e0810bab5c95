//! The data flow task: planned from a package's nodes, laid out as execution trees, then run.

mod confluence;
mod explain;
mod graph;
mod layout;
mod plan;
mod prune;
mod run;

pub(crate) use explain::explain;
pub(crate) use plan::{DEFAULT_MAX_BYTES, DEFAULT_MAX_ROWS, Planned, plan};
pub(crate) use run::run;
