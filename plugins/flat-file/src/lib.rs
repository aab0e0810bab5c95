//! Delimited and fixed-width text files.

mod encoding;
mod options;
mod read;
mod source;

penstock_sdk::export_plugin!(source::FlatFileSource);
