//! Reads keys from files and secrets.

use std::io::Read;

use penstock_sdk::Secret;
use penstock_sdk::prelude::*;
use pgp::composed::{PublicOrSecret, SignedPublicKey, SignedSecretKey};
use pgp::types::{KeyDetails, Password};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const LARGEST_KEY_FILE: u64 = 16 << 20;

#[properties]
#[serde(untagged)]
pub enum KeyFiles {
    One(FilePath),
    Several(Vec<FilePath>),
}

impl KeyFiles {
    pub fn paths(&self) -> &[FilePath] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

pub fn password(passphrase: Option<&Secret>) -> Password {
    passphrase.map_or("", Secret::reveal).into()
}

/// Every packet starts with a byte that has its high bit set.
pub fn is_binary(start: &[u8]) -> bool {
    start.first().is_some_and(|byte| !byte.is_ascii())
}

/// As `gpg --list-keys --keyid-format long` shows it.
pub fn id(key: &impl KeyDetails) -> String {
    key.legacy_key_id().to_string().to_uppercase()
}

pub fn name(key: &SignedPublicKey) -> String {
    match key.details.users.first() {
        Some(user) => format!("{} {:?}", id(key), String::from_utf8_lossy(user.id.id())),
        None => id(key),
    }
}

pub fn public_keys(host: &Host, path: &str) -> Result<Vec<SignedPublicKey>> {
    let public = |key| match key {
        PublicOrSecret::Public(key) => key,
        PublicOrSecret::Secret(key) => key.into(),
    };
    let keys = parse(&read(host, path)?).ok_or_else(|| unreadable(path))?;
    Ok(keys.into_iter().map(public).collect())
}

/// From whichever of the two is given; none if neither is.
pub fn private_keys(host: &Host, text: Option<&Secret>, file: Option<&FilePath>) -> Result<Vec<SignedSecretKey>> {
    let (origin, keys) = match (text, file) {
        (Some(text), _) => {
            let help = "give the armoured text of the key, or name its file in `private_key_file`";
            ("`private_key`", parse(text.reveal().as_bytes()).ok_or_else(|| unreadable("`private_key`").help(help))?)
        }
        (None, Some(path)) => (&**path, parse(&read(host, path)?).ok_or_else(|| unreadable(path))?),
        (None, None) => return Ok(Vec::new()),
    };
    let private: Vec<_> = keys.into_iter().filter_map(|key| key.try_into().ok()).collect();
    if private.is_empty() {
        return Err(Error::new("pgp.key", format!("{origin} holds a public key, not a private one"))
            .help("export it with `gpg --export-secret-keys`"));
    }
    Ok(private)
}

pub fn locked(key: &impl KeyDetails, password: &Password) -> Error {
    let cause = if password.read().is_empty() { "needs its `passphrase`" } else { "is not unlocked by `passphrase`" };
    Error::new("pgp.passphrase", format!("the private key {} {cause}", id(key)))
}

/// The library's own error is left out, since it may quote a private key.
fn unreadable(origin: &str) -> Error {
    Error::new("pgp.key", format!("{origin} is not an OpenPGP key, or is damaged"))
}

fn read(host: &Host, path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    host.open_file(path)?.take(LARGEST_KEY_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_KEY_FILE {
        return Err(Error::new("pgp.key", format!("{path} is over the limit of 16 MiB for a key file")));
    }
    Ok(bytes)
}

/// At least one key. The library reads only the first armoured block of those that it is given.
fn parse(bytes: &[u8]) -> Option<Vec<PublicOrSecret>> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let starts = (0..bytes.len()).filter(|start| bytes[*start..].starts_with(b"-----BEGIN PGP "));
    let mut bounds: Vec<_> = if is_binary(bytes) { vec![0] } else { starts.collect() };
    bounds.push(bytes.len());
    let mut keys = Vec::new();
    for block in bounds.windows(2) {
        let before = keys.len();
        for key in PublicOrSecret::from_reader_many_buf(&bytes[block[0]..block[1]]).ok()?.0 {
            keys.push(key.ok()?);
        }
        if keys.len() == before {
            return None;
        }
    }
    (!keys.is_empty()).then_some(keys)
}
