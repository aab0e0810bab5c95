//! What databases have said of a package's tables and queries.

use std::collections::BTreeMap;
use std::fmt;

use penstock_contract::{SqlColumn, SqlReply, SqlRequest, SqlTable};

/// By the connection's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Snapshot(pub BTreeMap<String, Described>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Described {
    pub dialect: String,
    /// `None` for a table that did not exist.
    pub shapes: BTreeMap<Subject, Option<Shape>>,
}

/// What a component asked about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// The parts of its name, as the package has them.
    Table(Vec<String>),
    /// Its text, with `?` for each parameter.
    Query(String),
}

/// A query's has no name.
pub(super) type Shape = SqlTable;

impl Subject {
    pub fn of(request: &SqlRequest) -> Option<Self> {
        match request {
            SqlRequest::DescribeTable(name) => Some(Self::Table(name.clone())),
            SqlRequest::Describe(statement) => Some(Self::Query(statement.parts.join("?").trim().into())),
            _ => None,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Table(name) => name.join("."),
            Self::Query(sql) => sql.clone(),
        }
    }

    /// The reply that gives this shape.
    pub fn reply(&self, shape: Option<Shape>) -> SqlReply {
        match self {
            Self::Table(_) => SqlReply::Tables(shape.into_iter().collect()),
            Self::Query(_) => SqlReply::Columns(shape.map(|shape| shape.columns).unwrap_or_default()),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 60;
        match self {
            Self::Table(_) => write!(f, "the table `{}`", self.text()),
            Self::Query(sql) => {
                let line = sql.split_whitespace().collect::<Vec<_>>().join(" ");
                let end = line.char_indices().nth(MOST_SHOWN).map_or(line.len(), |(end, _)| end);
                write!(f, "the result of `{}{}`", &line[..end], if end < line.len() { "…" } else { "" })
            }
        }
    }
}

pub(super) fn shape_in(reply: &SqlReply) -> Option<Shape> {
    match reply {
        SqlReply::Tables(tables) => tables.last().cloned(),
        SqlReply::Columns(columns) => Some(of_result(columns.clone())),
        _ => None,
    }
}

pub(super) fn of_result(columns: Vec<SqlColumn>) -> Shape {
    Shape { name: Vec::new(), is_view: false, columns }
}

impl Snapshot {
    pub fn shape(&self, connection: &str, subject: &Subject) -> Option<&Option<Shape>> {
        self.0.get(connection)?.shapes.get(subject)
    }

    /// Adds what `older` has and this does not.
    pub fn keep_from(&mut self, older: &Self) {
        for (name, older) in &older.0 {
            let newer = self.0.entry(name.clone()).or_insert_with(|| older.clone());
            if newer.dialect == older.dialect {
                for (subject, shape) in &older.shapes {
                    newer.shapes.entry(subject.clone()).or_insert_with(|| shape.clone());
                }
            }
        }
    }
}
