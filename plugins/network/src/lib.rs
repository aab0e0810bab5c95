//! Penstock's HTTP, FTP, S3 and SMTP connections.

penstock_sdk::export_plugin!();
