//! The files of a copy.

use std::path::{Component, Path, PathBuf};

use super::CopyOptions;
use crate::address::Address;
use crate::clash::{self, folder_of, identity};
use crate::exit::Refusal;

pub const STANDARD_STREAM: &str = "-";

pub fn is_one_database(from: &Address, to: &Address) -> bool {
    from.path().zip(to.path()).map_or(from == to, |(from, to)| identity(from.as_ref()) == identity(to.as_ref()))
}

pub fn refuse_clashes(options: &CopyOptions) -> Result<(), Refusal> {
    let CopyOptions { from, to, rejects, save, run, .. } = options;
    let are_databases = matches!((from, to), (Address::Database(_), Address::Database(_)));
    clash::refuse([
        ("FROM", from.path().map(Path::new)),
        ("TO", to.path().filter(|_| !(are_databases && is_one_database(from, to))).map(Path::new)),
        ("--rejects", rejects.as_deref().map(Path::new)),
        ("--save", save.as_deref()),
        ("--report", run.report.as_deref()),
        ("--once", run.once.as_deref()),
    ])
}

/// The way from a package's folder to the current one.
pub struct Way(PathBuf);

impl Way {
    pub fn from_package(package: Option<&Path>) -> Result<Self, Refusal> {
        let Some(package) = package else {
            return Ok(Self(PathBuf::new()));
        };
        let real = |folder: &Path| folder.canonicalize().map_err(|error| Refusal::of_file("write", package, &error));
        let (start, end) = (real(folder_of(package))?, real(Path::new("."))?);
        let shared = start.components().zip(end.components()).take_while(|(start, end)| start == end).count();
        let up = start.components().skip(shared).map(|_| Component::ParentDir);
        Ok(Self(up.chain(end.components().skip(shared)).collect()))
    }

    /// A path of the command line, as the package must write it.
    pub fn to(&self, path: &str) -> String {
        if path == STANDARD_STREAM { path.into() } else { self.0.join(path).to_string_lossy().into() }
    }
}
