//! The source's properties, and the checked settings made from them.

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, Partition, ShortForm, Shortened};

use crate::connection::{SharedLayout, inherit, missing};
use crate::encoding::Encoding;
use crate::options::{self, Compression, Layout, invalid};
use crate::read::MAX_RECORD_BYTES;
use crate::read::header::Expected;

/// Positions in a range's text, which holds a record and more, must fit 31 bits after decoding.
const LARGEST_RECORD_LIMIT: usize = 128 << 20;

#[properties]
#[derive(Default)]
pub struct Properties {
    /// A `flat-file` connection, which gives the path, columns and layout that are not given here.
    connection: Option<ConnectionName>,
    /// The file to read. A pattern such as `in/*.csv` reads every match in name order, each with its own
    /// header. `-` is standard input.
    path: Option<FilePath>,
    /// Each column's name and type, or `{type, format, width}`. With a header they are found by name, in
    /// any order and letter case, and the file's other columns are skipped. Without one they go by position.
    #[serde(default)]
    pub columns: Map<Shortened<ColumnDetails>>,
    /// `delimited` (the default), `fixed_width` or `ragged_right`.
    #[serde(default)]
    pub layout: Layout,
    /// The text between fields. If unset, it is the one that reveals the declared columns.
    delimiter: Option<String>,
    /// The character that may enclose a field, `"` by default, or `none`.
    quote: Option<String>,
    /// Whether a line of column names comes before the rows. True by default.
    pub header: Option<bool>,
    /// Lines to skip at the top of each file. If unset, those above the header are skipped.
    skip_rows: Option<u32>,
    /// Lines to skip at the end of each file, not counting blank ones. If unset, a last row that
    /// looks like totals is read with a warning.
    trailer_rows: Option<u32>,
    /// A name such as `windows-1252` or `utf-16le`, or a code page such as `850`. UTF-8 by default.
    /// A byte order mark overrides it.
    encoding: Option<String>,
    /// `gzip`, `zip` or `none`. By default the extensions `.gz` and `.zip` decide.
    compression: Option<Compression>,
    /// A pattern with `*` and `?` for the entries of a zip archive to read. All of them by default.
    entries: Option<String>,
    /// The character before a number's fraction. A point by default.
    pub decimal_mark: Option<String>,
    /// The character between groups of three digits.
    pub thousands_mark: Option<String>,
    /// Reads dates such as `01/02/2024` too: with the day first if true, and the month if false.
    pub day_first: Option<bool>,
    /// Fields that stand for NULL, besides the empty field.
    #[serde(default)]
    null_values: Vec<String>,
    /// Read what would be NULL as the empty string, zero, false, or the first day of 1753.
    #[serde(default)]
    null_as_zero: bool,
    /// Read the fields that a row lacks at its end as empty, instead of rejecting the row.
    #[serde(default)]
    allow_short_rows: bool,
    /// For `fixed_width` and `ragged_right`: the spaces at the end of a string are part of it.
    #[serde(default)]
    keep_padding: bool,
    /// Read blank lines, and lines of nothing but delimiters, as rows of NULL instead of skipping them.
    #[serde(default)]
    keep_blank_rows: bool,
    /// What to do with a row that is the same as the header: `error` (the default), `skip` or `keep`.
    #[serde(default)]
    repeated_header: RepeatedHeader,
    /// Let the header and each row end in a delimiter or not.
    #[serde(default)]
    allow_trailing_delimiter: bool,
    /// The one column whose values may hold the delimiter without quotes. A row's extra fields
    /// are read as part of it.
    pub join_extra_fields: Option<String>,
    /// Read no rows, instead of failing, when `path` or `entries` matches nothing.
    #[serde(default)]
    allow_no_files: bool,
    /// Read no rows, instead of failing, from a file that lacks even its header.
    #[serde(default)]
    allow_empty_files: bool,
    /// For `fixed_width`: false when records follow each other without line ends.
    line_ends: Option<bool>,
    /// The longest record to accept, in bytes of UTF-8. 16777216 by default, and at most 134217728.
    max_record_bytes: Option<u64>,
    /// A file saved from this source's `error` output. Its corrected records are read in place of the rows of `path`.
    replay: Option<FilePath>,
    /// Reads only this part of each file's rows, as in `{number: 2, of: 8}`.
    partition: Option<Partition>,
}

impl ShortForm for Properties {
    type Text = FilePath;

    fn from_text(path: FilePath) -> Self {
        Self { path: Some(path), ..Self::default() }
    }
}

#[properties]
#[derive(serde::Serialize)]
pub struct ColumnDetails {
    /// The column's type.
    #[serde(rename = "type")]
    #[schemars(with = "TypeName")]
    data_type: String,
    /// For dates and times a pattern such as `%d/%m/%Y`; for `bool` the two words, as in `Y/N`.
    pub format: Option<String>,
    /// For `fixed_width` and `ragged_right`: how many characters the column takes.
    pub width: Option<u32>,
}

impl ShortForm for ColumnDetails {
    type Text = TypeName;

    fn from_text(TypeName(data_type): TypeName) -> Self {
        Self { data_type: data_type.to_string(), format: None, width: None }
    }
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum RepeatedHeader {
    #[default]
    Error,
    Skip,
    Keep,
}

#[derive(Clone)]
pub struct Settings {
    pub path: String,
    pub replay: Option<String>,
    pub columns: Vec<(Field, TextFormat)>,
    pub layout: Layout,
    pub expected: Expected,
    pub encoding: Encoding,
    pub compression: Option<Compression>,
    pub entries: Option<String>,
    /// The length of records that have no line ends.
    pub record_chars: Option<usize>,
    pub trailer_rows: Option<usize>,
    pub null_values: Vec<String>,
    pub null_as_zero: bool,
    pub allow_short_rows: bool,
    pub keep_padding: bool,
    pub keep_blank_rows: bool,
    pub repeated_header: RepeatedHeader,
    pub allow_trailing_delimiter: bool,
    /// An index into `columns`.
    pub join_extra_fields: Option<usize>,
    pub allow_no_files: bool,
    pub allow_empty_files: bool,
    pub partition: Option<Partition>,
}

impl Settings {
    /// For a delimited file that has only the columns at these positions.
    pub fn with_only(&self, kept: &[usize]) -> Self {
        let mut settings = self.clone();
        settings.columns = kept.iter().map(|column| self.columns[*column].clone()).collect();
        settings.expected.names = kept.iter().map(|column| self.expected.names[*column].clone()).collect();
        settings.join_extra_fields = kept.iter().position(|column| Some(*column) == self.join_extra_fields);
        settings
    }
}

impl Properties {
    /// Adds a column, unless there is one of this name.
    pub fn declare(&mut self, name: &str, data_type: DataType) {
        self.columns.entry(name.into()).or_insert_with(|| Shortened(ColumnDetails::from_text(TypeName(data_type))));
    }

    pub fn with_connection(mut self, plan: &Plan) -> Result<Self> {
        if let Some(name) = &self.connection {
            let shared = SharedLayout::of(name, plan)?;
            inherit!(self, shared);
            (self.skip_rows, self.trailer_rows) =
                (self.skip_rows.or(shared.skip_rows), self.trailer_rows.or(shared.trailer_rows));
            self.day_first = self.day_first.or(shared.day_first);
            if self.columns.is_empty() {
                self.columns = shared.columns;
            }
        }
        if self.path.is_none() { Err(missing("path")) } else { Ok(self) }
    }

    /// The settings, or every mistake.
    pub fn check(self) -> Result<Settings, Vec<Error>> {
        fn keep<T>(result: Result<T>, problems: &mut Vec<Error>) -> Option<T> {
            result.map_err(|problem| problems.push(problem)).ok()
        }
        let mut problems = self.misplaced();
        let marks = options::marks(self.decimal_mark.as_deref(), self.thousands_mark.as_deref());
        let marks = keep(marks, &mut problems).unwrap_or_default().with_blank_as_null().with_day_first(self.day_first);
        let quote = keep(options::quote(self.quote.as_deref()), &mut problems).flatten();
        let delimiter =
            self.delimiter.as_ref().and_then(|written| keep(options::delimiter(written, quote), &mut problems));
        let encoding = keep(Encoding::new(self.encoding.as_deref()), &mut problems);
        let (mut columns, mut widths) = (Vec::new(), Vec::new());
        for (index, (name, Shortened(column))) in self.columns.iter().enumerate() {
            columns.extend(keep(column.typed(name, &marks), &mut problems));
            widths.extend(
                keep(column.width(name, self.layout, index + 1 == self.columns.len()), &mut problems).flatten(),
            );
        }
        let declared = |name: &String| {
            let message = || format!("`join_extra_fields` names `{name}`, which is not in `columns`");
            self.columns.get_index_of(name).ok_or_else(|| invalid(["join_extra_fields"], message()))
        };
        let join_extra_fields = self.join_extra_fields.as_ref().and_then(|name| keep(declared(name), &mut problems));
        let Some(encoding) = encoding.filter(|_| problems.is_empty()) else {
            return Err(problems);
        };
        let record_chars = widths.iter().fold(0usize, |sum, width| sum.saturating_add(*width));
        Ok(Settings {
            path: self.path.as_deref().unwrap_or_default().into(),
            replay: self.replay.as_deref().filter(|path| !path.is_empty()).map(String::from),
            columns,
            layout: self.layout,
            record_chars: (self.line_ends == Some(false)).then_some(record_chars),
            expected: Expected {
                names: self.columns.into_keys().collect(),
                widths,
                header: self.header.unwrap_or(true),
                skip_rows: self.skip_rows.map(|rows| rows as usize),
                delimiter,
                quote: quote.filter(|_| self.layout == Layout::Delimited),
                max_record_bytes: self.max_record_bytes.map_or(MAX_RECORD_BYTES, |bytes| bytes as usize),
            },
            encoding,
            compression: self.compression,
            entries: self.entries,
            trailer_rows: self.trailer_rows.map(|rows| rows as usize),
            null_values: self.null_values,
            null_as_zero: self.null_as_zero,
            allow_short_rows: self.allow_short_rows,
            keep_padding: self.keep_padding,
            keep_blank_rows: self.keep_blank_rows,
            repeated_header: self.repeated_header,
            allow_trailing_delimiter: self.allow_trailing_delimiter,
            join_extra_fields,
            allow_no_files: self.allow_no_files,
            allow_empty_files: self.allow_empty_files,
            partition: self.partition,
        })
    }

    /// Properties that are out of range, or would have no effect beside the others.
    fn misplaced(&self) -> Vec<Error> {
        const DELIMITED: &str = "applies only to `layout: delimited`";
        let fixed = self.layout != Layout::Delimited;
        let limit = format!("runs from 1 to {LARGEST_RECORD_LIMIT}");
        let bad_limit = self.max_record_bytes.is_some_and(|bytes| !(1..=LARGEST_RECORD_LIMIT as u64).contains(&bytes));
        let unzipped = self.compression.is_some_and(|compression| compression != Compression::Zip);
        let rules = [
            (self.columns.is_empty(), "columns", "needs at least one column; `penstock guess FILE` lists them"),
            (fixed && self.delimiter.is_some(), "delimiter", DELIMITED),
            (fixed && self.quote.is_some(), "quote", DELIMITED),
            (fixed && self.allow_trailing_delimiter, "allow_trailing_delimiter", DELIMITED),
            (fixed && self.allow_short_rows, "allow_short_rows", DELIMITED),
            (!fixed && self.keep_padding, "keep_padding", "applies only to fixed widths"),
            (fixed && self.join_extra_fields.is_some(), "join_extra_fields", DELIMITED),
            (
                self.allow_trailing_delimiter && self.join_extra_fields.is_some(),
                "join_extra_fields",
                "cannot tell an extra field from a trailing delimiter; remove `allow_trailing_delimiter`",
            ),
            (
                self.layout != Layout::FixedWidth && self.line_ends.is_some(),
                "line_ends",
                "applies only to `layout: fixed_width`",
            ),
            (unzipped && self.entries.is_some(), "entries", "applies only to zip archives"),
            (
                self.partition.is_some() && self.replay.as_ref().is_some_and(|path| !path.is_empty()),
                "partition",
                "does not apply to a `replay`",
            ),
            (bad_limit, "max_record_bytes", &limit),
        ];
        rules.iter().filter(|rule| rule.0).map(|(_, name, rule)| invalid([name], format!("`{name}` {rule}"))).collect()
    }
}

impl ColumnDetails {
    fn typed(&self, name: &str, marks: &TextFormat) -> Result<(Field, TextFormat)> {
        let data_type = self.data_type.parse().map_err(|reason: String| invalid(["columns", name], reason))?;
        let format = (self.format.as_ref())
            .map_or_else(|| Ok(marks.clone()), |format| marks.clone().with_format(data_type, format))
            .and_then(|format| format.check_reads(data_type).map(|()| format))
            .map_err(|reason| invalid(["columns", name, "format"], reason))?;
        Ok((Field::new(name, data_type), format))
    }

    /// `None` for a delimited file.
    fn width(&self, name: &str, layout: Layout, last: bool) -> Result<Option<usize>> {
        match (layout, self.width) {
            (Layout::Delimited, None) => Ok(None),
            (Layout::Delimited, Some(_)) => Err(invalid(
                ["columns", name, "width"],
                "`width` needs `layout: fixed_width` or `layout: ragged_right`",
            )),
            (_, Some(width @ 1..)) => Ok(Some(width as usize)),
            (Layout::RaggedRight, None) if last => Ok(Some(usize::MAX)),
            _ => Err(invalid(["columns", name], format!("`{name}` needs a `width` of 1 or more"))
                .help("write the column as {type: string, width: 10}")),
        }
    }
}
