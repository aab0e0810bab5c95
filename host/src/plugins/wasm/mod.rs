//! Plugins as WebAssembly components, each instance in a sandbox of its own.

mod cache;
mod convert;
mod imports;
mod instance;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use penstock_contract::{ComponentInfo, Error, HostCall, HostReply, Instance, Services};
use wasmtime::component::{HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine};

use self::imports::State;
use self::instance::GuestInstance;

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "plugin",
        additional_derives: [serde::Serialize, serde::Deserialize],
    });
}

/// How often a running guest is interrupted to look at the time.
const TICK: Duration = Duration::from_millis(10);
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub memory_bytes: u64,
    pub time_per_call: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, time_per_call: Duration::from_secs(30) }
    }
}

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

    pub fn load(&self, path: &Path, limits: Limits) -> Result<Guest, String> {
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
        }
        let component = cache::compile(&self.engine, &std::fs::read(path).map_err(|error| error.to_string())?)?;
        let mut linker = Linker::new(&self.engine);
        bindings::Plugin::add_to_linker::<State, HasSelf<State>>(&mut linker, |state| state).map_err(explain)?;
        Ok(Guest { linked: linker.instantiate_pre(&component).map_err(explain)?, limits })
    }
}

/// An error with its causes, on one line.
fn explain(error: impl std::fmt::Display) -> String {
    format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A compiled plugin.
pub(super) struct Guest {
    linked: InstancePre<State>,
    limits: Limits,
}

impl Guest {
    pub fn describe(&self) -> Result<Vec<ComponentInfo>, Box<Error>> {
        GuestInstance::new(self, Arc::new(NoServices))?.describe()
    }

    pub fn create(&self, name: &str, services: Arc<dyn Services>) -> Result<Box<dyn Instance>, Box<Error>> {
        let mut instance = GuestInstance::new(self, services)?;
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
