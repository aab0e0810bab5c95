//! Bundles, and the files that say which are installed and trusted.
//!
//! This serves the `penstock` command, and is no stable API. `docs/bundles.md` has the formats.

mod archive;
mod digest;
mod fetch;
mod keys;
mod lock;
mod manifest;
mod pack;
mod stored;
mod trust;
mod wants;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use self::archive::{Archive, Capacity};
pub use self::digest::Digest;
pub use self::fetch::Origin;
pub use self::keys::{PublicKey, SecretKey, Signature};
pub use self::lock::{Lock, Locked};
pub use self::manifest::{Listed, Manifest, this_platform};
pub(crate) use self::manifest::{WASM_ENTRY, first_difference};
pub use self::pack::Contents;
pub(crate) use self::stored::{MAX_JSON_BYTES, failed, from_json, to_json};
pub use self::stored::{read_file, replace_file};
pub use self::trust::Trust;
use crate::diagnostic::{Problem, problem};
use crate::plugins::Right;
use crate::{Grant, plugins};

pub const EXTENSION: &str = "bundle";
/// The grant that lets a bundle out of the sandbox.
pub const NATIVE: Grant = Grant(Right::Native);

const CAPACITY: Capacity = Capacity { entries: 64, bytes: 256 << 20 };
const MANIFEST_ENTRY: &str = "manifest.json";
/// It signs the manifest, which has the hashes of the rest.
const SIGNATURE_ENTRY: &str = "signature.json";
const SIGNED_AS: &str = "penstock bundle";

/// A bundle whose manifest has been read, and whose signature holds if it has one. None of its code has run.
pub struct Bundle {
    pub manifest: Manifest,
    pub signer: Option<PublicKey>,
    /// What messages call it.
    label: String,
    bytes: Arc<[u8]>,
    archive: Archive,
}

fn refused(label: &str, reason: impl std::fmt::Display) -> Problem {
    problem("bundle.invalid", format!("the bundle {label} is refused: {reason}"))
}

impl Bundle {
    /// Reads a file, and checks all of it.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let bundle = Self::parse(&path.display().to_string(), read_file(path, CAPACITY.bytes)?)?;
        bundle.verify().map(|()| bundle)
    }

    /// Unpacks no code.
    fn parse(label: &str, bytes: Vec<u8>) -> Result<Self, Problem> {
        let bytes = Arc::<[u8]>::from(bytes);
        let parse = || -> Result<Self, String> {
            let archive = Archive::new(bytes.clone(), CAPACITY)?;
            let text = archive.read(MANIFEST_ENTRY, MAX_JSON_BYTES)?;
            let manifest: Manifest = from_json(&text).map_err(|why| format!("its manifest cannot be read: {why}"))?;
            manifest.check()?;
            let is_known =
                |name: &str| [MANIFEST_ENTRY, SIGNATURE_ENTRY].contains(&name) || manifest.entries.contains_key(name);
            if let Some(name) = archive.names().find(|name| !is_known(name)) {
                return Err(format!("its manifest does not list its entry `{name}`"));
            }
            let signer = archive.has(SIGNATURE_ENTRY).then(|| signer(&archive, &text)).transpose()?;
            Ok(Self { manifest, signer, label: label.into(), bytes: bytes.clone(), archive })
        };
        parse().map_err(|reason| refused(label, reason))
    }

    /// Checks each build against its hash, and that it is what its name says.
    pub fn verify(&self) -> Result<(), Problem> {
        self.manifest.entries.keys().try_for_each(|entry| {
            let code = checked_entry(&self.archive, &self.manifest, entry).map_err(|why| refused(&self.label, why))?;
            let reason = match entry_for(&code) {
                Ok(fitting) if fitting == *entry => return Ok(()),
                Ok(fitting) => format!("its `{entry}` holds what belongs in `{fitting}`"),
                Err(reason) => format!("its `{entry}` is no plugin: {reason}"),
            };
            Err(refused(&self.label, reason))
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }

    /// This bundle with the signature of `key`, in the place of any that it has.
    pub fn signed(&self, key: &SecretKey) -> Result<Self, Problem> {
        let read = |name: &str| Ok((name.to_owned(), self.archive.read(name, CAPACITY.bytes)?));
        let entries: Result<_, String> = self.archive.names().map(read).collect();
        let bytes = entries.and_then(|entries| seal(entries, Some(key)));
        Self::parse(&self.label, bytes.map_err(|reason| refused(&self.label, reason))?)
    }
}

fn signer(archive: &Archive, manifest: &[u8]) -> Result<PublicKey, String> {
    let signature: Signature = serde_json::from_slice(&archive.read(SIGNATURE_ENTRY, 4096)?)
        .map_err(|error| format!("its signature cannot be read: {error}"))?;
    signature.signer(SIGNED_AS, manifest).ok_or_else(|| "it has been changed since it was signed".into())
}

fn seal(mut entries: BTreeMap<String, Vec<u8>>, key: Option<&SecretKey>) -> Result<Vec<u8>, String> {
    if let Some(key) = key {
        let signature = serde_json::to_vec_pretty(&key.sign(SIGNED_AS, &entries[MANIFEST_ENTRY]));
        entries.insert(SIGNATURE_ENTRY.into(), signature.map_err(|error| error.to_string())?);
    }
    Archive::write(&entries, CAPACITY)
}

/// Where in a bundle this build belongs.
fn entry_for(code: &[u8]) -> Result<String, String> {
    if code.starts_with(b"\0asm") {
        return Ok(WASM_ENTRY.into());
    }
    Ok(format!("{}{}", manifest::NATIVE_PREFIX, plugins::platform_of(code)?))
}

fn checked_entry(archive: &Archive, manifest: &Manifest, entry: &str) -> Result<Vec<u8>, String> {
    let code = archive.read(entry, CAPACITY.bytes)?;
    if manifest.entries.get(entry) != Some(&Digest::of(&code)) {
        return Err(format!("its `{entry}` has been changed: it does not have the hash in the manifest"));
    }
    Ok(code)
}

/// A build from the bundle at `path`. It is judged by a manifest that was read earlier, so the file need not be trusted.
pub(crate) fn read_code(path: &Path, manifest: &Manifest, entry: &str) -> Result<Vec<u8>, Problem> {
    let archive = Archive::new(read_file(path, CAPACITY.bytes)?.into(), CAPACITY);
    let code = archive.and_then(|archive| checked_entry(&archive, manifest, entry));
    code.map_err(|reason| refused(&path.display().to_string(), reason))
}
