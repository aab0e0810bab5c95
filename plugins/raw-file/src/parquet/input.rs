//! A file of the host's, as the `parquet` crate reads one.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

#[derive(Clone)]
pub struct Input {
    file: Arc<InputFile>,
    position: u64,
}

impl Input {
    pub fn new(file: InputFile) -> Self {
        Self { file: Arc::new(file), position: 0 }
    }

    fn read_at(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        self.file.read_at(offset, length).map_err(|error| io::Error::other(error.to_string()))
    }
}

impl Length for Input {
    fn len(&self) -> u64 {
        self.file.size().unwrap_or(0)
    }
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.read_at(self.position, into.len())?;
        into[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl ChunkReader for Input {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    /// Checks the stated size against the file's before any memory is taken for it.
    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let is_inside = start.checked_add(length as u64).is_some_and(|end| end <= self.len());
        let bytes = is_inside.then(|| self.read_at(start, length)).transpose()?;
        bytes
            .filter(|bytes| bytes.len() == length)
            .ok_or_else(|| ParquetError::EOF("it ends before its contents do".into()))
    }
}
