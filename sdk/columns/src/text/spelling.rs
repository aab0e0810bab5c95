//! Every accepted spelling of one value, for the fields that are not canonical.

use super::moment::{Cursor, MONTHS, Moment, WEEKDAYS};
use super::{Stored, TextFormat, invalid, number};
use crate::{DataType, Misfit};

/// Reads trimmed text as a type other than string and binary.
pub fn read(text: &str, data_type: DataType, format: &TextFormat, scratch: &mut String) -> Result<Stored, Misfit> {
    use DataType::*;
    match data_type {
        _ if text.is_empty() => Err(invalid(format!("empty text is no {data_type}"))),
        Bool => boolean(text, format).map(Stored::whole),
        Float32 | Float64 => number::float(text, data_type, format, scratch),
        Date | Time | Timestamp | Timestamp7 | TimestampTz => match &format.pattern {
            Some(pattern) => pattern.read(text)?.stored(data_type),
            None => moment(text, data_type, format.day_first)?.stored(data_type),
        },
        Uuid => uuid(text).map(Stored::whole).ok_or_else(|| invalid("a uuid is 32 hex digits, grouped 8-4-4-4-12")),
        _ => number::exact(text, data_type, format),
    }
}

fn boolean(text: &str, format: &TextFormat) -> Result<bool, Misfit> {
    let is = |word: &str| text.chars().flat_map(char::to_lowercase).eq(word.chars().flat_map(char::to_lowercase));
    let among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match &format.words {
        Some([yes, _]) if text == yes => Ok(true),
        Some([_, no]) if text == no || is(no) => Ok(false),
        Some([yes, _]) if is(yes) => Ok(true),
        Some([yes, no]) => Err(invalid(format!("the column's format allows only {yes} and {no}"))),
        None if among(&["true", "1", "-1", "yes", "y", "t"]) => Ok(true),
        None if among(&["false", "0", "no", "n", "f"]) => Ok(false),
        None => {
            Err(invalid("a bool is true/false, yes/no, y/n, t/f or 1/0; name other words with `format: \"on/off\"`"))
        }
    }
}

fn hex_pair(pair: &[u8]) -> Option<u8> {
    let digit = |index: usize| char::from(*pair.get(index)?).to_digit(16);
    Some((digit(0)? << 4 | digit(1)?) as u8)
}

/// Appends the bytes that hex digits stand for. After an error `out` may hold some of them.
pub fn hex(text: &str, out: &mut Vec<u8>) -> Result<(), Misfit> {
    let digits = ["0x", "0X", "\\x"].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    for pair in digits.as_bytes().chunks(2) {
        out.push(hex_pair(pair).ok_or_else(|| invalid("binary is written as pairs of hex digits"))?);
    }
    Ok(())
}

fn uuid(text: &str) -> Option<i128> {
    let mut rest = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text).as_bytes();
    let dashed = rest.len() == 36;
    let mut bytes = [0; 16];
    for (index, byte) in bytes.iter_mut().enumerate() {
        if dashed && matches!(index, 4 | 6 | 8 | 10) {
            rest = rest.strip_prefix(b"-")?;
        }
        *byte = hex_pair(rest)?;
        rest = &rest[2..];
    }
    rest.is_empty().then(|| i128::from_le_bytes(bytes))
}

fn moment(text: &str, data_type: DataType, day_first: Option<bool>) -> Result<Moment, Misfit> {
    let (mut cursor, mut moment) = (Cursor(text), Moment::START);
    let read = match data_type {
        DataType::Time => clock(&mut cursor, &mut moment),
        _ => date_and_clock(&mut cursor, &mut moment, day_first),
    };
    if read.is_none() || !cursor.0.is_empty() {
        return Err(explain(text, data_type));
    }
    if data_type == DataType::TimestampTz && moment.offset.is_none() {
        return Err(invalid("it has no time zone, such as Z or +01:00; declare it as timestamp"));
    }
    Ok(moment)
}

fn date_and_clock(cursor: &mut Cursor, moment: &mut Moment, day_first: Option<bool>) -> Option<()> {
    moment.weekday = cursor.name(&WEEKDAYS);
    if moment.weekday.is_some() {
        gap(cursor);
    }
    let compact = cursor.digits_ahead();
    let ordered = day_first.and_then(|day_first| cursor.attempt(|cursor| year_last(cursor, day_first)));
    (moment.year, moment.month, moment.day) = ordered.or_else(|| date(cursor))?;
    if cursor.0.is_empty() {
        return Some(());
    }
    let parted = cursor.eat("t") || cursor.eat(",") | cursor.spaces();
    if (compact == 14 || compact == 8 && parted) && cursor.digits_ahead() == 6 {
        (moment.hour, moment.minute, moment.second) =
            (cursor.number(2, 2)?, cursor.number(2, 2)?, cursor.number(2, 2)?);
        return after_seconds(cursor, moment);
    }
    parted.then(|| clock(cursor, moment))?
}

/// Skips what may stand beside a month's name.
fn gap(cursor: &mut Cursor) {
    cursor.eat(".");
    cursor.one_of(&['-', '/', ',']);
    cursor.spaces();
}

/// Year, month and day, of a date such as `01/02/2024` or `1-Feb-24`.
fn year_last(cursor: &mut Cursor, day_first: bool) -> Option<(u32, u32, u32)> {
    let first = cursor.number(1, 2)?;
    let mark = cursor.one_of(&['/', '-', '.'])?;
    let (month, day) = match cursor.number(1, 2) {
        Some(second) if day_first => (second, first),
        Some(second) => (first, second),
        None => (cursor.name(&MONTHS)? + 1, first),
    };
    cursor.one_of(&[mark])?;
    let year = match cursor.digits_ahead() {
        2 => cursor.number(2, 2).map(|year| year + if year < 30 { 2000 } else { 1900 })?,
        _ => cursor.number(4, 4)?,
    };
    Some((year, month, day))
}

/// Year, month and day, where the year comes first or the month has a name.
fn date(cursor: &mut Cursor) -> Option<(u32, u32, u32)> {
    let month_name = |cursor: &mut Cursor| cursor.name(&MONTHS).map(|index| index + 1);
    let day = |cursor: &mut Cursor| {
        let day = cursor.number(1, 2).filter(|_| cursor.digits_ahead() == 0)?;
        let _ = ["st", "nd", "rd", "th"].iter().any(|suffix| cursor.eat(suffix));
        gap(cursor);
        Some(day)
    };
    match cursor.digits_ahead() {
        8 | 14 => Some((cursor.number(4, 4)?, cursor.number(2, 2)?, cursor.number(2, 2)?)),
        4 => {
            let year = cursor.number(4, 4)?;
            let mark = cursor.one_of(&['-', '/', '.', ' '])?;
            let month = cursor.number(1, 2).or_else(|| month_name(cursor))?;
            cursor.one_of(&[mark])?;
            Some((year, month, cursor.number(1, 2)?))
        }
        1 | 2 => {
            let (day, month) = (day(cursor)?, month_name(cursor)?);
            gap(cursor);
            Some((cursor.number(4, 4)?, month, day))
        }
        0 => {
            let month = month_name(cursor)?;
            gap(cursor);
            let day = day(cursor)?;
            Some((cursor.number(4, 4)?, month, day))
        }
        _ => None,
    }
}

fn clock(cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    moment.hour = cursor.number(1, 2)?;
    if !cursor.eat(":") {
        return after_clock(cursor, moment).filter(|()| moment.afternoon.is_some());
    }
    moment.minute = cursor.number(2, 2)?;
    if !cursor.eat(":") {
        return after_clock(cursor, moment);
    }
    moment.second = cursor.number(2, 2)?;
    after_seconds(cursor, moment)
}

fn after_seconds(cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    if cursor.one_of(&['.', ',']).is_some() {
        cursor.fraction(moment)?;
    }
    after_clock(cursor, moment)
}

fn after_clock(cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    cursor.spaces();
    moment.afternoon = cursor.half_of_day();
    cursor.spaces();
    moment.offset = cursor.zone();
    Some(())
}

#[cold]
fn explain(text: &str, data_type: DataType) -> Misfit {
    let example = match data_type {
        DataType::Time => {
            return invalid("it is not a time like 13:05:00; give the column a `format` such as \"%H%M\"");
        }
        DataType::Date => "2024-02-29",
        DataType::TimestampTz => "2024-02-29 13:05:00+01:00",
        _ => "2024-02-29 13:05:00",
    };
    invalid(ambiguity(text).unwrap_or_else(|| match text.split('.').next() {
        Some(days) if days.len() == 5 && days.parse::<u32>().is_ok() => {
            "it looks like a spreadsheet's day number; format the cells as dates and save the file again".into()
        }
        _ => format!("it is not a {data_type} like {example}; give the column a `format` such as \"%d/%m/%Y\""),
    }))
}

/// The reason for a date that ends in its year, with the formats that would read it.
fn ambiguity(text: &str) -> Option<String> {
    let mut cursor = Cursor(text);
    let first = cursor.number(1, 2)?;
    let mark = cursor.one_of(&['/', '-', '.', ' '])?;
    let second = cursor.number(1, 2);
    if second.is_none() {
        cursor.name(&MONTHS)?;
    }
    cursor.one_of(&[mark])?;
    let year = match cursor.digits_ahead() {
        2 => "%y",
        4 if second.is_some() => "%Y",
        _ => return None,
    };
    let twelve_hours = text.ends_with(['m', 'M']);
    let clock = match (cursor.0.matches(':').count(), twelve_hours) {
        (0, _) => "",
        (1, false) => " %H:%M",
        (1, true) => " %I:%M %p",
        (_, false) => " %H:%M:%S",
        (_, true) => " %I:%M:%S %p",
    };
    let option = |first: &str, second: &str| format!("`format: \"{first}{mark}{second}{mark}{year}{clock}\"`");
    let (day_first, month_first) = (option("%d", "%m"), option("%m", "%d"));
    let unknown = "the order of day and month is never guessed; give the column";
    Some(match second {
        None => format!("the year has only two digits; give the column {}", option("%d", "%b")),
        Some(_) if first > 12 => format!("{unknown} {day_first}"),
        Some(13..) => format!("{unknown} {month_first}"),
        Some(_) => format!("{unknown} {day_first} or {month_first}"),
    })
}
