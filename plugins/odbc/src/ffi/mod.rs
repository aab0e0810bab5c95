//! The part of ODBC's C interface that the connection needs, behind safe types.
//!
//! The driver manager is loaded when it is first needed, so that the command starts without one.

#![allow(unsafe_code)]

mod api;
mod cells;
mod command;
mod handle;
mod link;
mod result;
mod watch;

pub use cells::{Carrier, Cell, Cells};
pub use command::{Catalog, Command, Parameter};
pub use link::Link;
pub use result::Described;
pub use watch::Watch;

/// The types that a driver describes columns with, and that parameters are given.
pub mod sql_type {
    pub const CHAR: i16 = 1;
    pub const NUMERIC: i16 = 2;
    pub const DECIMAL: i16 = 3;
    pub const INTEGER: i16 = 4;
    pub const SMALLINT: i16 = 5;
    pub const FLOAT: i16 = 6;
    pub const REAL: i16 = 7;
    pub const DOUBLE: i16 = 8;
    pub const VARCHAR: i16 = 12;
    pub const DATE: i16 = 91;
    pub const TIME: i16 = 92;
    pub const TIMESTAMP: i16 = 93;
    pub const LONG_VARCHAR: i16 = -1;
    pub const BINARY: i16 = -2;
    pub const VARBINARY: i16 = -3;
    pub const LONG_VARBINARY: i16 = -4;
    pub const BIGINT: i16 = -5;
    pub const TINYINT: i16 = -6;
    pub const BIT: i16 = -7;
    pub const WCHAR: i16 = -8;
    pub const WVARCHAR: i16 = -9;
    pub const LONG_WVARCHAR: i16 = -10;
    pub const GUID: i16 = -11;
    pub const SQL_SERVER_UDT: i16 = -151;
    pub const SQL_SERVER_XML: i16 = -152;
    pub const SQL_SERVER_TIME: i16 = -154;
    pub const SQL_SERVER_DATETIMEOFFSET: i16 = -155;
    pub const DB2_BOOLEAN: i16 = 16;
    pub const DB2_BLOB: i16 = -98;
    pub const DB2_CLOB: i16 = -99;
    pub const DB2_DECFLOAT: i16 = -360;
}

/// UTF-16 with a NUL after it, since some drivers look for one whatever length they are told.
fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// The text before the first NUL.
fn narrow(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}

/// In place of a length: the text ends at its NUL.
const TO_NUL: i16 = -3;
