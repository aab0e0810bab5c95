//! Penstock's HTTP and mail tasks.

penstock_sdk::export_plugin!();
