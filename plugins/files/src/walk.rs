//! Listing a folder and those below it.

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, join_path};

/// Ends a walk on a server that shows a loop of links as plain folders.
const MAX_DEPTH: usize = 200;

/// A file or folder that was found.
pub struct Entry {
    /// Its path from the folder that was searched.
    pub relative: String,
    pub info: FileInfo,
}

/// Which folders a walk enters. It never enters a link.
#[derive(Clone, Copy)]
pub enum Descend {
    Never,
    Visible,
    Everywhere,
}

impl Descend {
    pub fn when(recursive: bool) -> Self {
        if recursive { Self::Visible } else { Self::Never }
    }

    fn enters(self, info: &FileInfo) -> bool {
        let wanted = match self {
            Self::Never => false,
            Self::Visible => !info.name.starts_with('.'),
            Self::Everywhere => true,
        };
        wanted && info.is_folder && !info.is_link
    }
}

/// The entries that `keep` accepts, in name order, each folder just before its content.
pub fn walk(host: &Host, folder: &str, descend: Descend, keep: impl Fn(&FileInfo) -> bool) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    let top = host.list_folder(if folder.is_empty() { "." } else { folder })?;
    let mut open = vec![(String::new(), top.into_iter())];
    while let Some((parent, listing)) = open.last_mut() {
        let Some(info) = listing.next() else {
            open.pop();
            continue;
        };
        let relative = join_path(parent, &info.name);
        let is_kept = keep(&info);
        if is_kept || descend.enters(&info) {
            require_readable_name(host, folder, &relative)?;
        }
        if descend.enters(&info) {
            host.go_on()?;
            if open.len() > MAX_DEPTH {
                return Err(Error::new("file.limit", format!("{folder} has folders more than {MAX_DEPTH} deep"))
                    .help("look for a link that leads back to a folder above it"));
            }
            match host.list_folder(&join_path(folder, &relative)) {
                Ok(listing) => open.push((relative.clone(), listing.into_iter())),
                // Another program has removed it since its parent was listed.
                Err(error) if error.is_not_found() => continue,
                Err(error) => return Err(error),
            }
        }
        if is_kept {
            found.push(Entry { relative, info });
        }
    }
    Ok(found)
}

/// The host lists a name that is not UTF-8 with U+FFFD in it, and the file would later seem to have gone.
fn require_readable_name(host: &Host, folder: &str, relative: &str) -> Result<()> {
    if relative.contains(char::REPLACEMENT_CHARACTER) {
        let path = join_path(folder, relative);
        if host.inspect_file(&path)?.is_none() {
            return Err(Error::new("file.name", format!("the name of {path} is not UTF-8")).help("rename it"));
        }
    }
    Ok(())
}
