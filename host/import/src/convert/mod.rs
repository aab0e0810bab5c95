//! One package's way from XML to a document: what is known while it lasts, and what is noted.

mod annotations;
mod connections;
mod constraints;
mod enumerators;
mod executable;
pub mod flat_file;
mod logging;
mod missing;
mod package;
mod tasks;
pub mod template;
mod values;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use self::annotations::description;
pub use self::connections::{Connection, Kind};
pub use self::missing::connections as missing_connections;
pub use self::package::{Converted, convert};
pub use self::values::Value;
use crate::doc::Map;
use crate::mapping::Mapping;
use crate::paths::PathVariables;
use crate::project::Project;
use crate::report::{Item, Note};
use crate::script::Script;
use crate::types::Locale;
use crate::xml::Element;

/// The folder, beside a package, for what could not be converted.
pub const ORIGINALS: &str = "originals";

/// What stays the same for every package of a project.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub mapping: &'a Mapping,
    pub home: &'a Project,
    /// The result is run and never written, so passwords may stay in it.
    pub keeps_secrets: bool,
}

/// Why something has no conversion, and what to do.
pub struct Stop {
    /// What it is of a kind with, for ranking. Empty for a flaw of the thing itself.
    pub kind: String,
    pub reason: String,
}

pub type Outcome<T> = Result<T, Stop>;

pub fn stop<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::new(reason))
}

impl Stop {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { kind: String::new(), reason: reason.into() }
    }
}

pub struct Converter<'a> {
    home: &'a Project,
    pub mapping: &'a Mapping,
    keeps_secrets: bool,
    pub root: &'a Element,
    project: Option<&'a Element>,
    /// The stem of the package's file; `None` for a project.
    stem: Option<&'a str>,
    pub locale: Locale,
    /// The names from the package down to what is in hand.
    place: Vec<String>,
    is_disabled: bool,
    notes: Vec<Note>,
    items: Vec<Item>,
    /// What is to be written at the thing in hand.
    remarks: Remarks,
    originals: BTreeMap<String, String>,
    /// The addresses of the property expressions and given values that have had an effect.
    used: HashSet<usize>,
    connections: Vec<Connection<'a>>,
    /// Positions among `connections`, once for each use.
    needed: Vec<usize>,
    /// The parameters that are added, for passwords and for what a missing project would give.
    secrets: Map,
    declared: variables::Declared<'a>,
    paths: PathVariables,
    /// The `System::` variables that are used and that Penstock lacks.
    stand_ins: BTreeSet<&'static str>,
    annotations: HashMap<String, Vec<String>>,
    logs: logging::Logs<'a>,
    /// The packages beside it that it runs, by their stems.
    children: Vec<String>,
}

/// What the output says of one task, node or connection.
#[derive(Default)]
pub struct Remarks {
    pub comments: Vec<String>,
    todos: Vec<String>,
}

impl Remarks {
    pub fn todo(&self) -> Option<String> {
        (!self.todos.is_empty()).then(|| self.todos.join("; and "))
    }
}

impl Converter<'_> {
    /// Runs `work` for the thing of this name, and gives what it noted of that thing itself.
    pub fn within<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> (T, Remarks) {
        let outer = std::mem::take(&mut self.remarks);
        self.place.push(name.into());
        let result = work(self);
        self.place.pop();
        (result, std::mem::replace(&mut self.remarks, outer))
    }

    fn note(&mut self, kind: &str, reason: &str, blocks: bool) -> &mut Note {
        let (path, kind, reason) = (self.place.join("/"), kind.into(), reason.into());
        self.notes.push(Note {
            path,
            kind,
            reason,
            id: None,
            sql: None,
            original: None,
            blocks: blocks && !self.is_disabled,
        });
        self.notes.last_mut().expect("one has just been added")
    }

    /// Notes something that runs, and that a person should look at.
    pub fn look(&mut self, kind: &str, reason: impl AsRef<str>) -> Option<&mut Note> {
        let comment = format!("Look: {}.", reason.as_ref());
        if self.remarks.comments.contains(&comment) {
            return None;
        }
        self.remarks.comments.push(comment);
        Some(self.note(kind, reason.as_ref(), false))
    }

    /// Notes something that keeps the package from running.
    pub fn block(&mut self, kind: &str, reason: impl Into<String>) -> &mut Note {
        let reason = reason.into();
        self.remarks.todos.push(reason.clone());
        self.note(kind, &reason, true)
    }

    /// Blocks on something that has no conversion at all, and saves its XML.
    pub fn give_up(&mut self, element: &Element, title: &str, stop: &Stop) {
        let name = crate::output::safe_name(&self.place.join(" - "));
        let file = format!("{ORIGINALS}/{}/{name}.xml", self.stem.unwrap_or("project"));
        self.originals.insert(file.clone(), crate::secrets::masked_xml(element));
        let kind = if stop.kind.is_empty() { title } else { &stop.kind };
        let reason = format!("{} (the original is in {file})", stop.reason);
        self.block(kind, reason).original = Some(file);
    }

    /// Blocks on a script that the mapping file does not replace, and saves its source.
    pub fn give_up_script(&mut self, script: &Script, title: &str) {
        let Script { id, language, files, variables } = script;
        let folder = format!("{ORIGINALS}/script-{id}");
        self.originals
            .extend(files.iter().map(|(name, text)| (format!("{folder}/{name}"), crate::secrets::masked(text))));
        let source = if files.is_empty() {
            "the package has no source for it".into()
        } else {
            format!("its source is in {folder}")
        };
        let reason = format!(
            "write this {language} script anew, and name the replacement as `{id}` under `scripts` in the mapping file; {source}"
        );
        if !variables.is_empty() {
            self.remarks.comments.push(format!("The script uses {}.", variables.join(", ")));
        }
        let note = self.block(title, reason);
        (note.id, note.original) = (Some(id.clone()), (!files.is_empty()).then_some(folder));
    }

    /// Lists the thing in hand as converted.
    pub fn converted(&mut self, kind: &str, into: &str) {
        self.items.push(Item { path: self.place.join("/"), kind: kind.into(), into: into.into() });
    }
}

/// `wanted`, or that with a number if it is taken.
pub fn unique(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted} {number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !is_taken(name)).expect("numbers do not run out")
}

/// A name without the characters that have a meaning where it is to stand.
pub fn plain_name(name: &str, reserved: &[char]) -> String {
    let name = name.trim().replace(reserved, "_");
    if name.is_empty() { "unnamed".into() } else { name }
}

/// Positions in an order where each comes after those it needs, and otherwise as they stand. Any in a cycle come last.
pub fn in_order(needs: &[Vec<usize>]) -> Vec<usize> {
    let (mut followers, mut waiting) = (vec![Vec::new(); needs.len()], needs.iter().map(Vec::len).collect::<Vec<_>>());
    needs.iter().enumerate().for_each(|(own, needed)| needed.iter().for_each(|need| followers[*need].push(own)));
    let mut ready: Vec<usize> = (0..needs.len()).rev().filter(|own| waiting[*own] == 0).collect();
    let mut order = Vec::new();
    while let Some(next) = ready.pop() {
        order.push(next);
        for follower in followers[next].iter().rev() {
            waiting[*follower] -= 1;
            ready.extend((waiting[*follower] == 0).then_some(follower));
        }
    }
    order.extend((0..needs.len()).filter(|own| waiting[*own] > 0));
    order
}
