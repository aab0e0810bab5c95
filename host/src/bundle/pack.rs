//! Making a bundle from a plugin's builds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::manifest::{CONTRACT, NATIVE_PREFIX};
use super::stored::to_json;
use super::{
    Bundle, CAPACITY, Digest, Listed, MANIFEST_ENTRY, Manifest, NATIVE, SecretKey, WASM_ENTRY, entry_for,
    first_difference, read_file, seal, this_platform, wants,
};
use crate::diagnostic::{Problem, problem};
use crate::{Grant, plugins};

/// What goes into a bundle.
pub struct Contents {
    pub name: String,
    pub version: String,
    pub description: String,
    /// `None` for what the components' properties call for.
    pub permissions: Option<Vec<Grant>>,
    /// A WebAssembly build, and a library for each platform, in any order.
    pub builds: Vec<PathBuf>,
}

fn unpackable(reason: impl std::fmt::Display) -> Problem {
    problem("bundle.pack", format!("the bundle cannot be made: {reason}"))
}

impl Contents {
    /// The builds that can run here are loaded, and asked for their components.
    pub fn pack(self, key: Option<&SecretKey>) -> Result<Bundle, Problem> {
        let version =
            self.version.parse().map_err(|_| unpackable(format!("`{}` is not a version like 1.0.0", self.version)))?;
        let (mut entries, mut files) = (BTreeMap::new(), BTreeMap::new());
        for file in &self.builds {
            let code = read_file(file, CAPACITY.bytes)?;
            let entry =
                entry_for(&code).map_err(|why| unpackable(format!("{} is no plugin: {why}", file.display())))?;
            if let Some(other) = files.insert(entry.clone(), file) {
                return Err(unpackable(format!(
                    "both {} and {} would be its `{entry}`",
                    other.display(),
                    file.display()
                )));
            }
            // How a module embeds its contract is its toolchain's own affair, and a bundle must outlive that.
            let unloadable = |why| unpackable(format!("{} cannot be loaded: {why}", file.display()));
            let code =
                if entry == WASM_ENTRY { plugins::as_component(&code).map_err(unloadable)?.into() } else { code };
            entries.insert(entry, code);
        }
        let guest = entries.get(WASM_ENTRY).map(|wasm| (files[WASM_ENTRY], plugins::describe_guest(wasm)));
        let library = files.get(&format!("{NATIVE_PREFIX}{}", this_platform()));
        let mut described = Vec::new();
        for (file, infos) in guest.into_iter().chain(library.map(|file| (*file, plugins::describe_library(file)))) {
            let infos = infos.map_err(|why| unpackable(format!("{} cannot be loaded: {why}", file.display())))?;
            described.push(Listed::all(infos));
        }
        let components =
            described.pop().ok_or_else(|| unpackable("none of its builds can run here, to list its components"))?;
        if let Some(name) = described.first().and_then(|others| first_difference(others, &components)) {
            return Err(unpackable(format!("its WebAssembly and native builds disagree about `{name}`")));
        }
        let manifest = Manifest {
            name: self.name,
            version,
            description: self.description,
            contract: CONTRACT,
            permissions: match entries.contains_key(WASM_ENTRY) {
                true => self.permissions.unwrap_or_else(|| wants::derive(&components)),
                false => vec![NATIVE],
            },
            components,
            entries: entries.iter().map(|(entry, code)| (entry.clone(), Digest::of(code))).collect(),
        };
        manifest.check().map_err(unpackable)?;
        entries.insert(MANIFEST_ENTRY.into(), to_json(&manifest));
        Bundle::parse(&manifest.name, seal(entries, key).map_err(unpackable)?)
    }
}
