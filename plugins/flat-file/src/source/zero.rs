//! `null_as_zero`.

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;

/// A parser's column with a value in each row but those that an ignored error has left NULL.
pub fn zeroed(column: Column, name: &str, errors: &[(usize, Error, Option<String>)]) -> Column {
    let Some(had_values) = column.validity().cloned() else { return column };
    let mut valid = Bitmap::filled(column.len(), true);
    let own = errors.iter().filter(|(_, error, _)| error.column_name().is_none_or(|blamed| blamed == name));
    own.for_each(|(row, ..)| valid.set(*row, had_values.get(*row)));

    // The first day that SQL Server's `datetime` holds, counted from 1970.
    const FIRST_DAY: i32 = -79_257;
    let data_type = column.data_type();
    let at_first_day = |units_a_second: i64| {
        let first = i64::from(FIRST_DAY) * 86_400 * units_a_second;
        Column::from_vec(data_type, filled(column.values(), &had_values, first))
    };
    let filled = match data_type {
        DataType::Date => Column::from_vec(data_type, filled(column.values(), &had_values, FIRST_DAY)),
        DataType::Timestamp | DataType::TimestampTz => at_first_day(1_000_000),
        DataType::Timestamp7 => at_first_day(10_000_000),
        // A parser leaves zeros, or no bytes, behind a NULL.
        _ => column,
    };
    filled.with_validity(Some(valid))
}

fn filled<T: Copy>(values: &[T], valid: &Bitmap, instead: T) -> Vec<T> {
    values.iter().enumerate().map(|(row, value)| if valid.get(row) { *value } else { instead }).collect()
}
