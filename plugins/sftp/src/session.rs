//! Files and folders on a server that we are logged in to.

use std::sync::Arc;
use std::time::SystemTime;

use penstock_sdk::columns::calendar::TICKS_PER_SECOND;
use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, join_path, split_path};
use russh::{ChannelMsg, Disconnect};
use russh_sftp::client::RawSftpSession;
use russh_sftp::protocol::{FileAttributes, Packet, StatusCode};

use crate::handshake::{self, Ssh};
use crate::link::{Fault, Link};
use crate::properties::Properties;
use crate::trust::Trust;
use crate::{handles, login};

const POSIX_RENAME: &str = "posix-rename@openssh.com";

pub struct Session {
    pub sftp: Arc<RawSftpSession>,
    ssh: Ssh,
    pub link: Link,
    pub host: Host,
    root: String,
    has_posix_rename: bool,
}

impl Session {
    pub fn open(properties: &Properties, host: &Host) -> Result<Self> {
        let (key, trust) = (login::private_key(properties)?, Trust::load(properties, host)?);
        let link = Link::new(properties)?;
        let mut ssh = handshake::connect(&link, properties, trust)?;
        login::log_in(&link, &mut ssh, properties, key)?;
        let failed = |fault| link.error("start SFTP on", fault);
        let sftp = Arc::new(link.wait(start_subsystem(&ssh)).map_err(failed)?);
        let has_posix_rename = link.wait(sftp.init()).map_err(failed)?.extensions.contains_key(POSIX_RENAME);
        let session = Self { sftp, ssh, link, host: host.clone(), root: properties.root.clone(), has_posix_rename };
        session.check_root()?;
        Ok(session)
    }

    /// A drop box may refuse to describe its root and still take files.
    fn check_root(&self) -> Result<()> {
        if self.root.is_empty() {
            return Ok(());
        }
        let is_wrong = match self.link.wait(self.sftp.stat(&self.root)) {
            Ok(found) => found.attrs.file_type().is_file(),
            Err(fault @ Fault::Status(..)) => fault.is_not_found(),
            Err(fault) => return Err(self.error("look at", "", fault)),
        };
        let message = || format!("{} is not a folder on {}", self.root, self.link.address);
        if is_wrong { Err(Error::new("sftp.root", message()).property(["root"])) } else { Ok(()) }
    }

    /// The work is done by now, so a server that has gone is no error.
    pub fn close(self) {
        let farewell = async {
            self.ssh.disconnect(Disconnect::ByApplication, "", "").await?;
            // Lets the message leave, without waiting for an answer.
            tokio::task::yield_now().await;
            Ok::<_, russh::Error>(())
        };
        self.link.wait(farewell).ok();
    }

    /// The path as the server knows it.
    pub fn locate(&self, path: &str) -> String {
        match (self.root.as_str(), path) {
            ("", "") => ".".into(),
            (root, "") => root.into(),
            (root, path) => join_path(root, path),
        }
    }

    pub fn error(&self, verb: &str, path: &str, fault: Fault) -> Error {
        let path = self.locate(path);
        if fault.is_not_found() {
            return Error::not_found(&format!("{path} on {}", self.link.address));
        }
        self.link.error(&format!("{verb} {path} on"), fault)
    }

    /// When something cannot be made, what is missing is its folder.
    pub fn creation_error(&self, verb: &str, path: &str, fault: Fault) -> Error {
        self.error(verb, if fault.is_not_found() { split_path(path).0 } else { path }, fault)
    }

    pub fn inspect(&self, path: &str) -> Result<Option<FileInfo>> {
        match self.link.wait(self.sftp.lstat(self.locate(path))) {
            Ok(found) => self.describe(path, split_path(path).1, found.attrs).map(Some),
            Err(fault) if fault.is_not_found() => Ok(None),
            Err(fault) => Err(self.error("look at", path, fault)),
        }
    }

    /// A link that leads nowhere is described as itself.
    fn describe(&self, path: &str, name: &str, mut attributes: FileAttributes) -> Result<FileInfo> {
        let is_link = attributes.file_type().is_symlink();
        if is_link || attributes.permissions.is_none() {
            match self.link.wait(self.sftp.stat(self.locate(path))) {
                Ok(found) => attributes = found.attrs,
                Err(Fault::Status(..)) => {}
                Err(fault) => return Err(self.error("look at", path, fault)),
            }
        }
        let modified = attributes.mtime.map(|seconds| Timestamp { ticks: i64::from(seconds) * TICKS_PER_SECOND });
        let mut info = match attributes.file_type().is_dir() {
            true => FileInfo::folder(name, modified),
            false => FileInfo::file(name, attributes.len(), modified),
        };
        info.is_link = is_link;
        Ok(info)
    }

    pub fn list(&self, path: &str) -> Result<Vec<FileInfo>> {
        let failed = |fault| self.error("list", path, fault);
        let handle = self.link.wait(self.sftp.opendir(self.locate(path))).map_err(failed)?.handle;
        let mut listed = Vec::new();
        loop {
            self.host.go_on()?;
            let entries = match self.link.wait(self.sftp.readdir(&handle)) {
                Ok(batch) if batch.files.is_empty() => break,
                Ok(batch) => batch.files,
                Err(fault) if fault.is_end() => break,
                Err(fault) => return Err(failed(fault)),
            };
            for entry in entries.into_iter().filter(|entry| ![".", ".."].contains(&entry.filename.as_str())) {
                listed.push(self.describe(&join_path(path, &entry.filename), &entry.filename, entry.attrs)?);
            }
        }
        self.link.wait(self.sftp.close(handle)).map_err(failed)?;
        Ok(listed)
    }

    pub fn make_folder(&self, path: &str) -> Result<()> {
        let made = self.link.wait(self.sftp.mkdir(self.locate(path), FileAttributes::empty()));
        made.map(drop).map_err(|fault| self.creation_error("make the folder", path, fault))
    }

    pub fn remove(&self, path: &str, is_folder: bool) -> Result<()> {
        let removed = match is_folder {
            true => self.link.wait(self.sftp.rmdir(self.locate(path))),
            false => self.link.wait(self.sftp.remove(self.locate(path))),
        };
        removed.map(drop).map_err(|fault| self.error("remove", path, fault))
    }

    pub fn rename(&self, source: &str, target: &str) -> Result<()> {
        let (from, to) = (self.locate(source), self.locate(target));
        let rename = |from: &str, to: &str| self.link.wait(self.sftp.rename(from, to)).map(drop);
        let failed = |fault| self.link.error(&format!("rename {from} to {to} on"), fault);
        let renamed = if self.has_posix_rename { self.posix_rename(&from, &to) } else { rename(&from, &to) };
        match renamed {
            Err(fault) if fault.is_not_found() && self.inspect(source)?.is_none() => {
                Err(self.error("rename", source, fault))
            }
            Err(fault) if fault.is_not_found() => Err(self.creation_error("rename", target, fault)),
            Err(Fault::Status(..))
                if !self.has_posix_rename && self.inspect(target)?.is_some_and(|it| !it.is_folder) =>
            {
                // A standard rename replaces nothing. The old file is kept until the new one is in its place.
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
                let aside = self.locate(&join_path(split_path(target).0, &format!(".penstock-{now:x}.old")));
                rename(&to, &aside).map_err(failed)?;
                if let Err(fault) = rename(&from, &to) {
                    return Err(match rename(&aside, &to) {
                        Ok(()) => failed(fault),
                        Err(_) => failed(fault).help(format!("the old file is now {aside}")),
                    });
                }
                if self.link.wait(self.sftp.remove(&aside)).is_err() {
                    self.host.warn(format!("the old {to} is left on {} as {aside}", self.link.address));
                }
                Ok(())
            }
            renamed => renamed.map_err(failed),
        }
    }

    fn posix_rename(&self, from: &str, to: &str) -> Result<(), Fault> {
        let paths = [from, to].map(|path| [&(path.len() as u32).to_be_bytes(), path.as_bytes()].concat()).concat();
        match self.link.wait(self.sftp.extended(POSIX_RENAME, paths))? {
            Packet::Status(status) if status.status_code == StatusCode::Ok => Ok(()),
            Packet::Status(status) => Err(Fault::Status(status.status_code, status.error_message)),
            _ => Err(Fault::Other("the server's answer is not a status".into())),
        }
    }
}

async fn start_subsystem(ssh: &Ssh) -> Result<RawSftpSession, Fault> {
    let mut channel = ssh.channel_open_session().await?;
    channel.request_subsystem(true, "sftp").await?;
    loop {
        match channel.wait().await.ok_or(Fault::Lost)? {
            ChannelMsg::Success => break,
            ChannelMsg::Failure => return Err(Fault::Other("the server offers SSH but not SFTP".into())),
            _ => {}
        }
    }
    let sftp = RawSftpSession::new(handles::as_text(channel.into_stream()));
    // The library's limit counts a request's time in the queue, which would cut off a slow transfer.
    sftp.set_timeout(u32::MAX.into());
    Ok(sftp)
}
