//! Canonical text, appended to bytes. Nothing here panics, whatever number is stored.

use std::fmt;
use std::io::Write;

use super::digits::{E8, Room, ZEROS, push_block, push_padded, push_wide, put_word, spread};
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
        Value::Float64(number) => match short_decimal(number) {
            Some((units, scale)) => decimal(units, scale, out),
            None => float(number, out),
        },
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
    if places == 0 {
        return integer(units, out);
    }
    if places >= 8 {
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

/// The units and scale of a float that has a few decimal places, as most in business data do. No two
/// decimals of 15 digits are the same float, so one that converts back is the shortest.
#[inline]
fn short_decimal(number: f64) -> Option<(i64, u8)> {
    let (mut scale, factor) = match number.abs() {
        1e-6..1e9 => (6, 1e6),
        1e9..1e13 => (2, 1e2),
        _ => return None,
    };
    let mut units = (number * factor + 0.5f64.copysign(number)) as i64;
    if units as f64 / factor != number {
        return None;
    }
    for (places, divisor) in [(4, 10_000), (2, 100), (1, 10)] {
        if scale >= places && units % divisor == 0 {
            (units, scale) = (units / divisor, scale - places);
        }
    }
    Some((units, scale))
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

/// From 1901 to 2099, every fourth year is a leap year.
const REGULAR_DAYS: std::ops::Range<i32> = -25_202..47_482;
const DAYS_IN_FOUR_YEARS: u32 = 1461;

/// The digits of the years from 1901.
static YEARS: [[u8; 4]; 256] = {
    let mut years = [[0; 4]; 256];
    let mut index = 0;
    while index < years.len() {
        let (century, year) = (PAIRS[(1901 + index) / 100], PAIRS[(1901 + index) % 100]);
        years[index] = [century[0], century[1], year[0], year[1]];
        index += 1;
    }
    years
};

/// `-MM-DD` for the days of 1901 to 1904, by the quarter days from the start of their year to their last quarter.
static MONTH_DAYS: [[u8; 8]; DAYS_IN_FOUR_YEARS as usize] = {
    let mut texts = [[0; 8]; DAYS_IN_FOUR_YEARS as usize];
    let (mut days, mut month, mut day) = (0, 0, 1);
    while days < texts.len() {
        let ([m1, m2], [d1, d2]) = (PAIRS[month + 1], PAIRS[day]);
        texts[(4 * days + 3) % texts.len()] = [b'-', m1, m2, b'-', d1, d2, 0, 0];
        let february = if days < 3 * 365 { 28 } else { 29 };
        let last = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        (month, day) = if day == last { ((month + 1) % 12, 1) } else { (month, day + 1) };
        days += 1;
    }
    texts
};

/// The text of the year, and of the rest.
#[inline(always)]
fn date_words(date: Date) -> (u32, u64) {
    if REGULAR_DAYS.contains(&date.days) {
        let quarters = 4 * (date.days - REGULAR_DAYS.start) as u32 + 3;
        let (year, rest) = ((quarters / DAYS_IN_FOUR_YEARS) as u8, (quarters % DAYS_IN_FOUR_YEARS) as usize);
        return (u32::from_le_bytes(YEARS[usize::from(year)]), u64::from_le_bytes(MONTH_DAYS[rest]));
    }
    let (year, month, day) = date.ymd();
    let rest = three_pairs([year as u32 % 100, month, day], b'-');
    ((rest << 16 | pair(year as u32 / 100)) as u32, rest >> 16)
}

#[inline(always)]
pub fn date(date: Date, out: &mut Vec<u8>) {
    let (year, rest) = date_words(date);
    push_block(&(u128::from(rest) << 32 | u128::from(year)).to_le_bytes(), 10, out);
}

/// Writes at `at`, and returns the end.
#[inline(always)]
pub fn put_date(room: &mut Room, at: usize, date: Date) -> usize {
    let (year, rest) = date_words(date);
    put_word(room, at, year.into());
    put_word(room, at + 4, rest);
    at + 10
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_from_the_tables_match_the_calendar() {
        for days in REGULAR_DAYS.start - 800..REGULAR_DAYS.end + 800 {
            let (year, month, day) = Date { days }.ymd();
            assert_eq!(Value::Date(Date { days }).to_string(), format!("{year}-{month:02}-{day:02}"));
        }
    }

    #[test]
    fn floats_with_few_places_print_as_the_standard_library_prints_them() {
        for seed in 1..40_000u64 {
            let random = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) as i64;
            let number = (random >> (10 + seed % 53)) as f64 / 10f64.powi((seed % 8) as i32);
            assert_eq!(Value::Float64(number).to_string(), number.to_string());
        }
    }
}
