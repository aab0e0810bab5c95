//! Data profiles: of a query's rows as a task, and of a flow's as a destination.

mod components;
mod page;
mod profile;
mod profiler;

penstock_sdk::export_plugin!(components::ProfileDestination, components::ProfileTask);
