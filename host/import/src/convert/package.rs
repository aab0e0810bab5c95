//! A whole package or project.

use std::collections::BTreeMap;

use super::annotations::annotations;
use super::logging::Logs;
use super::variables::Declared;
use super::{Connection, Converter, Setup};
use crate::doc::{Doc, Map, map};
use crate::paths::{PathVariables, is_windows};
use crate::report::{Item, Note};
use crate::types::Locale;
use crate::xml::{Element, is_true};

pub struct Converted {
    pub doc: Map,
    pub notes: Vec<Note>,
    pub items: Vec<Item>,
    /// By their paths from the package's folder.
    pub originals: BTreeMap<String, String>,
    pub children: Vec<String>,
}

/// `stem` is that of a package's file, and `None` for a project.
pub fn convert<'a>(
    setup: Setup<'a>,
    root: &'a Element,
    project: Option<&'a Element>,
    stem: Option<&'a str>,
) -> Converted {
    let shared_paths = project.into_iter().flat_map(|project| project.all("PackageParameter"));
    let shared_paths = shared_paths.filter(|own| is_windows(own.str("ParameterValue"))).map(|own| own.name().into());
    let mut converter = Converter {
        home: setup.home,
        mapping: setup.mapping,
        keeps_secrets: setup.keeps_secrets,
        root,
        project,
        stem,
        locale: Locale::of(root.number("LocaleID")).unwrap_or(Locale::UNITED_STATES),
        place: Vec::new(),
        is_disabled: false,
        notes: Vec::new(),
        items: Vec::new(),
        remarks: Default::default(),
        originals: BTreeMap::new(),
        used: Default::default(),
        connections: Connection::all(project, root, setup.mapping),
        needed: Vec::new(),
        secrets: Map::default(),
        declared: Declared::of([root].into_iter().chain(project)),
        paths: PathVariables::of(root, shared_paths),
        stand_ins: Default::default(),
        annotations: annotations(root),
        logs: Logs::of(root),
        children: Vec::new(),
    };
    converter.declared.note_assignments(root);
    let doc = if stem.is_some() { converter.package() } else { converter.whole_project() };
    let Converter { notes, items, originals, children, .. } = converter;
    Converted { doc, notes, items, originals, children }
}

impl Converter<'_> {
    fn whole_project(&mut self) -> Map {
        let (parameters, connections) = (self.parameters(), self.own_connections());
        let parameters = parameters.and(std::mem::take(&mut self.secrets));
        map! {"penstock" => 1, "parameters" => parameters.unless_empty(), "connections" => connections.unless_empty()}
    }

    fn package(&mut self) -> Map {
        let root = self.root;
        let mut comments = self.said_of(root, "");
        let (parameters, variables) = (self.parameters(), self.variables(root));
        self.is_disabled = is_true(self.fixed(root, "Disable", root.str("Disabled")));
        let mut tasks = self.tasks(root);
        // Only a task or a container has these here.
        let whole = map! {"disabled" => std::mem::take(&mut self.is_disabled).then_some(true), "force_result" => self.forced_result(root)};
        if !whole.is_empty() {
            tasks = map! {root.name() => whole.with("tasks", tasks)};
        }
        let (settings, handlers, logs) = (self.shared_settings(root, true, 0), self.handlers(root), self.logs());
        let max_parallel =
            self.fixed(root, "MaxConcurrentExecutables", root.str("MaxConcurrentExecutables")).trim().parse().ok();
        let checkpoint = self.checkpoint();
        self.need_configuration_tables();
        let connections = self.own_connections();
        let variables = variables.and(self.stand_ins());
        self.fixed(root, "DelayValidation", "");
        self.leftovers(root);

        let mut strays: Vec<_> = self.annotations.drain().collect();
        strays.sort();
        comments.extend(strays.into_iter().flat_map(|(_, texts)| texts).chain(self.remarks.comments.clone()));
        let mut doc = Map::default();
        doc.push("penstock", 1, comments);
        doc.and(map! {
            "name" => Some(root.name()).filter(|name| !name.is_empty() && Some(*name) != self.stem),
            "project" => self.project.map(|_| crate::project::FILE),
            "todo" => self.remarks.todo(),
            "max_parallel" => max_parallel.filter(|count: &i64| *count > 0).map(|count| count.min(256)),
        })
        .and(settings)
        .and(map! {
            "parameters" => parameters.and(std::mem::take(&mut self.secrets)).unless_empty(),
            "variables" => variables.unless_empty(),
            "connections" => connections.unless_empty(),
            "logs" => logs,
            "checkpoint" => checkpoint,
            "tasks" => tasks,
            "handlers" => handlers.unless_empty(),
        })
    }

    fn checkpoint(&mut self) -> Doc {
        let root = self.root;
        let path = self.value(root, "CheckpointFileName", root.str("CheckpointFileName"));
        let resume = match &*self.fixed(root, "CheckpointUsage", root.str("CheckpointUsage")).to_lowercase() {
            "1" | "ifexists" => None,
            "2" | "always" => Some("always"),
            _ => Some("never"),
        };
        let is_saved = is_true(self.fixed(root, "SaveCheckpoints", root.str("SaveCheckpoints")));
        // A checkpoint of SSIS never grows too old.
        (is_saved && !path.is_empty())
            .then(|| map! {"path" => self.path(&path), "resume" => resume, "max_age" => "100years"})
            .into()
    }

    fn need_configuration_tables(&mut self) {
        for table in crate::configurations::enabled(self.root).filter_map(crate::configurations::table) {
            self.connection(table[0]).ok();
        }
    }
}
