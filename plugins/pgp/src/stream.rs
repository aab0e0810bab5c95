//! Files as the `pgp` crate reads and writes them. It rewords or drops their errors, so these keep the first.

use std::fmt;
use std::io::{self, BufReader, Read, Write};

use penstock_sdk::prelude::*;
use penstock_sdk::{InputFile, OutputFile};

pub const PIECE_BYTES: usize = 256 << 10;
const PROGRESS_STEP_BYTES: u64 = 16 << 20;

#[derive(Debug, Default)]
pub struct FirstError(Option<Error>);

impl FirstError {
    pub fn keep<T>(&mut self, result: Result<T>) -> io::Result<T> {
        result.map_err(|error| io::Error::other(self.0.get_or_insert(error).to_string()))
    }

    pub fn check(&mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), Err)
    }
}

/// Reports progress, and fails once the task is stopping.
pub struct Input {
    host: Host,
    path: String,
    pub file: InputFile,
    done: u64,
    pub error: FirstError,
}

impl Input {
    pub fn open(host: &Host, path: &str) -> Result<BufReader<Self>> {
        let file = host.open_file(path)?;
        host.progress(path, 0, file.size());
        let input = Self { host: host.clone(), path: path.into(), file, done: 0, error: FirstError::default() };
        Ok(BufReader::with_capacity(PIECE_BYTES, input))
    }
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.error.keep(self.host.go_on().and_then(|()| Ok(self.file.read(into)?)))?;
        let steps = self.done / PROGRESS_STEP_BYTES;
        self.done += count as u64;
        if self.done / PROGRESS_STEP_BYTES > steps {
            self.host.progress(&self.path, self.done, self.file.size());
        }
        Ok(count)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

pub struct Output {
    pub file: OutputFile,
    pub error: FirstError,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.error.keep(self.file.write(bytes).map_err(Error::from))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
