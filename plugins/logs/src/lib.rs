//! Penstock's log providers.

penstock_sdk::export_plugin!();
