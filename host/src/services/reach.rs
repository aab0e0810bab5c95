//! Which files, connections and secrets a component may touch.

use std::collections::HashSet;

use parking_lot::Mutex;
use penstock_contract::Error;

use super::Checked;
use crate::yaml::Yaml;
use crate::{Component, Runtime};

pub(crate) struct Reach {
    /// Its properties, as written.
    with: Option<Yaml>,
    connections: Vec<String>,
    /// For a guest: the paths that its properties name, and what those match as patterns. Native code
    /// could open any file itself.
    paths: Option<Mutex<HashSet<String>>>,
}

fn denied(what: String) -> Box<Error> {
    Error::new("sandbox.denied", format!("a sandboxed component may not {what}"))
}

impl Reach {
    pub fn new(component: &Component, with: Option<Yaml>, paths: &[String], connections: Vec<String>) -> Self {
        let paths = paths.iter().map(|path| trimmed(path).to_owned());
        Self { with, connections, paths: (component.runtime() == Runtime::Wasm).then(|| Mutex::new(paths.collect())) }
    }

    /// A named path, one beneath it, or one in a named connection.
    pub(super) fn allow(&self, path: &str) -> Checked<()> {
        let Some(named) = &self.paths else { return Ok(()) };
        if super::connection_of(path).is_some_and(|(name, _)| self.allow_connection(name).is_ok()) {
            return Ok(());
        }
        let (named, whole) = (named.lock(), trimmed(path));
        let folders = whole.rmatch_indices('/').map(|(slash, _)| whole.split_at(slash));
        let mut beneath = folders.take_while(|(_, rest)| !rest.split('/').any(|part| part == ".."));
        if named.contains(whole) || beneath.any(|(folder, _)| named.contains(trimmed(folder)) && !folder.is_empty()) {
            return Ok(());
        }
        Err(denied(format!("use {path}, which its properties do not name")))
    }

    /// As [`Self::allow`], and also the folders on the way to a named path.
    pub(super) fn allow_way(&self, path: &str) -> Checked<()> {
        let folder = format!("{}/", trimmed(path));
        let leads_to_one = |named: &Mutex<HashSet<String>>| named.lock().iter().any(|named| named.starts_with(&folder));
        self.allow(path)
            .or_else(|denial| if self.paths.as_ref().is_some_and(leads_to_one) { Ok(()) } else { Err(denial) })
    }

    pub(super) fn extend<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        if let Some(named) = &self.paths {
            named.lock().extend(paths.into_iter().map(|path| trimmed(path).to_owned()));
        }
    }

    pub(super) fn allow_connection(&self, name: &str) -> Checked<()> {
        let is_named = self.paths.is_none() || self.connections.iter().any(|named| named == name);
        if is_named {
            Ok(())
        } else {
            Err(denied(format!("use the connection `{name}`, which its properties do not name")))
        }
    }

    pub(super) fn allow_system(&self) -> Checked<()> {
        if self.paths.is_none() { Ok(()) } else { Err(denied("reach the operating system".into())) }
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.with.as_ref().is_some_and(|with| with.mentions(text))
    }
}

fn trimmed(path: &str) -> &str {
    path.trim_end_matches('/')
}
