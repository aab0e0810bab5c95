//! A package once it is configured, read and checked as far as it can be without plugins.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::events::Filter;
use super::keys::{Keys, Problems};
use super::setting::{Setting, duration, width};
use super::task::CONTAINER_KEYS;
use super::{Reader, TaskSpec, Usage};
use crate::diagnostic::{Problem, problem};
use crate::secrets::{Outside, Secrets};
use crate::variables::Declaration;
use crate::yaml::{Entry, Node, Value, Yaml};

pub(crate) struct PackageSpec {
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// The package as the outermost container.
    pub root: Arc<TaskSpec>,
    /// The project file, as configured.
    pub project: Option<Yaml>,
    pub project_parameters: Vec<Arc<Declaration>>,
    pub parameters: Vec<Arc<Declaration>>,
    pub connections: IndexMap<String, ConnectionSpec>,
    pub logs: Vec<LogSpec>,
    pub checkpoint: Option<CheckpointSpec>,
    pub max_parallel: Option<usize>,
    /// What reading found wrong. Validation reports it together with what it finds itself.
    pub problems: Vec<Problem>,
    /// Values that are missing, which stops a run but not a validation.
    pub unset: Vec<Problem>,
}

pub(crate) struct ConnectionSpec {
    pub usage: Usage,
    /// A project's is checked only if this package uses it.
    pub is_shared: bool,
}

pub(crate) struct LogSpec {
    pub name: String,
    pub usage: Usage,
    pub filter: Filter,
}

pub(crate) struct CheckpointSpec {
    pub yaml: Yaml,
    pub path: Setting<String>,
    pub resume: Resume,
    pub max_age: Duration,
    pub outlasts_success: bool,
}

impl CheckpointSpec {
    /// For [`Run::once`](crate::Run::once).
    pub fn once(path: &Path, resume: Resume, root: &Yaml) -> Self {
        let path = Setting::Fixed(std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into());
        Self { yaml: root.clone(), path, resume, max_age: Duration::MAX, outlasts_success: true }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resume {
    Never,
    IfExists,
    Always,
    Force,
}

impl PackageSpec {
    /// In `root`, the key `project` holds the project file itself.
    pub fn read(root: &Yaml, path: &Path, secrets: &Secrets) -> Self {
        note_environment(root, false, secrets);
        let mut reader = Reader { secrets, problems: Problems::default(), unset: Vec::new(), log_names: Vec::new() };
        let own = [
            "penstock",
            "name",
            "project",
            "parameters",
            "configurations",
            "connections",
            "logs",
            "checkpoint",
            "max_parallel",
            "deployment",
        ];
        let keys = Keys::read(root, &[&own[..], &CONTAINER_KEYS].concat(), &mut reader.problems);
        let name = keys.get("name").and_then(|name| reader.problems.check(name.text()));
        let name = name.map_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy(), Into::into);
        let project = keys.get("project").filter(|project| project.scalar().is_none());
        let known = ["penstock", "name", "description", "parameters", "connections", "environments", "deployment"];
        let shared = project.map(|project| Keys::read(project, &known, &mut reader.problems));
        let shared = |key| shared.as_ref().and_then(|project| project.get(key));

        let logs = logs(keys.get("logs"), &mut reader.problems);
        reader.log_names = logs.iter().map(|log| log.name.clone()).collect();
        let mut connections = connections(shared("connections"), true, &mut reader.problems);
        connections.extend(self::connections(keys.get("connections"), false, &mut reader.problems));
        Self {
            folder: root.at.source.folder.clone(),
            project: project.cloned(),
            project_parameters: reader.parameters(shared("parameters"), "$Project::", |name| uses(root, name)),
            parameters: reader.parameters(keys.get("parameters"), "$Package::", |_| true),
            root: Arc::new(reader.settings(&name, "", &root.at, &keys)),
            connections,
            logs,
            checkpoint: keys.get("checkpoint").and_then(|written| checkpoint(written, &mut reader.problems)),
            max_parallel: keys.fixed("max_parallel", width, &mut reader.problems),
            problems: reader.problems.0,
            unset: reader.unset,
        }
    }
}

/// Whether a package mentions a project's parameter, itself or in a connection of the project that it mentions.
fn uses(root: &Node, parameter: &str) -> bool {
    let own = root.entries().unwrap_or_default().iter().filter(|entry| entry.key != "project");
    let mentions = |name: &str| own.clone().any(|entry| entry.value.mentions(name));
    let connections = root.get("project").and_then(|project| project.get("connections")?.entries().ok());
    let needs = |connection: &Entry| connection.value.mentions(parameter) && mentions(&connection.key);
    mentions(parameter) || connections.unwrap_or_default().iter().any(needs)
}

/// Among properties, only a secret comes from the environment. It is one even if nothing has read it yet.
fn note_environment(node: &Node, in_properties: bool, secrets: &Secrets) {
    match (&node.value, Outside::of(node)) {
        (_, Some(Outside::Environment(name))) if in_properties => {
            secrets.note_environment_variable(name.text().unwrap_or(""))
        }
        (Value::Map(entries), _) => entries
            .iter()
            .for_each(|entry| note_environment(&entry.value, in_properties || entry.key == "with", secrets)),
        (Value::List(items), _) => items.iter().for_each(|item| note_environment(item, in_properties, secrets)),
        (Value::Scalar(_), _) => {}
    }
}

fn connections(map: Option<&Yaml>, is_shared: bool, problems: &mut Problems) -> IndexMap<String, ConnectionSpec> {
    let mut connections = IndexMap::new();
    for entry in problems.entries(map) {
        if entry.key.is_empty() || entry.key.contains(['/', ':']) {
            let message = format!("the connection name `{}` is empty, or holds a slash or a colon", entry.key);
            problems.0.push(
                problem("package.name", message).at(&entry.at).help("rename it; it starts paths, as in NAME://file"),
            );
        }
        let keys = Keys::read(&entry.value, &["use", "with", "description", "todo"], problems);
        connections
            .insert(entry.key.clone(), ConnectionSpec { usage: Usage::read(&keys, &entry.at, problems), is_shared });
    }
    connections
}

fn logs(list: Option<&Yaml>, problems: &mut Problems) -> Vec<LogSpec> {
    let log = |written: &Yaml| {
        let keys = Keys::read(written, &["name", "use", "with", "events", "fields", "description", "todo"], problems);
        let usage = Usage::read(&keys, &written.at, problems);
        let name = keys.get("name").and_then(|name| problems.check(name.text())).or(usage.component.as_deref());
        LogSpec { name: name.unwrap_or("").into(), filter: Filter::read(&keys, problems), usage }
    };
    list.filter(|list| !list.is_null()).map_or(&[][..], |list| list.items()).iter().map(log).collect()
}

fn checkpoint(written: &Yaml, problems: &mut Problems) -> Option<CheckpointSpec> {
    const USUAL_MAX_AGE: Duration = Duration::from_secs(12 * 60 * 60);
    let keys = Keys::read(written, &["path", "resume", "max_age"], problems);
    let choices = [
        ("never", Resume::Never),
        ("if_exists", Resume::IfExists),
        ("always", Resume::Always),
        ("force", Resume::Force),
    ];
    let (resume, max_age) = (keys.choice("resume", &choices, problems), keys.fixed("max_age", duration, problems));
    keys.require("path", problems)?;
    Some(CheckpointSpec {
        yaml: written.clone(),
        path: keys.setting("path", |path| Ok(path.to_owned()), problems)?,
        resume: resume.unwrap_or(Resume::IfExists),
        max_age: max_age.unwrap_or(USUAL_MAX_AGE),
        outlasts_success: false,
    })
}
