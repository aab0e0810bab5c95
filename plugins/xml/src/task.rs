//! The `xml` task.

use penstock_sdk::Publish;
use penstock_sdk::prelude::*;

use crate::document::{self, DocumentProperty, Text};
use crate::properties::{Operation, Properties, XPathResult};
use crate::tree::{self, Charset, Format, Node};
use crate::validate::{self, Rules};
use crate::xpath::{self, Meter};
use crate::xslt::{self, Surroundings};
use crate::{diff, merge};

pub struct XmlTask(Properties);

impl Task for XmlTask {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xml", "Validates, queries, transforms, merges or compares XML")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        properties.check(plan);
        Ok(Self(properties))
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let job = Job { properties: &self.0, host };
        match self.0.operation {
            Operation::Validate => job.validate(),
            Operation::Xpath => job.query(),
            Operation::Xslt => job.transform(),
            Operation::Merge => job.merge(),
            Operation::Diff => job.diff(),
        }
    }
}

struct Job<'a> {
    properties: &'a Properties,
    host: &'a Host,
}

impl Job<'_> {
    fn document(&self) -> Result<Text> {
        self.properties.document.0.read(self.host, "document")
    }

    fn optional(&self, document: &Option<DocumentProperty>, name: &str) -> Result<Option<Text>> {
        document.as_ref().map(|document| document.0.read(self.host, name)).transpose()
    }

    fn other(&self) -> Result<Node> {
        self.optional(&self.properties.other, "other")?.expect("validate requires it").parse()
    }

    fn follow(&self, reference: &str, base: &str) -> Result<Text> {
        document::follow(self.host, &self.properties.references, reference, base)
    }

    fn deliver(&self, text: &str, charset: Charset, publish: Publish) -> Result<()> {
        if let Some(path) = &self.properties.to {
            let bytes = charset.encode(text)?;
            self.host.create_file(path, self.properties.if_exists, publish)?.write_bytes(bytes.into())?;
        }
        self.properties.variable.as_ref().map_or(Ok(()), |name| self.host.set_variable_text(name, text))
    }

    /// Delivers a list of findings and the verdict. Gives the start of the list, if it has any.
    fn deliver_findings(&self, findings: &[String]) -> Result<Option<String>> {
        const MOST_SHOWN: usize = 20;
        let list: String = findings.iter().flat_map(|finding| [finding, "\n"]).collect();
        self.deliver(&list, Charset::Utf8, Publish::Always)?;
        if let Some(name) = &self.properties.verdict_variable {
            self.host.set_variable(name, Column::from_values(DataType::Bool, [findings.is_empty()])?)?;
        }
        let mut shown = findings[..findings.len().min(MOST_SHOWN)].join("; ");
        if findings.len() > MOST_SHOWN {
            shown += &format!("; and {} more, which `to` or `variable` would get", findings.len() - MOST_SHOWN);
        }
        Ok((!findings.is_empty()).then_some(shown))
    }

    fn validate(&self) -> Result<()> {
        let Properties { schema, dtd, doctype, fail_on_invalid, verdict_variable, .. } = self.properties;
        let rules = Rules {
            schema: self.optional(schema, "schema")?,
            dtd: self.optional(dtd, "dtd")?,
            doctype: doctype.unwrap_or(false),
            go_on: &|| self.host.go_on(),
            follow: &|reference, base| self.follow(reference, base),
        };
        let findings = match self.document() {
            Err(error) if error.code() == "xml.encoding" => vec![error.to_string()],
            document => validate::problems(&document?, &rules)?.iter().map(ToString::to_string).collect(),
        };
        let Some(shown) = self.deliver_findings(&findings)? else { return Ok(()) };
        let message = format!("{} is not valid: {shown}", self.properties.document.0.origin("document"));
        if fail_on_invalid.unwrap_or(verdict_variable.is_none()) {
            return Err(Error::new("xml.invalid", message));
        }
        self.host.warn(message);
        Ok(())
    }

    fn search(&self, xpath: &str, fail_if_none: bool) -> Result<xpath::Value> {
        self.properties.queries(&|| self.host.go_on()).search(
            xpath,
            &self.document()?.parse()?,
            fail_if_none,
            self.host,
        )
    }

    fn query(&self) -> Result<()> {
        let Properties { xpath, result, separator, fail_if_none, .. } = self.properties;
        let value = self.search(xpath.as_deref().unwrap_or(""), fail_if_none.unwrap_or(false))?;
        let mut text = String::new();
        match (result.unwrap_or_default(), value) {
            (XPathResult::Value, value)
            | (
                XPathResult::Values,
                value @ (xpath::Value::Bool(_) | xpath::Value::Number(_) | xpath::Value::Text(_)),
            ) => {
                text += &value.text();
            }
            (result, value) => {
                for (index, node) in value.nodes().map_err(|error| error.property(["xpath"]))?.iter().enumerate() {
                    text += if index == 0 { "" } else { separator.as_deref().unwrap_or("\n") };
                    text += &if result == XPathResult::Nodes {
                        tree::write(node, &Format::default())?
                    } else {
                        node.value().into()
                    };
                    tree::check_result(text.len())?;
                }
            }
        }
        self.deliver(&text, Charset::Utf8, Publish::OnSuccess)
    }

    fn transform(&self) -> Result<()> {
        let stylesheet = self.optional(&self.properties.stylesheet, "stylesheet")?.expect("validate requires it");
        let go_on = || self.host.go_on();
        let surroundings = Surroundings {
            follow: &|reference, base| self.follow(reference, base),
            inform: &|message| self.host.inform(message),
            meter: Meter::new(&go_on),
        };
        let (text, charset) =
            xslt::transform(&stylesheet, &self.document()?, &self.properties.parameters, surroundings)?;
        self.deliver(&text, charset, Publish::OnSuccess)
    }

    fn merge(&self) -> Result<()> {
        let hits = self.search(self.properties.xpath.as_deref().unwrap_or("/*"), true)?.nodes().ok();
        let Some(parent) = hits.as_ref().and_then(|hits| hits.first()).filter(|first| first.is_element()) else {
            return Err(xpath::invalid("the XPath must select an element").property(["xpath"]));
        };
        self.deliver(&merge::merge(parent, &self.other()?)?, Charset::Utf8, Publish::OnSuccess)
    }

    fn diff(&self) -> Result<()> {
        let differences = diff::differences(&self.document()?.parse()?, &self.other()?, &self.properties.ignore);
        match self.deliver_findings(&differences)? {
            Some(shown) if self.properties.fail_on_difference == Some(true) => {
                Err(Error::new("xml.different", format!("the documents differ: {shown}")))
            }
            _ => Ok(()),
        }
    }
}
