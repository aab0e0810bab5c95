//! A plugin's code, and getting it ready to be called.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use penstock_contract::native::NativePlugin;
use penstock_contract::{ComponentInfo, Error, Instance, Services};

use super::bundled::Bundled;
use super::wasm::{Guest, Sandbox};
use super::{Limits, library};
use crate::bundle::Listed;

#[derive(Clone)]
pub(super) enum Code {
    Native(NativePlugin),
    Wasm(Arc<Guest>),
    /// One of the others, once a component is first made.
    Bundled(Arc<Bundled>),
}

impl Code {
    pub fn of_library(path: &Path) -> Result<Vec<Self>, String> {
        Ok(library::load(path)?.into_iter().map(Self::Native).collect())
    }

    pub fn describe(&self) -> Result<Vec<ComponentInfo>, Box<Error>> {
        match self {
            Self::Native(plugin) => plugin.describe(),
            Self::Wasm(guest) => guest.describe(),
            Self::Bundled(bundled) => Ok(bundled.manifest.components.iter().map(Listed::info).collect()),
        }
    }

    pub fn create(
        &self,
        name: &str,
        services: Arc<dyn Services>,
        limits: Limits,
    ) -> Result<Box<dyn Instance>, Box<Error>> {
        match self {
            Self::Native(plugin) => Ok(plugin.create(name, services)),
            Self::Wasm(guest) => guest.create(name, services, limits),
            Self::Bundled(bundled) => bundled.code_of(name)?.create(name, services, limits),
        }
    }
}

/// The sandbox is made for the first guest, so that a run without one does not pay for it.
#[derive(Clone, Default)]
pub(super) struct Guests(Arc<OnceLock<Result<Sandbox, String>>>);

impl Guests {
    pub fn load(&self, wasm: &[u8]) -> Result<Code, String> {
        let sandbox = self.0.get_or_init(Sandbox::new).as_ref().map_err(String::clone)?;
        Ok(Code::Wasm(Arc::new(sandbox.load(wasm)?)))
    }
}

pub(crate) fn describe_guest(wasm: &[u8]) -> Result<Vec<ComponentInfo>, String> {
    Guests::default().load(wasm)?.describe().map_err(|error| error.message)
}

/// This runs the library.
pub(crate) fn describe_library(path: &Path) -> Result<Vec<ComponentInfo>, String> {
    let described: Result<Vec<_>, _> = Code::of_library(path)?.iter().map(Code::describe).collect();
    Ok(described.map_err(|error| error.message)?.concat())
}
