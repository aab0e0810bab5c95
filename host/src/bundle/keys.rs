//! Ed25519 keys and signatures.

use std::fmt;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::str::FromStr;

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use hex::FromHex;
use serde::{Deserialize, Serialize};

use super::stored::{failed, read_file};
use crate::diagnostic::{Problem, problem};

const PUBLIC_PREFIX: &str = "ed25519:";
const SECRET_PREFIX: &str = "penstock-secret-key-";
const SECRET_FORMAT: &str = "1:";

/// Written `ed25519:` and 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey([u8; 32]);

pub struct SecretKey(SigningKey);

/// A signature, with the key that claims to have made it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    key: PublicKey,
    signature: String,
}

impl SecretKey {
    /// Makes a key in a new file that only this user can read.
    pub fn create(path: &Path) -> Result<Self, Problem> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| problem("key.random", format!("cannot make a key: {error}")))?;
        let file = std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
        file.and_then(|mut file| {
            writeln!(file, "{SECRET_PREFIX}{SECRET_FORMAT}{}", hex::encode(seed))?;
            file.sync_all()
        })
        .map_err(failed("create", path))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = read_file(path, 1 << 20)?;
        let versioned = bytes.trim_ascii().strip_prefix(SECRET_PREFIX.as_bytes());
        let digits = versioned.and_then(|key| key.strip_prefix(SECRET_FORMAT.as_bytes()));
        let seed = digits.and_then(|digits| <[u8; 32]>::from_hex(digits).ok()).ok_or_else(|| {
            let is_later = versioned.is_some() && digits.is_none();
            let help =
                if is_later { "a later format needs a later Penstock" } else { "`penstock plugin key new` makes one" };
            problem("key.invalid", format!("{} is not a secret key that this release reads", path.display())).help(help)
        })?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// `purpose` is signed too, so that the signature of one kind of file cannot pass for that of another.
    pub fn sign(&self, purpose: &str, message: &[u8]) -> Signature {
        Signature { key: self.public(), signature: hex::encode(self.0.sign(&signed(purpose, message)).to_bytes()) }
    }
}

fn signed(purpose: &str, message: &[u8]) -> Vec<u8> {
    [purpose.as_bytes(), b"\0", message].concat()
}

impl Signature {
    /// The key, if it did sign this. Whether to trust it is another matter.
    pub fn signer(&self, purpose: &str, message: &[u8]) -> Option<PublicKey> {
        let signature = ed25519_dalek::Signature::from_bytes(&<[u8; 64]>::from_hex(&self.signature).ok()?);
        let key = VerifyingKey::from_bytes(&self.key.0).ok()?;
        key.verify_strict(&signed(purpose, message), &signature).ok().map(|()| self.key)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PUBLIC_PREFIX}{}", hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = text.strip_prefix(PUBLIC_PREFIX).and_then(|digits| FromHex::from_hex(digits).ok());
        key.map(Self).ok_or("a public key is `ed25519:` and 64 hexadecimal digits")
    }
}

impl TryFrom<String> for PublicKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}
