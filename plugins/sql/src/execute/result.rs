//! Reads a statement's result into what variables will hold.

use penstock_sdk::Rowset;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Cursor, SqlColumn};

use super::xml::Document;
use crate::property::{ListOrMap, converted, names, position};

/// A variable is held whole in memory, and copied into checkpoints.
const MAX_BYTES: usize = 512 << 20;

pub type Bindings = ListOrMap<Option<String>, String>;

/// What a task wants of its last statement.
pub enum Wanted {
    Row { into: Bindings, is_optional: bool },
    Rowset(String),
    Xml(String),
}

/// A variable's new value, which is set only once the whole script has run.
pub enum Assignment {
    Value(String, Column),
    Rowset(String, Rowset),
}

impl Assignment {
    /// Fails unless the variable's type holds the value exactly.
    pub fn of(host: &Host, variable: &str, value: &Column) -> Result<Self> {
        let data_type = host.variable(variable)?.data_type();
        let value = converted(value, data_type)
            .map_err(|error| error.help(format!("`{variable}` is {data_type}; declare a type that holds the value")))?;
        Ok(Self::Value(variable.into(), value))
    }

    pub fn carry_out(self, host: &Host) -> Result<()> {
        match self {
            Self::Value(variable, value) => host.set_variable(&variable, value),
            Self::Rowset(variable, rows) => host.set_rowset_variable(&variable, rows),
        }
    }
}

impl Wanted {
    pub fn property(&self) -> &'static str {
        match self {
            Self::Row { .. } => "into",
            Self::Rowset(_) => "rowset",
            Self::Xml(_) => "xml",
        }
    }

    pub fn check_variables(&self, host: &Host) -> Result<()> {
        match self {
            Self::Row { into, .. } => entries(into).into_iter().try_for_each(|(key, variable, _)| {
                host.variable(variable).map(drop).map_err(|error| error.property(["into", &key]))
            }),
            Self::Rowset(variable) => {
                host.set_rowset_variable(variable, Rowset::default()).map_err(|error| error.property(["rowset"]))
            }
            Self::Xml(variable) => match host.variable(variable).map(|value| value.data_type()) {
                Ok(data_type) if data_type.is_string() => Ok(()),
                Ok(other) => Err(Error::new("variable.type", format!("`{variable}` is {other}, and XML is a string"))),
                Err(error) => Err(error),
            }
            .map_err(|error| error.property(["xml"])),
        }
    }

    /// For a single row: each variable, and the position of its column. `blame` points at the statement.
    pub fn bind(&self, columns: &[SqlColumn], blame: &dyn Fn(Error) -> Error) -> Result<Vec<(&str, usize)>> {
        let lacks = |message: String, help: String| blame(Error::new("sql.result", message).help(help));
        if columns.is_empty() {
            let message = format!("the last statement gives no result for `{}`", self.property());
            return Err(lacks(message, "end the script with a query".into()));
        }
        let Self::Row { into, .. } = self else { return Ok(Vec::new()) };
        let find = |(key, variable, column): (String, _, _)| match column {
            Place::Named(name) => {
                Ok((variable, position(name, names(columns)).map_err(|error| error.property(["into", &key]))?))
            }
            Place::At(position) if position < columns.len() => Ok((variable, position)),
            Place::At(_) => {
                let help = format!("its columns are {}", names(columns).collect::<Vec<_>>().join(", "));
                Err(lacks(format!("the result has no column left for `{variable}`"), help))
            }
        };
        entries(into).into_iter().map(find).collect()
    }

    pub fn read(&self, host: &Host, cursor: &mut Cursor, blame: &dyn Fn(Error) -> Error) -> Result<Vec<Assignment>> {
        let bound = self.bind(cursor.columns(), blame)?;
        match self {
            Self::Row { is_optional, .. } => first_row(host, cursor, &bound, *is_optional),
            Self::Rowset(variable) => rowset(cursor).map(|rows| vec![Assignment::Rowset(variable.clone(), rows)]),
            Self::Xml(variable) => xml(cursor).and_then(|text| Ok(vec![Assignment::of(host, variable, &text)?])),
        }
        .map_err(blame)
    }
}

enum Place<'a> {
    At(usize),
    Named(&'a str),
}

/// Each binding's key in the package, its variable and its column.
fn entries(into: &Bindings) -> Vec<(String, &str, Place<'_>)> {
    match into {
        ListOrMap::List(variables) => {
            let named = variables.iter().enumerate().filter_map(|(at, variable)| Some((at, variable.as_deref()?)));
            named.map(|(at, variable)| (at.to_string(), variable, Place::At(at))).collect()
        }
        ListOrMap::Map(map) => map.iter().map(|(key, column)| (key.clone(), &**key, Place::Named(column))).collect(),
    }
}

/// The next rows that there are, unless one has an error.
pub fn next_rows(cursor: &mut Cursor) -> Result<Option<Buffer>> {
    while let Some(fetched) = cursor.fetch()? {
        if fetched.buffer().rows() > 0 {
            return fetched.whole().map(Some);
        }
    }
    Ok(None)
}

fn first_row(host: &Host, cursor: &mut Cursor, bound: &[(&str, usize)], is_optional: bool) -> Result<Vec<Assignment>> {
    let rows = match next_rows(cursor)? {
        Some(rows) => rows.slice(0..1),
        None if is_optional => return Ok(Vec::new()),
        None => {
            let help = "set `allow_no_row: true` to leave the variables as they are";
            return Err(Error::new("sql.no_row", "the query gives no row").help(help));
        }
    };
    let assign = |(variable, position): &(&str, usize)| {
        Assignment::of(host, variable, &rows.columns()[*position])
            .map_err(|error| error.column(name_of(*position, &cursor.columns()[*position])))
    };
    bound.iter().map(assign).collect()
}

/// SQL Server leaves a computed column without a name.
pub fn name_of(position: usize, column: &SqlColumn) -> String {
    if column.name.is_empty() { format!("column{}", position + 1) } else { column.name.clone() }
}

fn rowset(cursor: &mut Cursor) -> Result<Rowset> {
    let field = |(position, column): (usize, &SqlColumn)| Field::new(name_of(position, column), column.data_type);
    let fields: Vec<Field> = cursor.columns().iter().enumerate().map(field).collect();
    let empty = Buffer::new(0, fields.iter().map(|field| Column::nulls(field.data_type, 0)).collect());
    let (mut buffers, mut size) = (vec![empty], 0);
    while let Some(rows) = next_rows(cursor)? {
        size += rows.size();
        check_size(size)?;
        buffers.push(rows);
    }
    Ok(Rowset::new(fields, Buffer::concat(&buffers)))
}

fn xml(cursor: &mut Cursor) -> Result<Column> {
    let mut document = Document::new(cursor.columns());
    while let Some(rows) = next_rows(cursor)? {
        document.add(&rows)?;
        check_size(document.size())?;
    }
    Ok(Column::from_values(DataType::STRING, [&document.finish()])?)
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("the result is over the limit of {} MiB for a variable", MAX_BYTES >> 20);
    Err(Error::new("variable.limit", message).help("select less, or read it in a data flow with `sql-source`"))
}
