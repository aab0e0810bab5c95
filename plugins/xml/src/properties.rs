//! The properties of the `xml` task, and which operation takes which.

use penstock_sdk::IfExists;
use penstock_sdk::prelude::*;

use crate::diff::Ignored;
use crate::document::DocumentProperty;
use crate::xpath::{Meter, Queries};

#[properties]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Validate,
    Xpath,
    Xslt,
    Merge,
    Diff,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum XPathResult {
    /// The text of the first node, or the number, text or truth that the XPath computes.
    #[default]
    Value,
    /// The text of every node.
    Values,
    /// The XML of every node.
    Nodes,
}

#[properties]
pub struct Properties {
    /// What to do with the document.
    pub operation: Operation,
    /// The XML: a path, or `{text: …}`. The other documents are given in the same way.
    pub document: DocumentProperty,
    /// The file for the result.
    pub to: Option<FilePath>,
    /// What to do if that file exists.
    #[serde(default)]
    pub if_exists: IfExists,
    /// The variable for the result.
    pub variable: Option<String>,
    /// validate, diff: the variable that is set to whether the document is valid, or the two are equal.
    pub verdict_variable: Option<String>,
    /// validate: an XML Schema.
    pub schema: Option<DocumentProperty>,
    /// validate: a DTD.
    pub dtd: Option<DocumentProperty>,
    /// validate: checks against the DTD that the document's own DOCTYPE holds or names.
    pub doctype: Option<bool>,
    /// validate: fails if there is a problem. By default it does, unless there is a `verdict_variable`.
    pub fail_on_invalid: Option<bool>,
    /// xpath: the query. merge: the element to add to, by default the top one.
    pub xpath: Option<String>,
    /// xpath: what to give.
    pub result: Option<XPathResult>,
    /// xpath: what goes between values or nodes; a line feed by default.
    pub separator: Option<String>,
    /// xpath: fails when the XPath selects nothing.
    pub fail_if_none: Option<bool>,
    /// xpath, merge: the prefixes that the XPath uses, and their namespaces.
    #[serde(default)]
    pub namespaces: Map<String>,
    /// xpath, merge, xslt: texts that the XPath or stylesheet can use as `$name`.
    #[serde(default)]
    pub parameters: Map<String>,
    /// xslt: an XSLT 1.0 stylesheet.
    pub stylesheet: Option<DocumentProperty>,
    /// validate, xslt: the other files that a schema, DOCTYPE or stylesheet may refer to.
    #[serde(default)]
    pub references: Vec<FilePath>,
    /// merge: the document to add. diff: the document to compare with.
    pub other: Option<DocumentProperty>,
    /// diff: what may differ.
    #[serde(default)]
    pub ignore: Vec<Ignored>,
    /// diff: fails if the documents differ.
    pub fail_on_difference: Option<bool>,
}

impl Properties {
    pub fn queries<'a>(&'a self, go_on: &'a dyn Fn() -> Result<()>) -> Queries<'a> {
        Queries { namespaces: &self.namespaces, parameters: &self.parameters, meter: Meter::new(go_on) }
    }

    pub fn check(&self, plan: &mut Plan) {
        use Operation::{Diff, Merge, Validate, Xpath, Xslt};
        let operation = format!("{:?}", self.operation).to_lowercase();
        let invalid = |message: String, property| Error::new("property.invalid", message).property([property]);
        // Each property, whether it is given, the operations that take it, and those that need it.
        let uses: [(_, _, &[_], &[_]); 16] = [
            ("verdict_variable", self.verdict_variable.is_some(), &[Validate, Diff], &[]),
            ("schema", self.schema.is_some(), &[Validate], &[]),
            ("dtd", self.dtd.is_some(), &[Validate], &[]),
            ("doctype", self.doctype.is_some(), &[Validate], &[]),
            ("fail_on_invalid", self.fail_on_invalid.is_some(), &[Validate], &[]),
            ("xpath", self.xpath.is_some(), &[Xpath, Merge], &[Xpath]),
            ("result", self.result.is_some(), &[Xpath], &[]),
            ("separator", self.separator.is_some(), &[Xpath], &[]),
            ("fail_if_none", self.fail_if_none.is_some(), &[Xpath], &[]),
            ("namespaces", !self.namespaces.is_empty(), &[Xpath, Merge], &[]),
            ("parameters", !self.parameters.is_empty(), &[Xpath, Merge, Xslt], &[]),
            ("stylesheet", self.stylesheet.is_some(), &[Xslt], &[Xslt]),
            ("references", !self.references.is_empty(), &[Validate, Xslt], &[]),
            ("other", self.other.is_some(), &[Merge, Diff], &[Merge, Diff]),
            ("ignore", !self.ignore.is_empty(), &[Diff], &[]),
            ("fail_on_difference", self.fail_on_difference.is_some(), &[Diff], &[]),
        ];
        for (name, is_given, takers, needers) in uses {
            if is_given && !takers.contains(&self.operation) {
                plan.report(invalid(format!("`{name}` does not apply to the operation `{operation}`"), name));
            } else if !is_given && needers.contains(&self.operation) {
                plan.report(invalid(format!("the operation `{operation}` needs `{name}`"), "operation"));
            }
        }
        let has_effect = match self.operation {
            Validate => true,
            Diff => self.verdict_variable.is_some() || self.fail_on_difference.is_some(),
            _ => self.fail_if_none.is_some(),
        };
        if !has_effect && self.to.is_none() && self.variable.is_none() {
            plan.report(invalid("the result goes nowhere".into(), "operation").help("give `to` or `variable`"));
        }
        plan.check(self.document.0.check("document"));
        for (name, document) in
            [("schema", &self.schema), ("dtd", &self.dtd), ("stylesheet", &self.stylesheet), ("other", &self.other)]
        {
            plan.check(document.as_ref().map_or(Ok(()), |document| document.0.check(name)));
        }
        for (name, variable) in [("variable", &self.variable), ("verdict_variable", &self.verdict_variable)] {
            let found = variable.as_ref().map(|variable| plan.host().variable(variable)).transpose();
            plan.check(found.map_err(|error| error.property([name])));
        }
        plan.check(self.queries(&|| Ok(())).check(self.xpath.as_deref().unwrap_or(""), &["xpath"]));
    }
}
