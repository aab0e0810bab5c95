use std::io::{BufWriter, Read, Write};

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, Publish, Secret, split_path};
use pgp::composed::{ArmorOptions, EncryptionSeipdV1, MessageBuilder, SignedSecretKey};
use pgp::crypto::sym::SymmetricKeyAlgorithm::AES256;
use pgp::types::{CompressionAlgorithm, KeyDetails, Password, SigningKey, StringToKey};
use rand::rngs::OsRng;

use crate::keys::{self, KeyFiles};
use crate::stream::{FirstError, Input, Output, PIECE_BYTES};
use crate::validity::{self, Part, Purpose};

#[properties]
pub struct Encrypt {
    /// The file to encrypt.
    from: FilePath,
    /// The file to write.
    to: FilePath,
    /// What to do when it exists: `fail`, the default, or `replace`.
    if_exists: Option<IfExists>,
    /// A file of public keys, armoured or binary, or a list of files. Each key in them can decrypt the result.
    public_keys: Option<KeyFiles>,
    /// Decrypts the result, in place of a key.
    passphrase: Option<Secret>,
    /// Whether to write text rather than binary.
    #[serde(default)]
    armor: bool,
    /// Whether to compress first. It does by default.
    compress: Option<bool>,
    /// The key to sign with.
    sign_with: Option<Signer>,
}

#[properties]
struct Signer {
    /// The armoured text of a private key.
    private_key: Option<Secret>,
    /// Its file, armoured or binary, in place of `private_key`.
    private_key_file: Option<FilePath>,
    /// Unlocks the key.
    passphrase: Option<Secret>,
}

impl Task for Encrypt {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("pgp-encrypt", "Encrypts a file with OpenPGP, and may sign it")
    }

    fn validate(task: Self, _: &mut Plan) -> Result<Self> {
        match (&task.public_keys, &task.passphrase) {
            (None, None) => return Err(Error::invalid("from", "encrypting needs `public_keys` or a `passphrase`")),
            (Some(_), Some(_)) => {
                return Err(Error::invalid("passphrase", "give `public_keys` or `passphrase`, not both")
                    .help("a signing key's passphrase goes under `sign_with`"));
            }
            (Some(files), None) if files.paths().is_empty() => {
                return Err(Error::invalid("public_keys", "`public_keys` lists no key"));
            }
            _ => {}
        }
        if task.sign_with.as_ref().is_some_and(|key| key.private_key.is_some() == key.private_key_file.is_some()) {
            return Err(Error::invalid("sign_with", "`sign_with` needs one of `private_key` and `private_key_file`"));
        }
        if task.if_exists == Some(IfExists::Append) {
            return Err(Error::invalid(
                "if_exists",
                "an encrypted file cannot be appended to; use `replace` or `fail`",
            ));
        }
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let signing_key = self.sign_with.as_ref().map(|signer| signer.unlock(host)).transpose()?;
        let mut input = Input::open(host, &self.from)?;
        // Some receivers save the content under this name, which has room for 255 bytes.
        let name = split_path(&self.from).1;
        let name = name[..name.floor_char_boundary(255)].to_owned();
        let mut builder = MessageBuilder::from_reader(name, &mut input).seipd_v1(OsRng, AES256);
        self.add_recipients(host, &mut builder)?;
        if self.compress.unwrap_or(true) {
            builder.compression(CompressionAlgorithm::ZIP);
        }
        if let Some(key) = &signing_key {
            builder.sign(&**key, Password::empty(), key.hash_alg());
        }

        let file = host.create_file(&self.to, self.if_exists.unwrap_or(IfExists::Fail), Publish::OnSuccess)?;
        let mut output = BufWriter::with_capacity(PIECE_BYTES, Output { file, error: FirstError::default() });
        let written = match self.armor {
            true => builder.to_armored_writer(OsRng, ArmorOptions::default(), &mut output),
            false => builder.to_writer(OsRng, &mut output),
        };
        let flushed = output.flush();
        input.get_mut().error.check()?;
        output.get_mut().error.check()?;
        written.map_err(|error| Error::new("pgp.failed", format!("cannot encrypt {}: {error}", self.from)))?;
        Ok(flushed?)
    }
}

impl Encrypt {
    fn add_recipients(&self, host: &Host, builder: &mut MessageBuilder<impl Read, EncryptionSeipdV1>) -> Result<()> {
        if let Some(passphrase) = &self.passphrase {
            if passphrase.reveal().is_empty() {
                return Err(Error::invalid("passphrase", "`passphrase` is empty, which would protect nothing"));
            }
            builder.encrypt_with_password(StringToKey::new_default(OsRng), &passphrase.reveal().into())?;
        }
        let now = validity::now(host)?;
        for path in self.public_keys.iter().flat_map(KeyFiles::paths) {
            for key in keys::public_keys(host, path)? {
                let unusable = |fault| {
                    Error::new("pgp.key", format!("the key {} in {path} {fault}", keys::name(&key)))
                        .help("ask its owner for a current key")
                };
                let added = match validity::usable(&key, Purpose::Encrypt, now).map_err(unusable)?[0] {
                    Part::Primary => builder.encrypt_to_key(OsRng, &key.primary_key),
                    Part::Subkey(subkey) => builder.encrypt_to_key(OsRng, subkey),
                };
                added.map_err(|error| unusable(format!("cannot be used: {error}")))?;
            }
        }
        Ok(())
    }
}

impl Signer {
    /// Unlocks now, so that a wrong passphrase does not show only after the whole file is read.
    fn unlock(&self, host: &Host) -> Result<Box<dyn SigningKey>> {
        let held = keys::private_keys(host, self.private_key.as_ref(), self.private_key_file.as_ref())?;
        let [key]: [SignedSecretKey; 1] = held.try_into().map_err(|held: Vec<_>| {
            Error::new("pgp.key", format!("`sign_with` holds {} private keys", held.len())).help("export one alone")
        })?;
        let (public, password) = (key.to_public_key(), keys::password(self.passphrase.as_ref()));
        let unusable = |fault| Error::new("pgp.key", format!("the signing key {} {fault}", keys::name(&public)));
        for part in validity::usable(&public, Purpose::Sign, validity::now(host)?).map_err(unusable)? {
            let Part::Subkey(wanted) = part else {
                let mut primary = key.primary_key;
                primary.remove_password(&password).map_err(|_| keys::locked(&public, &password))?;
                return Ok(Box::new(primary));
            };
            if let Some(subkey) = key.secret_subkeys.iter().find(|it| it.key.fingerprint() == wanted.fingerprint()) {
                let mut subkey = subkey.key.clone();
                subkey.remove_password(&password).map_err(|_| keys::locked(wanted, &password))?;
                return Ok(Box::new(subkey));
            }
        }
        Err(unusable("lacks the private part that signs".into()))
    }
}
