//! A transaction and its savepoints.
//!
//! ODBC begins another transaction without a word when the database has ended one, so each step makes sure that
//! this is still the same.

use penstock_sdk::sql::{self, Dialect};
use penstock_sdk::{Error, Result};

use crate::calls;
use crate::server::Server;

pub struct Transaction {
    server: Server,
    /// What the database knows it by, where it can say.
    mark: Option<String>,
    /// Each with whether anything had been changed before it.
    savepoints: Vec<(String, bool)>,
    has_changes: bool,
    is_lost: bool,
}

/// A batch that left a transaction of its own open, or doomed this one, changes the first two.
const SQL_SERVER_MARK: &str = "SELECT CONCAT(@@TRANCOUNT, ' ', XACT_STATE(), ' ', CURRENT_TRANSACTION_ID())";

fn mark(server: &Server) -> Result<Option<String>> {
    match server.dialect {
        Dialect::SqlServer => server.value(SQL_SERVER_MARK, &[]),
        Dialect::Postgres => server.value("SELECT extract(epoch FROM transaction_timestamp())::text", &[]),
        _ => Ok(None),
    }
}

fn save(name: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::SqlServer => format!("SAVE TRANSACTION {name}"),
        Dialect::Db2 => format!("SAVEPOINT {name} ON ROLLBACK RETAIN CURSORS"),
        _ => format!("SAVEPOINT {name}"),
    }
}

fn undo(name: &str, dialect: Dialect) -> String {
    match dialect {
        // That leaves the count of a batch's own transactions as it was. An inner COMMIT only lowers it.
        Dialect::SqlServer => format!("ROLLBACK TRANSACTION {name}; WHILE @@TRANCOUNT > 1 COMMIT TRANSACTION"),
        _ => format!("ROLLBACK TO SAVEPOINT {name}"),
    }
}

/// Fails if the session is lost.
pub fn ping(server: &Server) -> Result<()> {
    match server.dialect {
        Dialect::Oracle => server.run("SELECT 1 FROM DUAL"),
        Dialect::Db2 => server.run("SELECT 1 FROM SYSIBM.SYSDUMMY1"),
        Dialect::Standard if server.link.is_dead() => Err(Error::new(sql::CONNECTION, "the connection is lost")),
        Dialect::Standard => Ok(()),
        _ => server.run("SELECT 1"),
    }
}

/// MySQL and Oracle commit the open transaction at a statement that defines something.
fn commits_implicitly(sql: &str, dialect: Dialect) -> bool {
    let is_temporary = || match dialect {
        Dialect::MySql => calls::words(sql).take(4).any(|word| word == "temporary"),
        _ => calls::words(sql).take(3).any(|word| word == "private" || word == "session" || word == "ora"),
    };
    matches!(dialect, Dialect::MySql | Dialect::Oracle)
        && calls::starts_with(
            sql,
            &["create", "alter", "drop", "truncate", "rename", "grant", "revoke", "comment", "analyze", "optimize"],
        )
        && !is_temporary()
}

impl Transaction {
    pub fn begin(server: &Server) -> Result<Self> {
        let server = server.unwatched();
        server.link.set_autocommit(false)?;
        let mut transaction = Self { server, mark: None, savepoints: Vec::new(), has_changes: false, is_lost: false };
        match transaction.start() {
            Ok(()) => Ok(transaction),
            Err(error) => transaction.rollback().and(Err(error)),
        }
    }

    fn start(&mut self) -> Result<()> {
        if self.server.dialect == Dialect::SqlServer {
            // SAVE TRANSACTION does not begin an implicit transaction; reading a table does.
            self.server.run("IF @@TRANCOUNT = 0 SELECT TOP (1) 1 FROM sys.types")?;
        }
        self.mark = mark(&self.server)?;
        Ok(())
    }

    fn verify(&self) -> Result<()> {
        if self.is_lost || mark(&self.server)? != self.mark {
            let message =
                "a statement has committed, rolled back or doomed the transaction, or left one of its own open";
            return Err(Error::new(sql::FAILED, message));
        }
        Ok(())
    }

    /// Runs a statement of the user's. `work` says whether it may have changed a row.
    pub fn run<T>(&mut self, sql: &str, work: impl FnOnce() -> Result<(T, bool)>) -> Result<T> {
        if !commits_implicitly(sql, self.server.dialect) {
            let (value, has_changed) = work()?;
            self.has_changes |= has_changed;
            return Ok(value);
        }
        if self.has_changes {
            let message = "at this statement the database would commit the rows that were changed before it";
            return Err(
                Error::new(sql::FAILED, message).help("run it first, or in a task of its own outside the transaction")
            );
        }
        let outcome = work();
        // The commit took the savepoints with it, and nothing else.
        let restored =
            self.savepoints.iter().try_for_each(|(name, _)| self.server.run(&save(name, self.server.dialect)));
        outcome.and_then(|(value, _)| restored.map(|()| value))
    }

    pub fn savepoint(&mut self, name: &str) -> Result<()> {
        self.server.run(&save(name, self.server.dialect))?;
        self.savepoints.push((name.into(), self.has_changes));
        Ok(())
    }

    pub fn release(&mut self, name: &str) -> Result<()> {
        self.savepoints.pop();
        let released = match self.server.dialect {
            // These have no release: a later savepoint of the same name takes its place.
            Dialect::SqlServer | Dialect::Oracle => self.verify(),
            _ => self.server.run(&format!("RELEASE SAVEPOINT {name}")),
        };
        released.inspect_err(|_| self.is_lost = true)
    }

    pub fn rollback_to(&mut self, name: &str) -> Result<()> {
        self.has_changes = self.savepoints.last().is_none_or(|(_, had_changes)| *had_changes);
        self.is_lost |= self.server.run(&undo(name, self.server.dialect)).is_err();
        if self.is_lost {
            self.savepoints.pop();
            return Err(Error::new(sql::FAILED, "the database has ended the transaction"));
        }
        self.release(name)
    }

    pub fn check(&self) -> Result<()> {
        self.verify()?;
        match self.server.dialect {
            Dialect::Postgres | Dialect::Oracle => {
                self.server.run("SAVEPOINT penstock_check")?;
                let checked = self.server.run("SET CONSTRAINTS ALL IMMEDIATE");
                checked.and(self.server.run("ROLLBACK TO SAVEPOINT penstock_check"))
            }
            _ => ping(&self.server),
        }
    }

    pub fn commit(&self) -> Result<()> {
        self.verify()?;
        self.server.link.end_transaction(true)?;
        // The rows are committed whatever happens now, and a lost session shows at its next use.
        self.server.link.set_autocommit(true).ok();
        Ok(())
    }

    pub fn rollback(&self) -> Result<()> {
        self.server.link.end_transaction(false)?;
        self.server.link.set_autocommit(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_commit_on_mysql_and_oracle_unless_temporary() {
        assert!(commits_implicitly("/* */ TRUNCATE TABLE t", Dialect::MySql));
        assert!(commits_implicitly("create global temporary table t (a int)", Dialect::Oracle));
        assert!(!commits_implicitly("drop temporary table t", Dialect::MySql));
        assert!(!commits_implicitly("create private temporary table ora$ptt_t (a int)", Dialect::Oracle));
        assert!(!commits_implicitly("drop table ora$ptt_t", Dialect::Oracle));
        assert!(!commits_implicitly("drop table t", Dialect::SqlServer));
    }
}
