//! Lays columns out as arrays of parameters.

use std::ops::Range;

use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Direction, Statement};

use crate::calls::Call;
use crate::exactness;
use crate::ffi::{Carrier, Cells, Parameter, sql_type as odbc};

const ARRAY_BYTES: usize = 4 << 20;
const ARRAY_ROWS: usize = 2048;
/// Any decimal, time or UUID, as text.
const SPELLED_BYTES: usize = 48;
const OUTPUT_BYTES: usize = 1 << 20;
const MOST_PARAMETERS: usize = i16::MAX as usize;

fn is_variable(column: &Column) -> bool {
    column.data_type().is_string() || column.data_type() == DataType::Binary
}

fn length(column: &Column, row: usize) -> usize {
    if column.is_null(row) { 0 } else { column.binaries().get(row).len() }
}

/// The rows from `start` that go in one call. Every cell of an array is as wide as its longest, so a long value
/// goes with few others.
pub fn next_rows(rows: &Buffer, start: usize) -> Range<usize> {
    let mut widest: Vec<(&Column, usize)> =
        rows.columns().iter().filter(|column| is_variable(column)).map(|column| (column, 0)).collect();
    let mut width = rows.columns().len() * (SPELLED_BYTES + 8);
    let limit = rows.rows().min(start + ARRAY_ROWS);
    let is_too_many = |row: &usize| {
        for (column, longest) in &mut widest {
            let more = length(column, *row).saturating_sub(*longest);
            (*longest, width) = (*longest + more, width + 2 * more);
        }
        *row > start && width * (row + 1 - start) > ARRAY_BYTES
    };
    start..(start..limit).find(is_too_many).unwrap_or(limit)
}

pub fn encode_all(call: &Call, values: &Buffer, rows: Range<usize>, dialect: Dialect) -> Result<Vec<Parameter>> {
    if call.places.len() > MOST_PARAMETERS {
        return Err(Error::new(sql::FAILED, format!("a statement has at most {MOST_PARAMETERS} parameters")));
    }
    call.places
        .iter()
        .map(|(index, direction)| encode(&values.columns()[*index], rows.clone(), *direction, dialect))
        .collect()
}

pub fn encode(column: &Column, rows: Range<usize>, direction: Direction, dialect: Dialect) -> Result<Parameter> {
    exactness::check_parameter(column, rows.clone(), dialect)?;
    let (data_type, is_output) = (column.data_type(), direction != Direction::Input);
    let (carrier, sql_type, size, digits) = binding(data_type, dialect);
    // MariaDB's driver writes UTF-8 into an output, whatever it is asked for.
    let is_narrow = is_output && dialect == Dialect::MySql && carrier == Carrier::Utf16;
    let carrier = if is_narrow { Carrier::Narrow } else { carrier };
    let bytes = match is_variable(column) {
        true => {
            let longest = rows.clone().map(|row| length(column, row)).max().unwrap_or(0);
            (longest * if carrier == Carrier::Utf16 { 2 } else { 1 }).max(if is_output { OUTPUT_BYTES } else { 0 })
        }
        false => SPELLED_BYTES,
    };
    let mut cells = Cells::new(carrier, rows.len(), bytes);
    let (format, mut text) = (TextFormat::default(), Vec::new());
    let formatter = ColumnFormatter::new(column, &format);
    for (cell, row) in rows.enumerate().filter(|(_, row)| !column.is_null(*row)) {
        match (column.value(row), carrier) {
            (Value::Text(text), Carrier::Utf16) => cells.set_text(cell, text),
            (Value::Text(text), _) => cells.set(cell, text.as_bytes()),
            (Value::Binary(bytes), _) => cells.set(cell, bytes),
            (Value::Bool(bit), Carrier::Bit) => cells.set(cell, &[bit.into()]),
            (Value::Int(number), Carrier::Int64) => cells.set(cell, &(number as i64).to_ne_bytes()),
            (Value::Float32(number), Carrier::Float32) => cells.set(cell, &number.to_ne_bytes()),
            (Value::Float64(number), Carrier::Float64) => cells.set(cell, &number.to_ne_bytes()),
            _ => {
                text.clear();
                formatter.write(row, &mut text);
                // Where there are no zones, an instant is its time in UTC.
                let has_zone = sql_type != odbc::TIMESTAMP;
                cells.set(cell, text.strip_suffix(b"+00:00").filter(|_| !has_zone).unwrap_or(&text));
            }
        }
    }
    let (sql_type, size) = match is_variable(column) {
        true => variable_binding(carrier, cells.longest(), is_output, dialect),
        false => (sql_type, size),
    };
    Ok(Parameter { cells, direction, sql_type, size, digits })
}

/// How values cross, and the type, size and digits that the database is told.
fn binding(data_type: DataType, dialect: Dialect) -> (Carrier, i16, usize, i16) {
    use Carrier::Narrow;
    use DataType as Type;
    use Dialect::*;
    match (data_type, dialect) {
        (Type::String { .. }, _) => (Carrier::Utf16, odbc::WVARCHAR, 0, 0),
        (Type::Binary, _) => (Carrier::Binary, odbc::VARBINARY, 0, 0),
        // The text goes to the server untouched, and `render` says what it is.
        (_, Postgres) => (Narrow, odbc::VARCHAR, SPELLED_BYTES, 0),
        (Type::Bool, _) => (Carrier::Bit, odbc::BIT, 1, 0),
        (Type::Float32, _) => (Carrier::Float32, odbc::REAL, 24, 0),
        (Type::Float64, _) => (Carrier::Float64, odbc::DOUBLE, 53, 0),
        (Type::Decimal { precision, scale }, _) => (Narrow, odbc::DECIMAL, precision.into(), scale.into()),
        _ if data_type == Type::UInt64 || (data_type.is_integer() && dialect == Oracle) => {
            (Narrow, odbc::DECIMAL, 20, 0)
        }
        (Type::Int64 | Type::UInt32, _) => (Carrier::Int64, odbc::BIGINT, 19, 0),
        _ if data_type.is_integer() => (Carrier::Int64, odbc::INTEGER, 10, 0),
        (Type::Date, _) => (Narrow, odbc::DATE, 10, 0),
        (Type::Time, SqlServer) => (Narrow, odbc::SQL_SERVER_TIME, 16, 7),
        (Type::Timestamp | Type::Timestamp7, SqlServer) => (Narrow, odbc::TIMESTAMP, 27, 7),
        (Type::TimestampTz, SqlServer) => (Narrow, odbc::SQL_SERVER_DATETIMEOFFSET, 34, 7),
        (Type::TimestampTz, Oracle | Sqlite) => (Narrow, odbc::VARCHAR, SPELLED_BYTES, 0),
        (Type::Timestamp7, Oracle | Db2 | Sqlite | Standard) => (Narrow, odbc::TIMESTAMP, 27, 7),
        (Type::Timestamp | Type::Timestamp7 | Type::TimestampTz, _) => (Narrow, odbc::TIMESTAMP, 26, 6),
        // ODBC's own time has no fraction, and its GUID has a byte order of its own.
        _ => (Narrow, odbc::VARCHAR, SPELLED_BYTES, 0),
    }
}

/// The type and size of text or binary whose longest value has so many bytes.
fn variable_binding(carrier: Carrier, bytes: usize, is_output: bool, dialect: Dialect) -> (i16, usize) {
    let (short, long, unit) = match carrier {
        Carrier::Utf16 => (odbc::WVARCHAR, odbc::LONG_WVARCHAR, 2),
        Carrier::Narrow => (odbc::VARCHAR, odbc::LONG_VARCHAR, 1),
        _ => (odbc::VARBINARY, odbc::LONG_VARBINARY, 1),
    };
    match dialect {
        // One size for all, so that the server keeps one plan; 0 is `max`.
        Dialect::SqlServer => (short, if bytes > 8000 || is_output { 0 } else { 8000 / unit }),
        _ if is_output => (short, (bytes / unit).max(32_000)),
        Dialect::Postgres => (short, (bytes / unit).max(1)),
        _ => (if bytes / unit > 2000 { long } else { short }, (bytes / unit).max(1)),
    }
}

/// The statement with ODBC's markers.
pub fn render(statement: &Statement, values: &Buffer, dialect: Dialect) -> String {
    statement.render(|index| match values.columns()[index].data_type() {
        _ if dialect != Dialect::Postgres || statement.direction(index) != Direction::Input => "?".into(),
        // Text takes the type that its place asks for, as a literal does.
        DataType::String { .. } => "?".into(),
        DataType::Decimal { .. } | DataType::UInt64 => "(?::numeric)".into(),
        data_type => format!("(?::{})", dialect.type_name(data_type)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ffi::Cell;

    fn encoded(data_type: DataType, text: &str, dialect: Dialect) -> (i16, usize, i16, String) {
        let column = penstock_sdk::columns::text::parse(data_type, text).unwrap();
        let Parameter { cells, sql_type, size, digits, .. } = encode(&column, 0..1, Direction::Input, dialect).unwrap();
        let Cell::Whole(bytes) = cells.get(0) else { panic!("{text} is not whole") };
        (sql_type, size, digits, String::from_utf8_lossy(bytes).into())
    }

    #[test]
    fn sql_server_is_told_the_widest_type_of_each_kind() {
        for (data_type, text, sql_type, size, digits) in [
            (DataType::Timestamp7, "9999-12-31 23:59:59.9999999", 93, 27, 7),
            (DataType::Time, "23:59:59.9999999", -154, 16, 7),
            (DataType::TimestampTz, "0001-01-01 00:00:00.000001+00:00", -155, 34, 7),
            (DataType::decimal(38, 38), "-0.99999999999999999999999999999999999999", 3, 38, 38),
            (DataType::UInt64, "18446744073709551615", 3, 20, 0),
            (DataType::Uuid, "694215b7-08f7-4c0d-acb1-d734ba44c0c8", 12, 48, 0),
        ] {
            assert_eq!(encoded(data_type, text, Dialect::SqlServer), (sql_type, size, digits, text.into()));
        }
        let size = |text: String| encoded(DataType::STRING, &text, Dialect::SqlServer).1;
        assert_eq!([size("😀".repeat(2000)), size("😀".repeat(2000) + "a"), size("é".repeat(4000))], [4000, 0, 4000]);
    }

    #[test]
    fn an_instant_loses_its_zone_only_where_there_are_none() {
        assert_eq!(encoded(DataType::TimestampTz, "2024-02-29 01:00+01", Dialect::MySql).3, "2024-02-29 00:00:00");
    }

    #[test]
    fn a_long_value_goes_alone() {
        let long = "x".repeat(3 << 20);
        let texts = (0..5000).map(|row| if row == 100 { long.as_str() } else { "short" });
        let rows = Buffer::new(5000, vec![Column::from_values(DataType::STRING, texts).unwrap()]);
        assert_eq!([0, 100, 101, 4000].map(|start| next_rows(&rows, start)), [0..100, 100..101, 101..2149, 4000..5000]);
    }
}
