//! The transforms that work a row at a time.

use penstock_columns::{DataType, Field, Timestamp};
use penstock_expr::{Compiler, Scope};

use super::errors::Rule;
use super::step::Step;
use super::stream::Stream;
use crate::convert::{Converter, Outcome, stop};
use crate::doc::{Doc, Map, map, when};
use crate::expression::{self, quoted};
use crate::types::Type;
use crate::xml::Element;

/// Windows' bits for each change, as `MapFlags` has them.
const CHARACTER_MAPS: [(i64, &str); 7] = [
    (0x100, "lower"),
    (0x200, "upper"),
    (0x800, "byte_reversal"),
    (0x10_0000, "hiragana"),
    (0x20_0000, "katakana"),
    (0x40_0000, "half_width"),
    (0x80_0000, "full_width"),
];
const LINGUISTIC_CASE: i64 = 0x100_0000;
/// By `LineageItemSelected`.
const AUDIT_FACTS: [&str; 9] = [
    "execution_id",
    "package_id",
    "package_name",
    "",
    "start_time",
    "machine_name",
    "user_name",
    "task_name",
    "task_id",
];

struct Columns<'c>(&'c [Field], &'c Converter<'c>);

impl Scope for Columns<'_> {
    fn columns(&self) -> &[Field] {
        self.0
    }

    fn variable(&self, name: &str) -> Result<penstock_columns::Column, String> {
        let kind = self.1.type_of_variable(name).ok_or(name)?;
        Ok(penstock_columns::Column::nulls(kind.ours(), 1))
    }

    fn now(&self) -> (Timestamp, i32) {
        (Timestamp::from_micros(0), 0)
    }
}

/// A derived column's entry: the expression alone if it has this type of itself.
fn typed(expression: String, kind: Type, columns: &Columns<'_>) -> Doc {
    let own = Compiler::new(columns).add(&expression, None).ok();
    match own {
        Some(own) if own == kind.ours() => expression.into(),
        // A declared type takes only what fits it exactly, and SSIS converts as a cast does.
        _ if kind.is_text() => map! {"expression" => expression, "type" => kind.written()}.into(),
        _ if expression.starts_with(&format!("({})", kind.cast())) && own.is_none() => expression.into(),
        _ if expression::tokens(&expression).len() == 1 => format!("({}){expression}", kind.cast()).into(),
        _ => format!("({})({expression})", kind.cast()).into(),
    }
}

/// Whether `data-conversion` gives what SSIS does. Otherwise a cast does.
fn is_exact(from: Type, to: Type) -> bool {
    let is_whole = |kind: Type| kind.ours().is_integer();
    from.is_text() && from.name != "text" && to.ours() != DataType::Binary
        || from.is_text() && to.is_text()
        || from.ours() == to.ours()
        || from.ours() == DataType::Binary && to.is_text()
        || is_whole(from) && (to.is_number() || to.is_text())
}

impl Step<'_, '_> {
    pub(super) fn derived_column(&mut self) -> Outcome<()> {
        let (input, before) = self.input()?;
        let fields: Vec<Field> =
            before.columns.iter().map(|column| Field::new(&column.name, column.kind.ours())).collect();
        let (mut after, mut columns, mut rules) = (before.clone(), Map::default(), Vec::new());
        let replaced = input
            .all("inputColumn")
            .filter(|column| column.str("usageType") == "readWrite" && !column.str("Expression").is_empty());
        for column in replaced.chain(self.output()?.all("outputColumn")) {
            let (name, kind) = match &*column.tag {
                "inputColumn" => before.of(column).map(|own| (own.name.clone(), own.kind))?,
                _ => (after.add(column), Type::of(column)),
            };
            if after.order.iter().any(|key| key.starts_with(&name)) {
                after.order.clear();
            }
            let expression = self.expression(column, &before)?;
            columns.set(&name, typed(expression, kind, &Columns(&fields, self.converter)));
            rules.push(Rule::of(&name, column));
        }
        if columns.is_empty() {
            return self.pass_on(&after);
        }
        let node = self.transform("derived-column", &after, map! {"columns" => columns})?;
        self.rule(&node, &rules);
        Ok(())
    }

    /// For a component that has nothing to do.
    fn pass_on(&mut self, stream: &Stream) -> Outcome<()> {
        self.transform("multicast", stream, Map::default()).map(drop)
    }

    /// How the component's locale spells values of these types, as `data-conversion` takes it.
    pub(super) fn marks(&self, parsed: &[Type]) -> Map {
        let (locale, has) = (self.locale, |test: fn(Type) -> bool| parsed.iter().any(|kind| test(*kind)));
        map! {
            "decimal_mark" => Some(locale.decimal_mark).filter(|mark| *mark != "." && has(Type::is_number)),
            "thousands_mark" => has(Type::is_number).then_some(locale.thousands_mark),
            "day_first" => locale.day_first.filter(|_| has(Type::has_day)),
        }
    }

    pub(super) fn data_conversion(&mut self) -> Outcome<()> {
        let (_, mut stream) = self.input()?;
        let (mut exact, mut casts) = ((Map::default(), Vec::new()), (Map::default(), Vec::new()));
        let (mut parsed, mut capitals) = (Vec::<Type>::new(), Map::default());
        for column in self.output()?.all("outputColumn") {
            let (source, kind) = (stream.find(column.str("SourceInputColumnLineageID"))?.clone(), Type::of(column));
            let name = stream.add(column);
            if is_exact(source.kind, kind) {
                parsed.extend((source.kind.is_text() && !kind.is_text()).then_some(kind));
                exact.0.set(&name, map! {"type" => kind.written(), "from" => &source.name});
                if source.kind.ours() == DataType::Binary && kind.is_text() {
                    capitals.set(&name, map! {"expression" => format!("UPPER({})", expression::column(&name)), "type" => kind.written()});
                }
                exact.1.push(Rule::converting(&name, column));
            } else {
                // Only its type in SSIS says how many of a value's digits its text has.
                let own = if kind.is_text() && ["cy", "dbTimeStamp2", "dbTime2"].contains(&source.kind.name) {
                    format!("({})", source.kind.cast())
                } else {
                    String::new()
                };
                let to = if kind.cast() == "DT_NTEXT" { "DT_WSTR,4000".into() } else { kind.cast() };
                casts.0.set(&name, format!("({to}){own}{}", expression::column(&source.name)));
                casts.1.push(Rule::of(&name, column));
            }
        }
        if exact.0.is_empty() && casts.0.is_empty() {
            return self.pass_on(&stream);
        }
        if !casts.0.is_empty() {
            stream.link = self.node(
                if exact.0.is_empty() { "" } else { "casts" },
                "derived-column",
                &stream.link,
                map! {"columns" => casts.0},
            );
            self.rule(&stream.link, &casts.1);
        }
        if !exact.0.is_empty() {
            let with = map! {"refuse_empty" => when(!parsed.is_empty())}.and(self.marks(&parsed));
            let with = with.and(map! {"columns" => exact.0});
            stream.link = self.node("", "data-conversion", &stream.link, with);
            self.rule(&stream.link, &exact.1);
        }
        if !capitals.is_empty() {
            stream.link = self.node("hex in capitals", "derived-column", &stream.link, map! {"columns" => capitals});
        }
        self.give(self.output()?, stream);
        Ok(())
    }

    pub(super) fn conditional_split(&mut self) -> Outcome<()> {
        let (_, stream) = self.input()?;
        let (otherwise, mut outputs): (Vec<&Element>, Vec<_>) =
            self.outputs().into_iter().partition(|output| output.flag("IsDefaultOut"));
        outputs.sort_by_key(|output| output.number("EvaluationOrder"));
        let mut cases = Map::default();
        for (output, name) in outputs.iter().zip(self.output_names(&outputs, &["default", "output"])) {
            let condition = self.expression(output, &stream)?;
            let is_ignored = Rule::of("", output).on_error == "ignore";
            cases.set(&name, if is_ignored { format!("REPLACENULL(TRY({condition}), FALSE)") } else { condition });
            self.give(output, stream.at(&format!("{}.{name}", self.name)));
        }
        let (component, rest) = if cases.is_empty() {
            ("multicast", self.name.into())
        } else {
            ("conditional-split", format!("{}.default", self.name))
        };
        otherwise.into_iter().for_each(|output| self.give(output, stream.at(&rest)));
        let node = self.node("", component, &stream.link, map! {"cases" => cases.unless_empty()});
        let rules = outputs.iter().map(|output| Rule::of("", output));
        let rules: Vec<Rule> =
            rules.filter(|rule| [rule.on_error, rule.on_truncation].contains(&"redirect")).take(1).collect();
        if !rules.is_empty() && outputs.iter().any(|output| Rule::of("", output).on_error == "fail") {
            self.converter
                .look("dispositions", "one case redirects its errors, so here those that failed the flow do too");
        }
        self.rule(&node, &rules);
        Ok(())
    }

    /// Every transform uses all cores here, so the first output takes the rows.
    pub(super) fn distributor(&mut self) -> Outcome<()> {
        let (_, stream) = self.input()?;
        let outputs: Vec<&Element> = self.outputs().into_iter().filter(|output| self.is_attached(output)).collect();
        let mut cases = Map::default();
        for (output, name) in outputs.iter().zip(self.output_names(&outputs, &["default", "output"])) {
            cases.set(&name, if cases.is_empty() { "TRUE" } else { "FALSE" });
            self.give(output, stream.at(&format!("{}.{name}", self.name)));
        }
        self.converter.look(
            "distributor",
            "a flow uses all cores by itself, so the first branch gets every row and the others can go",
        );
        self.node("", "conditional-split", &stream.link, map! {"cases" => cases});
        Ok(())
    }

    pub(super) fn copy_column(&mut self) -> Outcome<()> {
        let ((_, mut stream), mut columns) = (self.input()?, Map::default());
        for column in self.output()?.all("outputColumn") {
            let source = stream.find(column.str("copyColumnId"))?.name.clone();
            columns.set(&stream.add(column), source);
        }
        self.transform("copy-column", &stream, map! {"columns" => columns}).map(drop)
    }

    /// A node for each different set of changes. New columns come first, since they are made from the old values.
    pub(super) fn character_map(&mut self) -> Outcome<()> {
        let (input, mut stream) = self.input()?;
        let in_place = input.all("inputColumn").filter(|column| column.str("usageType") == "readWrite");
        let mut groups = indexmap::IndexMap::<(bool, i64), (Vec<(String, String)>, Vec<Rule>)>::new();
        for column in self.output()?.all("outputColumn").chain(in_place) {
            let is_new = column.tag == "outputColumn";
            let source =
                if is_new { stream.find(column.str("InputColumnLineageId")) } else { stream.of(column) }?.name.clone();
            let name = if is_new { stream.add(column) } else { source.clone() };
            let group = groups.entry((is_new, column.number("MapFlags").unwrap_or(0) & !LINGUISTIC_CASE)).or_default();
            group.1.push(Rule::of(&name, column));
            group.0.push((name, source));
        }
        if groups.is_empty() {
            return self.pass_on(&stream);
        }
        for (position, ((_, flags), (pairs, rules))) in groups.into_iter().enumerate() {
            let changes: Vec<&str> =
                CHARACTER_MAPS.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, name)| *name).collect();
            if changes.len() != flags.count_ones() as usize || changes.is_empty() {
                return stop(
                    "there is no map between simplified and traditional Chinese here, and each column needs some change",
                );
            }
            let role = if position == 0 { String::new() } else { changes.join(", ") };
            stream.link = self.node(
                &role,
                "character-map",
                &stream.link,
                map! {"columns" => Doc::columns(pairs), "map" => changes},
            );
            self.rule(&stream.link, &rules);
        }
        self.give(self.output()?, Stream { order: Vec::new(), ..stream });
        Ok(())
    }

    pub(super) fn audit(&mut self) -> Outcome<()> {
        let (_, mut stream) = self.input()?;
        let (mut facts, mut versions) = (Map::default(), Map::default());
        for column in self.output()?.all("outputColumn") {
            match column.number("LineageItemSelected").and_then(|item| AUDIT_FACTS.get(usize::try_from(item).ok()?)) {
                Some(&"") => versions
                    .set(&stream.add(column), format!("(DT_GUID){}", quoted(self.converter.root.str("VersionGUID")))),
                Some(fact) => facts.set(&stream.add(column), *fact),
                None => return stop(format!("`{}` holds a fact that is not known here; derive it", column.name())),
            }
        }
        if !versions.is_empty() {
            stream.link = self.node("version", "derived-column", &stream.link, map! {"columns" => versions});
        }
        if facts.is_empty() {
            self.pass_on(&stream)
        } else {
            self.transform("audit", &stream, map! {"columns" => facts}).map(drop)
        }
    }

    pub(super) fn sql_command(&mut self) -> Outcome<()> {
        let ((input, mut stream), connection, sql) = (self.input()?, self.database()?, self.value("SqlCommand"));
        let mut parameters: Vec<Doc> = Vec::new();
        for parameter in input.all("externalMetadataColumn") {
            let bound =
                input.all("inputColumn").find(|column| column.str("externalMetadataColumnId") == parameter.id());
            let is_result = parameter.name() == "@RETURN_VALUE";
            let Some(bound) = bound else {
                if is_result {
                    continue;
                }
                return stop(format!("its parameter `{}` has no column; map one", parameter.name()));
            };
            let column = stream.of(bound)?.clone();
            parameters.push(match parameter.number("DBParamInfoFlags").unwrap_or(1) & 2 {
                _ if is_result => {
                    map! {"column" => stream.supersede(&column.id)?, "type" => "int32", "direction" => "return_value"}
                        .into()
                }
                0 => column.name.into(),
                _ => map! {"column" => column.name, "direction" => "input_output"}.into(),
            });
        }
        let with = map! {"connection" => &connection.name, "sql" => self.converter.sql(&sql, &connection), "parameters" => (!parameters.is_empty()).then_some(parameters)};
        let (node, output) = (self.transform("sql-command", &stream, with)?, self.output()?);
        let rule = [output, input].map(|port| Rule::of("", port)).into_iter().find(|rule| rule.on_error != "fail");
        self.rule(&node, rule.as_slice());
        Ok(())
    }
}
