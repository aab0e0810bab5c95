//! Values to and from text.
//!
//! A [`Value`](crate::Value) displays as its canonical text. Parsing accepts every unambiguous
//! spelling and refuses the rest with a reason that names the option which settles it.

mod digits;
mod format;
mod formatter;
mod moment;
mod number;
mod parser;
mod pattern;
mod print;
mod spelling;
mod swar;
#[cfg(test)]
mod tests;

pub use format::TextFormat;
pub use formatter::ColumnFormatter;
pub use parser::{ColumnParser, Span};
pub use pattern::DatePattern;

use std::borrow::Cow;

use crate::{Column, DataType, Misfit, MisfitKind};

/// A column of one row, read from `text`.
pub fn parse(data_type: DataType, text: &str) -> Result<Column, Misfit> {
    let end = i32::try_from(text.len()).map_err(|_| Misfit::overflow(data_type))?;
    let mut parser = ColumnParser::new(data_type, &TextFormat::default());
    let mut misfits = Vec::new();
    parser.extend(text.as_bytes(), &[Span { start: 0, end: end as u32 }], &mut misfits);
    misfits.pop().map_or_else(|| Ok(parser.finish()), |(_, misfit)| Err(misfit))
}

/// Reads each value of a string column as `data_type`, and lists the rows that do not fit.
/// See [`ColumnParser::extend`] for what those rows hold.
pub fn parse_column(texts: &Column, data_type: DataType, format: &TextFormat) -> (Column, Vec<(u32, Misfit)>) {
    let values = texts.binaries();
    let span = |(row, ends): (usize, &[i32])| match texts.is_null(row) {
        true => Span::NULL,
        false => Span { start: ends[0] as u32, end: ends[1] as u32 },
    };
    let spans: Vec<_> = values.offsets.windows(2).enumerate().map(span).collect();
    let mut parser = ColumnParser::new(data_type, format);
    let mut misfits = Vec::new();
    parser.extend(values.bytes, &spans, &mut misfits);
    (parser.finish(), misfits)
}

/// The text of each value, as a `string` column. NULL stays NULL.
pub fn format_column(column: &Column, format: &TextFormat) -> Column {
    let formatter = ColumnFormatter::new(column, format);
    let mut text = Vec::new();
    let mut offsets = Vec::with_capacity(column.len() + 1);
    offsets.push(0);
    for row in 0..column.len() {
        formatter.write(row, &mut text);
        offsets.push(crate::builder::offset(text.len()));
    }
    Column::from_parts(DataType::STRING, column.len(), crate::Parts::variable(offsets, text))
        .expect("formatters write UTF-8")
        .with_validity(column.validity().cloned())
}

/// A parsed value as its column stores it.
#[derive(Clone, Copy)]
struct Stored {
    bits: i128,
    /// Digits other than zero were dropped from the fraction.
    cut: bool,
}

impl Stored {
    fn whole(bits: impl Into<i128>) -> Self {
        Self { bits: bits.into(), cut: false }
    }
}

#[cold]
fn invalid(reason: impl Into<Cow<'static, str>>) -> Misfit {
    Misfit::new(MisfitKind::Invalid, reason)
}
