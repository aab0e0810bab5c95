//! A project in one file.
//!
//! This serves the `penstock` command, and is no stable API. `docs/deployments.md` has the format.

mod file;
mod gather;
mod packed;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::packed::{Packed, normal, read_yaml};
use crate::bundle::{Lock, NATIVE, PublicKey};
use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::{Package, Plugins};

pub const EXTENSION: &str = "deploy";

pub struct Deployment {
    pub signer: Option<PublicKey>,
    contents: Contents,
    /// Where its files seem to be.
    folder: PathBuf,
    packed: Arc<Packed>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Contents {
    packages: Vec<String>,
    /// The one that runs unless another is chosen.
    main: Option<String>,
    settable: Vec<String>,
}

impl Deployment {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.packed.files.keys().map(PathBuf::as_path)
    }

    pub fn settable(&self) -> &[String] {
        &self.contents.settable
    }

    /// `name` is a path in it, with or without the extension.
    pub fn package(&self, name: Option<&str>) -> Result<Package, Problem> {
        let Contents { packages, main, .. } = &self.contents;
        let is_named = |package: &&String| {
            name.is_some_and(|name| *package == name || Path::new(package).with_extension("") == Path::new(name))
        };
        let Some(chosen) = packages.iter().find(is_named).or(main.as_ref().filter(|_| name.is_none())) else {
            let message = name.map_or("the deployment has several packages".into(), |name| {
                format!("the deployment has no package `{name}`")
            });
            return Err(problem("deployment.package", message)
                .help(format!("choose with --package from: {}", packages.join(", "))));
        };
        Package::read(&self.folder.join(chosen), Some(&self.packed))
    }

    /// Adds its bundles, with the grants that its author gave them.
    pub fn load_bundles(&self, plugins: &mut Plugins, allows_native: bool) -> Result<(), Problem> {
        let copy_of = |path: &Path| self.packed.copy_of(path).map_err(|error| Diagnostic::from_plugin(*error));
        let file = self.folder.join(Lock::FILE);
        let Some(copy) = self.packed.bytes(&file).map(|_| copy_of(&file)).transpose()? else { return Ok(()) };
        let lock = Lock { is_deployed: true, ..Lock::read(copy.parent().unwrap_or(&copy))? };
        let beside = Lock { folder: self.folder.clone(), ..Lock::default() };
        for (name, locked) in &lock.bundles {
            if locked.grants.contains(&NATIVE) && !allows_native {
                let message = format!(
                    "the deployment would run `{name}` outside the sandbox, and no key that you trust has signed it"
                );
                return Err(problem("bundle.native", message)
                    .help("trust its signer with `penstock plugin key trust`, or give `--grant native`"));
            }
            copy_of(&beside.file_of(name, locked))?;
        }
        plugins.load_lock(lock, allows_native);
        Ok(())
    }
}
