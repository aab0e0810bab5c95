//! The deployments that a worker may run, by their hashes. `penstock run --trusted` checks their signatures.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use crate::job::sha256_of;

/// A file's identity, size and last change.
type Stamp = (u64, u64, i64, i64);

pub struct Deployments {
    folder: PathBuf,
    hashes: Mutex<HashMap<PathBuf, (Stamp, String)>>,
}

impl Deployments {
    pub fn open(folder: &Path) -> Result<Self> {
        folder.read_dir().with_context(|| format!("cannot read the deployments in {}", folder.display()))?;
        Ok(Self { folder: std::path::absolute(folder)?, hashes: Mutex::default() })
    }

    /// The folder is read each time, so a new deployment needs no restart.
    pub fn find(&self, wanted: &str) -> Result<PathBuf> {
        let files = self.folder.read_dir()?.flatten().map(|entry| entry.path());
        let mut files = files.filter(|path| path.extension().is_some_and(|extension| extension == "deploy"));
        match files.find(|path| self.hash(path).is_ok_and(|hash| hash == wanted)) {
            Some(path) => Ok(path),
            None => bail!("the worker has no deployment with the SHA-256 {:.64}", wanted.escape_debug().to_string()),
        }
    }

    fn hash(&self, path: &Path) -> Result<String> {
        let (file, mut hashes) = (File::open(path)?, self.hashes.lock().unwrap_or_else(PoisonError::into_inner));
        let stamp = file.metadata().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))?;
        if hashes.get(path).is_none_or(|(known, _)| *known != stamp) {
            hashes.insert(path.into(), (stamp, sha256_of(file)?));
        }
        Ok(hashes[path].1.clone())
    }
}
