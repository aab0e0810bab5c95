//! SQLite's errors, with our codes and advice.

use penstock_sdk::Error;
use penstock_sdk::sql::{CONNECTION, FAILED, NOT_FOUND, REFUSED};
use rusqlite::ErrorCode;

use crate::waiting::Waiter;

/// Errors that have no code of their own, and come from a row's values.
const OF_VALUES: [&str; 2] = ["integer overflow", "malformed JSON"];

pub fn explain(error: rusqlite::Error, waiter: &Waiter) -> Error {
    let (code, message) = match error {
        rusqlite::Error::SqliteFailure(failure, Some(message)) => (Some(failure.code), message),
        rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg),
        other => (other.sqlite_error_code(), other.to_string()),
    };
    let path = waiter.path.display();
    match code {
        Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch | ErrorCode::TooBig) => refusal(message),
        Some(ErrorCode::DatabaseBusy) if waiter.has_given_up() => locked(waiter),
        Some(ErrorCode::OperationInterrupted) => {
            waiter.host.go_on().err().unwrap_or_else(|| Error::new(FAILED, message))
        }
        Some(ErrorCode::CannotOpen) if waiter.path.parent().is_some_and(|folder| !folder.exists()) => {
            Error::new(CONNECTION, format!("cannot make the database {path}: its folder does not exist"))
                .help("make the folder first")
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::SystemIoFailure) => {
            Error::new(CONNECTION, format!("cannot use {path}: {message}"))
        }
        Some(ErrorCode::ReadOnly) => Error::new(FAILED, format!("cannot change {path}: {message}"))
            .help("SQLite needs to write to the file and to its folder"),
        _ if OF_VALUES.contains(&message.as_str()) => Error::new(REFUSED, message),
        _ if is_missing(&message) && !waiter.path.exists() => {
            Error::new(NOT_FOUND, format!("{message}; the database {path} does not exist"))
        }
        _ if is_missing(&message) => Error::new(NOT_FOUND, message),
        _ => Error::new(FAILED, message),
    }
}

pub fn locked(waiter: &Waiter) -> Error {
    waiter.host.go_on().err().unwrap_or_else(|| {
        let message = format!("the database {} is still locked after {:?}", waiter.path.display(), waiter.timeout);
        Error::new(FAILED, message).help(
            "SQLite has one writer at a time: order the tasks with `after`, end the other program's transaction, \
             or raise the connection's `lock_timeout`",
        )
    })
}

fn is_missing(message: &str) -> bool {
    ["no such table", "no such view", "no such column"].iter().any(|start| message.starts_with(start))
        || message.contains(" has no column named ")
}

/// Names the column, where the message ends in just one: `NOT NULL constraint failed: sales.id`.
fn refusal(message: String) -> Error {
    let columns = ["NOT NULL", "UNIQUE"].iter().find_map(|kind| message.strip_prefix(kind));
    let column = columns.filter(|columns| columns.matches('.').count() == 1).and_then(|column| column.split_once('.'));
    match column.map(|(_, name)| name.to_owned()) {
        Some(name) => Error::new(REFUSED, message).column(name),
        None => Error::new(REFUSED, message),
    }
}
