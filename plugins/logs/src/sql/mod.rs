//! `sql-log`: entries as rows of a table, kept for as long as the database cannot take them.

mod table;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Sieve, TableName};
use penstock_sdk::{ConnectionName, LogEntry};

use self::table::LogTable;

const MOST_KEPT_BYTES: usize = 32 << 20;
/// After a failure, so that a database that is away is not called for every entry.
const PAUSE_TICKS: i64 = 20_000_000;

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// The table, which is made if it is missing. The default is `sysssislog`.
    table: Option<TableName>,
}

pub struct SqlLog {
    host: Host,
    database: Database,
    name: TableName,
    /// Found at the first write: looking earlier might wait for a lock on the package's own thread.
    table: Option<LogTable>,
    kept: Vec<LogEntry>,
    kept_bytes: usize,
    /// When the last write failed.
    failed_at: Option<Timestamp>,
    refused: usize,
}

impl LogProvider for SqlLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-log", "Writes events to a table with the columns of sysssislog")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let host = plan.host().clone();
        let database = host.database(&properties.connection).map_err(|error| error.property(["connection"]))?;
        plan.writes_to(&database);
        let name = properties.table.unwrap_or_else(|| TableName::from_parts(["sysssislog"]));
        Ok(Self { host, database, name, table: None, kept: Vec::new(), kept_bytes: 0, failed_at: None, refused: 0 })
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        self.kept_bytes += entries.iter().map(size).sum::<usize>();
        self.kept.extend(entries);
        let (now, is_full) = (self.host.now()?, self.kept_bytes > MOST_KEPT_BYTES);
        if !is_full && self.failed_at.is_some_and(|at| now.ticks - at.ticks < PAUSE_TICKS) {
            return Ok(());
        }
        match self.write_kept() {
            Ok(()) => self.failed_at = None,
            Err(error) if is_full || error.code() == table::UNFIT => return Err(self.lost(&error)),
            Err(_) => self.failed_at = Some(self.host.now()?),
        }
        Ok(())
    }

    fn post_execute(&mut self, host: &Host) -> Result<()> {
        if !self.kept.is_empty() {
            self.write_kept().map_err(|error| self.lost(&error))?;
        }
        if self.refused > 1 {
            host.warn(format!("`{}` refused {} entries in all", self.name, self.refused));
        }
        Ok(())
    }
}

impl SqlLog {
    fn write_kept(&mut self) -> Result<()> {
        // After a failure it is looked for anew, as a task may have dropped or altered it.
        let table = self.table.take().map_or_else(|| LogTable::open(&self.database, &self.name), Ok)?;
        let (rows, mut done) = (table.rows(&self.kept)?, 0);
        let sifted = Sieve::new(false)
            .sift(rows.rows(), |run| table.load(&self.database, &rows.slice(run.clone())).inspect(|()| done = run.end));
        let done = match &sifted {
            Ok(_) => rows.rows(),
            Err(error) if error.code() == sql::CONNECTION => 0,
            Err(_) => done,
        };
        self.kept_bytes -= self.kept.drain(..done).map(|entry| size(&entry)).sum::<usize>();
        let refused = sifted?;
        if let Some((_, first)) = refused.first().filter(|_| self.refused == 0) {
            self.host.warn(format!("`{}` refused an entry, which is left out: {first}", self.name));
        }
        self.refused += refused.len();
        self.table = Some(table);
        Ok(())
    }

    fn lost(&self, cause: &Error) -> Error {
        let count = self.kept.len();
        let entries = if count == 1 { "1 entry".into() } else { format!("{count} entries") };
        Error::new(cause.code(), format!("{entries} could not be written to `{}`: {cause}", self.name))
    }
}

fn size(entry: &LogEntry) -> usize {
    let texts = [&entry.computer, &entry.operator, &entry.execution_id, &entry.code, &entry.message];
    let data = entry.data.iter().flat_map(|(name, value)| [name, value]);
    size_of::<LogEntry>()
        + texts.into_iter().flatten().chain(data).chain([&entry.source]).map(String::len).sum::<usize>()
}
