//! Sees that the table is empty before the first row.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Dialect, TableName};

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
