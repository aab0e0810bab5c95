//! Checks who signed a message.

use penstock_sdk::prelude::*;
use pgp::composed::{Message, SignedPublicKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::Signature;
use pgp::types::VerifyingKey;

use crate::keys;
use crate::validity::{self, Moment, Part, Purpose};

pub struct Signers {
    pub keys: Vec<SignedPublicKey>,
    pub now: Moment,
}

impl Signers {
    /// One good signature is enough. The message must have been read to its end.
    pub fn check(&self, message: &Message) -> Result<()> {
        let Message::Signed { reader, .. } = message else {
            return Err(Error::new("pgp.signature", "the message is not signed, and `signed_by` requires it"));
        };
        let mut faults = Vec::new();
        for index in 0..reader.num_signatures()? {
            let Some(signature) = reader.signature(index)? else { continue };
            match self.judge(signature, |key| message.verify_nested_explicit(index, key).is_ok()) {
                Ok(()) => return Ok(()),
                Err(fault) => faults.push(fault),
            }
        }
        Err(Error::new("pgp.signature", format!("the message has no good signature: {}", faults.join("; "))))
    }

    fn judge(&self, signature: &Signature, made_by: impl Fn(&dyn VerifyingKey) -> bool) -> Result<(), String> {
        let is_signer =
            |key: &&SignedPublicKey| made_by(*key) || key.public_subkeys.iter().any(|subkey| made_by(subkey));
        let signers: Vec<_> = self.keys.iter().filter(is_signer).collect();
        if signers.is_empty() {
            return Err(self.mismatch(signature));
        }
        if signature.hash_alg() == Some(HashAlgorithm::Md5) {
            return Err("it is made with MD5, which can be forged".into());
        }
        let made = signature.created().map_or(self.now, |time| time.as_secs().into());
        let life = signature.signature_expiration_time().and_then(|life| life.as_secs());
        if let Some(end) = life.map(|life| made + Moment::from(life)).filter(|end| *end <= self.now) {
            return Err(format!("the signature expired on {}", validity::day(end)));
        }
        // Of several copies of a key, one that is revoked must count.
        for key in signers {
            let fault = |fault| format!("the key {} {fault}", keys::name(key));
            let signed = |part: &Part| match part {
                Part::Primary => made_by(key),
                Part::Subkey(subkey) => made_by(*subkey),
            };
            if !validity::usable(key, Purpose::Sign, made).map_err(fault)?.iter().any(signed) {
                return Err(fault("signed with a part that is revoked, expired or not for signing".into()));
            }
        }
        Ok(())
    }

    fn mismatch(&self, signature: &Signature) -> String {
        let id = signature.issuer_key_id().first().map(|id| id.to_string().to_uppercase());
        let Some(id) = id.or_else(|| signature.issuer_fingerprint().first().map(|print| format!("{print:X}"))) else {
            return "it is not from a key in `signed_by`".into();
        };
        let has_id = |key: &&SignedPublicKey| {
            keys::id(*key) == id || key.public_subkeys.iter().any(|subkey| keys::id(subkey) == id)
        };
        match self.keys.iter().find(has_id) {
            Some(key) => format!("the signature of {} does not match the content", keys::name(key)),
            None => format!("it is signed by {id}, which is not in `signed_by`"),
        }
    }
}
