//! Totals that come out the same in whatever order their parts are added.

use bytemuck::{Pod, Zeroable};

pub trait Total: Pod + Send {
    fn merge(&mut self, other: Self);
}

impl Total for i64 {
    fn merge(&mut self, other: Self) {
        *self += other;
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Exact {
    sum: i128,
    /// How often `sum` has wrapped upwards, less how often downwards.
    wraps: i64,
    pub count: i64,
}

impl Total for Exact {
    #[inline]
    fn merge(&mut self, other: Self) {
        let (sum, has_wrapped) = self.sum.overflowing_add(other.sum);
        let wraps = self.wraps + other.wraps + if has_wrapped { other.sum.signum() as i64 } else { 0 };
        *self = Self { sum, wraps, count: self.count + other.count };
    }
}

impl Exact {
    #[inline]
    pub fn of(units: i128) -> Self {
        Self { sum: units, wraps: 0, count: 1 }
    }

    /// `None` if it is too large.
    pub fn sum(self) -> Option<i128> {
        (self.wraps == 0).then_some(self.sum)
    }

    /// In units `finer` times smaller, with a half rounded away from zero.
    pub fn average(self, finer: i128) -> Option<i128> {
        // The sum has 192 bits, so its size is divided 64 at a time.
        let (high, low, count) = (self.wraps - i64::from(self.sum < 0), self.sum as u128, self.count as u128);
        let is_negative = high < 0;
        let (high, low) = if is_negative { (!high + i64::from(low == 0), low.wrapping_neg()) } else { (high, low) };
        let upper = (high as u128) << 64 | low >> 64;
        let lower = (upper % count) << 64 | u128::from(low as u64);
        let whole = i128::try_from((upper / count).checked_mul(1 << 64)?.checked_add(lower / count)?).ok()?;
        let rest = (lower % count * finer as u128 * 2 + count) / (count * 2);
        let size = whole.checked_mul(finer)?.checked_add(rest as i128)?;
        Some(if is_negative { -size } else { size })
    }
}

/// A float is a whole number of 2^-1074, which is cut into digits of 64 bits. The digits are added up apart, exactly, for
/// the highest place that any value reaches and the two below it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Float {
    /// The highest first.
    digits: [i128; 3],
    pub count: i64,
    place: u32,
    /// A bit for infinity, and one for its negative. NaN sets both.
    infinities: u32,
}

impl Total for Float {
    #[inline]
    fn merge(&mut self, mut other: Self) {
        if other.place > self.place {
            std::mem::swap(self, &mut other);
        }
        let below = (self.place - other.place) as usize;
        self.digits.iter_mut().skip(below).zip(other.digits).for_each(|(digit, added)| *digit += added);
        self.count += other.count;
        self.infinities |= other.infinities;
    }
}

impl Float {
    #[inline]
    pub fn of(value: f64) -> Self {
        if !value.is_finite() {
            let infinities = u32::from(value != f64::NEG_INFINITY) | u32::from(value != f64::INFINITY) << 1;
            return Self { count: 1, infinities, ..Self::zeroed() };
        }
        let (exponent, fraction) = ((value.to_bits() >> 52 & 0x7ff) as u32, value.to_bits() & !(!0 << 52));
        let (whole, shift) = if exponent == 0 { (fraction, 0) } else { (fraction | 1 << 52, exponent - 1) };
        let (whole, sign) = (i128::from(whole) << (shift % 64), if value < 0.0 { -1 } else { 1 });
        Self {
            digits: [sign * (whole >> 64), sign * i128::from(whole as u64), 0],
            count: 1,
            place: shift / 64,
            infinities: 0,
        }
    }

    /// The sum divided by `divisor`, or `None` if that is too large.
    pub fn divided(self, divisor: f64) -> Option<f64> {
        if self.infinities != 0 {
            return Some([f64::INFINITY, f64::NEG_INFINITY, f64::NAN][self.infinities as usize - 1]);
        }
        let carried = |[high, middle, low]: [i128; 3]| {
            let middle = middle + (low >> 64);
            (high + (middle >> 64), (middle as u128) << 64 | u128::from(low as u64))
        };
        let is_negative = carried(self.digits).0 < 0;
        let (high, low) = carried(self.digits.map(|digit| if is_negative { -digit } else { digit }));
        let shift = 128 - high.leading_zeros();
        // The lowest bit stands for all that are shifted out, so that the one rounding is right.
        let top = match shift {
            0 => low,
            _ => (high as u128) << (128 - shift) | low >> shift | u128::from(low << (128 - shift) != 0),
        };
        let exponent = 64 * (self.place as i32 - 1) + shift as i32 - 1074;
        let size = top as f64 / divisor * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        size.is_finite().then_some(if is_negative { -size } else { size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total<T: Total>(parts: impl IntoIterator<Item = T>) -> T {
        let mut total = T::zeroed();
        parts.into_iter().for_each(|part| total.merge(part));
        total
    }

    #[test]
    fn floats_are_rounded_once() {
        let sum = |values: &[f64]| total(values.iter().copied().map(Float::of)).divided(1.0);
        assert_eq!(sum(&[0.1; 10]), Some(1.0));
        assert_eq!(sum(&[1e16, 1.0, -1e16, -3.5]), Some(-2.5));
        assert_eq!(sum(&[f64::MAX, f64::MAX, -f64::MAX]), Some(f64::MAX));
        assert_eq!(sum(&[f64::MAX, f64::MAX]), None);
        assert_eq!(sum(&[5e-324, 5e-324]), Some(1e-323));
        assert_eq!(sum(&[f64::NEG_INFINITY, 1.0]), Some(f64::NEG_INFINITY));
        assert!(sum(&[f64::NEG_INFINITY, f64::INFINITY]).unwrap().is_nan());
    }

    #[test]
    fn an_exact_sum_may_pass_its_limit_on_the_way() {
        let of = |values: &[i128]| total(values.iter().copied().map(Exact::of));
        assert_eq!(of(&[i128::MAX, i128::MAX, -i128::MAX]).sum(), Some(i128::MAX));
        assert_eq!(of(&[i128::MAX, 1]).sum(), None);
        assert_eq!([of(&[1, 2]), of(&[-1, -2]), of(&[0, 0, 1])].map(|all| all.average(1)), [2, -2, 0].map(Some));
        assert_eq!(of(&[0, 0, 2]).average(100), Some(67));
        for value in [i128::MAX, -i128::MAX, 1 << 126, -1 << 126] {
            assert_eq!(of(&[value; 20]).average(1), Some(value));
        }
    }
}
