//! The commands that pack, install and inspect bundles.

mod consent;
mod grants;
mod inspect;
mod install;
mod keys;
mod pack;
mod scope;
mod show;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use penstock_host::{Diagnostic, Diagnostics, Grant};

pub use self::inspect::list_installed;
use self::scope::Scope;
pub use self::show::{print_json, printable};
use crate::exit::{Exit, Refusal};

#[derive(Subcommand)]
pub enum Command {
    /// Make a bundle of the plugin in this folder, or of ready-made builds, and print its path
    Pack(pack::Options),
    /// Sign a bundle, in the place of any signature that it has
    Sign {
        bundle: PathBuf,
        /// The secret key's file
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Make signing keys, and choose whose to trust
    #[command(subcommand)]
    Key(keys::Command),
    /// Show what a bundle holds and wants, without running any of it
    Inspect {
        /// A file, a URL, or the name of an installed bundle
        bundle: String,
        /// Print it as JSON, with the components' schemas
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Check the hashes and signature of a bundle, or of all that are installed
    Verify {
        /// A file, a URL, or the name of an installed bundle
        bundle: Option<String>,
        /// Also require the signature of a trusted key
        #[arg(long)]
        trusted: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Install or upgrade a bundle, or else restore all those in the lock file
    Install(install::Options),
    /// Remove an installed bundle
    Remove {
        name: String,
        #[command(flatten)]
        scope: Scope,
    },
    /// Let an installed bundle use more
    Grant(Change),
    /// Take grants away from an installed bundle
    Revoke(Change),
}

#[derive(Args)]
pub struct Change {
    /// The bundle's name
    name: String,
    /// Such as read:/data, http:HOST, connection:NAME, variable:NAME, memory:2GiB, time:2m or native
    #[arg(value_name = "GRANT", required = true)]
    grants: Vec<Grant>,
    #[command(flatten)]
    scope: Scope,
}

impl Command {
    pub fn run(self) -> Result<Exit, Refusal> {
        match self {
            Self::Pack(options) => pack::pack(options),
            Self::Sign { bundle, key } => pack::sign(&bundle, &key),
            Self::Key(command) => command.run(),
            Self::Inspect { bundle, json, scope } => inspect::inspect(&bundle, json, &scope),
            Self::Verify { bundle, trusted, scope } => inspect::verify(bundle.as_deref(), trusted, &scope),
            Self::Install(options) => install::install(&options),
            Self::Remove { name, scope } => install::remove(&name, &scope),
            Self::Grant(change) => grants::grant(&change),
            Self::Revoke(change) => grants::revoke(&change),
        }
    }
}

type Problem = Box<Diagnostic>;

fn problem(code: &str, message: String, help: impl Into<String>) -> Problem {
    let mut problem = Problem::default();
    (problem.code, problem.message, problem.help) = (code.into(), message, Some(help.into()));
    problem
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let otherwise = match problem.code.as_str() {
            "bundle.unknown" | "key.unknown" => Exit::NotFound,
            "bundle.consent" | "bundle.download" | "lock.changed" | "file.io" | "file.denied" | "file.disk_full" => {
                Exit::Failure
            }
            _ => Exit::Invalid,
        };
        Self::of(Diagnostics::from(problem), otherwise)
    }
}

/// Success if there are no problems.
fn settle(problems: Vec<Problem>) -> Result<Exit, Refusal> {
    match <[Problem; 1]>::try_from(problems) {
        Ok([only]) => Err(only.into()),
        Err(none) if none.is_empty() => Ok(Exit::Success),
        Err(several) => Err(several.into_iter().map(|problem| *problem).collect::<Diagnostics>().into()),
    }
}
