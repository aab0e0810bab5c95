//! The calls that go straight to SQLite's C interface: `rusqlite` cannot keep a running statement between calls.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::ptr::{self, NonNull};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result, ffi};

/// A compiled statement. Keep it with its connection, and drop it first: the two are used by one thread at a time.
pub struct Prepared(NonNull<ffi::sqlite3_stmt>);

// SAFETY: SQLite's objects are tied to no thread, and a statement moves only within the session that also owns
// its connection.
unsafe impl Send for Prepared {}

impl Prepared {
    /// Compiles the first statement of `sql`, if it has any, and gives the text after it.
    pub fn first<'a>(connection: &Connection, sql: &'a str) -> Result<(Option<Self>, &'a str)> {
        let length = c_int::try_from(sql.len()).map_err(|_| failure(ffi::SQLITE_TOOBIG, None))?;
        if length == 0 {
            return Ok((None, sql));
        }
        let (mut statement, mut tail) = (ptr::null_mut(), ptr::null());
        // SAFETY: the connection is open, and SQLite reads at most `length` bytes and copies what it keeps.
        unsafe {
            let database = connection.handle();
            let code = ffi::sqlite3_prepare_v2(database, sql.as_ptr().cast(), length, &mut statement, &mut tail);
            if code != ffi::SQLITE_OK {
                return Err(failure(code, text(ffi::sqlite3_errmsg(database))));
            }
        }
        let used = tail.addr().wrapping_sub(sql.as_ptr().addr());
        Ok((NonNull::new(statement).map(Self), sql.get(used..).unwrap_or_default()))
    }

    pub fn sql(&self) -> String {
        // SAFETY: the statement is live, and owns the string.
        unsafe { text(ffi::sqlite3_sql(self.0.as_ptr())) }.unwrap_or_default()
    }

    pub fn parameters(&self) -> usize {
        // SAFETY: the statement is live.
        unsafe { ffi::sqlite3_bind_parameter_count(self.0.as_ptr()) as usize }
    }

    pub fn only_reads(&self) -> bool {
        // SAFETY: the statement is live.
        unsafe { ffi::sqlite3_stmt_readonly(self.0.as_ptr()) != 0 }
    }

    /// Each column's name and declared type. An expression has no type.
    pub fn columns(&self) -> Vec<(String, String)> {
        let statement = self.0.as_ptr();
        // SAFETY: the statement is live, and each string is copied before the next call.
        unsafe {
            let column = |index| {
                let name = text(ffi::sqlite3_column_name(statement, index)).unwrap_or_default();
                (name, text(ffi::sqlite3_column_decltype(statement, index)).unwrap_or_default())
            };
            (0..ffi::sqlite3_column_count(statement)).map(column).collect()
        }
    }

    /// Sets a parameter, counted from 0.
    #[inline]
    pub fn bind(&mut self, parameter: usize, value: ValueRef<'_>) -> Result<()> {
        let (statement, index, copy) = (self.0.as_ptr(), parameter as c_int + 1, ffi::SQLITE_TRANSIENT());
        // SAFETY: the statement is live, and SQLite checks the index and copies the bytes. A null pointer would
        // mean NULL, so empty values point at a static.
        let code = unsafe {
            let start = |bytes: &[u8]| if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() };
            match value {
                ValueRef::Null => ffi::sqlite3_bind_null(statement, index),
                ValueRef::Integer(number) => ffi::sqlite3_bind_int64(statement, index, number),
                ValueRef::Real(number) => ffi::sqlite3_bind_double(statement, index, number),
                ValueRef::Text(bytes) => {
                    let (length, encoding) = (bytes.len() as u64, ffi::SQLITE_UTF8 as u8);
                    ffi::sqlite3_bind_text64(statement, index, start(bytes), length, copy, encoding)
                }
                ValueRef::Blob(bytes) => {
                    ffi::sqlite3_bind_blob64(statement, index, start(bytes).cast(), bytes.len() as u64, copy)
                }
            }
        };
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(failure(code, None)) }
    }

    /// Runs on to the next row. At the end, and after an error, the statement is ready to start again.
    #[inline]
    pub fn step(&mut self) -> Result<bool> {
        let statement = self.0.as_ptr();
        // SAFETY: the statement is live, and SQLite does not close a connection that still has one.
        unsafe {
            let result = match ffi::sqlite3_step(statement) {
                ffi::SQLITE_ROW => return Ok(true),
                ffi::SQLITE_DONE => Ok(false),
                code => Err(failure(code, text(ffi::sqlite3_errmsg(ffi::sqlite3_db_handle(statement))))),
            };
            ffi::sqlite3_reset(statement);
            result
        }
    }

    /// A value of the current row.
    #[inline]
    pub fn value(&mut self, column: usize) -> Result<ValueRef<'_>> {
        // SAFETY: the statement is live, and SQLite gives NULL for a column that it does not have. The bytes stay
        // until the next call on the statement, which the borrow rules out.
        unsafe {
            let value = ffi::sqlite3_column_value(self.0.as_ptr(), column as c_int);
            let bytes = |start: *const u8| match ffi::sqlite3_value_bytes(value) as usize {
                0 => Ok(&[][..]),
                _ if start.is_null() => Err(failure(ffi::SQLITE_NOMEM, None)),
                length => Ok(std::slice::from_raw_parts(start, length)),
            };
            Ok(match ffi::sqlite3_value_type(value) {
                ffi::SQLITE_INTEGER => ValueRef::Integer(ffi::sqlite3_value_int64(value)),
                ffi::SQLITE_FLOAT => ValueRef::Real(ffi::sqlite3_value_double(value)),
                ffi::SQLITE_TEXT => ValueRef::Text(bytes(ffi::sqlite3_value_text(value))?),
                ffi::SQLITE_BLOB => ValueRef::Blob(bytes(ffi::sqlite3_value_blob(value).cast())?),
                _ => ValueRef::Null,
            })
        }
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        // SAFETY: the statement is live, and is not used again.
        unsafe { ffi::sqlite3_finalize(self.0.as_ptr()) };
    }
}

/// Whether the file that the connection has open was since removed or replaced.
pub fn has_moved(connection: &Connection) -> bool {
    let (mut moved, operation): (c_int, _) = (0, ffi::SQLITE_FCNTL_HAS_MOVED);
    // SAFETY: the connection is open, and this operation writes one `int`.
    unsafe { ffi::sqlite3_file_control(connection.handle(), c"main".as_ptr(), operation, (&raw mut moved).cast()) };
    moved != 0
}

/// Whether a deferred foreign key would fail a commit.
pub fn has_broken_keys(connection: &Connection) -> bool {
    let (mut broken, mut highest) = (0, 0);
    // SAFETY: the connection is open, and the call writes the two `int`s.
    unsafe {
        ffi::sqlite3_db_status(connection.handle(), ffi::SQLITE_DBSTATUS_DEFERRED_FKS, &mut broken, &mut highest, 0)
    };
    broken != 0
}

#[cold]
fn failure(code: c_int, message: Option<String>) -> Error {
    Error::SqliteFailure(ffi::Error::new(code), message)
}

/// # Safety
/// `start` is null, or points at a string that ends in NUL.
unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}
