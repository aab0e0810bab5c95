//! Which files a component may touch.

use std::collections::HashSet;

use parking_lot::Mutex;
use penstock_contract::Error;
use serde_json::Value as Json;

use crate::{Component, Runtime};

pub(crate) enum Reach {
    /// Native code could open any file itself.
    Anything,
    /// A guest gets the paths that its properties name, and what those match as patterns.
    Named(Mutex<HashSet<String>>),
}

impl Reach {
    pub fn of(component: &Component, properties: &Json) -> Self {
        if component.runtime() != Runtime::Wasm {
            return Self::Anything;
        }
        let (mut texts, mut pending) = (HashSet::new(), vec![properties]);
        while let Some(value) = pending.pop() {
            match value {
                Json::String(text) => drop(texts.insert(text.clone())),
                Json::Array(items) => pending.extend(items),
                Json::Object(map) => pending.extend(map.values()),
                _ => {}
            }
        }
        Self::Named(texts.into())
    }

    pub(super) fn allow(&self, path: &str) -> Result<(), Box<Error>> {
        match self {
            Self::Named(paths) if !paths.lock().contains(path) => {
                let message = format!(
                    "a sandboxed component may use only the files that its properties name, and {path} is not one"
                );
                Err(Error::new("sandbox.denied", message))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn extend(&self, matched: &[String]) {
        if let Self::Named(paths) = self {
            paths.lock().extend(matched.iter().cloned());
        }
    }
}
