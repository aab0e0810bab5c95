//! The bundles that lock files pin. Each is opened only when one of its components is asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::code::Guests;
use super::permit::Ceilings;
use super::{Component, Permit, Plugins, Slot, bundled};
use crate::Package;
use crate::bundle::{Lock, NATIVE, Trust};
use crate::diagnostic::{Diagnostic, Diagnostics, Problem, problem};

pub(super) struct Installed {
    pub name: String,
    lock: Arc<Lock>,
    /// The user has allowed this lock's native code for this run, so it needs no standing trust.
    allows_native: bool,
    ceilings: Ceilings,
    guests: Guests,
    opened: OnceLock<Result<BTreeMap<String, Arc<Component>>, Problem>>,
}

impl Installed {
    pub fn component(&self, name: &str) -> Result<&Arc<Component>, &Diagnostic> {
        Ok(&self.opened.get_or_init(|| self.open()).as_ref().map_err(Box::as_ref)?[name])
    }

    fn open(&self) -> Result<BTreeMap<String, Arc<Component>>, Problem> {
        let (name, lock) = (&self.name, &self.lock);
        let (locked, manifest) = (lock.get(name)?, lock.open(name)?.manifest);
        let command = format!("{} {name}", lock.command("grant"));
        let is_native = locked.grants.contains(&NATIVE) && manifest.native_entry().is_some();
        if is_native && !self.allows_native && !Trust::read()?.native.contains(&locked.sha256) {
            let message =
                format!("the lock file lets `{name}` run outside the sandbox, and you have not agreed to that");
            return Err(problem("bundle.native", message).help(format!("if you trust it, run `{command} native`")));
        }
        let permit = Arc::new(Permit::new(locked.grants.iter().cloned(), self.ceilings, command));
        let components = bundled::components(manifest, lock.file_of(name, locked), &permit, &self.guests);
        Ok(components.into_iter().map(|component| (component.name().into(), Arc::new(component))).collect())
    }
}

impl Plugins {
    /// Adds the bundles that `penstock plugin install` has installed for this user, and for the package's project or
    /// else the current folder's. Each has the grants in its lock file, and is read when it is first needed.
    pub fn load_installed(&mut self, package: Option<&Package>) -> Result<(), Diagnostics> {
        let folder = package.map_or_else(|| Some(Lock::folder_here()), Lock::folder_of);
        let project = folder.map(|folder| Lock::read(&folder)).transpose()?.unwrap_or_default();
        let mut user = Lock::user_folder().ok().map(|folder| Lock::read(&folder)).transpose()?.unwrap_or_default();
        user.bundles.retain(|name, _| !project.bundles.contains_key(name));
        self.load_lock(project, false);
        self.load_lock(user, false);
        Ok(())
    }

    /// Adds the bundles of one lock. With `allows_native`, its word is enough for native code to run.
    #[doc(hidden)]
    pub fn load_lock(&mut self, lock: Lock, allows_native: bool) {
        let lock = Arc::new(lock);
        for (name, locked) in &lock.bundles {
            let (lock, guests, opened) = (lock.clone(), self.guests.clone(), OnceLock::new());
            let installed =
                Installed { name: name.clone(), lock, allows_native, ceilings: self.ceilings, guests, opened };
            let slot = Slot::Installed(Arc::new(installed));
            for component in &locked.components {
                let slot = match self.components.get(component) {
                    None => slot.clone(),
                    Some(Slot::Loaded(_)) => continue,
                    Some(Slot::Linked(_)) => disputed(component, name, "this program"),
                    Some(Slot::Installed(other)) => disputed(component, name, &format!("the bundle `{}`", other.name)),
                    Some(Slot::Disputed(_)) => continue,
                };
                self.components.insert(component.clone(), slot);
            }
        }
    }
}

/// Neither is chosen in silence, and packages that use other components still run.
pub(super) fn disputed(component: &str, bundle: &str, other: &str) -> Slot {
    let message = format!("both {other} and the bundle `{bundle}` have the component `{component}`");
    Slot::Disputed(problem("plugin.duplicate", message).help("take a bundle away with `penstock plugin remove`"))
}
