use penstock_columns::calendar::{TICKS_PER_DAY, TICKS_PER_SECOND, days_in_month};
use penstock_columns::{Column, DataType, Date, Timestamp, nearest};

use super::Prepared;
use crate::error::{ExprError, Result, excerpt};
use crate::kernels::{Call, Fault, lanes};
use crate::moment::{Moment, TICKS_PER_MINUTE};

#[derive(Clone, Copy)]
pub enum Part {
    Year,
    Quarter,
    Month,
    DayOfYear,
    Day,
    Week,
    Weekday,
    Hour,
    Minute,
    Second,
    Millisecond,
}

const NAMES: [(Part, &[&str]); 11] = [
    (Part::Year, &["year", "yy", "yyyy"]),
    (Part::Quarter, &["quarter", "qq", "q"]),
    (Part::Month, &["month", "mm", "m"]),
    (Part::DayOfYear, &["dayofyear", "dy", "y"]),
    (Part::Day, &["day", "dd", "d"]),
    (Part::Week, &["week", "wk", "ww"]),
    (Part::Weekday, &["weekday", "dw", "w"]),
    (Part::Hour, &["hour", "hh"]),
    (Part::Minute, &["minute", "mi", "n"]),
    (Part::Second, &["second", "ss", "s"]),
    (Part::Millisecond, &["millisecond", "ms"]),
];

/// How long one of a part is.
enum Span {
    Months(i64),
    Ticks(i64),
}

impl Part {
    pub fn named(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        found.map(|(part, _)| *part).ok_or_else(|| {
            let names = NAMES.map(|(_, names)| names[0]);
            ExprError::new(format!("{:?} is not a date part", excerpt(name)))
                .help(format!("the parts are {}", names.join(", ")))
                .suggest(nearest(name, names))
        })
    }

    fn of(call: &Call) -> Self {
        match call.node.prepared {
            Some(Prepared::Part(part)) => part,
            _ => unreachable!("the checker prepares every date part"),
        }
    }

    fn span(self) -> Span {
        match self {
            Self::Year => Span::Months(12),
            Self::Quarter => Span::Months(3),
            Self::Month => Span::Months(1),
            Self::Week => Span::Ticks(7 * TICKS_PER_DAY),
            Self::DayOfYear | Self::Day | Self::Weekday => Span::Ticks(TICKS_PER_DAY),
            Self::Hour => Span::Ticks(60 * TICKS_PER_MINUTE),
            Self::Minute => Span::Ticks(TICKS_PER_MINUTE),
            Self::Second => Span::Ticks(TICKS_PER_SECOND),
            Self::Millisecond => Span::Ticks(TICKS_PER_SECOND / 1000),
        }
    }
}

/// A number from each row's date. `read` also sees the arbitrary values of NULL rows.
#[inline(always)]
fn of_dates(call: &mut Call, read: impl Fn(Date) -> i32) -> Column {
    let arg = call.args.len() - 1;
    if call.column(arg).data_type() == DataType::Date {
        let parts = lanes::map_tuned(call.column(arg).values(), |days| read(Date { days }));
        return Column::from_vec(DataType::Int32, parts);
    }
    let moment = call.moments(arg);
    call.build(|row| Ok(read(Timestamp { ticks: moment(row).ticks }.date())))
}

pub fn year(call: &mut Call) -> Column {
    of_dates(call, |date| date.ymd().0)
}

pub fn month(call: &mut Call) -> Column {
    of_dates(call, |date| date.ymd().1 as i32)
}

pub fn day(call: &mut Call) -> Column {
    of_dates(call, |date| date.ymd().2 as i32)
}

/// The days since 1 January, and that day's weekday.
fn since_new_year(date: Date) -> (i32, i32) {
    Date::from_ymd(date.ymd().0, 1, 1)
        .map_or((0, 0), |first| (date.days.wrapping_sub(first.days) % 366, first.weekday() as i32))
}

pub fn date_part(call: &mut Call) -> Column {
    let of_time = |call: &mut Call, read: fn((u32, u32, u32, u32)) -> u32| {
        let moment = call.moments(1);
        call.build(|row| Ok(read(Timestamp { ticks: moment(row).ticks }.time().hms()) as i32))
    };
    match Part::of(call) {
        Part::Year => year(call),
        Part::Month => month(call),
        Part::Day => day(call),
        Part::Quarter => of_dates(call, |date| date.ymd().1.div_ceil(3) as i32),
        Part::DayOfYear => of_dates(call, |date| since_new_year(date).0 + 1),
        Part::Week => of_dates(call, |date| {
            let (days, first_weekday) = since_new_year(date);
            (days + first_weekday) / 7 + 1
        }),
        Part::Weekday => of_dates(call, |date| date.weekday() as i32 + 1),
        Part::Hour => of_time(call, |(hour, ..)| hour),
        Part::Minute => of_time(call, |(_, minute, ..)| minute),
        Part::Second => of_time(call, |(.., second, _)| second),
        Part::Millisecond => of_time(call, |(.., nano)| nano / 1_000_000),
    }
}

/// Months from the year 0.
fn month_number(date: Date) -> i64 {
    let (year, month, _) = date.ymd();
    i64::from(year) * 12 + i64::from(month) - 1
}

fn add_months(at: Timestamp, months: i64) -> Option<i64> {
    let target = i32::try_from(month_number(at.date()).checked_add(months)?).ok()?;
    let (year, month) = (target.div_euclid(12), target.rem_euclid(12) as u32 + 1);
    let date = Date::from_ymd(year, month, at.date().ymd().2.min(days_in_month(year, month)))?;
    Some(Timestamp::new(date, at.time()).ticks)
}

pub fn add(call: &mut Call) -> Column {
    let (span, amount, moment) = (Part::of(call).span(), call.natives::<i64>(1), call.moments(2));
    call.build_moments(|row| {
        let ticks = moment(row).ticks;
        let shifted = match span {
            Span::Months(each) => {
                amount(row).checked_mul(each).and_then(|months| add_months(Timestamp { ticks }, months))
            }
            Span::Ticks(each) => amount(row).checked_mul(each).and_then(|more| ticks.checked_add(more)),
        };
        shifted.map(Moment::from).ok_or(Fault::Overflow)
    })
}

pub fn difference(call: &mut Call) -> Column {
    // A Sunday's midnight starts a week, and every shorter part as well.
    const SUNDAY: i64 = 3 * TICKS_PER_DAY;
    let (span, from, to) = (Part::of(call).span(), call.moments(1), call.moments(2));
    let boundaries = |Moment { ticks, .. }| match span {
        Span::Months(each) => month_number(Timestamp { ticks }.date()) / each,
        Span::Ticks(each) => (ticks - SUNDAY).div_euclid(each),
    };
    call.build(|row| i32::try_from(boundaries(to(row)) - boundaries(from(row))).map_err(|_| Fault::Overflow))
}
