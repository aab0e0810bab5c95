//! What a task's `from` names: a file, a folder, or the files that match a wildcard.

use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, join_path, split_path};

use crate::place::{Place, without_final_slash};
use crate::walk::{Descend, Entry, walk};

pub enum Selection {
    File {
        path: String,
        info: FileInfo,
    },
    Folder {
        path: String,
        info: FileInfo,
    },
    /// Never empty.
    Matches {
        folder: String,
        files: Vec<Entry>,
    },
}

/// One file to work on.
pub struct Picked {
    pub path: String,
    /// Its path inside a target folder or an archive.
    pub relative: String,
    pub info: FileInfo,
}

/// How to look for a task's files.
pub struct Search<'a> {
    pub from: &'a str,
    /// A wildcard also matches in the folders below.
    pub recursive: bool,
    /// The task's own target, which a wildcard must not pick up again on the next run.
    pub except: Option<&'a str>,
}

impl Search<'_> {
    /// `None` if there is nothing and that is no failure. Unless `fail_if_none` is set, a plain name must
    /// exist and a wildcard need not match.
    pub fn expect(&self, host: &Host, fail_if_none: Option<bool>) -> Result<Option<Selection>> {
        let (found, from) = (self.find(host)?, self.from);
        if found.is_none() {
            let wildcard = Wildcard::is_in(split_path(from).1);
            let error = if wildcard {
                Error::new("file.none", format!("no file matches {from}"))
            } else {
                Error::not_found(from)
            };
            if fail_if_none.unwrap_or(!wildcard) {
                return Err(error.help("check the path, or allow this with `fail_if_none: false`"));
            }
            host.warn(error.to_string());
        }
        Ok(found)
    }

    pub fn find(&self, host: &Host) -> Result<Option<Selection>> {
        let path = without_final_slash(self.from);
        let (folder, name) = split_path(path);
        let named = |info: FileInfo| match info.is_folder {
            true => Selection::Folder { path: path.into(), info },
            false => Selection::File { path: path.into(), info },
        };
        if !Wildcard::is_in(name) {
            return match host.inspect_file(path)? {
                Some(info) => Ok(Some(named(info))),
                None => refuse_wildcard_folder(folder).map(|()| None),
            };
        }
        let pattern = Wildcard::new(name);
        let wanted = |info: &FileInfo| info.name == name || (!info.is_folder && pattern.matches(&info.name));
        let mut files = match walk(host, folder, Descend::when(self.recursive), wanted) {
            Err(error) if error.is_not_found() => return refuse_wildcard_folder(folder).and(Err(error)),
            files => files?,
        };
        // A loop may hand over a name that has `?` in it.
        if let Some(exact) = files.iter().position(|entry| entry.relative == name) {
            return Ok(Some(named(files.swap_remove(exact).info)));
        }
        let own = self.except.and_then(|target| Place::of(host, here(folder)).way_to(&Place::of(host, target)));
        files.retain(|entry| !entry.info.is_folder && !own.as_ref().is_some_and(|own| lies_in(&entry.relative, own)));
        Ok((!files.is_empty()).then(|| Selection::Matches { folder: folder.into(), files }))
    }
}

fn refuse_wildcard_folder(folder: &str) -> Result<()> {
    if Wildcard::is_in(folder) {
        return Err(Error::new(
            "file.pattern",
            format!("the folder {folder} has a wildcard, and only a file's name may"),
        )
        .help("use `recursive: true`, or a loop over `directories`"));
    }
    Ok(())
}

fn lies_in(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The folder part of a bare name is empty.
pub fn here(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

impl Selection {
    /// The files, in name order, and for a folder the relative paths of all the folders in it.
    pub fn contents(self, host: &Host) -> Result<(Vec<Picked>, Vec<String>)> {
        let (folder, entries) = match self {
            Self::File { path, info } => {
                return Ok((vec![Picked { path, relative: info.name.clone(), info }], Vec::new()));
            }
            Self::Matches { folder, files } => (folder, files),
            Self::Folder { path, .. } => {
                let entries = walk(host, &path, Descend::Everywhere, |_| true)?;
                (path, entries)
            }
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for Entry { relative, info } in entries {
            // A bare `-` would be standard input.
            let path = join_path(if relative == "-" { here(&folder) } else { &folder }, &relative);
            match (info.is_folder, info.is_link) {
                (true, true) => host.warn(format!("{path} is a link to a folder, and is left out")),
                (true, false) => folders.push(relative),
                (false, _) => files.push(Picked { path, relative, info }),
            }
        }
        Ok((files, folders))
    }

    /// For a task that reads files and has no use for a folder.
    pub fn files(self, host: &Host) -> Result<Vec<Picked>> {
        if let Self::Folder { path, .. } = &self {
            return Err(Error::new("file.is_folder", format!("{path} is a folder"))
                .help(format!("for its files, write {}", join_path(path, "*"))));
        }
        Ok(self.contents(host)?.0)
    }
}
