//! The permissions that a plugin needs, as far as its components' kinds and properties show.

use penstock_contract::Kind;
use serde_json::Value as Json;

use super::Listed;
use crate::Grant;
use crate::plugins::{Access, Right};

pub(super) fn derive(components: &[Listed]) -> Vec<Grant> {
    let has =
        |component: &Listed, format: &str| any(&component.schema, &|key, value| key == "format" && value == format);
    let access = |component: &Listed| match component.kind {
        Kind::Source | Kind::Transform | Kind::Enumerator => Access::Read,
        Kind::Destination | Kind::Task | Kind::Connection | Kind::LogProvider => Access::Write,
    };
    // A variable's name has no type of its own, and variables are how a task gives its results.
    let uses_variables = |component: &Listed| {
        let is_variable = |key: &str, value: &Json| key.contains("variable") && value.is_object();
        component.kind == Kind::Task || has(component, "penstock-expression") || any(&component.schema, &is_variable)
    };
    let files = components.iter().filter(|component| has(component, "penstock-path")).map(access).max();
    let wanted = [
        files.map(|access| Right::Files(access, None)),
        components.iter().any(|component| has(component, "penstock-connection")).then_some(Right::Connection(None)),
        components.iter().any(uses_variables).then_some(Right::Variable(None)),
    ];
    wanted.into_iter().flatten().map(Grant).collect()
}

/// Whether some key and its value, at any depth, pass the test.
fn any(json: &Json, test: &dyn Fn(&str, &Json) -> bool) -> bool {
    match json {
        Json::Object(map) => map.iter().any(|(key, value)| test(key, value) || any(value, test)),
        Json::Array(items) => items.iter().any(|item| any(item, test)),
        _ => false,
    }
}
