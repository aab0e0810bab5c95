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

use std::path::{Path, PathBuf};

pub(crate) use self::constraint::Constraint;
pub(crate) use self::events::{Filter, Kind, Logging, is_custom_event};
pub(crate) use self::flow::{Disposition, FlowSpec, Link, MaxRejects, NodeSpec};
pub(crate) use self::keys::{Keys, Problems};
pub(crate) use self::repeat::{Binding, For, Foreach, Repeat};
pub(crate) use self::setting::{Setting, duration, fixed, flag};
pub(crate) use self::spec::{CheckpointSpec, LogSpec, PackageSpec, Resume};
pub(crate) use self::task::{Body, Handler, Retry, Siblings, TaskSpec};
pub(crate) use self::usage::Usage;
use crate::diagnostic::{Diagnostics, Problem, problem};
use crate::secrets::Secrets;
use crate::yaml::{self, Yaml};

/// The version of the package and project formats that this release reads.
const FORMAT: &str = "1";

/// A package that has been read from its YAML file.
pub struct Package {
    pub(crate) path: PathBuf,
    pub(crate) root: Yaml,
}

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
        Ok(Self::read(path)?)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        Ok(Self { path: path.into(), root: read_versioned(path, "package")? })
    }
}

/// Reads a package or a project.
pub(crate) fn read_versioned(path: &Path, what: &str) -> Result<Yaml, Problem> {
    let root = yaml::read_file(path)?;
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
