//! The Slowly Changing Dimension transform, which only sorts rows into kinds. The nodes after it do the writing.

use super::step::Step;
use crate::convert::{Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::expression::column;

const KEY: i64 = 1;
/// The start of each output's name, and the `ColumnType` whose change leads there; in the order that they are tried.
const CHANGES: [(&str, i64); 3] = [("Fixed", 4), ("Historical", 3), ("Changing", 2)];

impl Step<'_, '_> {
    pub(super) fn changing_dimension(&mut self) -> Outcome<()> {
        let ((input, before), connection, component) = (self.input()?, self.database()?, self.component);
        let (mut stream, mut reference, mut keys, mut added) =
            (before.clone(), Map::default(), Map::default(), Vec::new());
        // Each `ColumnType`, with a column's name here, in the dimension, and here for the dimension's value.
        let mut compared: Vec<(i64, String, &str, String)> = Vec::new();
        for element in input.all("inputColumn") {
            let (own, kind) = (before.of(element)?, element.number("ColumnType").unwrap_or(0));
            let Some(theirs) = super::step::external(input, element) else { continue };
            reference.set(theirs.name(), crate::types::Type::of(theirs).written());
            if kind == KEY {
                keys.set(&own.name, theirs.name());
            }
            let old = stream.add_hidden(&format!("{} in dimension", own.name));
            added.push((old.clone(), theirs.name().to_owned()));
            compared.push((kind, own.name.clone(), theirs.name(), old));
        }
        let stored = component.str("SqlCommand");
        let (Some(end), Some((.., key))) =
            (stored.to_ascii_uppercase().rfind(" WHERE "), compared.iter().find(|own| own.0 == KEY))
        else {
            return stop("it has no business key, or its query is not the wizard's; use `slowly-changing-dimension`");
        };
        let mut cases = vec![("New", format!("ISNULL({})", column(key)))];
        let indicator = component.str("InferredMemberIndicator").trim_matches(['[', ']']);
        if component.flag("EnableInferredMember") && !indicator.is_empty() {
            let old = stream.add_hidden("is inferred");
            reference.set(indicator, "bool");
            cases.push(("Inferred", format!("REPLACENULL({}, FALSE)", column(&old))));
            added.push((old, indicator.into()));
        }
        for (name, kind) in CHANGES {
            let differs = |(_, new, _, old): &(i64, String, &str, String)| {
                format!(
                    "REPLACENULL({new} != {old}, ISNULL({new}) != ISNULL({old}))",
                    new = column(new),
                    old = column(old)
                )
            };
            let tests: Vec<String> = compared.iter().filter(|own| own.0 == kind).map(differs).collect();
            cases.push((name, if tests.is_empty() { "FALSE".into() } else { tests.join(" || ") }));
        }
        let current = Some(component.str("CurrentRowWhere").trim()).filter(|condition| !condition.is_empty());
        let sql = Value::Fixed(
            current.iter().fold(stored[..end].into(), |sql, condition| format!("{sql} WHERE {condition}")),
        );
        let query = self.query(&connection, &sql);
        let from = self.with_reference(&before, query, reference);
        let members = from.get("reference").cloned();
        let found = self.node(
            "members",
            "lookup",
            from,
            map! {"keys" => keys.clone(), "add" => Doc::columns(added), "on_no_match" => "keep"},
        );
        if component.flag("FailOnLookupFailure") {
            self.nodes.inner(&found).inner("with").set("on_no_match", "fail");
        }
        let node = self.node("", "conditional-split", found, map! {"cases" => cases.iter().cloned().collect::<Map>()});
        for output in self.outputs() {
            let case = cases.iter().map(|(name, _)| *name).find(|name| output.name().starts_with(name));
            self.give(output, stream.at(&format!("{node}.{}", case.unwrap_or("default"))));
        }
        if component.flag("FailOnFixedAttributeChange") && compared.iter().any(|own| own.0 == CHANGES[0].1) {
            // No such row has a match in its key and its fixed attributes together, so the first fails the flow.
            let fixed = compared.iter().filter(|own| own.0 == CHANGES[0].1).map(|(_, own, theirs, _)| (own, *theirs));
            let from = map! {"input" => format!("{node}.Fixed"), "reference" => members};
            self.node("fixed attributes", "lookup", from, map! {"keys" => keys.and(fixed.collect())});
        }
        let reason = "the dimension is read once, before the rows, and text is compared exactly; `slowly-changing-dimension` does all this faster";
        self.converter.look("changing dimension", reason);
        Ok(())
    }
}
