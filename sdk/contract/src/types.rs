//! Between the contract's spelling of types and the columns' own.

use penstock_columns as columns;

use crate::{DataType, Field, SortKey};

macro_rules! same_types {
    ($($wire:ident = $own:ident),*) => {
        impl From<columns::DataType> for DataType {
            fn from(data_type: columns::DataType) -> Self {
                match data_type {
                    $(columns::DataType::$own => Self::$wire,)*
                    columns::DataType::Decimal { precision, scale } => Self::Decimal((precision, scale)),
                    columns::DataType::String { max_chars } => Self::Text(max_chars),
                    other => unreachable!("{other} is missing from the contract"),
                }
            }
        }

        impl From<DataType> for columns::DataType {
            fn from(data_type: DataType) -> Self {
                match data_type {
                    $(DataType::$wire => Self::$own,)*
                    DataType::Decimal((precision, scale)) => Self::Decimal { precision, scale },
                    DataType::Text(max_chars) => Self::String { max_chars },
                }
            }
        }
    };
}

same_types! {
    Boolean = Bool, Int8 = Int8, Int16 = Int16, Int32 = Int32, Int64 = Int64,
    Uint8 = UInt8, Uint16 = UInt16, Uint32 = UInt32, Uint64 = UInt64, Float32 = Float32, Float64 = Float64,
    Binary = Binary, Date = Date, Time = Time, Timestamp = Timestamp, Timestamp7 = Timestamp7,
    TimestampTz = TimestampTz, Uuid = Uuid
}

impl From<&columns::Field> for Field {
    fn from(field: &columns::Field) -> Self {
        Self { name: field.name.clone(), data_type: field.data_type.into() }
    }
}

impl From<&Field> for columns::Field {
    fn from(field: &Field) -> Self {
        Self::new(&field.name, field.data_type.into())
    }
}

impl From<&columns::SortKey> for SortKey {
    fn from(key: &columns::SortKey) -> Self {
        let columns::SortKey { column, descending, nulls_last, ignore_case, ignore_accents, .. } = *key;
        Self { field: column as u32, descending, nulls_last, ignore_case, ignore_accents }
    }
}

impl From<&SortKey> for columns::SortKey {
    fn from(wire: &SortKey) -> Self {
        let mut key = Self::new(wire.field as usize);
        (key.descending, key.nulls_last) = (wire.descending, wire.nulls_last);
        (key.ignore_case, key.ignore_accents) = (wire.ignore_case, wire.ignore_accents);
        key
    }
}
