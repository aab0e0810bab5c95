//! Destinations.

use super::errors::Rule;
use super::sources::Rowset;
use super::step::{Step, external};
use super::stream::{Column, Stream};
use crate::convert::{Outcome, stop};
use crate::doc::{Doc, Map, map, when};
use crate::expression::{self, quoted};
use crate::types::Type;
use crate::xml::Element;

/// Each external column that is fed, in their order, with the column that feeds it.
fn feeds<'a>(input: &'a Element, stream: &Stream) -> Outcome<Vec<(&'a str, Column)>> {
    let mut feeds = Vec::new();
    for target in input.all("externalMetadataColumn") {
        if let Some(column) =
            input.all("inputColumn").find(|column| column.str("externalMetadataColumnId") == target.id())
        {
            feeds.push((target.name(), stream.of(column)?.clone()));
        }
    }
    if feeds.is_empty() { stop("none of its columns is mapped; map some, or remove it") } else { Ok(feeds) }
}

fn columns(feeds: &[(&str, Column)]) -> Doc {
    Doc::columns(feeds.iter().map(|(name, column)| ((*name).to_owned(), column.name.clone())).collect())
}

/// An expression for a column's text as SSIS writes it in a file, where ours would differ.
fn as_ssis_writes(column: &Column, decimal_mark: &str) -> Option<String> {
    let name = expression::column(&column.name);
    let text = match column.kind.name {
        "cy" => format!("(DT_WSTR,50)(DT_CY){name}"),
        "numeric" if column.kind.scale > 0 => format!(r#"REGEXREPLACE((DT_WSTR,50){name}, "^(-?)0[.]", "${{1}}.")"#),
        "guid" | "dbTimeStamp" => return Some(format!("(DT_WSTR,50){name}")),
        "dbTime2" | "dbTimeStamp2" | "dbTimeStampOffset" => {
            return Some(format!("(DT_WSTR,50)({}){name}", column.kind.cast()));
        }
        _ => return None,
    };
    Some(if decimal_mark == "." { text } else { format!(r#"REPLACE({text}, ".", {})"#, quoted(decimal_mark)) })
}

impl Step<'_, '_> {
    /// Text that is bound for a number or a date is read by the component's locale, and as NULL if it is empty.
    fn parse_texts(
        &mut self,
        input: &Element,
        stream: &mut Stream,
        feeds: &mut [(&str, Column)],
        on_error: &'static str,
    ) {
        let (mut columns, mut kinds, mut rules) = (Map::default(), Vec::new(), Vec::new());
        for (target, column) in feeds.iter_mut().filter(|(_, column)| column.kind.is_text()) {
            let kind = input.all("externalMetadataColumn").find(|own| own.name() == *target).map(Type::of);
            let Some(kind) = kind.filter(|kind| kind.is_number() || kind.has_day()) else { continue };
            let name = stream.add_hidden(&format!("{target} parsed"));
            columns.set(&name, map! {"type" => kind.written(), "from" => &column.name});
            let on_truncation = if kind.drops_digits() { "ignore" } else { on_error };
            rules.push(Rule { column: name.clone(), on_error, on_truncation });
            kinds.push(kind);
            *column = Column { name, kind, ..column.clone() };
        }
        if !columns.is_empty() {
            let with = self.marks(&kinds).and(map! {"columns" => columns});
            stream.link = self.node("texts parsed", "data-conversion", &stream.link, with);
            self.rule(&stream.link, &rules);
        }
    }

    pub(super) fn sql_destination(&mut self, class: &str) -> Outcome<()> {
        let ((input, mut stream), connection, component) = (self.input()?, self.database()?, self.component);
        let table = match self.rowset(class) {
            Rowset::Table(name) if !name.is_empty() => self.converter.table(&name),
            _ => return stop("it names no table; give it a table or a view to write to"),
        };
        let mut feeds = feeds(input, &stream)?;
        // A row that the database refuses cannot go on, so to ignore it is to drop it.
        let on_error = if Rule::of("", input).on_error == "fail" { "fail" } else { "redirect" };
        self.parse_texts(input, &mut stream, &mut feeds, on_error);
        let is_bulk =
            class == "sqlserverdestination" || class == "oledbdestination" && component.number("AccessMode") >= Some(3);
        let keeps = |what: &str| {
            is_bulk && ["FastLoadKeep", "BulkInsertKeep"].iter().any(|start| component.flag(&format!("{start}{what}")))
        };
        let commit_size = component
            .number("FastLoadMaxInsertCommitSize")
            .filter(|rows| is_bulk && (1..i32::MAX.into()).contains(rows));
        if let Some(rows) = commit_size {
            self.converter.look(
                "commit size",
                format!("the load commits once, at its end; `commit_every: {rows}` commits as it goes"),
            );
        }
        if is_bulk && !keeps("Nulls") && keeps("Identity") {
            self.converter
                .look("defaults", "with `keep_identity`, a NULL is stored as it is, and not as the column's default");
        }
        let with = map! {
            "connection" => &connection.name,
            "table" => table,
            "keep_identity" => when(keeps("Identity")),
            "null_takes_default" => when(is_bulk && !keeps("Nulls") && !keeps("Identity")),
            "columns" => columns(&feeds),
        };
        let node = self.node("", "sql-destination", &stream.link, with);
        let drops_digits = |name: &str| {
            input.all("externalMetadataColumn").any(|own| own.name() == name && Type::of(own).drops_digits())
        };
        let mut rules: Vec<Rule> = Vec::new();
        for (name, column) in &feeds {
            let differs = input
                .all("externalMetadataColumn")
                .any(|own| own.name() == *name && Type::of(own).ours() != column.kind.ours());
            let on_truncation =
                if drops_digits(name) && (differs || column.kind.has_day()) { "ignore" } else { on_error };
            rules.retain(|rule| rule.column != column.name);
            rules.push(Rule { column: column.name.clone(), on_error, on_truncation });
        }
        self.rule(&node, &rules);
        Ok(())
    }

    pub(super) fn flat_file_destination(&mut self) -> Outcome<()> {
        let ((input, mut stream), connection) = (self.input()?, self.converter.connection(self.reference(""))?);
        let (layout, feeds) = (self.converter.layout(&connection)?, feeds(input, &stream)?);
        let (mut texts, mut columns, mut is_as_shared) = (Map::default(), Map::default(), true);
        for target in &layout.columns {
            let source = feeds.iter().find(|(name, _)| *name == target.element.name()).map(|(_, column)| column);
            let from = match source.map(|column| (column, as_ssis_writes(column, layout.locale.decimal_mark))) {
                Some((column, None)) => column.name.clone(),
                Some((column, Some(text))) => {
                    texts.set(&column.name, text);
                    column.name.clone()
                }
                None => {
                    let name = stream.add_hidden(&target.name);
                    texts.set(&name, r#""""#);
                    name
                }
            };
            let details = map! {
                "format" => source.is_some_and(|column| column.kind.name == "bool").then_some("True/False"),
                "width" => target.width,
                "always_quote" => (layout.quote.is_some() && !target.element.flag("TextQualified")).then_some(false),
            };
            let name = if layout.has_names && columns.get(target.element.name()).is_none() {
                target.element.name()
            } else {
                &target.name
            };
            is_as_shared &= from == target.name && name == from && details.0.iter().all(|detail| detail.key == "width");
            columns.push(
                name,
                if details.is_empty() {
                    from.into()
                } else {
                    Doc::from(map! {"from" => (from != name).then_some(from)}.and(details))
                },
                Vec::new(),
            );
        }
        let link = if texts.is_empty() {
            stream.link
        } else {
            self.node("as text", "derived-column", &stream.link, map! {"columns" => texts})
        };
        let (overwrites, preamble) = (self.value("Overwrite"), self.value("Header"));
        let if_exists = if overwrites.is_empty() {
            Doc::Null
        } else {
            self.converter.choice(&overwrites, ["replace", "append"], "replace")
        };
        let has_fractions = feeds.iter().any(|(_, column)| column.kind.has_fraction());
        let with = map! {
            "connection" => &connection.name,
            "repeat_header" => when(if_exists != Doc::Null && (layout.has_names || !preamble.is_empty())),
            "if_exists" => if_exists,
            "preamble" => match &preamble {
                crate::convert::Value::Fixed(text) if !text.is_empty() => text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
                other => self.converter.text(other),
            },
            "line_ending" => layout.line_ending.filter(|ending| *ending != "lf"),
            "always_quote" => when(layout.quote.is_some()),
            "verbatim" => when(!self.component.flag("EscapeQualifier") || layout.quote.is_none()),
            "decimal_mark" => Some(layout.locale.decimal_mark).filter(|mark| *mark != "." && has_fractions),
            "columns" => (!is_as_shared).then_some(columns),
        };
        let node = self.node("", "flat-file-destination", link, with);
        self.nodes.inner(&node).set("on_truncation", layout.delimiter.is_empty().then_some("ignore"));
        Ok(())
    }

    pub(super) fn excel_destination(&mut self) -> Outcome<()> {
        let ((input, stream), (path, has_names)) = (self.input()?, self.workbook()?);
        let cells = self.cells("exceldestination")?;
        let sheet = cells.get("sheet").or(cells.get("range")).cloned();
        self.converter
            .look("workbook", "this writes a new xlsx workbook of one sheet, where SSIS adds rows to one that exists");
        let with = map! {"path" => path, "sheet" => sheet, "header" => (!has_names).then_some(false), "columns" => columns(&feeds(input, &stream)?)};
        self.node("", "excel-destination", &stream.link, with);
        Ok(())
    }

    pub(super) fn raw_destination(&mut self) -> Outcome<()> {
        let (input, stream) = self.input()?;
        let path = self.path(self.component.number("AccessMode") == Some(1), ["FileName", "FileNameVariable"]);
        let mut pairs = Vec::new();
        for column in input.all("inputColumn") {
            let own = stream.of(column)?.name.clone();
            let name = [external(input, column).unwrap_or(column).name(), column.str("cachedName"), &own]
                .into_iter()
                .find(|name| !name.is_empty());
            pairs.push((name.unwrap_or_default().to_owned(), own));
        }
        let if_exists = match self.component.number("WriteOption") {
            Some(1) => Some("fail"),
            Some(2) => Some("append"),
            _ => None,
        };
        self.node(
            "",
            "raw-file-destination",
            &stream.link,
            map! {"path" => path, "if_exists" => if_exists, "columns" => Doc::columns(pairs)},
        );
        Ok(())
    }
}
