//! A use of a component: by a node, a task, a loop, a log or a connection.

use std::sync::Arc;

use super::keys::{Keys, Problems};
use crate::diagnostic::{Location, Problem, problem};
use crate::yaml::{Node, Value, Yaml};

#[derive(Clone)]
pub(crate) struct Usage {
    pub at: Location,
    /// The whole entry, to point into.
    pub yaml: Yaml,
    /// What `use` says; `None` if reading the entry found it wrong.
    pub component: Option<String>,
    pub with: Yaml,
}

/// The error of an entry that has a `todo`.
pub(crate) fn unfinished(entry: &Node) -> Option<Problem> {
    let todo = entry.get("todo")?;
    let unfinished =
        problem("package.todo", format!("this is unfinished: {}", todo.text().unwrap_or("it has a `todo`")));
    Some(unfinished.at(&todo.at).help("when that is done, remove the `todo`"))
}

impl Usage {
    pub fn read(keys: &Keys<'_>, at: &Location, problems: &mut Problems) -> Self {
        let no_properties = || Arc::new(Node { at: at.clone(), value: Value::Map(Vec::new()) });
        let written = if keys.get("todo").is_some() { keys.get("use") } else { keys.require("use", problems) };
        Self {
            at: at.clone(),
            yaml: keys.map.clone(),
            component: written.and_then(|name| problems.check(name.text())).map(str::to_owned),
            with: keys.get("with").cloned().unwrap_or_else(no_properties),
        }
    }

    /// Where a key has its value, or else where the entry is.
    pub fn place_of(&self, key: &str) -> &Location {
        self.yaml.get(key).map_or(&self.at, |value| &value.at)
    }
}
