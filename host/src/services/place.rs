//! Where a path leads, and what can be done with what is there.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use penstock_contract::{Error, FileInfo, Files};

use super::remote::Remote;
use super::{Checked, World, file_error};
use crate::deploy::Packed;
use crate::plugins::Access;

pub(super) enum Place {
    Local(PathBuf),
    Remote(Remote),
    /// A file or a folder that a deployment has. A folder may be on the disk too.
    Packed(Arc<Packed>, PathBuf),
}

/// The connection in `NAME://path`, and the path.
pub(crate) fn connection_of(path: &str) -> Option<(&str, &str)> {
    path.split_once("://").filter(|(name, _)| !name.is_empty() && !name.contains(['/', ':']))
}

impl World {
    fn local(&self, path: PathBuf) -> Checked<Place> {
        Ok(match self.frame.package.shared.packed.get().filter(|packed| packed.inspect(&path).is_some()) {
            Some(packed) => Place::Packed(packed.clone(), path),
            None => Place::Local(path),
        })
    }

    /// As [`Self::place`], for a file that is about to be written. Its folder may so far be only in a deployment.
    pub(super) fn place_to_write(&self, written: &str) -> Checked<Place> {
        let place = self.place(written)?;
        if let Place::Local(path) = &place
            && let folder @ Place::Packed(..) = self.local(path.parent().unwrap_or(path).into())?
        {
            folder.make_folder(written)?;
        }
        Ok(place)
    }

    pub(super) fn place(&self, written: &str) -> Checked<Place> {
        let Some((name, path)) = connection_of(written) else { return self.local(self.folder.join(written)) };
        let link = self.linked(name)?;
        if self.is_offline() {
            return Err(super::not_opened(written));
        }
        let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
        if parts.contains(&"..") || path.contains(char::is_control) {
            let message = format!("{written} could lead out of the connection: it has `..` or a control character");
            return Err(Error::new("file.name", message));
        }
        match &link.offer.files {
            Files::Remote(_) => Ok(Place::Remote(Remote { path: parts.join("/"), link })),
            Files::Folder(root) => {
                link.plugged.services.reach.allow(root, Access::Write)?;
                self.local(
                    parts.iter().fold(link.plugged.services.world.folder.join(root), |path, part| path.join(part)),
                )
            }
            Files::None => Err(Error::new("connection.kind", format!("the connection `{name}` holds no files"))),
        }
    }
}

/// A package's folder is the empty path when the package is in the current one.
fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

fn describe(path: &Path, own: Metadata) -> FileInfo {
    let is_link = own.is_symlink();
    let found = if is_link { path.metadata().unwrap_or(own) } else { own };
    let since_epoch = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    FileInfo {
        name: path.file_name().unwrap_or_default().to_string_lossy().into(),
        is_folder: found.is_dir(),
        is_link,
        size: if found.is_dir() { 0 } else { found.len() },
        modified: since_epoch.map(|time| (time.as_nanos() / 100) as i64),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// `name` is the path as the package wrote it, for messages.
impl Place {
    pub fn inspect(&self, name: &str) -> Checked<Option<FileInfo>> {
        match self {
            Self::Remote(remote) => remote.inspect(),
            Self::Packed(packed, path) => Ok(packed.inspect(path)),
            // Without a final slash, so that a link is seen as one.
            Self::Local(path) => match or_here(path).components().as_path().symlink_metadata() {
                Ok(own) => Ok(Some(describe(path, own))),
                Err(error) if is_absent(&error) => Ok(None),
                Err(error) => Err(file_error("look at", name, &error)),
            },
        }
    }

    pub fn list(&self, name: &str) -> Checked<Vec<FileInfo>> {
        let path = match self {
            Self::Remote(remote) => return remote.list(),
            Self::Packed(packed, path) => {
                let (mut entries, is_on_disk) = (packed.list(path), or_here(path).is_dir());
                entries.extend(if is_on_disk { Self::Local(path.clone()).list(name)? } else { Vec::new() });
                entries.sort_by(|a, b| a.name.cmp(&b.name));
                entries.dedup_by(|later, earlier| later.name == earlier.name);
                return Ok(entries);
            }
            Self::Local(path) => or_here(path),
        };
        let mut entries = Vec::new();
        for entry in path.read_dir().map_err(|error| file_error("list", name, &error))? {
            match entry.and_then(|entry| Ok(describe(&entry.path(), entry.metadata()?))) {
                Ok(entry) => entries.push(entry),
                // It was moved away while the folder was being read.
                Err(error) if is_absent(&error) => {}
                Err(error) => return Err(file_error("list", name, &error)),
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub fn make_folder(&self, name: &str) -> Checked<()> {
        match self {
            Self::Remote(remote) => remote.make_folder(),
            Self::Local(path) | Self::Packed(_, path) => {
                std::fs::create_dir_all(path).map_err(|error| file_error("make the folder", name, &error))
            }
        }
    }

    pub fn remove(&self, name: &str) -> Checked<()> {
        let found = self.inspect(name)?.ok_or_else(|| file_error("remove", name, &io::ErrorKind::NotFound.into()))?;
        let is_folder = found.is_folder && !found.is_link;
        match self {
            Self::Remote(remote) => remote.remove(is_folder),
            Self::Packed(..) => Err(Packed::unchangeable(name)),
            Self::Local(path) if is_folder => {
                std::fs::remove_dir(path).map_err(|error| file_error("remove", name, &error))
            }
            Self::Local(path) => {
                std::fs::remove_file(path.components().as_path()).map_err(|error| file_error("remove", name, &error))
            }
        }
    }

    /// The whole content of a regular file.
    pub fn fetch(&self, name: &str) -> Checked<File> {
        let open = |path: &Path| {
            if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("it is not a file")) }
        };
        match self {
            Self::Remote(remote) => remote.download(),
            Self::Packed(packed, path) => Self::Local(packed.copy_of(path)?).fetch(name),
            Self::Local(path) => open(path).map_err(|error| file_error("read", name, &error)),
        }
    }
}
