//! The XML task.

use super::task;
use crate::convert::{Converter, Outcome, Value, stop};
use crate::doc::{Doc, Map, map, when};
use crate::xml::Element;

/// The bits of `DiffOptions`.
const IGNORED: [(i64, &str); 6] = [
    (1, "child_order"),
    (2, "comments"),
    (4, "processing_instructions"),
    (8, "whitespace"),
    (16, "namespaces"),
    (32, "prefixes"),
];

impl Converter<'_> {
    pub(in crate::convert) fn xml_document(&mut self, source_type: &str, source: &Value) -> Outcome<Doc> {
        let document = self.text_or_file(source_type, source, ["text", "file"])?;
        Ok(document.get("file").cloned().unwrap_or(document.into()))
    }

    pub(super) fn xml_task(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let [source, second] = ["Source", "SecondOperand"].map(|name| self.value(element, name, data.str(name)));
        let (document, second_type) =
            (self.xml_document(data.str("SourceType"), &source)?, data.str("SecondOperandType"));
        let operation = data.get("OperationType").unwrap_or("Diff").to_lowercase();
        let with = match &*operation {
            "validate" => map! {
                if data.str("ValidationType") == "XSD" { "schema" } else { "dtd" } => (!second.is_empty()).then(|| self.xml_document(second_type, &second)).transpose()?,
                "doctype" => when(second.is_empty()),
                "fail_on_invalid" => data.flag("FailOpOnValidationFail"),
            },
            "xslt" => map! {"stylesheet" => self.xml_document(second_type, &second)?},
            "xpath" => {
                let result = match data.str("XPathOperation") {
                    "Evaluation" => "value",
                    "Values" => "values",
                    _ => "nodes",
                };
                let query = self.text_or_file(second_type, &second, ["xpath", "file"])?;
                let Some(query) = query.get("xpath") else {
                    return stop("its XPath is in a file, and must be written in the package here");
                };
                map! {"xpath" => query.clone(), "result" => result, "separator" => (result == "values").then_some("\r\n")}
            }
            "merge" => {
                let place = Some(data.str("XPathStringSource")).filter(|place| !place.is_empty());
                let place =
                    place.map(|place| self.direct_or_variable(data.str("XPathStringSourceType"), place)).transpose()?;
                map! {"other" => self.xml_document(second_type, &second)?, "xpath" => place}
            }
            "diff" if !data.flag("SaveDiffGram") => {
                let options = data.number("DiffOptions").unwrap_or(0);
                let ignored: Vec<&str> =
                    IGNORED.iter().filter(|(bit, _)| options & bit != 0).map(|(_, name)| *name).collect();
                let other = self.xml_document(second_type, &second)?;
                map! {"other" => other, "ignore" => (!ignored.is_empty()).then_some(ignored), "fail_on_difference" => when(data.flag("FailOpOnDifference"))}
            }
            _ => return stop("diffgrams are neither written nor applied here; use `xslt`, or the report of `diff`"),
        };
        let gives_verdict = ["validate", "diff"].contains(&&*operation);
        let result = match data.str("DestinationType") {
            _ if !data.flag("SaveOperationResult") => Map::default(),
            "Variable" => {
                map! {if gives_verdict { "verdict_variable" } else { "variable" } => self.variable_name(data.str("Destination"))}
            }
            _ => {
                if gives_verdict {
                    self.look("XML result", "the file gets a report, where SSIS writes True or False");
                }
                map! {"to" => self.file(data.str("Destination"))?, "if_exists" => (!data.flag("OverwriteDestination")).then_some("fail")}
            }
        };
        task("xml", map! {"operation" => operation, "document" => document}.and(with).and(result))
    }
}
