//! Integers, decimals, dates and times from one unit and width to another.

use arrow_array::Array;
use arrow_buffer::i256;
use arrow_schema::{DataType as ArrowType, TimeUnit};
use bytes::Bytes;

use super::{BadValue, Converted, arrow_type, validity};
use crate::calendar::TICKS_PER_DAY;
use crate::column::view;
use crate::{Bitmap, Column, DataType, Misfit, Native, Parts};

/// What a stored 1 is worth, for the types stored as integers.
#[derive(Clone, Copy)]
pub enum Unit {
    Number { scale: i8 },
    SinceEpoch { nanos: i64 },
    SinceMidnight { nanos: i64 },
}

pub const TICKS: Unit = Unit::SinceEpoch { nanos: 100 };

impl Unit {
    pub fn of(arrow: &ArrowType) -> Option<Self> {
        use ArrowType as Arrow;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        };
        Some(match arrow {
            _ if arrow.is_integer() => Self::Number { scale: 0 },
            Arrow::Decimal32(_, scale)
            | Arrow::Decimal64(_, scale)
            | Arrow::Decimal128(_, scale)
            | Arrow::Decimal256(_, scale) => Self::Number { scale: *scale },
            Arrow::Date32 => Self::SinceEpoch { nanos: TICKS_PER_DAY * 100 },
            Arrow::Date64 => Self::SinceEpoch { nanos: nanos(&TimeUnit::Millisecond) },
            Arrow::Timestamp(unit, _) => Self::SinceEpoch { nanos: nanos(unit) },
            Arrow::Time32(unit) | Arrow::Time64(unit) => Self::SinceMidnight { nanos: nanos(unit) },
            _ => return None,
        })
    }

    /// A value that may have no text form in any type of ours.
    fn describe(self, stored: i256) -> String {
        let nanos = |nanos: i64| stored.wrapping_mul(nanos.into());
        match self {
            Self::Number { scale } => with_point(stored, scale),
            Self::SinceEpoch { nanos: unit } => format!("{} seconds from 1970", with_point(nanos(unit), 9)),
            Self::SinceMidnight { nanos: unit } => format!("{} seconds from midnight", with_point(nanos(unit), 9)),
        }
    }
}

fn with_point(units: i256, scale: i8) -> String {
    let (text, places) = (units.to_string(), usize::from(scale.unsigned_abs()));
    if scale <= 0 {
        return text + &"0".repeat(places);
    }
    let (sign, digits) = text.split_at(usize::from(units.is_negative()));
    let digits = format!("{digits:0>width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').to_owned()
}

/// From one unit to another. One of the two factors is 1.
pub struct Scaling {
    from: Unit,
    multiply: i128,
    divide: i128,
    target: DataType,
}

impl Scaling {
    pub fn new(from: Unit, to: Unit, target: DataType) -> Option<Self> {
        let (multiply, divide) = match (from, to) {
            (Unit::Number { scale: from }, Unit::Number { scale: to }) => {
                let factor = 10i128.checked_pow(from.abs_diff(to).into())?;
                if to > from { (factor, 1) } else { (1, factor) }
            }
            (Unit::SinceEpoch { nanos: from }, Unit::SinceEpoch { nanos: to })
            | (Unit::SinceMidnight { nanos: from }, Unit::SinceMidnight { nanos: to }) => {
                ((from / to).max(1).into(), (to / from).max(1).into())
            }
            _ => return None,
        };
        Some(Self { from, multiply, divide, target })
    }

    pub fn convert(&self, array: &dyn Array, values: Bytes, width: usize) -> Converted {
        let is_unsigned = array.data_type().is_unsigned_integer();
        let same_sign = is_unsigned == arrow_type(self.target).is_unsigned_integer();
        if self.multiply == self.divide && same_sign && self.target.width() == Some(width) {
            let parts = Parts { values: values.clone(), ..Parts::default() };
            let column = Column::from_parts(self.target, array.len(), parts)?.with_validity(validity(array));
            if column.rows_out_of_range().is_empty() {
                return Ok((column, Vec::new()));
            }
        }
        Ok(match (width, is_unsigned) {
            (1, true) => self.narrow::<u8>(array, &values),
            (2, true) => self.narrow::<u16>(array, &values),
            (4, true) => self.narrow::<u32>(array, &values),
            (8, true) => self.narrow::<u64>(array, &values),
            (1, false) => self.narrow::<i8>(array, &values),
            (2, false) => self.narrow::<i16>(array, &values),
            (4, false) => self.narrow::<i32>(array, &values),
            (8, false) => self.narrow::<i64>(array, &values),
            (16, _) => self.narrow::<i128>(array, &values),
            _ => {
                let stored = |row: usize| i256::from_le_bytes(values.as_chunks().0[row]);
                let (multiply, divide) = (i256::from_i128(self.multiply), i256::from_i128(self.divide));
                let scaled = |row| {
                    let units = stored(row).checked_mul(multiply)?;
                    Some(((units / divide).to_i128()?, units % divide != i256::ZERO))
                };
                self.collect(array, scaled, stored)
            }
        })
    }

    fn narrow<T: Native + Into<i128>>(&self, array: &dyn Array, values: &[u8]) -> (Column, Vec<BadValue>) {
        let values = view::<T>(values);
        let scaled = |row: usize| match (values[row].into(), self.multiply, self.divide) {
            (stored, 1, 1) => Some((stored, false)),
            (stored, multiply, 1) => Some((stored.checked_mul(multiply)?, false)),
            // Numbers are cut towards zero, and moments towards the past.
            (stored, _, divide) => {
                let is_number = matches!(self.from, Unit::Number { .. });
                let units = if is_number { stored / divide } else { stored.div_euclid(divide) };
                Some((units, units * divide != stored))
            }
        };
        self.collect(array, scaled, |row| i256::from_i128(values[row].into()))
    }

    /// `scaled` gives a row's new units and whether digits were dropped, or `None` on overflow.
    fn collect(
        &self,
        array: &dyn Array,
        scaled: impl Fn(usize) -> Option<(i128, bool)>,
        stored: impl Fn(usize) -> i256,
    ) -> (Column, Vec<BadValue>) {
        let range = self.target.stored_range().expect("a type with a unit is stored as integers");
        let (mut valid, mut bad) = (validity(array).unwrap_or_else(|| Bitmap::filled(array.len(), true)), Vec::new());
        let mut refuse = |row: usize, is_cut: bool| {
            if valid.get(row) {
                let misfit = if is_cut { Misfit::truncation(self.target) } else { Misfit::overflow(self.target) };
                bad.push(BadValue { row: row as u32, misfit, text: self.from.describe(stored(row)) });
                valid.set(row, is_cut);
            }
        };
        let units = (0..array.len()).map(|row| match scaled(row).filter(|(units, _)| range.contains(units)) {
            Some((units, false)) => units,
            cut => {
                refuse(row, cut.is_some());
                cut.map_or(0, |(units, _)| units)
            }
        });
        let column = match self.target.width() {
            Some(1) => Column::from_vec(self.target, units.map(|units| units as u8).collect()),
            Some(2) => Column::from_vec(self.target, units.map(|units| units as u16).collect()),
            Some(4) => Column::from_vec(self.target, units.map(|units| units as u32).collect()),
            Some(8) => Column::from_vec(self.target, units.map(|units| units as u64).collect()),
            _ => Column::from_vec(self.target, units.collect()),
        };
        (column.with_validity(Some(valid)), bad)
    }
}
