//! A cell as text that the parser of a column's type reads. The declared type decides, and never other cells.

use std::fmt::Write;
use std::ops::Range;

use penstock_sdk::prelude::*;

use crate::book::Cell;
use crate::serial::{self, Epoch};

/// From here on, Excel drops the last digits of a whole number.
pub const SIXTEEN_DIGITS: f64 = 1e15;
/// The numbers that pass for dates without being shown as dates: about 1927 to 2173. Years and `240229` do not.
const LIKELY_SERIALS: Range<f64> = 10_000.0..100_000.0;

/// Which rules read the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Canonical,
    /// The column's `format` and the marks.
    Declared,
}

/// Appends the cell's text. With `has_pattern`, the column has a `format`.
pub fn spell(
    cell: Cell<&str>,
    data_type: DataType,
    has_pattern: bool,
    epoch: Epoch,
    text: &mut String,
) -> Result<Spelling> {
    use DataType as Type;
    let has_date = matches!(data_type, Type::Date | Type::Timestamp | Type::Timestamp7 | Type::TimestampTz);
    let is_exact = data_type.is_integer() || matches!(data_type, Type::Decimal { .. });
    let is_float = matches!(data_type, Type::Float32 | Type::Float64);
    match cell {
        Cell::Text(typed) => {
            text.push_str(typed);
            return Ok(Spelling::Declared);
        }
        Cell::Iso(iso) if data_type == Type::TimestampTz => text.push_str(iso),
        // Excel has no zones, and shows such a cell without its Z.
        Cell::Iso(iso) => text.push_str(&iso.trim_start_matches('T').trim_end_matches('Z').replace('T', " ")),
        Cell::Bool(value) => text.push_str(if value { "TRUE" } else { "FALSE" }),
        Cell::Error(shown) => {
            let error = Error::new("excel.error_cell", format!("the cell holds the error {shown}"));
            return Err(error.help("mend the formula, or list the error in `null_values`"));
        }
        Cell::Uncalculated => {
            let error = Error::new("excel.uncalculated", "the formula was saved without its result");
            return Err(error.help("open the workbook in a spreadsheet program and save it"));
        }
        Cell::Moment(_) if is_exact || is_float || data_type == Type::Bool => {
            return Err(Error::new("convert.invalid", format!("the cell is a date or time, and no {data_type}")));
        }
        Cell::Moment(serial) => moment(serial, has_date, epoch, text)?,
        Cell::Number(number) if has_pattern && data_type != Type::Bool => {
            plain(number, text);
            return Ok(Spelling::Declared);
        }
        Cell::Number(serial) if has_date && LIKELY_SERIALS.contains(&serial) => moment(serial, true, epoch, text)?,
        Cell::Number(part) if data_type == Type::Time && (0.0..1.0).contains(&part) => duration(part, text),
        Cell::Number(number) | Cell::Duration(number) if is_float => write!(text, "{number}")?,
        Cell::Number(number) if is_exact && number.abs() >= SIXTEEN_DIGITS => {
            let message = "Excel keeps 15 digits of a number, so the last ones of this may have been lost";
            return Err(Error::new("excel.precision", message).help("type it as text, or read it as float64"));
        }
        Cell::Duration(days) if !is_exact => duration(days, text),
        Cell::Number(number) | Cell::Duration(number) => plain(number, text),
    }
    Ok(Spelling::Canonical)
}

/// The cell as a string column reads it, or else something that a message can show.
pub fn shown(cell: Cell<&str>, epoch: Epoch) -> String {
    let mut text = String::new();
    match (spell(cell, DataType::STRING, false, epoch, &mut text), cell) {
        (Err(_), Cell::Error(error)) => text.push_str(error),
        (Err(_), Cell::Moment(serial)) => plain(serial, &mut text),
        (Err(_), _) => text.push('='),
        (Ok(_), _) => {}
    }
    text
}

/// A number as Excel shows it without a format, to 15 digits, but never with an exponent.
pub fn plain(number: f64, text: &mut String) {
    let start = text.len();
    if number.fract() == 0.0 && number.abs() < SIXTEEN_DIGITS {
        return push(text, number as i64);
    }
    push(text, number);
    let digits = || text[start..].bytes().filter(u8::is_ascii_digit).skip_while(|digit| *digit == b'0').count();
    if text.len() - start > 15 && number.abs() < SIXTEEN_DIGITS && digits() > 15 {
        text.truncate(start);
        push(text, format_args!("{number:.14e}"));
        let rounded = text[start..].parse().unwrap_or(number);
        text.truncate(start);
        push(text, rounded);
    }
}

/// Day 0 is a time alone, unless a date is wanted.
fn moment(serial: f64, wants_date: bool, epoch: Epoch, text: &mut String) -> Result<()> {
    let (day, time) = serial::split(serial);
    if day == 0 && !wants_date {
        push(text, Value::Time(time));
        return Ok(());
    }
    let date = epoch.date(day).map_err(|reason| Error::new("convert.invalid", reason))?;
    push(text, if time.nanos == 0 { Value::Date(date) } else { Value::Timestamp(Timestamp::new(date, time)) });
    Ok(())
}

/// As in `36:00:00`.
fn duration(days: f64, text: &mut String) {
    let (whole_days, time) = serial::split(days.abs());
    let (hours, clock) = (whole_days * 24 + i64::from(time.hms().0), Value::Time(time).to_string());
    push(text, format_args!("{}{hours:02}{}", if days < 0.0 { "-" } else { "" }, &clock[2..]));
}

fn push(text: &mut String, value: impl std::fmt::Display) {
    write!(text, "{value}").expect("a string takes any text");
}
