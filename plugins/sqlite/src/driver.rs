//! One session with a database file.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{
    CONNECTION, Dialect, Direction, Driver, Effect, FAILED, REFUSED, SqlColumn, Statement, Step, Table, TableName, Wish,
};
use rusqlite::TransactionState;

use crate::bind::{Binder, Target};
use crate::link::Link;
use crate::prepared::{self, Prepared};
use crate::reading::{Reading, declared_columns};
use crate::waiting::{self, Waiter};
use crate::{Settings, catalog};

/// Rows between two looks at whether the task is stopping.
const ROWS_BETWEEN_LOOKS: usize = 4096;

pub struct Session {
    /// It comes first, to be dropped before its connection.
    reading: Reading,
    link: Link,
    state_table: TableName,
    in_transaction: bool,
}

impl Session {
    pub fn open(settings: Settings, host: &Host) -> Result<Self> {
        let link =
            Link::open(Waiter::new(settings.path, settings.lock_timeout, host.clone()), settings.attached, false)?;
        Ok(Self { reading: Reading::default(), link, state_table: settings.state_table, in_transaction: false })
    }

    /// The database, ready for a statement. Only one that may write makes its file.
    fn ready(&mut self, effect: Effect) -> Result<&Link> {
        if !self.in_transaction {
            self.link.refresh(effect != Effect::Reads)?;
        } else if self.link.connection.is_autocommit() {
            // It does so for `ON CONFLICT ROLLBACK`, `RAISE(ROLLBACK)`, a full disk or a cancelled write.
            return Err(Error::new(CONNECTION, "SQLite has rolled the transaction back"));
        }
        Ok(&self.link)
    }

    fn prepare(&mut self, statement: &Statement) -> Result<Option<Prepared>> {
        if (0..statement.parameters()).any(|index| statement.direction(index) != Direction::Input) {
            return Err(
                Error::new(FAILED, "SQLite has no output parameters").help("select the value, or use RETURNING")
            );
        }
        let prepared = self.ready(statement.effect())?.prepare(statement)?;
        if statement.effect() == Effect::Reads && prepared.as_ref().is_some_and(|prepared| !prepared.only_reads()) {
            return Err(Error::new(FAILED, "the statement changes the database, where only a query can stand"));
        }
        Ok(prepared)
    }

    fn start(&self, mut prepared: Prepared, parameters: &Buffer) -> Result<(Reading, Vec<SqlColumn>)> {
        Binder::of_parameters(parameters).bind(&self.link, &mut prepared, 0)?;
        Reading::start(&self.link, prepared)
    }

    /// Runs the statement for each row, and counts the rows that it changed.
    fn run_each(&self, mut prepared: Prepared, mut binder: Binder<'_>) -> Result<u64> {
        let (link, mut changed) = (&self.link, 0);
        for row in 0..binder.rows() {
            if row % ROWS_BETWEEN_LOOKS == ROWS_BETWEEN_LOOKS - 1 {
                link.waiter.host.go_on()?;
            }
            let before = link.connection.total_changes();
            let mut run = || {
                binder.bind(link, &mut prepared, row)?;
                while link.step(&mut prepared)? {}
                Ok(())
            };
            run().map_err(|error: Error| if error.code() == REFUSED { error.line(row as u64) } else { error })?;
            // After any other kind of statement, `changes` still has the last one's count.
            if link.connection.total_changes() != before {
                changed += link.connection.changes();
            }
        }
        Ok(changed)
    }
}

impl Driver for Session {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        catalog::tables(self.ready(Effect::Reads)?)
    }

    fn table(&mut self, name: &TableName) -> Result<Option<Table>> {
        catalog::table(self.ready(Effect::Reads)?, name)
    }

    fn describe(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let link = self.ready(Effect::Reads)?;
        // Compiling does not notice that another session has changed the schema, but a read does.
        link.run("SELECT 1 FROM sqlite_schema LIMIT 0")?;
        let Some(prepared) = link.prepare(statement)? else { return Ok(Vec::new()) };
        let columns = declared_columns(&prepared);
        if prepared.only_reads() && columns.iter().any(|column| column.loose) {
            return self.start(prepared, parameters).map(|(_, columns)| columns);
        }
        Ok(columns)
    }

    fn query(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let Some(prepared) = self.prepare(statement)? else { return Ok(Vec::new()) };
        let (reading, columns) = self.start(prepared, parameters)?;
        self.reading = reading;
        Ok(columns)
    }

    fn fetch(&mut self, wish: &Wish) -> Result<Step> {
        self.reading.fetch(&self.link, wish)
    }

    fn close(&mut self) -> Result<()> {
        self.reading = Reading::default();
        Ok(())
    }

    fn execute(&mut self, statement: &Statement, parameters: &Buffer) -> Result<u64> {
        self.prepare(statement)?.map_or(Ok(0), |prepared| self.run_each(prepared, Binder::of_parameters(parameters)))
    }

    fn load(&mut self, table: &TableName, names: &[String], rows: &Buffer) -> Result<()> {
        let Some(prepared) = self.prepare(&Dialect::Sqlite.insert(table, names))? else { return Ok(()) };
        let columns = catalog::columns(&self.link, table.schema(), table.table())?;
        let target = |name: &String| match columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)) {
            Some(column) => Ok(Target::column(column, catalog::affinity(&self.link, table, column)?)),
            None => Ok(Target::PARAMETER),
        };
        let targets = names.iter().map(target).collect::<Result<_>>()?;
        self.run_each(prepared, Binder::new(targets, rows)).map(drop)
    }

    /// Takes the write lock at once: SQLite does not wait for it on behalf of a transaction that has read.
    fn begin(&mut self) -> Result<()> {
        self.ready(Effect::Writes)?.run("BEGIN IMMEDIATE")?;
        self.in_transaction = true;
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        let link = self.ready(Effect::Reads)?;
        if !prepared::has_broken_keys(&link.connection) {
            return Ok(());
        }
        let first = link.rows("SELECT `table`, parent FROM pragma_foreign_key_check LIMIT 1", [], |row| {
            let (table, parent): (String, String) = row.try_into()?;
            Ok(format!(": a row of `{table}` refers to none of `{parent}`"))
        });
        Err(Error::new(
            FAILED,
            format!("a deferred FOREIGN KEY constraint failed{}", first.unwrap_or_default().concat()),
        ))
    }

    fn commit(&mut self) -> Result<()> {
        self.check()?;
        self.link.run("COMMIT")?;
        self.in_transaction = false;
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        self.in_transaction = false;
        if self.link.connection.is_autocommit() { Ok(()) } else { self.link.run("ROLLBACK") }
    }

    fn session_id(&mut self) -> Result<Option<String>> {
        Ok(Some(self.link.waiter.id.clone()))
    }

    fn blocks(&mut self, session_id: &str) -> Result<bool> {
        let state = self.link.connection.transaction_state(Some("main")).map_err(|error| self.link.explain(error))?;
        Ok(state != TransactionState::None && waiting::waits_for(session_id, &self.link.waiter.path))
    }

    fn state_table(&self) -> TableName {
        self.state_table.clone()
    }
}
