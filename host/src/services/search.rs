//! Finding the files that a pattern matches, wherever they are.

use std::io;

use penstock_columns::Wildcard;
use penstock_contract::{Error, FileInfo};

use super::place::connection_of;
use super::{Checked, World, file_error, stopped};

/// A server could show folders within folders without end.
const MAX_DEPTH: usize = 200;

/// Paths come back as the pattern was written: relative if it is.
pub(super) fn find(world: &World, pattern: &str) -> Checked<Vec<String>> {
    let is_pattern = Wildcard::is_in(pattern);
    match if pattern == "-" { Ok(true) } else { world.place(pattern)?.inspect(pattern).map(|found| found.is_some()) } {
        Ok(true) => return Ok(vec![pattern.into()]),
        Ok(false) if !is_pattern => {
            return Err(file_error("read", pattern, &io::Error::from(rustix::io::Errno::NOENT)));
        }
        Err(error) if !is_pattern => return Err(error),
        _ => {}
    }
    let start = connection_of(pattern).map_or(0, |(_, path)| pattern.len() - path.len());
    let wild = start + pattern[start..].find(['*', '?']).unwrap_or(0);
    let (root, rest) = pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
    let mut paths = Vec::new();
    search(world, root, &rest.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>(), 0, &mut paths)?;
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// `folder` is empty or ends in a slash.
fn search(world: &World, folder: &str, parts: &[&str], depth: usize, paths: &mut Vec<String>) -> Checked<()> {
    let Some((part, rest)) = parts.split_first() else { return Ok(()) };
    if world.stop.is_asked() {
        return Err(stopped());
    }
    if depth > MAX_DEPTH {
        return Err(Error::new("file.limit", format!("{folder} is more than {MAX_DEPTH} folders deep")));
    }
    let entries = match world.place(folder)?.list(folder) {
        Err(error) if error.code == Error::NOT_FOUND => Vec::new(),
        listed => listed?,
    };
    let descend = |entry: &FileInfo, parts: &[&str], paths: &mut Vec<String>| {
        search(world, &format!("{folder}{}/", entry.name), parts, depth + 1, paths)
    };
    if *part == "**" {
        let rest = &rest[rest.iter().take_while(|part| **part == "**").count()..];
        search(world, folder, if rest.is_empty() { &["*"] } else { rest }, depth + 1, paths)?;
        let mut below =
            entries.iter().filter(|entry| entry.is_folder && !entry.is_link && !entry.name.starts_with('.'));
        return below.try_for_each(|entry| descend(entry, parts, paths));
    }
    let wildcard = Wildcard::is_in(part).then(|| Wildcard::new(part));
    let matches = |name: &str| name == *part || wildcard.as_ref().is_some_and(|wildcard| wildcard.matches(name));
    for entry in entries.iter().filter(|entry| matches(&entry.name)) {
        match (entry.is_folder, rest.is_empty()) {
            (false, true) => paths.push(format!("{folder}{}", entry.name)),
            (true, false) => descend(entry, rest, paths)?,
            _ => {}
        }
    }
    Ok(())
}
