use std::sync::{Arc, OnceLock};

use penstock_columns::{Buffer, Column, nearest};
use penstock_contract::{self as contract, HostCall, HostReply, SqlReply, SqlRequest};
use serde::Deserialize;

use super::cursor::pick;
use super::table::each_into;
use super::{Cursor, Dialect, NOT_FOUND, PROTOCOL, Query, SqlColumn, Statement, Table, TableName};
use crate::host::ask;
use crate::{Error, Host, Result};

/// One of the package's databases. Clone it to keep it.
///
/// The components of a task, and all their instances, share one session and one transaction, which the host
/// commits if the task succeeds. Each call is all or nothing, and one that fails leaves the transaction usable.
/// In `validate`, ask only for the dialect and for descriptions.
#[derive(Clone)]
pub struct Database {
    host: Host,
    name: String,
    dialect: Arc<OnceLock<Dialect>>,
}

impl Host {
    /// The connection of this name, which must be to a database. It opens nothing, so ask in `validate`.
    pub fn database(&self, connection: &str) -> Result<Database> {
        #[derive(Deserialize)]
        struct Settings {
            dialect: Option<String>,
        }
        let settings: Settings = self.connection(connection, PROTOCOL)?.settings()?;
        let dialect = settings.dialect.map_or_else(OnceLock::new, |name| Dialect::named(&name).into());
        Ok(Database { host: self.clone(), name: connection.into(), dialect: Arc::new(dialect) })
    }
}

pub(super) fn unexpected() -> Error {
    Error(contract::Error::contract("a database answered a request with the reply of another"))
}

macro_rules! request {
    ($database:expr, $request:expr, $rows:expr, $pattern:pat => $value:expr) => {
        match $database.ask($request, $rows)?.0 {
            $pattern => Ok($value),
            _ => Err(unexpected()),
        }
    };
}

impl Database {
    pub(super) fn ask(&self, request: SqlRequest, rows: Buffer) -> Result<(SqlReply, Buffer)> {
        ask!(self.host, HostCall::Sql(self.name.clone(), request, rows), HostReply::Sql(reply, rows) => (reply, rows))
    }

    /// The connection's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn dialect(&self) -> Result<Dialect> {
        if let Some(dialect) = self.dialect.get() {
            return Ok(*dialect);
        }
        request!(self, SqlRequest::Dialect, Buffer::default(), SqlReply::Text(Some(name)) => {
            *self.dialect.get_or_init(|| Dialect::named(&name))
        })
    }

    /// The user's tables and views, without their columns.
    pub fn tables(&self) -> Result<Vec<Table>> {
        request!(self, SqlRequest::ListTables, Buffer::default(), SqlReply::Tables(tables) => each_into(tables))
    }

    /// The table that has exactly this name, or else is the only one to differ in case.
    pub fn find_table(&self, name: &TableName) -> Result<Option<Table>> {
        let describe = SqlRequest::DescribeTable(name.0.clone());
        request!(self, describe, Buffer::default(), SqlReply::Tables(mut tables) => tables.pop().map(Into::into))
    }

    /// As [`Database::find_table`], with an error that suggests the nearest name.
    pub fn table(&self, name: &TableName) -> Result<Table> {
        self.find_table(name)?.ok_or_else(|| {
            let tables = self.tables().unwrap_or_default();
            let near = nearest(name.table(), tables.iter().map(|table| table.name.table()));
            let help = match tables.iter().find(|table| Some(table.name.table()) == near) {
                Some(table) => format!("did you mean `{}`?", table.name),
                None => "check the name, or create the table first".into(),
            };
            Error::new(NOT_FOUND, format!("connection `{}` has no table `{name}`", self.name)).help(help)
        })
    }

    /// Runs the statement that makes a missing table. It is no error if another session has made it meanwhile.
    pub fn create_table(&self, name: &TableName, create: &Statement) -> Result<()> {
        match self.run(create) {
            Err(_) if matches!(self.find_table(name), Ok(Some(_))) => Ok(()),
            created => created.map(drop),
        }
    }

    /// The columns that a query would give. It changes nothing.
    pub fn describe(&self, Query { query, parameters }: &Query) -> Result<Vec<SqlColumn>> {
        let describe = SqlRequest::Describe(query.statement.clone());
        let columns: Result<_> = request!(self, describe, parameters.clone(), SqlReply::Columns(all) => each_into(all));
        Ok(pick(query, &columns?)?.into_iter().map(|(_, column)| column).collect())
    }

    /// Starts a query, whose rows are read as they are needed.
    pub fn query(&self, Query { query, parameters }: &Query) -> Result<Cursor> {
        request!(self, SqlRequest::Query(query.clone()), parameters.clone(), SqlReply::Opened((id, columns)) => {
            Cursor { database: self.clone(), id: Some(id), columns: each_into(columns), outputs: Buffer::default() }
        })
    }

    /// Runs a statement once for each row of parameters, and counts the rows that it changed.
    pub fn execute(&self, statement: &Statement, parameters: &Buffer) -> Result<u64> {
        request!(self, SqlRequest::Execute(statement.0.clone()), parameters.clone(), SqlReply::Changed(rows) => rows)
    }

    /// Runs a statement that has no parameters.
    pub fn run(&self, statement: &Statement) -> Result<u64> {
        self.execute(statement, &Buffer::new(1, Vec::new()))
    }

    /// Runs several statements as one call, and counts the rows that they changed. `parameters` has a column of one
    /// row for each of their places in turn.
    pub fn run_all(&self, statements: &[Statement], parameters: Vec<Column>) -> Result<u64> {
        let all = SqlRequest::ExecuteAll(statements.iter().map(|statement| statement.0.clone()).collect());
        request!(self, all, Buffer::new(1, parameters), SqlReply::Changed(rows) => rows)
    }

    /// Inserts rows in bulk. Spell the names as [`Database::table`] does, and [fit](SqlColumn::fit) the values.
    pub fn load(&self, table: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        request!(self, SqlRequest::Load((table.0.clone(), columns.to_vec())), rows.clone(), SqlReply::Done => ())
    }

    /// The value that is stored in the database under this key.
    pub fn recall(&self, key: &str) -> Result<Option<String>> {
        request!(self, SqlRequest::Recall(key.into()), Buffer::default(), SqlReply::Text(value) => value)
    }

    /// The flow goes on from an earlier run's commit, so what a first run starts with, such as emptying a table,
    /// must not be done again.
    pub fn is_resumed(&self) -> Result<bool> {
        Ok(self.recall("penstock:resumed")?.is_some())
    }

    /// Stores or removes a value, as part of the transaction. [Recall](Database::recall) the key first.
    pub fn remember(&self, key: &str, value: Option<&str>) -> Result<()> {
        let remember = SqlRequest::Remember((key.into(), value.map(str::to_owned)));
        request!(self, remember, Buffer::default(), SqlReply::Done => ())
    }
}
