//! Says which parts of a key may be used. The `pgp` crate leaves expiry, revocation and purpose to its callers.

use penstock_sdk::columns::calendar::{TICKS_PER_DAY, TICKS_PER_SECOND};
use penstock_sdk::prelude::*;
use pgp::composed::{SignedPublicKey, SignedPublicSubKey};
use pgp::crypto::public_key::PublicKeyAlgorithm::{Elgamal, ElgamalEncrypt};
use pgp::packet::{KeyFlags, PublicSubkey, Signature, SignatureType};
use pgp::types::{KeyDetails, Tag};

/// Seconds from 1970.
pub type Moment = i64;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Encrypt,
    Sign,
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Primary,
    Subkey(&'a PublicSubkey),
}

pub fn now(host: &Host) -> Result<Moment> {
    Ok(host.now()?.ticks / TICKS_PER_SECOND)
}

pub fn day(moment: Moment) -> String {
    Value::Date(Date { days: (moment * TICKS_PER_SECOND / TICKS_PER_DAY) as i32 }).to_string()
}

/// At least one part, the best first: newer subkeys, older ones, the primary key. The error is worded to follow
/// the key's name.
pub fn usable(key: &SignedPublicKey, purpose: Purpose, at: Moment) -> Result<Vec<Part<'_>>, String> {
    // A revocation counts unverified, since a designated revoker's key is not at hand.
    if !key.details.revocation_signatures.is_empty() {
        return Err("is revoked".into());
    }
    let own = self_signature(key).ok_or("has no valid signature of its own")?;
    if let Some(end) = expiry(key, own).filter(|end| *end <= at) {
        return Err(format!("expired on {}", day(end)));
    }

    let mut subkeys: Vec<_> = key.public_subkeys.iter().collect();
    subkeys.sort_by_key(|subkey| std::cmp::Reverse(subkey.created_at()));
    let (mut parts, mut obstacle) = (Vec::new(), None);
    for subkey in subkeys {
        let Some(binding) = binding(key, subkey, purpose) else { continue };
        let fault = if subkey.signatures.iter().any(|it| it.typ() == Some(SignatureType::SubkeyRevocation)) {
            "is revoked".into()
        } else if let Some(end) = expiry(subkey, binding).filter(|end| *end <= at) {
            format!("expired on {}", day(end))
        } else if matches!(subkey.algorithm(), Elgamal | ElgamalEncrypt) {
            "is an ElGamal key, which is not supported".into()
        } else {
            parts.push(Part::Subkey(&subkey.key));
            continue;
        };
        obstacle.get_or_insert(fault);
    }
    if serves(key, own, purpose) {
        parts.push(Part::Primary);
    }
    let work = if purpose == Purpose::Encrypt { "encryption" } else { "signing" };
    match obstacle {
        _ if !parts.is_empty() => Ok(parts),
        Some(fault) => Err(format!("has a subkey for {work} that {fault}")),
        None => Err(format!("has no key for {work}")),
    }
}

/// The newest that states the key's purposes. One that only names a revoker says nothing of expiry.
fn self_signature(key: &SignedPublicKey) -> Option<&Signature> {
    let primary = &key.primary_key;
    let direct = key.details.direct_signatures.iter().filter(|it| it.verify_key(primary).is_ok());
    let of_users = key.details.users.iter().flat_map(|user| {
        let certifications = user.signatures.iter().filter(|it| it.typ() != Some(SignatureType::CertRevocation));
        certifications.filter(|it| it.verify_certification(primary, Tag::UserId, &user.id).is_ok())
    });
    // Version 6 keeps its facts in the direct signature, and version 4 with the user IDs.
    let facts = |it: &Signature| it.key_flags() != KeyFlags::default();
    direct.chain(of_users).max_by_key(|it| (facts(it), it.created(), it.key_expiration_time().is_some()))
}

/// The newest signature that ties the subkey to the key, if it does so for this purpose.
fn binding<'a>(key: &SignedPublicKey, subkey: &'a SignedPublicSubKey, purpose: Purpose) -> Option<&'a Signature> {
    let (primary, signatures) = (&key.primary_key, subkey.signatures.iter());
    let bindings = signatures.filter(|it| it.typ() == Some(SignatureType::SubkeyBinding));
    let verified = bindings.filter(|it| it.verify_subkey_binding(primary, &subkey.key).is_ok());
    let newest = verified.max_by_key(|it| it.created()).filter(|it| serves(subkey, it, purpose))?;
    // Without the subkey's own consent, anyone could claim another's signatures.
    let consents = |back: &Signature| back.verify_primary_key_binding(&subkey.key, primary).is_ok();
    (purpose == Purpose::Encrypt || newest.embedded_signature().is_some_and(consents)).then_some(newest)
}

/// An old key states no purposes, and may do whatever its algorithm can.
fn serves(key: &impl KeyDetails, signature: &Signature, purpose: Purpose) -> bool {
    let flags = signature.key_flags();
    let (able, meant) = match purpose {
        Purpose::Encrypt => (key.algorithm().can_encrypt(), flags.encrypt_comms() || flags.encrypt_storage()),
        Purpose::Sign => (key.algorithm().can_sign(), flags.sign()),
    };
    able && (meant || flags == KeyFlags::default())
}

fn expiry(key: &impl KeyDetails, signature: &Signature) -> Option<Moment> {
    Some(Moment::from(key.created_at().as_secs()) + Moment::from(signature.key_expiration_time()?.as_secs()?))
}
