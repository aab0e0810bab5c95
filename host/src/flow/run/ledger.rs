//! What a flow has given to destinations that are not committed with its database, such as a file of rejects.
//!
//! Each commit notes the ledger's length. A resumed flow gives those destinations the same again, up to there.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use parking_lot::Mutex;
use penstock_columns::Column;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, problem};
use crate::services::flush_folder_of;
use crate::spool;

/// Its format has the version of the checkpoint that it lies beside.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// A buffer that a destination took.
    Rows { node: String, sequence: u64, rows: usize },
    /// What one wrote, as a column of bytes.
    Encoded { node: String },
    /// Starts the states of one commit, which replace those before.
    Commit,
    /// What one instance of a transform had gathered.
    Partial { node: String },
}

pub(super) struct Ledger {
    path: PathBuf,
    /// Made when first needed.
    file: Mutex<Option<BufWriter<File>>>,
}

impl Ledger {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: Mutex::default() }
    }

    pub fn unusable(&self, reason: impl std::fmt::Display) -> Problem {
        let message =
            format!("the rows kept beside the checkpoint, in {}, cannot be used: {reason}", self.path.display());
        problem("checkpoint.io", message)
    }

    /// Gives the first `length` bytes' entries, and drops the rest.
    pub fn replay(
        &self,
        length: u64,
        mut take: impl FnMut(Entry, Vec<Column>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        if length == 0 {
            return Ok(());
        }
        let failed = |error: io::Error| self.unusable(error);
        let mut file = OpenOptions::new().read(true).write(true).open(&self.path).map_err(failed)?;
        if file.metadata().map_err(failed)?.len() < length {
            return Err(self.unusable("the file is cut short"));
        }
        let mut entries = BufReader::new((&file).take(length));
        while let Some((entry, columns)) = spool::read(&mut entries).map_err(failed)? {
            take(entry, columns)?;
        }
        file.set_len(length).and_then(|()| file.seek(io::SeekFrom::End(0))).map_err(failed)?;
        *self.file.lock() = Some(BufWriter::new(file));
        Ok(())
    }

    pub fn add(&self, entry: &Entry, columns: &[Column]) -> Result<(), Problem> {
        let mut file = self.file.lock();
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(BufWriter::new(self.create().map_err(|error| self.unusable(error))?)),
        };
        spool::write(file, entry, columns).map_err(|error| self.unusable(error))
    }

    fn create(&self) -> io::Result<File> {
        let folder = self.path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let file = File::create(&self.path)?;
        flush_folder_of(folder).and_then(|()| flush_folder_of(&self.path)).map(|()| file)
    }

    /// Puts it on the disk, and gives its length.
    pub fn flush(&self) -> Result<u64, Problem> {
        let flush = |file: &mut BufWriter<File>| {
            file.flush()?;
            file.get_ref().sync_data()?;
            file.stream_position()
        };
        self.file.lock().as_mut().map_or(Ok(0), flush).map_err(|error| self.unusable(error))
    }

    pub fn remove(&self) {
        std::fs::remove_file(&self.path).ok();
    }
}
