//! An encrypted value is an age file, in base 64.

use std::io::{Read, Write};

use age::{DecryptError, Decryptor, Encryptor, Identity, IdentityFile, Recipient};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::UNAVAILABLE;
use crate::diagnostic::{Diagnostics, Problem, problem};

pub(super) const PASSWORD: &str = "PENSTOCK_PASSWORD";
pub(super) const KEY_FILE: &str = "PENSTOCK_KEY_FILE";
/// scrypt's cost, as a power of 2: about a quarter of a second and 128 MiB. It is fixed, so that a value
/// encrypted on a fast machine opens on a slow one.
const WORK_FACTOR: u8 = 17;
const MAX_WORK_FACTOR: u8 = 20;
const DAMAGED: &str = "secret.damaged";

fn password() -> Option<String> {
    std::env::var(PASSWORD).ok().filter(|password| !password.is_empty())
}

fn key_file() -> Result<Option<IdentityFile<age::NoCallbacks>>, Problem> {
    let unreadable = |error| problem(UNAVAILABLE, format!("cannot read the key file that {KEY_FILE} names: {error}"));
    std::env::var(KEY_FILE).ok().map(|path| IdentityFile::from_file(path).map_err(unreadable)).transpose()
}

fn failed(error: impl std::fmt::Display) -> Problem {
    problem("secret.encrypt", error.to_string())
}

/// Encrypts a value for `{encrypted: …}`: to these age public keys or, if there are none, with the key
/// file that `PENSTOCK_KEY_FILE` names or else the password in `PENSTOCK_PASSWORD`.
pub fn encrypt(value: &str, recipients: &[String]) -> Result<String, Diagnostics> {
    Ok(BASE64_STANDARD.encode(seal(value.as_bytes(), recipients)?))
}

pub(crate) fn seal(plain: &[u8], recipients: &[String]) -> Result<Vec<u8>, Problem> {
    let recipients: Vec<Box<dyn Recipient + Send>> = match (recipients, key_file()?, password()) {
        ([_, ..], ..) => recipients.iter().map(|key| public_key(key)).collect::<Result<_, _>>()?,
        ([], Some(keys), _) => keys.to_recipients().map_err(failed)?,
        ([], None, Some(password)) => {
            let mut recipient = age::scrypt::Recipient::new(password.into());
            recipient.set_work_factor(WORK_FACTOR);
            vec![Box::new(recipient)]
        }
        ([], None, None) => {
            return Err(failed("there is nothing to encrypt with")
                .help(format!("set {PASSWORD} or {KEY_FILE}, or give --recipient")));
        }
    };
    let encryptor =
        Encryptor::with_recipients(recipients.iter().map(|recipient| recipient.as_ref() as _)).map_err(failed)?;
    let mut writer = encryptor.wrap_output(Vec::new()).map_err(failed)?;
    writer.write_all(plain).and_then(|()| writer.finish()).map_err(failed)
}

#[allow(deprecated, reason = "most age keys in use are X25519")]
fn public_key(key: &str) -> Result<Box<dyn Recipient + Send>, Problem> {
    match (key.parse::<age::pq::Recipient>(), key.parse::<age::x25519::Recipient>()) {
        (Ok(key), _) => Ok(Box::new(key)),
        (_, Ok(key)) => Ok(Box::new(key)),
        _ => Err(failed("a recipient is not an age public key").help("a public key starts with `age1`")),
    }
}

pub(super) fn decrypt(text: &str) -> Result<String, Problem> {
    let damaged =
        || problem(DAMAGED, "this is not a whole encrypted value").help("make it again with `penstock encrypt`");
    let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).map_err(|_| damaged())?;
    let plain =
        unseal(&bytes, "this value").map_err(|problem| if problem.code == DAMAGED { damaged() } else { problem })?;
    String::from_utf8(plain).map_err(|_| damaged())
}

pub(crate) fn is_sealed(bytes: &[u8]) -> bool {
    bytes.starts_with(b"age-encryption.org/")
}

/// `what` names it in messages.
pub(crate) fn unseal(bytes: &[u8], what: &str) -> Result<Vec<u8>, Problem> {
    let damaged = || problem(DAMAGED, format!("{what} is encrypted, and has been changed or cut short"));
    let decryptor = Decryptor::new_buffered(bytes).map_err(|_| damaged())?;
    let source = if decryptor.is_scrypt() { PASSWORD } else { KEY_FILE };
    let missing = || problem(UNAVAILABLE, format!("{what} is encrypted, and {source} is not set"));
    let identities: Vec<Box<dyn Identity + Send + Sync>> = if decryptor.is_scrypt() {
        let mut identity = age::scrypt::Identity::new(password().ok_or_else(missing)?.into());
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        vec![Box::new(identity)]
    } else {
        key_file()?.ok_or_else(missing)?.into_identities().map_err(|error| problem(UNAVAILABLE, error.to_string()))?
    };
    let mut plain = Vec::new();
    match decryptor.decrypt(identities.iter().map(|identity| identity.as_ref() as _)) {
        Ok(mut reader) => reader.read_to_end(&mut plain).map(|_| plain).map_err(|_| damaged()),
        Err(DecryptError::DecryptionFailed | DecryptError::KeyDecryptionFailed | DecryptError::NoMatchingKeys) => {
            Err(problem("secret.key", format!("{source} is not what {what} was encrypted with")))
        }
        Err(_) => Err(damaged()),
    }
}
