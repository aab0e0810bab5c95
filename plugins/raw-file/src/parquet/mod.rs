//! Parquet, through the `parquet` crate.

mod chunk;
mod destination;
mod dictionary;
mod input;
mod reader;
mod runs;

pub use self::destination::ParquetDestination;
pub use self::reader::Reader;

/// In the file's metadata. It rises when a release writes what earlier ones would misread.
const VERSION_KEY: &str = "penstock.format_version";
const VERSION: u32 = 1;
