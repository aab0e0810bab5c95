//! For and Foreach loops.

use super::Usage;
use super::keys::{Keys, Problems};
use super::setting::{Setting, width};
use crate::yaml::{Value, Yaml};

pub(crate) enum Repeat {
    Once,
    For(For),
    Each(Foreach),
}

pub(crate) struct For {
    pub init: Option<Yaml>,
    pub condition: Yaml,
    pub step: Option<Yaml>,
}

pub(crate) struct Foreach {
    pub enumerator: Usage,
    pub into: Vec<Binding>,
    pub parallel: Option<Setting<usize>>,
}

/// A variable that gets a field of each item.
pub(crate) struct Binding {
    pub variable: String,
    /// By name, or else by `position`.
    pub field: Option<String>,
    pub position: usize,
    pub written: Yaml,
}

impl Repeat {
    pub(super) fn read(task: &Keys<'_>, problems: &mut Problems) -> Self {
        if let Some(written) = task.get("foreach") {
            let keys = Keys::read(written, &["use", "with", "into", "parallel"], problems);
            return Self::Each(Foreach {
                enumerator: Usage::read(&keys, &written.at, problems),
                into: keys.get("into").map(|into| bindings(into, problems)).unwrap_or_default(),
                parallel: keys.setting("parallel", width, problems),
            });
        }
        let Some(written) = task.get("for") else { return Self::Once };
        let keys = Keys::read(written, &["init", "while", "step"], problems);
        let (init, step) = (keys.get("init").cloned(), keys.get("step").cloned());
        keys.require("while", problems)
            .map_or(Self::Once, |condition| Self::For(For { init, condition: condition.clone(), step }))
    }
}

fn bindings(into: &Yaml, problems: &mut Problems) -> Vec<Binding> {
    let mut binding = |variable: Option<&str>, position: usize, written: &Yaml| {
        let text = problems.check(written.text())?;
        let field = variable.map(|_| text.to_owned());
        Some(Binding { variable: variable.unwrap_or(text).into(), field, position, written: written.clone() })
    };
    match &into.value {
        Value::Map(entries) => entries.iter().filter_map(|entry| binding(Some(&entry.key), 0, &entry.value)).collect(),
        _ => {
            let named = into.items().iter().enumerate().filter(|(_, name)| name.is_blank() || !name.is_null());
            named.filter_map(|(position, name)| binding(None, position, name)).collect()
        }
    }
}
