//! Numbers of every type, as they are added up.

use penstock_sdk::columns::{Bitmap, Native};
use penstock_sdk::prelude::*;

pub fn sum_type(field: &Field) -> Result<DataType> {
    match field.data_type {
        DataType::UInt64 => Ok(DataType::UInt64),
        DataType::Float32 | DataType::Float64 => Ok(DataType::Float64),
        DataType::Decimal { scale, .. } => Ok(DataType::decimal(DataType::MAX_PRECISION, scale)),
        integer if integer.is_integer() => Ok(DataType::Int64),
        other => Err(Error::new("column.type", format!("`{}` is {other}, which cannot be added up", field.name))
            .column(&field.name)
            .help("convert the column to a number first, or declare it as one")),
    }
}

pub fn overflow(field: &Field, place: &str) -> Error {
    Error::new("sum.overflow", format!("the total{place} is too large for {}", field.data_type))
        .column(&field.name)
        .help("convert the column that is added up to a type with more room, such as decimal(38,0) or float64")
}

/// An integer or decimal column's units. Those of NULL rows are arbitrary.
pub fn exact(column: &Column) -> Vec<i128> {
    fn each<T: Native + Into<i128>>(column: &Column) -> Vec<i128> {
        column.values::<T>().iter().map(|value| (*value).into()).collect()
    }
    match (column.data_type(), column.data_type().width()) {
        (DataType::UInt8, _) => each::<u8>(column),
        (DataType::UInt16, _) => each::<u16>(column),
        (DataType::UInt32, _) => each::<u32>(column),
        (DataType::UInt64, _) => each::<u64>(column),
        (_, Some(1)) => each::<i8>(column),
        (_, Some(2)) => each::<i16>(column),
        (_, Some(4)) => each::<i32>(column),
        (_, Some(8)) => each::<i64>(column),
        _ => each::<i128>(column),
    }
}

pub fn floats(column: &Column) -> Vec<f64> {
    match column.data_type() {
        DataType::Float32 => column.values::<f32>().iter().map(|value| (*value).into()).collect(),
        _ => column.values().to_vec(),
    }
}

/// With 0 for -0, so that it cannot matter which of the two came first.
pub fn with_one_zero(column: &Column) -> Column {
    let data_type = column.data_type();
    let values = match data_type {
        DataType::Float32 => {
            Column::from_vec(data_type, column.values::<f32>().iter().map(|value| value + 0.0).collect())
        }
        DataType::Float64 => {
            Column::from_vec(data_type, column.values::<f64>().iter().map(|value| value + 0.0).collect())
        }
        _ => return column.clone(),
    };
    values.with_nulls_of(column)
}

/// A column of a [`sum_type`], or the first row that does not fit it.
pub fn from_exact(
    data_type: DataType,
    units: impl Iterator<Item = Result<Option<i128>, usize>>,
) -> Result<Column, usize> {
    let range = data_type.stored_range().unwrap_or(0..=0);
    let (units, valid) = unzipped(units.enumerate().map(|(row, units)| match units? {
        Some(units) if !range.contains(&units) => Err(row),
        units => Ok(units),
    }))?;
    let column = match data_type.width() {
        Some(8) => Column::from_vec(data_type, units.into_iter().map(|units| units as i64).collect()),
        _ => Column::from_vec(data_type, units),
    };
    Ok(column.with_validity(Some(valid)))
}

pub fn from_floats(values: impl Iterator<Item = Result<Option<f64>, usize>>) -> Result<Column, usize> {
    unzipped(values).map(|(values, valid)| Column::from_vec(DataType::Float64, values).with_validity(Some(valid)))
}

fn unzipped<T: Default>(values: impl Iterator<Item = Result<Option<T>, usize>>) -> Result<(Vec<T>, Bitmap), usize> {
    let mut valid = Bitmap::filled(0, false);
    let values = values.map(|value| value.inspect(|value| valid.push(value.is_some())).map(Option::unwrap_or_default));
    Ok((values.collect::<Result<_, _>>()?, valid))
}
