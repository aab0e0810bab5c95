//! Columns that are kept for later: in memory while there is room, and otherwise in files without names, which even a
//! killed process cannot leave behind.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use penstock_columns::Column;
use penstock_contract::Error;

use super::memory::{Memory, Share};
use super::{Checked, file_error};
use crate::spool;

/// A file's space comes back once all that is in it has been read.
const SEGMENT_BYTES: u64 = 64 << 20;
const COLUMN_OVERHEAD: usize = 200;

#[derive(Clone)]
enum Kept {
    Held { columns: Vec<Column>, bytes: u64 },
    Written { file: Arc<File>, offset: u64, bytes: usize },
}

#[derive(Default)]
struct Shelves {
    kept: HashMap<u64, Kept>,
    handles: u64,
    /// The file being filled, and its size.
    segment: Option<(Arc<File>, u64)>,
    written: u64,
}

pub(crate) struct Stash {
    share: Share,
    shelves: Mutex<Shelves>,
}

impl Stash {
    pub fn new(memory: &Arc<Memory>) -> Self {
        Self { share: Share::new(memory), shelves: Mutex::default() }
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.shelves.lock().written
    }

    pub fn put(&self, columns: Vec<Column>) -> Checked<u64> {
        let bytes = columns.iter().map(|column| column.size() + COLUMN_OVERHEAD).sum::<usize>() + COLUMN_OVERHEAD;
        let kept = match self.share.take_spare(bytes as u64) {
            true => Kept::Held { columns, bytes: bytes as u64 },
            false => self.write(&columns, bytes).map_err(|error| self.failure("write", &error))?,
        };
        let mut shelves = self.shelves.lock();
        shelves.handles += 1;
        let handle = shelves.handles;
        shelves.kept.insert(handle, kept);
        Ok(handle)
    }

    fn write(&self, columns: &[Column], size: usize) -> io::Result<Kept> {
        let mut record = Vec::with_capacity(size);
        spool::write(&mut record, &(), columns)?;
        let mut shelves = self.shelves.lock();
        // Later files are larger, so that few are open.
        let full = SEGMENT_BYTES.max(shelves.written / 16);
        let (file, offset) = match shelves.segment.take().filter(|(_, size)| *size < full) {
            Some(segment) => segment,
            None => (tempfile::tempfile_in(self.share.memory.temp_folder())?.into(), 0),
        };
        shelves.segment = Some((file.clone(), offset + record.len() as u64));
        shelves.written += record.len() as u64;
        self.share.memory.spilled.fetch_add(record.len() as u64, Relaxed);
        drop(shelves);
        file.write_all_at(&record, offset)?;
        Ok(Kept::Written { file, offset, bytes: record.len() })
    }

    /// With `is_last`, forgets them.
    pub fn get(&self, handle: u64, is_last: bool) -> Checked<Vec<Column>> {
        let kept = if is_last { self.remove(handle) } else { self.shelves.lock().kept.get(&handle).cloned() };
        match kept.ok_or_else(|| Error::contract("the plugin asked for columns that are not stashed"))? {
            Kept::Held { columns, .. } => Ok(columns),
            Kept::Written { file, offset, bytes } => {
                let mut record = vec![0; bytes];
                let read = file.read_exact_at(&mut record, offset).and_then(|()| spool::read(&mut record.as_slice()));
                let read = read.and_then(|read| read.ok_or(io::ErrorKind::UnexpectedEof.into()));
                read.map(|((), columns)| columns).map_err(|error| self.failure("read", &error))
            }
        }
    }

    pub fn forget(&self, handle: u64) {
        self.remove(handle);
    }

    fn remove(&self, handle: u64) -> Option<Kept> {
        let kept = self.shelves.lock().kept.remove(&handle)?;
        if let Kept::Held { bytes, .. } = kept {
            self.share.resize(bytes, 0, true);
        }
        Some(kept)
    }

    fn failure(&self, action: &str, error: &io::Error) -> Box<Error> {
        let folder = self.share.memory.temp_folder();
        file_error(action, &format!("the rows that do not fit in memory, in {}", folder.display()), error)
            .help("choose a folder with more room with --temp-folder, or raise --memory-limit")
    }
}
