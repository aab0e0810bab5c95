//! The commands of an open FTP session.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;

use penstock_sdk::{Error, FileInfo, Host, Result, join_path, split_path};
use suppaftp::{FtpError, RustlsFtpStream, Status};

use super::listing;
use super::refusal::{Refusal, attempt, fault};
use crate::server::{Server, quoted};
use crate::transfer::{PIECE, Part, receive};

/// A path as a command's argument. Servers trim a leading space, and read `-` and `~` as a shell would.
fn argument(path: &str) -> String {
    if path.starts_with([' ', '-', '~']) { format!("./{path}") } else { path.into() }
}

/// Many servers end a TLS transfer without the closing notice. The size and the final reply vouch for it.
struct UntilClosed<R>(R);

impl<R: Read> Read for UntilClosed<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).or_else(|cause| if cause.kind() == ErrorKind::UnexpectedEof { Ok(0) } else { Err(cause) })
    }
}

const STARTING: &[Status] = &[Status::AboutToSend, Status::AlreadyOpen];

/// Between calls, the server's working folder is the root.
pub struct Session {
    host: Host,
    server: Server,
    control: RustlsFtpStream,
    root: String,
    /// Until the server shows that it lacks MLSD and MLST.
    has_facts: bool,
}

impl Session {
    pub fn new(host: Host, server: Server, control: RustlsFtpStream, root: String) -> Self {
        Self { host, server, control, root, has_facts: true }
    }

    pub fn quit(mut self) {
        self.control.get_ref().set_read_timeout(Some(self.server.farewell())).ok();
        self.control.quit().ok();
    }

    /// Tells a missing file from a forbidden one, for which FTP has one code.
    fn explain(&mut self, refusal: Refusal, verb: &str, path: &str) -> Error {
        match self.inspect(path) {
            Ok(None) if path.contains(char::REPLACEMENT_CHARACTER) => {
                Error::new("ftp.name", format!("the name {path} is not in UTF-8 on {}", self.server))
                    .help("rename the file, or turn on UTF-8 in the server")
            }
            Ok(None) => Error::not_found(path),
            _ => refusal.into_error(&self.server, &format!("{verb} {path}")),
        }
    }

    /// Ends the session after a failed transfer, which would otherwise wait for a last reply when dropped.
    fn hang_up(&self, error: Error) -> Error {
        self.control.get_ref().shutdown(Shutdown::Both).ok();
        error
    }

    fn fetch(
        &mut self,
        command: &str,
        announced: Option<u64>,
        keep: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Result<(), Refusal>> {
        let mut data = match attempt(&self.server, self.control.custom_data_command(command, STARTING))? {
            Ok((_, data)) => UntilClosed(data),
            Err(refusal) => return Ok(Err(refusal)),
        };
        receive(&self.host, &self.server, &mut data, announced, keep).map_err(|error| self.hang_up(error))?;
        data.0.finish().map(Ok).map_err(|cause| fault(&self.server, &format!("finish {command}"), cause))
    }

    fn size(&mut self, path: &str) -> Result<Result<u64, Refusal>> {
        attempt(&self.server, self.control.size(argument(path)).map(|size| size as u64))
    }

    /// Runs `work` inside a folder, because servers take the argument of LIST for options or a pattern.
    fn inside<T>(&mut self, path: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Result<T, Refusal>> {
        if path.is_empty() {
            return work(self).map(Ok);
        }
        if let Err(refusal) = attempt(&self.server, self.control.cwd(argument(path)))? {
            return Ok(Err(refusal));
        }
        let result = work(self)?;
        self.control.cwd(&self.root).map_err(|cause| fault(&self.server, "return to the root", cause))?;
        Ok(Ok(result))
    }

    pub fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>> {
        if self.has_facts && !path.is_empty() {
            let asked =
                self.control.custom_command(format!("MLST {}", argument(path)), &[Status::RequestedFileActionOk]);
            match attempt(&self.server, asked)? {
                Ok(response) => {
                    let reply = String::from_utf8_lossy(&response.body);
                    let info = reply.lines().nth(1).and_then(|line| listing::facts(line.trim_start()).ok()?);
                    if let Some(mut info) = info.filter(|info| !info.is_link) {
                        info.name = split_path(path).1.into();
                        return Ok(Some(info));
                    }
                }
                Err(refusal) if refusal.is_unsupported() => self.has_facts = false,
                // Some servers refuse MLST where they allow the older commands.
                Err(_) => {}
            }
        }
        self.probe(path)
    }

    /// Looks at a path with the older commands, which follow links.
    fn probe(&mut self, path: &str) -> Result<Option<FileInfo>> {
        let (folder, name) = split_path(path);
        if self.inside(path, |_| Ok(()))?.is_ok() {
            return Ok(Some(FileInfo::folder(name, None)));
        }
        match self.size(path)? {
            Ok(size) => {
                let asked = self.control.custom_command(format!("MDTM {}", argument(path)), &[Status::File]);
                let reply = attempt(&self.server, asked)?.ok();
                let modified = reply.and_then(|reply| listing::moment(String::from_utf8_lossy(&reply.body).get(4..)?));
                Ok(Some(FileInfo::file(name, size, modified)))
            }
            Err(refusal) if refusal.code < 500 => Err(refusal.into_error(&self.server, &format!("look at {path}"))),
            Err(refusal) if refusal.may_be_forbidden() => {
                // A folder that cannot be listed either is a drop box, where nothing can be seen.
                let listed = self.inside(folder, |session| session.entries(folder))?.and_then(|listed| listed);
                Ok(listed.unwrap_or_default().into_iter().find(|info| info.name == name))
            }
            Err(_) => Ok(None),
        }
    }

    pub fn list(&mut self, path: &str) -> Result<Vec<FileInfo>> {
        let listed = self.inside(path, |session| session.entries(path))?;
        let entered = listed.map_err(|refusal| self.explain(refusal, "enter", path))?;
        let mut all = entered.map_err(|refusal| refusal.into_error(&self.server, &format!("list /{path}")))?;
        for link in all.iter_mut().filter(|info| info.is_link) {
            if let Some(target) = self.probe(&join_path(path, &link.name))? {
                (link.is_folder, link.size, link.modified) = (target.is_folder, target.size, target.modified);
            }
        }
        Ok(all)
    }

    /// What is in the working folder, which is at `path`.
    fn entries(&mut self, path: &str) -> Result<Result<Vec<FileInfo>, Refusal>> {
        const LARGEST_LISTING: usize = 256 << 20;
        let too_large = Error::new("ftp.listing", format!("the listing from {} is over 256 MiB", self.server));
        let mut text = Vec::new();
        let fetched = self.fetch(if self.has_facts { "MLSD" } else { "LIST" }, None, |piece| {
            text.extend_from_slice(piece);
            if text.len() > LARGEST_LISTING { Err(too_large.clone()) } else { Ok(()) }
        })?;
        match fetched {
            Err(refusal) if self.has_facts && refusal.code >= 500 => {
                self.has_facts = false;
                return self.entries(path);
            }
            Err(refusal) if refusal.code >= 500 => return Ok(Err(refusal)),
            Err(refusal) => return Err(refusal.into_error(&self.server, &format!("list /{path}"))),
            Ok(()) => {}
        }
        let mut all = Vec::new();
        for line in String::from_utf8_lossy(&text).lines().filter(|line| !line.is_empty()) {
            let entry = if self.has_facts { listing::facts(line) } else { listing::columns(line) }.map_err(|_| {
                Error::new("ftp.listing", format!("{} lists /{path} in a form that is not known", self.server))
                    .value(quoted(line))
                    .help("turn on MLSD or Unix-style listings in the server, or name files with no wildcard")
            })?;
            all.extend(entry.filter(|info| info.name != "." && info.name != ".."));
        }
        Ok(Ok(all))
    }

    pub fn download(&mut self, path: &str, target: &mut dyn Write) -> Result<()> {
        let announced = self.size(path)?.ok();
        let fetched =
            self.fetch(&format!("RETR {}", argument(path)), announced, |piece| Ok(target.write_all(piece)?))?;
        fetched.map_err(|refusal| self.explain(refusal, "send", path))
    }

    pub fn upload(&mut self, mut source: Part, path: &str) -> Result<()> {
        let (server, size) = (self.server.clone(), source.length);
        let failed = |cause| fault(&server, &format!("store {path}"), cause);
        let command = format!("STOR {}", argument(path));
        let (_, mut data) = self.control.custom_data_command(command, STARTING).map_err(failed)?;
        let mut piece = vec![0; PIECE];
        // An empty write makes the TLS handshake, which an empty file needs too.
        let mut written = data.write(&[]).map(drop);
        while written.is_ok() && source.length > 0 {
            let length = source.take(&self.host, &mut piece).map_err(|error| self.hang_up(error))?;
            written = data.write_all(&piece[..length]).and_then(|()| data.flush());
        }
        if let Err(cause) = written {
            // A server that is full breaks off, and then says why.
            data.get_ref().get_ref().shutdown(Shutdown::Both).ok();
            self.control.get_ref().set_read_timeout(Some(server.farewell())).ok();
            return Err(match data.finish() {
                Err(reply @ FtpError::UnexpectedResponse(_)) => failed(reply),
                _ => server.fault(&cause),
            });
        }
        data.finish().map_err(failed)?;
        match self.size(path)? {
            Ok(stored) if stored < size => {
                Err(Error::new("network.broken", format!("{server} stored only {stored} of {size} bytes"))
                    .help("check that the server has room, and try again"))
            }
            _ => Ok(()),
        }
    }

    pub fn make_folder(&mut self, path: &str) -> Result<()> {
        match attempt(&self.server, self.control.mkdir(argument(path)))? {
            Err(refusal) if !self.inspect(path)?.is_some_and(|info| info.is_folder) => {
                Err(refusal.into_error(&self.server, &format!("make the folder {path}")))
            }
            _ => Ok(()),
        }
    }

    pub fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        let removed = if is_folder { self.control.rmdir(argument(path)) } else { self.control.rm(argument(path)) };
        attempt(&self.server, removed)?.map_err(|refusal| self.explain(refusal, "remove", path))
    }

    fn try_rename(&mut self, source: &str, target: &str) -> Result<Result<(), Refusal>> {
        attempt(&self.server, self.control.rename(argument(source), argument(target)))
    }

    pub fn rename(&mut self, source: &str, target: &str) -> Result<()> {
        let Err(refusal) = self.try_rename(source, target)? else { return Ok(()) };
        if self.inspect(source)?.is_none() {
            return Err(Error::not_found(source));
        }
        let error = refusal.into_error(&self.server, &format!("rename {source} to {target}"));
        if self.inspect(target)?.is_none_or(|info| info.is_folder) {
            return Err(error);
        }
        // The server will not replace a file. The old one is set aside, so that a failure cannot lose it.
        let aside = join_path(split_path(target).0, &format!("penstock-{:x}.old", self.host.now()?.ticks));
        if self.try_rename(target, &aside)?.is_err() {
            return Err(error);
        }
        let replaced = self.try_rename(source, target).and_then(|renamed| renamed.map_err(|_| error));
        let tidied = match replaced {
            Ok(()) => self.remove(&aside, false).is_ok(),
            Err(_) => matches!(self.try_rename(&aside, target), Ok(Ok(()))),
        };
        if !tidied {
            self.host.warn(format!("the old {target} is left on {} as {aside}", self.server));
        }
        replaced
    }
}
