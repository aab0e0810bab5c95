//! Reading files for plugins.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_columns::Bytes;
use penstock_contract::Error;
use rustix::buffer::spare_capacity;

use super::{Checked, file_error, stopped};
use crate::control::Stop;

/// The most that one call reads. The SDK asks for more in pieces.
const MAX_READ_BYTES: usize = 64 << 20;

pub(super) struct InputFile {
    name: String,
    content: Content,
}

enum Content {
    Regular {
        file: File,
        size: u64,
    },
    /// Standard input if there is no path, or else a pipe or a device. Nothing is read until asked for.
    Stream {
        path: Option<PathBuf>,
        started: Mutex<Option<Stream>>,
    },
}

impl InputFile {
    /// A regular file that is open already.
    pub fn of(file: File, name: &str) -> Checked<Self> {
        let size = file.metadata().map_err(|error| file_error("read", name, &error))?.len();
        Ok(Self { name: name.into(), content: Content::Regular { file, size } })
    }

    pub fn open(path: PathBuf, name: &str) -> Checked<Self> {
        if name == "-" {
            return Ok(Self {
                name: "standard input".into(),
                content: Content::Stream { path: None, started: Mutex::default() },
            });
        }
        let open = || match path.metadata()? {
            found if found.is_dir() => {
                Err(io::Error::other("it is a folder; to read its files, add a pattern such as /*.csv"))
            }
            found if found.is_file() => {
                File::open(&path).and_then(|file| Ok(Content::Regular { size: file.metadata()?.len(), file }))
            }
            _ => Ok(Content::Stream { path: Some(path.clone()), started: Mutex::default() }),
        };
        Ok(Self { name: name.into(), content: open().map_err(|error| file_error("read", name, &error))? })
    }

    pub fn size(&self) -> Option<u64> {
        if let Content::Regular { size, .. } = self.content { Some(size) } else { None }
    }

    pub fn read(&self, offset: u64, length: usize, stop: &Stop) -> Checked<Bytes> {
        if length > MAX_READ_BYTES {
            return Err(Error::contract(format!(
                "the plugin asked for more than {} MiB in one read",
                MAX_READ_BYTES >> 20
            )));
        }
        if stop.is_asked() {
            return Err(stopped());
        }
        let read = match &self.content {
            Content::Regular { file, size } => {
                read_at(file, offset, size.saturating_sub(offset).min(length as u64) as usize)
            }
            Content::Stream { path, started } => started
                .lock()
                .get_or_insert_with(|| Stream::start(path.clone()))
                .read(length, stop)
                .ok_or_else(stopped)?,
        };
        read.map(Bytes::from).map_err(|error| file_error("read", &self.name, &error))
    }
}

/// Reads into memory that is not cleared first.
fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        let position = offset + bytes.len() as u64;
        if rustix::io::retry_on_intr(|| rustix::io::pread(file, spare_capacity(&mut bytes), position))? == 0 {
            return Err(io::Error::other("it became shorter while it was being read"));
        }
    }
    bytes.truncate(length);
    Ok(bytes)
}

/// A stream read on a thread of its own, so that waiting for it can be cancelled.
struct Stream {
    pieces: Receiver<io::Result<Bytes>>,
    unread: Bytes,
}

impl Stream {
    fn start(path: Option<PathBuf>) -> Self {
        const PIECE_BYTES: usize = 128 << 10;
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
        let (sender, pieces) = sync_channel(16);
        std::thread::spawn(move || {
            let pump = || {
                let mut stream: Box<dyn Read> = match path {
                    Some(path) => Box::new(File::open(path)?),
                    None if STDIN_TAKEN.swap(true, Ordering::Relaxed) => {
                        return Err(io::Error::other("another source has read it"));
                    }
                    None => Box::new(io::stdin()),
                };
                loop {
                    let mut piece = Vec::with_capacity(PIECE_BYTES);
                    if stream.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)? == 0
                        || sender.send(Ok(piece.into())).is_err()
                    {
                        return Ok(());
                    }
                }
            };
            pump().or_else(|error| sender.send(Err(error))).ok();
        });
        Self { pieces, unread: Bytes::new() }
    }

    /// `None` if the flow stops first.
    fn read(&mut self, length: usize, stop: &Stop) -> Option<io::Result<Vec<u8>>> {
        let mut bytes = Vec::new();
        loop {
            bytes.extend_from_slice(&self.unread.split_to(self.unread.len().min(length - bytes.len())));
            if bytes.len() == length {
                return Some(Ok(bytes));
            }
            match self.pieces.recv_timeout(Duration::from_millis(50)) {
                _ if stop.is_asked() => return None,
                Ok(Ok(piece)) => self.unread = piece,
                Ok(Err(error)) => return Some(Err(error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Some(Ok(bytes)),
            }
        }
    }
}
