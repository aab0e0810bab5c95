//! Decides what each record is before its values are read: a row, a blank, or an error.

use penstock_sdk::prelude::*;

use super::properties::{RepeatedHeader, Settings};
use super::shape::Shape;
use crate::encoding::starts_character;
use crate::options::Layout;
use crate::read::counted;
use crate::read::split::{Block, Record};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub enum Verdict {
    Row,
    Skip,
    /// A row of NULLs.
    Blank,
    /// A row of NULLs, because its fields cannot be told apart.
    Malformed(Error),
    /// A row whose values are read all the same, in case the package ignores errors.
    Suspect(Error),
}

pub struct Screen<'a> {
    settings: &'a Settings,
    shape: &'a Shape,
    /// What to make of a record's first bytes, so that few records need a closer look.
    leads: [Lead; 256],
}

#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Ordinary,
    /// Says nothing: look at the next byte.
    Padding,
    /// May start a blank row or the header.
    Telling,
}

impl<'a> Screen<'a> {
    pub fn new(settings: &'a Settings, shape: &'a Shape) -> Self {
        let mut leads = [Lead::Ordinary; 256];
        let padding: Vec<u8> = b" \t".iter().chain(BOM).copied().chain(shape.dialect.quote).collect();
        let first_of_header = shape.names.iter().flat_map(|name| name.bytes()).find(|byte| !padding.contains(byte));
        let both_cases =
            first_of_header.into_iter().flat_map(|byte| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]);
        padding.iter().for_each(|byte| leads[usize::from(*byte)] = Lead::Padding);
        both_cases.chain(shape.dialect.delimiter.bytes()).for_each(|byte| leads[usize::from(byte)] = Lead::Telling);
        Self { settings, shape, leads }
    }

    /// Whether a record is plainly a row. Most are, and need no [`Screen::judge`].
    #[inline]
    pub fn passes(&self, text: &[u8], record: Record) -> bool {
        let mut leads = text[record.range()].iter().map(|byte| self.leads[usize::from(*byte)]);
        record.fields == self.shape.values
            && record.fields == self.shape.fewest_fields
            && leads.find(|lead| *lead != Lead::Padding) == Some(Lead::Ordinary)
    }

    pub fn judge(&self, text: &[u8], block: &Block, record: Record) -> Verdict {
        let Shape { dialect, values, fewest_fields, most_fields, .. } = self.shape;
        let (line, fixed) = (&text[record.range()], self.settings.layout != Layout::Delimited);
        let fields = || block.raw_fields(text, record, dialect.delimiter.len());
        let is_empty = |field: &[u8]| field.is_empty() || dialect.padded && field == b" ";
        let spaces = (fixed || record.fields == 1) && line.trim_ascii().is_empty();
        if spaces || fields().all(is_empty) {
            return match self.settings.keep_blank_rows {
                false => Verdict::Skip,
                true if !fixed && *most_fields == 1 && record.fields == 1 => Verdict::Row,
                true => Verdict::Blank,
            };
        }
        if self.settings.repeated_header != RepeatedHeader::Keep && self.is_header(text, block, record) {
            if self.settings.repeated_header == RepeatedHeader::Skip {
                return Verdict::Skip;
            }
            let error = Error::new("file.repeated_header", "the row repeats the header");
            return Verdict::Suspect(error.help("set `repeated_header: skip`, or `keep` if it is data"));
        }
        if fixed {
            return self.judge_length(line, block.ends[(record.first + record.fields - 1) as usize] - record.start);
        }
        if let Some(at) = block.after_quotes.get(block.after_quotes.partition_point(|at| *at < record.start))
            && *at < record.end
        {
            let field = block.ends[record.first as usize..].iter().take_while(|end| *end <= at).count();
            let error = Error::new("file.quote", format!("text follows the closing quote of field {}", field + 1))
                .value(String::from_utf8_lossy(fields().nth(field).unwrap_or_default()))
                .help("within quotes, a quote is written twice; if quotes are plain text here, set `quote: none`");
            return Verdict::Malformed(error);
        }
        let rest_empty = || fields().skip(*values as usize).all(|field| field.trim_ascii().is_empty());
        if (*fewest_fields..=*most_fields).contains(&record.fields) && rest_empty() {
            return Verdict::Row;
        }
        let is_broken = self.shape.has_crlf && !matches!(text[record.end as usize..], [] | [b'\r', b'\n', ..]);
        if self.settings.allow_short_rows && record.fields < *fewest_fields && !is_broken {
            return Verdict::Row;
        }
        Verdict::Malformed(self.field_count(record.fields, rest_empty()))
    }

    /// The errors of a record that is not valid text: one for each declared column at fault, or else one for the row.
    pub fn encoding_errors(&self, text: &[u8], block: &Block, record: Record) -> Vec<Error> {
        let error = |bytes: &[u8]| {
            Error::new("file.encoding", format!("the row has bytes that are not {}", self.shape.encoding))
                .value(String::from_utf8_lossy(bytes))
                .help("set `encoding` to the file's; from Western Windows that is usually `windows-1252`")
        };
        let fields: Vec<_> = block.raw_fields(text, record, self.shape.dialect.delimiter.len()).collect();
        let of_column = |(name, position): (&String, &usize)| {
            let field = fields.get(*position).filter(|field| std::str::from_utf8(field).is_err())?;
            Some(error(field).column(name))
        };
        let errors: Vec<_> =
            self.settings.expected.names.iter().zip(&self.shape.positions).filter_map(of_column).collect();
        if errors.is_empty() { vec![error(&text[record.range()])] } else { errors }
    }

    fn is_header(&self, text: &[u8], block: &Block, record: Record) -> bool {
        let names = &self.shape.names;
        let mut values = block.values(text, record, &self.shape.dialect);
        let same = |name: &String, value: &[u8]| {
            // A file that was appended brings its byte order mark, which hides an opening quote.
            let unmarked = value.strip_prefix(BOM).map(|rest| match (rest, self.shape.dialect.quote) {
                ([first, inner @ .., last], Some(quote)) if *first == quote && *last == quote => inner,
                _ => rest,
            });
            unmarked.unwrap_or(value).trim_ascii().eq_ignore_ascii_case(name.as_bytes())
        };
        !names.is_empty()
            && names.len() == record.fields as usize
            && names.iter().all(|name| values.next().is_some_and(|value| same(name, &value)))
    }

    /// `used` is how many bytes of the line the columns take.
    fn judge_length(&self, line: &[u8], used: u32) -> Verdict {
        let width = self.settings.expected.widths.iter().fold(0usize, |sum, width| sum.saturating_add(*width));
        let chars =
            || if line.is_ascii() { line.len() } else { line.iter().filter(|byte| starts_character(**byte)).count() };
        let help = if !line[used as usize..].trim_ascii().is_empty() {
            "check each `width`; for records without line ends, set `line_ends: false`"
        } else if self.settings.layout == Layout::FixedWidth && chars() < width {
            "if lines may end early, set `layout: ragged_right`"
        } else {
            return Verdict::Row;
        };
        let message = format!("the row has {}, and the columns take {width}", counted(chars(), "character"));
        Verdict::Malformed(Error::new("file.row_length", message).help(help))
    }

    fn field_count(&self, found: u32, rest_empty: bool) -> Error {
        let Shape { names, values, fewest_fields, .. } = self.shape;
        let expected = match *fewest_fields > *values {
            true => format!("the other rows have {values} and a final delimiter"),
            false if names.is_empty() => format!("`columns` has {values}"),
            false => format!("the header has {values}"),
        };
        let header_trails = names.last().is_some_and(String::is_empty) && found + 1 == *values;
        let help = if header_trails || rest_empty && (*values..=*values + 1).contains(&found) {
            "if a line may end in a delimiter, set `allow_trailing_delimiter: true`"
        } else if found > *values {
            "a value that holds the delimiter must be in quotes, or its column named in `join_extra_fields`"
        } else {
            "a value that holds a line end must be in quotes; skip a footer with `trailer_rows`"
        };
        Error::new("file.field_count", format!("the row has {}, and {expected}", counted(found as usize, "field")))
            .help(help)
    }
}
