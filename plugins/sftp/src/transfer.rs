//! Moves a file's bytes, with many requests under way so that latency does not set the speed.

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::{InputFile, OutputFile};
use russh_sftp::client::rawsession::SftpResult;
use russh_sftp::protocol::{FileAttributes, OpenFlags};
use tokio::task::JoinHandle;

use crate::link::Fault;
use crate::session::Session;

/// The largest size that every server must take.
const PIECE: u64 = 32 << 10;
const MOST_UNDER_WAY: usize = 64;

impl Session {
    pub fn download(&self, path: &str, target: &mut OutputFile) -> Result<()> {
        let failed = |fault| self.error("read", path, fault);
        let opening = self.sftp.open(self.locate(path), OpenFlags::READ, FileAttributes::empty());
        let handle = self.link.wait(opening).map_err(failed)?.handle;
        let size = match self.link.wait(self.sftp.fstat(&handle)) {
            Ok(found) if found.attrs.file_type().is_dir() => return Err(failed(Fault::Other("it is a folder".into()))),
            Ok(found) => found.attrs.size,
            Err(Fault::Status(..)) => self.inspect(path)?.map(|info| info.size),
            Err(fault) => return Err(failed(fault)),
        };
        let request = |offset: u64, length: u64| {
            let (sftp, handle) = (self.sftp.clone(), handle.clone());
            (length, self.link.runtime().spawn(async move { sftp.read(handle, offset, length as u32).await }))
        };

        let (mut under_way, mut asked, mut done) = (VecDeque::new(), 0, 0);
        loop {
            self.host.go_on()?;
            // One request past the stated size finds the end, or shows that the size means nothing.
            while under_way.len() < MOST_UNDER_WAY && size.is_none_or(|size| asked <= size || done > size) {
                let length = size.filter(|size| asked < *size).map_or(PIECE, |size| PIECE.min(size - asked));
                under_way.push_back(request(asked, length));
                asked += length;
            }
            let Some((length, reply)) = under_way.pop_front() else { break };
            let bytes = match self.answer(reply) {
                Ok(piece) if piece.data.is_empty() => break,
                Ok(piece) => piece.data,
                Err(fault) if fault.is_end() => break,
                Err(fault) => return Err(failed(fault)),
            };
            let Some(missing) = length.checked_sub(bytes.len() as u64) else {
                return Err(failed(Fault::Other("the server sent more than was asked for".into())));
            };
            done += bytes.len() as u64;
            if missing > 0 {
                under_way.push_front(request(done, missing));
            }
            target.write_bytes(bytes.into())?;
        }
        self.link.wait(self.sftp.close(&handle)).map_err(failed)?;
        whole(done, size).map_err(failed)
    }

    pub fn upload(&self, source: &InputFile, path: &str) -> Result<()> {
        let failed = |fault| self.creation_error("write", path, fault);
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let opening = self.sftp.open(self.locate(path), flags, FileAttributes::empty());
        let handle = self.link.wait(opening).map_err(failed)?.handle;

        let (mut under_way, mut sent, mut is_read) = (VecDeque::new(), 0, false);
        loop {
            self.host.go_on()?;
            while under_way.len() < MOST_UNDER_WAY && !is_read {
                let bytes = source.read_at(sent, PIECE as usize)?;
                is_read = bytes.is_empty();
                if !is_read {
                    let (sftp, handle, offset) = (self.sftp.clone(), handle.clone(), sent);
                    sent += bytes.len() as u64;
                    let write = async move { sftp.write(handle, offset, bytes.into()).await };
                    under_way.push_back(self.link.runtime().spawn(write));
                }
            }
            let Some(reply) = under_way.pop_front() else { break };
            self.answer(reply).map_err(failed)?;
        }
        // Some servers store the file, and find the disk full, only now.
        self.link.wait(self.sftp.close(&handle)).map_err(failed)?;
        whole(sent, source.size()).map_err(failed)
    }

    /// The time limit starts now, not when the request was queued.
    fn answer<T>(&self, reply: JoinHandle<SftpResult<T>>) -> Result<T, Fault> {
        self.link.wait(async { reply.await.map_err(|_| Fault::Lost)?.map_err(Fault::from) })
    }
}

fn whole(done: u64, size: Option<u64>) -> Result<(), Fault> {
    match size {
        Some(size) if done < size => Err(Fault::Other(format!("it ended after {done} of its {size} bytes"))),
        _ => Ok(()),
    }
}
