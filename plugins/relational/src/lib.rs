//! The transforms that compare rows with one another. Each keeps within the run's memory limit.

mod aggregate;
mod distinct;
mod groups;
mod join;
mod keys;
mod pivot;
mod sort;
mod window;

penstock_sdk::export_plugin!(
    aggregate::Aggregate,
    distinct::Distinct,
    join::CrossJoin,
    join::HashJoin,
    join::MergeJoin,
    pivot::Pivot,
    sort::Sort,
    window::Window,
);
