//! The table that holds the packages.

use std::time::{SystemTime, UNIX_EPOCH};

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Effect, Query, Statement, TableName};

use super::name::{MAX_CHARS, Name};

pub const NOT_FOUND: &str = "store.not_found";
const ROW_FORMAT: i32 = 1;

const SHORT_TEXT: DataType = DataType::String { max_chars: Some(MAX_CHARS) };
/// The content is binary, so that no database changes its encoding or its line ends.
const COLUMNS: [(&str, DataType); 5] = [
    ("name", SHORT_TEXT),
    ("format", DataType::Int32),
    ("content", DataType::Binary),
    ("saved_at", DataType::Timestamp),
    ("saved_by", SHORT_TEXT),
];
const NAME: usize = 0;
const FORMAT: usize = 1;
const CONTENT: usize = 2;
const SAVED_AT: usize = 3;
const SAVED_BY: usize = 4;

pub struct Entry {
    pub name: String,
    /// In UTC.
    pub saved_at: String,
    pub saved_by: String,
}

pub struct Packages<'a> {
    database: &'a Database,
    dialect: Dialect,
    /// Quoted, as are the columns.
    table: String,
    columns: Vec<String>,
    name: TableName,
}

/// Says which right is missing, if the database's error is about one. Each has its own words for that.
fn explained(error: Error, doing: &str, right: &str) -> Error {
    let said = error.to_string().to_lowercase();
    let signs = ["42501", "denied", "privilege", "readonly", "read-only", "not authorized"];
    if error.code() != sql::CONNECTION && signs.iter().any(|sign| said.contains(sign)) {
        denied(doing, &error.to_string()).help(format!("that takes {right}; ask the store's administrator"))
    } else {
        error.context(format!("cannot {doing}"))
    }
}

fn denied(doing: &str, why: &str) -> Error {
    Error::new("store.denied", format!("this user may not {doing}: {why}"))
}

pub fn missing(name: &Name) -> Error {
    Error::new(NOT_FOUND, format!("the store has no package `{name}`")).help("`penstock store list` shows what it has")
}

fn one<'a>(data_type: DataType, value: impl Into<Value<'a>>) -> Result<Column> {
    Ok(Column::from_values(data_type, [value.into()])?)
}

impl<'a> Packages<'a> {
    pub fn open(database: &'a Database, name: &TableName) -> Result<Self> {
        let table =
            database.find_table(name).map_err(|error| explained(error, "open the store", "USAGE on its schema"))?;
        let table = table.ok_or_else(|| {
            Error::new(NOT_FOUND, format!("the database has no table `{name}` that this user can see"))
                .help("check the address and --table; the first `penstock store put` creates the table")
        })?;
        let dialect = database.dialect()?;
        let spelled = |(column, _): &(&str, DataType)| match table.column(column) {
            Ok(column) => Ok(dialect.quote(&column.name)),
            Err(_) => Err(Error::new("store.table", format!("`{name}` is no package store: it has no `{column}`"))),
        };
        let columns = COLUMNS.iter().map(spelled).collect::<Result<_>>()?;
        Ok(Self { database, dialect, table: dialect.quote_table(&table.name), columns, name: table.name })
    }

    pub fn open_or_create(database: &'a Database, name: &TableName) -> Result<Self> {
        if database.find_table(name).is_ok_and(|table| table.is_none()) {
            let fields = COLUMNS.map(|(name, data_type)| Field::new(name, data_type));
            let create = database.dialect()?.create_table(name, &fields, &[COLUMNS[NAME].0.into()]);
            let doing = format!("create the table `{name}`");
            database.create_table(name, &create).map_err(|error| explained(error, &doing, "CREATE on its schema"))?;
        }
        Self::open(database, name)
    }

    fn right(&self, privilege: &str) -> String {
        format!("{privilege} on `{}`", self.name)
    }

    fn of_name(&self, statement: Statement) -> Statement {
        statement.text(&format!(" WHERE {} = ", self.columns[NAME])).parameter()
    }

    fn select(&self, columns: &[usize], name: Option<&Name>) -> Result<Buffer> {
        let list: Vec<&str> = columns.iter().map(|column| self.columns[*column].as_str()).collect();
        let select = Statement::new(Effect::Reads, format!("SELECT {} FROM {}", list.join(", "), self.table));
        let query = match name {
            Some(name) => Query::new(self.of_name(select)).parameters(vec![one(SHORT_TEXT, name.as_str())?]),
            None => Query::new(select),
        };
        let fields: Vec<Field> = columns.iter().map(|at| Field::new(COLUMNS[*at].0, COLUMNS[*at].1)).collect();
        let rows = self.database.query(&query.columns(&fields)).and_then(|mut cursor| cursor.fetch_all());
        rows.map_err(|error| explained(error, "read the store", &self.right("SELECT")))
    }

    /// In the order of their names.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let rows = self.select(&[NAME, SAVED_AT, SAVED_BY], None)?;
        let entry = |row| {
            let [name, saved_at, saved_by] = [0, 1, 2].map(|at| rows.columns()[at].value(row).to_string());
            Entry { name, saved_at, saved_by }
        };
        let mut entries: Vec<Entry> = (0..rows.rows()).map(entry).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub fn get(&self, name: &Name) -> Result<Option<Vec<u8>>> {
        let rows = self.select(&[FORMAT, CONTENT], Some(name))?;
        if rows.rows() == 0 {
            return Ok(None);
        }
        match (rows.columns()[0].value(0), rows.columns()[1].value(0)) {
            (Value::Int(format), Value::Binary(content)) if format == i128::from(ROW_FORMAT) => {
                Ok(Some(content.into()))
            }
            _ => Err(Error::new("store.format", format!("`{name}` is not stored in format {ROW_FORMAT}"))
                .help("a later format needs a later Penstock")),
        }
    }

    /// True if it took the place of another.
    pub fn put(&self, name: &Name, content: &[u8], may_replace: bool) -> Result<bool> {
        let exists = self.get(name)?.is_some();
        if exists && !may_replace {
            return Err(Error::new("store.exists", format!("the store has `{name}` already")).help("give --replace"));
        }
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
        let mut values = vec![
            (FORMAT, one(DataType::Int32, ROW_FORMAT)?),
            (CONTENT, one(DataType::Binary, Value::Binary(content))?),
            (SAVED_AT, one(DataType::Timestamp, Value::Timestamp(Timestamp::from_micros(seconds as i64 * 1_000_000)))?),
            (SAVED_BY, self.user()?),
        ];
        let columns: Vec<&str> = values.iter().map(|(column, _)| self.columns[*column].as_str()).collect();
        let (statement, doing, privilege) = if exists {
            let set = |update: Statement, (index, column): (usize, &&str)| {
                update.text(&format!("{} {column} = ", if index == 0 { " SET" } else { "," })).parameter()
            };
            let update = Statement::new(Effect::Writes, format!("UPDATE {}", self.table));
            (self.of_name(columns.iter().enumerate().fold(update, set)), "replace", "UPDATE")
        } else {
            let start = format!("INSERT INTO {} ({}, {}) VALUES (", self.table, columns.join(", "), self.columns[NAME]);
            (Statement::new(Effect::Writes, start).parameter_list(columns.len() + 1).text(")"), "add", "INSERT")
        };
        values.push((NAME, one(SHORT_TEXT, name.as_str())?));
        let values = values.into_iter().map(|(_, value)| value).collect();
        self.change(&statement, values, &format!("{doing} `{name}`"), privilege).map(|()| exists)
    }

    pub fn delete(&self, name: &Name) -> Result<()> {
        if self.select(&[NAME], Some(name))?.rows() == 0 {
            return Err(missing(name));
        }
        let delete = self.of_name(Statement::new(Effect::Writes, format!("DELETE FROM {}", self.table)));
        self.change(&delete, vec![one(SHORT_TEXT, name.as_str())?], &format!("delete `{name}`"), "DELETE")
    }

    fn change(&self, statement: &Statement, values: Vec<Column>, doing: &str, privilege: &str) -> Result<()> {
        match self.database.execute(statement, &Buffer::new(1, values)) {
            // MySQL counts only the rows that got other values, and has no policies.
            Ok(0) if self.dialect != Dialect::MySql => Err(denied(doing, "the database left its row as it was")
                .help("a row-level policy may keep it for another user; ask the store's administrator")),
            Ok(_) => Ok(()),
            Err(error) => Err(explained(error, doing, &self.right(privilege))),
        }
    }

    /// Who the database takes this user for.
    fn user(&self) -> Result<Column> {
        let select = match self.dialect {
            Dialect::Postgres | Dialect::MySql => "SELECT CURRENT_USER",
            Dialect::SqlServer => "SELECT SUSER_SNAME()",
            Dialect::Oracle => "SELECT USER FROM DUAL",
            Dialect::Db2 => "SELECT USER FROM SYSIBM.SYSDUMMY1",
            _ => {
                let account = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
                return one(SHORT_TEXT, account.as_deref().unwrap_or("unknown"));
            }
        };
        let query = Query::new(Statement::new(Effect::Reads, select)).columns(&[Field::new("user", SHORT_TEXT)]);
        Ok(self.database.query(&query)?.fetch_all()?.columns()[0].clone())
    }
}
