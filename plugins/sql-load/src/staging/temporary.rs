//! A temporary table with some of the target's columns, in their types.

use std::sync::atomic::{AtomicU32, Ordering};

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, SqlColumn, TableName};

use super::{Session, Target};

/// A row's place in its run.
pub const ROW: &str = "penstock_row";
/// Which statements a row is for.
pub const STEP: &str = "penstock_step";

/// PostgreSQL keeps reading deleted rows until the transaction ends, but TRUNCATE makes new files each time.
const MAX_DEAD_ROWS: usize = 2000;

/// It is made when it is first needed, also after it was dropped.
pub struct Temporary {
    session: Session,
    table: TableName,
    quoted: String,
    create: String,
    columns: Vec<String>,
    exists: bool,
    /// At most this many rows were added since the table was last new.
    added: usize,
}

impl Temporary {
    pub fn new(session: &Session, host: &Host, target: &Target, columns: &[&SqlColumn]) -> Result<Self> {
        // Sandboxed nodes share a session and not this counter, but they start one after another.
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("penstock_{:x}_{}", host.now()?.ticks, MADE.fetch_add(1, Ordering::Relaxed));
        let dialect = session.dialect;
        let table = TableName::from_parts(match dialect {
            Dialect::SqlServer => vec![format!("#{name}")],
            Dialect::Oracle => vec![format!("ORA$PTT_{name}")],
            Dialect::Db2 => vec!["SESSION".into(), name],
            _ => vec![name],
        });
        let quoted = dialect.quote_table(&table);
        // These two are written without quotes, and such a name is folded.
        let own = [ROW, STEP].map(|name| match dialect {
            Dialect::Oracle | Dialect::Db2 | Dialect::Standard => name.to_uppercase(),
            _ => name.into(),
        });
        Ok(Self {
            create: definition(dialect, &quoted, &target.name, columns),
            columns: columns.iter().map(|column| column.name.clone()).chain(own).collect(),
            session: session.clone(),
            table,
            quoted,
            exists: false,
            added: 0,
        })
    }

    /// In quotes.
    pub fn name(&self) -> &str {
        &self.quoted
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Leaves the table there and empty, to take up to this many rows.
    pub fn clear_for(&mut self, rows: usize) -> Result<()> {
        if !self.exists {
            self.session.run(&self.create)?;
            (self.exists, self.added) = (true, 0);
        } else if self.added > MAX_DEAD_ROWS && matches!(self.session.dialect, Dialect::Postgres | Dialect::SqlServer) {
            self.session.run(&format!("TRUNCATE TABLE {}", self.quoted))?;
            self.added = 0;
        } else {
            self.session.run(&format!("DELETE FROM {}", self.quoted))?;
        }
        self.added += rows;
        Ok(())
    }

    pub fn replace(&mut self, rows: &Buffer, steps: &[i32]) -> Result<()> {
        self.clear_for(rows.rows())?;
        let mut columns = rows.columns().to_vec();
        columns.push(Column::from_vec(DataType::Int64, (0..rows.rows() as i64).collect()));
        columns.push(Column::from_vec(DataType::Int32, steps.to_vec()));
        self.session.database.load(&self.table, &self.columns, &Buffer::new(rows.rows(), columns))
    }

    pub fn drop_table(&mut self) -> Result<()> {
        if std::mem::take(&mut self.exists) {
            // Without the word, MySQL would commit.
            let kind = if self.session.dialect == Dialect::MySql { "TEMPORARY TABLE" } else { "TABLE" };
            self.session.run(&format!("DROP {kind} {}", self.quoted))?;
        }
        Ok(())
    }
}

fn definition(dialect: Dialect, name: &str, target: &str, columns: &[&SqlColumn]) -> String {
    let each = |show: &dyn Fn(String, &SqlColumn) -> String| {
        columns.iter().map(|column| show(dialect.quote(&column.name), column)).collect::<Vec<_>>().join(", ")
    };
    let (long, short) = match dialect {
        Dialect::MySql => ("SIGNED".into(), "SIGNED".into()),
        _ => (dialect.type_name(DataType::Int64), dialect.type_name(DataType::Int32)),
    };
    let copied = each(&|name, _| format!("t.{name}"));
    let list = format!("{copied}, CAST(0 AS {long}) AS {ROW}, CAST(0 AS {short}) AS {STEP}");
    // The outer join sheds NOT NULL and identity, which some databases would copy.
    let from = format!("FROM {target} o LEFT JOIN {target} t ON 1 = 0 WHERE 1 = 0");
    match dialect {
        Dialect::Sqlite => {
            // Outside a strict table, ANY would turn text into numbers.
            let declared = each(&|name, column| match column.declared.as_str() {
                any if any.is_empty() || any.eq_ignore_ascii_case("any") => name,
                declared => format!("{name} {}", dialect.quote(declared)),
            });
            format!("CREATE TEMPORARY TABLE {name} ({declared}, {ROW} {long}, {STEP} {short})")
        }
        Dialect::Postgres | Dialect::MySql => format!("CREATE TEMPORARY TABLE {name} AS SELECT {list} {from}"),
        Dialect::SqlServer => format!("SELECT {list} INTO {name} {from}"),
        Dialect::Oracle => {
            format!("CREATE PRIVATE TEMPORARY TABLE {name} ON COMMIT DROP DEFINITION AS SELECT {list} {from}")
        }
        Dialect::Db2 => format!(
            "DECLARE GLOBAL TEMPORARY TABLE {name} AS (SELECT {list} {from}) WITH NO DATA ON COMMIT PRESERVE ROWS"
        ),
        _ => format!("CREATE LOCAL TEMPORARY TABLE {name} AS (SELECT {list} {from}) WITH NO DATA"),
    }
}
