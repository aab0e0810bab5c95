use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, Publish, Secret};

use crate::keys::{self, KeyFiles};
use crate::message::Opener;
use crate::signature::Signers;
use crate::stream::Input;
use crate::unlock::Secrets;
use crate::validity;

/// Any message may expand to this much.
const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;
const MAX_EXPANSION: u64 = 500;

#[properties]
pub struct Decrypt {
    /// The encrypted file, armoured or binary.
    from: FilePath,
    /// The file to write.
    to: FilePath,
    /// What to do when it exists. By default, fail.
    if_exists: Option<IfExists>,
    /// The armoured text of a private key.
    private_key: Option<Secret>,
    /// A file of private keys, armoured or binary, in place of `private_key`.
    private_key_file: Option<FilePath>,
    /// Unlocks the private key or, if there is none, the message itself.
    passphrase: Option<Secret>,
    /// A file of public keys, or a list of files. The message must have a good signature from one of the keys.
    signed_by: Option<KeyFiles>,
    /// The most that a compressed message may expand to. By default 500 times its size, or 1 GiB if that is more.
    max_bytes: Option<u64>,
}

impl Task for Decrypt {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("pgp-decrypt", "Decrypts an OpenPGP file, and checks its signature")
    }

    fn validate(task: Self, _: &mut Plan) -> Result<Self> {
        if task.private_key.is_some() && task.private_key_file.is_some() {
            return Err(Error::invalid("private_key_file", "give `private_key` or `private_key_file`, not both"));
        }
        if task.private_key.is_none() && task.private_key_file.is_none() && task.passphrase.is_none() {
            return Err(Error::invalid(
                "from",
                "decrypting needs a `private_key`, a `private_key_file` or a `passphrase`",
            ));
        }
        if task.signed_by.as_ref().is_some_and(|files| files.paths().is_empty()) {
            return Err(Error::invalid("signed_by", "`signed_by` lists no key"));
        }
        if &*task.to == "-" {
            return Err(Error::invalid(
                "to",
                "a message is checked at its end, too late for standard output; name a file",
            ));
        }
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let keys = keys::private_keys(host, self.private_key.as_ref(), self.private_key_file.as_ref())?;
        let secrets = Secrets { keys, password: keys::password(self.passphrase.as_ref()) };
        let signers = self.signed_by.as_ref().map(|files| signers(host, files)).transpose()?;
        let mut input = Input::open(host, &self.from)?;
        let size = input.get_ref().file.size().unwrap_or(0);
        let max_bytes = self.max_bytes.unwrap_or(size.saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED_BYTES));
        let mut output = host.create_file(&self.to, self.if_exists.unwrap_or(IfExists::Fail), Publish::OnSuccess)?;

        let opened = Opener { secrets, signers, max_bytes }.open(&mut input, |piece| {
            host.go_on()?;
            Ok(output.write_all(piece)?)
        });
        input.get_mut().error.check()?;
        opened.map_err(|error| if error.code().starts_with("pgp.") { error.file(&*self.from) } else { error })
    }
}

fn signers(host: &Host, files: &KeyFiles) -> Result<Signers> {
    let keys = files.paths().iter().map(|path| keys::public_keys(host, path)).collect::<Result<Vec<_>>>()?;
    Ok(Signers { keys: keys.concat(), now: validity::now(host)? })
}
