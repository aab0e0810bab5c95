//! Values from outside a package, applied to its YAML in one order before it is read.

mod patch;
mod rows;
mod show;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use self::patch::{New, names_a_declaration, patch};
pub(crate) use self::rows::UNREAD;
pub(crate) use self::show::show;
use crate::diagnostic::{Diagnostic, Location, Problem, Source, problem};
use crate::execute::{Frame, Shared};
use crate::package::{CheckpointSpec, Resume};
use crate::package::{Keys, PackageSpec, Problems, flag, read_project};
use crate::secrets::{Outside, UNAVAILABLE};
use crate::variables::Spelled;
use crate::yaml::{self, Node, Value, Yaml};
use crate::{Package, deploy, package};

/// What a command line, or a parent package, gives.
#[derive(Default)]
pub(crate) struct Given {
    pub environment: Option<String>,
    pub files: Vec<PathBuf>,
    pub values: Vec<(String, String)>,
    pub parameters: Vec<(String, String)>,
    pub once: Option<PathBuf>,
}

/// For each path that was set, where its value came from.
pub(crate) type Origins = IndexMap<String, String>;

struct Configurer<'a> {
    root: Yaml,
    origins: Origins,
    problems: Problems,
    /// Why each configuration that was skipped was.
    unread: Vec<Problem>,
    package: &'a Package,
    given: &'a Given,
    shared: &'a Arc<Shared>,
    /// The task that runs this package as its child.
    caller: Option<&'a Arc<Frame>>,
    offline: bool,
    /// The value in hand is an installation's, and not the author's.
    is_outside: bool,
    /// The configuration in hand serves other packages too, so a path that this one lacks is no mistake.
    is_shared: bool,
}

/// If `offline`, the configurations that a component would give are checked and not read.
pub(crate) fn configure(
    package: &Package,
    given: &Given,
    caller: Option<&Arc<Frame>>,
    shared: &Arc<Shared>,
    offline: bool,
) -> (PackageSpec, Origins) {
    let (root, (origins, problems, unread)) = (package.root.clone(), Default::default());
    let mut configurer = Configurer {
        root,
        origins,
        problems,
        unread,
        package,
        given,
        shared,
        caller,
        offline,
        is_outside: false,
        is_shared: false,
    };
    let project = configurer.project(given.environment.as_deref());
    configurer.problems.check(project);
    for (position, entry) in package.root.get("configurations").map_or(&[][..], |list| list.items()).iter().enumerate()
    {
        let is_shared = entry.get("shared").and_then(|shared| configurer.problems.check(package::fixed(shared, flag)));
        configurer.is_shared = is_shared.unwrap_or(false);
        let applied = match entry.get("use") {
            Some(_) => configurer.rows(position, entry),
            None => configurer.configuration(entry),
        };
        configurer.problems.check(applied.map_err(|problem| problem.or_at(&entry.at)));
    }
    configurer.is_shared = false;
    configurer.command_line();
    let mut spec = PackageSpec::read(&configurer.root, &package.path, &shared.secrets);
    if let Some(file) = &given.once {
        let resume = spec.checkpoint.take().map_or(Resume::IfExists, |checkpoint| checkpoint.resume);
        spec.checkpoint = Some(CheckpointSpec::once(file, resume, &package.root));
    }
    spec.problems.extend(configurer.problems.0);
    spec.unset.extend(configurer.unread);
    (spec, configurer.origins)
}

/// The same for each way to name a file, also one that only a deployment has.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| deploy::normal(path))
}

/// A map that stands for a single value, and so is replaced and not merged.
fn is_one_value(node: &Node) -> bool {
    Outside::of(node).is_some() || node.entries().is_ok_and(|entries| entries.len() == 1 && entries[0].key == "expr")
}

impl Configurer<'_> {
    fn command_line(&mut self) {
        let Given { files, values, parameters, .. } = self.given;
        for file in files {
            let applied = self.file(file);
            self.problems.check(applied);
        }
        if self.given.once.is_some() {
            // Only a `resume` that is set for this very run applies.
            for (path, text) in [("checkpoint.path", "once"), ("checkpoint.resume", "if_exists")] {
                self.root = patch(&self.root, path, &New::Text(text)).unwrap_or_else(|_| self.root.clone());
            }
        }
        self.is_outside = self.caller.is_none();
        for (path, text) in values {
            self.set(path, &New::Text(text), "--set".into(), None);
        }
        parameters.iter().for_each(|(name, text)| self.parameter(name, text));
        self.is_outside = false;
    }

    fn set(&mut self, path: &str, new: &New<'_>, origin: String, at: Option<&Location>) {
        let guard = self.shared.packed.get().filter(|_| self.is_outside);
        match guard.map_or(Ok(()), |packed| packed.allow_setting(path)).and_then(|()| patch(&self.root, path, new)) {
            Ok(root) => {
                self.root = root;
                self.origins.insert(path.into(), origin);
            }
            Err(problem) if self.is_shared && problem.code == "config.path" => {}
            Err(mut problem) => {
                problem.message = format!("{origin} cannot set `{path}`: {}", problem.message);
                self.problems.0.push(at.into_iter().fold(problem, Diagnostic::or_at));
            }
        }
    }

    fn parameter(&mut self, name: &str, text: &str) {
        let declared = |owner: Option<&Yaml>| -> Vec<String> {
            let entries = owner.and_then(|owner| owner.get("parameters")?.entries().ok()).unwrap_or_default();
            entries.iter().map(|entry| entry.key.clone()).collect()
        };
        let (own, shared) = (declared(Some(&self.root)), declared(self.root.get("project")));
        let owner = match (own.iter().any(|own| own == name), shared.iter().any(|shared| shared == name)) {
            (true, _) => "",
            (false, true) => "project.",
            (false, false) => {
                let unknown = problem("parameter.unknown", format!("the package has no parameter `{name}`"));
                return self.problems.0.push(unknown.suggest(name, own.iter().chain(&shared).map(String::as_str)));
            }
        };
        let origin = if self.caller.is_some() { "the parent package" } else { "--param" };
        self.set(&format!("{owner}parameters.{name}"), &New::Text(text), origin.into(), None);
    }

    /// Puts the project file in the place of its name, and applies its environment.
    fn project(&mut self, environment: Option<&str>) -> Result<(), Problem> {
        let unknown = |name| problem("config.environment", format!("there is no environment `{name}`"));
        let Some(written) = self.root.get("project").cloned() else {
            let asked = environment.filter(|_| self.caller.is_none());
            return asked.map_or(Ok(()), |name| {
                Err(unknown(name).help("environments are in a project, and the package names none"))
            });
        };
        let path = written.at.source.folder.join(written.text()?);
        let is_same = |project: &&Yaml| identity(project.at.source.name.as_ref()) == identity(&path);
        let inherited = self.caller.and_then(|caller| caller.package.spec.project.as_ref()).filter(is_same);
        let project = inherited.cloned().map_or_else(
            || {
                read_project(&path, self.shared.maker.get(), self.shared.packed.get())
                    .map_err(|problem| problem.or_at(&written.at))
            },
            Ok,
        )?;
        self.root = patch(&self.root, "project", &New::Node(&project))?;
        let Some(name) = environment.filter(|_| inherited.is_none()) else { return Ok(()) };
        let environments = self.problems.entries(project.get("environments"));
        match environments.iter().find(|entry| entry.key == name) {
            Some(chosen) => self.merge("project.", &chosen.value, &format!("environment {name}, ")),
            None => {
                Err(unknown(name).at(&project.at).suggest(name, environments.iter().map(|entry| entry.key.as_str())))
            }
        }
    }

    fn file(&mut self, path: &Path) -> Result<(), Problem> {
        let packed = self.shared.packed.get();
        let was_outside = self.is_outside;
        self.is_outside = !self.is_packed(path);
        let merged = deploy::read_yaml(path, packed).and_then(|map| self.merge("", &map, ""));
        self.is_outside = was_outside;
        merged
    }

    fn is_packed(&self, path: &Path) -> bool {
        self.shared.packed.get().is_some_and(|packed| packed.bytes(path).is_some())
    }

    fn merge(&mut self, prefix: &str, map: &Yaml, origin: &str) -> Result<(), Problem> {
        for entry in map.entries()? {
            let path = format!("{prefix}{}", entry.key);
            match &entry.value.value {
                Value::Map(_) if !is_one_value(&entry.value) && !names_a_declaration(&self.root, &path) => {
                    self.merge(&format!("{path}."), &entry.value, origin)?;
                }
                // `parameters: {file: x}` is a parameter named `file`.
                Value::Map(_)
                    if ["parameters", "variables", "with"].contains(&path.rsplit('.').next().unwrap_or("")) =>
                {
                    self.merge(&format!("{path}."), &entry.value, origin)?;
                }
                _ => {
                    let origin = format!("{origin}{}:{}", entry.at.source.name, entry.at.line);
                    self.set(&path, &New::Node(&entry.value), origin, Some(&entry.at));
                }
            }
        }
        Ok(())
    }

    /// One entry of the package's `configurations`.
    fn configuration(&mut self, entry: &Yaml) -> Result<(), Problem> {
        if let Some(file) = entry.get("file") {
            let keys = Keys::read(entry, &["file", "optional", "shared"], &mut self.problems);
            let optional = keys.get("optional").map_or(Ok(false), |optional| package::fixed(optional, flag))?;
            let path = match Outside::of(file).map(|outside| outside.read(&self.shared.secrets, false)) {
                Some(Err(unset)) if unset.code == UNAVAILABLE => return Ok(()),
                Some(path) => PathBuf::from(path?),
                None => file.at.source.folder.join(file.text()?),
            };
            return if optional && !path.exists() && !self.is_packed(&path) { Ok(()) } else { self.file(&path) };
        }
        let keys = Keys::read(entry, &["file", "use", "env", "parent", "set"], &mut self.problems);
        let (Some(path), Some(name)) = (keys.get("set"), keys.get("env").xor(keys.get("parent"))) else {
            return Err(problem(
                "package.value",
                "a configuration has `file`, `use`, or `set` with one of `env` and `parent`",
            ));
        };
        let (path, name) = (path.text()?, name.text()?);
        let given = match (keys.get("env"), self.caller) {
            (Some(_), _) => std::env::var(name)
                .ok()
                .map(|text| (Spelled::Scalar(Some(text)), format!("environment variable {name}"))),
            (None, Some(caller)) => {
                let value = caller.environment().read(name);
                let value =
                    value.map_err(|reason| problem("config.parent", format!("in the parent package, {reason}")))?;
                Some((value.spelled(), format!("the parent's variable {name}")))
            }
            (None, None) => None,
        };
        match given {
            Some((Spelled::Scalar(Some(text)), origin)) => self.set(path, &New::Text(&text), origin, Some(&entry.at)),
            Some((other, origin)) => self.set(path, &New::Node(&as_yaml(&other, &entry.at)?), origin, Some(&entry.at)),
            // The path is checked all the same, so that a slip shows before the night that it matters.
            None => drop(patch(&self.root, path, &New::Node(entry))?),
        }
        Ok(())
    }
}

/// NULL, or a rowset, as a package would write it.
fn as_yaml(value: &Spelled, at: &Location) -> Result<Yaml, Problem> {
    let null = yaml::parse(&Arc::new(Source::new(&at.source.name, "null".into())))?;
    let Spelled::Rowset { columns, rows } = value else { return Ok(null) };
    let node = |value| Arc::new(Node { at: at.clone(), value });
    let entry = |key: &str, value| yaml::Entry { key: key.into(), at: at.clone(), value };
    let cell = |cell: &Option<String>| cell.as_ref().map_or_else(|| null.clone(), |text| Node::of_text(at, text));
    let rows = rows.iter().map(|row| node(Value::List(row.iter().map(cell).collect()))).collect();
    let columns = columns.iter().map(|(name, data_type)| entry(name, Node::of_text(at, data_type))).collect();
    Ok(node(Value::Map(vec![entry("columns", node(Value::Map(columns))), entry("rows", node(Value::List(rows)))])))
}
