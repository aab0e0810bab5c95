//! The destination's properties, and the checked settings made from them.

use std::collections::HashSet;

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, IfExists, Shortened};

use super::charset::Charset;
use crate::connection::{SharedLayout, inherit, missing};
use crate::encoding::Encoding;
use crate::options::{self, Compression, Layout, invalid};

/// Padding takes memory however short the values are.
const WIDEST_LINE: usize = 65_536;

#[properties]
pub struct Properties {
    /// A `flat-file` connection, which gives the path, columns and layout that are not given here.
    connection: Option<ConnectionName>,
    /// The file to write. `-` is standard output.
    path: Option<FilePath>,
    /// The columns to write, in order: a list, or a map from each name in the file to an input column or to
    /// `{from, format, width}`. All of them by default.
    columns: Option<Columns>,
    /// `delimited` (the default), `fixed_width` or `ragged_right`.
    #[serde(default)]
    layout: Layout,
    /// The text between fields. A comma by default.
    delimiter: Option<String>,
    /// The character that encloses a field when it must, `"` by default, or `none`.
    quote: Option<String>,
    /// Put every name and value in quotes. NULL stays bare.
    #[serde(default)]
    always_quote: bool,
    /// Write each value as it is, and NULL as the empty string, even where the file then does not read back.
    #[serde(default)]
    verbatim: bool,
    /// Text to put above the header, with its own line ends.
    #[serde(default)]
    preamble: String,
    /// Whether a line of column names comes before the rows. True by default.
    header: Option<bool>,
    /// When appending, write the preamble and the header again, whatever the file has.
    #[serde(default)]
    repeat_header: bool,
    /// `lf` (the default), `crlf` or `cr`.
    line_ending: Option<LineEnding>,
    /// For `fixed_width`: false when records follow each other without line ends.
    line_ends: Option<bool>,
    /// A name such as `windows-1252` or `utf-16le`, or a code page such as `850`. UTF-8 by default.
    encoding: Option<String>,
    /// Whether the file starts with a byte order mark. By default only UTF-16 does.
    bom: Option<bool>,
    /// `gzip`, `zip` or `none`. By default the extensions `.gz` and `.zip` decide.
    compression: Option<Compression>,
    /// The character before a number's fraction. A point by default.
    decimal_mark: Option<String>,
    /// The character between groups of three digits.
    thousands_mark: Option<String>,
    /// Fields that a reader takes for NULL. NULL is written as the first, and no value as any of them.
    #[serde(default)]
    null_values: Vec<String>,
    /// Put an apostrophe before text that a spreadsheet would run as a formula.
    #[serde(default)]
    escape_formulas: bool,
    /// What to do when the file exists: `replace` (the default), `append` or `fail`.
    #[serde(default)]
    if_exists: IfExists,
    /// Keep the rows written so far when the flow fails or is cancelled.
    #[serde(default)]
    keep_on_failure: bool,
}

#[properties]
#[serde(untagged)]
enum Columns {
    List(Vec<String>),
    Map(Map<ColumnProperty>),
}

#[properties]
#[serde(untagged)]
enum ColumnProperty {
    From(String),
    Detailed(ColumnDetails),
}

#[properties]
#[derive(Clone, Default)]
struct ColumnDetails {
    /// The input column, if its name is another.
    from: Option<String>,
    /// For dates and times a pattern such as `%d/%m/%Y`; for `bool` the two words, as in `Y/N`.
    format: Option<String>,
    /// For `fixed_width` and `ragged_right`: how many characters the column takes.
    width: Option<u32>,
    /// In place of the destination's own, for this column.
    always_quote: Option<bool>,
}

#[properties]
#[derive(Clone, Copy)]
enum LineEnding {
    Lf,
    Crlf,
    Cr,
}

pub struct Settings {
    pub path: String,
    pub columns: Vec<FileColumn>,
    pub layout: Layout,
    /// Empty unless the layout is delimited.
    pub delimiter: String,
    pub quote: Option<u8>,
    pub verbatim: bool,
    pub preamble: String,
    pub repeat_header: bool,
    /// With neither a header nor `delimiter` to go by, the source takes a space after each comma for padding.
    pub quote_leading_spaces: bool,
    pub header: bool,
    /// Empty for records without line ends.
    pub line_ending: &'static str,
    pub encoding: Encoding,
    pub charset: Charset,
    pub bom: bool,
    pub compression: Compression,
    /// Empty unless one was named.
    pub decimal_mark: String,
    pub null_values: Vec<String>,
    pub escape_formulas: bool,
    pub if_exists: IfExists,
    pub keep_on_failure: bool,
}

pub struct FileColumn {
    /// Its name in the file.
    pub name: String,
    /// The input column's name, which errors go by.
    pub from: String,
    pub input: InputColumn,
    pub format: TextFormat,
    pub width: Option<usize>,
    /// Whether a short value is filled up to the width.
    pub padded: bool,
    pub always_quote: bool,
}

impl Properties {
    /// The settings, of the columns that are sound. Other mistakes are reported to `plan`.
    pub fn check(mut self, plan: &mut Plan) -> Result<Settings> {
        if let Some(name) = &self.connection {
            let shared = SharedLayout::of(name, plan)?;
            inherit!(self, shared);
            let column = |(name, Shortened(column)): (String, Shortened<crate::source::ColumnDetails>)| {
                (
                    name,
                    ColumnProperty::Detailed(ColumnDetails {
                        format: column.format,
                        width: column.width,
                        ..ColumnDetails::default()
                    }),
                )
            };
            if !shared.columns.is_empty() {
                self.columns.get_or_insert_with(|| Columns::Map(shared.columns.into_iter().map(column).collect()));
            }
        }
        let path = self.path.as_deref().ok_or_else(|| missing("path"))?.to_owned();
        let delimited = self.layout == Layout::Delimited;
        let marks = plan.check(options::marks(self.decimal_mark.as_deref(), self.thousands_mark.as_deref()));
        let quote = plan.check(options::quote(self.quote.as_deref())).unwrap_or(Some(b'"')).filter(|_| delimited);
        let delimiter = delimited.then(|| options::delimiter(self.delimiter.as_deref().unwrap_or(","), quote));
        let delimiter = delimiter.and_then(|delimiter| plan.check(delimiter)).unwrap_or_default();
        let compression = self.compression.unwrap_or_else(|| Compression::of(&path));
        let columns = self.columns(&marks.unwrap_or_default(), plan);
        self.misplaced(quote, &delimiter, compression).for_each(|problem| plan.report(problem));
        let encoding = Encoding::new(self.encoding.as_deref())?;
        let charset = Charset::new(&encoding)?;
        self.unencodable(&charset, &encoding.name).for_each(|problem| plan.report(problem));
        Ok(Settings {
            path,
            columns,
            layout: self.layout,
            delimiter,
            quote,
            verbatim: self.verbatim,
            preamble: self.preamble,
            repeat_header: self.repeat_header,
            quote_leading_spaces: quote.is_some() && self.header == Some(false) && self.delimiter.is_none(),
            header: self.header.unwrap_or(true),
            line_ending: match self.line_ending {
                _ if self.line_ends == Some(false) => "",
                None | Some(LineEnding::Lf) => "\n",
                Some(LineEnding::Crlf) => "\r\n",
                Some(LineEnding::Cr) => "\r",
            },
            bom: self.bom.unwrap_or(matches!(charset, Charset::Utf16 { .. })),
            encoding,
            charset,
            compression,
            decimal_mark: self.decimal_mark.unwrap_or_default(),
            null_values: self.null_values,
            escape_formulas: self.escape_formulas,
            if_exists: self.if_exists,
            keep_on_failure: self.keep_on_failure,
        })
    }

    /// Properties that would have no effect beside the others, or spoil the file.
    fn misplaced(&self, quote: Option<u8>, delimiter: &str, compression: Compression) -> impl Iterator<Item = Error> {
        const DELIMITED: &str = "applies only to `layout: delimited`";
        let fixed = self.layout != Layout::Delimited;
        let needs_quotes = |marker: &String| {
            marker.contains(['\r', '\n'])
                || quote.is_some_and(|quote| marker.as_bytes().contains(&quote))
                || !delimiter.is_empty() && format!("{marker}{delimiter}").find(delimiter) != Some(marker.len())
        };
        let rules = [
            (fixed && self.delimiter.is_some(), "delimiter", DELIMITED),
            (fixed && self.quote.is_some(), "quote", DELIMITED),
            (fixed && self.always_quote, "always_quote", DELIMITED),
            (!fixed && self.always_quote && quote.is_none(), "always_quote", "has no quote to use"),
            (self.verbatim && !self.null_values.is_empty(), "null_values", "have no effect with `verbatim`"),
            (fixed && self.columns.is_none(), "layout", "needs `columns`, with a `width` for each"),
            (
                self.layout != Layout::FixedWidth && self.line_ends.is_some(),
                "line_ends",
                "applies only to `layout: fixed_width`",
            ),
            (
                self.line_ends == Some(false) && self.line_ending.is_some(),
                "line_ending",
                "has no effect with `line_ends: false`",
            ),
            (
                self.null_values.iter().any(needs_quotes),
                "null_values",
                "are written without quotes, so they cannot hold the delimiter, the quote or a line end",
            ),
            (
                compression == Compression::Zip && self.if_exists == IfExists::Append,
                "if_exists",
                "cannot be `append` for a zip archive; gzip can be appended to",
            ),
        ];
        rules.into_iter().filter(|rule| rule.0).map(|(_, name, rule)| invalid([name], format!("`{name}` {rule}")))
    }

    /// Properties whose text the encoding cannot write.
    fn unencodable(&self, charset: &Charset, encoding: &str) -> impl Iterator<Item = Error> {
        let texts = [
            ("delimiter", self.delimiter.as_ref()),
            ("decimal_mark", self.decimal_mark.as_ref()),
            ("thousands_mark", self.thousands_mark.as_ref()),
            ("preamble", Some(&self.preamble)),
            ("null_values", self.null_values.first()),
        ];
        let lacking = texts.into_iter().filter_map(move |(name, text)| {
            Some(invalid([name], format!("{encoding} has no character {:?}", charset.first_lacking(text?)?)))
        });
        let bom = (self.bom == Some(true) && !charset.is_unicode())
            .then(|| invalid(["bom"], format!("{encoding} has no byte order mark; UTF-8 and UTF-16 do")));
        lacking.chain(bom)
    }

    fn columns(&self, marks: &TextFormat, plan: &mut Plan) -> Vec<FileColumn> {
        // Each with the key that points at it.
        let plain = |(index, name): (usize, &String)| (index.to_string(), name.clone(), ColumnDetails::default());
        let written: Vec<_> = match &self.columns {
            None => plan.fields().iter().map(|field| &field.name).enumerate().map(plain).collect(),
            Some(Columns::List(names)) => names.iter().enumerate().map(plain).collect(),
            Some(Columns::Map(columns)) => {
                columns.iter().map(|(name, column)| (name.clone(), name.clone(), column.details())).collect()
            }
        };
        if written.is_empty() {
            plan.report(invalid(["columns"], "there must be at least one column to write"));
        }
        let (mut columns, mut names) = (Vec::new(), HashSet::new());
        for (index, (key, name, details)) in written.iter().enumerate() {
            if !names.insert(name) {
                let clash = Error::new("column.clash", format!("`{name}` is listed twice")).column(name);
                plan.report(clash.property(["columns", key]).help("to write it twice, use a map with two names"));
            }
            let column = self.column(key, name, details, index + 1 == written.len(), marks, plan);
            columns.extend(plan.check(column));
        }
        if columns.iter().filter_map(|column| column.width).fold(0, usize::saturating_add) > WIDEST_LINE {
            plan.report(invalid(["columns"], format!("the widths may add up to at most {WIDEST_LINE}")));
            columns.clear();
        }
        columns
    }

    fn column(
        &self,
        key: &str,
        name: &str,
        details: &ColumnDetails,
        last: bool,
        marks: &TextFormat,
        plan: &mut Plan,
    ) -> Result<FileColumn> {
        let position = plan.input(0).position(details.from.as_deref().unwrap_or(name));
        let from = plan.fields()[position.map_err(|error| error.property(["columns", key]))?].name.clone();
        let input: InputColumn = plan.reads(&from)?;
        let format = (details.format.as_ref())
            .map_or_else(|| Ok(marks.clone()), |format| marks.clone().with_format(input.data_type(), format))
            .map_err(|reason| invalid(["columns", key, "format"], reason))?;
        let open_ended = last && self.layout == Layout::RaggedRight;
        let width = match (self.layout, details.width) {
            (Layout::Delimited, Some(_)) => {
                let message = "`width` needs `layout: fixed_width` or `layout: ragged_right`";
                return Err(invalid(["columns", key, "width"], message));
            }
            (_, Some(width @ 1..)) => Some(width as usize),
            // Without `columns` there is one report for all.
            (layout, None) if layout == Layout::Delimited || open_ended || self.columns.is_none() => None,
            _ => {
                return Err(invalid(["columns", key], format!("`{name}` needs a `width` of 1 or more"))
                    .help(format!("write `columns` as a map, with `{name}: {{width: 10}}`")));
            }
        };
        let (padded, always_quote) =
            (width.is_some() && !open_ended, details.always_quote.unwrap_or(self.always_quote));
        Ok(FileColumn { name: name.into(), from, input, format, width, padded, always_quote })
    }
}

impl ColumnProperty {
    fn details(&self) -> ColumnDetails {
        match self {
            Self::From(from) => ColumnDetails { from: Some(from.clone()), ..ColumnDetails::default() },
            Self::Detailed(details) => details.clone(),
        }
    }
}

impl Settings {
    /// What stands for NULL in a column. Spaces always do, so they serve where the marker is too wide.
    pub fn null_text(&self, column: &FileColumn) -> &str {
        let fits = |marker: &&String| column.width.is_none_or(|width| marker.chars().count() <= width);
        self.null_values.first().filter(fits).map_or("", String::as_str)
    }
}
