//! Runs a statement for each row of parameters.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect};

use crate::calls::{self, Call};
use crate::parameters::{encode_all, next_rows};
use crate::server::{Server, drain};

/// Counts the rows that it changed.
pub fn execute(server: &Server, call: &Call, values: &Buffer) -> Result<u64> {
    let mut command = server.command()?;
    // On SQL Server, a temporary table that a prepared statement makes is gone when it ends.
    let is_prepared = values.rows() > 1 && !call.places.is_empty();
    let in_arrays = is_prepared && command.takes_arrays();
    if is_prepared {
        command.prepare(&call.sql)?;
    }
    let returns_changes =
        server.dialect == Dialect::Postgres && calls::starts_with(&call.sql, &["insert", "update", "delete", "merge"]);
    let (mut changed, mut start) = (0, 0);
    while start < values.rows() {
        let rows = if in_arrays { next_rows(values, start) } else { start..start + 1 };
        command.bind(encode_all(call, values, rows.clone(), server.dialect)?)?;
        let started = if is_prepared { command.execute() } else { command.execute_directly(&call.sql) };
        let outcome = started.and_then(|()| drain(&mut command, returns_changes));
        changed += match (outcome, command.failed_row().or((rows.len() == 1).then_some(0))) {
            (Err(error), Some(row)) if error.code() == sql::REFUSED => return Err(error.line((start + row) as u64)),
            // Some drivers call it a success when only some of the rows failed.
            (Ok(_), Some(row)) if command.failed_row().is_some() => {
                return Err(Error::new(sql::REFUSED, "the database refused the row").line((start + row) as u64));
            }
            (outcome, _) => outcome?,
        };
        start = rows.end;
    }
    Ok(changed)
}
