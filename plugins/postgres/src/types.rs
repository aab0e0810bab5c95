//! PostgreSQL's types, as Penstock's.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::SqlColumn;
use tokio_postgres::types::{Kind, Type};

/// PostgreSQL counts from 2000-01-01.
pub const EPOCH_DAYS: i32 = 10_957;
pub const MICROS_PER_DAY: i64 = 86_400_000_000;
pub const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * MICROS_PER_DAY;

/// A type's binary form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bool,
    /// Integers and floats, big-endian.
    Two,
    Four,
    Eight,
    Numeric,
    Date,
    Time,
    Timestamp,
    Uuid,
    /// Text or `bytea`, as it is.
    Bytes,
    /// Text, after the number of its version.
    Jsonb,
    /// One that is not known here, so the server must turn it to and from text.
    Foreign,
}

#[derive(Clone)]
pub struct Described {
    pub column: SqlColumn,
    pub form: Form,
    /// Where a loose `numeric` rounds.
    pub scale: Option<i32>,
}

/// A column of a base type. `modifier` holds what follows the type's name in brackets, or is -1.
pub fn describe(name: &str, oid: u32, is_enum: bool, modifier: i32, declared: &str) -> Described {
    let (mut column, mut scale) = (SqlColumn::new(name, DataType::STRING, declared), None);
    let digits = u8::try_from(modifier).unwrap_or(6);
    let (data_type, form) = match Type::from_oid(oid).unwrap_or(Type::ANY) {
        Type::BOOL => (DataType::Bool, Form::Bool),
        Type::INT2 => (DataType::Int16, Form::Two),
        Type::INT4 => (DataType::Int32, Form::Four),
        Type::INT8 => (DataType::Int64, Form::Eight),
        Type::OID => (DataType::UInt32, Form::Four),
        Type::FLOAT4 => (DataType::Float32, Form::Four),
        Type::FLOAT8 => (DataType::Float64, Form::Eight),
        Type::NUMERIC => match precision_and_scale(modifier) {
            Some((precision @ ..=38, scale)) if (0..=precision).contains(&scale) => {
                (DataType::decimal(precision as u8, scale as u8), Form::Numeric)
            }
            limits => {
                (column.loose, scale) = (true, limits.map(|(_, scale)| scale));
                (DataType::decimal(38, scale.unwrap_or(10).clamp(0, 20) as u8), Form::Numeric)
            }
        },
        Type::DATE => (DataType::Date, Form::Date),
        Type::TIME => {
            column.fraction_digits = Some(digits);
            (DataType::Time, Form::Time)
        }
        zoned @ (Type::TIMESTAMP | Type::TIMESTAMPTZ) => {
            column.fraction_digits = (digits < 6).then_some(digits);
            (if zoned == Type::TIMESTAMP { DataType::Timestamp } else { DataType::TimestampTz }, Form::Timestamp)
        }
        Type::UUID => (DataType::Uuid, Form::Uuid),
        Type::BYTEA => (DataType::Binary, Form::Bytes),
        Type::VARCHAR | Type::BPCHAR => (DataType::String { max_chars: length(modifier) }, Form::Bytes),
        Type::TEXT | Type::NAME | Type::JSON | Type::UNKNOWN | Type::VOID => (DataType::STRING, Form::Bytes),
        Type::JSONB => (DataType::STRING, Form::Jsonb),
        _ => (DataType::STRING, if is_enum { Form::Bytes } else { Form::Foreign }),
    };
    column.data_type = data_type;
    Described { column, form, scale }
}

/// The server has already put each domain's base type in its place.
pub fn of_result(column: &tokio_postgres::Column) -> Described {
    let (of, modifier) = (column.type_(), column.type_modifier());
    let brackets = match *of {
        Type::NUMERIC => precision_and_scale(modifier).map(|(precision, scale)| format!("({precision},{scale})")),
        Type::VARCHAR | Type::BPCHAR => length(modifier).map(|length| format!("({length})")),
        Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ if modifier >= 0 => Some(format!("({modifier})")),
        _ => None,
    };
    let declared = format!("{}{}", of.name(), brackets.unwrap_or_default());
    describe(column.name(), of.oid(), matches!(of.kind(), Kind::Enum(_)), modifier, &declared)
}

/// Modifiers count the four bytes of a value's header.
fn length(modifier: i32) -> Option<u32> {
    (modifier > 4).then(|| modifier as u32 - 4)
}

/// The scale is a signed number of 11 bits.
fn precision_and_scale(modifier: i32) -> Option<(i32, i32)> {
    length(modifier).map(|both| ((both >> 16) as i32, (both << 21) as i32 >> 21))
}
