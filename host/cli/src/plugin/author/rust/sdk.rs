//! The SDK's sources, which the command carries because they are on no registry.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::exit::Refusal;
use crate::say;

const FOLDER: &str = "penstock-sdk";
/// The versions of its dependencies that the SDK was tested with.
pub const LOCK: &str = include_str!(concat!(env!("OUT_DIR"), "/sdk.lock"));
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
/// Its crates' version, which ends in a hash of their sources.
const VERSION: &str = env!("PENSTOCK_SDK_VERSION");

/// Unpacks the SDK where the crate's manifest looks for it, unless one is there.
pub fn provide(project: &Path) -> Result<(), Refusal> {
    let manifest = std::fs::read_to_string(project.join("Cargo.toml")).unwrap_or_default();
    let mut paths = manifest.split("path = \"").skip(1).filter_map(|rest| rest.split('"').next());
    let Some(path) = paths.find(|path| path.trim_start_matches("../") == FOLDER) else { return Ok(()) };
    let folder = project.join(path);
    if !folder.exists() {
        return unpack(&folder).map_err(|error| Refusal::of_file("write", &folder, &error));
    }
    if std::fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|theirs| !theirs.contains(VERSION)) {
        say(format_args!("note: {path} is not this command's SDK; to get that, remove the folder and build again"));
    }
    Ok(())
}

/// The folder appears whole or not at all.
fn unpack(folder: &Path) -> std::io::Result<()> {
    let staging = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
    let staged = staging.path().join(FOLDER);
    for (path, text) in FILES {
        let path = staged.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(&staged))?;
        let mut file = File::create(path)?;
        file.write_all(text.as_bytes())?;
        // With old files, plugins that share a target folder share the SDK's build. The version tells SDKs apart.
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000))?;
    }
    std::fs::rename(staged, folder)
}
