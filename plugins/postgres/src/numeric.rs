//! The binary form of `numeric`: four 16-bit words, then groups of four decimal digits.

use std::fmt::Write;

use penstock_sdk::prelude::*;

const BASE: u16 = 10_000;
const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;
const INFINITY: u16 = 0xd000;
const MINUS_INFINITY: u16 = 0xf000;

/// Writes a value, after its length.
#[inline]
pub fn write(units: i128, scale: u8, out: &mut Vec<u8>) {
    // Filled from the end: at most 11 groups, the header and the length.
    let (mut bytes, mut start) = ([0; 36], 36);
    let mut prepend = |word: u16| {
        start -= 2;
        bytes[start..start + 2].copy_from_slice(&word.to_be_bytes());
    };
    let (mut rest, mut groups) = (units.unsigned_abs(), 0);
    if !scale.is_multiple_of(4) {
        let last;
        (rest, last) = match scale % 4 {
            1 => split::<10>(rest),
            2 => split::<100>(rest),
            _ => split::<1000>(rest),
        };
        prepend(last);
        groups += 1;
    }
    while rest > 0 {
        let group;
        (rest, group) = split::<BASE>(rest);
        prepend(group);
        groups += 1;
    }
    let weight = groups as i16 - 1 - i16::from(scale.div_ceil(4));
    for word in [scale.into(), if units < 0 { NEGATIVE } else { POSITIVE }, weight as u16, groups, 8 + 2 * groups, 0] {
        prepend(word);
    }
    out.extend_from_slice(&bytes[start..]);
}

/// Takes the last digits off a number, and pads them to a group. Division of 128 bits is slow.
#[inline]
fn split<const BY: u16>(number: u128) -> (u128, u16) {
    let (rest, digits) = match u64::try_from(number) {
        Ok(small) => ((small / u64::from(BY)).into(), (small % u64::from(BY)) as u16),
        Err(_) => (number / u128::from(BY), (number % u128::from(BY)) as u16),
    };
    (rest, digits * (BASE / BY))
}

pub struct Numeric<'a> {
    /// The power of 10,000 that the first group counts.
    weight: i32,
    sign: u16,
    shown_scale: u16,
    groups: &'a [[u8; 2]],
}

impl<'a> Numeric<'a> {
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let ([_, weight, sign, shown_scale], groups) = bytes.as_chunks().0.split_first_chunk()?;
        let (sign, shown_scale) = (u16::from_be_bytes(*sign), u16::from_be_bytes(*shown_scale));
        Some(Self { weight: i16::from_be_bytes(*weight).into(), sign, shown_scale, groups })
    }

    /// In units of `10^-scale`, if it is a whole number of them that 128 bits hold.
    #[inline]
    pub fn units(&self, scale: u8) -> Option<i128> {
        let sign = match self.sign {
            POSITIVE => 1,
            NEGATIVE => -1,
            _ => return None,
        };
        let Some((last, others)) = self.groups.split_last() else { return Some(0) };
        let last = u16::from_be_bytes(*last);
        // The power of ten, in units, that the last group counts.
        let (last, room, power) = match 4 * (self.weight - others.len() as i32) + i32::from(scale) {
            power @ 0..=38 => (last, BASE, power as u8),
            -1 if last % 10 == 0 => (last / 10, 1000, 0),
            -2 if last % 100 == 0 => (last / 100, 100, 0),
            -3 if last % 1000 == 0 => (last / 1000, 10, 0),
            _ => return None,
        };
        let mut others = others.iter().map(|group| u16::from_be_bytes(*group));
        if others.len() <= 3 && power <= 18 {
            let digits = others.fold(0, |sum, group| sum * i64::from(BASE) + i64::from(group));
            let digits = digits * i64::from(room) + i64::from(last);
            return Some(i128::from(sign * digits) * i128::from(Decimal::power_of_ten(power) as i64));
        }
        let digits = others.try_fold(0i128, |sum, group| sum.checked_mul(BASE.into())?.checked_add(group.into()))?;
        let digits = digits.checked_mul(room.into())?.checked_add(last.into())?;
        digits.checked_mul(Decimal::power_of_ten(power) * i128::from(sign))
    }

    /// As the server prints it.
    pub fn print(&self, text: &mut String) {
        match self.sign {
            POSITIVE => {}
            NEGATIVE => text.push('-'),
            INFINITY => return text.push_str("Infinity"),
            MINUS_INFINITY => return text.push_str("-Infinity"),
            _ => return text.push_str("NaN"),
        }
        let group = |weight: i32| {
            let found = usize::try_from(self.weight - weight).ok().and_then(|place| self.groups.get(place));
            found.map_or(0, |group| u16::from_be_bytes(*group))
        };
        write!(text, "{}", group(self.weight.max(0))).ok();
        (0..self.weight).rev().for_each(|weight| _ = write!(text, "{:04}", group(weight)));
        if self.shown_scale > 0 {
            text.push('.');
            let end = text.len() + usize::from(self.shown_scale);
            (1..=self.shown_scale.div_ceil(4)).for_each(|place| _ = write!(text, "{:04}", group(-i32::from(place))));
            text.truncate(end);
        }
    }
}

/// How far after the point a written number's last digit other than zero is; negative before the point.
pub fn scale_needed(number: &str) -> Option<i64> {
    let (digits, exponent) = number.trim().split_once(['e', 'E']).unwrap_or((number.trim(), "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_significant = |c: char| matches!(c, '1'..='9');
    let place = match fraction.rfind(is_significant) {
        Some(at) => at as i64 + 1,
        None => whole.rfind(is_significant)? as i64 + 1 - whole.len() as i64,
    };
    Some(place.saturating_sub(exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Without the groups of zeros at either end, as the server sends it.
    fn trimmed(mut numeric: Numeric<'_>) -> Numeric<'_> {
        while let [others @ .., [0, 0]] = numeric.groups {
            numeric.groups = others;
        }
        while let [[0, 0], others @ ..] = numeric.groups {
            (numeric.groups, numeric.weight) = (others, numeric.weight - 1);
        }
        numeric
    }

    #[test]
    fn counts_the_places_that_a_number_needs() {
        let places = ["1.250", "-1200", "1.5e3", "25E-3", "0.00", "NaN"].map(scale_needed);
        assert_eq!(places, [Some(2), Some(-2), Some(-2), Some(3), None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

        #[test]
        fn a_decimal_comes_back_at_every_scale_that_holds_it(
            noise: i128, digits in 0..=38u8, zeros in 0..=38u8, scale in 0..=38u8, other in 0..=38u8,
        ) {
            let units = noise % Decimal::power_of_ten(digits) / Decimal::power_of_ten(zeros / 4) * Decimal::power_of_ten(zeros / 4);
            let (decimal, mut bytes, mut text) = (Decimal { units, scale }, Vec::new(), String::new());
            write(units, scale, &mut bytes);
            prop_assert_eq!(&bytes[..4], (bytes.len() as u32 - 4).to_be_bytes());
            let numeric = trimmed(Numeric::read(&bytes[4..]).unwrap());
            numeric.print(&mut text);
            prop_assert_eq!(text, Value::Decimal(decimal).to_string());
            prop_assert_eq!(numeric.units(other), decimal.rescale(other).and_then(|(units, cut)| (!cut).then_some(units)));
        }
    }
}
