//! Penstock's XML task and XPath enumerator.

penstock_sdk::export_plugin!();
