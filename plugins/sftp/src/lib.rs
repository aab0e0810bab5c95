//! Penstock's SFTP connection.

penstock_sdk::export_plugin!();
