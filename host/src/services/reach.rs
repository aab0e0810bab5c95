//! Which files, connections and secrets a component may touch.

use std::collections::HashSet;

use glob::{MatchOptions, Pattern};
use parking_lot::Mutex;
use penstock_contract::Error;

use super::Checked;
use crate::yaml::Yaml;
use crate::{Component, Runtime};

pub(crate) struct Reach {
    /// Its properties, as written.
    with: Option<Yaml>,
    connections: Vec<String>,
    /// For a guest: the paths that its properties name, and what a search for those has found. Native
    /// code could open any file itself.
    paths: Option<Mutex<HashSet<String>>>,
    /// For each named path that ends in a wildcard, its folder and the wildcard.
    wildcards: Vec<(String, Pattern)>,
}

fn denied(what: String) -> Box<Error> {
    Error::new("sandbox.denied", format!("a sandboxed component may not {what}"))
}

fn wildcard(path: &str) -> Option<(String, Pattern)> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    // As in Windows, `*.*` is every name, and brackets are ordinary characters.
    let pattern = Pattern::new(&name.replace("*.*", "*").replace('[', "[[]")).ok()?;
    name.contains(['*', '?']).then(|| (folder.trim_start_matches("./").into(), pattern))
}

impl Reach {
    pub fn new(component: &Component, with: Option<Yaml>, paths: &[String], connections: Vec<String>) -> Self {
        let named = if component.runtime() == Runtime::Wasm { Some(paths) } else { None };
        let wildcards = named.into_iter().flatten().filter_map(|path| wildcard(path)).collect();
        let paths = named.map(|paths| Mutex::new(paths.iter().map(|path| trimmed(path).to_owned()).collect()));
        Self { with, connections, paths, wildcards }
    }

    /// The wildcards whose folder `path` is, or is beneath.
    fn wildcards_over<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Pattern> {
        let path = format!("{}/", path.strip_suffix('/').unwrap_or(path));
        let is_within = move |folder: &str| {
            let rest = path.trim_start_matches("./").strip_prefix(folder);
            rest.is_some_and(|rest| {
                !rest.starts_with('/') && !rest.contains("://") && !rest.split('/').any(|part| part == "..")
            })
        };
        self.wildcards.iter().filter(move |(folder, _)| is_within(folder)).map(|(_, pattern)| pattern)
    }

    /// A named path, one beneath it, one that a named wildcard matches, or one in a named connection.
    pub(super) fn allow(&self, path: &str) -> Checked<()> {
        let Some(named) = &self.paths else { return Ok(()) };
        let (named, whole) = (named.lock(), trimmed(path));
        let folders = whole.rmatch_indices('/').map(|(slash, _)| whole.split_at(slash));
        let mut beneath = folders.take_while(|(_, rest)| !rest.split('/').any(|part| part == ".."));
        let (name, any_case) = (whole.rsplit('/').next().unwrap_or(whole).to_lowercase(), MatchOptions::default());
        let is_allowed = named.contains(whole)
            || beneath.any(|(folder, _)| named.contains(trimmed(folder)) && !folder.is_empty())
            || self.wildcards_over(path).any(|pattern| pattern.matches_with(&name, any_case))
            || super::connection_of(path).is_some_and(|(name, _)| self.allow_connection(name).is_ok());
        if is_allowed { Ok(()) } else { Err(denied(format!("use {path}, which its properties do not name"))) }
    }

    /// As [`Self::allow`], and also the folders on the way to a named path, and those that a wildcard searches.
    pub(super) fn allow_way(&self, path: &str) -> Checked<()> {
        let folder = format!("{}/", trimmed(path));
        let leads_to_one = |named: &Mutex<HashSet<String>>| named.lock().iter().any(|named| named.starts_with(&folder));
        self.allow_search(path)
            .or_else(|denial| if self.paths.as_ref().is_some_and(leads_to_one) { Ok(()) } else { Err(denial) })
    }

    pub(super) fn allow_search(&self, folder: &str) -> Checked<()> {
        let folder = if folder.is_empty() { "." } else { folder };
        if self.wildcards_over(folder).next().is_some() { Ok(()) } else { self.allow(folder) }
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
