//! The server's errors, as the SDK's.

use penstock_sdk::Error;
use penstock_sdk::sql::{FAILED, NOT_FOUND, REFUSED};
use tokio_postgres::error::DbError;

pub enum Fault {
    /// The session lives on.
    Server(Box<DbError>),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.into_error()
    }
}

impl Fault {
    pub fn into_error(self) -> Error {
        match self {
            Self::Server(said) => error(&said, code(&said)),
            Self::Other(error) => error,
        }
    }

    /// From a statement that has seen no values yet, so that no row is to blame.
    pub fn of_statement(self) -> Error {
        match self {
            Self::Server(said) if code(&said) == REFUSED => error(&said, FAILED),
            fault => fault.into_error(),
        }
    }

    pub fn said(&self) -> Option<&DbError> {
        match self {
            Self::Server(said) => Some(said),
            Self::Other(_) => None,
        }
    }
}

fn code(said: &DbError) -> &'static str {
    match (said.code().code(), said.routine()) {
        (state, _) if ["22", "23", "44", "P0001"].iter().any(|class| state.starts_with(class)) => REFUSED,
        // A policy of row-level security.
        ("42501", Some("ExecWithCheckOptions")) => REFUSED,
        // A value that is too long for an index.
        ("54000", Some("_bt_check_third_page" | "index_form_tuple" | "index_form_tuple_context")) => REFUSED,
        ("42883", Some("op_error")) => FAILED,
        ("42P01" | "42703" | "3F000" | "42883" | "42704", _) => NOT_FOUND,
        _ => FAILED,
    }
}

fn error(said: &DbError, code: &str) -> Error {
    let mut message = said.message().to_owned();
    if let Some(detail) = said.detail() {
        message += &format!(": {}", detail.trim_end_matches('.'));
    }
    // The lines of COPY and the portal's name mean nothing to a package's author.
    let is_of_use = |place: &&str| !place.contains("COPY ") && !place.contains("portal");
    if let Some(place) = said.where_().and_then(|context| context.lines().next()).filter(is_of_use) {
        message += &format!(", in {place}");
    }
    let mut error = Error::new(code, format!("{message} (SQLSTATE {})", said.code().code()));
    if let Some(column) = said.column() {
        error = error.column(column);
    }
    match said.hint() {
        Some(hint) => error.help(hint),
        None if said.message().ends_with(": 0x00") => {
            error.help("PostgreSQL's text cannot hold NUL; remove it, or use bytea")
        }
        None => error,
    }
}
