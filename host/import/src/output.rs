//! Writing the files of an import, without leaving its folder or undoing someone's work.

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

const STAMP: &str = "# Imported by Penstock";

/// A name for a file, which is one part of a path on any system.
pub fn safe_name(name: &str) -> String {
    const LONGEST: usize = 160;
    let safe = name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    match safe.trim_start_matches('.') {
        "" => "unnamed".into(),
        long if long.len() > LONGEST => {
            format!("{} {}", &long[..long.floor_char_boundary(LONGEST)], crate::sql::id(name))
        }
        short => short.into(),
    }
}

/// A YAML file under a first line which shows later whether it has been edited.
pub fn stamped(text: &str) -> String {
    format!("{STAMP} ({:.8x})\n{text}", Sha256::digest(text))
}

fn is_edited(text: &str) -> bool {
    text.split_once('\n').is_none_or(|(_, rest)| stamped(rest) != text)
}

pub struct Output {
    pub folder: PathBuf,
    /// Files that have been edited are replaced too.
    pub is_forced: bool,
}

impl Output {
    /// False if the file is kept as someone has left it.
    pub fn write(&self, relative: &Path, text: &str) -> io::Result<bool> {
        let path = self.folder.join(relative);
        let is_link = |path: &Path| path.symlink_metadata().is_ok_and(|file| file.is_symlink());
        if relative.ancestors().any(|part| !part.as_os_str().is_empty() && is_link(&self.folder.join(part))) {
            return Err(io::Error::other("a link on the way may lead out of the folder"));
        }
        match std::fs::read(&path) {
            Ok(old) if old == text.as_bytes() => return Ok(true),
            Ok(old) if text.starts_with(STAMP) && !self.is_forced && is_edited(&String::from_utf8_lossy(&old)) => {
                return Ok(false);
            }
            _ => {}
        }
        std::fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        std::fs::write(path, text).map(|()| true)
    }
}
