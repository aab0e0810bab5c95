//! XPath 1.0, with the functions and patterns that XSLT adds.
//!
//! `uppsala` takes no variables or functions from outside. `xmloxide` takes no functions, and cannot read
//! `2 * count(a)`. Neither can be cancelled.

mod evaluate;
mod expr;
mod functions;
mod parse;
mod pattern;
mod query;
mod value;

pub use evaluate::{Context, Environment, Evaluator, Meter};
pub use expr::{Expr, Names, Test, Variable, expand};
pub use parse::compile;
pub use pattern::{Pattern, PatternCache};
use penstock_sdk::Error;
pub use query::Queries;
pub use value::{Value, number_text, round};

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("xml.xpath", message)
}
