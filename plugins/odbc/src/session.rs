//! One session, as the SDK drives it.

use std::collections::HashMap;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Driver, Effect, SqlColumn, Statement, Step, Table, TableName};

use crate::calls::{self, Call};
use crate::exactness::Limit;
use crate::execute::execute;
use crate::query::{self, Query};
use crate::reader::Wish;
use crate::server::Server;
use crate::transaction::{self, Transaction};
use crate::{catalog, listing};

pub struct Session {
    server: Server,
    state_table: TableName,
    query: Option<Query>,
    transaction: Option<Transaction>,
    /// Of the tables that were loaded since a statement last could have changed one.
    limits: HashMap<TableName, Vec<(String, Limit)>>,
}

impl Session {
    pub fn new(server: Server, state_table: TableName) -> Self {
        Self { server, state_table, query: None, transaction: None, limits: HashMap::new() }
    }

    fn transaction(&mut self) -> Result<&mut Transaction> {
        self.transaction.as_mut().ok_or_else(|| Error::new(sql::FAILED, "no transaction is open"))
    }

    /// `work` says whether it may have changed a row.
    fn run<T>(&mut self, statement: &Statement, work: impl FnOnce(&Server) -> Result<(T, bool)>) -> Result<T> {
        let sql = statement.render(|_| "?".into());
        if !calls::starts_with(&sql, &["insert", "update", "delete", "merge", "select"]) {
            self.limits.clear();
        }
        match &mut self.transaction {
            Some(transaction) => transaction.run(&sql, || work(&self.server)),
            None => work(&self.server).map(|(value, _)| value),
        }
    }

    fn undone<T>(&mut self, work: impl FnOnce(&Server) -> Result<T>) -> Result<T> {
        const SAVEPOINT: &str = "penstock_trial";
        let is_inner = self.transaction.is_some();
        if is_inner { self.savepoint(SAVEPOINT) } else { self.begin() }?;
        let outcome = work(&self.server);
        let undone = if is_inner { self.rollback_to(SAVEPOINT) } else { self.rollback() };
        undone.map_err(|error| Error::new(sql::CONNECTION, error.to_string())).and(outcome)
    }

    fn check_limits(&mut self, table: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        if !self.limits.contains_key(table) {
            let limits = catalog::describe(&self.server, table)?.map(|description| description.limits);
            self.limits.insert(table.clone(), limits.unwrap_or_default());
        }
        self.limits[table].iter().try_for_each(|(name, limit)| {
            let position = columns.iter().position(|column| column == name);
            position.map_or(Ok(()), |position| limit.check(name, &rows.columns()[position]))
        })
    }
}

impl Driver for Session {
    fn dialect(&self) -> Dialect {
        self.server.dialect
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        listing::tables(&self.server)
    }

    fn table(&mut self, name: &TableName) -> Result<Option<Table>> {
        self.limits.clear();
        Ok(catalog::describe(&self.server, name)?.map(|description| description.table))
    }

    fn describe(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let call = Call::new(statement, parameters, self.dialect());
        let readings = match query::describe(&self.server, &call, parameters) {
            Err(error) if self.dialect() == Dialect::SqlServer && error.code() != sql::CONNECTION => {
                match self.undone(|server| query::describe_by_format_only(server, &call, parameters)) {
                    Ok(readings) if !readings.is_empty() => readings,
                    Err(lost) if lost.code() == sql::CONNECTION => return Err(lost),
                    _ => return Err(error),
                }
            }
            readings => readings?,
        };
        Ok(readings.into_iter().map(|reading| reading.column).collect())
    }

    fn query(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let in_transaction = self.transaction.is_some();
        let may_change =
            statement.effect() != Effect::Reads && !calls::is_query(&statement.render(|_| "?".into()), self.dialect());
        let query = self
            .run(statement, |server| Ok((Query::start(server, statement, parameters, in_transaction)?, may_change)))?;
        Ok(self.query.insert(query).columns())
    }

    fn fetch(&mut self, wish: &sql::Wish) -> Result<Step> {
        let query = self.query.as_mut().ok_or_else(|| Error::new(sql::FAILED, "no result is open"))?;
        query.fetch(&Wish { types: &wish.types, max_rows: wish.max_rows, max_bytes: wish.max_bytes })
    }

    fn close(&mut self) -> Result<()> {
        self.query.take().map_or(Ok(()), Query::close)
    }

    fn execute(&mut self, statement: &Statement, parameters: &Buffer) -> Result<u64> {
        let call = Call::new(statement, parameters, self.dialect());
        // A procedure or a block does not count the rows that it changes.
        let hides_count = call.sql.starts_with('{') || calls::starts_with(&call.sql, &["call", "begin", "declare"]);
        self.run(statement, |server| {
            execute(server, &call, parameters).map(|changed| (changed, changed > 0 || hides_count))
        })
    }

    fn load(&mut self, table: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        self.check_limits(table, columns, rows)?;
        self.execute(&self.dialect().insert(table, columns), rows).map(drop)
    }

    fn begin(&mut self) -> Result<()> {
        self.transaction = Some(Transaction::begin(&self.server)?);
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        self.transaction.as_ref().map_or_else(|| transaction::ping(&self.server), Transaction::check)
    }

    fn commit(&mut self) -> Result<()> {
        self.transaction()?.commit()?;
        self.transaction = None;
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        self.limits.clear();
        self.transaction.take().map_or(Ok(()), |transaction| transaction.rollback())
    }

    fn savepoint(&mut self, name: &str) -> Result<()> {
        self.transaction()?.savepoint(name)
    }

    fn release(&mut self, name: &str) -> Result<()> {
        self.transaction()?.release(name)
    }

    fn rollback_to(&mut self, name: &str) -> Result<()> {
        self.transaction()?.rollback_to(name)
    }

    fn session_id(&mut self) -> Result<Option<String>> {
        match self.dialect() {
            Dialect::Postgres => self.server.value("SELECT pg_backend_pid()", &[]),
            Dialect::SqlServer => self.server.value("SELECT @@SPID", &[]),
            _ => Ok(None),
        }
    }

    fn blocks(&mut self, session_id: &str) -> Result<bool> {
        let count = match self.dialect() {
            Dialect::Postgres => "SELECT (pg_backend_pid() = ANY (pg_blocking_pids(?::int)))::int",
            // Without VIEW SERVER STATE, a session sees only itself here.
            Dialect::SqlServer => {
                "SELECT COUNT(*) FROM sys.dm_exec_requests WHERE session_id = ? AND blocking_session_id = @@SPID"
            }
            _ => return Ok(false),
        };
        Ok(self.server.unwatched().value(count, &[session_id])?.is_some_and(|count| count != "0"))
    }

    fn state_table(&self) -> TableName {
        self.state_table.clone()
    }
}
