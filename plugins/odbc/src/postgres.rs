//! Gets round two habits of psqlODBC: it holds a whole result in memory, and it rewrites dates, so that `infinity`
//! and 44 BC would arrive as ordinary ones.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::Dialect;

use crate::calls;
use crate::ffi::{Carrier, Command};
use crate::reader::{Reader, Wish};
use crate::server::Server;
use crate::types::Reading;

const CURSOR: &str = "penstock_rows";
const FIRST_PAGE_ROWS: usize = 16;
const PAGE_BYTES: usize = 4 << 20;

/// Whether it can stand in a `WITH`.
pub fn can_wrap(sql: &str) -> bool {
    calls::starts_with(sql, &["select", "values", "table", "insert", "update", "delete"])
        || (calls::starts_with(sql, &["with"]) && calls::is_query(sql, Dialect::Postgres))
}

/// The statement to run in place of this one and, if that declares a cursor, its pages.
pub fn wrap(server: &Server, sql: &str, readings: &[Reading], in_transaction: bool) -> Result<(String, Option<Pages>)> {
    if readings.is_empty() {
        return Ok((sql.into(), None));
    }
    let spelled = |(index, reading): (usize, &Reading)| match reading.carrier {
        Carrier::Narrow if reading.column.declared == "money" => format!("c{index}::numeric::text"),
        Carrier::Narrow => format!("c{index}::text"),
        _ => format!("c{index}"),
    };
    let names: Vec<String> = (0..readings.len()).map(|index| format!("c{index}")).collect();
    let values: Vec<String> = readings.iter().enumerate().map(spelled).collect();
    let inner = sql.trim_end().trim_end_matches(';');
    let wrapped =
        format!("WITH {CURSOR} ({}) AS ({inner}\n) SELECT {} FROM {CURSOR}", names.join(", "), values.join(", "));
    if !calls::is_query(sql, Dialect::Postgres) {
        return Ok((wrapped, None));
    }
    if !in_transaction {
        server.link.set_autocommit(false)?;
    }
    let pages = Pages {
        server: server.clone(),
        page: None,
        rows: FIRST_PAGE_ROWS,
        has_transaction: !in_transaction,
        has_failed: false,
    };
    Ok((format!("DECLARE {CURSOR} NO SCROLL CURSOR FOR {wrapped}"), Some(pages)))
}

/// An open cursor.
pub struct Pages {
    server: Server,
    page: Option<(Command, Reader)>,
    /// How many to ask for next.
    rows: usize,
    /// A transaction was begun for the cursor alone.
    has_transaction: bool,
    has_failed: bool,
}

impl Pages {
    pub fn next(&mut self, readings: &[Reading], wish: &Wish<'_>) -> Result<Option<Buffer>> {
        self.has_failed = true;
        let mut rows = self.page.as_mut().map_or(Ok(None), |(command, reader)| reader.next(command, wish))?;
        if rows.is_none() {
            self.page = None;
            let mut command = self.server.command()?;
            command.execute_directly(&format!("FETCH {} FROM {CURSOR}", self.rows))?;
            let reader = Reader::start(&mut command, readings, wish)?;
            let (command, reader) = self.page.insert((command, reader));
            rows = reader.next(command, wish)?;
        }
        if let Some(rows) = &rows {
            let row_bytes = rows.size() / rows.rows() + 32 * readings.len();
            self.rows = (PAGE_BYTES / row_bytes).clamp(1, 16 * self.rows);
        }
        self.has_failed = false;
        Ok(rows)
    }

    pub fn close(mut self, runs_to_end: bool) -> Result<()> {
        if self.has_failed {
            return Ok(());
        }
        if runs_to_end {
            self.server.run(&format!("MOVE ALL IN {CURSOR}"))?;
        }
        let server = self.server.unwatched();
        server.run(&format!("CLOSE {CURSOR}"))?;
        if self.has_transaction {
            server.link.end_transaction(true)?;
            self.has_transaction = false;
            server.link.set_autocommit(true)?;
        }
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.has_transaction && self.server.link.end_transaction(false).is_ok() {
            self.server.link.set_autocommit(true).ok();
        }
    }
}
