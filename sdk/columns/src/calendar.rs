//! Dates and times of the proleptic Gregorian calendar, years 1 to 9999.

pub const TICKS_PER_SECOND: i64 = 10_000_000;
pub const TICKS_PER_DAY: i64 = 86_400 * TICKS_PER_SECOND;

/// Days from 0000-03-01 to 1970-01-01. Years that start in March put the leap day last.
const EPOCH_FROM_MARCH_ZERO: i32 = 719_468;

/// A day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    pub days: i32,
}

impl Date {
    /// 0001-01-01.
    pub const MIN: Self = Self { days: -719_162 };
    /// 9999-12-31.
    pub const MAX: Self = Self { days: 2_932_896 };

    /// `None` for a day that is not on the calendar.
    #[inline]
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        if !(1..=9999).contains(&year) || !(1..=12).contains(&month) || day == 0 || day > days_in_month(year, month) {
            return None;
        }
        let early = u32::from(month <= 2);
        let (year, month) = (year as u32 - early, month + 12 * early - 3);
        let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1;
        Some(Self { days: days as i32 - EPOCH_FROM_MARCH_ZERO })
    }

    /// Year, month and day. Outside `MIN..=MAX` the answer is meaningless but never a panic.
    #[inline]
    pub fn ymd(self) -> (i32, u32, u32) {
        let quarter_days = (self.days.wrapping_add(EPOCH_FROM_MARCH_ZERO) as u32).wrapping_mul(4) | 3;
        let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
        let (year, day_of_year) = (century * 100 + in_century / 1461, in_century % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        let day = day_of_year - (153 * month + 2) / 5 + 1;
        let early = u32::from(month >= 10);
        ((year + early) as i32, month + 3 - 12 * early, day)
    }

    /// 0 for Sunday to 6 for Saturday.
    #[inline]
    pub fn weekday(self) -> u32 {
        (i64::from(self.days) + 4).rem_euclid(7) as u32
    }
}

/// The length of a month (1 to 12).
#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        _ => 30 | (month ^ (month >> 3)) & 1,
    }
}

/// A time of day, in nanoseconds from midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time {
    pub nanos: i64,
}

impl Time {
    pub const MAX: Self = Self { nanos: TICKS_PER_DAY * 100 - 1 };

    /// `None` for a time that no clock shows.
    #[inline]
    pub fn from_hms(hour: u32, minute: u32, second: u32, nano: u32) -> Option<Self> {
        (hour < 24 && minute < 60 && second < 60 && nano < 1_000_000_000)
            .then(|| Self { nanos: i64::from(hour * 3600 + minute * 60 + second) * 1_000_000_000 + i64::from(nano) })
    }

    /// Hour, minute, second and nanosecond.
    #[inline]
    pub fn hms(self) -> (u32, u32, u32, u32) {
        let (seconds, nano) = (self.nanos.div_euclid(1_000_000_000) as u32, self.nanos.rem_euclid(1_000_000_000));
        (seconds / 3600, seconds / 60 % 60, seconds % 60, nano as u32)
    }
}

/// A date and time, in ticks of 100 ns from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    pub ticks: i64,
}

impl Timestamp {
    pub const MIN: Self = Self { ticks: Date::MIN.days as i64 * TICKS_PER_DAY };
    pub const MAX: Self = Self { ticks: (Date::MAX.days as i64 + 1) * TICKS_PER_DAY - 1 };

    /// Drops what `time` holds below 100 ns.
    #[inline]
    pub fn new(date: Date, time: Time) -> Self {
        Self { ticks: i64::from(date.days).saturating_mul(TICKS_PER_DAY).saturating_add(time.nanos / 100) }
    }

    #[inline]
    pub fn from_micros(micros: i64) -> Self {
        Self { ticks: micros.saturating_mul(10) }
    }

    /// Microseconds from 1970-01-01, without the seventh digit.
    #[inline]
    pub fn micros(self) -> i64 {
        self.ticks.div_euclid(10)
    }

    #[inline]
    pub fn date(self) -> Date {
        Date { days: self.ticks.div_euclid(TICKS_PER_DAY) as i32 }
    }

    #[inline]
    pub fn time(self) -> Time {
        Time { nanos: self.ticks.rem_euclid(TICKS_PER_DAY) * 100 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_from_year_1_to_9999_follows_the_one_before() {
        let mut days = Date::MIN.days;
        for year in 1..=9999 {
            for month in 1..=12 {
                for day in 1..=days_in_month(year, month) {
                    assert_eq!(Date::from_ymd(year, month, day), Some(Date { days }));
                    assert_eq!(Date { days }.ymd(), (year, month, day));
                    days += 1;
                }
            }
        }
        assert_eq!(days, Date::MAX.days + 1);
        assert_eq!(Date::from_ymd(1970, 1, 1), Some(Date { days: 0 }));
        assert_eq!(Date::from_ymd(2024, 2, 29).map(Date::weekday), Some(4));
        assert_eq!(Date::from_ymd(2100, 2, 29), None);
    }
}
