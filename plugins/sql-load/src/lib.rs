//! Components that write a flow's rows to a table.

mod binding;
mod destination;
mod dimension;
mod refusals;
mod staging;

penstock_sdk::export_plugin!(destination::SqlDestination, dimension::SlowlyChangingDimension);
