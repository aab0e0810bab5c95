//! Finding and opening a source's files.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use penstock_sdk::prelude::*;

pub const READ_BYTES: usize = 256 << 10;

pub type Stream = Box<dyn Read + Send>;

/// At least one.
pub fn find(host: &Host, pattern: &str) -> Result<VecDeque<String>> {
    host.require_files(pattern).map(VecDeque::from).map_err(|error| error.property(["path"]))
}

pub fn open(host: &Host, path: &str) -> Result<Stream> {
    let file = host.open_file(path)?;
    Ok(if is_gzip(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

pub fn is_gzip(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".gz")
}

pub fn unreadable(cause: impl Display) -> Error {
    Error::new("file.damaged", format!("the file cannot be read: {cause}"))
}

pub fn empty() -> Error {
    Error::new("file.empty", "the file is empty").help("write or copy it again")
}

/// For a column that no record of a file has, since its name may be misspelt.
pub fn never_seen(path: &str, column: &str, records: u64) -> String {
    format!(
        "`{column}` is in none of the first {records} records of {path}, so it is NULL there; `penstock guess` lists what they have"
    )
}
