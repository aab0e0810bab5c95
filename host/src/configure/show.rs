//! Each value, and where it came from.

use super::{Origins, UNREAD};
use crate::diagnostic::Printable;
use crate::package::PackageSpec;
use crate::secrets::{MASK, Outside, Secrets};
use crate::variables::Nature;

/// A line for each parameter and variable of the package, and for anything else that was set.
pub(crate) fn show(spec: &PackageSpec, mut origins: Origins, secrets: &Secrets) -> String {
    let package = Some(&spec.root.yaml);
    let groups = [
        (
            "project.parameters",
            spec.project.as_ref().and_then(|project| project.get("parameters")),
            &spec.project_parameters,
        ),
        ("parameters", package.and_then(|package| package.get("parameters")), &spec.parameters),
        ("variables", package.and_then(|package| package.get("variables")), &spec.root.variables),
    ];
    let mut lines = Vec::new();
    for (group, map, declarations) in groups {
        for (entry, declared) in map.and_then(|map| map.entries().ok()).unwrap_or_default().iter().zip(declarations) {
            let path = format!("{group}.{}", entry.key);
            let value = match declared.initial.summary() {
                _ if declared.nature == Nature::Unset => "(not set)".into(),
                _ if declared.expression.is_some() => "(computed)".into(),
                _ if declared.sensitive => MASK.into(),
                Some(text) => Printable(&secrets.mask(&text)).to_string(),
                None => "NULL".into(),
            };
            let set = ["", ".default", ".value"]
                .iter()
                .filter_map(|key| origins.shift_remove(&format!("{path}{key}")))
                .last();
            let origin = set.unwrap_or_else(|| format!("{}:{}", entry.at.source.name, entry.at.line));
            let outside = entry.value.get("default").or(entry.value.get("value")).and_then(|value| Outside::of(value));
            lines.push((
                path,
                value,
                outside.map_or_else(|| origin.clone(), |outside| format!("{}, by {origin}", outside.origin())),
            ));
        }
    }
    // Only its component knows whether a property is a secret, so its value is not shown.
    lines.extend(origins.into_iter().map(|(path, origin)| (path, "(set)".into(), origin)));
    for unread in spec.unset.iter().filter(|problem| problem.code == UNREAD) {
        let at = unread.location.as_ref().map_or_else(String::new, |at| format!("{}:{}: ", at.source.name, at.line));
        lines.push(("configurations".into(), "(not read)".into(), format!("{at}{}", unread.message)));
    }
    let paths = lines.iter().map(|(path, ..)| path.chars().count()).max().unwrap_or(0);
    let values = lines.iter().map(|(_, value, _)| value.chars().count()).max().unwrap_or(0).min(40);
    lines.iter().map(|(path, value, origin)| format!("{path:paths$}  {value:values$}  {origin}\n")).collect()
}
