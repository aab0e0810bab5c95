//! Makes a column's text fit to stand in the file: checked, escaped, and marked for quotes or padding.

use penstock_sdk::columns::text::format_column;
use penstock_sdk::columns::{Bitmap, TextBuilder};
use penstock_sdk::prelude::*;

use super::properties::{FileColumn, Settings};
use super::scan;
use crate::options::Layout;

/// One column of a buffer, as the file will have it.
pub struct Fields {
    /// With quotes doubled.
    pub texts: Column,
    /// The rows to enclose in quotes, none of them NULL.
    pub quoted: Bitmap,
    /// How many spaces follow each row's text; empty if the column is not padded.
    pub padding: Vec<usize>,
    /// Some value is empty or ends in a space, which a reader of fixed widths cannot tell from padding.
    pub blends_with_padding: bool,
}

/// Works on one column. Each step leaves NULL, or the cut text, in the place of a value that it refuses.
pub struct Preparer<'a> {
    settings: &'a Settings,
    column: &'a FileColumn,
    texts: Column,
    errors: &'a mut Vec<(usize, Error)>,
}

impl<'a> Preparer<'a> {
    /// The fields of the file's column at `index`. `null_values` is empty for the header.
    pub fn run(
        settings: &'a Settings,
        index: usize,
        values: &Column,
        null_values: &[String],
        errors: &'a mut Vec<(usize, Error)>,
    ) -> Fields {
        let (column, is_text) = (&settings.columns[index], values.data_type().is_string());
        let texts = if is_text { values.clone() } else { format_column(values, &column.format) };
        let mut preparer = Self { settings, column, texts, errors };
        if is_text && settings.escape_formulas {
            preparer.escape_formulas();
        }
        preparer.check_encoding();
        if settings.layout == Layout::Delimited && settings.verbatim {
            preparer.verbatim()
        } else if settings.layout == Layout::Delimited {
            preparer.delimited(index, is_text, null_values)
        } else {
            preparer.fixed(is_text, null_values)
        }
    }

    fn escape_formulas(&mut self) {
        let formulas = self.rows_where(is_formula);
        self.rewrite(&formulas, |text, builder| ["'", text].iter().for_each(|piece| builder.append(piece)));
    }

    fn check_encoding(&mut self) {
        let Settings { charset, encoding, .. } = self.settings;
        if charset.is_unicode() || self.texts.binaries().bytes.is_ascii() {
            return;
        }
        self.refuse(&self.rows_where(|text| charset.first_lacking(text).is_some()), |text| {
            let lacking = charset.first_lacking(text).unwrap_or_default();
            let message = format!("{} has no character {lacking:?} (U+{:04X})", encoding.name, u32::from(lacking));
            Error::new("file.encoding", message).help("replace the character first, or set `encoding: utf-8`")
        });
    }

    fn verbatim(mut self) -> Fields {
        let (rows, is_quoted) = (self.texts.len(), self.column.always_quote && self.settings.quote.is_some());
        if let Some(nulls) = self.texts.validity().filter(|_| is_quoted).map(Bitmap::inverted) {
            self.rewrite(&nulls, |_, _| ());
            self.texts = self.texts.with_validity(None);
        }
        let quoted = Bitmap::filled(rows, is_quoted);
        Fields { texts: self.texts, quoted, padding: Vec::new(), blends_with_padding: false }
    }

    fn delimited(mut self, index: usize, is_text: bool, null_values: &[String]) -> Fields {
        let Settings { delimiter, quote, columns, header, bom, .. } = self.settings;
        // Quotes tell text from a marker, but not a value of another type, nor from the empty marker.
        let markers = self.markers(null_values, !is_text);
        let hopeless =
            if is_text && quote.is_some() { markers.and(&scan::empty_rows(&self.texts)) } else { markers.clone() };
        self.refuse(&hopeless, |_| taken_for_null());

        let found = scan::special_rows(&self.texts, delimiter.as_bytes(), *quote);
        let mut quoted = found.rows.or(&scan::empty_rows(&self.texts)).or(&markers.and_not(&hopeless));
        if self.column.always_quote && quote.is_some() {
            quoted = self.rows_where(|_| true);
        }
        if columns.len() == 1 {
            quoted = quoted.or(&self.rows_where(|text| text.trim_ascii().is_empty()));
        }
        if index == 0 && !header && !bom && quote.is_some() && !self.texts.binaries().bytes.is_ascii() {
            quoted = quoted.or(&self.rows_where(|text| text.starts_with('\u{feff}')));
        }
        if index > 0 && self.settings.quote_leading_spaces {
            quoted = quoted.or(&self.rows_where(|text| text.starts_with(' ')));
        }
        match quote.map(char::from) {
            Some(quote) if found.quotes => self.rewrite(&found.rows, |text, builder| {
                for piece in text.split_inclusive(quote) {
                    builder.append(piece);
                    builder.append(if piece.ends_with(quote) { &piece[piece.len() - 1..] } else { "" });
                }
            }),
            Some(_) => {}
            None => {
                self.refuse(&quoted, needs_quotes);
                quoted = Bitmap::filled(quoted.len(), false);
            }
        }
        Fields { texts: self.texts, quoted, padding: Vec::new(), blends_with_padding: false }
    }

    fn fixed(mut self, is_text: bool, null_values: &[String]) -> Fields {
        if !self.settings.verbatim {
            self.refuse(&scan::special_rows(&self.texts, b"", None).rows, |_| {
                Error::new("file.quote", "the value holds a line end, and this layout has no quotes")
                    .help("replace the line end first, or write a delimited file")
            });
        }
        let (rows, width) = (self.texts.len(), self.column.width.unwrap_or(usize::MAX));
        let too_wide = self.rows_where(|text| text.len() > width && text.chars().count() > width);
        let message =
            |text: &str| format!("the value takes {} characters, and `width` is {width}", text.chars().count());
        if is_text {
            self.report(&too_wide, |text| {
                Error::new("convert.truncation", message(text)).truncation().help("raise `width`")
            });
            self.rewrite(&too_wide, |text, builder| {
                builder.append(text.char_indices().nth(width).map_or(text, |(end, _)| &text[..end]));
            });
        } else {
            // Part of a number or a date would be another value.
            self.refuse(&too_wide, |text| Error::new("convert.overflow", message(text)).help("raise `width`"));
        }
        self.refuse(&self.markers(null_values, true), |_| taken_for_null());

        let blends_with_padding = self.rows_where(|text| text.is_empty() || text.ends_with(' ')).any();
        let (texts, ascii) = (self.texts.texts(), self.texts.binaries().bytes.is_ascii());
        let null = self.settings.null_text(self.column).chars().count();
        let chars = |row| match texts.get(row) {
            _ if self.texts.is_null(row) => null,
            text if ascii => text.len(),
            text => text.chars().count(),
        };
        let padding = if self.column.padded { (0..rows).map(|row| width - chars(row)).collect() } else { Vec::new() };
        Fields { texts: self.texts, quoted: Bitmap::filled(rows, false), padding, blends_with_padding }
    }

    /// The rows that a reader would take for one of `null_values`.
    fn markers(&self, null_values: &[String], trim: bool) -> Bitmap {
        null_values.iter().fold(Bitmap::filled(self.texts.len(), false), |rows, marker| {
            rows.or(
                &self.rows_where(|text| if trim { text.trim_ascii() == marker.trim_ascii() } else { text == marker })
            )
        })
    }

    /// The rows that are not NULL and pass `test`.
    fn rows_where(&self, test: impl Fn(&str) -> bool) -> Bitmap {
        let texts = self.texts.texts();
        scan::without_nulls(Bitmap::from_fn(self.texts.len(), |row| test(texts.get(row))), &self.texts)
    }

    fn report(&mut self, rows: &Bitmap, error: impl Fn(&str) -> Error) {
        for row in rows.ones().into_iter().map(|row| row as usize) {
            let text = self.texts.texts().get(row);
            self.errors.push((row, error(text).column(&self.column.from).value(text)));
        }
    }

    fn refuse(&mut self, rows: &Bitmap, error: impl Fn(&str) -> Error) {
        if rows.any() {
            self.report(rows, error);
            self.texts = self.texts.clone().with_validity(Some(scan::without_nulls(rows.inverted(), &self.texts)));
        }
    }

    fn rewrite(&mut self, rows: &Bitmap, append: impl Fn(&str, &mut TextBuilder)) {
        if !rows.any() {
            return;
        }
        let texts = self.texts.texts();
        let mut builder = TextBuilder::with_capacity(rows.len(), texts.text.len() + 4 * rows.count_ones());
        for (row, text) in texts.iter().enumerate() {
            if rows.get(row) {
                append(text, &mut builder)
            } else {
                builder.append(text)
            }
            builder.end_value();
        }
        self.texts = builder.finish().with_nulls_of(&self.texts);
    }
}

/// Spreadsheets may look past spaces and quotes, and East Asian ones take the full-width signs too.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches(|first: char| first.is_whitespace() || first.is_control() || first == '"');
    text.starts_with(['\t', '\r', '\n']) || bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn taken_for_null() -> Error {
    Error::new("file.null_value", "the value is one of `null_values`, so it would be read back as NULL")
        .help("choose markers that the data does not hold")
}

fn needs_quotes(text: &str) -> Error {
    let reason = match text {
        "" => "is empty, like NULL",
        _ if text.contains(['\r', '\n']) => "holds a line end",
        _ if text.trim_ascii().is_empty() => "is blank",
        _ => "holds the delimiter",
    };
    Error::new("file.quote", format!("the value {reason}, so it cannot be written without quotes"))
        .help("remove `quote: none`, or replace such values first")
}
