//! An open database, on which statements are compiled and run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{CONNECTION, FAILED, Statement};
use rusqlite::config::DbConfig;
use rusqlite::{OpenFlags, Params};

use crate::errors;
use crate::prepared::{self, Prepared};
use crate::waiting::Waiter;

/// Negative means KiB.
const CACHE_SIZE: &str = "PRAGMA cache_size = -16384";

/// Each schema's name and file.
pub type Attached = Vec<(String, PathBuf)>;

pub struct Link {
    pub connection: rusqlite::Connection,
    pub waiter: Arc<Waiter>,
    attached: Attached,
    /// The files that do not exist. An empty database in memory answers for each.
    missing: Vec<PathBuf>,
}

impl Link {
    pub fn open(waiter: Arc<Waiter>, attached: Attached, creates: bool) -> Result<Self> {
        let files = attached.iter().map(|(_, file)| file).chain([&waiter.path]);
        let missing: Vec<_> = files.filter(|file| !creates && !file.try_exists().unwrap_or(true)).cloned().collect();
        let is_stand_in = missing.contains(&waiter.path);
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let open = || {
            let mut connection = match is_stand_in {
                true => rusqlite::Connection::open_in_memory_with_flags(flags)?,
                false => rusqlite::Connection::open_with_flags(&waiter.path, flags)?,
            };
            waiter.watch(&mut connection)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, true)?;
            // Otherwise a misspelt name in double quotes is read as a string.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
            for (schema, file) in &attached {
                let file = if missing.contains(file) { Path::new(":memory:") } else { file };
                connection.execute("ATTACH ? AS ?", (file.to_string_lossy(), schema))?;
            }
            connection.execute_batch(CACHE_SIZE).map(|()| connection)
        };
        let connection = open().map_err(|error: rusqlite::Error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::CannotOpen) if waiter.path.parent().is_some_and(|folder| folder.exists()) => {
                Error::new(CONNECTION, format!("cannot open the database {}", waiter.path.display()))
                    .help("the path must name a file that this user may read or make")
            }
            _ => errors::explain(error, &waiter),
        })?;
        Ok(Self { connection, waiter, attached, missing })
    }

    /// Opens the file anew if it is to be made, or has been made, removed or replaced since it was last used.
    pub fn refresh(&mut self, creates: bool) -> Result<()> {
        let has_moved = || {
            !self.missing.contains(&self.waiter.path)
                && self.connection.is_autocommit()
                && prepared::has_moved(&self.connection)
        };
        let is_stale = self.missing.iter().any(|file| creates || file.exists()) || has_moved();
        if is_stale {
            *self = Self::open(self.waiter.clone(), self.attached.clone(), creates)?;
        }
        Ok(())
    }

    pub fn explain(&self, error: rusqlite::Error) -> Error {
        errors::explain(error, &self.waiter)
    }

    pub fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(|error| self.explain(error))
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows =
            || self.connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>();
        rows().map_err(|error| self.explain(error))
    }

    /// `None` for text that is all comments.
    pub fn prepare(&self, statement: &Statement) -> Result<Option<Prepared>> {
        let sql = statement.render(|_| "?".into());
        if sql.contains('\0') {
            return Err(Error::new(FAILED, "the SQL holds a NUL character").help("pass such text as a parameter"));
        }
        let (prepared, rest) = Prepared::first(&self.connection, &sql).map_err(|error| self.explain(error))?;
        if !matches!(Prepared::first(&self.connection, rest), Ok((None, _))) {
            return Err(Error::new(FAILED, "only one statement can stand here"));
        }
        // SQLite would take NULL for a parameter that has no value.
        let (places, given) = (prepared.as_ref().map_or(0, Prepared::parameters), statement.parameters());
        if places != given {
            return Err(Error::new(FAILED, format!("the statement has {places} parameters and values for {given}"))
                .help("give each `?`, `:name` and `@name` a value under `parameters`"));
        }
        Ok(prepared)
    }

    /// Runs on to the next row, if there is one.
    #[inline]
    pub fn step(&self, prepared: &mut Prepared) -> Result<bool> {
        let has_row = prepared.step().map_err(|error| self.explain(error))?;
        if self.waiter.has_given_up() { Err(errors::locked(&self.waiter)) } else { Ok(has_row) }
    }
}
