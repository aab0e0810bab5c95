//! Copying and moving a file between any two places.

use std::io;
use std::path::Path;

use penstock_contract::{IfExists, Publish};

use super::place::Place;
use super::{Checked, OutputFile, World, exists_already, file_error, flush_folder_of, stopped};

pub(super) fn copy(world: &World, source: &str, target: &str, if_exists: IfExists) -> Checked<()> {
    const PIECE_BYTES: u64 = 32 << 20;
    let output = OutputFile::create(world, target, if_exists, Publish::OnSuccess, "")?;
    let content = world.place(source)?.fetch(source)?;
    while output.copy_from(&content, PIECE_BYTES)? > 0 {
        if world.stop.is_asked() {
            return Err(stopped());
        }
    }
    output.finish()
}

pub(super) fn relocate(world: &World, source: &str, target: &str, if_exists: IfExists) -> Checked<()> {
    let (from, to) = (world.place(source)?, world.place_to_write(target)?);
    let failed = |error: io::Error| file_error("move", &format!("{source} to {target}"), &error);
    let is_itself = match (&from, &to) {
        (Place::Local(from), Place::Local(to)) => {
            from.canonicalize().is_ok_and(|from| to.canonicalize().is_ok_and(|to| from == to))
        }
        (Place::Remote(from), Place::Remote(to)) => from.is_same(to),
        _ => false,
    };
    match (&from, &to) {
        _ if is_itself => return Err(failed(io::Error::other("they are the same file"))),
        (Place::Packed(..), _) => return Err(crate::deploy::Packed::unchangeable(source)),
        _ if if_exists == IfExists::Append => {}
        (Place::Local(from), Place::Local(to)) => match rename(from, to, if_exists) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Err(exists_already(target)),
            renamed => return renamed.map_err(failed),
        },
        (Place::Remote(from), Place::Remote(to)) if from.link.name == to.link.name && from.renames() => {
            return if if_exists == IfExists::Fail { to.require_absent() } else { Ok(()) }
                .and_then(|()| from.rename(to));
        }
        _ => {}
    }
    copy(world, source, target, if_exists)?;
    if let Place::Local(path) = &to {
        // The copy is about to be the only one.
        std::fs::File::open(path).and_then(|file| file.sync_all()).map_err(failed)?;
        flush_folder_of(path).ok();
    }
    from.remove(source)
}

fn rename(from: &Path, to: &Path, if_exists: IfExists) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    match if_exists {
        IfExists::Fail => match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // Network file systems lack the flag.
            Err(rustix::io::Errno::INVAL) if to.exists() => Err(io::ErrorKind::AlreadyExists.into()),
            Err(rustix::io::Errno::INVAL) => std::fs::rename(from, to),
            renamed => Ok(renamed?),
        },
        _ => std::fs::rename(from, to),
    }
}
