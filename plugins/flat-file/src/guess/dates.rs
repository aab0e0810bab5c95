//! The date or time types and formats that read all of a column.

use penstock_sdk::columns::text::{ColumnParser, Span, TextFormat};
use penstock_sdk::prelude::*;

use super::notes::quoted;
use super::types::Typed;

const CLOCKS: [&str; 7] =
    [" %H:%M", " %H:%M:%S", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %I:%M:%S%.f %p", " %H:%M:%S%.f %z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

pub enum Dates {
    /// With the order of day and month, if the values prove one.
    Settled(Typed, Option<Order>),
    Ambiguous {
        day_first: Typed,
        month_first: Typed,
    },
    /// The first value is a date, and this one is none of that form.
    Spoiled(String),
}

impl Dates {
    /// `None` if the first value is no date or time.
    pub fn read(values: &[&str]) -> Option<Self> {
        let first =
            *values.first().filter(|first| first.len() <= 48 && first.contains(|c: char| c.is_ascii_digit()))?;
        let timed = values.iter().any(|value| value.contains(':'));
        // The furthest that any reading got.
        let mut spoiled = None;
        let mut first_fit = |candidates: Vec<Typed>| {
            candidates.into_iter().find(|typed| {
                let misfit = first_misfit(values, typed);
                spoiled = spoiled.max(misfit.filter(|row| *row > 0));
                misfit.is_none()
            })
        };
        let plain = match timed {
            // 1:30 is as likely a duration or a ratio.
            true if values.iter().any(|value| value.len() < 5) => &[][..],
            true => &[DataType::Timestamp, DataType::Timestamp7, DataType::TimestampTz, DataType::Time],
            false => &[DataType::Date],
        };
        if let Some(typed) = first_fit(plain.iter().copied().map(Typed::plain).collect()) {
            return Some(Self::Settled(typed, None));
        }
        let mark =
            first.trim_start_matches(|c: char| c.is_ascii_digit()).chars().next().filter(|mark| "/-. ".contains(*mark));
        // 1.2.10 is a version, and 1-2-10 a score or a code.
        let short_years = mark == Some('/') || values.iter().all(|value| value.len() >= 8);
        let years = if short_years { &["%Y", "%y"][..] } else { &["%Y"] };
        let mut fit = |one: &str, other: &str| {
            let mark = mark.filter(|mark| *mark != ' ' || other == "%b")?;
            first_fit(
                years.iter().flat_map(|year| with_clocks(&format!("{one}{mark}{other}{mark}{year}"), timed)).collect(),
            )
        };
        Some(match (fit("%d", "%b"), fit("%d", "%m"), fit("%m", "%d")) {
            (Some(named), ..) => Self::Settled(named, None),
            (_, Some(day_first), Some(month_first)) => Self::Ambiguous { day_first, month_first },
            (_, Some(typed), None) => Self::Settled(typed, Some(Order::DayFirst)),
            (_, None, Some(typed)) => Self::Settled(typed, Some(Order::MonthFirst)),
            (None, None, None) => Self::Spoiled(format!(
                "left as string, since {} is no date or time of the same form as {}.",
                quoted(values[spoiled?]),
                quoted(first)
            )),
        })
    }
}

/// Whether integers are all dates of recent times, such as 20240229.
pub fn compact(values: &[&str]) -> Option<Typed> {
    let typed = Typed { data_type: DataType::Date, format: Some("%Y%m%d".into()) };
    let recent = |value: &&str| value.len() == 8 && (value.starts_with("19") || value.starts_with("20"));
    (values.iter().all(recent) && first_misfit(values, &typed).is_none()).then_some(typed)
}

/// Whether a column named like a date holds the days since 1900 that spreadsheets count.
pub fn are_day_numbers(name: &str, values: &[&str]) -> bool {
    let (name, recent) = (name.to_lowercase(), 25_000..60_000);
    let days = |value: &str| value.split(['.', ',']).next()?.parse::<u32>().ok();
    ["date", "day", "time", "datum"].iter().any(|word| name.contains(word))
        && values.iter().all(|value| days(value).is_some_and(|days| recent.contains(&days)))
}

/// What the user should know of how `typed` reads the values.
pub fn caveat(typed: &Typed, values: &[&str]) -> Option<&'static str> {
    let in_utc = |value: &&str| ["Z", "+00:00", "+0000", "+00", "UTC", "GMT"].iter().any(|zone| value.ends_with(zone));
    if typed.format.as_ref().is_some_and(|format| format.contains("%y")) {
        Some("the last two digits of the date are taken for a year from 1969 to 2068; check that.")
    } else if typed.data_type == DataType::TimestampTz && !values.iter().all(in_utc) {
        Some("timestamptz keeps the instant and not its offset from UTC; use string to keep both.")
    } else {
        None
    }
}

/// A plain date comes last: it also reads midnights that are spelled in several ways.
fn with_clocks(date: &str, timed: bool) -> Vec<Typed> {
    let mut candidates = Vec::new();
    for clock in CLOCKS.iter().filter(|_| timed) {
        let types = if clock.ends_with("%z") {
            &[DataType::TimestampTz][..]
        } else {
            &[DataType::Timestamp, DataType::Timestamp7]
        };
        candidates.extend(
            types.iter().map(|data_type| Typed { data_type: *data_type, format: Some(format!("{date}{clock}")) }),
        );
    }
    candidates.push(Typed { data_type: DataType::Date, format: Some(date.into()) });
    candidates
}

/// Asks the source's own parser, in growing batches since most candidates fail at once.
fn first_misfit(values: &[&str], typed: &Typed) -> Option<usize> {
    let format = typed.format.as_ref().map(|format| TextFormat::default().with_format(typed.data_type, format));
    let Ok(format) = format.unwrap_or_else(|| Ok(TextFormat::default())) else { return Some(0) };
    let (mut text, mut spans, mut misfits, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while done < values.len() {
        text.clear();
        spans.clear();
        for value in values[done..].iter().take(done.clamp(1, 4096)) {
            spans.push(Span { start: text.len() as u32, end: (text.len() + value.len()) as u32 });
            text.extend_from_slice(value.as_bytes());
        }
        ColumnParser::new(typed.data_type, &format).extend(&text, &spans, &mut misfits);
        if let Some((row, _)) = misfits.first() {
            return Some(done + *row as usize);
        }
        done += spans.len();
    }
    None
}
