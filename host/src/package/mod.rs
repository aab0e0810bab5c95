//! A package file, read and checked as far as it can be without plugins.

mod flow;
mod keys;
mod order;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_columns::{Column, DataType};

pub(crate) use self::flow::{Disposition, FlowSpec, Link, MaxRejects, NodeSpec};
use self::keys::{Keys, Problems};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Problem, Source, problem};
use crate::services::file_error;
use crate::variables::read_value;
use crate::yaml::{self, Entry, MAX_FILE_BYTES, Yaml};

/// The version of the package format that this release writes and reads.
const FORMAT: &str = "1";

/// A package that has been read from its YAML file.
pub struct Package {
    pub(crate) name: String,
    /// Where its relative paths start.
    pub(crate) folder: PathBuf,
    pub(crate) parameters: Vec<Declaration>,
    pub(crate) variables: Vec<Declaration>,
    /// Each comes after those it waits for.
    pub(crate) tasks: Vec<TaskSpec>,
    /// What reading found wrong. Validation reports it together with what it finds itself.
    pub(crate) problems: Vec<Problem>,
}

/// A parameter or a variable.
pub(crate) struct Declaration {
    pub name: String,
    pub at: Location,
    pub data_type: DataType,
    pub value: Option<Column>,
}

pub(crate) struct TaskSpec {
    pub name: String,
    /// Positions in `Package::tasks`.
    pub after: Vec<usize>,
    pub variables: Vec<Declaration>,
    pub flow: FlowSpec,
}

impl Package {
    /// Reads a package file. It fails only if the file is not YAML of a known format; other problems
    /// come from [`Run::validate`](crate::Run::validate), all at once.
    pub fn load(path: &Path) -> Result<Self, Diagnostics> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::from_plugin(*file_error("read", &name, &error)))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(problem(
                "yaml.limit",
                format!("{name} is over the limit of {} MiB for a package", MAX_FILE_BYTES >> 20),
            )
            .into());
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(problem("yaml.encoding", format!("{name} is not UTF-8 text")).help("save it as UTF-8").into());
        }
        let root = yaml::parse(&Arc::new(Source { name, text: text.into() }))?;
        Ok(Self::read(&root, path)?)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn read(root: &Yaml, path: &Path) -> Result<Self, Problem> {
        check_format(root)?;
        let mut problems = Problems::default();
        let keys =
            Keys::read(root, &["penstock", "name", "description", "parameters", "variables", "tasks"], &mut problems);
        let name = keys.get("name").and_then(|name| problems.check(name.text()));
        Ok(Self {
            name: name.map_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into(), str::to_owned),
            folder: path.parent().unwrap_or(Path::new("")).into(),
            parameters: declarations(keys.get("parameters"), "default", &mut problems),
            variables: declarations(keys.get("variables"), "value", &mut problems),
            tasks: tasks(keys.require("tasks", &mut problems), &mut problems),
            problems: problems.0,
        })
    }
}

fn check_format(root: &Yaml) -> Result<(), Problem> {
    let Some(format) = root.get("penstock") else {
        return Err(problem("package.format", "this is not a package: it has no `penstock` key")
            .at(&root.at)
            .help(format!("start it with `penstock: {FORMAT}`")));
    };
    match format.scalar().map(|scalar| scalar.text.as_str()) {
        Some(FORMAT) => Ok(()),
        _ => Err(problem("package.format", format!("this release reads package format {FORMAT} only"))
            .at(&format.at)
            .help("a later format needs a later Penstock")),
    }
}

fn declarations(map: Option<&Yaml>, value_key: &str, problems: &mut Problems) -> Vec<Declaration> {
    let declaration = |entry: &Entry, problems: &mut Problems| {
        let keys = Keys::read(&entry.value, &["type", value_key, "description"], problems);
        let data_type = keys.require("type", problems).and_then(|name| problems.check(read_type(name)));
        // A stand-in type keeps one mistake from being reported at every use.
        let data_type = data_type.unwrap_or(DataType::STRING);
        let value =
            |value: &Yaml| read_value(&entry.key, data_type, value.text()?).map_err(|error| error.at(&value.at));
        let value = keys.get(value_key).and_then(|written| problems.check(value(written)));
        Declaration { name: entry.key.clone(), at: entry.at.clone(), data_type, value }
    };
    problems.entries(map).iter().map(|entry| declaration(entry, problems)).collect()
}

fn read_type(name: &Yaml) -> Result<DataType, Problem> {
    name.text()?.parse().map_err(|reason: String| problem("package.type", reason).at(&name.at))
}

fn tasks(map: Option<&Yaml>, problems: &mut Problems) -> Vec<TaskSpec> {
    let entries = problems.entries(map);
    let names = order::Names::new(entries, "task");
    let known = ["flow", "after", "variables", "max_rows", "max_bytes", "description"];
    let keys: Vec<Keys<'_>> = entries.iter().map(|entry| Keys::read(&entry.value, &known, problems)).collect();
    let mut waits_for = |keys: &Keys<'_>| -> Vec<usize> {
        let after = keys.get("after").map_or(&[][..], |after| after.items());
        after
            .iter()
            .filter_map(|name| problems.check(name.text().and_then(|text| names.find(text, &name.at))))
            .collect()
    };
    let after: Vec<Vec<usize>> = keys.iter().map(&mut waits_for).collect();
    let sorted = names.sort(&after, problems);
    let task = |index: &usize| TaskSpec {
        name: entries[*index].key.clone(),
        after: after[*index].iter().filter_map(|before| sorted.place(*before)).collect(),
        variables: declarations(keys[*index].get("variables"), "value", problems),
        flow: FlowSpec::read(&keys[*index], problems),
    };
    sorted.order.iter().map(task).collect()
}
