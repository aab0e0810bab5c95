//! Excel's dates: a number of days from an epoch, with the time as its fraction.

use penstock_sdk::prelude::*;

pub const MILLISECONDS_PER_DAY: i64 = 86_400_000;
pub const NANOS_PER_MILLISECOND: i64 = 1_000_000;

/// 1899-12-30 and 1904-01-01, in days from 1970.
const DAY_ZERO_1900: i64 = -25_569;
const DAY_ZERO_1904: i64 = -24_107;
/// Excel takes 1900 for a leap year, and gives its 29 February this number.
const FALSE_LEAP_DAY: i64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epoch {
    From1900,
    From1904,
}

/// Whole days and the time of day. The time is to the millisecond, as in Excel: the digits past it are noise.
pub fn split(serial: f64) -> (i64, Time) {
    let milliseconds = (serial * MILLISECONDS_PER_DAY as f64).round() as i64;
    let nanos = milliseconds.rem_euclid(MILLISECONDS_PER_DAY) * NANOS_PER_MILLISECOND;
    (milliseconds.div_euclid(MILLISECONDS_PER_DAY), Time { nanos })
}

impl Epoch {
    pub fn date(self, day: i64) -> Result<Date, &'static str> {
        let days = match (self, day) {
            (Self::From1900, FALSE_LEAP_DAY) => return Err("Excel shows 29 February 1900, a day that never was"),
            (Self::From1900, 0) => return Err("the cell holds a time of day and no date"),
            (Self::From1900, 1..FALSE_LEAP_DAY) => DAY_ZERO_1900 + day + 1,
            (_, ..0) => return Err("a negative number is no date in Excel"),
            (Self::From1900, _) => DAY_ZERO_1900 + day,
            (Self::From1904, _) => DAY_ZERO_1904 + day,
        };
        if days > Date::MAX.days.into() {
            Err("the date is past the year 9999")
        } else {
            Ok(Date { days: days as i32 })
        }
    }
}

/// The day's number in the 1900 system, unless it is before 1900.
pub fn day_of(date: Date) -> Option<i64> {
    match i64::from(date.days) - DAY_ZERO_1900 {
        ..2 => None,
        day @ ..=FALSE_LEAP_DAY => Some(day - 1),
        day => Some(day),
    }
}
