use penstock_columns::{DataType, Date, Decimal, Time, Timestamp, Uuid, Value};

/// A Rust type that a column can be read as, a row at a time.
///
/// | Read as | Column types |
/// |---|---|
/// | `bool`, `str`, `[u8]`, [`Date`], [`Time`], [`Uuid`] | the one of that kind |
/// | `i32`, `i64`, `u64` | integers whose every value fits |
/// | `f64` | both floats |
/// | [`Decimal`] | decimals and integers |
/// | [`Timestamp`] | all three timestamps |
/// | [`Any`] | all, as a [`Value`] |
pub trait Cell: sealed::Cell {
    type Value<'a>;

    #[doc(hidden)]
    fn read(value: Value<'_>) -> Option<Self::Value<'_>>;
}

pub(crate) mod sealed {
    pub trait Cell {
        const NEEDS: &'static str;
        fn accepts(data_type: super::DataType) -> bool;
    }
}

/// Reads a column of any type.
pub enum Any {}

macro_rules! cells {
    ($($cell:ty as $value:ty, $needs:literal: $types:pat, { $($pattern:pat => $read:expr),* };)*) => {$(
        impl sealed::Cell for $cell {
            const NEEDS: &'static str = $needs;

            fn accepts(data_type: DataType) -> bool {
                matches!(data_type, $types)
            }
        }

        impl Cell for $cell {
            type Value<'a> = $value;

            #[inline]
            fn read(value: Value<'_>) -> Option<Self::Value<'_>> {
                match value {
                    Value::Null => None,
                    $($pattern => Some($read),)*
                    #[allow(unreachable_patterns)]
                    _ => None,
                }
            }
        }
    )*};
}

use DataType::{Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};

cells! {
    Any as Value<'a>, "any type": _, { value => value };
    bool as bool, "a bool": DataType::Bool, { Value::Bool(value) => value };
    i32 as i32, "an integer that fits int32": Int8 | Int16 | Int32 | UInt8 | UInt16, { Value::Int(value) => value as i32 };
    i64 as i64, "an integer that fits int64": Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32, { Value::Int(value) => value as i64 };
    u64 as u64, "an unsigned integer": UInt8 | UInt16 | UInt32 | UInt64, { Value::Int(value) => value as u64 };
    f64 as f64, "a float": DataType::Float32 | DataType::Float64, { Value::Float32(value) => value.into(), Value::Float64(value) => value };
    Decimal as Decimal, "a decimal or an integer":
        DataType::Decimal { .. } | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64,
        { Value::Decimal(value) => value, Value::Int(units) => Decimal { units, scale: 0 } };
    str as &'a str, "a string": DataType::String { .. }, { Value::Text(value) => value };
    [u8] as &'a [u8], "binary": DataType::Binary, { Value::Binary(value) => value };
    Date as Date, "a date": DataType::Date, { Value::Date(value) => value };
    Time as Time, "a time": DataType::Time, { Value::Time(value) => value };
    Timestamp as Timestamp, "a timestamp": DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz,
        { Value::Timestamp(value) | Value::TimestampTz(value) => value };
    Uuid as Uuid, "a uuid": DataType::Uuid, { Value::Uuid(value) => value };
}
