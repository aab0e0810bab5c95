//! The raw file source and destination. A raw file is an Arrow IPC file.

mod columns;
mod destination;
mod ipc;
mod source;

penstock_sdk::export_plugin!(source::RawFileSource, destination::RawFileDestination);
