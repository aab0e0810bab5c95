//! Decimal arithmetic on single values. `None` is an overflow.

use std::cmp::Ordering;
use std::fmt::Write;

use penstock_columns::Decimal;

use crate::kernels::{Fault, Outcome};
use crate::types::Type;

pub const DIVISION_BY_ZERO: &str = "division by zero";
pub const NOT_A_NUMBER: &str = "it is not a number";

/// What becomes of the digits that do not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Drop,
    HalfEven,
    HalfAway,
}

impl Rounding {
    /// How a cast to `ty` rounds.
    pub fn of_cast(ty: Type) -> Self {
        match ty {
            Type::Int { .. } => Self::HalfEven,
            Type::Cy => Self::HalfAway,
            _ => Self::Drop,
        }
    }

    /// Whether `kept` moves away from zero, given how the rest compares with one half.
    fn grows(self, kept: i128, rest: Ordering) -> bool {
        match self {
            Self::Drop => false,
            Self::HalfAway => rest.is_ge(),
            Self::HalfEven => rest.is_gt() || rest.is_eq() && kept % 2 != 0,
        }
    }
}

/// The units of `value` at another scale.
#[inline]
pub fn rescale(value: Decimal, scale: u8, rounding: Rounding) -> Option<i128> {
    if scale >= value.scale {
        return value.rescale(scale).map(|(units, _)| units);
    }
    let factor = Decimal::power_of_ten(value.scale - scale);
    let kept = match (i64::try_from(value.units), i64::try_from(factor)) {
        (Ok(units), Ok(factor)) => (units / factor).into(),
        _ => value.units / factor,
    };
    let rest = (value.units - kept * factor).abs().cmp(&(factor / 2));
    Some(kept + if rounding.grows(kept, rest) { value.units.signum() } else { 0 })
}

pub fn sum(a: Decimal, b: Decimal, scale: u8) -> Option<i128> {
    a.rescale(scale)?.0.checked_add(b.rescale(scale)?.0)
}

/// `a * b` at a scale no greater than the exact one, with further digits dropped.
pub fn product(a: Decimal, b: Decimal, scale: u8) -> Option<i128> {
    let dropped = a.scale + b.scale - scale;
    if dropped == 0 {
        return a.units.checked_mul(b.units);
    }
    let (mut low, mut high) = a.units.unsigned_abs().carrying_mul(b.units.unsigned_abs(), 0);
    for digits in [dropped / 2, dropped - dropped / 2] {
        let divisor = Decimal::power_of_ten(digits) as u128;
        (high, low) = (high / divisor, divide_wide(high % divisor, low, divisor)?.0);
    }
    signed(Some(low).filter(|_| high == 0)?, a, b)
}

/// `a / b` with further digits dropped. `b` is not zero, and `scale + b.scale` is at least `a.scale`.
pub fn quotient(a: Decimal, b: Decimal, scale: u8) -> Option<i128> {
    let divisor = b.units.unsigned_abs();
    let (mut shift, mut units, mut rest) = (scale + b.scale - a.scale, 0u128, a.units.unsigned_abs());
    loop {
        let factor = Decimal::power_of_ten(shift.min(38)) as u128;
        let (low, high) = rest.carrying_mul(factor, 0);
        let (more, left_over) = divide_wide(high, low, divisor)?;
        (units, rest) = (units.checked_mul(factor)?.checked_add(more)?, left_over);
        shift = shift.saturating_sub(38);
        if shift == 0 {
            return signed(units, a, b);
        }
    }
}

fn signed(magnitude: u128, a: Decimal, b: Decimal) -> Option<i128> {
    Some(i128::try_from(magnitude).ok()? * a.units.signum() * b.units.signum())
}

/// The quotient and remainder of a 256-bit number and a divisor below 2^127.
fn divide_wide(high: u128, low: u128, divisor: u128) -> Option<(u128, u128)> {
    if high == 0 {
        return Some((low / divisor, low % divisor));
    }
    (high < divisor).then(|| {
        (0..128).rev().fold((0, high), |(quotient, rest), bit| {
            let rest = rest << 1 | low >> bit & 1;
            if rest >= divisor { (quotient << 1 | 1, rest - divisor) } else { (quotient << 1, rest) }
        })
    })
}

/// Reads `-12.5` or `1e3` as units at `scale`, and tells whether digits other than zero were lost.
pub fn read(text: &str, scale: u8, rounding: Rounding) -> Outcome<(i128, bool)> {
    if let Ok(whole) = text.parse::<i64>() {
        return Decimal { units: whole.into(), scale: 0 }.rescale(scale).ok_or(Fault::Overflow);
    }
    let text = text.trim();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().map_err(|_| NOT_A_NUMBER)?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes()).map(|digit| digit.wrapping_sub(b'0'));
    if whole.len() + fraction.len() == 0 || digits().any(|digit| digit > 9) {
        return Err(NOT_A_NUMBER.into());
    }
    let kept = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let (mut units, mut first_lost, mut more_lost) = (0i128, 0, false);
    for (position, digit) in (0..).zip(digits()) {
        match i64::cmp(&position, &kept) {
            Ordering::Less => {
                units = units.checked_mul(10).and_then(|tens| tens.checked_add(digit.into())).ok_or(Fault::Overflow)?;
            }
            Ordering::Equal => first_lost = digit,
            Ordering::Greater => more_lost |= digit != 0,
        }
    }
    let zeros = kept - (whole.len() + fraction.len()) as i64;
    if zeros > 0 && units != 0 {
        let factor = 10i128.checked_pow(zeros.min(39) as u32);
        units = factor.and_then(|factor| units.checked_mul(factor)).ok_or(Fault::Overflow)?;
    }
    units = units.saturating_add(rounding.grows(units, (first_lost, more_lost).cmp(&(5, false))).into());
    Ok((if text.starts_with('-') { -units } else { units }, first_lost != 0 || more_lost))
}

/// As [`of_digits`], but a whole number is taken exactly. The shortest digits of a large one end in zeros that it lacks.
pub fn of_float(value: f64, ty: Type, scale: u8, rounding: Rounding, scratch: &mut String) -> Outcome<(i128, bool)> {
    match value.fract() == 0.0 && value.abs() < 1e38 {
        true => Decimal { units: value as i128, scale: 0 }.rescale(scale).ok_or(Fault::Overflow),
        false => of_digits(value, ty, scale, rounding, scratch),
    }
}

/// As [`read`], from a float's shortest digits: 0.29 is 29 hundredths, although its bits are just below.
pub fn of_digits(value: f64, ty: Type, scale: u8, rounding: Rounding, scratch: &mut String) -> Outcome<(i128, bool)> {
    scratch.clear();
    let _ = if ty == Type::R4 { write!(scratch, "{:e}", value as f32) } else { write!(scratch, "{value:e}") };
    read(scratch, scale, rounding)
}

/// The nearest float.
pub fn to_float(value: Decimal, scratch: &mut String) -> f64 {
    // Both sides of the division are exact here, so it rounds once.
    if value.units.unsigned_abs() < 1 << 53 && value.scale <= 18 {
        return value.units as i64 as f64 / Decimal::power_of_ten(value.scale) as i64 as f64;
    }
    scratch.clear();
    let _ = write!(scratch, "{}e-{}", value.units, value.scale);
    scratch.parse().unwrap_or(f64::NAN)
}
