//! Canonical text, appended to bytes. Nothing here panics, whatever number is stored.

use std::fmt;
use std::io::Write;

use super::digits::{E8, ZEROS, push_block, push_padded, push_wide, spread};
use crate::{Date, Time, Timestamp, Value};

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Text(text) = self {
            return f.pad(text);
        }
        let mut text = Vec::with_capacity(48);
        value(*self, &mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

pub fn value(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => {}
        Value::Bool(bit) => out.extend_from_slice(if bit { b"true" } else { b"false" }),
        Value::Int(number) => wide_decimal(number, 0, out),
        Value::Float32(number) => float(number, out),
        Value::Float64(number) => float(number, out),
        Value::Decimal(number) => wide_decimal(number.units, number.scale, out),
        Value::Text(text) => out.extend_from_slice(text.as_bytes()),
        Value::Binary(bytes) => hex(bytes, out),
        Value::Date(day) => date(day, out),
        Value::Time(of_day) => time(of_day, out),
        Value::Timestamp(at) => timestamp(at, out),
        Value::TimestampTz(at) => {
            timestamp(at, out);
            out.extend_from_slice(b"+00:00");
        }
        Value::Uuid(uuid) => {
            hex(&uuid.0[..4], out);
            for group in [4..6, 6..8, 8..10, 10..16] {
                out.push(b'-');
                hex(&uuid.0[group], out);
            }
        }
    }
}

pub fn character(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

#[inline(always)]
pub fn integer(number: i64, out: &mut Vec<u8>) {
    if number < 0 {
        out.push(b'-');
    }
    push_padded(number.unsigned_abs(), 1, out);
}

#[inline(always)]
pub fn decimal(units: i64, scale: u8, out: &mut Vec<u8>) {
    let (magnitude, places) = (units.unsigned_abs(), usize::from(scale));
    if !(1..8).contains(&places) {
        return any_decimal(units.into(), places, out);
    }
    if units < 0 {
        out.push(b'-');
    }
    // The point falls within the last eight digits, so no division by the scale is needed.
    let (values, skipped) = if magnitude < E8 {
        let values = spread(magnitude);
        (values, (values.trailing_zeros() as usize / 8).min(7 - places))
    } else {
        push_padded(magnitude / E8, 1, out);
        (spread(magnitude % E8), 0)
    };
    let digits = values | ZEROS;
    push_block(&(digits >> (8 * skipped)).to_le_bytes(), 8 - places - skipped, out);
    push_block(&(digits >> (8 * (8 - places)) << 8 | u64::from(b'.')).to_le_bytes(), places + 1, out);
}

#[inline(always)]
pub fn wide_decimal(units: i128, scale: u8, out: &mut Vec<u8>) {
    match i64::try_from(units) {
        Ok(units) => decimal(units, scale, out),
        Err(_) => any_decimal(units, scale.into(), out),
    }
}

fn any_decimal(units: i128, places: usize, out: &mut Vec<u8>) {
    if units < 0 {
        out.push(b'-');
    }
    push_wide(units.unsigned_abs(), places + 1, out);
    if places > 0 {
        out.insert(out.len() - places, b'.');
    }
}

/// The shortest digits that read back as `number`, with an exponent only when it is tiny or huge.
pub fn float<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp>(number: F, out: &mut Vec<u8>) {
    let wide: f64 = number.into();
    // Writing to a vector cannot fail.
    let _ = match wide.abs() {
        f64::INFINITY => out.write_all(if wide < 0.0 { b"-Infinity" } else { b"Infinity" }),
        0.0 | 1e-7..1e21 => write!(out, "{number}"),
        _ => write!(out, "{number:e}"),
    };
}

fn hex(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |value: u8| b"0123456789abcdef"[usize::from(value)];
    out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}

const PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut number = 0;
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

#[inline(always)]
fn pair(number: u32) -> u64 {
    u16::from_le_bytes(PAIRS[(number as usize).min(99)]).into()
}

/// `12-34-56`, with `separator` in place of the dashes.
#[inline(always)]
fn three_pairs(numbers: [u32; 3], separator: u8) -> u64 {
    pair(numbers[0]) | pair(numbers[1]) << 24 | pair(numbers[2]) << 48 | (u64::from(separator) * 0x0100_0001_0000)
}

#[inline(always)]
pub fn date(date: Date, out: &mut Vec<u8>) {
    let (year, month, day) = date.ymd();
    let rest = three_pairs([year as u32 % 100, month, day], b'-');
    push_block(&(u128::from(rest) << 16 | u128::from(pair(year as u32 / 100))).to_le_bytes(), 10, out);
}

#[inline]
pub fn time(time: Time, out: &mut Vec<u8>) {
    let (hour, minute, second, nano) = time.hms();
    out.extend_from_slice(&three_pairs([hour, minute, second], b':').to_le_bytes());
    fraction(nano, out);
}

/// A point and the digits up to the last that is not zero, or nothing.
#[inline]
pub fn fraction(nano: u32, out: &mut Vec<u8>) {
    if nano != 0 {
        let nano = u64::from(nano);
        let rest = spread(nano % E8);
        out.extend_from_slice(&[b'.', b'0' + (nano / E8) as u8]);
        push_block(&(rest | ZEROS).to_le_bytes(), 8 - rest.leading_zeros() as usize / 8, out);
    }
}

#[inline]
pub fn timestamp(at: Timestamp, out: &mut Vec<u8>) {
    date(at.date(), out);
    out.push(b' ');
    time(at.time(), out);
}
