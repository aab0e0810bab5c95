//! Files that are read within a limit and replaced whole, and the versioned JSON in them.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::services::{file_error, flush_folder_of};

/// That of the manifests, the lock file and the user's trust.
const FORMAT: u64 = 1;
pub(crate) const MAX_JSON_BYTES: u64 = 16 << 20;

pub(crate) fn failed<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Problem + 'a {
    move |error| Diagnostic::from_plugin(*file_error(action, &path.display().to_string(), &error))
}

pub fn read_file(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Problem> {
    let too_large =
        || problem("file.limit", format!("{} is over the limit of {} MiB", path.display(), most_bytes >> 20));
    let file = File::open(path).map_err(failed("read", path))?;
    let size = file.metadata().map_err(failed("read", path))?.len();
    if size > most_bytes {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(most_bytes + 1).read_to_end(&mut bytes).map_err(failed("read", path))?;
    if bytes.len() as u64 > most_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// A reader sees the old content or the new, also after a crash.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        flush_folder_of(path)
    };
    write().map_err(failed("write", path))
}

/// Waits until no other process has this turn, which lasts until the result is dropped.
pub(super) fn take_turn(path: &Path) -> Result<File, Problem> {
    let file = File::options().append(true).create(true).open(path).map_err(failed("write", path))?;
    file.lock().map(|()| file).map_err(failed("lock", path))
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn to_json(content: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_string_pretty(&Versioned { format: FORMAT, content });
    (json.expect("its maps have text for keys") + "\n").into()
}

/// The format is read first, since a later one may have any shape.
pub(crate) fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Head {
        format: u64,
    }
    match serde_json::from_slice(bytes).map_err(|error| error.to_string())? {
        Head { format: FORMAT } => serde_json::from_slice(bytes).map_err(|error| error.to_string()),
        Head { format } => Err(format!(
            "it has format {format} and this release reads {FORMAT}; a later format needs a later Penstock"
        )),
    }
}

/// The default if there is no such file.
pub(super) fn read_json<T: DeserializeOwned + Default>(path: &Path, code: &str) -> Result<T, Problem> {
    if !path.is_file() {
        return Ok(T::default());
    }
    from_json(&read_file(path, MAX_JSON_BYTES)?)
        .map_err(|reason| problem(code, format!("{} cannot be read: {reason}", path.display())))
}
