//! The commands that work on databases.

mod copy;
mod metadata;
mod store;

use super::servers::Db;

/// As a command line names it.
fn address(db: &Db) -> String {
    match db.component() {
        "odbc" => format!("odbc:{}", db.url()),
        _ => db.url(),
    }
}
