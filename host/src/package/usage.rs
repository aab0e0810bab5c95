//! A use of a component: by a node, a task, a loop, a log or a connection.

use std::sync::Arc;

use super::keys::{Keys, Problems};
use crate::diagnostic::Location;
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

impl Usage {
    pub(super) fn read(keys: &Keys<'_>, at: &Location, problems: &mut Problems) -> Self {
        let no_properties = || Arc::new(Node { at: at.clone(), value: Value::Map(Vec::new()) });
        Self {
            at: at.clone(),
            yaml: keys.map.clone(),
            component: keys.require("use", problems).and_then(|name| problems.check(name.text())).map(str::to_owned),
            with: keys.get("with").cloned().unwrap_or_else(no_properties),
        }
    }

    /// Where a key has its value, or else where the entry is.
    pub fn place_of(&self, key: &str) -> &Location {
        self.yaml.get(key).map_or(&self.at, |value| &value.at)
    }
}
