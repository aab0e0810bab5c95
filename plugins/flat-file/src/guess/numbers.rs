//! The number type that holds all of a column exactly.

use penstock_sdk::prelude::*;

use super::notes::quoted;

/// Longer runs of digits are identifiers, which spreadsheets and floats would round.
const MOST_INTEGER_DIGITS: i64 = 15;
/// Digits that a decimal keeps free for larger values.
const HEADROOM: i64 = 2;

/// The decimal mark. The other of the two may stand between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    Point,
    Comma,
}

impl Convention {
    pub const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    /// The decimal mark and the thousands mark.
    pub fn marks(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }
}

/// How one number is written. The source accepts every such spelling.
pub struct Number<'a> {
    negative: bool,
    plus: bool,
    /// With any thousands marks.
    whole: &'a str,
    grouping: Option<char>,
    fraction: &'a str,
    exponent: Option<i16>,
}

impl<'a> Number<'a> {
    pub fn scan(text: &'a str, convention: Convention) -> Option<Self> {
        const MINUS: [char; 2] = ['-', '\u{2212}'];
        let (decimal_mark, thousands_mark) = convention.marks();
        let negated = (text.strip_prefix(MINUS).or_else(|| text.strip_suffix(MINUS)))
            .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
        let unsigned = negated.or_else(|| text.strip_prefix('+')).unwrap_or(text);
        let (mantissa, exponent) = match unsigned.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&unsigned[..at], Some(unsigned[at + 1..].parse().ok()?)),
            None => (unsigned, None),
        };
        let (whole, fraction) = match mantissa.bytes().position(|byte| char::from(byte) == decimal_mark) {
            Some(at) if at + 1 == mantissa.len() => return None,
            Some(at) => (&mantissa[..at], &mantissa[at + 1..]),
            None => (mantissa, ""),
        };
        let grouping = whole.chars().find(|c| !c.is_ascii_digit());
        let groups = |mark: char| {
            (mark == thousands_mark || " \u{a0}\u{202f}'\u{2019}".contains(mark)) && is_grouped(whole, mark)
        };
        let valid = !mantissa.is_empty() && all_digits(fraction) && grouping.is_none_or(groups);
        valid.then_some(Self {
            negative: negated.is_some(),
            plus: text.starts_with('+'),
            whole,
            grouping,
            fraction,
            exponent,
        })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.bytes().filter(u8::is_ascii_digit).chain(self.fraction.bytes())
    }

    /// The nearest `float64`.
    pub fn approximate(&self) -> f64 {
        let digits: String = self.digits().map(char::from).collect();
        let sign = if self.negative { '-' } else { '+' };
        format!("{sign}{digits}e{}", self.last_place()).parse().unwrap_or(f64::NAN)
    }

    /// The power of ten that the last digit counts.
    fn last_place(&self) -> i64 {
        i64::from(self.exponent.unwrap_or(0)) - self.fraction.len() as i64
    }

    /// Whether the nearest `float64` prints as this number.
    fn survives_float(&self) -> bool {
        if self.digits().count() <= 15 && self.last_place().abs() < 280 {
            return true;
        }
        let digits: String = self.digits().map(char::from).collect();
        let float = Some(self.approximate().abs()).filter(|float| float.is_normal());
        let shortest = float.map(|float| format!("{float:e}").replace('.', ""));
        shortest.is_some_and(|shortest| shortest.split('e').next() == Some(digits.trim_matches('0')))
    }
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Groups of three, or India's groups of two before the last three.
fn is_grouped(whole: &str, mark: char) -> bool {
    let Some((front, last)) = whole.rsplit_once(mark) else { return false };
    let in_groups_of = |size: usize| {
        let fits = |(index, group): (usize, &str)| {
            all_digits(group) && (group.len() == size || index == 0 && (1..size).contains(&group.len()))
        };
        front.split(mark).enumerate().all(fits)
    };
    last.len() == 3
        && all_digits(last)
        && !front.starts_with('0')
        && (in_groups_of(3) || mark == ',' && in_groups_of(2))
}

/// A column of numbers under one convention.
#[derive(Clone)]
pub struct Numbers {
    /// `Err` for digits that must stay text, with a remark if the reason is not plain to see.
    pub data_type: Result<DataType, Option<String>>,
    /// A value with a point or a comma in it.
    pub marked: Option<String>,
    pub has_thousands_mark: bool,
    /// Many values have the mark, and just those below 1000 lack it. Decimals would have it always,
    /// or else sometimes with fewer than three digits after it.
    pub suggests_thousands: bool,
}

impl Numbers {
    /// `None` unless every value is a number.
    pub fn read(values: &[&str], convention: Convention) -> Option<Self> {
        let (mut whole_digits, mut scale, mut marked) = (0, 0, None);
        let (mut grouped, mut small, mut large) = (0, false, false);
        let (mut padded, mut plus, mut negative, mut oddly_grouped) = (false, false, false, false);
        let (mut exponents, mut fractions, mut rounded) = (false, false, None);
        for value in values {
            let number = Number::scan(value, convention)?;
            let shift = i64::from(number.exponent.unwrap_or(0));
            whole_digits = whole_digits.max(number.whole.bytes().filter(u8::is_ascii_digit).count() as i64 + shift);
            scale = scale.max(number.fraction.len() as i64 - shift);
            padded |= number.whole.len() > 1 && number.whole.starts_with('0');
            (plus, negative) = (plus | number.plus, negative | number.negative);
            oddly_grouped |= number.grouping.is_some_and(|mark| mark != ',');
            exponents |= number.exponent.is_some();
            fractions |= !number.fraction.is_empty() || shift < 0;
            let thousands = number.grouping == Some(convention.marks().1);
            grouped += usize::from(thousands);
            small |= !thousands && number.whole != "0";
            large |= !thousands && number.whole.len() > 3;
            marked = marked.or((thousands || !number.fraction.is_empty()).then_some(value));
            rounded = rounded.or((shift >= 11 && (4..=5).contains(&number.fraction.len())).then_some(value));
        }
        let even = || values.iter().all(|value| value.len() == values[0].len());
        // Telephone numbers, and codes such as 12E3 or 123 456 789.
        let code = !fractions && (plus && !negative || exponents || oddly_grouped && whole_digits >= 9 && even());
        let floats =
            || values.iter().all(|value| Number::scan(value, convention).is_some_and(|number| number.survives_float()));
        let decimal = |precision: u8| Ok(DataType::decimal(precision, scale as u8));
        let data_type = match (whole_digits + scale, rounded) {
            _ if padded || code => Err(None),
            (_, Some(value)) if scale == 0 => Err(Some(format!(
                "left as string, since {} looks like a long number that a spreadsheet has rounded.",
                quoted(value)
            ))),
            _ if exponents && floats() => Ok(DataType::Float64),
            (..=MOST_INTEGER_DIGITS, _) if !fractions => Ok(DataType::Int64),
            _ if !fractions => Err(None),
            (digits, _) if digits + HEADROOM <= DataType::MAX_PRECISION_64.into() => {
                decimal(DataType::MAX_PRECISION_64)
            }
            (digits, _) if digits <= DataType::MAX_PRECISION.into() => decimal(DataType::MAX_PRECISION),
            _ => Err(Some("left as string, since no number type holds all of the digits.".into())),
        };
        Some(Self {
            data_type,
            marked: marked.map(|value| (*value).into()),
            has_thousands_mark: grouped > 0,
            suggests_thousands: grouped >= 20 && small && !large,
        })
    }
}

/// A remark on a column that is numbers but for a few values, or but for their units.
pub fn near_miss(values: &[&str]) -> Option<String> {
    let is_number = |value: &str| Convention::BOTH.iter().any(|convention| Number::scan(value, *convention).is_some());
    let is_amount = |value: &&str| is_number(value.replace(|c| "$€£¥₹%".contains(c), "").trim());
    let top = &values[..values.len().min(100)];
    if top.iter().filter(|value| is_amount(value)).count() * 4 < top.len() * 3 {
        return None;
    }
    Some(match values.iter().find(|value| !is_number(value)) {
        Some(value) if is_amount(value) => {
            "left as string for its currency or percent signs; a derived column can remove them.".into()
        }
        Some(value) => format!(
            "left as string, since {} is not a number. If it means NULL, add it to `null_values`.",
            quoted(value)
        ),
        None => "left as string, since its numbers do not agree on the decimal mark.".into(),
    })
}
