use super::digits::push_block;
use super::{TextFormat, print};
use crate::{Binaries, Bitmap, Column, DataType, Date, Timestamp, Value};

/// Writes the rows of one column as text, with the type looked at once.
pub struct ColumnFormatter<'a> {
    column: &'a Column,
    format: &'a TextFormat,
    validity: Option<&'a Bitmap>,
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Decimal(&'a [i64], u8),
    WideDecimal(&'a [i128], u8),
    Text(Binaries<'a>),
    Date(&'a [i32]),
    Timestamp(&'a [i64]),
    /// Rarer types, and anything with a format.
    Other,
}

impl<'a> ColumnFormatter<'a> {
    pub fn new(column: &'a Column, format: &'a TextFormat) -> Self {
        let ungrouped = format.thousands_mark.is_none();
        let values = match column.data_type() {
            _ if column.is_pruned() => Values::Other,
            DataType::Int32 if ungrouped => Values::Int32(column.values()),
            DataType::Int64 if ungrouped => Values::Int64(column.values()),
            DataType::Decimal { precision, scale } if ungrouped && format.decimal_mark == '.' => match precision {
                ..=DataType::MAX_PRECISION_64 => Values::Decimal(column.values(), scale),
                _ => Values::WideDecimal(column.values(), scale),
            },
            DataType::String { .. } => Values::Text(column.binaries()),
            DataType::Date if format.pattern.is_none() => Values::Date(column.values()),
            DataType::Timestamp if format.pattern.is_none() => Values::Timestamp(column.values()),
            _ => Values::Other,
        };
        Self { column, format, validity: column.validity(), values }
    }

    /// Appends one row's text as UTF-8, and nothing for NULL.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.validity.is_some_and(|valid| !valid.get(row)) {
            return;
        }
        match self.values {
            Values::Int32(values) => print::integer(values[row].into(), out),
            Values::Int64(values) => print::integer(values[row], out),
            Values::Decimal(units, scale) => print::decimal(units[row], scale, out),
            Values::WideDecimal(units, scale) => print::wide_decimal(units[row], scale, out),
            Values::Text(texts) => {
                let (start, end) = (texts.offsets[row] as usize, texts.offsets[row + 1] as usize);
                match texts.bytes[start..].first_chunk::<48>() {
                    Some(block) if end - start <= 48 => push_block(block, end - start, out),
                    _ => out.extend_from_slice(&texts.bytes[start..end]),
                }
            }
            Values::Date(days) => print::date(Date { days: days[row] }, out),
            Values::Timestamp(micros) => print::timestamp(Timestamp::from_micros(micros[row]), out),
            Values::Other => self.write_other(row, out),
        }
    }

    fn write_other(&self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        match (self.column.value(row), self.format) {
            (Value::Bool(bit), TextFormat { words: Some(words), .. }) => {
                out.extend_from_slice(words[usize::from(!bit)].as_bytes());
            }
            (value @ (Value::Int(_) | Value::Decimal(_) | Value::Float32(_) | Value::Float64(_)), format) => {
                print::value(value, out);
                if format.decimal_mark != '.' || format.thousands_mark.is_some() {
                    apply_marks(start, format, out);
                }
            }
            (value, TextFormat { pattern: Some(pattern), .. }) => pattern.format(value, out),
            (value, _) => print::value(value, out),
        }
    }
}

/// Rewrites the canonical number at `out[start..]`.
fn apply_marks(start: usize, format: &TextFormat, out: &mut Vec<u8>) {
    let end = out.len();
    let first = start + usize::from(out[start] == b'-');
    let point = first + out[first..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    for at in start..end {
        if let Some(mark) = format.thousands_mark.filter(|_| first < at && at < point && (point - at).is_multiple_of(3))
        {
            print::character(mark, out);
        }
        match out[at] {
            b'.' => print::character(format.decimal_mark, out),
            byte => out.push(byte),
        }
    }
    out.drain(start..end);
}
