//! Files in a connection. They move whole, through unnamed local files, so that readers can seek and a
//! broken transfer is never taken for a file.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;
use std::time::{Duration, Instant};

use penstock_contract::{Call, Error, FileInfo, Files, IfExists, Reply, expect_reply};

use super::link::Link;
use super::{Checked, exists_already, file_error};
use crate::Control;
use crate::control::Stop;

#[derive(Clone)]
pub(super) struct Remote {
    pub link: Arc<Link>,
    /// Relative, and without `.` or `..`.
    pub path: String,
}

pub(super) fn spool() -> Checked<File> {
    tempfile::tempfile().map_err(spool_error)
}

fn spool_error(error: io::Error) -> Box<Error> {
    file_error("write", &format!("a temporary file in {}", std::env::temp_dir().display()), &error)
}

impl Remote {
    pub fn name(&self) -> String {
        format!("{}://{}", self.link.name, self.path)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.link.name == other.link.name && self.path == other.path
    }

    pub fn renames(&self) -> bool {
        self.link.offer.files == Files::Remote(true)
    }

    pub fn join(&self, name: &str) -> Self {
        Self {
            link: self.link.clone(),
            path: if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path) },
        }
    }

    fn parent(&self) -> Self {
        Self { link: self.link.clone(), path: self.path.rsplit_once('/').map_or("", |(folder, _)| folder).into() }
    }

    pub fn inspect(&self) -> Checked<Option<FileInfo>> {
        match expect_reply!(self.link.call(Call::InspectFile(self.path.clone())), Reply::Inspected(info) => info) {
            Err(error) if error.code == Error::NOT_FOUND => Ok(None),
            found => {
                Ok(found?.map(|info| FileInfo { name: self.path.rsplit('/').next().unwrap_or("").into(), ..info }))
            }
        }
    }

    pub fn list(&self) -> Checked<Vec<FileInfo>> {
        let mut entries =
            expect_reply!(self.link.call(Call::ListFolder(self.path.clone())), Reply::Listed(entries) => entries)?;
        entries.retain(|entry| entry.name != "." && entry.name != "..");
        if let Some(odd) = entries
            .iter()
            .find(|entry| entry.name.is_empty() || entry.name.contains(|c: char| c == '/' || c.is_control()))
        {
            let message = format!(
                "the listing of {} has the name {:?}, which is not that of a file in it",
                self.name(),
                odd.name
            );
            return Err(Error::new("file.name", message).help("rename it on the server"));
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub fn download(&self) -> Checked<File> {
        let mut file = spool()?;
        self.link
            .plugged
            .services
            .lend_output(&file, |lent| self.link.call(Call::Download(self.path.clone(), lent)))?;
        file.rewind().map(|()| file).map_err(spool_error)
    }

    fn upload(&self, file: &File) -> Checked<()> {
        self.link
            .plugged
            .services
            .lend_input(file, |lent| self.link.call(Call::Upload(lent, self.path.clone())))
            .map(drop)
    }

    pub fn make_folder(&self) -> Checked<()> {
        let is_there = |folder: &Self| {
            Checked::Ok(folder.path.is_empty() || folder.inspect()?.is_some_and(|found| found.is_folder))
        };
        if is_there(self)? {
            return Ok(());
        }
        self.parent().make_folder()?;
        // A task beside this one may have made it meanwhile.
        self.link
            .call(Call::MakeFolder(self.path.clone()))
            .map(drop)
            .or_else(|error| if is_there(self)? { Ok(()) } else { Err(error) })
    }

    pub fn remove(&self, is_folder: bool) -> Checked<()> {
        self.link.call(Call::Remove { path: self.path.clone(), is_folder }).map(drop)
    }

    pub fn rename(&self, target: &Self) -> Checked<()> {
        self.link.call(Call::Rename(self.path.clone(), target.path.clone())).map(drop)
    }

    pub fn require_absent(&self) -> Checked<()> {
        self.inspect()?.map_or(Ok(()), |_| Err(exists_already(&self.name())))
    }
}

/// Content on its way to a remote file.
pub(super) struct Upload {
    pub file: File,
    target: Remote,
    /// Where it has been sent, under a temporary name.
    staged: Option<Remote>,
}

impl Upload {
    pub fn new(target: Remote) -> Checked<Self> {
        Ok(Self { file: spool()?, target, staged: None })
    }

    pub fn prepare(&mut self, if_exists: IfExists) -> Checked<()> {
        match if_exists {
            IfExists::Fail => self.target.require_absent()?,
            IfExists::Append if self.target.inspect()?.is_some() => {
                let mut whole = self.target.download()?;
                whole
                    .seek(io::SeekFrom::End(0))
                    .and(self.file.rewind())
                    .and_then(|()| io::copy(&mut self.file, &mut whole))
                    .map_err(spool_error)?;
                self.file = whole;
            }
            _ => {}
        }
        if self.target.renames() {
            let name = format!(".penstock-{}", uuid::Uuid::new_v4().simple());
            self.staged.insert(self.target.parent().join(&name)).upload(&self.file).map_err(|mut error| {
                error.message = error.message.replace(&name, self.target.path.rsplit('/').next().unwrap_or(""));
                error
            })?;
        }
        Ok(())
    }

    pub fn publish(mut self) -> Checked<()> {
        match &self.staged {
            Some(staged) => staged.rename(&self.target).map(|()| self.staged = None),
            None => self.target.upload(&self.file),
        }
    }
}

impl Drop for Upload {
    /// Tidies up even after the task has been told to stop, but not for long.
    fn drop(&mut self) {
        if let Some(Remote { link, path }) = self.staged.take() {
            let stop = Stop::new(&Control::new(), Some(Instant::now() + Duration::from_secs(3)));
            link.call_until(&stop, Call::Remove { path, is_folder: false }).ok();
        }
    }
}
