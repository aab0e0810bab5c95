//! Making room for the files that a task writes.

use std::collections::HashSet;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, OutputFile, Publish, split_path};

/// What to do when a target file exists already.
#[properties]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum IfExists {
    #[default]
    Fail,
    Replace,
    Skip,
}

impl IfExists {
    /// Whether a file is to be written at `path`.
    pub fn permits(self, host: &Host, path: &str) -> Result<bool> {
        self.permits_over(host, path, host.inspect_file(path)?)
    }

    pub fn permits_over(self, host: &Host, path: &str, existing: Option<FileInfo>) -> Result<bool> {
        match (existing, self) {
            (Some(info), _) if info.is_folder => Err(not_a_file(path)),
            (None, _) | (_, Self::Replace) => Ok(true),
            (_, Self::Fail) => Err(exists(path)),
            (_, Self::Skip) => {
                host.inform(format!("{path} exists already, and is kept"));
                Ok(false)
            }
        }
    }

    /// For the write itself, which must not replace a file that has appeared since the check.
    pub fn for_host(self) -> penstock_sdk::IfExists {
        if self == Self::Replace { penstock_sdk::IfExists::Replace } else { penstock_sdk::IfExists::Fail }
    }

    /// Starts the one file that a task makes, and its folder. `None` if an old one is to be kept.
    pub fn create(self, host: &Host, path: &str) -> Result<Option<OutputFile>> {
        if path.ends_with('/') && !path.ends_with("://") {
            return Err(not_a_file(path));
        }
        if !self.permits(host, path)? {
            return Ok(None);
        }
        Folders::default().make_for(host, path)?;
        host.create_file(path, self.for_host(), Publish::OnSuccess).map(Some)
    }
}

pub fn exists(path: &str) -> Error {
    Error::new("file.exists", format!("{path} exists already"))
        .help("move it away, or set `if_exists` to replace or skip")
}

fn not_a_file(path: &str) -> Error {
    Error::new("file.is_folder", format!("cannot write the file {path}: it is a folder"))
        .help("give the file another name")
}

/// Makes each folder once, as asking a server costs a round trip.
#[derive(Default)]
pub struct Folders(HashSet<String>);

impl Folders {
    pub fn make(&mut self, host: &Host, folder: &str) -> Result<()> {
        if !folder.is_empty() && self.0.insert(folder.into()) {
            host.make_folder(folder)?;
        }
        Ok(())
    }

    pub fn make_for(&mut self, host: &Host, file: &str) -> Result<()> {
        match split_path(file) {
            // A connection's one file.
            (_, "") => Ok(()),
            (folder, _) => self.make(host, folder),
        }
    }
}
