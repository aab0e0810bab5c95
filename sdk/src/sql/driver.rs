use penstock_columns::{Buffer, DataType};

use super::{Dialect, Effect, SqlColumn, Statement, Table, TableName};
use crate::Result;

/// What the next rows of a result should be like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wish {
    /// For each column of the result, the type that it will be converted to, or `None` if it is not wanted.
    pub types: Vec<Option<DataType>>,
    pub max_rows: usize,
    pub max_bytes: usize,
}

/// What comes next in a result.
#[non_exhaustive]
pub enum Step {
    /// A column for each of the result's; one that is not wanted may be pruned. Each may have any type that
    /// [converts](super::convert), and another in the next step: give text for a value that its type cannot
    /// hold, and it becomes an error of that row.
    Rows(Buffer),
    /// The statement has run to its end. The buffer has one row of its output parameters, or is empty.
    End(Buffer),
}

/// One session with a database, for a [`Connection`](crate::Connection) to offer.
///
/// The SDK makes each call all or nothing with `begin` or `savepoint`, picks and converts the columns of results,
/// and makes no other call while a result is open. Give errors the codes [`REFUSED`](super::REFUSED),
/// [`NOT_FOUND`](super::NOT_FOUND), [`CONNECTION`](super::CONNECTION) or [`FAILED`](super::FAILED). While
/// waiting, look at [`Host::stopping`](crate::Host::stopping) and cancel the statement.
///
/// No value may be changed on its way in or out: refuse one that the database would round or cut.
pub trait Driver {
    fn dialect(&self) -> Dialect;

    /// The user's tables and views, without their columns.
    fn tables(&mut self) -> Result<Vec<Table>>;

    /// The table, temporary or not, that has exactly this name or else is the only one to differ in case.
    fn table(&mut self, name: &TableName) -> Result<Option<Table>>;

    /// The columns that `query` would give, without changing anything. `parameters` has one row.
    fn describe(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>>;

    /// Starts a statement with one row of parameters. One without a result has no columns.
    fn query(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>>;

    /// Reads on, without holding the whole result in memory.
    fn fetch(&mut self, wish: &Wish) -> Result<Step>;

    /// Follows each `query` that succeeded, whether its result ended, failed or is given up.
    fn close(&mut self) -> Result<()>;

    /// Runs the statement once for each row of parameters, and counts the rows that it changed.
    fn execute(&mut self, statement: &Statement, parameters: &Buffer) -> Result<u64>;

    /// Inserts rows the fastest way there is. The names are as `table` gave them.
    fn load(&mut self, table: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        self.execute(&self.dialect().insert(table, columns), rows).map(drop)
    }

    fn begin(&mut self) -> Result<()>;

    /// Fails if `commit` is bound to: the session is lost, or a deferred constraint is broken.
    fn check(&mut self) -> Result<()>;

    fn commit(&mut self) -> Result<()>;

    fn rollback(&mut self) -> Result<()>;

    /// `name` needs no quotes.
    fn savepoint(&mut self, name: &str) -> Result<()> {
        run(self, format!("SAVEPOINT {name}"))
    }

    /// Forgets the latest savepoint, and keeps what was done since.
    fn release(&mut self, name: &str) -> Result<()> {
        run(self, format!("RELEASE SAVEPOINT {name}"))
    }

    /// Undoes what was done since the latest savepoint, and forgets it. Fails if the transaction is gone.
    fn rollback_to(&mut self, name: &str) -> Result<()> {
        run(self, format!("ROLLBACK TO SAVEPOINT {name}"))?;
        self.release(name)
    }

    /// What another session's `blocks` knows this one by, if the database can tell.
    fn session_id(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether that session is waiting for a lock that this one holds.
    fn blocks(&mut self, _session_id: &str) -> Result<bool> {
        Ok(false)
    }

    /// Where watermarks and the marks of commits are kept. It is made when first needed.
    fn state_table(&self) -> TableName {
        TableName::from_parts(["penstock_state"])
    }
}

fn run(driver: &mut (impl Driver + ?Sized), sql: String) -> Result<()> {
    driver.execute(&Statement::new(Effect::Writes, sql), &Buffer::new(1, Vec::new())).map(drop)
}
