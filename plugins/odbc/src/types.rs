//! What a driver's description of a column means, and how its values are best read.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, SqlColumn};

use crate::ffi::{Carrier, Described, sql_type as odbc};

/// A column of a result.
#[derive(Clone, Debug)]
pub struct Reading {
    pub column: SqlColumn,
    pub carrier: Carrier,
    /// The most bytes that a value takes; `None` if it is long, or if the driver's word cannot be taken for it.
    pub bytes: Option<usize>,
}

/// Longer text and binary is read a value at a time.
const LONGEST_BOUND: usize = 8000;
/// For a number whose column does not say how many digits it has.
const ANY_NUMBER: DataType = DataType::decimal(38, 10);

impl Reading {
    pub fn new(described: &Described, dialect: Dialect) -> Self {
        let (data_type, loose) = data_type(described, dialect);
        let mut column = SqlColumn::new(&described.name, data_type, declared(described, data_type, loose));
        (column.loose, column.nullable) = (loose, described.nullable);
        let most = match data_type {
            DataType::Time => 9,
            DataType::Timestamp7 => 7,
            DataType::Timestamp | DataType::TimestampTz => 6,
            _ => 0,
        };
        column.fraction_digits = u8::try_from(described.digits).ok().filter(|digits| *digits < most);
        let is_short =
            (1..=LONGEST_BOUND).contains(&described.size) && !matches!(dialect, Dialect::Standard | Dialect::Sqlite);
        let (carrier, bytes) = match data_type {
            DataType::Bool => (Carrier::Bit, Some(0)),
            DataType::Float32 => (Carrier::Float32, Some(0)),
            DataType::Float64 => (Carrier::Float64, Some(0)),
            // Oracle's driver has no 64-bit integers.
            _ if data_type.is_integer() && data_type != DataType::UInt64 && dialect != Dialect::Oracle => {
                (Carrier::Int64, Some(0))
            }
            DataType::Binary => {
                let is_sized = matches!(described.sql_type, odbc::BINARY | odbc::VARBINARY);
                (Carrier::Binary, (is_short && is_sized).then_some(described.size))
            }
            DataType::String { max_chars } => {
                (Carrier::Utf16, max_chars.filter(|_| is_short).map(|max| 4 * max as usize))
            }
            _ => (Carrier::Narrow, (!loose || dialect != Dialect::Postgres).then_some(if loose { 180 } else { 48 })),
        };
        Self { column, carrier, bytes }
    }
}

/// The type, and whether the column can hold more than it.
fn data_type(described: &Described, dialect: Dialect) -> (DataType, bool) {
    use DataType as Type;
    use Dialect::*;
    let &Described { sql_type, size, digits, is_unsigned, .. } = described;
    let integer = |signed, unsigned| if is_unsigned { unsigned } else { signed };
    let name = described.type_name.as_str();
    let exact = match (sql_type, dialect) {
        (odbc::NUMERIC | odbc::DECIMAL, _) => return decimal(size, digits),
        (_, Postgres) if matches!(name, "numeric" | "money") => return (ANY_NUMBER, true),
        (_, Postgres) if name == "oid" => Type::UInt32,
        (_, Postgres) if name == "timestamptz" => Type::TimestampTz,
        (_, Oracle) if name.ends_with("time zone") => return (Type::TimestampTz, digits > 6),
        // Oracle's NUMBER and FLOAT are decimal, whatever its driver calls them.
        (odbc::FLOAT | odbc::DOUBLE, Oracle) if !name.starts_with("binary") => return (ANY_NUMBER, true),
        (odbc::DB2_DECFLOAT, Db2) => return (ANY_NUMBER, true),
        (odbc::BIT, _) | (odbc::DB2_BOOLEAN, Db2) => Type::Bool,
        (odbc::TINYINT, SqlServer) => Type::UInt8,
        (odbc::TINYINT, _) => integer(Type::Int8, Type::UInt8),
        (odbc::SMALLINT, _) => integer(Type::Int16, Type::UInt16),
        (odbc::INTEGER, Sqlite) => Type::Int64,
        (odbc::INTEGER, _) => integer(Type::Int32, Type::UInt32),
        (odbc::BIGINT, _) => integer(Type::Int64, Type::UInt64),
        (odbc::REAL, _) => Type::Float32,
        (odbc::FLOAT | odbc::DOUBLE, _) => Type::Float64,
        (odbc::DATE, _) => Type::Date,
        (odbc::TIME, _) | (odbc::SQL_SERVER_TIME, SqlServer) => Type::Time,
        (odbc::TIMESTAMP, _) => return (if digits > 6 { Type::Timestamp7 } else { Type::Timestamp }, digits > 7),
        (odbc::SQL_SERVER_DATETIMEOFFSET, SqlServer) => return (Type::TimestampTz, digits > 6),
        (odbc::GUID, _) => Type::Uuid,
        (odbc::BINARY | odbc::VARBINARY | odbc::LONG_VARBINARY, _) => Type::Binary,
        (odbc::SQL_SERVER_UDT, SqlServer) | (odbc::DB2_BLOB, Db2) => Type::Binary,
        (_, Postgres) if matches!(name, "varchar" | "char" | "bpchar") => text(size),
        (_, Postgres) => return (Type::STRING, !matches!(name, "text" | "name")),
        (odbc::CHAR | odbc::VARCHAR | odbc::WCHAR | odbc::WVARCHAR, _) => text(size),
        (odbc::LONG_VARCHAR | odbc::LONG_WVARCHAR, _) | (odbc::SQL_SERVER_XML, SqlServer) | (odbc::DB2_CLOB, Db2) => {
            Type::STRING
        }
        _ => return (Type::STRING, true),
    };
    (exact, false)
}

/// Drivers say 0, or a gigabyte or so, for text without a limit.
fn text(size: usize) -> DataType {
    DataType::String { max_chars: (1..=10_485_760).contains(&size).then_some(size as u32) }
}

fn decimal(precision: usize, scale: i16) -> (DataType, bool) {
    match (u8::try_from(precision), u8::try_from(scale)) {
        (Ok(precision @ 1..=38), Ok(scale)) if scale <= precision => (DataType::decimal(precision, scale), false),
        (_, Ok(scale @ ..=38)) if precision > 38 => (DataType::decimal(38, scale.min(20)), true),
        _ => (ANY_NUMBER, true),
    }
}

/// The type's name, with the sizes that are part of it.
fn declared(described: &Described, data_type: DataType, loose: bool) -> String {
    let name = described.type_name.trim_end_matches(" identity").trim_end_matches("()");
    let Described { size, digits, .. } = described;
    match (name, data_type) {
        ("decimal" | "numeric" | "number", _) if !loose || (39..=1000).contains(size) => {
            format!("{name}({size},{digits})")
        }
        ("datetime2" | "datetimeoffset" | "time", _) => format!("{name}({digits})"),
        (_, DataType::String { max_chars: Some(max) }) => format!("{name}({max})"),
        ("binary" | "varbinary", _) if (1..=LONGEST_BOUND).contains(size) => format!("{name}({size})"),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(dialect: Dialect, type_name: &str, sql_type: i16, size: usize, digits: i16) -> String {
        let described = Described { type_name: type_name.into(), sql_type, size, digits, ..Described::default() };
        let Reading { column, bytes, .. } = Reading::new(&described, dialect);
        let kept = column.fraction_digits.map_or(String::new(), |digits| format!(" to {digits}"));
        let (loose, long) = (if column.loose { " loose" } else { "" }, if bytes.is_none() { " long" } else { "" });
        format!("{}: {}{kept}{loose}{long}", column.declared, column.data_type)
    }

    #[test]
    fn sql_server_types() {
        for (name, sql_type, size, digits, expected) in [
            ("bit", -7, 1, 0, "bit: bool"),
            ("tinyint", -6, 3, 0, "tinyint: uint8"),
            ("int identity", 4, 10, 0, "int: int32"),
            ("numeric() identity", 2, 18, 0, "numeric(18,0): decimal(18,0)"),
            ("decimal", 3, 38, 38, "decimal(38,38): decimal(38,38)"),
            ("money", 3, 19, 4, "money: decimal(19,4)"),
            ("smallmoney", 3, 10, 4, "smallmoney: decimal(10,4)"),
            ("float", 6, 53, 0, "float: float64"),
            ("datetime", 93, 23, 3, "datetime: timestamp to 3"),
            ("smalldatetime", 93, 16, 0, "smalldatetime: timestamp to 0"),
            ("datetime2", 93, 27, 7, "datetime2(7): timestamp(7)"),
            ("datetime2", 93, 26, 6, "datetime2(6): timestamp"),
            ("time", -154, 16, 7, "time(7): time to 7"),
            ("datetimeoffset", -155, 30, 3, "datetimeoffset(3): timestamptz to 3"),
            ("datetimeoffset", -155, 34, 7, "datetimeoffset(7): timestamptz loose"),
            ("uniqueidentifier", -11, 36, 0, "uniqueidentifier: uuid"),
            ("nvarchar", -9, 50, 0, "nvarchar(50): string(50)"),
            ("nvarchar", -9, 0, 0, "nvarchar: string long"),
            ("ntext", -10, 1_073_741_823, 0, "ntext: string long"),
            ("xml", -152, 0, 0, "xml: string long"),
            ("varbinary", -3, 0, 0, "varbinary: binary long"),
            ("timestamp", -2, 8, 0, "timestamp: binary"),
            ("geography", -151, 0, 0, "geography: binary long"),
            ("sql_variant", -150, 8000, 0, "sql_variant: string loose long"),
        ] {
            assert_eq!(read(Dialect::SqlServer, name, sql_type, size, digits), expected);
        }
    }

    #[test]
    fn numbers_of_any_size_never_become_floats() {
        assert_eq!(read(Dialect::Oracle, "number", 8, 38, 0), "number: decimal(38,10) loose");
        assert_eq!(read(Dialect::Oracle, "binary_double", 8, 15, 0), "binary_double: float64");
        assert_eq!(read(Dialect::Db2, "decfloat", -360, 34, 0), "decfloat: decimal(38,10) loose");
        assert_eq!(read(Dialect::MySql, "decimal", 3, 65, 30), "decimal(65,30): decimal(38,20) loose");
        assert_eq!(read(Dialect::Postgres, "numeric", 2, 5, 2046), "numeric: decimal(38,10) loose long");
    }
}
