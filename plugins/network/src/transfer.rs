//! Moves a file's bytes in flat memory, minding its size and whether the task is stopping.

use std::io::{self, ErrorKind, Read};

use penstock_sdk::{Error, Host, InputFile, Result};

use crate::server::Server;

pub const PIECE: usize = 256 << 10;

/// Hands all that `reader` gives to `keep`, and checks it against the `announced` size.
pub fn receive(
    host: &Host,
    server: &Server,
    reader: &mut dyn Read,
    announced: Option<u64>,
    mut keep: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (mut piece, mut received) = (vec![0; PIECE], 0);
    loop {
        host.go_on()?;
        let length = match reader.read(&mut piece) {
            Ok(length) => length,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) => return Err(broken_off(&server.fault(&cause), received, announced)),
        };
        match length {
            0 if announced.is_some_and(|size| received < size) => {
                return Err(broken_off(&server.hung_up(), received, announced));
            }
            0 => return Ok(()),
            _ => keep(&piece[..length])?,
        }
        received += length as u64;
    }
}

fn broken_off(cause: &Error, received: u64, announced: Option<u64>) -> Error {
    let of = announced.map_or(String::new(), |size| format!(" of {size}"));
    Error::new(cause.code(), format!("the transfer stopped after {received}{of} bytes: {cause}"))
        .help("try again, as the task's `retry` can; if the server is only slow, raise `timeout`")
}

/// A range of a file to send.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub file: &'a InputFile,
    pub start: u64,
    pub length: u64,
}

impl<'a> Part<'a> {
    pub fn whole(file: &'a InputFile) -> Result<Self> {
        let length = file.size().ok_or_else(|| Error::new("connection.unsupported", "it cannot send a stream"))?;
        Ok(Self { file, start: 0, length })
    }

    /// Fills the front of `into`, and leaves that out of the range. Zero means that all has been taken.
    pub fn take(&mut self, host: &Host, into: &mut [u8]) -> Result<usize> {
        host.go_on()?;
        let wanted = self.length.min(into.len() as u64) as usize;
        if self.length > 0 {
            let bytes = self.file.read_at(self.start, wanted)?;
            if bytes.len() < wanted {
                return Err(Error::new("file.changed", "the file became shorter while it was being sent")
                    .help("send it when nothing is writing to it"));
            }
            into[..wanted].copy_from_slice(&bytes);
        }
        self.start += wanted as u64;
        self.length -= wanted as u64;
        Ok(wanted)
    }
}

/// A [`Part`] for a library to read. A failure on this side is kept, so that the server is not blamed.
pub struct Outgoing<'a> {
    pub host: &'a Host,
    pub part: Part<'a>,
    pub failure: Option<Error>,
}

impl Read for Outgoing<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.part.take(self.host, into).map_err(|failure| {
            self.failure = Some(failure);
            ErrorKind::Other.into()
        })
    }
}
