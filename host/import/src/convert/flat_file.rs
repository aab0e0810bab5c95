//! A flat-file connection manager's layout.

use super::{Connection, Converter, Outcome, Value, stop, unique};
use crate::doc::{Doc, Map, map};
use crate::types::{Locale, Type};
use crate::xml::{Element, unmasked};

pub struct Layout<'a> {
    pub columns: Vec<FileColumn<'a>>,
    /// Empty for fixed widths.
    pub delimiter: String,
    /// `crlf`, `lf` or `cr`; `None` if records follow each other directly.
    pub line_ending: Option<&'static str>,
    pub quote: Option<String>,
    pub has_names: bool,
    /// The lines above the first row, with any names.
    pub top_lines: i64,
    pub locale: Locale,
}

pub struct FileColumn<'a> {
    pub element: &'a Element,
    /// No two have the same, whatever their case.
    pub name: String,
    pub kind: Type,
    pub width: Option<i64>,
}

impl FileColumn<'_> {
    /// Its entry under `columns`.
    pub fn declared(&self, kind: Type) -> Doc {
        match self.width {
            Some(width) => map! {"type" => kind.written(), "width" => width}.into(),
            None => kind.written().into(),
        }
    }
}

/// An expression cannot name a column that has brackets.
pub fn column_name(written: &str) -> String {
    if written.trim().is_empty() { "unnamed".into() } else { written.replace('[', "(").replace(']', ")") }
}

impl<'a> Converter<'a> {
    pub fn layout(&mut self, connection: &Connection<'a>) -> Outcome<Layout<'a>> {
        let (element, data) = (connection.element, connection.element.data());
        let mut written: Vec<&Element> = data.all("FlatFileColumn").collect();
        let Some(last) = written.last() else {
            return stop(format!("the connection `{}` has no columns", connection.name));
        };
        let delimiter_of = |column: &Element| unmasked(column.str("ColumnDelimiter"));
        let format = data.get("Format").unwrap_or("Delimited");
        let line_ending = match &*delimiter_of(last) {
            _ if format == "FixedWidth" => None,
            "\r\n" | "" => Some("crlf"),
            "\n" => Some("lf"),
            "\r" => Some("cr"),
            other => {
                return stop(format!(
                    "the rows of `{}` end in {other:?}, and here they must end in CRLF, LF or CR",
                    connection.name
                ));
            }
        };
        // The wizard's "fixed width with row delimiters" ends in a column that holds nothing.
        if format == "RaggedRight" && written.len() > 1 && last.name() == "Row delimiter column" {
            written.pop();
        }
        let mut delimiters = written[..written.len() - 1].iter().map(|column| delimiter_of(column));
        let delimiter =
            if format == "Delimited" { delimiters.next().unwrap_or_else(|| ",".into()) } else { String::new() };
        if format == "Delimited" && (delimiter.is_empty() || delimiters.any(|other| other != delimiter)) {
            return stop(format!(
                "the columns of `{}` have different delimiters; read each line as one column, and cut it with SPLITPART",
                connection.name
            ));
        }
        let mut columns: Vec<FileColumn<'a>> = Vec::new();
        let mut taken = std::collections::HashSet::new();
        for element in written {
            let name = unique(&column_name(element.name()), |name| taken.contains(&name.to_lowercase()));
            taken.insert(name.to_lowercase());
            let width = element.number("ColumnWidth").filter(|width| *width > 0 && format != "Delimited");
            columns.push(FileColumn { element, name, kind: Type::of(element), width });
        }
        let mut read = |name| self.fixed(element, name, data.str(name));
        let quote = Some(unmasked(read("TextQualifier")))
            .filter(|quote| !["", "<none>"].contains(&quote.trim()) && format == "Delimited");
        let has_names = crate::xml::is_true(read("ColumnNamesInFirstDataRow"));
        let skipped =
            ["HeaderRowsToSkip", "DataRowsToSkip"].map(|name| read(name).trim().parse::<u32>().map_or(0, i64::from));
        let (top_lines, locale) = (
            skipped[0] + skipped[1] + i64::from(has_names),
            Locale::of(data.number("LocaleID")).unwrap_or(self.locale),
        );
        Ok(Layout { columns, delimiter, line_ending, quote, has_names, top_lines, locale })
    }

    /// The properties that sources and destinations share.
    pub(super) fn flat_file(&mut self, connection: &Connection<'a>, path: &Value) -> Outcome<Map> {
        let (layout, data) = (self.layout(connection)?, connection.element.data());
        if matches!(path, Value::Fixed(path) if path.contains('|')) {
            return stop("it lists several files; give one pattern such as in/*.csv as its `path` in the mapping file");
        }
        let encoding = match self.value(connection.element, "CodePage", data.get("CodePage").unwrap_or("1252")) {
            _ if data.flag("Unicode") => "utf-16le".into(),
            Value::Fixed(page) if page == "65001" => Doc::Null,
            Value::Fixed(page) => crate::types::code_page(&page).into(),
            page => self.text(&page),
        };
        let is_delimited = !layout.delimiter.is_empty();
        let has_fractions = layout.columns.iter().any(|column| column.kind.has_fraction());
        Ok(map! {
            "path" => self.path(path),
            "encoding" => encoding,
            "layout" => (!is_delimited).then_some(if layout.line_ending.is_some() { "ragged_right" } else { "fixed_width" }),
            "line_ends" => layout.line_ending.is_none().then_some(false),
            "delimiter" => is_delimited.then_some(&layout.delimiter),
            "quote" => is_delimited.then(|| layout.quote.as_deref().unwrap_or("none")).filter(|quote| *quote != "\""),
            "header" => (!layout.has_names).then_some(false),
            "decimal_mark" => Some(layout.locale.decimal_mark).filter(|mark| *mark != "." && has_fractions),
            "columns" => layout.columns.iter().map(|column| (&column.name, column.declared(column.kind))).collect::<Map>(),
        })
    }
}
