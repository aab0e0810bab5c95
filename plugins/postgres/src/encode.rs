//! Writes columns as the rows of `COPY`.

use std::ops::Range;

use penstock_sdk::columns::text::{TextFormat, format_column};
use penstock_sdk::columns::{Binaries, Bitmap};
use penstock_sdk::prelude::*;

use crate::numeric;
use crate::types::{EPOCH_DAYS, EPOCH_MICROS, Form};

/// The signature, the flags and the length of the extension.
pub const BINARY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const BINARY_TRAILER: &[u8] = &[0xff, 0xff];

/// A column's values as the server reads text.
pub struct Literals {
    texts: Column,
    prefix: &'static str,
    suffix: &'static str,
}

impl Literals {
    pub fn new(column: &Column) -> Self {
        let format = |column: &Column| format_column(column, &TextFormat::default());
        let (texts, prefix, suffix) = match column.data_type() {
            DataType::String { .. } => (column.clone(), "", ""),
            DataType::Binary => (format(column), "\\x", ""),
            DataType::TimestampTz => (format(&column.clone().with_type(DataType::Timestamp)), "", "+00"),
            _ => (format(column), "", ""),
        };
        Self { texts, prefix, suffix }
    }

    /// The pieces of a value that is not NULL.
    pub fn get(&self, row: usize) -> Option<[&str; 3]> {
        (!self.texts.is_null(row)).then(|| [self.prefix, self.texts.texts().get(row), self.suffix])
    }
}

enum Values<'a> {
    Bool(&'a Bitmap),
    Two(&'a [u16]),
    Four(&'a [u32]),
    Eight(&'a [u64]),
    Narrow(&'a [i64], u8),
    Wide(&'a [i128], u8),
    Date(&'a [i32]),
    Time(&'a [i64]),
    Timestamp(&'a [i64]),
    Uuid(&'a [[u8; 16]]),
    Bytes(Binaries<'a>),
    Jsonb(Binaries<'a>),
}

pub struct Binary<'a> {
    values: Values<'a>,
    validity: Option<&'a Bitmap>,
}

impl<'a> Binary<'a> {
    /// `column` has been fitted to a column of this form. `None` if it must go as text.
    fn new(column: &'a Column, form: Form) -> Option<Self> {
        let values = match (form, column.data_type()) {
            (Form::Bool, _) => Values::Bool(column.bits()),
            (Form::Two, _) => Values::Two(column.values()),
            (Form::Four, _) => Values::Four(column.values()),
            (Form::Eight, _) => Values::Eight(column.values()),
            (Form::Numeric, DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, scale }) => {
                Values::Narrow(column.values(), scale)
            }
            (Form::Numeric, DataType::Decimal { scale, .. }) => Values::Wide(column.values(), scale),
            (Form::Date, _) => Values::Date(column.values()),
            (Form::Time, _) => Values::Time(column.values()),
            (Form::Timestamp, _) => Values::Timestamp(column.values()),
            (Form::Uuid, _) => Values::Uuid(column.values()),
            (Form::Bytes, _) => Values::Bytes(column.binaries()),
            (Form::Jsonb, _) => Values::Jsonb(column.binaries()),
            (Form::Numeric | Form::Foreign, _) => return None,
        };
        Some(Self { values, validity: column.validity() })
    }

    #[inline]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.validity.is_some_and(|valid| !valid.get(row)) {
            return out.extend_from_slice(&(-1i32).to_be_bytes());
        }
        match self.values {
            Values::Bool(bits) => sized(&[bits.get(row).into()], out),
            Values::Two(values) => sized(&values[row].to_be_bytes(), out),
            Values::Four(values) => sized(&values[row].to_be_bytes(), out),
            Values::Eight(values) => sized(&values[row].to_be_bytes(), out),
            Values::Narrow(units, scale) => numeric::write(units[row].into(), scale, out),
            Values::Wide(units, scale) => numeric::write(units[row], scale, out),
            Values::Date(days) => sized(&days[row].saturating_sub(EPOCH_DAYS).to_be_bytes(), out),
            Values::Time(nanos) => sized(&(nanos[row] / 1000).to_be_bytes(), out),
            Values::Timestamp(micros) => sized(&micros[row].saturating_sub(EPOCH_MICROS).to_be_bytes(), out),
            Values::Uuid(values) => sized(&values[row], out),
            Values::Bytes(values) => sized(values.get(row), out),
            Values::Jsonb(values) => {
                out.extend_from_slice(&(values.get(row).len() as u32 + 1).to_be_bytes());
                out.push(1);
                out.extend_from_slice(values.get(row));
            }
        }
    }
}

#[inline(always)]
fn sized(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

pub enum Encoder<'a> {
    Binary(Vec<Binary<'a>>),
    Text(Vec<Literals>),
}

impl<'a> Encoder<'a> {
    /// Binary, unless one of the columns cannot be.
    pub fn new(columns: &'a [Column], forms: impl Iterator<Item = Form>) -> Self {
        let binary: Option<_> = columns.iter().zip(forms).map(|(column, form)| Binary::new(column, form)).collect();
        binary.map_or_else(|| Self::Text(columns.iter().map(Literals::new).collect()), Self::Binary)
    }

    pub fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_))
    }

    /// Takes rows off `rows` until `out` has `size` bytes.
    pub fn write(&self, rows: &mut Range<usize>, size: usize, out: &mut Vec<u8>) {
        while out.len() < size
            && let Some(row) = rows.next()
        {
            match self {
                Self::Binary(columns) => {
                    out.extend_from_slice(&(columns.len() as u16).to_be_bytes());
                    columns.iter().for_each(|column| column.write(row, out));
                }
                Self::Text(columns) => write_line(columns, row, out),
            }
        }
    }
}

fn write_line(columns: &[Literals], row: usize, out: &mut Vec<u8>) {
    for column in columns {
        match column.get(row) {
            Some(pieces) => pieces.iter().for_each(|piece| escape(piece, out)),
            None => out.extend_from_slice(b"\\N"),
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

fn escape(text: &str, out: &mut Vec<u8>) {
    for byte in text.bytes() {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            b'\t' => out.extend_from_slice(b"\\t"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            // The server refuses it either way, but this way it knows the row.
            0 => out.extend_from_slice(b"\\000"),
            _ => out.push(byte),
        }
    }
}
