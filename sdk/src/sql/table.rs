use std::fmt;

use penstock_columns::{DataType, Field, nearest};
use penstock_contract as contract;
use schemars::JsonSchema;
use serde::Deserialize;

use super::NOT_FOUND;
use crate::{Error, Result};

/// A table's name, after its schema's if it has one: `sales`, `dbo.sales`, `[Order Details]`, `"a.b"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct TableName(pub(super) Vec<String>);

impl TableName {
    /// Panics if there are no parts.
    pub fn from_parts(parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let parts: Vec<String> = parts.into_iter().map(Into::into).collect();
        assert!(!parts.is_empty(), "a table's name has at least one part");
        Self(parts)
    }

    /// Without their quotes.
    pub fn parts(&self) -> &[String] {
        &self.0
    }

    /// The last part.
    pub fn table(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The part before the last.
    pub fn schema(&self) -> Option<&str> {
        self.0.iter().rev().nth(1).map(String::as_str)
    }
}

impl TryFrom<String> for TableName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let invalid = |why: &str| format!("`{text}` is no table name: {why}");
        let (mut parts, mut rest) = (Vec::new(), text.trim());
        loop {
            let (part, after) = match rest.chars().next() {
                Some(open @ ('"' | '`' | '[')) => quoted(&rest[1..], if open == '[' { ']' } else { open })
                    .ok_or_else(|| invalid("a quote is not closed"))?,
                _ => {
                    let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
                    (part.trim_end().to_owned(), after)
                }
            };
            if part.is_empty() || part.contains('\0') {
                return Err(invalid("a part of it is empty or holds a NUL"));
            }
            parts.push(part);
            match after.trim_start().strip_prefix('.') {
                Some(next) => rest = next.trim_start(),
                None if after.is_empty() => return Ok(Self(parts)),
                None => return Err(invalid("text follows a closing quote")),
            }
        }
    }
}

/// The text before a closing quote, in which a doubled one stands for itself, and the text after it.
fn quoted(mut text: &str, close: char) -> Option<(String, &str)> {
    let mut inside = String::new();
    loop {
        let (before, after) = text.split_once(close)?;
        inside.push_str(before);
        let Some(rest) = after.strip_prefix(close) else { return Some((inside, after)) };
        inside.push(close);
        text = rest;
    }
}

/// In a form that reads back as the same name.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |part: &String| match part.contains(['.', '"', '`', '[']) || part.trim() != part {
            true => format!("\"{}\"", part.replace('"', "\"\"")),
            false => part.clone(),
        };
        f.write_str(&self.0.iter().map(shown).collect::<Vec<_>>().join("."))
    }
}

/// A column of a table or of a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SqlColumn {
    pub name: String,
    pub data_type: DataType,
    /// The database's own name for the type.
    pub declared: String,
    /// It can hold values that `data_type` cannot, so `data_type` is only a fair choice.
    pub loose: bool,
    /// The digits of a second that it keeps, where they are fewer than `data_type` has.
    pub fraction_digits: Option<u8>,
    pub nullable: bool,
    /// An insert that leaves it out gets a value: a default, or the next number.
    pub has_default: bool,
    /// An insert cannot give it a value.
    pub generated: bool,
    /// Part of the primary key.
    pub key: bool,
}

impl SqlColumn {
    /// A nullable column with nothing more to it.
    pub fn new(name: impl Into<String>, data_type: DataType, declared: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            data_type,
            declared: declared.into(),
            loose: false,
            fraction_digits: None,
            nullable: true,
            has_default: false,
            generated: false,
            key: false,
        }
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.data_type)
    }
}

macro_rules! same_column {
    ($from:ty => $to:ty) => {
        impl From<$from> for $to {
            fn from(column: $from) -> Self {
                Self {
                    name: column.name,
                    data_type: column.data_type.into(),
                    declared: column.declared,
                    loose: column.loose,
                    fraction_digits: column.fraction_digits,
                    nullable: column.nullable,
                    has_default: column.has_default,
                    generated: column.generated,
                    key: column.key,
                }
            }
        }
    };
}

same_column!(SqlColumn => contract::SqlColumn);
same_column!(contract::SqlColumn => SqlColumn);

/// A table or a view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// As the database spells it.
    pub name: TableName,
    pub is_view: bool,
    /// Empty in a list of tables.
    pub columns: Vec<SqlColumn>,
}

impl Table {
    pub fn new(name: TableName, is_view: bool, columns: Vec<SqlColumn>) -> Self {
        Self { name, is_view, columns }
    }

    /// By its exact name, or else the only one that differs in case. The error suggests the nearest name.
    pub fn column(&self, name: &str) -> Result<&SqlColumn> {
        let missing = || no_column(&format!("the table `{}`", self.name), name, &self.columns);
        position_of(name, &self.columns).map(|position| &self.columns[position]).ok_or_else(missing)
    }
}

pub(super) fn position_of(name: &str, columns: &[SqlColumn]) -> Option<usize> {
    columns.iter().position(|column| column.name == name).or_else(|| {
        let lower = name.to_lowercase();
        let mut alike = (0..columns.len()).filter(|position| columns[*position].name.to_lowercase() == lower);
        alike.next().filter(|_| alike.next().is_none())
    })
}

pub(super) fn no_column(owner: &str, name: &str, columns: &[SqlColumn]) -> Error {
    let names = || columns.iter().map(|column| column.name.as_str());
    let help = match nearest(name, names()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("its columns are {}", names().take(40).collect::<Vec<_>>().join(", ")),
    };
    Error::new(NOT_FOUND, format!("{owner} has no column `{name}`")).column(name).help(help)
}

pub(super) fn each_into<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}

impl From<Table> for contract::SqlTable {
    fn from(table: Table) -> Self {
        Self { name: table.name.0, is_view: table.is_view, columns: each_into(table.columns) }
    }
}

impl From<contract::SqlTable> for Table {
    fn from(table: contract::SqlTable) -> Self {
        Self::new(TableName(table.name), table.is_view, each_into(table.columns))
    }
}
