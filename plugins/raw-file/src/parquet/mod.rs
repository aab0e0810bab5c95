//! Parquet, through the `parquet` crate.

mod destination;
mod input;
mod reader;

pub use self::destination::ParquetDestination;
pub use self::reader::Reader;

/// In the file's metadata. It rises when a release writes what earlier ones would misread.
const VERSION_KEY: &str = "penstock.format_version";
const VERSION: u32 = 1;
