//! What the tasks' properties have in common.

use penstock_sdk::prelude::*;

/// One value, or a list. Unlike a plain list's, its `{expr: …}` is one value and is never read as YAML.
#[properties]
#[serde(untagged)]
pub enum OneOrList<T> {
    One(T),
    List(Vec<T>),
}

impl<T> OneOrList<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        }
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("property.invalid", message)
}

pub fn check_one_body(body: &Option<String>, body_file: &Option<FilePath>) -> Result<()> {
    match (body, body_file) {
        (Some(_), Some(_)) => Err(invalid("give `body` or `body_file`, not both").property(["body_file"])),
        _ => Ok(()),
    }
}
