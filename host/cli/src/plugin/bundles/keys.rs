//! `penstock plugin key`.

use std::path::PathBuf;

use clap::Subcommand;
use penstock_host::bundle::{PublicKey, SecretKey, Trust};

use super::{Problem, printable, problem};
use crate::exit::{Exit, Refusal};
use crate::{print, say};

#[derive(Subcommand)]
pub enum Command {
    /// Write a new secret key to a file, and print its public key
    New { file: PathBuf },
    /// Print the public key of a secret key's file
    Show { file: PathBuf },
    /// Trust a signer. Once you trust any, installing from all others needs your consent
    Trust {
        /// Its public key, ed25519:…
        key: String,
        /// What to call it
        #[arg(long)]
        name: String,
    },
    /// Stop trusting a signer. What is installed stays
    Distrust {
        /// Its name or public key
        key: String,
    },
    /// List the trusted keys
    List,
}

impl Command {
    pub fn run(self) -> Result<Exit, Refusal> {
        Ok(match self {
            Self::New { file } => {
                let key = SecretKey::create(&file)?;
                say(format_args!("keep {} secret, and give your users this public key:", file.display()));
                print(format!("{}\n", key.public()))
            }
            Self::Show { file } => print(format!("{}\n", SecretKey::read(&file)?.public())),
            Self::Trust { key, name } => {
                // Not parsed by clap, which would repeat a secret key that was pasted by mistake.
                let key = key.parse().map_err(Refusal::usage)?;
                Trust::update(|trust| add(trust, &name, key))?;
                say(format_args!("trusting {key} as `{}`", printable(&name)));
                Exit::Success
            }
            Self::Distrust { key } => {
                let key = Trust::update(|trust| remove(trust, &key))?;
                say(format_args!("no longer trusting {key}; `penstock plugin verify --trusted` finds what it signed"));
                Exit::Success
            }
            Self::List => {
                let line = |(name, key): (&String, &PublicKey)| format!("{key}  {}\n", printable(name));
                print(Trust::read()?.keys.iter().map(line).collect::<String>())
            }
        })
    }
}

fn add(trust: &mut Trust, name: &str, key: PublicKey) -> Result<(), Problem> {
    trust.keys.retain(|_, trusted| *trusted != key);
    trust.keys.insert(name.into(), key).map_or(Ok(()), |other| {
        Err(problem(
            "key.duplicate",
            format!("`{name}` is the name of {other}"),
            "distrust that, or choose another name",
        ))
    })
}

fn remove(trust: &mut Trust, name_or_key: &str) -> Result<PublicKey, Problem> {
    let name = trust.name_of(name_or_key.parse().ok()).unwrap_or(name_or_key).to_owned();
    let unknown = || problem("key.unknown", "no such key is trusted".into(), "see `penstock plugin key list`");
    trust.keys.remove(&name).ok_or_else(unknown)
}
