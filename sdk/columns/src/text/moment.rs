//! The pieces of a date or time, and a cursor that reads them.

use super::{Stored, invalid};
use crate::calendar::{TICKS_PER_SECOND, days_in_month};
use crate::{DataType, Date, Misfit, Time, Timestamp};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What a text says, not yet checked against the calendar.
#[derive(Clone, Copy)]
pub struct Moment {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    pub day_of_year: Option<u32>,
    pub weekday: Option<u32>,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub nano: u32,
    /// A digit other than zero follows the ninth.
    pub below_nanos: bool,
    pub afternoon: Option<bool>,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
}

impl Moment {
    pub const START: Self = Self {
        year: 1970,
        month: 1,
        day: 1,
        day_of_year: None,
        weekday: None,
        hour: 0,
        minute: 0,
        second: 0,
        nano: 0,
        below_nanos: false,
        afternoon: None,
        offset: None,
    };

    pub fn stored(&self, data_type: DataType) -> Result<Stored, Misfit> {
        let (date, time) = (self.date()?, self.time()?);
        if self.offset.is_some() && data_type != DataType::TimestampTz {
            return Err(invalid(format!(
                "it has a time zone, which {data_type} would lose; declare it as timestamptz"
            )));
        }
        let ticks = Timestamp::new(date, time).ticks - i64::from(self.offset.unwrap_or(0)) * TICKS_PER_SECOND;
        let (bits, dropped) = match data_type {
            DataType::Date if time.nanos != 0 || self.below_nanos => {
                return Err(invalid("it has a time of day, which date would lose; declare it as timestamp"));
            }
            DataType::Date => (date.days.into(), 0),
            DataType::Time => (time.nanos, 0),
            _ if !(Timestamp::MIN.ticks..=Timestamp::MAX.ticks).contains(&ticks) => {
                return Err(Misfit::overflow(data_type));
            }
            DataType::Timestamp7 => (ticks, self.nano % 100),
            _ => (ticks.div_euclid(10), self.nano % 1000),
        };
        Ok(Stored { bits: bits.into(), cut: dropped != 0 || self.below_nanos })
    }

    fn date(&self) -> Result<Date, Misfit> {
        let Self { year, month, day, .. } = *self;
        let mut date = Date::from_ymd(year as i32, month, day).ok_or_else(|| match (year, month) {
            (0, _) => invalid("years run from 1 to 9999"),
            (_, 1..=12) => {
                let days = days_in_month(year as i32, month);
                invalid(format!("{} {year} has {days} days, and no day {day}", MONTHS[month as usize - 1]))
            }
            _ => invalid(format!("there is no month {month}")),
        })?;
        if let Some(ordinal) = self.day_of_year {
            let counted = Date::from_ymd(year as i32, 1, 1).map(|first| Date { days: first.days + ordinal as i32 - 1 });
            date = counted
                .filter(|counted| counted.ymd().0 == year as i32 && ((month, day) == (1, 1) || *counted == date))
                .ok_or_else(|| invalid(format!("it is not day {ordinal} of {year}")))?;
        }
        match self.weekday {
            Some(named) if named != date.weekday() => {
                Err(invalid(format!("that day is a {}", WEEKDAYS[date.weekday() as usize])))
            }
            _ => Ok(date),
        }
    }

    fn time(&self) -> Result<Time, Misfit> {
        let hour = match (self.afternoon, self.hour) {
            (None, hour) | (Some(true), hour @ 12..) | (Some(false), hour @ ..12) => hour,
            (Some(true), hour @ 1..) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => return Err(invalid(format!("the hour {hour} contradicts its AM or PM"))),
        };
        Time::from_hms(hour, self.minute, self.second, self.nano)
            .ok_or_else(|| invalid("a time runs from 00:00:00 to 23:59:59"))
    }
}

/// The text still to read. A method that finds nothing consumes nothing.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl Cursor<'_> {
    /// Runs `read`, and goes back if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = *self;
        let found = read(self);
        if found.is_none() {
            *self = before;
        }
        found
    }

    /// Skips `word`, in any case.
    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word));
        split.map(|(_, rest)| self.0 = rest).is_some()
    }

    pub fn one_of(&mut self, marks: &[char]) -> Option<char> {
        let mark = self.0.chars().next().filter(|next| marks.contains(next))?;
        self.0 = &self.0[mark.len_utf8()..];
        Some(mark)
    }

    pub fn spaces(&mut self) -> bool {
        let before = self.0.len();
        self.0 = self.0.trim_start();
        self.0.len() < before
    }

    pub fn digits_ahead(&self) -> usize {
        self.0.bytes().take_while(u8::is_ascii_digit).count()
    }

    /// From `least` to `most` digits, nine at the most.
    #[inline]
    pub fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        let digits = self.0.bytes().take(most).take_while(u8::is_ascii_digit);
        let (count, value) =
            digits.fold((0, 0), |(count, value), digit| (count + 1, value * 10 + u32::from(digit - b'0')));
        (count >= least).then(|| {
            self.0 = &self.0[count..];
            value
        })
    }

    /// The position of a name written in full, or by its first three letters or more.
    pub fn name(&mut self, names: &[&str]) -> Option<u32> {
        let (index, name) = (0..).zip(names).find(|(_, name)| self.eat(&name[..3]))?;
        let rest = &name[3..];
        // "Sept", "Tues" and "Thurs" are as common as the short forms.
        let _ = self.eat(rest) || ["t", "s", "rs"].iter().any(|more| rest.starts_with(more) && self.eat(more));
        Some(index)
    }

    /// The digits of a second's fraction.
    pub fn fraction(&mut self, moment: &mut Moment) -> Option<()> {
        let count = self.digits_ahead().min(9);
        moment.nano = self.number(1, 9)? * 10u32.pow(9 - count as u32);
        let (beyond, rest) = self.0.split_at(self.digits_ahead());
        moment.below_nanos = beyond.bytes().any(|digit| digit != b'0');
        self.0 = rest;
        Some(())
    }

    /// True for PM, false for AM.
    pub fn half_of_day(&mut self) -> Option<bool> {
        let halves = [("am", false), ("pm", true), ("a.m.", false), ("p.m.", true)];
        halves.into_iter().find(|(word, _)| self.eat(word)).map(|(_, afternoon)| afternoon)
    }

    /// Seconds ahead of UTC: `Z`, `UTC`, `+01`, `+0100`, `+01:00` or `GMT+1`.
    pub fn zone(&mut self) -> Option<i32> {
        if self.eat("z") {
            return Some(0);
        }
        let named = self.eat("utc") || self.eat("gmt");
        let offset = self.attempt(|cursor| {
            let sign = if cursor.one_of(&['+', '-', '\u{2212}'])? == '+' { 1 } else { -1 };
            let hours = cursor.number(1, 2)?;
            let minutes = if cursor.eat(":") { cursor.number(2, 2)? } else { cursor.number(2, 2).unwrap_or(0) };
            (hours <= 18 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60) as i32)
        });
        offset.or(named.then_some(0))
    }
}
