//! A YAML document with comments, and how two of them differ.

use serde_json::Value as Json;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Doc {
    #[default]
    Null,
    Text(String),
    List(Vec<Doc>),
    Map(Map),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(pub Vec<Entry>);

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub value: Doc,
    /// They stand above it.
    pub comments: Vec<String>,
}

/// A [`Map`] of the pairs whose values are not [`Doc::Null`].
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::doc::Map::default()$(.with($key, $value))*
    };
}
pub(crate) use map;

impl Map {
    /// Replaces or adds an entry, unless `value` is null.
    pub fn set(&mut self, key: &str, value: impl Into<Doc>) {
        match (value.into(), self.0.iter_mut().find(|entry| entry.key == key)) {
            (Doc::Null, _) => {}
            (value, Some(entry)) => entry.value = value,
            (value, None) => self.push(key, value, Vec::new()),
        }
    }

    pub fn push(&mut self, key: &str, value: impl Into<Doc>, comments: Vec<String>) {
        self.0.push(Entry { key: key.into(), value: value.into(), comments });
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Doc>) -> Self {
        self.set(key, value);
        self
    }

    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        for entry in other.0 {
            self.0.retain(|own| own.key != entry.key);
            self.0.push(entry);
        }
        self
    }

    pub fn get(&self, key: &str) -> Option<&Doc> {
        self.0.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// The map under a key, which is made if need be.
    pub fn inner(&mut self, key: &str) -> &mut Self {
        if !matches!(self.get(key), Some(Doc::Map(_))) {
            self.set(key, Self::default());
        }
        match self.0.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value) {
            Some(Doc::Map(map)) => map,
            _ => unreachable!("it has just been set"),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Null if it is empty, so that its key is left out.
    pub fn unless_empty(self) -> Doc {
        if self.is_empty() { Doc::Null } else { Doc::Map(self) }
    }

    /// The keys that lead to each value which `changed` has otherwise, with that value.
    pub fn differences(&self, changed: &Self) -> Vec<(Vec<String>, Doc)> {
        let mut found = Vec::new();
        for Entry { key, value, .. } in &changed.0 {
            let below = |(path, value): (Vec<String>, Doc)| ([vec![key.clone()], path].concat(), value);
            match (self.get(key), value) {
                (Some(old), _) if old == value => {}
                (Some(Doc::Map(old)), Doc::Map(new)) if old.get("expr").is_none() && new.get("expr").is_none() => {
                    found.extend(old.differences(new).into_iter().map(below));
                }
                (None, Doc::Map(new)) if key == "parameters" => {
                    found.extend(Self::default().differences(new).into_iter().map(below));
                }
                _ => found.push((vec![key.clone()], value.clone())),
            }
        }
        let is_cleared = |entry: &&Entry| entry.value == true.into() && changed.get(&entry.key).is_none();
        found.extend(self.0.iter().filter(is_cleared).map(|entry| (vec![entry.key.clone()], false.into())));
        found
    }
}

impl Doc {
    pub fn expr(expression: impl Into<String>) -> Self {
        map! {"expr" => expression.into()}.into()
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The text of `{expr: …}`.
    pub fn expression(&self) -> Option<&str> {
        if let Self::Map(map) = self { map.get("expr")?.text() } else { None }
    }

    /// A list if every column keeps its name, or else a map from each new name to its column.
    pub fn columns(pairs: Vec<(String, String)>) -> Self {
        match pairs.iter().all(|(new, old)| new == old) {
            true => pairs.into_iter().map(|(name, _)| name).collect::<Vec<_>>().into(),
            false => pairs.into_iter().collect::<Map>().into(),
        }
    }
}

/// `true`, or nothing where that is the default.
pub fn when(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

macro_rules! as_text {
    ($($type:ty),*) => {$(
        impl From<$type> for Doc {
            fn from(value: $type) -> Self {
                Self::Text(value.to_string())
            }
        }
    )*};
}
as_text!(&str, String, &String, bool, i64);

impl From<Map> for Doc {
    fn from(map: Map) -> Self {
        Self::Map(map)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Doc {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>> From<Option<T>> for Doc {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<&Json> for Doc {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::String(text) => text.into(),
            Json::Array(items) => Self::List(items.iter().map(Into::into).collect()),
            Json::Object(map) => Self::Map(map.iter().collect()),
            other => other.to_string().into(),
        }
    }
}

impl<K: AsRef<str>, V: Into<Doc>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let entry =
            |(key, value): (K, V)| Entry { key: key.as_ref().into(), value: value.into(), comments: Vec::new() };
        Self(pairs.into_iter().map(entry).collect())
    }
}
