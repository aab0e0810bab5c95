//! The file that a destination writes.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

use crate::input::is_gzip;

pub struct Sink {
    file: OutputFile,
    gzip: Option<GzEncoder<Vec<u8>>>,
    /// What closes the document.
    tail: String,
}

impl Sink {
    pub fn create(host: &Host, path: &str, if_exists: IfExists, keep_on_failure: bool, tail: String) -> Result<Self> {
        if path.to_ascii_lowercase().ends_with(".zip") {
            return Err(Error::invalid("path", "a document is not written as a zip file")
                .help("name it `.gz`, or pack it with the `zip` task afterwards"));
        }
        let file = host
            .create_file(path, if_exists, Publish::keeping(keep_on_failure))
            .map_err(|error| error.property(["path"]))?;
        Ok(Self { file, gzip: is_gzip(path).then(|| GzEncoder::new(Vec::new(), Compression::default())), tail })
    }

    pub fn existing_size(&self) -> u64 {
        self.file.existing_size()
    }

    pub fn write(&mut self, bytes: Bytes) -> Result<()> {
        let Some(gzip) = &mut self.gzip else { return self.file.write_bytes(bytes) };
        gzip.write_all(&bytes)?;
        self.file.write_bytes(std::mem::take(gzip.get_mut()).into())
    }

    pub fn finish(mut self) -> Result<()> {
        let tail = std::mem::take(&mut self.tail);
        self.write(tail.into())?;
        self.gzip.map_or(Ok(()), |gzip| self.file.write_bytes(gzip.finish()?.into()))
    }
}

/// Puts ISO 8601's `T` in the canonical text of a timestamp, which starts at `start`.
pub fn mark_time(data_type: DataType, text: &mut [u8], start: usize) {
    if matches!(data_type, DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz) {
        text[start + "2024-02-29".len()] = b'T';
    }
}
