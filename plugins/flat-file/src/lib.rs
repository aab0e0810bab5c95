//! Delimited and fixed-width text files.

mod bulk;
mod connection;
mod destination;
mod encoding;
mod guess;
mod options;
mod read;
mod source;

penstock_sdk::export_plugin!(
    source::FlatFileSource,
    destination::FlatFileDestination,
    connection::FlatFileConnection,
    bulk::BulkInsert
);
