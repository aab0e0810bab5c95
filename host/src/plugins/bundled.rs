//! The code in a bundle, which is loaded only when one of its components is made.

use std::collections::BTreeMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use penstock_contract::Error;

use super::code::{Code, Guests};
use super::{Component, Permit, Right, Runtime};
use crate::bundle::{self, Digest, Listed, Manifest, WASM_ENTRY, failed, first_difference, this_platform};
use crate::diagnostic::{Problem, problem};

pub(super) struct Bundled {
    pub manifest: Manifest,
    path: PathBuf,
    /// The build to load, or why there is none.
    entry: Result<String, Box<Error>>,
    guests: Guests,
    /// By component.
    loaded: OnceLock<Result<BTreeMap<String, Code>, Box<Error>>>,
}

/// The components of a bundle, as its manifest has them.
pub(super) fn components(manifest: Manifest, path: PathBuf, permit: &Arc<Permit>, guests: &Guests) -> Vec<Component> {
    let name = &manifest.name;
    let (runtime, entry) = match manifest.native_entry() {
        Some(entry) if permit.has(&Right::Native) => (Runtime::Native, Ok(entry)),
        _ if manifest.has_wasm() => (Runtime::Wasm, Ok(WASM_ENTRY.into())),
        Some(_) => {
            let message = format!("the bundle `{name}` has only native code, which would run outside the sandbox");
            (Runtime::Native, Err(Error::new("sandbox.denied", message).help(permit.how_to_grant(Right::Native))))
        }
        None => {
            let message = format!("the bundle `{name}` has no WebAssembly build, and none for {}", this_platform());
            (Runtime::Native, Err(Error::new("bundle.platform", message)))
        }
    };
    let bundled = Arc::new(Bundled { manifest, path, entry, guests: guests.clone(), loaded: OnceLock::new() });
    let component = |listed: &Listed| Component::new(listed.info(), runtime, Code::Bundled(bundled.clone()), permit);
    bundled.manifest.components.iter().map(component).collect()
}

impl Bundled {
    pub fn code_of(&self, component: &str) -> Result<&Code, Box<Error>> {
        let load = || self.load(&self.entry.clone()?).map_err(|problem| problem.into_error());
        Ok(&self.loaded.get_or_init(load).as_ref().map_err(Box::clone)?[component])
    }

    fn load(&self, entry: &str) -> Result<BTreeMap<String, Code>, Problem> {
        let refused = |why: String| {
            problem("plugin.load", format!("the bundle `{}` cannot be loaded: {why}", self.manifest.name))
        };
        let plugins = match entry {
            WASM_ENTRY => {
                vec![self.guests.load(&bundle::read_code(&self.path, &self.manifest, entry)?).map_err(refused)?]
            }
            _ => Code::of_library(&self.unpacked(entry)?).map_err(refused)?,
        };
        let (mut by_component, mut described) = (BTreeMap::new(), Vec::new());
        for code in plugins {
            let infos = code.describe().map_err(|error| refused(error.message))?;
            by_component.extend(infos.iter().map(|info| (info.name.clone(), code.clone())));
            described.extend(infos);
        }
        match first_difference(&self.manifest.components, &Listed::all(described)) {
            Some(name) => Err(refused(format!("its code and its manifest disagree about `{name}`"))),
            None => Ok(by_component),
        }
    }

    /// The system loads a library only from a file of its own, which is kept in the user's cache.
    fn unpacked(&self, entry: &str) -> Result<PathBuf, Problem> {
        let cache = dirs::cache_dir()
            .ok_or_else(|| problem("user.home", "this account has no cache folder").help("set HOME"))?;
        let (folder, digest) = (cache.join("penstock/native"), self.manifest.entries[entry]);
        let path = folder.join(format!("{digest}.{}", std::env::consts::DLL_EXTENSION));
        if !std::fs::read(&path).is_ok_and(|library| Digest::of(&library) == digest) {
            let library = bundle::read_code(&self.path, &self.manifest, entry)?;
            std::fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&folder)
                .map_err(failed("create", &folder))?;
            bundle::replace_file(&path, &library)?;
        }
        Ok(path)
    }
}
