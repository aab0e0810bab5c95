//! Putting a value at a path in a package's YAML.

use std::sync::Arc;

use crate::diagnostic::{Location, Problem, Source, problem};
use crate::yaml::{self, Entry, Node, Value, Yaml};

/// Maps that a path may pass through although the package has left them out.
const OPTIONAL_MAPS: [&str; 4] = ["with", "retry", "checkpoint", "logging"];
const MAX_KEYS: usize = 200;

pub(super) enum New<'a> {
    /// From a command line or the environment. It takes the place in the file of what it replaces.
    Text(&'a str),
    /// The same, with a place of its own.
    TextAt(&'a str, &'a Location),
    Node(&'a Yaml),
}

/// Where a path has come to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Structure,
    /// A map of the author's names, each of which is a structure.
    Names,
    /// A map of parameters or variables, and the key that holds each one's value.
    Declarations(&'static str),
    Declaration(&'static str),
    Properties,
}

impl Within {
    fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::Properties | Self::Declaration(_), _) | (Self::Structure, "with") => Self::Properties,
            (Self::Declarations(value), _) => Self::Declaration(value),
            (Self::Structure, "parameters") => Self::Declarations("default"),
            (Self::Structure, "variables") => Self::Declarations("value"),
            (Self::Structure, "tasks" | "flow" | "connections" | "handlers") => Self::Names,
            _ => Self::Structure,
        }
    }
}

/// The first key of a path, and the rest. A key that the map has may itself hold dots.
fn first_key<'a>(node: Option<&Yaml>, path: &'a str) -> (&'a str, Option<&'a str>) {
    let splits = path.rmatch_indices('.').map(|(dot, _)| (&path[..dot], Some(&path[dot + 1..])));
    let known =
        [(path, None)].into_iter().chain(splits).find(|(key, _)| node.is_some_and(|node| node.get(key).is_some()));
    known.unwrap_or_else(|| path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest))))
}

/// Whether the path ends at a parameter or a variable, whose value is then replaced whole.
pub(super) fn names_a_declaration(root: &Yaml, path: &str) -> bool {
    let (mut node, mut within, mut rest) = (Some(root), Within::Structure, Some(path));
    while let Some(path) = rest {
        let key;
        (key, rest) = first_key(node, path);
        (node, within) = (node.and_then(|node| node.get(key)), within.below(key));
    }
    matches!(within, Within::Declaration(_))
}

pub(super) fn patch(root: &Yaml, path: &str, new: &New<'_>) -> Result<Yaml, Problem> {
    if path.split('.').count() > MAX_KEYS {
        return Err(problem("config.path", format!("a path may have {MAX_KEYS} keys")));
    }
    put(Some(root), &root.at, Within::Structure, Some(path), new)
}

/// `old` is what stands at `at`, if anything does.
fn put(old: Option<&Yaml>, at: &Location, within: Within, path: Option<&str>, new: &New<'_>) -> Result<Yaml, Problem> {
    let path = match (path, within) {
        (Some(path), _) | (None, Within::Declaration(path)) => path,
        (None, _) => return replace(old, at, new),
    };
    let (key, rest) = first_key(old, path);
    let child = old.and_then(|old| old.get(key));
    let may_add = match within {
        Within::Properties | Within::Declaration(_) => true,
        Within::Structure => rest.is_none() || OPTIONAL_MAPS.contains(&key),
        Within::Names | Within::Declarations(_) => false,
    };
    let entries = old.and_then(|old| old.entries().ok()).unwrap_or_default();
    let is_list = old.is_some_and(|old| matches!(old.value, Value::List(_)));
    if child.is_none() && (!may_add || is_list) {
        let unknown = problem("config.path", format!("there is no `{key}` there"));
        return Err(unknown.suggest(key, entries.iter().map(|entry| entry.key.as_str())));
    }
    let patched = put(child, child.map_or(at, |child| &child.at), within.below(key), rest, new)?;
    let value = match old.map(|old| &old.value) {
        Some(Value::List(items)) => {
            let position = key.parse().ok();
            Value::List(
                items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| if Some(at) == position { &patched } else { item })
                    .cloned()
                    .collect(),
            )
        }
        _ => {
            let mut entries = entries.to_vec();
            match entries.iter_mut().find(|entry| entry.key == key) {
                Some(entry) => entry.value = patched,
                None => entries.push(Entry { key: key.into(), at: patched.at.clone(), value: patched }),
            }
            Value::Map(entries)
        }
    };
    Ok(Arc::new(Node { at: at.clone(), value }))
}

fn replace(old: Option<&Yaml>, at: &Location, new: &New<'_>) -> Result<Yaml, Problem> {
    let is_collection = old.is_some_and(|old| old.scalar().is_none() && !super::is_one_value(old));
    match new {
        New::Node(node) => Ok((*node).clone()),
        New::Text(text) if is_collection => yaml::parse(&Arc::new(Source::new("the value given", (*text).into()))),
        New::Text(text) => Ok(Node::of_text(at, text)),
        New::TextAt(text, at) if is_collection => yaml::parse(&Arc::new(Source {
            folder: at.source.folder.clone(),
            ..Source::new(&at.source.name, (*text).into())
        })),
        New::TextAt(text, at) => Ok(Node::of_text(at, text)),
    }
}
