//! Refuses the values that a database would change without a word.

use std::ops::Range;

use encoding_rs::Encoding;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, SqlColumn};

fn refused(row: usize, value: Value<'_>, why: impl Into<String>) -> Error {
    Error::new(sql::REFUSED, why).value(value).line(row as u64)
}

/// Whatever column they go to.
pub fn check_parameter(column: &Column, rows: Range<usize>, dialect: Dialect) -> Result<()> {
    use Dialect::*;
    let (is_bad, why): (fn(Value<'_>) -> bool, _) = match (column.data_type(), dialect) {
        (DataType::String { .. }, Postgres | Sqlite) => (
            |value| matches!(value, Value::Text(text) if text.contains('\0')),
            "the database's text cannot hold a NUL character",
        ),
        (DataType::Float32 | DataType::Float64, SqlServer | MySql | Db2 | Sqlite) => (
            |value| match value {
                Value::Float32(number) => !number.is_finite(),
                Value::Float64(number) => !number.is_finite(),
                _ => false,
            },
            "the database's floats hold no NaN or infinity",
        ),
        (DataType::Time | DataType::Timestamp7, Postgres | MySql) => {
            (|value| nanos(value) % 1000 != 0, "the database holds 6 digits of a second")
        }
        (DataType::Time, SqlServer) => (|value| nanos(value) % 100 != 0, "the database holds 7 digits of a second"),
        _ => return Ok(()),
    };
    rows.into_iter()
        .find(|row| is_bad(column.value(*row)))
        .map_or(Ok(()), |row| Err(refused(row, column.value(row), why)))
}

/// From midnight.
fn nanos(value: Value<'_>) -> i64 {
    match value {
        Value::Time(time) => time.nanos,
        Value::Timestamp(at) | Value::TimestampTz(at) => at.time().nanos,
        _ => 0,
    }
}

/// What a table's column holds, where that is less than its type says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// SQL Server's `datetime`.
    ThirdsOfCentiseconds,
    /// SQL Server's `smalldatetime`.
    Minutes,
    Utf16Units(usize),
    /// With the most bytes, if there is a limit.
    CodePage(u32, Option<usize>),
    /// A shorter value would be padded with zeros.
    ExactBytes(usize),
    /// The digits after the point, of a number that is too wide for any type.
    Scale(i8),
    /// Oracle stores an empty value as NULL.
    NotEmpty,
}

impl Limit {
    pub fn of(column: &SqlColumn, code_page: Option<u32>, dialect: Dialect) -> Option<Self> {
        let (name, size) = column.declared.split_once('(').unwrap_or((&column.declared, ""));
        let scale = size.split([',', ')']).nth(1).and_then(|scale| scale.parse().ok());
        let size = size.trim_end_matches(')').parse().ok();
        match (dialect, name) {
            (_, "decimal" | "numeric" | "number") if column.loose => scale.map(Self::Scale),
            (Dialect::Postgres, "money") => Some(Self::Scale(2)),
            (Dialect::SqlServer, "datetime") => Some(Self::ThirdsOfCentiseconds),
            (Dialect::SqlServer, "smalldatetime") => Some(Self::Minutes),
            (Dialect::SqlServer, "nchar" | "nvarchar") => size.map(Self::Utf16Units),
            (Dialect::SqlServer, "char" | "varchar" | "text") => code_page.map(|page| Self::CodePage(page, size)),
            (Dialect::SqlServer | Dialect::MySql | Dialect::Db2, "binary") => size.map(Self::ExactBytes),
            (Dialect::Oracle, _) if !name.ends_with("lob") => Some(Self::NotEmpty),
            _ => None,
        }
    }

    pub fn check(self, name: &str, values: &Column) -> Result<()> {
        let broken =
            values.iter().enumerate().find_map(|(row, value)| Some(refused(row, value, self.broken_by(value)?)));
        broken.map_or(Ok(()), |error| Err(error.column(name)))
    }

    fn broken_by(self, value: Value<'_>) -> Option<String> {
        match (self, value) {
            (Self::ThirdsOfCentiseconds, _) if !matches!(nanos(value) % 10_000_000, 0 | 3_000_000 | 7_000_000) => {
                Some("datetime holds milliseconds that end in 0, 3 or 7, and would round this; use datetime2".into())
            }
            (Self::Minutes, _) if nanos(value) % 60_000_000_000 != 0 => {
                Some("smalldatetime holds whole minutes, and would round this".into())
            }
            (Self::Utf16Units(most), Value::Text(text)) if text.len() > most && text.encode_utf16().count() > most => {
                Some(format!("the column holds {most} UTF-16 units, and characters such as emoji take two"))
            }
            (Self::CodePage(page, most), Value::Text(text)) => match encoded_length(text, page) {
                None => Some(format!("the column's code page, {page}, may lack a character of this; use nvarchar")),
                Some(bytes) => {
                    most.filter(|most| bytes > *most).map(|most| format!("the column holds {most} bytes, not {bytes}"))
                }
            },
            (Self::ExactBytes(size), Value::Binary(bytes)) if bytes.len() != size => {
                Some(format!("the column holds exactly {size} bytes, not {}", bytes.len()))
            }
            (Self::Scale(scale), _) if value != Value::Null && last_digit(&value.to_string())? > scale.into() => {
                Some(format!("the column has a scale of {scale}, and would round this"))
            }
            (Self::NotEmpty, Value::Text("") | Value::Binary([])) => {
                Some("Oracle would store an empty value as NULL".into())
            }
            _ => None,
        }
    }
}

/// How many places after the point a number's last digit other than zero is.
fn last_digit(number: &str) -> Option<i64> {
    let (digits, exponent) = number.trim().split_once(['e', 'E']).unwrap_or((number.trim(), "0"));
    let fraction = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let zeros = digits.bytes().rev().filter(u8::is_ascii_digit).position(|digit| digit != b'0')?;
    Some(fraction as i64 - zeros as i64 - i64::from(exponent.parse::<i32>().ok()?))
}

/// `None` unless the text is known to come back from the code page as it is.
fn encoded_length(text: &str, code_page: u32) -> Option<usize> {
    if text.is_ascii() || code_page == 65_001 {
        return Some(text.len());
    }
    let encoding = match code_page {
        932 => encoding_rs::SHIFT_JIS,
        936 => encoding_rs::GBK,
        949 => encoding_rs::EUC_KR,
        950 => encoding_rs::BIG5,
        1252 => encoding_rs::WINDOWS_1252,
        _ => Encoding::for_label(format!("windows-{code_page}").as_bytes())?,
    };
    let bytes = encoding.encode(text).0;
    (encoding.decode_without_bom_handling(&bytes).0 == text).then_some(bytes.len())
}

#[cfg(test)]
mod tests {
    use penstock_sdk::columns::text::parse;

    use super::*;

    fn fits(declared: &str, code_page: u32, data_type: DataType, text: &str) -> bool {
        let limit = Limit::of(&SqlColumn::new("a", data_type, declared), Some(code_page), Dialect::SqlServer);
        limit.is_none_or(|limit| limit.check("a", &parse(data_type, text).unwrap()).is_ok())
    }

    #[test]
    fn times_that_sql_server_would_round_are_refused() {
        let fits = |declared, time| fits(declared, 0, DataType::Timestamp, &format!("1900-01-01 23:59:{time}"));
        assert_eq!(
            ["59.997", "00.003", "00.01", "59.999", "00.005"].map(|time| fits("datetime", time)),
            [true, true, true, false, false]
        );
        assert_eq!(["00", "29"].map(|time| fits("smalldatetime", time)), [true, false]);
        assert!(fits("datetime2(3)", "59.999"));
    }

    #[test]
    fn text_must_fit_its_units_and_code_page() {
        let fits = |declared, code_page, text| fits(declared, code_page, DataType::STRING, text);
        assert!(
            fits("nvarchar(2)", 1252, "ǩ漢") && fits("nvarchar(2)", 1252, "😀") && !fits("nvarchar(2)", 1252, "a😀")
        );
        assert!(fits("varchar(2)", 1252, "é€") && !fits("varchar(9)", 1252, "ő") && fits("varchar", 1250, "ő"));
        assert!(fits("varchar(4)", 932, "日本") && !fits("varchar(3)", 932, "日本") && !fits("text", 932, "¥"));
        assert!(fits("varchar(4)", 65_001, "😀") && !fits("varchar(3)", 65_001, "😀") && !fits("char(1)", 850, "é"));
    }

    #[test]
    fn the_last_digit_is_found_in_any_spelling() {
        let places = ["1.250", "-1200.0", "1.5e-7", "1e21", "0.00", "NaN"].map(last_digit);
        assert_eq!(places, [Some(2), Some(-2), Some(8), Some(-21), None, None]);
    }

    #[test]
    fn short_binary_is_not_padded() {
        assert!(fits("binary(2)", 0, DataType::Binary, "0001") && !fits("binary(2)", 0, DataType::Binary, "01"));
    }

    #[test]
    fn the_first_bad_parameter_is_named() {
        let floats = Column::from_values(DataType::Float64, [1.0, f64::NAN]).unwrap();
        assert!(
            check_parameter(&floats, 0..1, Dialect::SqlServer).is_ok()
                && check_parameter(&floats, 0..2, Dialect::Oracle).is_ok()
        );
        assert_eq!(check_parameter(&floats, 0..2, Dialect::SqlServer).unwrap_err().code(), sql::REFUSED);
    }
}
