//! Deleting files and folders. A link is removed, and never what it leads to.

use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::*;
use penstock_sdk::{join_path, split_path};

use crate::place::Place;
use crate::selection::{Search, Selection, here};
use crate::walk::{Descend, Entry, walk};

/// Returns the number of files removed.
pub fn delete(host: &Host, path: &str, recursive: bool, fail_if_none: bool) -> Result<usize> {
    let (folder, name) = split_path(path);
    let place = Place::of(host, here(folder));
    let takes_the_package = ["*", "*.*"].contains(&name) && place.way_to(&Place::of(host, ".")).is_some();
    if takes_the_package || Wildcard::is_in(name) && place.is_machine_root() {
        return Err(root_refused("delete", path));
    }
    let search = Search { from: path, recursive, except: None };
    let found = match if fail_if_none { search.expect(host, Some(true)) } else { search.find(host) } {
        Err(error) if error.is_not_found() && !fail_if_none => None,
        found => found?,
    };
    match found {
        None => Ok(0),
        Some(Selection::Matches { folder, files }) => remove_all(host, &folder, &files),
        Some(Selection::Folder { path, info }) if !info.is_link => {
            refuse_root(host, &path, "delete")?;
            if split_path(&path).1 == ".." {
                return Err(Error::new("file.path", format!("will not delete {path}: it ends in `..`"))
                    .help("name the folder itself"));
            }
            if !recursive && !host.list_folder(&path)?.is_empty() {
                return Err(Error::new("file.not_empty", format!("the folder {path} is not empty"))
                    .help("to delete it with all that it holds, add `recursive: true`"));
            }
            let files = remove_content(host, &path)?;
            remove(host, &path).map(|()| files)
        }
        Some(Selection::File { path, .. } | Selection::Folder { path, .. }) => {
            host.progress(&path, 0, Some(1));
            remove(host, &path).map(|()| 1)
        }
    }
}

pub fn empty_folder(host: &Host, path: &str, fail_if_none: bool) -> Result<usize> {
    refuse_root(host, path, "empty")?;
    match host.inspect_file(path)? {
        Some(info) if info.is_folder => remove_content(host, path),
        Some(_) => Err(Error::new("file.not_folder", format!("{path} is a file, not a folder"))
            .help("to remove it, use `operation: delete`")),
        None if fail_if_none => {
            Err(Error::not_found(path).help("check the path, or allow this with `fail_if_none: false`"))
        }
        None => Ok(0),
    }
}

/// Such a path is what `@folder + "/"` gives when the variable is empty.
pub fn refuse_root(host: &Host, folder: &str, verb: &str) -> Result<()> {
    if Place::written(folder).is_root() || Place::of(host, folder).way_to(&Place::of(host, ".")).is_some() {
        return Err(root_refused(verb, folder));
    }
    Ok(())
}

fn root_refused(verb: &str, path: &str) -> Error {
    Error::new("file.root", format!("will not {verb} {path}: that is a root, or holds the package itself"))
        .help("name a folder further down; if an expression gives the path, check that its variables are set")
}

fn remove_content(host: &Host, folder: &str) -> Result<usize> {
    remove_all(host, folder, &walk(host, folder, Descend::Everywhere, |_| true)?)
}

fn remove_all(host: &Host, folder: &str, entries: &[Entry]) -> Result<usize> {
    // Backwards, a folder comes after its content.
    for (done, entry) in entries.iter().rev().enumerate() {
        let path = join_path(folder, &entry.relative);
        host.progress(&path, done as u64, Some(entries.len() as u64));
        host.go_on()?;
        remove(host, &path)?;
    }
    Ok(entries.iter().filter(|entry| !entry.info.is_folder || entry.info.is_link).count())
}

/// It may be gone already: a store such as S3 loses a folder with its last file.
fn remove(host: &Host, path: &str) -> Result<()> {
    host.remove_file(path).or_else(|error| if error.is_not_found() { Ok(()) } else { Err(error) })
}
