//! Dispositions, and error outputs.

use super::step::Step;
use super::stream::{Column, Stream};
use crate::convert::Outcome;
use crate::doc::{Doc, Map, map};
use crate::types::Type;
use crate::xml::Element;

const ERROR_COLUMNS: [&str; 3] = ["error_code", "error_column", "error_reason"];

/// What becomes of a row that has a problem in one column.
pub struct Rule {
    pub column: String,
    pub on_error: &'static str,
    pub on_truncation: &'static str,
}

fn disposition(element: &Element, key: &str) -> &'static str {
    match element.str(key) {
        "RedirectRow" => "redirect",
        "IgnoreFailure" => "ignore",
        _ => "fail",
    }
}

impl Rule {
    pub fn of(column: &str, element: &Element) -> Self {
        Self {
            column: column.into(),
            on_error: disposition(element, "errorRowDisposition"),
            on_truncation: disposition(element, "truncationRowDisposition"),
        }
    }

    /// For a column that a value is converted for.
    pub fn converting(column: &str, element: &Element) -> Self {
        let rule = Self::of(column, element);
        if Type::of(element).drops_digits() { Self { on_truncation: "ignore", ..rule } } else { rule }
    }
}

/// The commonest choice, and the columns that differ. `ignore` is never the choice for what no column is to blame for,
/// unless all have it.
fn summed_up(rules: &[Rule], choice: fn(&Rule) -> &'static str) -> Doc {
    let count = |word: &&str| rules.iter().filter(|rule| choice(rule) == *word).count();
    let usual = match ["redirect", "fail"].into_iter().max_by_key(count) {
        _ if !rules.is_empty() && count(&"ignore") == rules.len() => "ignore",
        usual => usual.unwrap_or("fail"),
    };
    let others: Map =
        rules.iter().filter(|rule| choice(rule) != usual).map(|rule| (&rule.column, choice(rule))).collect();
    let usual = Some(usual).filter(|usual| *usual != "fail");
    if others.is_empty() { usual.into() } else { map! {"default" => usual, "columns" => others}.into() }
}

/// The expression for `ErrorCode`, in the numbers of this class of component.
fn error_number(class: &str) -> String {
    let number = |last_digits: u32| format!("-1071607{last_digits}");
    let (invalid, truncation, overflow, refused) = match class {
        "lookup" => return number(778),
        "conditionalsplit" => return number(764),
        "flatfilesource" => (676, 675, 673, None),
        "dataconvert" => (681, 680, 678, None),
        "oledbsource" | "excelsource" => (694, 693, 691, None),
        "oledbdestination" => (689, 688, 686, Some(683)),
        "oledbcommand" => (703, 701, 699, Some(696)),
        _ => (767, 766, 767, None),
    };
    let cases =
        [("convert.truncation", Some(truncation)), ("convert.overflow", Some(overflow)), ("sql.refused", refused)];
    let case = |(code, digits): (&str, Option<u32>)| {
        Some(format!(r#"error_code == "{code}" ? {} : "#, number(digits.filter(|own| *own != invalid)?)))
    };
    cases.into_iter().filter_map(case).collect::<String>() + &number(invalid)
}

impl Step<'_, '_> {
    /// Gives a node its `on_error` and `on_truncation`.
    pub fn rule(&mut self, node: &str, rules: &[Rule]) {
        let entry = self.nodes.inner(node);
        entry.set("on_error", summed_up(rules, |rule| rule.on_error));
        entry.set("on_truncation", summed_up(rules, |rule| rule.on_truncation));
        if rules.iter().any(|rule| [rule.on_error, rule.on_truncation].contains(&"redirect")) {
            self.redirected.push(format!("{node}.error"));
        }
    }

    /// A second error output on one path would have each of the error columns twice.
    pub(super) fn clear_error_columns(&mut self) {
        let has_error_path =
            self.component.all("output").any(|output| output.flag("isErrorOut") && self.is_attached(output));
        let redirects =
            || self.component.descendants().flat_map(|own| &own.attributes).any(|(_, value)| value == "RedirectRow");
        let stream = &self.inputs[0].1;
        let is_old = |column: &Column| column.id.is_empty() && ERROR_COLUMNS.contains(&&*column.name);
        let old: Vec<String> =
            stream.columns.iter().filter(|column| is_old(column)).map(|column| column.name.clone()).collect();
        if !old.is_empty() && (has_error_path || redirects()) {
            let link = self.node("earlier errors dropped", "select", stream.link.clone(), map! {"drop" => old});
            let stream = &mut self.inputs[0].1;
            stream.columns.retain(|column| !is_old(column));
            stream.link = link;
        }
    }

    /// Leads the redirected rows to the error output's path, with the columns that SSIS adds.
    pub(super) fn error_output(&mut self, class: &str) -> Outcome<()> {
        let output = self.component.all("output").find(|output| output.flag("isErrorOut") && self.is_attached(output));
        let link = match &self.redirected.clone()[..] {
            [] if output.is_none_or(|output| self.flow.streams.contains_key(output.id())) => return Ok(()),
            [] => format!("{}.error", self.name),
            [only] => only.clone(),
            several => self.node("errors", "union-all", several.to_vec(), map! {"missing_columns" => "fill"}),
        };
        let Some(output) = output else {
            self.converter.look("dropped rows", "its bad rows go nowhere, as in SSIS; they are counted and dropped");
            self.node("dropped", "multicast", link, Map::default());
            return Ok(());
        };
        let mut stream = self.inputs.first().map_or_else(Stream::default, |(_, stream)| stream.clone());
        let record = if self.inputs.is_empty() { &["error_file", "error_line", "error_raw"][..] } else { &[] };
        stream.columns.extend(record.iter().chain(&ERROR_COLUMNS).map(|name| Column::hidden(name)));
        let mut derived = Map::default();
        for column in output.all("outputColumn").filter(|column| self.is_read(column)).collect::<Vec<_>>() {
            let expression = match (column.number("specialFlags"), column.name()) {
                (Some(1), _) | (_, "ErrorCode") => error_number(class),
                (Some(2), _) | (_, "ErrorColumn") => {
                    self.converter.look(
                        "error column",
                        "`ErrorColumn` is 0, as columns have no numbers here; `error_column` has the name",
                    );
                    "0".into()
                }
                _ if class == "flatfilesource" => "error_raw".into(),
                _ => {
                    let reason = "its error output has each row as one text, `error_raw`, and its columns are NULL there; save that text";
                    if !derived.0.iter().any(|entry| entry.value.text().is_some_and(|text| text.starts_with("NULL("))) {
                        self.converter.block("source's error output", reason);
                    }
                    format!("NULL({})", Type::of(column).cast())
                }
            };
            derived.set(&stream.add(column), expression);
        }
        let link = if derived.is_empty() {
            link
        } else {
            self.node("error columns", "derived-column", link, map! {"columns" => derived})
        };
        self.give(output, Stream { link, order: Vec::new(), ..stream });
        Ok(())
    }
}
