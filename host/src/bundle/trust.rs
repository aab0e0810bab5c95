//! What this user trusts. It is kept apart from any project, so that a cloned one cannot vouch for itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::stored::{failed, read_json, replace_file, take_turn, to_json};
use super::{Digest, PublicKey};
use crate::diagnostic::{Problem, problem};

const FILE: &str = "trust.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Trust {
    /// Signers, each under the name that the user gave it.
    pub keys: BTreeMap<String, PublicKey>,
    /// The bundles whose native code may run.
    pub native: BTreeSet<Digest>,
}

fn folder() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("penstock"))
}

impl Trust {
    pub fn read() -> Result<Self, Problem> {
        folder().map_or_else(|| Ok(Self::default()), |folder| read_json(&folder.join(FILE), "trust.invalid"))
    }

    /// Other processes wait, so that no change is lost.
    pub fn update<T>(change: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        let folder = folder().ok_or_else(no_home)?;
        std::fs::create_dir_all(&folder).map_err(failed("create", &folder))?;
        let _turn = take_turn(&folder.join(".turn"))?;
        let mut trust = Self::read()?;
        let result = change(&mut trust)?;
        replace_file(&folder.join(FILE), &to_json(&trust)).map(|()| result)
    }

    /// The name under which a key is trusted, if it is.
    pub fn name_of(&self, key: Option<PublicKey>) -> Option<&str> {
        self.keys.iter().find(|(_, trusted)| Some(**trusted) == key).map(|(name, _)| name.as_str())
    }
}

pub(super) fn no_home() -> Problem {
    problem("user.home", "this account has no home folder").help("set HOME")
}
