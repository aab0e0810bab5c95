//! Penstock's tasks and enumerators that work on variables, events and packages.

penstock_sdk::export_plugin!();
