//! Penstock's execute process task.

penstock_sdk::export_plugin!();
