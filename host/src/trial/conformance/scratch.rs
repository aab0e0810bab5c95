//! A copy of a package's folder, made afresh for each run, and always in the same place so that paths compare equal.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 10_000;

pub(super) struct Scratch {
    original: PathBuf,
    place: tempfile::TempDir,
}

/// The files and folders under one, with each file's size and time.
pub(super) type Listing = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

/// Build output and history are large, and are no package's input. Cargo and others mark theirs.
fn is_passed_over(folder: &Path) -> bool {
    folder.ends_with(".git") || folder.join("CACHEDIR.TAG").exists()
}

/// Links are followed, so that no run writes through one.
fn list(root: &Path) -> io::Result<Listing> {
    let (mut listing, mut pending) = (Listing::new(), vec![PathBuf::new()]);
    while let Some(folder) = pending.pop() {
        for entry in root.join(&folder).read_dir()? {
            let name = folder.join(entry?.file_name());
            match root.join(&name).metadata() {
                Ok(facts) if facts.is_file() => drop(listing.insert(name, Some((facts.len(), facts.modified()?)))),
                facts if facts.as_ref().is_ok_and(Metadata::is_dir) && !is_passed_over(&root.join(&name)) => {
                    listing.insert(name.clone(), None);
                    pending.push(name);
                }
                _ => {}
            }
            if listing.len() > MAX_ENTRIES {
                return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} files")));
            }
        }
    }
    Ok(listing)
}

impl Scratch {
    pub fn new(original: &Path) -> io::Result<Self> {
        Ok(Self { original: Path::new(".").join(original), place: tempfile::tempdir()? })
    }

    pub fn folder(&self) -> PathBuf {
        self.place.path().join("sample")
    }

    pub fn renew(&self) -> io::Result<Listing> {
        let (folder, mut listing) = (self.folder(), list(&self.original)?);
        // The temporary folder may be within the original.
        let own = self.place.path().file_name();
        listing.retain(|name, _| name.iter().all(|part| Some(part) != own));
        if listing.values().flatten().map(|(size, _)| size).sum::<u64>() > MAX_BYTES {
            return Err(io::Error::other(format!("it holds more than {} MiB", MAX_BYTES >> 20)));
        }
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        for (name, facts) in &listing {
            let copy = folder.join(name);
            match facts {
                Some((_, time)) => {
                    fs::copy(self.original.join(name), &copy).and_then(|_| File::open(&copy)?.set_modified(*time))?;
                }
                None => fs::create_dir(copy)?,
            }
        }
        Ok(listing)
    }

    /// All that is there now, with the content of each file that is new or changed since `before`.
    pub fn changes(&self, before: &Listing) -> io::Result<Vec<(String, Option<Vec<u8>>)>> {
        let folder = self.folder();
        let change = |(name, facts): (PathBuf, Option<_>)| {
            let is_changed = facts.is_some() && before.get(&name) != Some(&facts);
            Ok((name.display().to_string(), is_changed.then(|| fs::read(folder.join(&name))).transpose()?))
        };
        list(&folder)?.into_iter().map(change).collect()
    }
}
