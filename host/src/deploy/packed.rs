//! A deployment's files, which a run sees as if they lay beside the deployment.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_contract::{Error, FileInfo};
use tempfile::TempDir;

use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::services::file_error;
use crate::yaml::{self, Yaml};

/// An operator must be able to restart any package.
const ALWAYS_SETTABLE: &str = "checkpoint.resume";

pub(crate) struct Packed {
    /// The folder that the deployment is in, as [`normal`] spells it.
    root: PathBuf,
    /// By their paths from there.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    settable: Vec<String>,
    /// A private folder, with the files that a component has opened.
    copies: Mutex<Option<TempDir>>,
}

/// Absolute, with no `.` or `..`. It need not exist.
pub(crate) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
    }
    normal
}

/// From the deployment if that has the file.
pub(crate) fn read_yaml(path: &Path, packed: Option<&Arc<Packed>>) -> Result<Yaml, Problem> {
    packed
        .and_then(|packed| packed.bytes(path))
        .map_or_else(|| yaml::read_file(path), |bytes| yaml::read_bytes(path, bytes))
}

impl Packed {
    pub(super) fn new(folder: &Path, files: BTreeMap<PathBuf, Vec<u8>>, settable: Vec<String>) -> Self {
        Self { root: normal(folder), files, settable, copies: Mutex::default() }
    }

    fn key(&self, path: &Path) -> Option<PathBuf> {
        normal(path).strip_prefix(&self.root).ok().map(Into::into)
    }

    /// The file of this key, or those in the folder of this key.
    fn beneath<'a>(&'a self, key: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Vec<u8>)> {
        self.files.range(key.to_owned()..).take_while(move |(file, _)| file.starts_with(key))
    }

    pub fn bytes(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(&self.key(path)?).map(Vec::as_slice)
    }

    pub fn inspect(&self, path: &Path) -> Option<FileInfo> {
        let key = self.key(path)?;
        let (file, bytes) = self.beneath(&key).next()?;
        let (name, is_folder) = (key.file_name().unwrap_or_default().to_string_lossy().into(), *file != key);
        Some(FileInfo {
            name,
            is_folder,
            is_link: false,
            size: if is_folder { 0 } else { bytes.len() as u64 },
            modified: None,
        })
    }

    /// A folder comes once for each file in it.
    pub fn list(&self, folder: &Path) -> Vec<FileInfo> {
        let Some(key) = self.key(folder) else { return Vec::new() };
        let names = self.beneath(&key).filter_map(|(file, _)| file.strip_prefix(&key).ok()?.iter().next());
        names.filter_map(|name| self.inspect(&folder.join(name))).collect()
    }

    /// Where the system can read a packed file. A folder stays itself.
    pub fn copy_of(&self, path: &Path) -> Result<PathBuf, Box<Error>> {
        let Some((key, bytes)) = self.key(path).and_then(|key| self.files.get_key_value(&key)) else {
            return Ok(path.into());
        };
        let mut copies = self.copies.lock();
        let mut unpack = || {
            let folder = match &mut *copies {
                Some(folder) => folder,
                none => none.insert(tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()?),
            };
            let copy = folder.path().join(key);
            if !copy.exists() {
                std::fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                std::fs::write(&copy, bytes).inspect_err(|_| drop(std::fs::remove_file(&copy)))?;
                // It may be a program.
                std::fs::set_permissions(&copy, PermissionsExt::from_mode(0o500))?;
            }
            Ok(copy)
        };
        unpack().map_err(|error| file_error("unpack", &path.display().to_string(), &error))
    }

    /// Paths start at a package's folder and may climb out of it, so it must be on the disk. Where it cannot be made,
    /// whatever needs it says so.
    pub fn make_folders(&self) {
        let packages = self.files.keys().filter(|key| key.extension().is_some_and(|end| end == "yaml" || end == "yml"));
        for folder in packages.filter_map(|key| key.parent()) {
            std::fs::create_dir_all(self.root.join(folder)).ok();
        }
    }

    pub fn unchangeable(name: &str) -> Box<Error> {
        Error::new("deployment.read_only", format!("{name} is part of the deployment, and cannot be changed"))
            .help("write to another path, or leave the file out of `deployment.files`")
    }

    /// Native code that runs as root could write to a copy, and that would be lost with it.
    pub fn check_copies(&self) -> Result<(), Problem> {
        let copies = self.copies.lock();
        let Some(folder) = &*copies else { return Ok(()) };
        let is_changed =
            |key: &Path, bytes: &[u8]| std::fs::read(folder.path().join(key)).is_ok_and(|copy| copy != bytes);
        let changed = self.files.iter().find(|(key, bytes)| is_changed(key, bytes));
        changed.map_or(Ok(()), |(key, _)| Err(Diagnostic::from_plugin(*Self::unchangeable(&key.to_string_lossy()))))
    }

    /// In a settable path, `*` stands for one key.
    pub fn allow_setting(&self, path: &str) -> Result<(), Problem> {
        let covers = |pattern: &String| {
            let (wanted, keys) = (pattern.split('.'), path.split('.'));
            wanted.clone().count() == keys.clone().count()
                && wanted.zip(keys).all(|(wanted, key)| wanted == "*" || wanted == key)
        };
        if path == ALWAYS_SETTABLE || self.settable.iter().any(covers) {
            return Ok(());
        }
        let help = if self.settable.is_empty() { "nothing".into() } else { self.settable.join(", ") };
        Err(problem("deployment.fixed", "the deployment's author has fixed it").help(format!("it lets you set {help}")))
    }
}
