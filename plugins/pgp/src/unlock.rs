//! Finds the key that a message's content is encrypted with.

use penstock_sdk::prelude::*;
use pgp::composed::{Esk, PlainSessionKey, SignedSecretKey, decrypt_session_key_with_password};
use pgp::packet::PublicKeyEncryptedSessionKey as Envelope;
use pgp::types::{DecryptionKey, EskType, Password, PkeskVersion};

use crate::keys;

pub struct Secrets {
    /// If there are none, the password is the message's own.
    pub keys: Vec<SignedSecretKey>,
    pub password: Password,
}

impl Secrets {
    pub fn session_key(&self, recipients: &[Esk]) -> Result<PlainSessionKey> {
        let mut failure = None;
        for recipient in recipients {
            match recipient {
                Esk::SymKeyEncryptedSessionKey(packet) if self.keys.is_empty() => {
                    match decrypt_session_key_with_password(packet, &self.password) {
                        Ok(key) => return Ok(key),
                        Err(_) => failure = Some(self.damage()),
                    }
                }
                Esk::SymKeyEncryptedSessionKey(_) => {}
                Esk::PublicKeyEncryptedSessionKey(envelope) => {
                    for key in &self.keys {
                        let subkeys = key.secret_subkeys.iter().filter_map(|subkey| self.open(envelope, &subkey.key));
                        let primary = std::iter::once_with(|| self.open(envelope, &key.primary_key)).flatten();
                        for opened in subkeys.chain(primary) {
                            match opened {
                                Ok(key) => return Ok(key),
                                Err(error) => failure = failure.or(Some(error)),
                            }
                        }
                    }
                }
            }
        }
        Err(failure.unwrap_or_else(|| self.wrong_key(recipients)))
    }

    /// `None` if it is for another key.
    fn open(&self, envelope: &Envelope, key: &impl DecryptionKey) -> Option<Result<PlainSessionKey>> {
        let values = envelope.values().ok().filter(|_| envelope.match_identity(key))?;
        let version = if envelope.version() == PkeskVersion::V6 { EskType::V6 } else { EskType::V3_4 };
        match key.decrypt(&self.password, values, version) {
            Ok(Ok(key)) => Some(Ok(key)),
            Ok(Err(pgp::errors::Error::Unimplemented { .. } | pgp::errors::Error::Unsupported { .. })) => {
                let message = format!("the key {} ({:?}) is not supported", keys::id(key), key.algorithm());
                recipient_id(envelope).map(|_| Err(Error::new("pgp.key", message)))
            }
            Ok(Err(_)) => recipient_id(envelope).map(|_| Err(self.damage())),
            Err(_) => Some(Err(keys::locked(key, &self.password))),
        }
    }

    /// One wording for every cause, so that an error tells a forger nothing of the content.
    pub fn damage(&self) -> Error {
        const DAMAGED: &str = "the message is damaged, cut short or altered";
        // Most messages cannot tell a wrong passphrase from damage.
        let message =
            if self.keys.is_empty() { format!("`passphrase` is wrong, or {DAMAGED}") } else { DAMAGED.into() };
        Error::new("pgp.damaged", message)
    }

    fn wrong_key(&self, recipients: &[Esk]) -> Error {
        let describe = |recipient: &Esk| match recipient {
            Esk::SymKeyEncryptedSessionKey(_) => "a passphrase".into(),
            Esk::PublicKeyEncryptedSessionKey(envelope) => {
                recipient_id(envelope).map_or("a hidden key".into(), |id| format!("the key {id}"))
            }
        };
        let wanted = recipients.iter().map(describe).collect::<Vec<String>>().join(" or ");
        if wanted.is_empty() {
            return Error::new("pgp.damaged", "the message names no key or passphrase that opens it");
        }
        let ids = |key: &SignedSecretKey| {
            let subkeys = key.secret_subkeys.iter().map(|subkey| keys::id(&subkey.key));
            std::iter::once(keys::id(&key.primary_key)).chain(subkeys).collect::<Vec<_>>()
        };
        let held = self.keys.iter().flat_map(ids).collect::<Vec<_>>().join(", ");
        let given =
            if held.is_empty() { "there is no `private_key`".into() } else { format!("the private key has {held}") };
        Error::new("pgp.wrong_key", format!("the message is for {wanted}, but {given}"))
    }
}

/// `None` if the sender hid it.
fn recipient_id(envelope: &Envelope) -> Option<String> {
    match envelope.id() {
        Ok(id) => (!id.is_wildcard()).then(|| id.to_string().to_uppercase()),
        Err(_) => Some(format!("{:X}", envelope.fingerprint().ok()??)),
    }
}
