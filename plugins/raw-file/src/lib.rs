//! Sources and destinations for the files that hold typed columns: raw files, which are Arrow IPC, and Parquet.

mod columns;
mod destination;
mod format;
mod ipc;
mod parquet;
mod source;

penstock_sdk::export_plugin!(
    source::FileSource<ipc::Reader>,
    destination::RawFileDestination,
    source::FileSource<parquet::Reader>,
    parquet::ParquetDestination,
);
