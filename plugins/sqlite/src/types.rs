//! What a column's declared type means: to SQLite, and to a flow.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::SqlColumn;

/// How SQLite changes the values that it stores in a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Affinity {
    /// Values stay as they are.
    None,
    /// Numbers become text.
    Text,
    /// Text that looks like a number becomes one, and a whole float becomes an integer.
    Numeric,
    /// Integers, and text that looks like a number, become floats.
    Real,
}

impl Affinity {
    pub fn of(declared: &str) -> Self {
        let declared = declared.to_ascii_lowercase();
        let has = |pieces: &[&str]| pieces.iter().any(|piece| declared.contains(piece));
        match () {
            () if has(&["int"]) => Self::Numeric,
            () if has(&["char", "clob", "text"]) => Self::Text,
            () if has(&["blob"]) || declared.is_empty() => Self::None,
            () if has(&["real", "floa", "doub"]) => Self::Real,
            () => Self::Numeric,
        }
    }
}

/// A column whose declared type does not say what it holds is loose.
pub fn column(name: String, declared: String) -> SqlColumn {
    let (words, figures) = parse(&declared);
    let known = data_type(&words, &figures, Affinity::of(&declared));
    let is_number = matches!(words.as_str(), "numeric" | "decimal" | "dec" | "number" | "num");
    let fair = if is_number { DataType::Float64 } else { DataType::STRING };
    let mut column = SqlColumn::new(name, known.unwrap_or(fair), declared);
    column.loose = known.is_none();
    column
}

/// The words of a type in lower case, and the figures in its brackets.
fn parse(declared: &str) -> (String, Vec<u32>) {
    let (before, rest) = declared.split_once('(').unwrap_or((declared, ""));
    let (figures, after) = rest.split_once(')').unwrap_or_default();
    let words: Vec<_> = before.split_whitespace().chain(after.split_whitespace()).collect();
    let figures: Option<_> = figures.split(',').map(|figure| figure.trim().parse().ok()).collect();
    (words.join(" ").to_ascii_lowercase(), figures.unwrap_or_default())
}

fn data_type(words: &str, figures: &[u32], affinity: Affinity) -> Option<DataType> {
    let decimal = |precision: u32, scale: u32| {
        DataType::Decimal { precision: precision.try_into().ok()?, scale: scale.try_into().ok()? }.checked().ok()
    };
    Some(match (words, figures) {
        ("bool" | "boolean", _) | ("bit", [] | [1]) => DataType::Bool,
        ("tinyint" | "smallint" | "int2", _) => DataType::Int16,
        ("numeric" | "decimal" | "dec" | "number" | "decimal_text", _) => match *figures {
            [precision] => decimal(precision, 0)?,
            [precision, scale] => decimal(precision, scale)?,
            _ => return None,
        },
        ("money", _) => DataType::decimal(19, 4),
        ("smallmoney", _) => DataType::decimal(10, 4),
        ("date", _) => DataType::Date,
        ("time" | "time without time zone", _) => DataType::Time,
        ("timestamp" | "datetime" | "datetime2", [7..=u32::MAX]) | ("datetime2", []) => DataType::Timestamp7,
        ("timestamp" | "datetime" | "datetime2" | "smalldatetime" | "timestamp without time zone", _) => {
            DataType::Timestamp
        }
        ("timestamptz" | "timestamp with time zone" | "datetimeoffset", _) => DataType::TimestampTz,
        ("uuid" | "guid" | "uniqueidentifier", _) => DataType::Uuid,
        ("bytea" | "binary" | "varbinary" | "image", _) => DataType::Binary,
        ("string" | "json" | "xml", _) => DataType::STRING,
        // SQLite finds an `int` in these too.
        ("point" | "interval", _) => return None,
        _ => match (affinity, figures) {
            (Affinity::Text, [length @ 1..=u32::MAX]) => {
                DataType::String { max_chars: Some(*length) }.checked().ok()?
            }
            (Affinity::Text, _) => DataType::STRING,
            (Affinity::Real, _) => DataType::Float64,
            (Affinity::None, _) if !words.is_empty() => DataType::Binary,
            (Affinity::Numeric, _) if words.contains("int") => DataType::Int64,
            _ => return None,
        },
    })
}

#[cfg(test)]
mod tests {
    use penstock_sdk::sql::Dialect;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(declared: &str) -> String {
        let column = column("c".into(), declared.into());
        format!("{}{}", column.data_type, if column.loose { "?" } else { "" })
    }

    #[test]
    fn the_types_that_we_create_read_back() {
        let same = "bool int16 int64 float64 decimal(15,2) decimal(38,10) string string(9) binary date time timestamp \
                    timestamp(7) timestamptz uuid";
        let wider = [("int8", "int16"), ("int32", "int64"), ("uint64", "decimal(20,0)"), ("float32", "float64")];
        for (written, expected) in same.split(' ').map(|name| (name, name)).chain(wider) {
            assert_eq!(read(&Dialect::Sqlite.type_name(written.parse().unwrap())), expected);
        }
    }

    #[test]
    fn other_spellings_are_known_or_loose() {
        for (declared, expected) in [
            ("UNSIGNED BIG INT", "int64"),
            ("NVARCHAR ( 40 )", "string(40)"),
            ("varchar(0)", "string"),
            ("varchar(-1)", "string"),
            ("Numeric(10, 2)", "decimal(10,2)"),
            ("DATETIME", "timestamp"),
            ("numeric", "float64?"),
            ("decimal(65,30)", "float64?"),
            ("decimal(2,5)", "float64?"),
            ("geometry", "string?"),
            ("", "string?"),
        ] {
            assert_eq!(read(declared), expected, "{declared}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_declaration_gives_a_valid_type(declared in r"(decimal|varchar|timestamp|é)? ?[()]?[0-9]{0,11},?[0-9]{0,3}[()]?") {
            prop_assert!(column("c".into(), declared).data_type.checked().is_ok());
        }
    }
}
