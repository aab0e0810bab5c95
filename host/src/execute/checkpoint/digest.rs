//! A digest of what a task does, which changes only if its finished work may no longer be what is wanted.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::package::{PackageSpec, TaskSpec};
use crate::secrets::{MASK, Outside, Secrets};
use crate::variables::{Declaration, bare};
use crate::yaml::{Node, Value};

/// These change how a task is run or watched, and not what it does.
const IMMATERIAL: [&str; 13] = [
    "max_rejects",
    "description",
    "handlers",
    "logging",
    "retry",
    "timeout",
    "max_errors",
    "fail_parent",
    "fail_package",
    "delay_validation",
    "parallel",
    "max_rows",
    "max_bytes",
];

/// `None` if the package has no task at that path.
pub(super) fn of_task(package: &PackageSpec, path: &str, secrets: &Secrets) -> Option<String> {
    let (mut task, mut variables): (&Arc<TaskSpec>, Vec<&Arc<Declaration>>) = (&package.root, Vec::new());
    for name in path.split('/') {
        variables.extend(&task.variables);
        task = task.children().iter().find(|child| child.name == name)?;
    }
    let mut text = String::new();
    let mut connections: Vec<_> = package.connections.iter().collect();
    let mut pending: Vec<&Node> = vec![&task.yaml];
    while let Some(node) = pending.pop() {
        spell(node, false, secrets, &mut text);
        for declared in variables.extract_if(.., |declared| node.mentions(bare(&declared.name))) {
            text += &serde_json::json!([declared.name, declared.comparable(secrets)]).to_string();
            pending.extend(declared.expression.as_deref());
        }
        pending.extend(
            connections.extract_if(.., |(name, _)| node.mentions(name)).map(|(_, connection)| &*connection.usage.yaml),
        );
    }
    Some(format!("{:.32x}", Sha256::digest(text)))
}

/// Among properties the order of keys can matter, as it does for columns.
fn spell(node: &Node, in_properties: bool, secrets: &Secrets, text: &mut String) {
    match &node.value {
        _ if in_properties && Outside::of(node).is_some() => *text += MASK,
        Value::Scalar(scalar) if in_properties && secrets.is(&scalar.text) => *text += MASK,
        Value::Scalar(scalar) => *text += &quoted(&scalar.text),
        Value::List(items) => {
            text.push('[');
            items.iter().for_each(|item| spell(item, in_properties, secrets, text));
            text.push(']');
        }
        Value::Map(entries) => {
            // A task or a node may have the name of a setting.
            let is_work = |value: &Node| ["use", "flow", "tasks", "type"].iter().any(|key| value.get(key).is_some());
            let matters = |key: &str, value: &Node| in_properties || !IMMATERIAL.contains(&key) || is_work(value);
            let mut entries: Vec<_> = entries.iter().filter(|entry| matters(&entry.key, &entry.value)).collect();
            entries.sort_by_key(|entry| (!in_properties).then_some(&entry.key));
            text.push('{');
            for entry in entries {
                *text += &quoted(&entry.key);
                spell(&entry.value, in_properties || entry.key == "with", secrets, text);
            }
            text.push('}');
        }
    }
}

/// Not `Debug`, which changes with the compiler's Unicode tables.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
