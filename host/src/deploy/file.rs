//! A deployment as bytes: a zip archive with a manifest, perhaps signed, and then perhaps encrypted whole.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Contents, Deployment, Packed};
use crate::bundle::{Archive, Capacity, Digest, MAX_JSON_BYTES, SecretKey, Signature, from_json, read_file, to_json};
use crate::diagnostic::{Problem, problem};
use crate::secrets::{is_sealed, seal, unseal};

pub(super) const CAPACITY: Capacity = Capacity { entries: 20_000, bytes: 512 << 20 };
/// Encryption adds 16 bytes to each 64 KiB, and a header.
const MOST_FILE_BYTES: u64 = CAPACITY.bytes + (1 << 20);
const MANIFEST: &str = "deployment.json";
const SIGNATURE: &str = "signature.json";
const FILES: &str = "files/";
const SIGNED_AS: &str = "penstock deployment";

#[derive(Serialize, Deserialize)]
struct Manifest {
    #[serde(flatten)]
    contents: Contents,
    files: BTreeMap<String, Digest>,
}

impl Deployment {
    /// With `recipients` it is encrypted: to them or, if there are none, as a secret is.
    pub fn to_bytes(&self, key: Option<&SecretKey>, recipients: Option<&[String]>) -> Result<Vec<u8>, Problem> {
        let files = self.packed.files.iter().map(|(path, bytes)| (path.to_string_lossy().into_owned(), bytes));
        let digests = files.clone().map(|(name, bytes)| (name, Digest::of(bytes))).collect();
        let manifest = to_json(&Manifest { contents: self.contents.clone(), files: digests });
        let mut entries: BTreeMap<_, _> =
            files.map(|(name, bytes)| (format!("{FILES}{name}"), bytes.clone())).collect();
        entries.extend(
            key.map(|key| (SIGNATURE.into(), serde_json::json!(key.sign(SIGNED_AS, &manifest)).to_string().into())),
        );
        entries.insert(MANIFEST.into(), manifest);
        let archive = Archive::write(&entries, CAPACITY)
            .map_err(|reason| problem("deployment.invalid", format!("the deployment cannot be made: {reason}")))?;
        match recipients {
            Some(recipients) => seal(&archive, recipients),
            None => Ok(archive),
        }
    }

    /// Checks every file against the manifest, and that against its signature if it has one.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let name = format!("the deployment {}", path.display());
        let bytes = read_file(path, MOST_FILE_BYTES)?;
        let bytes = if is_sealed(&bytes) { unseal(&bytes, &name)? } else { bytes };
        Self::unpack(bytes, path.parent().unwrap_or(path))
            .map_err(|reason| problem("deployment.invalid", format!("{name} is refused: {reason}")))
    }

    fn unpack(bytes: Vec<u8>, folder: &Path) -> Result<Self, String> {
        let archive = Archive::new(bytes.into(), CAPACITY)?;
        let manifest = archive.read(MANIFEST, MAX_JSON_BYTES)?;
        let Manifest { contents, files } =
            from_json(&manifest).map_err(|why| format!("its manifest cannot be read: {why}"))?;
        let signer = || {
            let signature = serde_json::from_slice::<Signature>(&archive.read(SIGNATURE, 4096)?).ok();
            signature
                .and_then(|signature| signature.signer(SIGNED_AS, &manifest))
                .ok_or("it has been changed since it was signed".to_owned())
        };
        let signer = archive.has(SIGNATURE).then(signer).transpose()?;
        let read = |(name, digest): (&String, &Digest)| match archive.read(&format!("{FILES}{name}"), CAPACITY.bytes)? {
            bytes if Digest::of(&bytes) == *digest => Ok((name.into(), bytes)),
            _ => Err(format!("its `{name}` has been changed: it does not have the hash in the manifest")),
        };
        let packed = Packed::new(folder, files.iter().map(read).collect::<Result<_, _>>()?, contents.settable.clone());
        match contents.packages.iter().chain(&contents.main).find(|package| !files.contains_key(*package)) {
            Some(missing) => Err(format!("it lacks its package `{missing}`")),
            None => Ok(Self { signer, contents, folder: folder.into(), packed: Arc::new(packed) }),
        }
    }
}
