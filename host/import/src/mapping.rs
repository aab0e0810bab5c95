//! The mapping file, and the mappings that plugins declare.

use std::path::Path;

use indexmap::IndexMap;
use penstock_host::Plugins;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::Failure;
use crate::classes::Class;
use crate::paths::Redirects;

const FORMAT: &str = "1";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Written {
    penstock_mapping: String,
    paths: IndexMap<String, String>,
    connections: IndexMap<String, Template>,
    components: IndexMap<String, Template>,
    scripts: IndexMap<String, Template>,
    sql: IndexMap<String, Json>,
}

/// What stands in the place of a task, a component or a connection.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Template {
    /// In a plugin's declaration: the classes that it claims.
    classes: Vec<String>,
    #[serde(rename = "use")]
    pub component: Option<String>,
    pub with: Map<String, Json>,
    /// The names of its outputs, in the order of the original's.
    pub outputs: Vec<String>,
}

/// Where the paths, connections, scripts and components of SSIS packages lead.
#[derive(Default)]
pub struct Mapping {
    pub(crate) paths: Redirects,
    connections: IndexMap<String, Template>,
    /// The mapping file's come first.
    classes: Vec<Template>,
    pub(crate) scripts: IndexMap<String, Template>,
    pub(crate) sql: IndexMap<String, Json>,
    /// The names of each component's inputs.
    pub(crate) inputs: IndexMap<String, Vec<String>>,
}

impl Mapping {
    /// With what `plugins` declare, under what `file` says.
    pub fn new(file: Option<&Path>, plugins: &Plugins) -> Result<Self, Failure> {
        let mut mapping = file.map_or_else(|| Ok(Self::default()), |file| Self::read(file, plugins))?;
        // A third party's claim goes before a stock plugin's.
        let (theirs, stock): (Vec<_>, Vec<_>) =
            plugins.components().partition(|component| component.name().contains('/'));
        for component in theirs.into_iter().chain(stock) {
            let name = component.name();
            mapping.inputs.extend(component.inputs().map(|inputs| (name.to_owned(), inputs.to_vec())));
            for declared in component.schema()["x-penstock-ssis"].as_array().into_iter().flatten() {
                let template = match declared {
                    Json::String(text) => serde_json::from_str(text),
                    json => Template::deserialize(json),
                };
                let template = template.map_err(|error| {
                    Failure::invalid(format!("`{name}` declares an SSIS mapping that cannot be read: {error}"))
                })?;
                mapping.classes.push(Template { component: Some(name.into()), ..template });
            }
        }
        Ok(mapping)
    }

    fn read(file: &Path, plugins: &Plugins) -> Result<Self, Failure> {
        let flawed =
            |why: &dyn std::fmt::Display| Failure::invalid(format!("the mapping file {}: {why}", file.display()));
        let json = penstock_host::read_as_json(file)
            .map_err(|problems| Failure { is_not_found: problems.is_not_found(), message: problems.to_string() })?;
        let mut written: Written = serde_path_to_error::deserialize(json).map_err(|error| flawed(&error))?;
        if written.penstock_mapping != FORMAT {
            return Err(flawed(&format!(
                "it must start with `penstock_mapping: {FORMAT}`; a later format needs a later Penstock"
            )));
        }
        if let Some((name, _)) =
            written.components.iter().chain(&written.scripts).find(|(_, template)| template.component.is_none())
        {
            return Err(flawed(&format!("`{name}` has no `use`")));
        }
        let file = std::path::absolute(file).map_err(|error| flawed(&error))?;
        let folder = file.parent().unwrap_or(&file);
        for template in [&mut written.connections, &mut written.components, &mut written.scripts]
            .into_iter()
            .flat_map(IndexMap::values_mut)
        {
            let name = template.component.as_deref().and_then(|name| name.split('@').next());
            if let Some(component) = plugins.components().find(|component| Some(component.name()) == name) {
                template
                    .with
                    .iter_mut()
                    .for_each(|(key, value)| anchor(value, &component.schema()["properties"][key], folder));
            }
        }
        let claim = |(class, template): (String, Template)| Template { classes: vec![class], ..template };
        Ok(Self {
            paths: Redirects::new(written.paths.into_iter().map(|(from, to)| (from, anchored(&to, folder)))),
            connections: written.connections,
            classes: written.components.into_iter().map(claim).collect(),
            scripts: written.scripts,
            sql: written.sql,
            inputs: IndexMap::new(),
        })
    }

    pub(crate) fn of_class(&self, class: &Class) -> Option<&Template> {
        self.classes.iter().find(|template| template.classes.iter().any(|claimed| class.is(claimed)))
    }

    /// The entry of this name or, for a database, the first whose `*` makes it fit.
    pub(crate) fn of_connection(&self, name: &str, is_database: bool) -> Option<&Template> {
        let name = name.to_lowercase();
        let fits = |key: &str| {
            key.split_once('*').and_then(|(start, end)| name.strip_prefix(start)?.strip_suffix(end)).is_some()
        };
        let find = |test: &dyn Fn(&str) -> bool| self.connections.iter().find(|(key, _)| test(&key.to_lowercase()));
        find(&|key| key == name).or_else(|| find(&fits).filter(|_| is_database)).map(|(_, template)| template)
    }
}

/// Makes the paths among a template's properties start at the mapping file's folder, wherever the package is put.
fn anchor(value: &mut Json, schema: &Json, folder: &Path) {
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        anchor(value, choice, folder);
    }
    match value {
        Json::String(path) if schema["format"] == "penstock-path" => *path = anchored(path, folder),
        Json::Array(items) => items.iter_mut().for_each(|item| anchor(item, &schema["items"], folder)),
        Json::Object(map) if map.keys().any(|key| key == "expr" || key.starts_with("ssis")) => {}
        Json::Object(map) => {
            for (key, inner) in map {
                anchor(inner, schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]), folder);
            }
        }
        _ => {}
    }
}

fn anchored(path: &str, folder: &Path) -> String {
    match path.contains("://") {
        true => path.into(),
        false => folder.join(path).components().collect::<std::path::PathBuf>().to_string_lossy().into(),
    }
}
