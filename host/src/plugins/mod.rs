//! The components that a run can use, wherever their code lives.

mod library;
mod wasm;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use penstock_contract::native::{LibHeader, NativePlugin};
use penstock_contract::{ComponentInfo, Error, Instance, Kind, Services};
use serde_json::Value as Json;

use self::wasm::{Guest, Limits, Sandbox};
use crate::diagnostic::{Diagnostic, Diagnostics, Problem, problem};
use crate::services::file_error;

/// How a component's code reaches the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runtime {
    Linked,
    Native,
    Wasm,
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Linked => "linked",
            Self::Native => "native",
            Self::Wasm => "wasm",
        })
    }
}

#[derive(Clone)]
enum Code {
    Native(NativePlugin),
    Wasm(Arc<Guest>),
}

/// A component that packages can name.
pub struct Component {
    pub(crate) info: ComponentInfo,
    runtime: Runtime,
    /// The file it was loaded from.
    path: Option<PathBuf>,
    code: Code,
    schema: OnceLock<Json>,
}

impl Component {
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// `source`, `transform`, `destination` and so on.
    pub fn kind(&self) -> &'static str {
        kind_name(self.info.kind)
    }

    pub fn description(&self) -> &str {
        &self.info.description
    }

    /// The version of its properties.
    pub fn version(&self) -> u32 {
        self.info.version
    }

    pub fn runtime(&self) -> Runtime {
        self.runtime
    }

    /// An unreadable schema allows anything, and leaves the checking to the plugin.
    pub(crate) fn schema(&self) -> &Json {
        self.schema.get_or_init(|| serde_json::from_str(&self.info.properties_schema).unwrap_or_default())
    }

    pub(crate) fn create(&self, services: Arc<dyn Services>) -> Result<Box<dyn Instance>, Box<Error>> {
        match &self.code {
            Code::Native(plugin) => Ok(plugin.create(self.name(), services)),
            Code::Wasm(guest) => guest.create(self.name(), services),
        }
    }
}

pub(crate) fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Source => "source",
        Kind::Transform => "transform",
        Kind::Destination => "destination",
        Kind::Task => "task",
        Kind::Connection => "connection",
        Kind::LogProvider => "log-provider",
        Kind::Enumerator => "enumerator",
    }
}

/// A set of components, by name.
#[derive(Clone, Default)]
pub struct Plugins {
    components: BTreeMap<String, Arc<Component>>,
    limits: Limits,
    /// Made for the first guest, so that a run without one does not pay for it.
    sandbox: Option<Sandbox>,
}

impl Plugins {
    pub fn new() -> Self {
        Self::default()
    }

    /// The most memory that each instance of a guest loaded after this may have. The default is 1 GiB.
    pub fn limit_guest_memory(&mut self, bytes: u64) {
        self.limits.memory_bytes = bytes;
    }

    /// The longest that such a guest may compute in one call. The default is 30 seconds.
    pub fn limit_guest_time(&mut self, per_call: Duration) {
        self.limits.time_per_call = per_call;
    }

    /// Adds a plugin that is linked into this program: the `PLUGIN` of its crate.
    pub fn link(&mut self, plugin: &'static LibHeader) -> Result<(), Diagnostics> {
        let plugin = NativePlugin::open(plugin).map_err(|reason| problem("plugin.load", reason))?;
        Ok(self.add(Code::Native(plugin), None)?)
    }

    /// Loads a native library or a `.wasm` file, or all of those in a folder. A loaded component takes
    /// the place of a linked one of the same name.
    ///
    /// A native library runs with all the rights of this process.
    pub fn load(&mut self, path: &Path) -> Result<(), Diagnostics> {
        let unreadable = |error| Diagnostic::from_plugin(*file_error("read", &path.display().to_string(), &error));
        if !path.metadata().map_err(unreadable)?.is_dir() {
            return Ok(self.load_file(path)?);
        }
        let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(unreadable)?;
        let mut files: Vec<PathBuf> =
            entries.iter().map(std::fs::DirEntry::path).filter(|file| is_guest(file) || is_library(file)).collect();
        files.sort();
        Ok(files.iter().try_for_each(|file| self.load_file(file))?)
    }

    fn load_file(&mut self, path: &Path) -> Result<(), Problem> {
        let refused = |reason: String| problem("plugin.load", format!("{} cannot be loaded: {reason}", path.display()));
        if !is_guest(path) {
            let plugins = library::load(path).map_err(refused)?;
            return plugins.into_iter().try_for_each(|plugin| self.add(Code::Native(plugin), Some(path)));
        }
        let sandbox = match &self.sandbox {
            Some(sandbox) => sandbox,
            None => self.sandbox.insert(Sandbox::new().map_err(refused)?),
        };
        let guest = sandbox.load(path, self.limits).map_err(refused)?;
        self.add(Code::Wasm(Arc::new(guest)), Some(path))
    }

    fn add(&mut self, code: Code, path: Option<&Path>) -> Result<(), Problem> {
        let origin = |path: Option<&Path>| path.map_or("a linked plugin".into(), |path| path.display().to_string());
        let (described, runtime) = match &code {
            Code::Native(plugin) => (plugin.describe(), if path.is_some() { Runtime::Native } else { Runtime::Linked }),
            Code::Wasm(guest) => (guest.describe(), Runtime::Wasm),
        };
        for info in described.map_err(|error| Diagnostic::from_plugin(*error).within(&origin(path)))? {
            if info.name.is_empty() || !info.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
                let message = format!("{} has a component named `{}`", origin(path), info.name);
                return Err(problem("plugin.name", message).help("a name is made of letters, digits and - _ . /"));
            }
            if let Some(other) = self.components.get(&info.name).filter(|other| other.path.is_some() || path.is_none())
            {
                let message = format!(
                    "both {} and {} have the component `{}`",
                    origin(other.path.as_deref()),
                    origin(path),
                    info.name
                );
                return Err(problem("plugin.duplicate", message).help("load only one of them"));
            }
            let component = Component {
                info,
                runtime,
                path: path.map(Path::to_owned),
                code: code.clone(),
                schema: OnceLock::new(),
            };
            self.components.insert(component.info.name.clone(), Arc::new(component));
        }
        Ok(())
    }

    /// In name order.
    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.components.values().map(Arc::as_ref)
    }

    /// Finds what `use` names: `name` or `name@version`.
    pub(crate) fn find(&self, written: &str) -> Result<Arc<Component>, Problem> {
        let (name, version) = written.split_once('@').map_or((written, None), |(name, version)| (name, Some(version)));
        let Some(component) = self.components.get(name) else {
            let unknown = problem("component.unknown", format!("there is no component `{name}`"));
            return Err(match penstock_columns::nearest(name, self.components.keys().map(String::as_str)) {
                Some(near) => unknown.help(format!("did you mean `{near}`?")),
                None => unknown.help("`penstock plugin list` shows those there are, and `--plugins PATH` adds more"),
            });
        };
        match version {
            Some(version) if version.parse() != Ok(component.version()) => {
                let message = format!(
                    "the package is written for version {version} of `{name}`, and the plugin has version {}",
                    component.version()
                );
                Err(problem("component.version", message)
                    .help("load that version of the plugin, or bring the properties up to this one"))
            }
            _ => Ok(component.clone()),
        }
    }
}

fn is_guest(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wasm")
}

fn is_library(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION)
}
