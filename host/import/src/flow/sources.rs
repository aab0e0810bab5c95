//! Sources.

use std::sync::LazyLock;

use regex::Regex;

use super::errors::Rule;
use super::step::{Step, external, external_name, is_plain};
use super::stream::{Column, Stream};
use crate::convert::{Outcome, Value, stop};
use crate::doc::{Doc, Map, map, when};
use crate::types::Type;
use crate::xml::Element;

/// One of `"name:Input",{id};`.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*",([^;]+)"#).expect("it is a pattern"));
static WHOLE_SHEET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*select\s+\*\s+from\s+[\[`]([^\]`]+)[\]`]\s*;?\s*$").expect("it is a pattern")
});

/// Where an OLE DB component's rows are, by its `AccessMode`.
pub enum Rowset {
    Table(Value),
    Query(Value),
}

impl<'a> Step<'_, 'a> {
    pub(super) fn rowset(&mut self, class: &str) -> Rowset {
        let variable = |name| Value::of_variable(self.component.str(name));
        let (table_variable, sql_variable) = (variable("OpenRowsetVariable"), variable("SqlCommandVariable"));
        let names = ["OpenRowset", "TableOrViewName", "TableName", "BulkInsertTableName"].map(|name| self.value(name));
        let (table, sql) = (
            names.into_iter().find(|name| !name.is_empty()).unwrap_or(Value::Fixed(String::new())),
            self.value("SqlCommand"),
        );
        match (class, self.component.number("AccessMode")) {
            ("ssisodbcsrc", Some(1)) | (_, Some(2)) => Rowset::Query(sql),
            (_, None) if table.is_empty() => Rowset::Query(sql),
            ("oledbsource" | "excelsource", Some(3)) => Rowset::Query(sql_variable),
            (_, Some(1 | 4)) => Rowset::Table(table_variable),
            _ => Rowset::Table(table),
        }
    }

    /// Adds a source whose columns have the names of their externals, and renames those that the output calls otherwise.
    fn named_source(&mut self, component: &str, with: Map) -> Outcome<()> {
        let output = self.output()?;
        let picks: Vec<_> =
            output.all("outputColumn").map(|column| (column, external_name(output, column).to_owned())).collect();
        if picks.is_empty() {
            return stop("it has no columns; choose some, or remove it");
        }
        let columns: Map =
            picks.iter().fold(Map::default(), |columns, (column, name)| columns.with(name, Type::of(column).written()));
        let with = if with.get("columns").is_some() { with } else { with.with("columns", columns) };
        let node = self.node("", component, Doc::Null, with);
        self.rule(&node, &picks.iter().map(|(column, name)| Rule::converting(name, column)).collect::<Vec<_>>());
        let read = Stream {
            link: node,
            columns: picks.iter().map(|(_, name)| Column::hidden(name)).collect(),
            order: Vec::new(),
        };
        let stream = self.project("renamed", &read, &picks, !picks.iter().all(|(_, name)| is_plain(name)));
        self.give(output, stream);
        Ok(())
    }

    pub(super) fn sql_source(&mut self, class: &str) -> Outcome<()> {
        let connection = self.database()?;
        let with = map! {"connection" => &connection.name};
        let with = match self.rowset(class) {
            Rowset::Table(value) | Rowset::Query(value) if value.is_empty() => {
                return stop("it names no table and no query; give it one");
            }
            Rowset::Table(name) => with.with("table", self.converter.table(&name)),
            Rowset::Query(sql) => {
                with.with("sql", self.converter.sql(&sql, &connection)).with("parameters", self.parameters(&sql))
            }
        };
        self.named_source("sql-source", with)
    }

    /// The designer keeps the mapping of a parameter that the query no longer has.
    fn parameters(&mut self, sql: &Value) -> Doc {
        let places = if let Value::Fixed(sql) = sql { crate::sql::code(sql).matches('?').count() } else { usize::MAX };
        let variables = PARAMETER
            .captures_iter(self.component.str("ParameterMapping"))
            .take(places)
            .map(|found| self.converter.variable_name(&found[1]));
        Some(variables.collect::<Vec<_>>()).filter(|variables| !variables.is_empty()).into()
    }

    pub(super) fn flat_file_source(&mut self) -> Outcome<()> {
        let (connection, output) = (self.converter.connection(self.reference(""))?, self.output()?);
        let layout = self.converter.layout(&connection)?;
        let externals: Vec<&Element> = output.all("externalMetadataColumn").collect();
        let (mut stream, mut columns, mut rules, mut is_as_shared) =
            (Stream::default(), Map::default(), Vec::new(), true);
        let is_by_name =
            externals.iter().all(|own| layout.columns.iter().any(|column| column.element.name() == own.name()));
        for (position, file_column) in layout.columns.iter().enumerate() {
            let bound = if is_by_name {
                externals.iter().find(|own| own.name() == file_column.element.name())
            } else {
                externals.get(position)
            };
            let is_bound = |column: &&Element| {
                external(output, column).zip(bound).is_some_and(|(own, bound)| std::ptr::eq(own, *bound))
            };
            // SSIS converts only the columns that are chosen.
            let (name, kind) = match output
                .all("outputColumn")
                .find(is_bound)
                .filter(|column| stream.find(column.str("lineageId")).is_err())
            {
                Some(column) => {
                    let name = stream.add(column);
                    rules.push(Rule::converting(&name, column));
                    (name, Type::of(column))
                }
                None => (stream.add_hidden(&file_column.name), Type::TEXT),
            };
            is_as_shared &= name == file_column.name && kind.ours() == file_column.kind.ours();
            columns.push(&name, file_column.declared(kind), Vec::new());
        }
        let file_name =
            output.all("outputColumn").find(|column| column.name() == self.component.str("FileNameColumnName"));
        let (is_delimited, locale) = (!layout.delimiter.is_empty(), layout.locale);
        let has = |test: fn(Type) -> bool| stream.columns.iter().any(|column| test(column.kind));
        let with = map! {
            "connection" => &connection.name,
            "header" => layout.has_names.then_some(false),
            "skip_rows" => Some(layout.top_lines).filter(|lines| *lines > 0),
            "trailer_rows" => 0,
            "keep_blank_rows" => true,
            "null_as_zero" => when(!self.component.flag("RetainNulls") || !is_delimited),
            "null_values" => (self.component.flag("RetainNulls") && layout.quote.is_some()).then(|| vec![""]),
            "allow_short_rows" => when(is_delimited && layout.columns.len() > 1 && connection.element.data().get("AlwaysCheckForRowDelimiters").is_none_or(crate::xml::is_true)),
            "join_extra_fields" => stream.columns.last().filter(|_| is_delimited).map(|last| &last.name),
            "keep_padding" => when(!is_delimited),
            "decimal_mark" => Some(locale.decimal_mark).filter(|mark| *mark != "." && has(Type::is_number)),
            "thousands_mark" => has(Type::is_number).then_some(locale.thousands_mark),
            "day_first" => locale.day_first.filter(|_| has(Type::has_day)),
            "columns" => (!is_as_shared).then_some(columns),
        };
        if layout.line_ending.is_none() {
            self.converter.look("fixed width", "if a column holds the line ends, remove it and `line_ends: false`");
        }
        let node = self.node("", "flat-file-source", Doc::Null, with);
        self.nodes.inner(&node).set("file_column", file_name.map(|column| stream.add(column)));
        self.rule(&node, &rules);
        self.give(output, stream.at(&node));
        Ok(())
    }

    /// A workbook's path, and whether its sheets start with names.
    pub(super) fn workbook(&mut self) -> Outcome<(Doc, bool)> {
        let connection = self.converter.find_connection(self.reference(""))?;
        Ok((
            self.converter.file(self.reference(""))?,
            !connection.stored().to_lowercase().replace(' ', "").contains("hdr=no"),
        ))
    }

    /// `sheet` and `range`, from `Sheet$`, `Sheet$A1:C9` or a range's name.
    pub(super) fn cells(&mut self, class: &str) -> Outcome<Map> {
        let name = match self.rowset(class) {
            Rowset::Table(name) => name,
            Rowset::Query(Value::Fixed(sql)) if WHOLE_SHEET.is_match(&sql) => {
                Value::Fixed(WHOLE_SHEET.replace(&sql, "$1").into())
            }
            Rowset::Query(_) => {
                return stop(
                    "a workbook takes no SQL here; read its `sheet`, and choose rows with a conditional split",
                );
            }
        };
        let name = match name {
            Value::Fixed(name) => {
                name.trim_matches(['[', ']', '`']).replace("$'", "$").trim_start_matches('\'').replace("''", "'")
            }
            Value::Computed(name) => {
                return Ok(
                    map! {"sheet" => self.converter.text(&Value::Computed(format!(r#"REGEXREPLACE({name}, "^'|[$]'?$", "")"#)))},
                );
            }
        };
        let (sheet, range) = name.rsplit_once('$').unwrap_or(("", &name));
        Ok(map! {"sheet" => (!sheet.is_empty()).then_some(sheet), "range" => (!range.is_empty()).then_some(range)})
    }

    pub(super) fn excel_source(&mut self) -> Outcome<()> {
        let ((path, has_names), output) = (self.workbook()?, self.output()?);
        let mut with = map! {"path" => path}.and(self.cells("excelsource")?);
        // The driver makes up a name for an empty or repeated one, and writes `#` for a dot.
        let is_made_up = |name: &str| {
            name.contains('#') || name.strip_prefix('F').is_some_and(|number| number.parse::<u32>().is_ok())
        };
        if !has_names || output.all("outputColumn").any(|column| is_made_up(external_name(output, column))) {
            let kind = |own: &Element| {
                output
                    .all("outputColumn")
                    .find(|column| external_name(output, column) == own.name())
                    .map_or(Type::TEXT, Type::of)
            };
            let columns: Map =
                output.all("externalMetadataColumn").map(|own| (own.name(), kind(own).written())).collect();
            with = with.and(map! {"header" => false, "skip_rows" => has_names.then_some(1), "columns" => columns});
        }
        self.named_source("excel-source", with.with("trailer_rows", 0))
    }

    pub(super) fn raw_source(&mut self) -> Outcome<()> {
        let path = self.path(self.component.number("AccessMode") == Some(1), ["FileName", "FileNameVariable"]);
        self.converter.look("raw file", "raw files are Arrow files here, so one that SSIS wrote must be written anew");
        self.named_source("raw-file-source", map! {"path" => path})
    }

    /// Each output is an element, and shows its parent by having that one's key.
    pub(super) fn xml_source(&mut self) -> Outcome<()> {
        let mode = self.component.number("AccessMode").unwrap_or(0);
        if mode == 2 {
            return stop("it reads XML from a variable; write that to a file first");
        }
        let (path, all) = (self.path(mode == 1, ["XMLData", "XMLDataVariable"]), self.outputs());
        self.value("XMLSchemaDefinition");
        let has_key_of = |output: &Element, other: &Element| {
            output.all("outputColumn").any(|column| external_name(output, column) == format!("{}_Id", other.name()))
        };
        let parent = |output: &Element| {
            all.iter().copied().find(|other| !std::ptr::eq(*other, output) && has_key_of(output, other))
        };
        let attached: Vec<&Element> = all.iter().copied().filter(|output| self.is_attached(output)).collect();
        let (mut with, mut rules) = (map! {"path" => path}, Vec::new());
        for (position, (output, name)) in attached.iter().zip(self.output_names(&attached, &["output"])).enumerate() {
            let ancestry: Vec<&str> =
                std::iter::successors(Some(*output), |own| parent(own)).take(all.len()).map(Element::name).collect();
            let (mut stream, mut columns) = (Stream::default(), Map::default());
            for column in output.all("outputColumn") {
                let (name, theirs) = (stream.add(column), external_name(output, column));
                let (kind, path) = match ancestry.iter().position(|own| theirs.strip_suffix("_Id") == Some(own)) {
                    Some(levels) => ("int64".into(), format!("{}#", "../".repeat(levels))),
                    None if theirs == "text"
                        || theirs.strip_suffix("_Text").or(theirs.strip_suffix("_text")) == Some(output.name()) =>
                    {
                        (Type::of(column).written(), ".".into())
                    }
                    None => (Type::of(column).written(), theirs.to_owned()),
                };
                columns.set(
                    &name,
                    if path == name { Doc::from(kind) } else { map! {"type" => kind, "path" => path}.into() },
                );
                rules.extend((position == 0).then(|| Rule::converting(&name, column)));
            }
            let records = ancestry.iter().rev().fold("*".to_owned(), |path, name| format!("{path}/{name}"));
            let shape = map! {"records" => records, "columns" => columns};
            match position {
                0 => with = with.and(shape),
                _ => with.inner("outputs").set(&name, shape),
            }
            self.give(
                output,
                stream.at(&if position == 0 { self.name.into() } else { format!("{}.{name}", self.name) }),
            );
        }
        if attached.is_empty()
            || self.component.all("output").filter(|own| own.flag("isErrorOut") && self.is_attached(own)).count() > 1
        {
            return stop("it needs a path from some output, and can have only one error output here");
        }
        self.converter.look(
            "XML source",
            "the paths are worked out from the outputs' keys; `penstock guess` on the XSD confirms them",
        );
        let node = self.node("", "xml-source", Doc::Null, with);
        self.rule(&node, &rules);
        Ok(())
    }
}
