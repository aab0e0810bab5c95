//! XPath 1.0, with the functions and patterns that XSLT adds.
//!
//! `xmloxide` reads the syntax. Evaluation is done here, because no library's evaluator takes functions
//! of ours, resolves namespaces strictly and can be cancelled.

mod compile;
mod evaluate;
mod functions;
mod pattern;
mod query;
mod value;

pub use compile::{Expr, Names, Test, Variable, compile, expand};
pub use evaluate::{Context, Environment, Evaluator, Meter};
pub use pattern::{Pattern, PatternCache};
use penstock_sdk::Error;
pub use query::Queries;
pub use value::{Value, number_text, round};

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("xml.xpath", message)
}
