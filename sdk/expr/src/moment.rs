//! A value of any date or time type, and its text in SSIS's forms.

use penstock_columns::calendar::{TICKS_PER_DAY, TICKS_PER_SECOND};
use penstock_columns::{Column, DataType, Date, Time, Timestamp};

use crate::kernels::{Call, Fault, Outcome, TextOut};
use crate::types::Type;

pub const TICKS_PER_MINUTE: i64 = 60 * TICKS_PER_SECOND;

#[derive(Clone, Copy)]
pub struct Moment {
    /// From 1970-01-01, in UTC if there is an offset. A time alone lies on that day.
    pub ticks: i64,
    pub offset_minutes: i16,
}

impl From<i64> for Moment {
    fn from(ticks: i64) -> Self {
        Self { ticks, offset_minutes: 0 }
    }
}

impl Moment {
    pub fn unpack(packed: i128) -> Self {
        Self { ticks: (packed >> 16) as i64, offset_minutes: packed as i16 }
    }

    /// The date and time that a clock at its offset shows.
    pub fn local(self) -> Timestamp {
        Timestamp { ticks: self.ticks + i64::from(self.offset_minutes) * TICKS_PER_MINUTE }
    }

    /// The offset as ` +hh:mm`.
    pub fn zone(self) -> impl std::fmt::Display {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.unsigned_abs());
        std::fmt::from_fn(move |f| write!(f, " {sign}{:02}:{:02}", minutes / 60, minutes % 60))
    }
}

impl<'a> Call<'a> {
    /// The values of any date or time type.
    pub fn moments(&self, arg: usize) -> Box<dyn Fn(usize) -> Moment + 'a> {
        macro_rules! read {
            ($T:ty, $moment:expr) => {{
                let stored = self.natives::<$T>(arg);
                Box::new(move |row| $moment(stored(row)))
            }};
        }
        match self.column(arg).data_type() {
            DataType::Date => read!(i32, |days| Moment::from(i64::from(days) * TICKS_PER_DAY)),
            DataType::Time => read!(i64, |nanos: i64| Moment::from(nanos / 100)),
            DataType::Timestamp7 => read!(i64, Moment::from),
            DataType::Timestamp | DataType::TimestampTz => read!(i64, |micros: i64| Moment::from(micros * 10)),
            _ => read!(i128, Moment::unpack),
        }
    }

    /// Builds any date or time type, dropping the parts that it lacks.
    pub fn build_moments(&mut self, mut compute: impl FnMut(usize) -> Outcome<Moment>) -> Column {
        let ty = self.ty;
        let first = Date::from_ymd(ty.first_year(), 1, 1).map_or(0, |date| i64::from(date.days) * TICKS_PER_DAY);
        let step = 10i64.pow(7u8.saturating_sub(ty.digits()).into());
        let mut kept = |row| match compute(row)? {
            moment if !(first..=Timestamp::MAX.ticks).contains(&moment.ticks) => Err(Fault::Overflow),
            moment => Ok(Moment { ticks: moment.ticks - moment.ticks.rem_euclid(step), ..moment }),
        };
        match ty.storage() {
            DataType::Date => self.build(|row| Ok(kept(row)?.ticks.div_euclid(TICKS_PER_DAY) as i32)),
            DataType::Time => self.build(|row| Ok(kept(row)?.ticks.rem_euclid(TICKS_PER_DAY) * 100)),
            DataType::Timestamp7 => self.build(|row| Ok(kept(row)?.ticks)),
            DataType::Timestamp | DataType::TimestampTz => self.build(|row| Ok(kept(row)?.ticks / 10)),
            _ => self.build(|row| {
                kept(row).map(|moment| i128::from(moment.ticks) << 16 | i128::from(moment.offset_minutes as u16))
            }),
        }
    }
}

/// Days from 1899-12-30, whose fraction is the time of day whatever their sign.
pub fn from_day_number(days: f64) -> Outcome<Moment> {
    const EPOCH: i64 = 25_569;
    if !(-1e6..3e6).contains(&days) {
        return Err(Fault::Overflow);
    }
    let milliseconds = (days.fract().abs() * 86_400_000.0).round() as i64;
    Ok(((days as i64 - EPOCH) * TICKS_PER_DAY + milliseconds * 10_000).into())
}

pub fn write(moment: Moment, ty: Type, out: &mut TextOut) -> Outcome<()> {
    let at = moment.local();
    if !ty.is_time() {
        write!(out, "{}", penstock_columns::Value::Date(at.date()))?;
        if ty == Type::DbDate {
            return Ok(());
        }
        out.put(" ")?;
    }
    let (hour, minute, second, nano) = at.time().hms();
    write!(out, "{hour:02}:{minute:02}:{second:02}")?;
    let (mark, digits) = match ty {
        Type::FileTime => (':', 3),
        Type::DbTimestamp { .. } | Type::Date | Type::Instant if nano == 0 => ('.', 0),
        Type::DbTimestamp { .. } => ('.', 9),
        _ => ('.', ty.digits()),
    };
    if digits > 0 {
        write!(out, "{mark}{:01$}", nano / 10u32.pow(9 - u32::from(digits)), usize::from(digits))?;
    }
    if matches!(ty, Type::Offset { .. } | Type::Instant) { write!(out, "{}", moment.zone()) } else { Ok(()) }
}

/// Reads `2024-02-29 13:05:00.5 +01:00` and its shorter forms, or `2/29/2024 1:05 PM`.
pub fn read(text: &str, ty: Type) -> Outcome<Moment> {
    let unreadable = || match ty.is_time() {
        true => "it is not a time such as 13:05:00",
        false => "it is not a date such as 2024-02-29 or 2/29/2024; PARSEDATE and PARSETIMESTAMP read other forms",
    };
    let mut rest = Rest(text.trim().as_bytes());
    let date = match rest.0.iter().find(|byte| !byte.is_ascii_digit()) {
        Some(b':') if ty.is_time() => Date { days: 0 },
        _ => {
            let (year, month, day) = rest.date().ok_or_else(unreadable)?;
            let date = Date::from_ymd(year as i32, month, day).ok_or("the calendar has no such day")?;
            if rest.0.is_empty() && !ty.is_time() {
                return Ok((i64::from(date.days) * TICKS_PER_DAY).into());
            }
            (rest.spaces() || rest.eat(b"T")).then_some(date).ok_or_else(unreadable)?
        }
    };
    let (hour, minute, second, nano) = rest.clock().ok_or_else(unreadable)?;
    let time = Time::from_hms(hour, minute, second, nano).ok_or("a time runs from 00:00:00 to 23:59:59")?;
    let offset = rest.offset().filter(|_| rest.0.is_empty()).ok_or_else(unreadable)?;
    if offset.abs() > 14 * 60 {
        return Err("an offset runs from -14:00 to +14:00".into());
    }
    Ok(Moment {
        ticks: Timestamp::new(date, time).ticks - i64::from(offset) * TICKS_PER_MINUTE,
        offset_minutes: offset,
    })
}

/// The text still to read.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn eat(&mut self, word: &[u8]) -> bool {
        let split = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
        split.map(|(_, rest)| self.0 = rest).is_some()
    }

    fn spaces(&mut self) -> bool {
        let before = self.0.len();
        self.0 = self.0.trim_ascii_start();
        self.0.len() < before
    }

    /// A number of one to `most` digits, and how many it has.
    fn number(&mut self, most: usize) -> Option<(u32, usize)> {
        let count = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = (1..=most).contains(&count).then(|| self.0.split_at(count))?;
        self.0 = rest;
        Some((digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0')), count))
    }

    fn after(&mut self, mark: u8, most: usize) -> Option<(u32, usize)> {
        if self.eat(&[mark]) { self.number(most) } else { None }
    }

    fn date(&mut self) -> Option<(u32, u32, u32)> {
        let first = self.number(4)?;
        let mark = *self.0.first().filter(|mark| matches!(mark, b'-' | b'/'))?;
        match (first, self.after(mark, 2)?, self.after(mark, 4)?) {
            ((year, 4), (month, _), (day, ..=2)) | ((month, ..=2), (day, _), (year, 4)) => Some((year, month, day)),
            _ => None,
        }
    }

    fn clock(&mut self) -> Option<(u32, u32, u32, u32)> {
        let ((mut hour, _), (minute, _)) = (self.number(2)?, self.after(b':', 2)?);
        let (mut second, mut nano) = (0, 0);
        if self.eat(b":") {
            second = self.number(2)?.0;
            if self.eat(b".") || self.eat(b":") {
                let (fraction, digits) = self.number(9)?;
                nano = fraction * 10u32.pow(9 - digits as u32);
            }
        }
        self.spaces();
        let afternoon = self.eat(b"PM");
        if afternoon || self.eat(b"AM") {
            hour = Some(hour).filter(|hour| *hour <= 12)? % 12 + if afternoon { 12 } else { 0 };
            self.spaces();
        }
        Some((hour, minute, second, nano))
    }

    fn offset(&mut self) -> Option<i16> {
        if self.0.is_empty() || self.eat(b"Z") {
            return Some(0);
        }
        let sign = if self.eat(b"-") { -1 } else { self.eat(b"+").then_some(1)? };
        self.spaces();
        let ((hours, _), (minutes, _)) = (self.number(2)?, self.after(b':', 2)?);
        (minutes < 60).then_some(sign * (hours * 60 + minutes) as i16)
    }
}
