//! XSLT 1.0. Whatever it does not know is an error, so that no stylesheet quietly gives another result.

mod format_number;
mod instruction;
mod machine;
mod numbering;
mod output;
mod runtime;
mod sort;
mod stylesheet;
mod syntax;

use penstock_sdk::{Error, Map, Result};

pub use instruction::INSTRUCTIONS;

use crate::document::{Follow, Text};
use crate::tree::Charset;
use crate::xpath::Meter;

pub const XSLT_NAMESPACE: &str = "http://www.w3.org/1999/XSL/Transform";

fn invalid(message: impl Into<String>) -> Error {
    Error::new("xml.xslt", message)
}

fn unsupported(what: &str) -> Error {
    Error::new("xml.unsupported", format!("{what} is not supported"))
}

/// What a transformation may do besides making its result.
pub struct Surroundings<'a> {
    pub follow: Follow<'a>,
    pub inform: &'a dyn Fn(&str),
    pub meter: Meter<'a>,
}

/// The result, and the encoding that it asks for.
pub fn transform(
    stylesheet: &Text,
    document: &Text,
    parameters: &Map<String>,
    surroundings: Surroundings,
) -> Result<(String, Charset)> {
    let stylesheet = stylesheet::Stylesheet::compile(stylesheet, surroundings.follow)?;
    let runtime = runtime::Runtime::new(&stylesheet, document, parameters, surroundings)?;
    stylesheet.output.write(&machine::Machine::transform(&runtime)?)
}
