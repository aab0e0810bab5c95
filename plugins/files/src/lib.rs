//! Penstock's tasks, enumerators and connection for files, folders and archives.

penstock_sdk::export_plugin!();
