//! The components that a run can use, wherever their code lives.

mod bundled;
mod code;
mod grants;
mod installed;
mod library;
mod linked;
mod permit;
mod wasm;

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::DLL_EXTENSION;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use penstock_contract::{ComponentInfo, Error, Instance, Kind, Services};
use serde_json::Value as Json;

use self::code::{Code, Guests};
pub(crate) use self::code::{describe_guest, describe_library};
pub use self::grants::Grant;
pub(crate) use self::grants::{Access, Right};
use self::installed::{Installed, disputed};
pub(crate) use self::library::platform_of;
use self::linked::Linked;
use self::permit::Ceilings;
pub(crate) use self::permit::{Limits, Permit};
use self::wasm::MAX_GUEST_BYTES;
pub(crate) use self::wasm::as_component;
use crate::bundle::{self, Bundle};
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

/// A component that packages can name.
pub struct Component {
    pub(crate) info: ComponentInfo,
    runtime: Runtime,
    /// The file it was loaded from, unless it is linked or installed.
    pub(crate) path: Option<PathBuf>,
    code: Code,
    pub(crate) permit: Arc<Permit>,
    /// By version.
    schemas: OnceLock<BTreeMap<u32, Json>>,
}

impl Component {
    fn new(info: ComponentInfo, runtime: Runtime, code: Code, permit: &Arc<Permit>) -> Self {
        Self { info, runtime, path: None, code, permit: permit.clone(), schemas: OnceLock::new() }
    }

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

    /// The name and version of the bundle that it is from.
    pub fn bundle(&self) -> Option<(&str, String)> {
        let Code::Bundled(bundled) = &self.code else { return None };
        Some((&bundled.manifest.name, bundled.manifest.version.to_string()))
    }

    /// The versions of its properties that it reads, the newest first.
    pub fn versions(&self) -> Vec<u32> {
        self.schemas().keys().rev().copied().collect()
    }

    /// An unreadable schema allows anything, and leaves the checking to the plugin.
    fn schemas(&self) -> &BTreeMap<u32, Json> {
        let ComponentInfo { version, properties_schema, older_schemas, .. } = &self.info;
        let older = older_schemas.iter().map(|(version, schema)| (*version, schema));
        let all = older.chain([(*version, properties_schema)]);
        self.schemas.get_or_init(|| {
            all.map(|(version, schema)| (version, serde_json::from_str(schema).unwrap_or_default())).collect()
        })
    }

    /// The JSON Schema of its properties.
    #[doc(hidden)]
    pub fn schema(&self) -> &Json {
        self.schema_of(self.info.version)
    }

    /// The names of its inputs, unless it takes any number.
    #[doc(hidden)]
    pub fn inputs(&self) -> Option<&[String]> {
        self.info.inputs.as_deref()
    }

    pub(crate) fn schema_of(&self, version: u32) -> &Json {
        self.schemas().get(&version).unwrap_or(&Json::Null)
    }

    pub(crate) fn create(&self, services: Arc<dyn Services>) -> Result<Box<dyn Instance>, Box<Error>> {
        self.code.create(self.name(), services, self.permit.limits)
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

pub(crate) fn is_component_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

/// What a component's name stands for.
#[derive(Clone)]
enum Slot {
    Linked(Arc<Linked>),
    Loaded(Arc<Component>),
    Installed(Arc<Installed>),
    Disputed(Problem),
}

impl Slot {
    fn path(&self) -> Option<&Path> {
        if let Self::Loaded(component) = self { component.path.as_deref() } else { None }
    }

    fn open(&self, name: &str) -> Result<&Arc<Component>, &Diagnostic> {
        match self {
            Self::Linked(plugin) => plugin.component(name),
            Self::Loaded(component) => Ok(component),
            Self::Installed(bundle) => bundle.component(name),
            Self::Disputed(problem) => Err(problem),
        }
    }
}

/// A set of components, by name.
#[derive(Clone, Default)]
pub struct Plugins {
    components: BTreeMap<String, Slot>,
    ceilings: Ceilings,
    /// For the plugins that are loaded from files.
    grants: Vec<Grant>,
    guests: Guests,
}

impl Plugins {
    pub fn new() -> Self {
        Self::default()
    }

    /// The most memory for each instance of a guest or script that is added after this, whatever it is granted. The
    /// default is 1 GiB.
    pub fn limit_guest_memory(&mut self, bytes: u64) {
        self.ceilings.memory_bytes = Some(bytes);
    }

    /// The longest that such a guest may compute in one call. The default is 30 seconds.
    pub fn limit_guest_time(&mut self, per_call: Duration) {
        self.ceilings.time_per_call = Some(per_call);
    }

    /// Lets the guests that are [loaded](Self::load) after this use more than what their properties name.
    pub fn grant(&mut self, grant: Grant) {
        self.grants.push(grant);
    }

    /// Loads a native library, a `.wasm` file or a bundle, or all of those in a folder. A loaded component takes
    /// the place of a linked or installed one of the same name.
    ///
    /// A native library runs with all the rights of this process. A bundle stays in the sandbox unless it is
    /// [granted](Self::grant) `native`.
    pub fn load(&mut self, path: &Path) -> Result<(), Diagnostics> {
        let unreadable = |error| Diagnostic::from_plugin(*file_error("read", &path.display().to_string(), &error));
        if !path.metadata().map_err(unreadable)?.is_dir() {
            return Ok(self.load_file(path)?);
        }
        let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(unreadable)?;
        let is_plugin = |file: &PathBuf| ["wasm", bundle::EXTENSION, DLL_EXTENSION].iter().any(|end| ends(file, end));
        let mut files: Vec<PathBuf> = entries.iter().map(std::fs::DirEntry::path).filter(is_plugin).collect();
        files.sort();
        Ok(files.iter().try_for_each(|file| self.load_file(file))?)
    }

    fn load_file(&mut self, path: &Path) -> Result<(), Problem> {
        let refused = |reason: String| problem("plugin.load", format!("{} cannot be loaded: {reason}", path.display()));
        if ends(path, bundle::EXTENSION) {
            let permit = Arc::new(Permit::of_file(&self.grants, self.ceilings));
            let components = bundled::components(Bundle::open(path)?.manifest, path.into(), &permit, &self.guests);
            return components.into_iter().try_for_each(|component| self.add_loaded(component, path));
        }
        if !ends(path, "wasm") {
            let plugins = Code::of_library(path).map_err(refused)?;
            return plugins.into_iter().try_for_each(|code| self.add_code(code, Runtime::Native, path));
        }
        if path.metadata().is_ok_and(|file| file.len() > MAX_GUEST_BYTES) {
            return Err(refused(format!("it is over the limit of {} MiB", MAX_GUEST_BYTES >> 20)));
        }
        let wasm = std::fs::read(path).map_err(|error| refused(error.to_string()))?;
        self.add_code(self.guests.load(&wasm).map_err(refused)?, Runtime::Wasm, path)
    }

    fn add_code(&mut self, code: Code, runtime: Runtime, path: &Path) -> Result<(), Problem> {
        let permit = Arc::new(Permit::of_file(&self.grants, self.ceilings));
        let described = code.describe().map_err(|error| Diagnostic::from_plugin(*error).within(&origin(Some(path))))?;
        described
            .into_iter()
            .try_for_each(|info| self.add_loaded(Component::new(info, runtime, code.clone(), &permit), path))
    }

    fn add_loaded(&mut self, component: Component, path: &Path) -> Result<(), Problem> {
        self.add(component.name().into(), Slot::Loaded(Arc::new(Component { path: Some(path.into()), ..component })))
    }

    fn add(&mut self, name: String, slot: Slot) -> Result<(), Problem> {
        let path = slot.path();
        if !is_component_name(&name) {
            let message = format!("{} has a component named `{name}`", origin(path));
            return Err(problem("plugin.name", message).help("a name is made of letters, digits and - _ . /"));
        }
        let slot = match (self.components.get(&name), &slot) {
            (Some(other @ Slot::Loaded(_)), _) | (Some(other @ Slot::Linked(_)), Slot::Linked(_)) => {
                let (first, second) = (origin(other.path()), origin(path));
                let message = format!("both {first} and {second} have the component `{name}`");
                return Err(problem("plugin.duplicate", message).help("load only one of them"));
            }
            (Some(Slot::Installed(bundle)), Slot::Linked(_)) => disputed(&name, &bundle.name, "this program"),
            _ => slot,
        };
        self.components.insert(name, slot);
        Ok(())
    }

    /// In name order. This opens every installed bundle, and leaves out those that are [unusable](Self::unusable).
    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter_map(|(name, slot)| slot.open(name).ok().map(Arc::as_ref))
    }

    /// Why some installed components cannot be used.
    pub fn unusable(&self) -> impl Iterator<Item = &Diagnostic> {
        let mut told = BTreeSet::new();
        let problems = self.components.iter().filter_map(|(name, slot)| slot.open(name).err());
        problems.filter(move |problem| told.insert(problem.message.clone()))
    }

    /// The files that were [loaded](Self::load), without opening any installed bundle.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.components.values().filter_map(Slot::path)
    }

    /// Finds what `use` names: `name` or `name@version`.
    pub(crate) fn find(&self, written: &str) -> Result<Arc<Component>, Problem> {
        let (name, version) = written.split_once('@').map_or((written, None), |(name, version)| (name, Some(version)));
        let Some(slot) = self.components.get(name) else {
            let unknown = problem("component.unknown", format!("there is no component `{name}`"));
            return Err(match penstock_columns::nearest(name, self.components.keys().map(String::as_str)) {
                Some(near) => unknown.help(format!("did you mean `{near}`?")),
                None => unknown.help(
                    "`penstock plugin list` shows those there are, and `plugin install` or `--plugins PATH` adds more",
                ),
            });
        };
        let component = slot.open(name).map_err(|problem| Box::new(problem.clone()))?;
        match version {
            Some(version) if !version.parse().is_ok_and(|version| component.versions().contains(&version)) => {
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

fn origin(path: Option<&Path>) -> String {
    path.map_or("a linked plugin".into(), |path| path.display().to_string())
}

fn ends(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
