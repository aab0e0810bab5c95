//! The plugins that are part of this program. Each is described only when one of its components is asked for, since
//! making every schema would take longer than a small package does.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use penstock_contract::native::{LibHeader, NativePlugin};

use super::{Code, Component, Permit, Plugins, Runtime, Slot, origin};
use crate::diagnostic::{Diagnostic, Diagnostics, Problem, problem};

pub(super) struct Linked {
    plugin: NativePlugin,
    permit: Arc<Permit>,
    described: OnceLock<Result<BTreeMap<String, Arc<Component>>, Problem>>,
}

impl Linked {
    pub fn component(&self, name: &str) -> Result<&Arc<Component>, &Diagnostic> {
        let describe = || {
            let described = self.plugin.describe().map_err(|error| Diagnostic::from_plugin(*error))?;
            let component = |info| Component::new(info, Runtime::Linked, Code::Native(self.plugin), &self.permit);
            Ok(described.into_iter().map(component).map(|own| (own.name().into(), Arc::new(own))).collect())
        };
        Ok(&self.described.get_or_init(describe).as_ref().map_err(Box::as_ref)?[name])
    }
}

impl Plugins {
    /// Adds a plugin that is linked into this program: the `PLUGIN` of its crate.
    pub fn link(&mut self, plugin: &'static LibHeader) -> Result<(), Diagnostics> {
        let plugin = NativePlugin::open(plugin).map_err(|reason| problem("plugin.load", reason))?;
        let names = plugin.names().map_err(|error| Diagnostic::from_plugin(*error).within(&origin(None)))?;
        let permit = Arc::new(Permit::of_file(&self.grants, self.ceilings));
        let slot = Slot::Linked(Arc::new(Linked { plugin, permit, described: OnceLock::new() }));
        Ok(names.into_iter().try_for_each(|name| self.add(name, slot.clone()))?)
    }
}
