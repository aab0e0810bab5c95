//! Empties the table, or sees that it is empty, before the first row.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Effect, Statement, Table, TableName};

use crate::staging::Session;

pub fn require_empty(database: &Database, table: &TableName) -> Result<()> {
    let session = Session::new(database)?;
    let name = session.dialect.quote_table(table);
    let first_row = match session.dialect {
        Dialect::SqlServer => format!("SELECT TOP 1 1 AS one FROM {name}"),
        Dialect::Sqlite | Dialect::Postgres | Dialect::MySql => format!("SELECT 1 AS one FROM {name} LIMIT 1"),
        _ => format!("SELECT 1 AS one FROM {name} FETCH FIRST 1 ROWS ONLY"),
    };
    if session.numbers::<1>(&first_row)?.is_empty() {
        return Ok(());
    }
    Err(Error::new("sql.not_empty", format!("`{table}` has rows already"))
        .property(["require_empty"])
        .help("choose whether to append to them, truncate the table or upsert"))
}

/// Removes every row, as part of the transaction.
pub fn truncate(database: &Database, table: &Table) -> Result<()> {
    let dialect = database.dialect()?;
    let name = dialect.quote_table(&table.name);
    let run = |text: String| database.run(&Statement::new(Effect::Writes, text)).map(drop);
    let truncated = match dialect {
        _ if table.is_view => None,
        // TRUNCATE would wait for every reader, and one may be this flow's own source.
        Dialect::Postgres => Some(
            run(format!("LOCK TABLE {name} IN ACCESS EXCLUSIVE MODE NOWAIT"))
                .and_then(|()| run(format!("TRUNCATE TABLE {name}"))),
        ),
        Dialect::SqlServer => Some(run(format!("TRUNCATE TABLE {name}"))),
        _ => None,
    };
    match truncated {
        Some(Ok(())) => Ok(()),
        Some(Err(error)) if error.code() == sql::CONNECTION => Err(error),
        // A foreign key, a reader or a missing right may bar TRUNCATE and still allow this.
        _ => run(format!("DELETE FROM {name}")),
    }
}
