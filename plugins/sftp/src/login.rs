//! Proves to the server who we are.

use std::sync::Arc;

use penstock_sdk::Secret;
use penstock_sdk::prelude::*;
use russh::MethodKind;
use russh::client::{AuthResult, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::{self, HashAlg, PrivateKey, PrivateKeyWithHashAlg};

use crate::handshake::Ssh;
use crate::link::{Fault, Link};
use crate::properties::Properties;

/// A server may send notices, with nothing to answer, before and after its question.
const MOST_DIALOGUE_ROUNDS: usize = 8;

/// The library's own error is left out, in case it quotes the key.
pub fn private_key(properties: &Properties) -> Result<Option<PrivateKey>> {
    let Some(secret) = &properties.private_key else { return Ok(None) };
    let text = secret.reveal().trim_start_matches('\u{feff}').trim();
    let passphrase = properties.passphrase.as_ref().map(Secret::reveal).filter(|text| !text.is_empty());
    keys::decode_secret_key(text, passphrase).map(Some).map_err(|error| {
        let message = if !text.contains("PRIVATE KEY-----") && !text.starts_with("PuTTY-") {
            "`private_key` is not the text of a private key; for a key file, write `{file: PATH}`"
        } else if passphrase.is_some() {
            "`passphrase` does not unlock `private_key`, or the key is damaged"
        } else if matches!(error, keys::Error::KeyIsEncrypted) {
            "`private_key` is locked, and needs its `passphrase`"
        } else {
            "`private_key` is damaged, needs a `passphrase`, or is not an Ed25519, ECDSA or RSA key"
        };
        Error::new("sftp.private_key", message).property(["private_key"])
    })
}

pub fn log_in(link: &Link, ssh: &mut Ssh, properties: &Properties, key: Option<PrivateKey>) -> Result<()> {
    let user = &properties.user;
    let action = format!("log in as {user} to");
    let failed = |fault| link.error(&action, fault);
    let mut state = link.wait(ssh.authenticate_none(user)).map_err(failed)?;
    let mut refused = Vec::new();

    if let Some(key) = key.filter(|_| takes(&state, MethodKind::PublicKey)) {
        let name = format!("the key {}", key.fingerprint(HashAlg::Sha256));
        state = with_key(link, ssh, user, key).map_err(failed)?;
        refused.extend(is_refusal(&state).then_some(name));
    }
    if let Some(password) = properties.password.as_ref().map(Secret::reveal) {
        let mut wrong = false;
        if takes(&state, MethodKind::Password) {
            state = link.wait(ssh.authenticate_password(user, password)).map_err(failed)?;
            wrong = is_refusal(&state);
        }
        if takes(&state, MethodKind::KeyboardInteractive) {
            state = by_dialogue(link, ssh, user, password).map_err(failed)?;
            wrong = is_refusal(&state);
        }
        refused.extend(wrong.then(|| "the password".to_owned()));
    }

    let AuthResult::Failure { remaining_methods, .. } = state else { return Ok(()) };
    let methods = remaining_methods.iter().map(<&str>::from).collect::<Vec<_>>().join(", ");
    let cause = match (refused.is_empty(), methods.is_empty()) {
        (true, true) => return Err(failed(Fault::Lost)),
        (true, false) => format!("the server asks for {methods}"),
        (false, _) => format!("the server refused {}", refused.join(" and ")),
    };
    Err(Error::new("sftp.login", format!("cannot {action} {}: {cause}", link.address))
        .help("check `user`, and its `password` or `private_key`"))
}

fn takes(state: &AuthResult, method: MethodKind) -> bool {
    matches!(state, AuthResult::Failure { remaining_methods, .. } if remaining_methods.contains(&method))
}

fn is_refusal(state: &AuthResult) -> bool {
    matches!(state, AuthResult::Failure { partial_success: false, .. })
}

fn with_key(link: &Link, ssh: &mut Ssh, user: &str, key: PrivateKey) -> Result<AuthResult, Fault> {
    let hash = if key.algorithm().is_rsa() { link.wait(ssh.best_supported_rsa_hash())?.flatten() } else { None };
    link.wait(ssh.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::new(key), hash)))
}

/// The password answers one hidden question, so that it is never given as a new password or a code.
fn by_dialogue(link: &Link, ssh: &mut Ssh, user: &str, password: &str) -> Result<AuthResult, Fault> {
    let mut password = Some(password);
    let mut reply = link.wait(ssh.authenticate_keyboard_interactive_start(user, None))?;
    for _ in 0..MOST_DIALOGUE_ROUNDS {
        let prompts = match reply {
            Dialogue::Success => return Ok(AuthResult::Success),
            Dialogue::Failure { remaining_methods, partial_success } => {
                return Ok(AuthResult::Failure { remaining_methods, partial_success });
            }
            Dialogue::InfoRequest { prompts, .. } => prompts,
        };
        let answers = prompts.iter().map(|asked| match password.take_if(|_| !asked.echo) {
            Some(password) => Ok(password.to_owned()),
            None => Err(Fault::Other(format!("after or in place of the password it asks {:?}", asked.prompt))),
        });
        reply = link.wait(ssh.authenticate_keyboard_interactive_respond(answers.collect::<Result<_, _>>()?))?;
    }
    Err(Fault::Other("its login dialogue does not end".into()))
}

#[cfg(test)]
mod tests;
