//! The data flow task: planned from a package's nodes, laid out as execution trees, then run.

mod commits;
mod confluence;
mod explain;
mod graph;
mod layout;
mod lineage;
mod plan;
mod portion;
mod prune;
mod run;
mod tap;

pub(crate) use explain::explain;
pub(crate) use lineage::outline;
pub(crate) use plan::{DEFAULT_MAX_BYTES, DEFAULT_MAX_ROWS, Planned, plan};
pub use portion::Portion;
pub(crate) use portion::plan_portion;
pub(crate) use run::run;
pub(crate) use tap::Tap;
