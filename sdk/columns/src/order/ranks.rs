//! Values of a fixed width as unsigned numbers in the same order.

use crate::{Column, DataType, Native};

/// One list of words, or for 128-bit values the high words and the low. Those of NULL rows are arbitrary. None for text
/// and binary.
pub(super) fn ranks(column: &Column) -> Vec<Vec<u64>> {
    fn each<T: Native>(column: &Column, rank: impl Fn(T) -> u64) -> Vec<u64> {
        column.values::<T>().iter().map(|value| rank(*value)).collect()
    }
    fn signed<T: Native + Into<i64>>(column: &Column) -> Vec<u64> {
        each(column, |value: T| value.into() as u64 ^ SIGN)
    }
    let halves =
        |wide: fn(u128) -> u128| [64, 0].map(|shift| each(column, |value: i128| (wide(value as u128) >> shift) as u64));
    vec![match (column.data_type(), column.data_type().width()) {
        (DataType::Bool, _) => (0..column.len()).map(|row| column.bits().get(row).into()).collect(),
        (DataType::UInt8, _) => each::<u8>(column, u64::from),
        (DataType::UInt16, _) => each::<u16>(column, u64::from),
        (DataType::UInt32, _) => each::<u32>(column, u64::from),
        (DataType::UInt64, _) => column.values().to_vec(),
        (DataType::Float32, _) => each(column, |value: f32| of_float(value.into())),
        (DataType::Float64, _) => each(column, of_float),
        (DataType::Uuid, _) => return halves(u128::swap_bytes).into(),
        (_, Some(1)) => signed::<i8>(column),
        (_, Some(2)) => signed::<i16>(column),
        (_, Some(4)) => signed::<i32>(column),
        (_, Some(8)) => signed::<i64>(column),
        (_, Some(_)) => return halves(|value| value ^ 1 << 127).into(),
        (_, None) => return Vec::new(),
    }]
}

const SIGN: u64 = 1 << 63;

fn of_float(value: f64) -> u64 {
    // Adding zero turns -0 into 0.
    match (value + 0.0).to_bits() {
        _ if value.is_nan() => u64::MAX,
        bits if bits & SIGN == 0 => bits | SIGN,
        bits => !bits,
    }
}
