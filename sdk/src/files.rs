use std::io::{self, Read, Seek, SeekFrom, Write};

use penstock_columns::Bytes;
use penstock_contract::{self as contract, HostCall, HostReply};

use crate::host::ask;
use crate::{Error, Host, Result, properties};

/// What to do when the file exists already.
#[properties]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    #[default]
    Replace,
    Append,
    Fail,
}

impl From<IfExists> for contract::IfExists {
    fn from(choice: IfExists) -> Self {
        match choice {
            IfExists::Replace => Self::Replace,
            IfExists::Append => Self::Append,
            IfExists::Fail => Self::Fail,
        }
    }
}

/// The most that one call to the host moves, well under the sandbox's limit for a call.
const LARGEST_TRANSFER: usize = 32 << 20;

/// A file open for reading. Each `read` is a call to the host, so buffer small ones.
pub struct InputFile {
    host: Host,
    file: contract::File,
    position: u64,
}

impl InputFile {
    pub(crate) fn new(host: Host, file: contract::File) -> Self {
        Self { host, file, position: 0 }
    }

    /// `None` for a stream, which can be read only once and in order.
    pub fn size(&self) -> Option<u64> {
        self.file.size
    }

    /// Reads without a copy. Fewer bytes than asked for means the end. A stream ignores `offset`.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        let read = |done: usize| {
            let length = (length - done).min(LARGEST_TRANSFER) as u32;
            let call =
                HostCall::ReadFile { handle: self.file.handle, offset: offset.saturating_add(done as u64), length };
            ask!(self.host, call, HostReply::Bytes(bytes) => bytes)
        };
        let mut piece = read(0)?;
        if length <= LARGEST_TRANSFER {
            return Ok(piece);
        }
        let mut whole = piece.to_vec();
        while piece.len() == LARGEST_TRANSFER && whole.len() < length {
            piece = read(whole.len())?;
            whole.extend_from_slice(&piece);
        }
        Ok(whole.into())
    }
}

impl Read for InputFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.read_at(self.position, into.len()).map_err(Error::into_io)?;
        into[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for InputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let size = self.size().ok_or_else(|| io::Error::other("a stream can be read only in order"))?;
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or_else(|| io::Error::other("the file is too short"))?;
        Ok(self.position)
    }
}

impl Drop for InputFile {
    fn drop(&mut self) {
        self.host.0.call(HostCall::CloseFile(self.file.handle)).ok();
    }
}

/// A file being written. Each `write` is a call to the host, so buffer small ones.
pub struct OutputFile {
    host: Host,
    file: contract::File,
}

impl OutputFile {
    pub(crate) fn new(host: Host, file: contract::File) -> Self {
        Self { host, file }
    }

    /// The size of the file that this one is appended to, or 0.
    pub fn existing_size(&self) -> u64 {
        self.file.size.unwrap_or(0)
    }

    /// Writes without a copy.
    pub fn write_bytes(&mut self, mut bytes: Bytes) -> Result<()> {
        while !bytes.is_empty() {
            let piece = bytes.split_to(bytes.len().min(LARGEST_TRANSFER));
            ask!(self.host, HostCall::WriteFile(self.file.handle, piece), HostReply::Done => ())?;
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_bytes(Bytes::copy_from_slice(bytes)).map_err(Error::into_io)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
