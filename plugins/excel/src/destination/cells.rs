//! Rows as a sheet's XML. A worker cannot know a row's number, so it leaves marks for the writer.

use std::io::Write;

use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;

use super::properties::SheetColumn;
use super::styles;
use crate::serial::{self, MILLISECONDS_PER_DAY, NANOS_PER_MILLISECOND};

/// Stand for the row's number, and for its end. XML can hold neither byte.
pub const NUMBER_MARK: u8 = 0;
pub const END_MARK: u8 = 1;
pub const ROW_START: &[u8] = b"<row r=\"\0\">";
const ROW_END: &[u8] = b"</row>\x01";

pub const MOST_TEXT_UNITS: usize = 32_767;
const MOST_DIGITS: u8 = 15;

pub fn utf16_units(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

pub fn header(columns: &[SheetColumn]) -> Vec<u8> {
    let mut xml = ROW_START.to_vec();
    columns.iter().for_each(|column| text_cell(column, styles::HEADER, &column.name, &mut xml));
    [&xml, ROW_END].concat()
}

pub fn encode(columns: &[SheetColumn], rows: &mut Rows) -> Vec<u8> {
    let values: Vec<_> = columns.iter().map(|column| rows.column(column.input).clone()).collect();
    let format = TextFormat::default();
    let formatters: Vec<_> = values.iter().map(|values| ColumnFormatter::new(values, &format)).collect();
    let mut xml = Vec::with_capacity(rows.buffer().size() + rows.count() * columns.len() * 40);
    for row in 0..rows.count() {
        let (start, mut is_kept) = (xml.len(), true);
        xml.extend_from_slice(ROW_START);
        for ((column, values), formatter) in columns.iter().zip(&values).zip(&formatters) {
            let value = values.value(row);
            if let Err(error) = cell(column, value, |xml| formatter.write(row, xml), &mut xml) {
                let error = error.column(&column.name).value(value);
                is_kept &= rows.ignores(&error);
                rows.reject(row, error);
            }
        }
        if is_kept { xml.extend_from_slice(ROW_END) } else { xml.truncate(start) }
    }
    xml
}

/// A value that Excel cannot hold is an error, and is written as it should be if the package ignores that.
fn cell(column: &SheetColumn, value: Value<'_>, print: impl FnOnce(&mut Vec<u8>), xml: &mut Vec<u8>) -> Result<()> {
    let as_text = |code: &str, message: &str, xml: &mut Vec<u8>| {
        text_cell(column, styles::TEXT, &value.to_string(), xml);
        Err(Error::new(code, message).help("with `on_error: ignore`, such a value is written in full, as text"))
    };
    let is_unusual = |float: f64| float != 0.0 && !float.is_normal();
    const UNUSUAL: &str = "Excel has no NaN, no infinity and no number this near to zero";
    const TOO_PRECISE: &str = "Excel keeps 15 digits of a number";
    let (date, time) = match value {
        Value::Null => return Ok(()),
        Value::Int(units) if !fits(units, 0) => return as_text("excel.precision", TOO_PRECISE, xml),
        Value::Decimal(Decimal { units, scale }) if !fits(units, scale) => {
            return as_text("excel.precision", TOO_PRECISE, xml);
        }
        Value::Float32(float) if is_unusual(float.into()) => return as_text("excel.number", UNUSUAL, xml),
        Value::Float64(float) if is_unusual(float) => return as_text("excel.number", UNUSUAL, xml),
        Value::Int(_) | Value::Decimal(_) | Value::Float32(_) | Value::Float64(_) => {
            value_cell(column, column.styles[0], b"\"><v>", print, xml);
            return Ok(());
        }
        Value::Bool(truth) => {
            value_cell(column, 0, b"\" t=\"b\"><v>", |xml| xml.push(b'0' + u8::from(truth)), xml);
            return Ok(());
        }
        Value::Date(date) => (Some(date), Time { nanos: 0 }),
        Value::Time(time) => (None, time),
        Value::Timestamp(at) | Value::TimestampTz(at) => (Some(at.date()), at.time()),
        Value::Text(text) => return limited_text(column, text, xml),
        _ => return limited_text(column, &value.to_string(), xml),
    };
    match date.map_or(Some(0), serial::day_of) {
        Some(day) => moment_cell(column, day, time, xml),
        None => as_text("excel.date", "Excel has no dates before 1900", xml),
    }
}

/// Whether Excel keeps every digit. Zeros at the end of a fraction are none.
fn fits(mut units: i128, mut scale: u8) -> bool {
    while units.unsigned_abs() >= Decimal::power_of_ten(MOST_DIGITS) as u128 {
        if scale == 0 || units % 10 != 0 {
            return false;
        }
        (units, scale) = (units / 10, scale - 1);
    }
    true
}

fn moment_cell(column: &SheetColumn, day: i64, time: Time, xml: &mut Vec<u8>) -> Result<()> {
    let milliseconds = time.nanos / NANOS_PER_MILLISECOND;
    let print = |xml: &mut Vec<u8>| match milliseconds {
        0 => push(xml, day),
        _ => push(xml, (day * MILLISECONDS_PER_DAY + milliseconds) as f64 / MILLISECONDS_PER_DAY as f64),
    };
    value_cell(column, column.styles[usize::from(milliseconds % 1000 != 0)], b"\"><v>", print, xml);
    if time.nanos % NANOS_PER_MILLISECOND != 0 {
        return Err(cut("Excel keeps 3 digits of a second"));
    }
    Ok(())
}

fn limited_text(column: &SheetColumn, text: &str, xml: &mut Vec<u8>) -> Result<()> {
    let mut units = 0;
    let is_past = |character: char| {
        units += character.len_utf16();
        units > MOST_TEXT_UNITS
    };
    let end = if text.len() > MOST_TEXT_UNITS { text.find(is_past) } else { None };
    text_cell(column, styles::TEXT, &text[..end.unwrap_or(text.len())], xml);
    end.map_or(Ok(()), |_| Err(cut("a cell holds at most 32,767 characters")))
}

fn cut(message: &str) -> Error {
    Error::new("convert.truncation", message).truncation().help("`on_truncation: ignore` cuts such values")
}

fn open_cell(column: &SheetColumn, style: usize, xml: &mut Vec<u8>) {
    xml.extend_from_slice(b"<c r=\"");
    xml.extend_from_slice(column.letters.as_bytes());
    xml.extend_from_slice(b"\0\" s=\"");
    if style < 10 { xml.push(b'0' + style as u8) } else { push(xml, style) }
}

fn value_cell(column: &SheetColumn, style: usize, opening: &[u8], print: impl FnOnce(&mut Vec<u8>), xml: &mut Vec<u8>) {
    open_cell(column, style, xml);
    xml.extend_from_slice(opening);
    print(xml);
    xml.extend_from_slice(b"</v></c>");
}

fn text_cell(column: &SheetColumn, style: usize, text: &str, xml: &mut Vec<u8>) {
    open_cell(column, style, xml);
    let is_padded = text.trim_ascii().len() < text.len();
    xml.extend_from_slice(b"\" t=\"inlineStr\"><is>");
    xml.extend_from_slice(if is_padded { b"<t xml:space=\"preserve\">" } else { b"<t>" });
    escape(text, xml);
    xml.extend_from_slice(b"</t></is></c>");
}

/// What XML cannot hold is spelled `_x001B_`, and so is the underscore of text that looks like that.
pub fn escape(text: &str, xml: &mut Vec<u8>) {
    let may_change = |byte: u8| byte < b' ' || matches!(byte, b'&' | b'<' | b'>' | b'"' | b'_' | 0xef);
    if !text.bytes().fold(false, |any, byte| any | may_change(byte)) {
        return xml.extend_from_slice(text.as_bytes());
    }
    let looks_escaped = |at: usize| match text.as_bytes().get(at..at + 6) {
        Some([_, b'x', digits @ ..]) => digits.iter().all(u8::is_ascii_hexdigit),
        _ => false,
    };
    for (at, character) in text.char_indices() {
        match character {
            '&' => xml.extend_from_slice(b"&amp;"),
            '<' => xml.extend_from_slice(b"&lt;"),
            '>' => xml.extend_from_slice(b"&gt;"),
            '"' => xml.extend_from_slice(b"&quot;"),
            '\r' => xml.extend_from_slice(b"&#13;"),
            '\t' | '\n' => xml.push(character as u8),
            '_' if looks_escaped(at) => xml.extend_from_slice(b"_x005F_"),
            ..' ' | '\u{fffe}' | '\u{ffff}' => push(xml, format_args!("_x{:04X}_", u32::from(character))),
            _ => xml.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

fn push(xml: &mut Vec<u8>, value: impl std::fmt::Display) {
    write!(xml, "{value}").expect("a vector takes any bytes");
}
