//! YAML as it was typed: scalars stay text until something says what type they should be, and every
//! node knows where it stands.

mod parse;
mod write;

use std::sync::Arc;

pub(crate) use parse::{parse, read_bytes, read_file};
pub use write::scalar;
pub(crate) use write::{inline, write_map};

use crate::diagnostic::{Location, Problem, problem};

/// A file of the command's own, with every scalar but `null` as text.
pub fn read_as_json(path: &std::path::Path) -> Result<serde_json::Value, crate::Diagnostics> {
    fn json(node: &Yaml) -> Result<serde_json::Value, Problem> {
        match &node.value {
            _ if node.is_null() => Ok(serde_json::Value::Null),
            Value::Scalar(_) => node.text().map(Into::into),
            Value::List(items) => items.iter().map(json).collect(),
            Value::Map(entries) => entries.iter().map(|entry| Ok((entry.key.clone(), json(&entry.value)?))).collect(),
        }
    }
    Ok(json(&read_file(path)?)?)
}

/// A node. An alias shares the node it refers to.
pub(crate) type Yaml = Arc<Node>;

pub(crate) struct Node {
    pub at: Location,
    pub value: Value,
}

pub(crate) enum Value {
    Scalar(Scalar),
    List(Vec<Yaml>),
    Map(Vec<Entry>),
}

pub(crate) struct Scalar {
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    /// Plain, and followed by ` #word`, which YAML drops as a comment.
    BeforeHash,
    DoubleQuoted,
    Other,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub key: String,
    pub at: Location,
    pub value: Yaml,
}

impl Node {
    /// A value that was not typed in a file, and so has none of YAML's meanings.
    pub fn of_text(at: &Location, text: &str) -> Yaml {
        Arc::new(Self { at: at.clone(), value: Value::Scalar(Scalar { text: text.into(), style: Style::Other }) })
    }

    /// Whether some value below this node has `name` in it as a whole word.
    pub fn mentions(&self, name: &str) -> bool {
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        match &self.value {
            Value::Scalar(Scalar { text, .. }) => (text.match_indices(name)).any(|(start, _)| {
                !text[..start].ends_with(in_word) && !text[start + name.len()..].starts_with(in_word)
            }),
            Value::List(items) => items.iter().any(|item| item.mentions(name)),
            Value::Map(entries) => entries.iter().any(|entry| entry.value.mentions(name)),
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    /// Nothing was typed.
    pub fn is_blank(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.style == Style::Plain && scalar.text.is_empty())
    }

    pub fn is_null(&self) -> bool {
        self.is_blank() || self.scalar().is_some_and(|scalar| scalar.style == Style::Plain && scalar.text == "null")
    }

    /// The scalar's text, or what to do about the YAML trap that made it something else.
    pub fn text(&self) -> Result<&str, Problem> {
        let (message, help) = match &self.value {
            _ if self.is_blank() => ("a value is missing", "write it here; quote one that is empty or starts with `#`"),
            Value::Scalar(Scalar { style: Style::BeforeHash, .. }) => (
                "YAML drops the rest of this line, from the `#`, as a comment",
                "quote the whole value, or put a space after the `#` if it does start a comment",
            ),
            Value::Scalar(scalar) => return Ok(&scalar.text),
            Value::List(_) => {
                ("one value belongs here, and YAML reads `[…]` as a list", "quote it, as in '[Order Date]'")
            }
            Value::Map(_) => (
                "one value belongs here, and YAML reads `{…}` or `a: b` as a map",
                "write just the value; if that is text, quote it, with single quotes",
            ),
        };
        Err(problem("package.value", message).at(&self.at).help(help))
    }

    pub fn entries(&self) -> Result<&[Entry], Problem> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(problem("package.value", "a map of `key: value` belongs here").at(&self.at)),
        }
    }

    /// A list's items; anything else is a list of one.
    pub fn items(self: &Arc<Self>) -> &[Yaml] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The value of a key, or the item at a position.
    pub fn get(&self, key: &str) -> Option<&Yaml> {
        match &self.value {
            Value::Map(entries) => entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value),
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            Value::Scalar(_) => None,
        }
    }

    /// Where `text` is first written below this node, as a value or a key.
    pub fn find(&self, text: &str) -> Option<&Location> {
        match &self.value {
            Value::Scalar(scalar) => (scalar.text == text).then_some(&self.at),
            Value::List(items) => items.iter().find_map(|item| item.find(text)),
            Value::Map(entries) => entries
                .iter()
                .find_map(|entry| if entry.key == text { Some(&entry.at) } else { entry.value.find(text) }),
        }
    }

    /// The place of a byte of a scalar, if the file has the text up to it unescaped, and in the same lines.
    pub fn locate(&self, offset: usize) -> Location {
        let written: String = self.at.line_text().chars().skip(self.at.column - 1).collect();
        if let Some(place) = self.locate_in_block(offset).filter(|_| written.starts_with('|')) {
            return place;
        }
        let quote = usize::from(written.starts_with(['"', '\'']));
        let before = self
            .scalar()
            .and_then(|scalar| scalar.text.get(..offset))
            .filter(|before| written[quote..].starts_with(before));
        Location {
            column: self.at.column + before.map_or(0, |before| quote + before.chars().count()),
            ..self.at.clone()
        }
    }

    fn locate_in_block(&self, offset: usize) -> Option<Location> {
        let text = &self.scalar()?.text;
        let before = text.get(..offset)?;
        let within = before.rsplit('\n').next()?;
        let line = text[offset - within.len()..].lines().next()?;
        let place = Location { line: self.at.line + before.split('\n').count(), ..self.at.clone() };
        let indent = place.line_text().strip_suffix(line)?.chars().count();
        Some(Location { column: indent + within.chars().count() + 1, ..place })
    }

    /// For an expression that failed: the advice, if its double quotes were probably meant for it.
    pub fn lost_quotes_help(&self) -> Option<String> {
        let scalar = self
            .scalar()
            .filter(|scalar| scalar.style == Style::DoubleQuoted && !scalar.text.contains(['"', '@', '(']))?;
        Some(format!(
            "YAML takes the double quotes off, so if you meant the text, quote it again: '\"{}\"'",
            scalar.text
        ))
    }
}
