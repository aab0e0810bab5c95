//! Files that appear whole or not at all.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use penstock_contract::{Error, IfExists};
use tempfile::TempPath;

use super::{Checked, file_error};

/// An addition up to this size is made in place by one write, so that a loop that appends a little
/// many times does not copy the whole file each time. A larger one goes onto a copy.
const APPEND_IN_PLACE_BYTES: u64 = 1 << 20;

/// A file that a component is writing.
pub(crate) struct OutputFile {
    name: String,
    component: String,
    target: Option<PathBuf>,
    if_exists: IfExists,
    keep_on_failure: bool,
    existing_size: u64,
    sink: Mutex<Sink>,
}

enum Sink {
    Stdout,
    /// A pipe or a device, which cannot be staged.
    Direct(File),
    Staged(Staged),
    /// A write failed, so the content must never be published.
    Spoiled,
}

impl OutputFile {
    pub(super) fn create(
        folder: &Path,
        name: &str,
        if_exists: IfExists,
        keep_on_failure: bool,
        component: &str,
    ) -> Checked<Self> {
        let file = |target, existing_size, sink| Self {
            name: name.into(),
            component: component.into(),
            target,
            if_exists,
            keep_on_failure,
            existing_size,
            sink: Mutex::new(sink),
        };
        if name == "-" {
            return Ok(file(None, 0, Sink::Stdout));
        }
        let path = folder.join(name);
        let existing = path.metadata().ok();
        if if_exists == IfExists::Fail && existing.as_ref().is_some_and(|existing| existing.is_file()) {
            return Err(
                Error::new("file.exists", format!("{name} exists already")).help("move it away, or change `if_exists`")
            );
        }
        let create = || match &existing {
            Some(other) if !other.is_file() => {
                Ok(file(None, 0, Sink::Direct(OpenOptions::new().write(true).open(&path)?)))
            }
            _ => {
                let target = resolve(&path)?;
                let size =
                    existing.as_ref().filter(|_| if_exists == IfExists::Append).map_or(0, |existing| existing.len());
                Ok(file(Some(target.clone()), size, Sink::Staged(Staged::beside(&target)?)))
            }
        };
        create().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::new("file.no_folder", format!("cannot write {name}: its folder does not exist"))
                    .help("create the folder, or correct the path")
            }
            _ => file_error("write", name, &error),
        })
    }

    pub(super) fn existing_size(&self) -> u64 {
        self.existing_size
    }

    pub fn component(&self) -> &str {
        &self.component
    }

    pub fn keep_on_failure(&self) -> bool {
        self.keep_on_failure
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        (self.target.is_some() && self.target == other.target) || (self.name == "-" && other.name == "-")
    }

    fn with_sink(&self, work: impl FnOnce(&mut Sink) -> io::Result<()>) -> Checked<()> {
        let mut sink = self.sink.lock();
        work(&mut sink).map_err(|error| {
            *sink = Sink::Spoiled;
            file_error("write", if self.name == "-" { "standard output" } else { &self.name }, &error)
        })
    }

    pub(super) fn write(&self, bytes: &[u8]) -> Checked<()> {
        self.with_sink(|sink| match sink {
            Sink::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Sink::Direct(file) | Sink::Staged(Staged { file, .. }) => file.write_all(bytes),
            Sink::Spoiled => Err(earlier_failure()),
        })
    }

    /// Does all that takes time or space, leaving the target untouched.
    pub fn prepare(&self) -> Checked<()> {
        self.with_sink(|sink| match (sink, &self.target) {
            (Sink::Staged(staged), Some(target)) => match (self.if_exists, File::open(target)) {
                (IfExists::Fail, Ok(_)) => {
                    Err(io::Error::other("it has been created meanwhile, and `if_exists` is `fail`"))
                }
                (IfExists::Append, Ok(_)) if staged.file.metadata()?.len() <= APPEND_IN_PLACE_BYTES => {
                    staged.appends_to = Some(OpenOptions::new().append(true).open(target)?);
                    Ok(())
                }
                (IfExists::Append, Ok(old)) => staged.put_after(old, target),
                (IfExists::Append, Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => Ok(()),
            },
            (Sink::Spoiled, _) => Err(earlier_failure()),
            _ => Ok(()),
        })
    }

    /// Puts a prepared file in its place.
    pub fn publish(&self) -> Checked<()> {
        self.with_sink(|sink| match (std::mem::replace(sink, Sink::Spoiled), &self.target) {
            (Sink::Staged(staged), Some(target)) => staged.publish(target, self.if_exists),
            _ => Ok(()),
        })
    }
}

fn earlier_failure() -> io::Error {
    io::Error::other("an earlier write to it failed")
}

/// The real path, so that a symbolic link is written through and not replaced.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(_), Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        (real, ..) => real,
    }
}

/// Content in the target's folder. Where the system allows, it has no name until it is published, so
/// that even `kill -9` leaves nothing behind.
struct Staged {
    file: File,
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
    fn beside(target: &Path) -> io::Result<Self> {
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

    fn put_after(&mut self, mut old: File, target: &Path) -> io::Result<()> {
        let mut whole = Self::beside(target)?;
        whole.copied = Some(io::copy(&mut old, &mut whole.file)?);
        self.file.rewind()?;
        io::copy(&mut self.file, &mut whole.file)?;
        *self = whole;
        Ok(())
    }

    fn publish(mut self, target: &Path, if_exists: IfExists) -> io::Result<()> {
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
