//! Canonical spellings, read eight bytes at a time. `None` leaves the field to the general parsers.
//!
//! Fields are positions in a larger text, so a load may run past a field's end.

use crate::Date;

const ZEROS: u64 = 0x3030_3030_3030_3030;

const POWERS: [u64; 20] = {
    let mut powers = [1; 20];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline(always)]
fn load(text: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(rest: &[u8]) -> u64 {
        rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
    }
    match text.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => padded(text.get(at..).unwrap_or_default()),
    }
}

/// One to eight bytes as digit values, behind leading zeros.
#[inline(always)]
fn aligned(text: &[u8], at: usize, len: usize) -> u64 {
    (load(text, at) ^ ZEROS) << (64 - 8 * len)
}

/// The top bit of each byte above 9.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080
}

/// Each byte becomes the two-digit number that starts there.
#[inline(always)]
fn pairs(values: u64) -> u64 {
    values.wrapping_mul(10).wrapping_add(values >> 8)
}

#[inline(always)]
fn combine(values: u64) -> u64 {
    let fours = (pairs(values) & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
    (fours & 0x0000_FFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32
}

#[inline(always)]
fn short(text: &[u8], at: usize, len: usize) -> Option<u64> {
    let values = aligned(text, at, len);
    (non_digits(values) == 0).then(|| combine(values))
}

/// One to eighteen digits.
#[inline(always)]
fn digits(text: &[u8], at: usize, len: usize) -> Option<u64> {
    match len {
        1..=8 => short(text, at, len),
        9..=16 => Some(short(text, at, len - 8)? * POWERS[8] + short(text, at + len - 8, 8)?),
        17..=18 => {
            let high = short(text, at, len - 16)? * POWERS[8] + short(text, at + len - 16, 8)?;
            Some(high * POWERS[8] + short(text, at + len - 8, 8)?)
        }
        _ => None,
    }
}

#[inline(always)]
pub fn integer(text: &[u8], at: usize, len: usize, min: i64, max: i64) -> Option<i64> {
    let value = match digits(text, at, len) {
        Some(magnitude) => magnitude as i64,
        None if text.get(at) == Some(&b'-') => -(digits(text, at + 1, len.wrapping_sub(1))? as i64),
        None => return None,
    };
    (min..=max).contains(&value).then_some(value)
}

/// Units of `10^-scale`, up to `max` either side of zero.
#[inline(always)]
pub fn decimal(text: &[u8], at: usize, len: usize, mark: u8, scale: u8, max: i64) -> Option<i64> {
    let (negative, digits, places) = fixed_point(text, at, len, mark)?;
    let units = digits.checked_mul(*POWERS.get(usize::from(scale).wrapping_sub(places))?)?;
    (units <= max as u64).then(|| if negative { -(units as i64) } else { units as i64 })
}

#[inline(always)]
pub fn float(text: &[u8], at: usize, len: usize, mark: u8) -> Option<f64> {
    let (negative, digits, places) = fixed_point(text, at, len, mark)?;
    // Both operands are exact, so their quotient is the nearest float.
    let magnitude = (digits < 1 << 53).then(|| digits as f64 / POWERS[places] as f64)?;
    Some(if negative { -magnitude } else { magnitude })
}

/// Whether a number is negative, its digits (at most eighteen), and how many follow the mark.
#[inline(always)]
fn fixed_point(text: &[u8], at: usize, len: usize, mark: u8) -> Option<(bool, u64, usize)> {
    let negative = text.get(at) == Some(&b'-');
    let (at, len) = (at + usize::from(negative), len.wrapping_sub(negative.into()));
    if !(1..=8).contains(&len) {
        let (units, places) = long_fixed_point(text, at, len, mark)?;
        return Some((negative, units, places));
    }
    let values = aligned(text, at, len);
    let others = non_digits(values);
    if others == 0 {
        return Some((negative, combine(values), 0));
    }
    let shift = others.trailing_zeros() - 7;
    if others & (others - 1) != 0 || (values >> shift) as u8 != mark ^ b'0' || len == 1 {
        return None;
    }
    let before = (1 << shift) - 1;
    let closed_up = (values & before) << 8 | values & !before << 8;
    Some((negative, combine(closed_up), 7 - shift as usize / 8))
}

#[inline]
fn long_fixed_point(text: &[u8], at: usize, len: usize, mark: u8) -> Option<(u64, usize)> {
    if len > 19 {
        return None;
    }
    let Some(point) = text.get(at..at + len)?.iter().rposition(|byte| *byte == mark) else {
        return Some((digits(text, at, len)?, 0));
    };
    let places = len - point - 1;
    Some((digits(text, at, point)? * POWERS[places] + digits(text, at + point + 1, places)?, places))
}

/// The two-digit numbers of `12-34-56`, with `separator` in place of the dashes.
#[inline(always)]
fn three_pairs(word: u64, separator: u8) -> Option<(u32, u32, u32)> {
    const SEPARATORS: u64 = 0x0000_0100_0001_0000;
    let values = word ^ ZEROS ^ (SEPARATORS * u64::from(separator ^ b'0'));
    let pair = |index: u32| u32::from((pairs(values) >> (24 * index)) as u8);
    (non_digits(values) | values & (SEPARATORS * 0xFF) == 0).then(|| (pair(0), pair(1), pair(2)))
}

/// By number, each month's length in a common year and its first day's distance from 1 March.
const MONTHS: [(u32, u32); 13] = [
    (0, 0),
    (31, 306),
    (28, 337),
    (31, 0),
    (30, 31),
    (31, 61),
    (30, 92),
    (31, 122),
    (31, 153),
    (30, 184),
    (31, 214),
    (30, 245),
    (31, 275),
];

/// Days from 1970, for `2024-02-29`.
#[inline(always)]
pub fn date(text: &[u8], at: usize, len: usize) -> Option<i64> {
    let [tens, ones, rest @ ..] = text.get(at..at + 10)?.first_chunk::<10>()?;
    let (tens, ones) = (u32::from(tens ^ b'0'), u32::from(ones ^ b'0'));
    let (year, month, day) = three_pairs(u64::from_le_bytes(*rest), b'-')?;
    if len != 10 || tens > 9 || ones > 9 {
        return None;
    }
    let year = tens * 1000 + ones * 100 + year;
    let (length, from_march) = *MONTHS.get(month as usize)?;
    if day.wrapping_sub(1) >= length || year == 0 {
        return rare_date(year, month, day);
    }
    let years = year - u32::from(month <= 2);
    let days = years * 1461 / 4 - years / 100 + years / 400 + from_march + day;
    // `days` is 1 on 0000-03-01, which is 306 days before `Date::MIN`.
    Some(i64::from(days) + i64::from(Date::MIN.days) - 307)
}

#[cold]
fn rare_date(year: u32, month: u32, day: u32) -> Option<i64> {
    Date::from_ymd(year as i32, month, day).map(|date| date.days.into())
}

/// Units of `10^-places` seconds from midnight, for `13:05:00` with at most `places` more digits.
#[inline(always)]
pub fn time(text: &[u8], at: usize, len: usize, places: usize) -> Option<i64> {
    let (hour, minute, second) = three_pairs(load(text, at), b':')?;
    let fraction = match len {
        8 => 0,
        10.. if len - 9 <= places && text[at + 8] == b'.' => digits(text, at + 9, len - 9)? * POWERS[places + 9 - len],
        _ => return None,
    };
    let seconds = u64::from(hour * 3600 + minute * 60 + second);
    (hour < 24 && minute < 60 && second < 60).then(|| (seconds * POWERS[places] + fraction) as i64)
}

/// Units of `10^-places` seconds from 1970, for a date, a space or `T`, and a time.
#[inline(always)]
pub fn timestamp(text: &[u8], at: usize, len: usize, places: usize) -> Option<i64> {
    if len < 19 || !matches!(text[at + 10], b' ' | b'T') {
        return None;
    }
    Some(date(text, at, 10)? * 86_400 * POWERS[places] as i64 + time(text, at + 11, len - 11, places)?)
}

/// Microseconds from 1970, for a timestamp in UTC.
#[inline(always)]
pub fn instant(text: &[u8], at: usize, len: usize) -> Option<i64> {
    let field = &text[at..at + len];
    let local = field.strip_suffix(b"+00:00").or_else(|| field.strip_suffix(b"Z"))?;
    timestamp(text, at, local.len(), 6)
}
