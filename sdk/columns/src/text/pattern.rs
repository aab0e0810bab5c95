use super::digits::push_padded;
use super::moment::{Cursor, MONTHS, Moment, WEEKDAYS};
use super::{invalid, print};
use crate::{DataType, Date, Misfit, Time, Timestamp, Value};

/// A compiled pattern in the style of `strftime`, such as `%d/%m/%Y`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DatePattern {
    source: String,
    items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Item {
    Literal(String),
    Space(char),
    /// `least` is the fewest digits to read; `padding` fills the width when writing.
    Number {
        part: Part,
        least: usize,
        padding: Option<u8>,
    },
    Fraction {
        dot: bool,
        digits: Option<usize>,
    },
    MonthName {
        full: bool,
    },
    Weekday {
        full: bool,
    },
    HalfOfDay,
    Zone {
        colon: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

impl Part {
    fn width(self) -> usize {
        match self {
            Self::Year => 4,
            Self::DayOfYear => 3,
            _ => 2,
        }
    }
}

const DIRECTIVES: &str = "%Y %y %m %d %e %j %b %B %a %A %H %I %M %S %f %.f %p %z %F %T %%";

impl DatePattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut items = Vec::new();
        compile(pattern, &mut items)?;
        if items.iter().all(|item| matches!(item, Item::Literal(_) | Item::Space(_))) {
            return Err(format!("the format {pattern:?} has no % directive; day/month/year is written \"%d/%m/%Y\""));
        }
        // Numbers that touch can be told apart only by their widths.
        let touches: Vec<_> =
            items.iter().map(|item| matches!(item, Item::Number { .. } | Item::Fraction { dot: false, .. })).collect();
        for (index, item) in items.iter_mut().enumerate() {
            if let Item::Number { part, least, padding: Some(b'0') } = item
                && (touches.get(index + 1) == Some(&true) || index > 0 && touches[index - 1])
            {
                *least = part.width();
            }
        }
        Ok(Self { source: pattern.into(), items })
    }

    /// Reads a date, time or timestamp. Without `%z`, a `timestamptz` is taken to be in UTC.
    pub fn parse(&self, text: &str, data_type: DataType) -> Result<Value<'static>, Misfit> {
        self.check_reads(data_type).map_err(invalid)?;
        let stored = self.read(text.trim())?.stored(data_type)?;
        let number = stored.bits as i64;
        match data_type {
            _ if stored.cut => Err(Misfit::truncation(data_type)),
            DataType::Date => Ok(Date { days: number as i32 }.into()),
            DataType::Time => Ok(Time { nanos: number }.into()),
            DataType::Timestamp => Ok(Timestamp::from_micros(number).into()),
            DataType::Timestamp7 => Ok(Timestamp { ticks: number }.into()),
            DataType::TimestampTz => Ok(Value::TimestampTz(Timestamp::from_micros(number))),
            _ => Err(invalid(format!("a date pattern cannot read {data_type}"))),
        }
    }

    /// Appends a date, time or timestamp as UTF-8. Any other value gets its canonical text.
    pub fn format(&self, value: Value, out: &mut Vec<u8>) {
        let (date, time) = match value {
            Value::Date(date) => (date, Time { nanos: 0 }),
            Value::Time(time) => (Date { days: 0 }, time),
            Value::Timestamp(at) | Value::TimestampTz(at) => (at.date(), at.time()),
            _ => return print::value(value, out),
        };
        let ((year, month, day), (hour, minute, second, nano)) = (date.ymd(), time.hms());
        let name = |name: &'static str, full: bool| if full { name.as_bytes() } else { &name.as_bytes()[..3] };
        for item in &self.items {
            match *item {
                Item::Literal(ref text) => out.extend_from_slice(text.as_bytes()),
                Item::Space(space) => print::character(space, out),
                Item::Number { part, padding, .. } => {
                    let number = match part {
                        Part::Year => year as u32,
                        Part::ShortYear => year as u32 % 100,
                        Part::Month => month,
                        Part::Day => day,
                        Part::DayOfYear => {
                            Date::from_ymd(year, 1, 1).map_or(0, |first| date.days.abs_diff(first.days) + 1)
                        }
                        Part::Hour => hour,
                        Part::Hour12 => (hour % 12 + 11) % 12 + 1,
                        Part::Minute => minute,
                        Part::Second => second,
                    };
                    if padding == Some(b' ') && number < 10 {
                        out.push(b' ');
                    }
                    push_padded(number.into(), if padding == Some(b'0') { part.width() } else { 1 }, out);
                }
                Item::Fraction { dot: true, digits: None } => print::fraction(nano, out),
                Item::Fraction { dot, digits } => {
                    let needed = || (6..9).find(|digits| nano % 10u32.pow(9 - *digits as u32) == 0).unwrap_or(9);
                    let digits = digits.unwrap_or_else(needed);
                    out.extend(dot.then_some(b'.'));
                    push_padded((nano / 10u32.pow(9 - digits as u32)).into(), digits, out);
                }
                Item::MonthName { full } => out.extend_from_slice(name(MONTHS[(month as usize + 11) % 12], full)),
                Item::Weekday { full } => out.extend_from_slice(name(WEEKDAYS[date.weekday() as usize], full)),
                Item::HalfOfDay => out.extend_from_slice(if hour < 12 { b"AM" } else { b"PM" }),
                Item::Zone { colon } => out.extend_from_slice(if colon { b"+00:00" } else { b"+0000" }),
            }
        }
    }

    /// Refuses a pattern that says too little to read `data_type`, such as `%d/%m`.
    pub fn check_reads(&self, data_type: DataType) -> Result<(), String> {
        let month = self.has(&[Part::Month]) || self.items.iter().any(|item| matches!(item, Item::MonthName { .. }));
        let hour = self.has(&[Part::Hour, Part::Hour12]);
        let lacks = match data_type {
            _ if self.has(&[Part::Minute]) && !hour => "an hour (%H) for its minutes (%M); the month is %m",
            _ if self.has(&[Part::Second]) && !self.has(&[Part::Minute]) => "minutes (%M); %m is the month",
            _ if self.has(&[Part::Hour12]) && !self.items.contains(&Item::HalfOfDay) => "AM or PM (%p) for its %I",
            DataType::Time if !hour => "an hour (%H)",
            DataType::Time => return Ok(()),
            _ if !self.has(&[Part::Year, Part::ShortYear]) => "a year (%Y)",
            _ if self.has(&[Part::Day]) && !month => "a month (%m); %M is the minute",
            _ => return self.check_no_repeats(),
        };
        Err(format!("the format {:?} lacks {lacks}", self.source))
    }

    fn check_no_repeats(&self) -> Result<(), String> {
        let mut seen = 0u16;
        let mut repeats = |part: Part| {
            let before = seen;
            seen |= 1 << part as u16;
            before == seen
        };
        match self.items.iter().any(|item| matches!(item, Item::Number { part, .. } if repeats(*part))) {
            true => {
                Err(format!("the format {:?} reads one part twice; %m is the month and %M the minute", self.source))
            }
            false => Ok(()),
        }
    }

    pub(super) fn check_writes(&self, data_type: DataType) -> Result<(), String> {
        if data_type != DataType::TimestampTz && self.items.iter().any(|item| matches!(item, Item::Zone { .. })) {
            return Err(format!("{data_type} has no time zone for %z; declare the column as timestamptz"));
        }
        let dated = self.has(&[Part::Year, Part::ShortYear, Part::Month, Part::Day, Part::DayOfYear])
            || self.items.iter().any(|item| matches!(item, Item::MonthName { .. } | Item::Weekday { .. }));
        if data_type == DataType::Time && dated {
            return Err(format!("time has no date for the format {:?}; %M is the minute", self.source));
        }
        Ok(())
    }

    fn has(&self, parts: &[Part]) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Number { part, .. } if parts.contains(part)))
    }

    /// Whether a date and a space come before the item at `index`, and only a time of day from there on.
    /// Access and Visual Basic leave that out at midnight.
    fn only_clock_from(&self, index: usize) -> bool {
        let dated = |item: &Item| match item {
            Item::Number { part, .. } => !matches!(part, Part::Hour | Part::Hour12 | Part::Minute | Part::Second),
            item => matches!(item, Item::MonthName { .. } | Item::Weekday { .. } | Item::Zone { .. }),
        };
        let (read, unread) = self.items.split_at(index);
        matches!((read, unread), ([.., Item::Space(_)], [Item::Number { part: Part::Hour | Part::Hour12, .. }, ..]))
            && read.iter().any(dated)
            && !unread.iter().any(dated)
    }

    pub(super) fn read(&self, text: &str) -> Result<Moment, Misfit> {
        let (mut cursor, mut moment) = (Cursor(text), Moment::START);
        let unread = self.items.iter().position(|item| read_item(item, &mut cursor, &mut moment).is_none());
        let matched = unread.is_none_or(|index| cursor.0.is_empty() && self.only_clock_from(index));
        // Spreadsheets and databases add a midnight to plain dates.
        let midnight =
            |rest: &str| rest.starts_with(" 0") && rest.contains(':') && rest.bytes().all(|b| b" 0:.".contains(&b));
        if matched && (cursor.0.is_empty() || midnight(cursor.0) && !self.has(&[Part::Hour, Part::Hour12])) {
            return Ok(moment);
        }
        Err(invalid(format!("it does not match the format {:?}", self.source)))
    }
}

fn read_item(item: &Item, cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    match *item {
        Item::Literal(ref text) => cursor.eat(text).then_some(())?,
        Item::Space(_) => _ = cursor.spaces(),
        Item::Number { part, least, padding } => {
            if padding == Some(b' ') {
                cursor.spaces();
            }
            let number = cursor.number(least, part.width())?;
            match part {
                Part::Year => moment.year = number,
                Part::ShortYear => moment.year = number + if number < 69 { 2000 } else { 1900 },
                Part::Month => moment.month = number,
                Part::Day => moment.day = number,
                Part::DayOfYear => moment.day_of_year = Some(number),
                Part::Hour | Part::Hour12 => moment.hour = number,
                Part::Minute => moment.minute = number,
                Part::Second => moment.second = number,
            }
        }
        Item::Fraction { dot: true, .. } if !cursor.eat(".") => {}
        Item::Fraction { .. } => cursor.fraction(moment)?,
        Item::MonthName { .. } => moment.month = cursor.name(&MONTHS)? + 1,
        Item::Weekday { .. } => moment.weekday = Some(cursor.name(&WEEKDAYS)?),
        Item::HalfOfDay => moment.afternoon = Some(cursor.half_of_day()?),
        Item::Zone { .. } => moment.offset = Some(cursor.zone()?),
    }
    Some(())
}

fn compile(pattern: &str, items: &mut Vec<Item>) -> Result<(), String> {
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        if next != '%' {
            items.push(if next.is_whitespace() { Item::Space(next) } else { Item::Literal(next.into()) });
            continue;
        }
        let (flags, after) = rest.split_at(rest.find(|c: char| !"-.:123456789".contains(c)).unwrap_or(rest.len()));
        let letter = after.chars().next();
        rest = &after[letter.map_or(0, char::len_utf8)..];
        match (flags, letter) {
            ("", Some('F')) => compile("%Y-%m-%d", items)?,
            ("", Some('T')) => compile("%H:%M:%S", items)?,
            _ => items.push(letter.and_then(|letter| directive(flags, letter)).ok_or_else(|| {
                let letter = letter.map(String::from).unwrap_or_default();
                format!("the format {pattern:?} has the unknown directive %{flags}{letter}; there are {DIRECTIVES}")
            })?),
        }
    }
    Ok(())
}

fn directive(flags: &str, letter: char) -> Option<Item> {
    let part = match (flags, letter) {
        ("", '%') => return Some(Item::Literal("%".into())),
        ("", 'b' | 'B') => return Some(Item::MonthName { full: letter == 'B' }),
        ("", 'a' | 'A') => return Some(Item::Weekday { full: letter == 'A' }),
        ("", 'p') => return Some(Item::HalfOfDay),
        ("" | ":", 'z') => return Some(Item::Zone { colon: flags == ":" }),
        (_, 'f') => {
            let count = flags.strip_prefix('.').unwrap_or(flags);
            let digits = if count.is_empty() { None } else { Some(count.parse().ok().filter(|count| *count <= 9)?) };
            return Some(Item::Fraction { dot: flags.starts_with('.'), digits });
        }
        (_, 'Y') => Part::Year,
        (_, 'y') => Part::ShortYear,
        (_, 'm') => Part::Month,
        (_, 'd' | 'e') => Part::Day,
        (_, 'j') => Part::DayOfYear,
        (_, 'H') => Part::Hour,
        (_, 'I') => Part::Hour12,
        (_, 'M') => Part::Minute,
        (_, 'S') => Part::Second,
        _ => return None,
    };
    let padding = match flags {
        "" => Some(if letter == 'e' { b' ' } else { b'0' }),
        "-" => None,
        _ => return None,
    };
    // Read as a year, the 22 of 04/07/22 would be two thousand years out.
    let least = if matches!(part, Part::Year | Part::ShortYear) && padding.is_some() { part.width() } else { 1 };
    Some(Item::Number { part, least, padding })
}
