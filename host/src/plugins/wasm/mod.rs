//! Plugins as WebAssembly components, each instance in a sandbox of its own.

mod cache;
mod convert;
mod imports;
mod instance;
mod wasi;

use std::sync::Arc;
use std::time::Duration;

use penstock_contract::{ComponentInfo, Error, HostCall, HostReply, Instance, Services};
use wasmtime::component::{HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine};

pub(crate) use self::cache::as_component;
use self::imports::State;
use self::instance::GuestInstance;
use super::Limits;

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "plugin",
        additional_derives: [serde::Serialize, serde::Deserialize],
    });
}

/// How often a running guest is interrupted to look at the time.
const TICK: Duration = Duration::from_millis(10);
pub(super) const MAX_GUEST_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(super) struct Sandbox {
    engine: Engine,
}

impl Sandbox {
    pub fn new() -> Result<Self, String> {
        let engine = Engine::new(Config::new().epoch_interruption(true)).map_err(explain)?;
        let weak = engine.weak();
        let tick = move || {
            while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        };
        std::thread::Builder::new().name("guest clock".into()).spawn(tick).map_err(|error| error.to_string())?;
        Ok(Self { engine })
    }

    pub fn load(&self, wasm: &[u8]) -> Result<Guest, String> {
        let component = cache::compile(&self.engine, wasm)?;
        let mut linker = Linker::new(&self.engine);
        bindings::Plugin::add_to_linker::<State, HasSelf<State>>(&mut linker, |state| state).map_err(explain)?;
        if component.component_type().imports(&self.engine).any(|(name, _)| name.starts_with("wasi:")) {
            wasi::add_to_linker(&mut linker).map_err(explain)?;
        }
        Ok(Guest { linked: linker.instantiate_pre(&component).map_err(explain)? })
    }
}

/// An error with its causes, on one line.
fn explain(error: impl std::fmt::Display) -> String {
    format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A compiled plugin.
pub(super) struct Guest {
    linked: InstancePre<State>,
}

impl Guest {
    pub fn describe(&self) -> Result<Vec<ComponentInfo>, Box<Error>> {
        GuestInstance::new(self, Arc::new(NoServices), Limits::default())?.describe()
    }

    pub fn create(
        &self,
        name: &str,
        services: Arc<dyn Services>,
        limits: Limits,
    ) -> Result<Box<dyn Instance>, Box<Error>> {
        let mut instance = GuestInstance::new(self, services, limits)?;
        instance.create(name)?;
        Ok(Box::new(instance))
    }
}

/// The host of a guest that is only describing itself.
struct NoServices;

impl Services for NoServices {
    fn call(&self, _: HostCall) -> Result<HostReply, Box<Error>> {
        Err(Error::contract("the plugin called the host before it was created"))
    }
}
