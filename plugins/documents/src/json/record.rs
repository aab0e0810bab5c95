//! Finding the columns' values in one record, without building it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use penstock_sdk::prelude::*;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::steps;
use crate::columns::Declared;
use crate::gather::Gatherer;
use crate::listed;

/// The columns' paths as a tree. The record is the first place, and each comes after its parent.
pub struct Places(Vec<Place>);

#[derive(Default)]
struct Place {
    key: String,
    parent: usize,
    columns: Vec<usize>,
    /// By their keys in lower case.
    children: HashMap<String, Vec<usize>>,
}

/// What a record has at a place.
#[derive(Clone, Copy, Default)]
pub struct Found<'a> {
    value: Option<&'a str>,
    is_exact: bool,
    is_repeated: bool,
}

impl Places {
    pub fn new(declared: &[Declared]) -> Self {
        let mut places = vec![Place::default()];
        for (column, Declared { field, path, .. }) in declared.iter().enumerate() {
            let mut at = 0;
            for key in path.as_deref().map_or_else(|| vec![field.name.clone()], steps) {
                let alike = places[at].children.entry(key.to_lowercase()).or_default().clone();
                at = alike.into_iter().find(|child| places[*child].key == key).unwrap_or_else(|| {
                    let child = places.len();
                    places[at].children.entry(key.to_lowercase()).or_default().push(child);
                    places.push(Place { key, parent: at, ..Place::default() });
                    child
                });
            }
            places[at].columns.push(column);
        }
        Self(places)
    }

    /// Fills the gatherer's latest row. `found` is room to work in.
    pub fn read<'a>(&self, record: &'a [u8], declared: &[Declared], found: &mut Vec<Found<'a>>, rows: &mut Gatherer) {
        if let Err(error) = self.find(record, found) {
            return rows.reject(error);
        }
        for (place, Found { value, is_repeated, .. }) in self.0.iter().zip(found.iter()) {
            let Some(value) = value.filter(|value| *value != "null" || *is_repeated) else { continue };
            for column in &place.columns {
                let name = &declared[*column].field.name;
                match text(value) {
                    _ if *is_repeated => rows.reject(repeated(&place.key).column(name)),
                    Some(text) => rows.set(*column, &text),
                    None => rows.reject(
                        Error::new("json.syntax", "the string has half of a surrogate pair").column(name).value(value),
                    ),
                }
            }
        }
    }

    pub fn find<'a>(&self, record: &'a [u8], found: &mut Vec<Found<'a>>) -> Result<()> {
        found.clear();
        found.resize(self.0.len(), Found::default());
        let record = str::from_utf8(record)
            .map_err(|_| Error::new("file.encoding", "the record is not UTF-8").help("save the file as UTF-8"))?;
        found[0].value = Some(record.trim_ascii());
        if self.0.len() == 1 {
            serde_json::from_str::<&RawValue>(record).map_err(syntax)?;
        }
        for (at, place) in self.0.iter().enumerate().filter(|(_, place)| !place.children.is_empty()) {
            if found[at].is_repeated {
                return Err(repeated(&place.key));
            }
            let Some(value) = found[at].value.filter(|value| *value != "null") else { continue };
            if !value.starts_with(['{', '[']) {
                serde_json::from_str::<&RawValue>(value).map_err(syntax)?;
                let what = if at == 0 { "the record".into() } else { format!("`{}`", place.key) };
                return Err(Error::new("json.shape", format!("{what} is not an object")).value(value));
            }
            let (mut latest, mut has_members) = (at, false);
            members(value, |key, value| {
                latest = self.note(at, latest, key, value, found);
                has_members = true;
            })
            .map_err(syntax)?;
            if latest == at && has_members && (at == 0 && place.columns.is_empty() || value.starts_with('[')) {
                return Err(self.has_none(at, value));
            }
        }
        Ok(())
    }

    /// Records mostly have their keys in one order, so the place after the `latest` is tried first.
    fn note<'a>(&self, parent: usize, latest: usize, key: &str, value: &'a str, found: &mut [Found<'a>]) -> usize {
        let is_exact = |at: &usize| self.0.get(*at).is_some_and(|place| place.parent == parent && place.key == key);
        let look_up = || {
            let is_lower = key.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
            let alike =
                self.0[parent].children.get(&*if is_lower { Cow::from(key) } else { key.to_lowercase().into() })?;
            alike.iter().copied().find(is_exact).or(alike.first().copied().filter(|_| alike.len() == 1))
        };
        let Some(at) = Some(latest + 1).filter(is_exact).or_else(look_up) else { return latest };
        let (old, is_exact) = (found[at], is_exact(&at));
        if old.value.is_none() || is_exact >= old.is_exact {
            found[at] =
                Found { value: Some(value), is_exact, is_repeated: old.value.is_some() && is_exact == old.is_exact };
        }
        at
    }

    fn has_none(&self, at: usize, value: &str) -> Error {
        if value.starts_with('[') {
            let what = if at == 0 { "the record".into() } else { format!("`{}`", self.0[at].key) };
            let error = Error::new("json.shape", format!("{what} is an array, and no column's path has a place in it"));
            return error.help("an item is named by its number, from 0");
        }
        let mut keys = Vec::new();
        members(value, |key, _| keys.push(key.to_owned())).ok();
        Error::new("json.shape", "the record has none of the columns")
            .help(format!("its keys are {}; if the rows are under one, name it in `records`", listed(keys)))
    }

    pub fn columns_in<'a>(&'a self, found: &'a [Found<'_>]) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .zip(found)
            .filter(|(_, found)| found.value.is_some())
            .flat_map(|(place, _)| place.columns.iter().copied())
    }
}

/// A string's content, or any other value as it is written.
pub fn text(value: &str) -> Option<Cow<'_, str>> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains('\\') => serde_json::from_str::<String>(value).ok().map(Cow::from),
        inner => Some(inner.unwrap_or(value).into()),
    }
}

/// Visits the members of an object by key, or the items of an array by number.
pub fn members<'a>(value: &'a str, visit: impl FnMut(&str, &'a str)) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_str(value);
    reader.deserialize_any(Members(visit))?;
    reader.end()
}

struct Members<F>(F);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a, F: FnMut(&str, &'a str)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
        while let Some((Key(key), value)) = map.next_entry::<Key<'a>, &'a RawValue>()? {
            self.0(&key, value.get());
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut items: S) -> Result<(), S::Error> {
        for number in 0_usize.. {
            let Some(item) = items.next_element::<&'a RawValue>()? else { break };
            self.0(&number.to_string(), item.get());
        }
        Ok(())
    }
}

fn repeated(key: &str) -> Error {
    Error::new("json.duplicate", format!("the record has the key `{key}` twice"))
}

fn syntax(error: serde_json::Error) -> Error {
    Error::new("json.syntax", format!("the record is not JSON: {error} of it"))
        .help("JSON has no comments, bare NaN or last commas; if a record takes several lines, set `lines: false`")
}
