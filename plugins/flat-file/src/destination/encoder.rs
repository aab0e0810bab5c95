//! Turns a buffer, or the header, into a piece of the file.

use penstock_sdk::columns::Bitmap;
use penstock_sdk::columns::text::ColumnFormatter;
use penstock_sdk::prelude::*;

use super::fields::Preparer;
use super::lines::{Cells, LineWriter};
use super::piece::Piece;
use super::properties::Settings;
use crate::options::Layout;

/// The rows of `rows` as a piece, except those that it rejects.
pub fn encode_rows(settings: &Settings, rows: &mut Rows, writer: &mut LineWriter) -> Result<Piece> {
    let (mut errors, mut blending_column) = (Vec::new(), None);
    let (buffer, plain): (Vec<_>, _) = (
        settings.columns.iter().map(|column| rows.column(column.input).clone()).collect(),
        numbers_are_plain(settings),
    );
    let mut columns = Vec::with_capacity(buffer.len());
    for (index, (values, column)) in buffer.iter().zip(&settings.columns).enumerate() {
        let formatter = ColumnFormatter::new(values, &column.format);
        let spaced = values.data_type() == DataType::Timestamp && settings.delimiter.starts_with(' ');
        columns.push(match formatter.longest().filter(|_| plain && !spaced && !column.always_quote) {
            Some(longest) => Cells::Plain(values, formatter, longest),
            None => {
                let fields = Preparer::run(settings, index, values, &settings.null_values, &mut errors);
                blending_column = blending_column.or(fields.blends_with_padding.then_some(index));
                Cells::Text(fields)
            }
        });
    }
    let mut kept = Bitmap::filled(rows.count(), true);
    for (row, error) in errors {
        if !rows.ignores(&error) {
            kept.set(row, false);
        }
        rows.reject(row, error);
    }
    let (text, blank_rows) = writer.write(settings, &columns, &kept);
    Ok(Piece { blank_rows, blending_column, ..Piece::new(settings, text)? })
}

/// The line of names as UTF-8, or the reasons why they cannot be written. A name is cut to its column's width.
pub fn header_line(settings: &Settings) -> Result<Vec<u8>, Vec<Error>> {
    let (mut columns, mut problems) = (Vec::new(), Vec::new());
    for (index, column) in settings.columns.iter().enumerate() {
        let name =
            Column::from_values(DataType::STRING, [column.name.as_str()]).map_err(|misfit| vec![misfit.into()])?;
        let mut errors = Vec::new();
        columns.push(Cells::Text(Preparer::run(settings, index, &name, &[], &mut errors)));
        let refusals = errors.into_iter().filter(|(_, error)| error.code() != "convert.truncation");
        problems.extend(refusals.map(|(_, error)| {
            Error::new(error.code(), format!("the header cannot have the name {:?}: {error}", column.name))
                .column(&column.from)
                .property(["columns", &column.name])
                .help("give the column another name under `columns`, or set `header: false`")
        }));
    }
    if !problems.is_empty() || columns.is_empty() {
        return Err(problems);
    }
    Ok(LineWriter::default().write(settings, &columns, &Bitmap::filled(1, true)).0)
}

/// Whether no number, date or timestamp can need quotes or be one of `null_values`.
fn numbers_are_plain(settings: &Settings) -> bool {
    let occurs = |byte: u8| b"0123456789-.:".contains(&byte) || settings.decimal_mark.as_bytes().contains(&byte);
    let spellable =
        |marker: &String| !marker.is_empty() && marker.bytes().all(|byte| occurs(byte) || byte.is_ascii_whitespace());
    settings.layout == Layout::Delimited
        && !settings.delimiter.bytes().take(1).chain(settings.quote).any(occurs)
        && !settings.null_values.iter().any(spellable)
}
