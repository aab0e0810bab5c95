use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::{Secret, TimeSpan};

use crate::trust::Pin;

#[properties]
pub struct Properties {
    /// The server's name or address.
    pub host: String,
    /// 22 unless given.
    #[serde(default = "standard_port")]
    pub port: u16,
    /// The account to log in as.
    pub user: String,
    /// The account's password.
    pub password: Option<Secret>,
    /// The text of a private key, in OpenSSH, PEM or PuTTY form. Write `{file: PATH}` for a key file.
    pub private_key: Option<Secret>,
    /// Unlocks `private_key`.
    pub passphrase: Option<Secret>,
    /// The server's key, as a SHA256 fingerprint or a public key line, or a list of those it may have.
    pub host_key: Option<HostKeys>,
    /// The file of trusted keys, in place of `host_key`. It is `~/.ssh/known_hosts` unless given.
    pub known_hosts: Option<FilePath>,
    /// The folder on the server that paths start from. It is the login folder unless given.
    #[serde(default)]
    pub root: String,
    /// The longest wait for any one answer from the server. It is 30s unless given.
    timeout: Option<TimeSpan>,
}

#[properties]
#[serde(untagged)]
pub enum HostKeys {
    One(String),
    Several(Vec<String>),
}

fn standard_port() -> u16 {
    22
}

impl Properties {
    pub fn check(&self) -> Result<()> {
        let invalid = |property: &str, message: &str| Err(Error::new("property.invalid", message).property([property]));
        if self.host.contains(['/', '@', ' ', '[']) || self.host.matches(':').count() == 1 {
            return invalid("host", "`host` is a name or address alone; give `user`, `port` and `root` separately");
        }
        if self.port == 0 {
            return invalid("port", "a port is from 1 to 65535");
        }
        if self.password.is_none() && self.private_key.is_none() {
            return invalid("user", "logging in needs a `password` or a `private_key`");
        }
        if self.passphrase.is_some() && self.private_key.is_none() {
            return invalid("passphrase", "`passphrase` unlocks a `private_key`, and there is none");
        }
        if self.host_key.is_some() && self.known_hosts.is_some() {
            return invalid("known_hosts", "give `host_key` or `known_hosts`, not both");
        }
        if self.timeout().is_zero() {
            return invalid("timeout", "`timeout` must be more than zero");
        }
        self.pins().map(drop)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(30), |span| span.0)
    }

    /// Empty text pins nothing, since a variable may not have its value yet.
    pub fn pins(&self) -> Result<Vec<Pin>> {
        let texts = match &self.host_key {
            None => &[],
            Some(HostKeys::One(text)) => std::slice::from_ref(text),
            Some(HostKeys::Several(texts)) => &texts[..],
        };
        let parse = |text: &String| {
            Pin::parse(text).ok_or_else(|| {
                Error::new("property.invalid", "this is neither a SHA256 fingerprint nor a public key")
                    .property(["host_key"])
                    .help("write `SHA256:…` as `ssh-keygen -l` prints it, or a line such as `ssh-ed25519 AAAA…`")
            })
        };
        texts.iter().filter(|text| !text.is_empty()).map(parse).collect()
    }

    /// The server, as messages name it.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}
