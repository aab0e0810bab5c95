//! Reads Arrow IPC files a few rows of a few columns at a time.
//!
//! arrow-rs reads whole record batches and trusts the sizes that they state, so this walks the layout
//! itself and leaves flatbuffers, decompression and conversion to the libraries.

mod batch;
mod decode;
mod file;
mod inflate;
mod reader;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

pub use self::file::{VERSION, VERSION_KEY};
pub use self::reader::Reader;

/// Bytes that can be read in any order.
pub trait ReadAt: Send {
    /// `None` for a stream.
    fn size(&self) -> Option<u64>;

    /// Fewer bytes than asked for means the end.
    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes>;
}

impl ReadAt for InputFile {
    fn size(&self) -> Option<u64> {
        InputFile::size(self)
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        InputFile::read_at(self, offset, length)
    }
}

/// Checks the stated size against the file's before any memory is taken for it.
fn read_exactly(input: &dyn ReadAt, offset: u64, length: u64) -> Result<Bytes> {
    let past_end = || damaged("it ends before its contents do");
    let is_inside = offset.checked_add(length).is_some_and(|end| Some(end) <= input.size());
    let length = usize::try_from(length).ok().filter(|_| is_inside).ok_or_else(past_end)?;
    let bytes = if length == 0 { Bytes::new() } else { input.read_at(offset, length)? };
    if bytes.len() == length { Ok(bytes) } else { Err(past_end()) }
}

fn damaged(reason: impl Display) -> Error {
    // The flatbuffers verifier adds a trace of its own tables.
    let reason = reason.to_string();
    Error::new("raw.damaged", format!("the file is damaged: {}", reason.lines().next().unwrap_or_default()))
        .help("write or copy it again")
}

fn unsupported(reason: impl Into<String>) -> Error {
    Error::new("raw.unsupported", reason)
}

/// A size or position from the file's metadata.
fn unsigned(stated: i64) -> Result<u64> {
    u64::try_from(stated).map_err(|_| damaged("it states a negative size"))
}
