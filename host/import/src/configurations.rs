//! A package's configurations.
//!
//! What a property path means here is found by converting the package with and without a value for it, and comparing.
//! Every property that has an effect on the conversion can therefore be configured.

use std::path::{Path, PathBuf};

use crate::convert::{Converted, Setup, convert};
use crate::doc::{Doc, Map, map};
use crate::output::safe_name;
use crate::paths::file_name;
use crate::report::Note;
use crate::setting::Setting;
use crate::xml::Element;

const CONNECTION_PROPERTIES: [&str; 4] = ["ConnectionString", "ServerName", "InitialCatalog", "UserName"];
/// Stands for a value that is not known until the run.
const MARK: &str = "\u{e000}";

/// A package with all that its conversion takes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub setup: Setup<'a>,
    pub root: &'a Element,
    pub project: Option<&'a Element>,
    pub stem: &'a str,
    /// Where its file is.
    pub folder: &'a Path,
}

pub fn enabled(root: &Element) -> impl Iterator<Item = &Element> {
    root.all("Configuration").filter(|_| root.flag("EnableConfig"))
}

/// The connection, table and filter of a configuration that is in a table.
pub fn table(configuration: &Element) -> Option<[&str; 3]> {
    let mut parts = configuration
        .str("ConfigurationString")
        .trim()
        .trim_end_matches(';')
        .split("\";\"")
        .map(|part| part.trim_matches('"'));
    Some([parts.next()?, parts.next()?, parts.next()?]).filter(|_| configuration.number("ConfigurationType") == Some(7))
}

fn look(configuration: &Element, reason: String) -> Note {
    Note {
        path: configuration.name().into(),
        kind: "configuration".into(),
        reason,
        id: None,
        sql: None,
        original: None,
        blocks: false,
    }
}

impl Source<'_> {
    /// The package as it is with these values, and the paths among them that it does not have.
    pub fn convert<'s>(&self, settings: &'s [Setting]) -> (Converted, Vec<&'s Setting>) {
        if settings.is_empty() {
            return (convert(self.setup, self.root, self.project, Some(self.stem)), Vec::new());
        }
        let mut root = self.root.clone();
        let unknown = settings.iter().filter(|setting| !setting.apply(&mut root)).collect();
        (convert(self.setup, &root, self.project, Some(self.stem)), unknown)
    }

    /// The `.dtsConfig` file that a configuration names: where the mapping leads, or else beside the package.
    fn file(&self, configuration: &Element) -> Option<PathBuf> {
        let written = match (configuration.number("ConfigurationType"), configuration.str("ConfigurationString")) {
            (Some(1), path) => path.to_owned(),
            (Some(5), variable) if self.setup.keeps_secrets => std::env::var(variable).ok()?,
            _ => return None,
        };
        let redirected = self.folder.join(self.setup.mapping.paths.apply(&written).0);
        [redirected, self.folder.join(file_name(&written))].into_iter().find(|path| path.is_file())
    }

    /// For a run: the values in its configuration files that it has a place for.
    pub fn settings(&self) -> Result<Vec<Setting>, String> {
        let mut settings = Vec::new();
        for file in enabled(self.root).filter_map(|configuration| self.file(configuration)) {
            settings.extend(Setting::read(&file)?);
        }
        let mut trial = self.root.clone();
        settings.retain(|setting| setting.apply(&mut trial));
        Ok(settings)
    }

    /// What `settings` change, as a configuration file. A password among them is declared in the package.
    pub fn changes(&self, settings: &[Setting], package: &mut Converted) -> Map {
        let (before, (after, _)) = (self.convert(&[]).0, self.convert(settings));
        let mut changes = Map::default();
        for (path, value) in before.doc.differences(&after.doc) {
            let keys: Vec<&str> = path.iter().map(String::as_str).collect();
            match keys[..] {
                ["parameters", name] if matches!(value, Doc::Map(_)) => {
                    package.doc.inner("parameters").set(name, value)
                }
                ["connections", name, "with", "password"] => {
                    package.doc.inner("connections").inner(name).inner("with").set("password", value)
                }
                ["variables", name, "expression"]
                    if value.text().is_some_and(|text| text.starts_with("@[$Package::")) =>
                {
                    let declared = package.doc.inner("variables").inner(name);
                    declared.0.retain(|entry| entry.key != "value");
                    declared.set("expression", value);
                }
                _ => changes.set(&short(&path), value),
            }
        }
        package.notes.extend(after.notes.into_iter().filter(|note| !before.notes.contains(note)));
        changes
    }

    /// For each property path, those here that its value goes to.
    fn targets(&self, paths: &[String]) -> Vec<Vec<String>> {
        let marked = |(number, path): (usize, &String)| Setting::new(path, &format!("{MARK}{number}{MARK}")).ok();
        let settings: Vec<Setting> = paths.iter().enumerate().filter_map(marked).collect();
        let open = Self { setup: Setup { keeps_secrets: true, ..self.setup }, ..*self };
        let differences = open.convert(&[]).0.doc.differences(&open.convert(&settings).0.doc);
        let of = |(number, path): (usize, &String)| {
            let connection =
                path.split_once("Connections[").and_then(|(_, rest)| rest.strip_suffix("].Properties[Password]"));
            let mark = format!("{MARK}{number}{MARK}");
            let found =
                differences.iter().filter(|(_, value)| value.text() == Some(&mark)).map(|(path, _)| short(path));
            connection.map_or_else(|| found.collect(), |name| vec![format!("connections.{name}.with.password")])
        };
        paths.iter().enumerate().map(of).collect()
    }

    /// Adds `configurations` to the package, and gives the files that those name, with their entries. For a run there
    /// are none, since their values are in the package.
    pub fn configure(&self, package: &mut Converted) -> Vec<(String, Map)> {
        let (mut entries, mut files) = (Vec::new(), Vec::new());
        for configuration in enabled(self.root) {
            let source = configuration.str("ConfigurationString");
            let reason = match configuration.number("ConfigurationType").unwrap_or(0) {
                1 | 5 if self.setup.keeps_secrets => continue,
                1 => {
                    let name = file_for(source);
                    entries.push(map! {"file" => &name, "optional" => true, "shared" => true});
                    match self.file(configuration).map(|file| Setting::read(&file)) {
                        Some(Ok(settings)) => {
                            files.push((name, self.changes(&settings, package)));
                            continue;
                        }
                        Some(Err(reason)) => reason,
                        None => format!(
                            "{source} was not found; put it beside the package, or redirect it under `paths` in the mapping file"
                        ),
                    }
                }
                5 => {
                    entries.push(map! {"file" => map! {"env" => source}, "shared" => true});
                    format!(
                        "{source} must name a YAML file here; `penstock import --config` makes one from a .dtsConfig file"
                    )
                }
                kind @ (0 | 2) => {
                    let path = configuration.str("ConfigurationVariable");
                    let targets = self.targets(&[path.into()]).remove(0);
                    entries.extend(
                        targets
                            .iter()
                            .map(|target| map! {if kind == 0 { "parent" } else { "env" } => source, "set" => target}),
                    );
                    if !targets.is_empty() {
                        continue;
                    }
                    format!("it is left out, as {path} is not in the package or has no effect there")
                }
                7 if table(configuration).is_some() => {
                    entries.extend(self.table_entry(configuration, package));
                    "its `paths` has the variables and connections; add any other property that the table sets, and change Windows paths there".into()
                }
                _ => format!(
                    "it is left out, as there is no registry here; give {} another source",
                    configuration.str("ConfigurationVariable")
                ),
            };
            package.notes.push(look(configuration, reason));
        }
        if !entries.is_empty() {
            let place = package
                .doc
                .0
                .iter()
                .position(|entry| ["connections", "logs", "checkpoint", "tasks"].contains(&&*entry.key));
            let entry = map! {"configurations" => entries}.0.remove(0);
            package.doc.0.insert(place.unwrap_or(package.doc.0.len()), entry);
        }
        files
    }

    fn table_entry(&self, configuration: &Element, package: &Converted) -> Option<Map> {
        let [connection, table, filter] = table(configuration)?;
        let variables = self.root.all("Variable").filter(|variable| !variable.flag("EvaluateAsExpression"));
        let variables = variables
            .map(|own| format!(r"\Package.Variables[{}::{}].Properties[Value]", own.str("Namespace"), own.name()));
        let mut paths: Vec<String> = variables.collect();
        for own in self.root.all("ConnectionManager") {
            let Some(Doc::Map(written)) = package.doc.get("connections") else { break };
            let is_database =
                matches!(written.get(own.name()), Some(Doc::Map(entry)) if entry.get("use") == Some(&"odbc".into()));
            let properties = CONNECTION_PROPERTIES.into_iter().chain(is_database.then_some("Password"));
            paths.extend(
                properties.map(|property| format!(r"\Package.Connections[{}].Properties[{property}]", own.name())),
            );
        }
        let paths: Map = paths
            .iter()
            .zip(self.targets(&paths))
            .filter_map(|(path, targets)| Some((path, targets.into_iter().next()?)))
            .collect();
        let table = self.setup.mapping.sql.get(table).and_then(|own| own.as_str()).unwrap_or(table);
        let with = map! {
            "connection" => crate::convert::plain_name(connection, &['/', ':']),
            "sql" => format!("select PackagePath, ConfiguredValue from {table} where ConfigurationFilter = ?"),
            "parameters" => vec![map! {"value" => filter}],
        };
        Some(map! {"use" => "sql-rows", "with" => with, "paths" => paths})
    }
}

/// What a `.dtsConfig` file becomes.
pub fn file_for(path: &str) -> String {
    format!("{}.config.yaml", safe_name(crate::project::stem(file_name(path))))
}

/// A path of keys, in which a variable or a parameter stands for its value.
fn short(path: &[String]) -> String {
    match path {
        [.., group, _, key]
            if (group == "variables" && key == "value") || (group == "parameters" && key == "default") =>
        {
            path[..path.len() - 1].join(".")
        }
        _ => path.join("."),
    }
}
