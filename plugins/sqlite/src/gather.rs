//! Gathers SQLite's values, which may be of any kind in any column, into a column of one type.

use std::fmt::Write;

use penstock_sdk::columns::text::{TextFormat, format_column};
use penstock_sdk::columns::{ColumnBuilder, TextBuilder};
use penstock_sdk::prelude::*;
use penstock_sdk::sql::convert;
use rusqlite::types::ValueRef;

use crate::bind::{FLOAT_SCALE, FLOAT_UNITS};

pub struct Gather {
    wanted: DataType,
    form: Form,
}

/// A column starts in the first form that suits its type, and moves down when a value does not fit. The SDK
/// converts the last two, and makes an error of each row that does not.
enum Form {
    Typed(ColumnBuilder),
    Text(TextBuilder),
    Bytes(ColumnBuilder),
}

impl Gather {
    pub fn new(wanted: DataType, rows: usize) -> Self {
        let form = match wanted {
            DataType::Binary => Form::Bytes(ColumnBuilder::new(wanted, rows)),
            DataType::Bool | DataType::Float32 | DataType::Float64 | DataType::Decimal { .. } => {
                Form::Typed(ColumnBuilder::new(wanted, rows))
            }
            _ if wanted.is_integer() => Form::Typed(ColumnBuilder::new(wanted, rows)),
            _ => Form::Text(TextBuilder::with_capacity(rows, 0)),
        };
        Self { wanted, form }
    }

    #[inline]
    pub fn push(&mut self, value: ValueRef<'_>) {
        let fits = match &mut self.form {
            Form::Typed(builder) => {
                let rows = builder.len();
                let fits = typed(value, self.wanted).is_some_and(|value| builder.push(value).is_ok());
                if !fits {
                    builder.truncate(rows);
                }
                fits
            }
            Form::Text(builder) => push_text(builder, value, self.wanted),
            Form::Bytes(builder) => match value {
                ValueRef::Null => builder.push(Value::Null),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => builder.push(bytes),
                ValueRef::Integer(number) => builder.push(number.to_string().as_bytes()),
                ValueRef::Real(number) => builder.push(Value::Float64(number).to_string().as_bytes()),
            }
            .is_ok(),
        };
        if !fits {
            self.move_down(value);
        }
    }

    #[cold]
    fn move_down(&mut self, value: ValueRef<'_>) {
        self.form = match std::mem::replace(&mut self.form, Form::Text(TextBuilder::with_capacity(0, 0))) {
            Form::Typed(builder) => {
                let texts = format_column(&builder.finish(), &TextFormat::default());
                let mut builder = TextBuilder::with_capacity(texts.len(), texts.size());
                for (row, text) in texts.texts().iter().enumerate() {
                    if texts.is_null(row) { builder.push_null() } else { builder.push(text) }
                }
                Form::Text(builder)
            }
            Form::Text(builder) => {
                let texts = builder.finish();
                let mut builder = ColumnBuilder::new(DataType::Binary, texts.len());
                for (row, bytes) in texts.binaries().iter().enumerate() {
                    builder.push((!texts.is_null(row)).then_some(bytes)).ok();
                }
                Form::Bytes(builder)
            }
            Form::Bytes(_) => unreachable!("every value has bytes"),
        };
        self.push(value);
    }

    pub fn finish(self) -> Column {
        match self.form {
            Form::Typed(builder) | Form::Bytes(builder) => builder.finish(),
            Form::Text(builder) => builder.finish(),
        }
    }
}

/// The value for a column of `wanted`, where it is plainly the same.
#[inline]
fn typed(value: ValueRef<'_>, wanted: DataType) -> Option<Value<'static>> {
    match (value, wanted) {
        (ValueRef::Null, _) => Some(Value::Null),
        (ValueRef::Integer(bit @ (0 | 1)), DataType::Bool) => Some(Value::Bool(bit == 1)),
        (ValueRef::Integer(number), DataType::Float32 | DataType::Float64) => Some(number as f64)
            .filter(|float| *float as i128 == number.into())
            .and_then(|float| typed(ValueRef::Real(float), wanted)),
        (ValueRef::Integer(number), _) => Some(number.into()),
        (ValueRef::Real(number), DataType::Float64) => Some(number.into()),
        (ValueRef::Real(number), DataType::Float32) => {
            (f64::from(number as f32) == number).then_some((number as f32).into())
        }
        (ValueRef::Real(number), DataType::Decimal { scale: scale @ ..=FLOAT_SCALE, .. }) => {
            let factor = Decimal::power_of_ten(scale) as f64;
            let units = (number * factor).round();
            (units.abs() < FLOAT_UNITS as f64 && units / factor == number)
                .then(|| Decimal { units: (units as i64).into(), scale }.into())
        }
        _ => None,
    }
}

/// False for bytes that a string column cannot hold.
#[inline]
fn push_text(builder: &mut TextBuilder, value: ValueRef<'_>, wanted: DataType) -> bool {
    let written = match value {
        ValueRef::Null => {
            builder.push_null();
            return true;
        }
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) if wanted.is_string() => {
            return str::from_utf8(bytes).map(|text| builder.push(text)).is_ok();
        }
        ValueRef::Text(bytes) => builder.write_str(&String::from_utf8_lossy(bytes)),
        ValueRef::Blob(bytes) => match bytes.try_into() {
            Ok(bytes) if wanted == DataType::Uuid => write!(builder, "{}", Value::Uuid(Uuid(bytes))),
            _ => write!(builder, "x'{}'", Value::Binary(bytes)),
        },
        ValueRef::Integer(number) => write_number(builder, number.into(), DataType::Int64, wanted),
        ValueRef::Real(number) => write_number(builder, number.into(), DataType::Float64, wanted),
    };
    builder.end_value();
    written.is_ok()
}

/// Text is read as the nearest float, so a number that `wanted` would round is written in a way that is no number.
fn write_number(builder: &mut TextBuilder, number: Value<'_>, own: DataType, wanted: DataType) -> std::fmt::Result {
    let is_rounded = matches!(wanted, DataType::Float32 | DataType::Float64)
        && Column::from_values(own, [number]).is_ok_and(|column| !convert(&column, wanted).1.is_empty());
    if is_rounded { write!(builder, "{number} (more digits than {wanted} holds)") } else { write!(builder, "{number}") }
}
