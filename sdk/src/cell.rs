use penstock_columns::{Column, DataType, Date, Decimal, Time, Timestamp, Uuid, Value};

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
    fn read(column: &Column, row: usize) -> Option<Self::Value<'_>>;
}

pub(crate) mod sealed {
    pub trait Cell {
        const NEEDS: &'static str;
        fn accepts(data_type: super::DataType) -> bool;
    }
}

/// Reads a column of any type.
pub enum Any {}

/// Each type is read straight from its column. A [`Value`] in between would cost more than most rows' own work.
macro_rules! cells {
    ($column:ident, $row:ident; $($cell:ty as $value:ty, $needs:literal: $types:pat => $read:expr;)*) => {$(
        impl sealed::Cell for $cell {
            const NEEDS: &'static str = $needs;

            fn accepts(data_type: DataType) -> bool {
                matches!(data_type, $types)
            }
        }

        impl Cell for $cell {
            type Value<'a> = $value;

            #[inline]
            fn read($column: &Column, $row: usize) -> Option<Self::Value<'_>> {
                if $column.is_null($row) || $column.is_pruned() { None } else { Some($read) }
            }
        }
    )*};
}

use DataType::{Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};

cells! {
    column, row;
    Any as Value<'a>, "any type": _ => column.value(row);
    bool as bool, "a bool": DataType::Bool => column.bits().get(row);
    i32 as i32, "an integer that fits int32": Int8 | Int16 | Int32 | UInt8 | UInt16 => integer(column, row) as i32;
    i64 as i64, "an integer that fits int64": Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => integer(column, row);
    u64 as u64, "an unsigned integer": UInt8 | UInt16 | UInt32 | UInt64 => integer(column, row) as u64;
    f64 as f64, "a float": DataType::Float32 | DataType::Float64 => match column.data_type() {
        DataType::Float32 => column.values::<f32>()[row].into(),
        _ => column.values()[row],
    };
    Decimal as Decimal, "a decimal or an integer":
        DataType::Decimal { .. } | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => decimal(column, row);
    str as &'a str, "a string": DataType::String { .. } => column.texts().get(row);
    [u8] as &'a [u8], "binary": DataType::Binary => column.binaries().get(row);
    Date as Date, "a date": DataType::Date => Date { days: column.values()[row] };
    Time as Time, "a time": DataType::Time => Time { nanos: column.values()[row] };
    Timestamp as Timestamp, "a timestamp": DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz =>
        match column.data_type() {
            DataType::Timestamp7 => Timestamp { ticks: column.values()[row] },
            _ => Timestamp::from_micros(column.values()[row]),
        };
    Uuid as Uuid, "a uuid": DataType::Uuid => Uuid(column.values()[row]);
}

/// A `uint64` keeps its bits.
#[inline]
fn integer(column: &Column, row: usize) -> i64 {
    match column.data_type() {
        Int8 => column.values::<i8>()[row].into(),
        Int16 => column.values::<i16>()[row].into(),
        Int32 => column.values::<i32>()[row].into(),
        UInt8 => column.values::<u8>()[row].into(),
        UInt16 => column.values::<u16>()[row].into(),
        UInt32 => column.values::<u32>()[row].into(),
        _ => column.values()[row],
    }
}

#[inline]
fn decimal(column: &Column, row: usize) -> Decimal {
    let (units, scale) = match column.data_type() {
        DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, scale } => {
            (column.values::<i64>()[row].into(), scale)
        }
        DataType::Decimal { scale, .. } => (column.values()[row], scale),
        UInt64 => (column.values::<u64>()[row].into(), 0),
        _ => (integer(column, row).into(), 0),
    };
    Decimal { units, scale }
}

#[cfg(test)]
mod tests {
    use penstock_columns::text::parse;

    use super::*;

    #[test]
    fn every_cell_reads_what_the_column_holds() {
        macro_rules! check {
            ($column:ident: $($cell:ty),*) => {$(
                if <$cell as sealed::Cell>::accepts($column.data_type()) {
                    assert_eq!(Value::from(<$cell>::read(&$column, 0)).to_string(), $column.value(0).to_string());
                    assert!(<$cell>::read(&Column::nulls($column.data_type(), 1), 0).is_none());
                }
            )*};
        }
        let samples = "bool=true;int8=-128;int16=-32768;int32=-2147483648;int64=-9223372036854775808;uint8=255;\
            uint16=65535;uint32=4294967295;uint64=18446744073709551615;float32=1.5;float64=0.1;decimal(18,2)=-1.25;\
            decimal(19,2)=-1.25;string=é;binary=00ff;date=2024-02-29;time=13:05:00.5;timestamp=2024-02-29 13:05:00.5;\
            timestamp(7)=2024-02-29 13:05:00.1234567;uuid=00112233-4455-6677-8899-aabbccddeeff";
        for (data_type, text) in samples.split(';').filter_map(|sample| sample.split_once('=')) {
            let column = parse(data_type.parse().unwrap(), text).unwrap();
            check!(column: Any, bool, i32, i64, u64, f64, Decimal, str, [u8], Date, Time, Timestamp, Uuid);
        }
    }
}
