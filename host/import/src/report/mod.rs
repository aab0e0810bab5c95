//! The migration report.

mod html;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

const FORMAT: u32 = 1;

/// Something that blocks a package, or that needs a look.
#[derive(Clone, PartialEq, Serialize)]
pub struct Note {
    /// The names from the package down.
    pub path: String,
    pub kind: String,
    pub reason: String,
    /// What the mapping file knows a script or a statement by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The statement, or the piece of one, that `id` stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// Where its source is saved, from the package's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    #[serde(skip)]
    pub blocks: bool,
}

impl Note {
    pub fn blocking(path: &str, kind: &str, reason: String) -> Self {
        Self { path: path.into(), kind: kind.into(), reason, id: None, sql: None, original: None, blocks: true }
    }
}

/// Something that is converted.
#[derive(Serialize)]
pub struct Item {
    pub path: String,
    pub kind: String,
    pub into: String,
}

/// A package, or a project's parameters and connections.
#[derive(Serialize)]
pub struct Entry {
    pub source: String,
    /// From the import's folder. `None` if the source cannot be read.
    pub output: Option<String>,
    complete: bool,
    unsupported: Vec<Note>,
    review: Vec<Note>,
    converted: Vec<Item>,
    #[serde(skip)]
    pub is_project: bool,
}

impl Entry {
    pub fn new(source: String, output: Option<String>, notes: Vec<Note>, converted: Vec<Item>) -> Self {
        let mut entry = Self {
            source,
            output,
            complete: true,
            unsupported: Vec::new(),
            review: Vec::new(),
            converted,
            is_project: false,
        };
        notes.into_iter().for_each(|note| entry.add(note));
        entry
    }

    pub fn unreadable(source: String, reason: String) -> Self {
        Self::new(source, None, vec![Note::blocking("", "unreadable file", reason)], Vec::new())
    }

    pub fn add(&mut self, note: Note) {
        self.complete &= !note.blocks;
        let list = if note.blocks { &mut self.unsupported } else { &mut self.review };
        if list.last() != Some(&note) {
            list.push(note);
        }
    }

    fn state(&self) -> &'static str {
        match self {
            Self { output: None, .. } => "unreadable",
            Self { complete: false, .. } => "blocked",
            _ if self.review.is_empty() => "converted",
            _ => "needs a look",
        }
    }
}

/// Blockers or notes of one kind, which for a script or a statement is one text.
#[derive(Serialize)]
struct Group<'a> {
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    /// How often it occurs.
    count: usize,
    packages: BTreeSet<&'a str>,
    /// How many of those nothing else blocks.
    only_blocker_of: usize,
}

/// What an import converted, what needs a look, and what blocks.
pub struct Report {
    pub(crate) entries: Vec<Entry>,
}

impl Report {
    /// Nothing blocks any package.
    pub fn is_complete(&self) -> bool {
        self.entries.iter().all(|entry| entry.complete)
    }

    /// Each file that could not be read, with the reason.
    pub fn unreadable(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.entries.iter().filter(|entry| entry.output.is_none());
        entries.flat_map(|entry| entry.unsupported.iter().map(|note| (entry.source.as_str(), note.reason.as_str())))
    }

    /// Those in the most packages first.
    fn ranked(&self, notes: fn(&Entry) -> &[Note]) -> Vec<Group<'_>> {
        let mut groups = BTreeMap::new();
        for entry in &self.entries {
            let keys: Vec<_> = notes(entry).iter().map(|note| (note.kind.as_str(), note.id.as_deref())).collect();
            let is_alone = keys.iter().all(|key| *key == keys[0])
                && !entry.complete
                && std::ptr::eq(notes(entry), &entry.unsupported[..]);
            for (kind, id) in keys {
                let group = groups.entry((kind, id)).or_insert(Group {
                    kind,
                    id,
                    count: 0,
                    packages: BTreeSet::new(),
                    only_blocker_of: 0,
                });
                group.count += 1;
                group.only_blocker_of += usize::from(group.packages.insert(&entry.source) && is_alone);
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse((group.packages.len(), group.count)));
        groups
    }

    fn blockers(&self) -> Vec<Group<'_>> {
        self.ranked(|entry| &entry.unsupported)
    }

    fn summary(&self) -> String {
        let packages: Vec<&Entry> = self.entries.iter().filter(|entry| !entry.is_project).collect();
        let counted = |state| {
            Some((packages.iter().filter(|entry| entry.state() == state).count(), state))
                .filter(|(count, _)| *count > 0)
        };
        let counts = ["converted", "needs a look", "blocked", "unreadable"].into_iter().filter_map(counted);
        let counts: Vec<String> = counts
            .map(|(count, state)| format!("{count} {}", state.replace("needs", "converted and in need of")))
            .collect();
        format!("{} package{}: {}", packages.len(), if packages.len() == 1 { "" } else { "s" }, counts.join(", "))
    }

    pub fn json(&self) -> String {
        let with_package = |entry: &Entry, note: &Note| {
            let mut note = json!(note);
            note["package"] = json!(entry.source);
            note
        };
        let unsupported: Vec<_> = self
            .entries
            .iter()
            .flat_map(|entry| entry.unsupported.iter().map(|note| with_package(entry, note)))
            .collect();
        let (projects, packages): (Vec<&Entry>, Vec<_>) = self.entries.iter().partition(|entry| entry.is_project);
        let report = json!({
            "penstock_import": FORMAT,
            "complete": self.is_complete(),
            "unsupported": unsupported,
            "blockers": self.blockers(),
            "packages": packages,
            "projects": projects,
        });
        format!("{report:#}\n")
    }
}

impl Group<'_> {
    fn title(&self) -> String {
        self.id.map_or_else(|| self.kind.into(), |id| format!("{} {id}", self.kind))
    }
}
