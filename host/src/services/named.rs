//! The paths that a component's properties name.

use std::collections::HashSet;

use parking_lot::Mutex;
use penstock_columns::Wildcard;

pub(super) struct NamedPaths {
    /// With what a search for them has found.
    paths: Mutex<HashSet<String>>,
    /// For each that ends in a wildcard, its folder and the wildcard.
    wildcards: Vec<(String, Wildcard)>,
}

fn wildcard(path: &str) -> Option<(String, Wildcard)> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    Wildcard::is_in(name).then(|| (folder.trim_start_matches("./").into(), Wildcard::new(name)))
}

impl NamedPaths {
    pub fn new(paths: &[String]) -> Self {
        let named =
            Self { paths: Mutex::default(), wildcards: paths.iter().filter_map(|path| wildcard(path)).collect() };
        named.extend(paths);
        named
    }

    pub fn extend<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        self.paths.lock().extend(paths.into_iter().map(|path| trimmed(path).to_owned()));
    }

    /// One of them, one beneath it, or one that a wildcard matches.
    pub fn has(&self, path: &str) -> bool {
        let (named, whole) = (self.paths.lock(), trimmed(path));
        let folders = whole.rmatch_indices('/').map(|(slash, _)| whole.split_at(slash));
        let mut beneath = folders.take_while(|(_, rest)| !rest.split('/').any(|part| part == ".."));
        let name = whole.rsplit('/').next().unwrap_or(whole);
        named.contains(whole)
            || beneath.any(|(folder, _)| named.contains(trimmed(folder)) && !folder.is_empty())
            || self.wildcards_over(path).any(|pattern| pattern.matches(name))
    }

    /// The folder is named, or a wildcard looks in it.
    pub fn searches(&self, folder: &str) -> bool {
        let folder = if folder.is_empty() { "." } else { folder };
        self.wildcards_over(folder).next().is_some() || self.has(folder)
    }

    pub fn leads_through(&self, folder: &str) -> bool {
        let folder = format!("{}/", trimmed(folder));
        self.paths.lock().iter().any(|named| named.starts_with(&folder))
    }

    /// The wildcards whose folder `path` is, or is beneath.
    fn wildcards_over<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Wildcard> {
        let path = format!("{}/", path.strip_suffix('/').unwrap_or(path));
        let is_within = move |folder: &str| {
            let rest = path.trim_start_matches("./").strip_prefix(folder);
            rest.is_some_and(|rest| {
                !rest.starts_with('/') && !rest.contains("://") && !rest.split('/').any(|part| part == "..")
            })
        };
        self.wildcards.iter().filter(move |(folder, _)| is_within(folder)).map(|(_, pattern)| pattern)
    }
}

fn trimmed(path: &str) -> &str {
    path.strip_suffix("/.").unwrap_or(path).trim_end_matches('/')
}
