//! The packages in the project's folder, which are the only files that the page can read or change.

use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{Answer, Refused};

/// As the host's.
const MAX_BYTES: u64 = 16 << 20;
const MOST_ENTRIES: usize = 20_000;
const UNSEARCHED: [&str; 2] = ["node_modules", "target"];
const NEW_PACKAGE: &str = "penstock: 1\ntasks: {}\n";

pub struct Project {
    /// Without links.
    pub root: PathBuf,
}

/// A package's file as it was read.
pub struct File {
    pub path: PathBuf,
    pub text: String,
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|own| own == "yaml" || own == "yml")
}

fn failed(name: &str, error: &std::io::Error) -> Refused {
    Refused(if error.kind() == std::io::ErrorKind::NotFound { 404 } else { 400 }, format!("{name}: {error}"))
}

impl Project {
    pub fn packages(&self) -> Vec<String> {
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !name.starts_with('.') && !UNSEARCHED.contains(&&*name)
        };
        let entries = WalkDir::new(&self.root).max_depth(5).sort_by_file_name().into_iter().filter_entry(is_searched);
        let names = entries.take(MOST_ENTRIES).flatten().filter(|entry| is_yaml(entry.path()));
        let names = names.filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_str()?.to_owned()));
        let has =
            |file: &File, key: &str| file.text.contains(&format!("{key}:")) || file.text.contains(&format!("{key}\":"));
        names.filter(|name| self.read(name).is_ok_and(|file| has(&file, "penstock") && has(&file, "tasks"))).collect()
    }

    /// The place of a YAML file, which neither `..` nor a link may lead out of the project.
    fn locate(&self, name: &str) -> Answer<PathBuf> {
        let outside = || Refused(403, format!("`{name}` is not a .yaml file in the project's folder"));
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(outside());
        }
        let path = self.root.join(name);
        let (Some(folder), Some(own)) = (path.parent(), path.file_name()) else { return Err(outside()) };
        let real = path.canonicalize().or_else(|_| folder.canonicalize().map(|folder| folder.join(own)));
        let real = real.map_err(|error| failed(name, &error))?;
        if real.starts_with(&self.root) && is_yaml(&real) { Ok(real) } else { Err(outside()) }
    }

    pub fn read(&self, name: &str) -> Answer<File> {
        let path = self.locate(name)?;
        let read = || match path.metadata()? {
            file if file.is_file() && file.len() <= MAX_BYTES => {
                std::io::read_to_string(std::fs::File::open(&path)?.take(MAX_BYTES))
            }
            _ => Err(std::io::Error::other(format!("it is no file, or is over {} MiB", MAX_BYTES >> 20))),
        };
        Ok(File { text: read().map_err(|error| failed(name, &error))?, path })
    }

    pub fn create(&self, name: &str) -> Answer<()> {
        let file = std::fs::File::create_new(self.locate(name)?);
        file.and_then(|mut file| file.write_all(NEW_PACKAGE.as_bytes())).map_err(|error| failed(name, &error))
    }
}

pub fn version(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}

pub fn changed_elsewhere() -> Refused {
    Refused(409, "the file has been changed elsewhere, so this is not saved; try again on what it holds now".into())
}

impl File {
    /// Replaces the file in one step, if it is still as it was read.
    pub fn replace(&self, text: &str) -> Answer<()> {
        let write = || {
            let permissions = self.path.metadata()?.permissions();
            if permissions.readonly() {
                return Err(std::io::ErrorKind::PermissionDenied.into());
            }
            let mut new = tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path))?;
            new.write_all(text.as_bytes())?;
            new.as_file().set_permissions(permissions)?;
            new.as_file().sync_all()?;
            let is_unchanged = std::fs::read(&self.path)? == self.text.as_bytes();
            Ok(is_unchanged && new.persist(&self.path).map(|_| true)?)
        };
        write().map_err(|error| failed("the file cannot be saved", &error))?.then_some(()).ok_or_else(changed_elsewhere)
    }
}
