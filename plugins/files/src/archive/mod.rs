//! Zip and gzip files.

mod names;
mod pack;
mod reader;
mod unpack;

pub use pack::Zip;
pub use unpack::Unzip;
