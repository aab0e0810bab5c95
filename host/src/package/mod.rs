//! Package files, and what they describe.

mod constraint;
mod declaration;
mod events;
mod flow;
mod keys;
mod order;
mod repeat;
mod setting;
mod spec;
mod task;
mod usage;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::constraint::Constraint;
pub(crate) use self::events::{Filter, Kind, Logging, STOCK_EVENTS, is_custom_event};
pub(crate) use self::flow::{Disposition, FlowSpec, Link, MaxRejects, NodeSpec};
pub(crate) use self::keys::{Keys, Problems};
pub(crate) use self::repeat::{Binding, For, Foreach, Repeat};
pub(crate) use self::setting::{Setting, duration, fixed, flag};
pub(crate) use self::spec::{CheckpointSpec, LogSpec, PackageSpec, Resume};
pub(crate) use self::task::{Body, Handler, Retry, Siblings, TaskSpec, TransactionOption};
pub(crate) use self::usage::{Usage, unfinished};
use crate::deploy::{self, Packed};
use crate::diagnostic::{Diagnostics, Problem, problem};
use crate::secrets::Secrets;
use crate::yaml::{self, Yaml};

/// The version of the package and project formats that this release reads.
const FORMAT: &str = "1";

/// A package that has been read from its YAML file.
pub struct Package {
    pub(crate) path: PathBuf,
    pub(crate) root: Yaml,
    /// The deployment that it came in.
    pub(crate) packed: Option<Arc<Packed>>,
    /// Makes its project and its children, where it was made itself.
    pub(crate) maker: Option<Finder>,
}

/// Gives the bytes of a child package, or leaves it to its file.
pub(crate) type Finder = Arc<dyn Fn(&Path) -> io::Result<Option<Vec<u8>>> + Send + Sync>;

/// The state of reading one package.
struct Reader<'a> {
    secrets: &'a Secrets,
    problems: Problems,
    unset: Vec<Problem>,
    log_names: Vec<String>,
}

impl Package {
    /// Reads a package file. It fails only if the file is not YAML of a known format; other problems
    /// come from [`Run::validate`](crate::Run::validate), all at once.
    pub fn load(path: &Path) -> Result<Self, Diagnostics> {
        Ok(Self::read(path, None)?)
    }

    /// As [`Package::load`], as if the file at `path` held these bytes. The file need not exist.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostics> {
        Ok(Self::of_bytes(path, bytes)?)
    }

    /// As [`Package::parse`], with `make` asked for its project and its children before their files are.
    #[doc(hidden)]
    #[must_use]
    pub fn made_by(self, make: impl Fn(&Path) -> io::Result<Option<Vec<u8>>> + Send + Sync + 'static) -> Self {
        Self { maker: Some(Arc::new(make)), ..self }
    }

    fn of_bytes(path: &Path, bytes: &[u8]) -> Result<Self, Problem> {
        Ok(Self {
            path: path.into(),
            root: versioned(yaml::read_bytes(path, bytes)?, "package")?,
            packed: None,
            maker: None,
        })
    }

    /// A child package, from `finder` if that has it.
    pub(crate) fn find(path: &Path, finder: Option<&Finder>, packed: Option<&Arc<Packed>>) -> Result<Self, Problem> {
        ask(finder, path)?.map_or_else(|| Self::read(path, packed), |bytes| Self::of_bytes(path, &bytes))
    }

    pub(crate) fn read(path: &Path, packed: Option<&Arc<Packed>>) -> Result<Self, Problem> {
        Ok(Self {
            path: path.into(),
            root: read_versioned(path, "package", packed)?,
            packed: packed.cloned(),
            maker: None,
        })
    }
}

fn ask(finder: Option<&Finder>, path: &Path) -> Result<Option<Vec<u8>>, Problem> {
    let found = finder.map_or(Ok(None), |finder| finder(path));
    found.map_err(|error| problem("package.unreadable", format!("cannot read {}: {error}", path.display())))
}

pub(crate) fn read_project(path: &Path, maker: Option<&Finder>, packed: Option<&Arc<Packed>>) -> Result<Yaml, Problem> {
    match ask(maker, path)? {
        Some(bytes) => versioned(yaml::read_bytes(path, &bytes)?, "project"),
        None => read_versioned(path, "project", packed),
    }
}

/// Reads a package or a project.
pub(crate) fn read_versioned(path: &Path, what: &str, packed: Option<&Arc<Packed>>) -> Result<Yaml, Problem> {
    versioned(deploy::read_yaml(path, packed)?, what)
}

fn versioned(root: Yaml, what: &str) -> Result<Yaml, Problem> {
    let Some(format) = root.get("penstock") else {
        let unmarked = problem("package.format", format!("this is not a {what}: it has no `penstock` key"));
        return Err(unmarked.at(&root.at).help(format!("start it with `penstock: {FORMAT}`")));
    };
    if format.text().ok() != Some(FORMAT) {
        let later = problem("package.format", format!("this release reads {what} format {FORMAT} only"));
        return Err(later.at(&format.at).help("a later format needs a later Penstock"));
    }
    Ok(root)
}
