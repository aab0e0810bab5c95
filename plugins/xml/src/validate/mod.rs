//! Finds what is wrong with a document.

mod dtd;
mod xsd;

use std::fmt;

use penstock_sdk::Result;

use crate::document::{Follow, Text};
use crate::xpath::Meter;

pub struct Problem {
    pub line: Option<u64>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        f.write_str(&self.message)
    }
}

/// What to hold a document against, besides the rules of XML.
pub struct Rules<'a> {
    pub schema: Option<Text>,
    pub dtd: Option<Text>,
    /// Use the DTD that the document's DOCTYPE holds or names.
    pub doctype: bool,
    pub follow: Follow<'a>,
    pub go_on: &'a dyn Fn() -> Result<()>,
}

/// An error means that there is no verdict: the rules are unusable, or the document is past a limit.
pub fn problems(document: &Text, rules: &Rules) -> Result<Vec<Problem>> {
    let schema = rules.schema.as_ref().map(|schema| xsd::Schema::compile(schema, rules.follow)).transpose()?;
    let root = match document.parse() {
        Err(error) if error.code() == "xml.malformed" => {
            let line = crate::tree::first_fault_line(&document.text);
            return Ok(vec![Problem { line, message: error.to_string() }]);
        }
        parsed => parsed?,
    };
    let mut problems = if rules.doctype || rules.dtd.is_some() { dtd::problems(&root, rules)? } else { Vec::new() };
    if let Some(schema) = schema {
        problems.extend(xsd::problems(&root, &schema, Meter::new(rules.go_on))?);
    }
    problems.sort_by_key(|problem| problem.line);
    Ok(problems)
}
