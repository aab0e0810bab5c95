//! Numbers, however they are spelled.

use std::fmt::Write;

use super::{Stored, TextFormat, invalid};
use crate::{DataType, Misfit, MisfitKind};

/// A number taken apart. `whole` may hold thousands marks.
struct Number<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl Number<'_> {
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().filter(u8::is_ascii_digit).chain(self.fraction.bytes())
    }
}

/// An integer, or a decimal's units.
pub fn exact(text: &str, data_type: DataType, format: &TextFormat) -> Result<Stored, Misfit> {
    let number = split(text, format)?;
    let scale = if let DataType::Decimal { scale, .. } = data_type { scale } else { 0 };
    let overflow = || Misfit::overflow(data_type);
    let shift = number.exponent + i64::from(scale) - number.fraction.len() as i64;
    let kept = number.digits().count() as i64 + shift.min(0);
    let (mut units, mut cut) = (0i128, false);
    for (position, digit) in (0..).zip(number.digits()) {
        if position < kept {
            units =
                units.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into())).ok_or_else(overflow)?;
        } else {
            cut |= digit != b'0';
        }
    }
    if shift > 0 && units != 0 {
        let factor = u32::try_from(shift).ok().and_then(|shift| 10i128.checked_pow(shift));
        units = factor.and_then(|factor| units.checked_mul(factor)).ok_or_else(overflow)?;
    }
    if data_type.is_integer() {
        check_whole(&number, cut, data_type, format)?;
    }
    let bits = if number.negative { -units } else { units };
    match data_type.stored_range() {
        Some(range) if range.contains(&bits) => Ok(Stored { bits, cut }),
        _ => Err(overflow()),
    }
}

fn check_whole(number: &Number, cut: bool, data_type: DataType, format: &TextFormat) -> Result<(), Misfit> {
    let Number { whole, fraction, exponent, .. } = *number;
    let could_be_thousands = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
    if format.marks_unstated && could_be_thousands && exponent == 0 {
        return Err(invalid(format!(
            "{data_type} holds no fraction, and the point may mark thousands; set `thousands_mark: \".\"` if it does, \
             or else `decimal_mark: \".\"`"
        )));
    }
    if cut {
        return Err(invalid(format!("{data_type} holds no fraction; declare a decimal or a float to keep it")));
    }
    // Spreadsheets save a number of twelve digits or more as 1.23457E+11.
    if exponent >= 11 && (4..=5).contains(&fraction.len()) {
        return Err(invalid("a spreadsheet has rounded this number to six digits; export it again with all of them"));
    }
    Ok(())
}

/// The bits of a `float32` or `float64`.
pub fn float(text: &str, data_type: DataType, format: &TextFormat, scratch: &mut String) -> Result<Stored, Misfit> {
    let word = text.strip_prefix(['+', '-']).unwrap_or(text);
    let named = ["nan", "inf", "infinity"].iter().any(|name| word.eq_ignore_ascii_case(name));
    let mut zero = false;
    scratch.clear();
    if named {
        scratch.push_str(text);
    } else {
        let number = split(text, format)?;
        zero = number.digits().all(|digit| digit == b'0');
        scratch.push(if number.negative { '-' } else { '+' });
        scratch.extend(number.digits().map(char::from));
        let _ = write!(scratch, "e{}", number.exponent - number.fraction.len() as i64);
    }
    let parsed = match data_type {
        DataType::Float32 => scratch.parse::<f32>().map(|value| (f64::from(value), u64::from(value.to_bits()))),
        _ => scratch.parse::<f64>().map(|value| (value, value.to_bits())),
    };
    match parsed.map_err(|_| invalid(NOT_A_NUMBER))? {
        (value, _) if value.is_infinite() && !named => Err(Misfit::overflow(data_type)),
        (0.0, _) if !zero => Err(Misfit::new(MisfitKind::Overflow, format!("the value is too small for {data_type}"))),
        (_, bits) => Ok(Stored::whole(bits)),
    }
}

const NOT_A_NUMBER: &str = "it is not a number";
const MINUS: [char; 2] = ['-', '\u{2212}'];

fn split<'a>(text: &'a str, format: &TextFormat) -> Result<Number<'a>, Misfit> {
    split_with(text, format.decimal_mark, format.thousands_mark).ok_or_else(|| explain(text, format))
}

fn split_with(text: &str, decimal_mark: char, thousands_mark: Option<char>) -> Option<Number<'_>> {
    let negated = (text.strip_prefix(MINUS).or_else(|| text.strip_suffix(MINUS)))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = negated.or_else(|| text.strip_prefix('+')).or_else(|| text.strip_suffix('+')).unwrap_or(text).trim();
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?.into()),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once(decimal_mark).unwrap_or((mantissa, ""));
    let valid = whole.len() + fraction.len() > 0
        && all_digits(fraction)
        && (all_digits(whole) || is_grouped(whole, thousands_mark));
    valid.then_some(Number { negative: negated.is_some(), whole, fraction, exponent })
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Groups of three, or India's groups of two before the last three.
fn is_grouped(whole: &str, thousands_mark: Option<char>) -> bool {
    // Spaces and apostrophes are nobody's decimal mark, so they need no option.
    let plain = |mark: &char| matches!(mark, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '\u{2019}');
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()).filter(|c| Some(*c) == thousands_mark || plain(c))
    else {
        return false;
    };
    let mut groups = whole.split(mark);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let size = groups.clone().next().map_or(3, str::len);
    matches!(size, 2 | 3)
        && (1..=size).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && all_digits(last)
        && groups.all(|group| group.len() == size && all_digits(group))
}

#[cold]
fn explain(text: &str, format: &TextFormat) -> Misfit {
    let reads = |decimal, thousands| split_with(text, decimal, thousands).is_some();
    let (mark, other, name) = if format.decimal_mark == ',' { (',', '.', "point") } else { ('.', ',', "comma") };
    let as_thousands = format!("`thousands_mark: \"{other}\"`");
    let as_decimal = format!("`decimal_mark: \"{other}\"`");
    let symbol = |c: char| "$€£¥₹%".contains(c);
    let reason = match (reads(mark, Some(other)), reads(other, None)) {
        (true, true) => format!("the {name} may mark thousands or decimals; set {as_thousands} or {as_decimal}"),
        (true, false) => format!("it has a {name} between thousands; set {as_thousands}"),
        (false, true) if format.thousands_mark == Some(other) => {
            format!("`thousands_mark` must part groups of three digits; if the {name} marks decimals, set {as_decimal}")
        }
        (false, true) => format!("it has a decimal {name}; set {as_decimal}"),
        _ if reads(other, Some(mark)) => {
            format!("it has a decimal {name} and thousands marks; set {as_decimal} and `thousands_mark: \"{mark}\"`")
        }
        _ if text.contains(symbol) && text.contains(|c: char| c.is_ascii_digit()) => {
            "it has a currency or percent sign; read it as a string and remove the sign in a derived column".into()
        }
        _ if format.thousands_mark.is_some_and(|mark| text.contains(mark))
            && text.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            "it is not a number with `thousands_mark` between groups of three digits".into()
        }
        _ => return invalid(NOT_A_NUMBER),
    };
    let is_elsewhere = !format.offers_marks && reason.contains("_mark:");
    invalid(if is_elsewhere { reason + " in a later conversion, and read it as a string here" } else { reason })
}
