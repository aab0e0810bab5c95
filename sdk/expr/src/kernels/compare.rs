use std::cmp::Ordering;

use penstock_columns::calendar::TICKS_PER_DAY;
use penstock_columns::{Bitmap, Column, DataType, Decimal, Native};

use super::{Call, lanes};
use crate::datum::spread;
use crate::syntax::Binary;
use crate::types::Type;

pub fn compare(call: &mut Call, operator: Binary) -> Column {
    let (left, right) = (call.column(0), call.column(1));
    let ty = call.type_of(0);
    let bits = match ty {
        Type::Bool => {
            let (left, right) = (spread(left.bits(), call.rows), spread(right.bits(), call.rows));
            let differ = left.and_not(&right).or(&right.and_not(&left));
            if operator == Binary::Equal { differ.inverted() } else { differ }
        }
        Type::Guid => pairs::<i128>(left, right, operator),
        Type::R4 => pairs::<f32>(left, right, operator),
        Type::R8 => pairs::<f64>(left, right, operator),
        _ if ty.is_textual() || ty.is_binary() => {
            // UTF-8 bytes sort as their code points do.
            let (left, right) = (call.binaries(0), call.binaries(1));
            match operator {
                Binary::Equal => Bitmap::from_fn(call.rows, |row| left(row) == right(row)),
                Binary::Unequal => Bitmap::from_fn(call.rows, |row| left(row) != right(row)),
                _ => Bitmap::from_fn(call.rows, |row| holds(operator, left(row).cmp(right(row)))),
            }
        }
        _ if right.len() == 1 => with_constant(left, locate(call.units(1)(0), right, left), operator),
        _ if left.len() == 1 => with_constant(right, locate(call.units(0)(0), left, right), mirrored(operator)),
        _ if left.data_type() == right.data_type() => {
            with_stored!(left.data_type(), T => pairs::<T>(left, right, operator))
        }
        _ => {
            let (units, other) = (call.units(0), call.units(1));
            Bitmap::from_fn(call.rows, |row| {
                let (floor, exact) = locate(other(row), right, left);
                holds(operator, units(row).cmp(&floor).then(if exact { Ordering::Equal } else { Ordering::Less }))
            })
        }
    };
    Column::from_bits(bits)
}

fn holds(operator: Binary, order: Ordering) -> bool {
    match operator {
        Binary::Less => order.is_lt(),
        Binary::Greater => order.is_gt(),
        Binary::AtMost => order.is_le(),
        Binary::AtLeast => order.is_ge(),
        Binary::Equal => order.is_eq(),
        _ => order.is_ne(),
    }
}

fn mirrored(operator: Binary) -> Binary {
    match operator {
        Binary::Less => Binary::Greater,
        Binary::Greater => Binary::Less,
        Binary::AtMost => Binary::AtLeast,
        Binary::AtLeast => Binary::AtMost,
        same => same,
    }
}

fn pairs<T: Native + PartialOrd>(left: &Column, right: &Column, operator: Binary) -> Bitmap {
    match operator {
        Binary::Less => lanes::test2(left.values::<T>(), right.values(), |a, b| a < b),
        Binary::AtMost => lanes::test2(left.values::<T>(), right.values(), |a, b| a <= b),
        Binary::Equal => lanes::test2(left.values::<T>(), right.values(), |a, b| a == b),
        Binary::Unequal => pairs::<T>(left, right, Binary::Equal).inverted(),
        _ => pairs::<T>(right, left, mirrored(operator)),
    }
}

/// How many of a type's stored units make a whole number, or a day.
fn units_per_whole(data_type: DataType) -> i128 {
    let day = i128::from(TICKS_PER_DAY);
    match data_type {
        DataType::Decimal { scale, .. } => Decimal::power_of_ten(scale),
        DataType::Timestamp | DataType::TimestampTz => day / 10,
        DataType::Timestamp7 => day,
        _ => 1,
    }
}

/// A value of `from` in the units of `to`, rounded down, and whether that is exact.
fn locate(units: i128, from: &Column, to: &Column) -> (i128, bool) {
    let (from, to) = (units_per_whole(from.data_type()), units_per_whole(to.data_type()));
    if to >= from {
        (units.saturating_mul(to / from), true)
    } else {
        (units.div_euclid(from / to), units % (from / to) == 0)
    }
}

/// Compares in the column's own units, so that only the constant is converted.
fn with_constant(column: &Column, (floor, exact): (i128, bool), operator: Binary) -> Bitmap {
    let bits = with_stored!(column.data_type(), T => match operator {
        Binary::Equal | Binary::Unequal => equal::<T>(column.values(), exact.then_some(floor)),
        Binary::AtMost | Binary::Greater => at_most::<T>(column.values(), floor),
        _ => at_most::<T>(column.values(), floor.saturating_sub(exact.into())),
    });
    if matches!(operator, Binary::Unequal | Binary::Greater | Binary::AtLeast) { bits.inverted() } else { bits }
}

fn equal<T: Copy + Eq + TryFrom<i128>>(values: &[T], constant: Option<i128>) -> Bitmap {
    match constant.map(T::try_from) {
        Some(Ok(constant)) => lanes::test(values, move |value| value == constant),
        _ => Bitmap::filled(values.len(), false),
    }
}

fn at_most<T: Copy + Ord + TryFrom<i128>>(values: &[T], limit: i128) -> Bitmap {
    match T::try_from(limit) {
        Ok(limit) => lanes::test(values, move |value| value <= limit),
        Err(_) => Bitmap::filled(values.len(), limit > 0),
    }
}
