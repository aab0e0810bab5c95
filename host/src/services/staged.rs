//! New content for a local file, kept beside it until it takes its place.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use penstock_contract::IfExists;
use sha2::{Digest, Sha256};
use tempfile::TempPath;

/// An addition up to this size is made in place by one write, so that a loop that appends a little
/// many times does not copy the whole file each time. A larger one goes onto a copy.
const APPEND_IN_PLACE_BYTES: u64 = 1 << 20;

/// Content in the target's folder. Where the system allows, it has no name until it is published, so
/// that even `kill -9` leaves nothing behind.
pub(super) struct Staged {
    pub file: File,
    name: Option<TempPath>,
    /// The identity and size of the old file, if the content starts with a copy of it.
    copied: Option<(u64, u64)>,
    /// The content is on the disk before it is published, and its name after.
    is_flushed: bool,
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(".penstock-").permissions(Permissions::from_mode(0o666));
    names
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// For publishing an addition, since other tasks and runs may append too. The file itself may be replaced.
pub(super) fn lock_folder_of(target: &Path) -> Option<File> {
    File::open(folder_of(target)).ok().filter(|folder| folder.lock().is_ok())
}

impl Staged {
    pub fn beside(target: &Path, is_flushed: bool) -> io::Result<Self> {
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
        Ok(Self { file, name, copied: None, is_flushed })
    }

    /// Does all that takes time or space, leaving the target untouched.
    pub fn prepare(&mut self, target: &Path, if_exists: IfExists) -> io::Result<()> {
        match (if_exists, File::open(target)) {
            (IfExists::Fail, Ok(_)) => {
                Err(io::Error::other("it has been created meanwhile, and `if_exists` is `fail`"))
            }
            (IfExists::Append, Ok(_)) if self.is_small()? => OpenOptions::new().append(true).open(target).map(drop),
            (IfExists::Append, Ok(old)) => self.put_after(old, target),
            (IfExists::Append, Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.flush(&self.file),
        }
    }

    fn flush(&self, file: &File) -> io::Result<()> {
        if self.is_flushed { file.sync_data() } else { Ok(()) }
    }

    fn is_small(&self) -> io::Result<bool> {
        Ok(self.copied.is_none() && self.file.metadata()?.len() <= APPEND_IN_PLACE_BYTES)
    }

    /// Makes the content a copy of `old` and then what was added.
    fn put_after(&mut self, mut old: File, target: &Path) -> io::Result<()> {
        let mut whole = Self::beside(target, self.is_flushed)?;
        whole.copied = Some((old.metadata()?.ino(), io::copy(&mut old, &mut whole.file)?));
        self.file.seek(io::SeekFrom::Start(self.copied.map_or(0, |(_, size)| size)))?;
        io::copy(&mut self.file, &mut whole.file)?;
        *self = whole;
        self.flush(&self.file)
    }

    /// An addition that `starts` the file may have a header, so it must not follow another run's.
    pub fn publish(mut self, target: &Path, if_exists: IfExists, starts: bool) -> io::Result<()> {
        if let (IfExists::Append, Ok(now)) = (if_exists, target.metadata()) {
            if starts && now.len() > 0 {
                return Err(io::Error::other("something else has created it meanwhile"));
            }
            if self.is_small()? {
                return self.append_in_place(target);
            }
            if self.copied != Some((now.ino(), now.len())) {
                self.put_after(File::open(target)?, target)?;
            }
        }
        self.take_place(target, if_exists)?;
        // It is in its place, so this must not fail the task: a folder for drops may be closed to reading.
        self.is_flushed.then(|| super::flush_folder_of(target));
        Ok(())
    }

    fn take_place(&mut self, target: &Path, if_exists: IfExists) -> io::Result<()> {
        match (self.name.take(), if_exists) {
            (Some(name), IfExists::Fail) => name.persist_noclobber(target).map_err(|failure| failure.error),
            (Some(name), _) => name.persist(target).map_err(|failure| failure.error),
            (None, _) => match unnamed::link(&self.file, target) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && if_exists != IfExists::Fail => {
                    self.replace(target)
                }
                linked => linked,
            },
        }
    }

    /// Only a rename replaces a file, and that needs a name first. It is always the same one, so that what a kill
    /// leaves between the two steps is gone after the next run.
    fn replace(&self, target: &Path) -> io::Result<()> {
        let digest = Sha256::digest(target.file_name().unwrap_or_default().as_encoded_bytes());
        let passing = target.with_file_name(format!(".penstock-{digest:.16x}"));
        let holder = || passing.symlink_metadata().map(|file| file.ino()).ok();
        while let Err(error) = unnamed::link(&self.file, &passing) {
            if error.kind() != io::ErrorKind::AlreadyExists {
                return Err(error);
            }
            // Another run may be between the steps now.
            let before = holder();
            std::thread::sleep(Duration::from_millis(250));
            if before.is_some() && holder() == before {
                std::fs::remove_file(&passing)?;
            }
        }
        std::fs::rename(&passing, target).inspect_err(|_| drop(std::fs::remove_file(&passing)))
    }

    fn append_in_place(mut self, target: &Path) -> io::Result<()> {
        let (mut old, mut added) = (OpenOptions::new().append(true).open(target)?, Vec::new());
        let size = old.metadata()?.len();
        self.file.rewind()?;
        self.file.read_to_end(&mut added)?;
        old.write_all(&added).and_then(|()| self.flush(&old)).inspect_err(|_| drop(old.set_len(size)))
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
