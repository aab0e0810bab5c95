//! New content for a local file, kept beside it until it takes its place.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use penstock_contract::IfExists;
use tempfile::TempPath;

/// An addition up to this size is made in place by one write, so that a loop that appends a little
/// many times does not copy the whole file each time. A larger one goes onto a copy.
const APPEND_IN_PLACE_BYTES: u64 = 1 << 20;

/// Content in the target's folder. Where the system allows, it has no name until it is published, so
/// that even `kill -9` leaves nothing behind.
pub(super) struct Staged {
    pub file: File,
    name: Option<TempPath>,
    /// The old file, if the content is to be added to it in place.
    appends_to: Option<File>,
    /// The size of the old file, if the content starts with a copy of it.
    copied: Option<u64>,
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(".penstock-").permissions(Permissions::from_mode(0o666));
    names
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

impl Staged {
    pub fn beside(target: &Path) -> io::Result<Self> {
        let (file, name) = match unnamed::create(folder_of(target)) {
            Some(file) => (file, None),
            None => temporary_names()
                .tempfile_in(folder_of(target))
                .map(|file| file.into_parts())
                .map(|(file, name)| (file, Some(name)))?,
        };
        if let Ok(old) = target.metadata() {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file, name, appends_to: None, copied: None })
    }

    /// Does all that takes time or space, leaving the target untouched.
    pub fn prepare(&mut self, target: &Path, if_exists: IfExists) -> io::Result<()> {
        match (if_exists, File::open(target)) {
            (IfExists::Fail, Ok(_)) => Err(io::Error::other("it has been created meanwhile, and `if_exists` is `fail`")),
            (IfExists::Append, Ok(_)) if self.file.metadata()?.len() <= APPEND_IN_PLACE_BYTES => {
                self.appends_to = Some(OpenOptions::new().append(true).open(target)?);
                Ok(())
            }
            (IfExists::Append, Ok(old)) => self.put_after(old, target),
            (IfExists::Append, Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn put_after(&mut self, mut old: File, target: &Path) -> io::Result<()> {
        let mut whole = Self::beside(target)?;
        whole.copied = Some(io::copy(&mut old, &mut whole.file)?);
        self.file.rewind()?;
        io::copy(&mut self.file, &mut whole.file)?;
        *self = whole;
        Ok(())
    }

    pub fn publish(mut self, target: &Path, if_exists: IfExists) -> io::Result<()> {
        if let Some(mut old) = self.appends_to {
            let (mut added, size) = (Vec::new(), old.metadata()?.len());
            self.file.rewind()?;
            self.file.read_to_end(&mut added)?;
            return old.write_all(&added).inspect_err(|_| drop(old.set_len(size)));
        }
        let name = match self.name {
            Some(name) => name,
            None => {
                temporary_names().make_in(folder_of(target), |name| unnamed::link(&self.file, name))?.into_temp_path()
            }
        };
        let changed = || io::Error::other("something else wrote to it meanwhile");
        match (if_exists, self.copied) {
            (IfExists::Append, Some(size)) if target.metadata()?.len() != size => Err(changed()),
            (IfExists::Replace, _) | (_, Some(_)) => name.persist(target).map_err(|failure| failure.error),
            (_, None) => name.persist_noclobber(target).map_err(|failure| failure.error),
        }
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    /// `None` where the file system cannot, or where there is no `/proc` to name it through.
    pub fn create(folder: &Path) -> Option<File> {
        let file =
            rustix::fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from_raw_mode(0o666));
        file.ok().filter(|_| Path::new("/proc/self/fd").exists()).map(File::from)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
