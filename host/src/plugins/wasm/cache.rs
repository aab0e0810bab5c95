//! Compiling a guest once, and keeping the machine code in the user's cache folder.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{IsTerminal, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::explain;

const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";
/// A guest of this size takes some seconds to compile.
const SLOW_BYTES: usize = 4 << 20;
/// Each build of a Python guest adds tens of megabytes.
const MAX_CACHE_BYTES: u64 = 2 << 30;

/// A cache that cannot be read or written only costs time.
pub(super) fn compile(engine: &Engine, wasm: &[u8]) -> Result<Component, String> {
    if !wasm.starts_with(&MODULE_HEADER[..4]) {
        return Err("it is not WebAssembly".into());
    }
    let entry = entry_path(engine, wasm);
    if let Some(component) = entry.as_deref().and_then(|entry| read(engine, entry)) {
        return Ok(component);
    }
    if wasm.len() > SLOW_BYTES && std::io::stderr().is_terminal() {
        let size = bytesize::ByteSize(wasm.len() as u64);
        writeln!(std::io::stderr(), "Compiling a plugin of {size} for this machine. Later runs will start at once.")
            .ok();
    }
    let component = Component::from_binary(engine, &as_component(wasm)?).map_err(explain)?;
    entry.and_then(|entry| write(&entry, &component));
    Ok(component)
}

/// Cargo makes a core module with the contract embedded, and needs no further tool to be loadable.
pub(crate) fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !wasm.starts_with(MODULE_HEADER) {
        return Ok(wasm.into());
    }
    // The encoder panics on a module that is cut short.
    Module::validate(&Engine::default(), wasm).map_err(explain)?;
    let encoder = wit_component::ComponentEncoder::default().validate(true).module(wasm);
    encoder.and_then(|mut encoder| encoder.encode()).map(Cow::Owned).map_err(explain)
}

fn entry_path(engine: &Engine, wasm: &[u8]) -> Option<PathBuf> {
    let mut compiler = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compiler);
    Some(dirs::cache_dir()?.join("penstock/compiled").join(format!(
        "{:x}-{:016x}",
        Sha256::digest(wasm),
        compiler.finish()
    )))
}

/// An entry is the code's SHA-256 and then the code, so that a damaged one is never run.
#[allow(unsafe_code)]
fn read(engine: &Engine, entry: &Path) -> Option<Component> {
    let bytes = std::fs::read(entry).ok()?;
    let (_, code) = bytes.split_first_chunk::<32>().filter(|(digest, code)| Sha256::digest(code)[..] == digest[..])?;
    // SAFETY: these are, whole, the bytes that `write` got from wasmtime, kept where only this user can write.
    unsafe { Component::deserialize(engine, code) }.ok()
}

fn write(entry: &Path, component: &Component) -> Option<()> {
    let (folder, code) = (entry.parent()?, component.serialize().ok()?);
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
    file.write_all(&Sha256::digest(&code)).and_then(|()| file.write_all(&code)).ok()?;
    file.persist(entry).ok()?;
    trim(folder, MAX_CACHE_BYTES)
}

/// Removes the entries that were read longest ago, as far as the file system knows, to leave at most `bytes`.
fn trim(folder: &Path, bytes: u64) -> Option<()> {
    let inspect = |entry: std::fs::DirEntry| {
        let file = entry.metadata().ok()?;
        Some((Reverse(file.accessed().ok()?.max(file.modified().ok()?)), file.len(), entry.path()))
    };
    let mut entries: Vec<_> = folder.read_dir().ok()?.flatten().filter_map(inspect).collect();
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > bytes {
            std::fs::remove_file(path).ok();
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use std::fs::{File, FileTimes};
    use std::time::{Duration, UNIX_EPOCH};

    #[test]
    fn trimming_keeps_what_was_used_last() {
        let folder = tempfile::tempdir().unwrap();
        let at = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
        for (name, written, read) in [("read", 1, 9), ("stale", 2, 3), ("new", 8, 1)] {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_times(FileTimes::new().set_modified(at(written)).set_accessed(at(read))).unwrap();
        }
        super::trim(folder.path(), 25);
        assert_eq!(["read", "stale", "new"].map(|name| folder.path().join(name).exists()), [true, false, true]);
    }
}
