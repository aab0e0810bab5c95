//! XML Schema 1.0. `uppsala` checks values against built-in types and facets. The structure is checked
//! here: the library misjudges nested repetitions, skips unions, and would read included files itself.

mod check;
mod content;
mod identity;
mod schema;
mod simple;
mod sources;

pub use check::problems;
use penstock_sdk::Error;
pub use schema::Schema;

/// A namespace and a local name.
type FullName = (String, String);

fn invalid(message: impl Into<String>) -> Error {
    Error::new("xml.schema", message)
}

fn unsupported(what: &str) -> Error {
    Error::new("xml.unsupported", format!("{what} is not supported"))
}
