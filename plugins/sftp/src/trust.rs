//! Decides whether a host key is the server's.

use std::io::Read;

use penstock_sdk::join_path;
use penstock_sdk::prelude::*;
use russh::Preferred;
use russh::keys::ssh_key::Fingerprint;
use russh::keys::ssh_key::known_hosts::Entry;
use russh::keys::{Algorithm, HashAlg, PublicKey};

use crate::known_hosts::{self, Known};
use crate::properties::Properties;

const LARGEST_KNOWN_HOSTS: u64 = 64 << 20;

/// One value of `host_key`.
pub struct Pin {
    fingerprint: Fingerprint,
    /// A fingerprint does not tell.
    algorithm: Option<Algorithm>,
}

impl Pin {
    /// Also takes the whole lines that `ssh-keygen -l` and `ssh-keyscan` print.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(word) = text.split_whitespace().find(|word| word.starts_with("SHA256:")) {
            return Some(Self { fingerprint: word.trim_end_matches('=').parse().ok()?, algorithm: None });
        }
        let scanned = || text.parse::<Entry>().ok().filter(|entry| entry.marker().is_none()).map(PublicKey::from);
        let key = PublicKey::from_openssh(text.trim()).ok().or_else(scanned)?;
        Some(Self { fingerprint: fingerprint(&key), algorithm: Some(key.algorithm()) })
    }
}

pub enum Trust {
    Pinned(Vec<Pin>),
    Listed { file: String, known: Vec<Known> },
}

fn fingerprint(key: &PublicKey) -> Fingerprint {
    key.fingerprint(HashAlg::Sha256)
}

/// One RSA key serves several algorithms.
pub fn same_key_type(one: &Algorithm, other: &Algorithm) -> bool {
    one == other || matches!((one, other), (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }))
}

impl Trust {
    pub fn load(properties: &Properties, host: &Host) -> Result<Self> {
        if properties.host_key.is_some() {
            return properties.pins().map(Self::Pinned);
        }
        let file = match &properties.known_hosts {
            Some(path) => host.local_path(path)?,
            None => match host.environment()?.iter().find(|(name, _)| name == "HOME") {
                Some((_, home)) => join_path(home, ".ssh/known_hosts"),
                None => return Ok(Self::Pinned(Vec::new())),
            },
        };
        let mut text = Vec::new();
        match host.open_file(&file) {
            Ok(opened) => drop(opened.take(LARGEST_KNOWN_HOSTS + 1).read_to_end(&mut text)?),
            Err(error) if error.is_not_found() && properties.known_hosts.is_none() => {}
            Err(error) => return Err(error),
        }
        if text.len() as u64 > LARGEST_KNOWN_HOSTS {
            return Err(Error::new("sftp.known_hosts", format!("{file} is over the limit of 64 MiB")));
        }
        let name = known_hosts::name(&properties.host, properties.port);
        Ok(Self::Listed { file, known: known_hosts::find(&String::from_utf8_lossy(&text), &name) })
    }

    /// The host key algorithms to ask for, with those of the keys we know first.
    pub fn algorithms(&self) -> Vec<Algorithm> {
        let known: Vec<_> = match self {
            Self::Pinned(pins) => pins.iter().filter_map(|pin| pin.algorithm.clone()).collect(),
            Self::Listed { known, .. } => known.iter().filter(|it| !it.revoked).map(|it| it.key.algorithm()).collect(),
        };
        let mut algorithms = Preferred::DEFAULT.key.to_vec();
        algorithms.sort_by_key(|algorithm| !known.iter().any(|known| same_key_type(known, algorithm)));
        algorithms
    }

    /// Whether a trusted key may be of a type that the server has yet to show.
    pub fn has_bare_fingerprint(&self) -> bool {
        matches!(self, Self::Pinned(pins) if pins.iter().any(|pin| pin.algorithm.is_none()))
    }

    pub fn accepts(&self, key: &PublicKey) -> bool {
        match self {
            Self::Pinned(pins) => pins.iter().any(|pin| pin.fingerprint == fingerprint(key)),
            Self::Listed { known, .. } => {
                let mut lines = known.iter().filter(|it| it.key.key_data() == key.key_data()).peekable();
                lines.peek().is_some() && lines.all(|it| !it.revoked)
            }
        }
    }

    /// Why a key is not accepted.
    pub fn refusal(&self, key: &PublicKey, properties: &Properties) -> Error {
        let (address, print) = (properties.address(), fingerprint(key));
        let shown = format!("{} {print}", key.algorithm());
        let name = known_hosts::name(&properties.host, properties.port);
        let line = format!("{name} {}", key.to_openssh().unwrap_or_default());
        let unknown = |remedy: String| {
            Error::new("sftp.host_key_unknown", format!("the host key of {address} is not known: {shown}"))
                .help(format!("check the fingerprint with the server's owner, then {remedy}"))
        };
        let changed = |place: String, remedy: String| {
            let message = format!("the host key of {address} has changed: it is {shown}, not the one in {place}");
            Error::new("sftp.host_key_changed", message)
                .help(format!("someone may be posing as the server; only if its owner confirms the new key, {remedy}"))
        };
        let pin = format!("set `host_key: {print}`");
        match self {
            Self::Pinned(pins) if pins.is_empty() => unknown(pin),
            Self::Pinned(_) => changed("`host_key`".into(), pin),
            Self::Listed { file, known } => {
                if let Some(revoked) = known.iter().find(|it| it.revoked && it.key.key_data() == key.key_data()) {
                    let message = format!("the host key of {address} is revoked in {file}:{}: {shown}", revoked.line);
                    return Error::new("sftp.host_key_revoked", message).help("ask the server's owner for a new key");
                }
                match known.iter().filter(|it| !it.revoked).min_by_key(|it| it.key.algorithm() != key.algorithm()) {
                    Some(old) => changed(format!("{file}:{}", old.line), format!("replace that line with: {line}")),
                    None => unknown(format!("{pin} or add this line to {file}: {line}")),
                }
            }
        }
    }
}
