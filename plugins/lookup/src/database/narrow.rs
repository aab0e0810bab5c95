//! A condition on one key column that keeps every row that could match, and few others.
//!
//! It may keep too much, never too little: where a database's idea of equal could be narrower than ours, the rows
//! in doubt are all kept, or there is no condition.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, SqlColumn, Statement, convert};

use crate::keys::Keys;
use crate::rule::{Folding, Rule, folded};
use crate::table::Table;

pub struct Narrowing {
    column: String,
    /// What is compared with the values that are sent.
    compared: String,
    /// The rows for which that comparison proves nothing.
    in_doubt: Option<String>,
    sent: Sent,
}

enum Sent {
    /// The keys that this type can hold.
    As(DataType),
    /// PostgreSQL's text has no NUL, and a `char(n)` may lose its padding before it is compared.
    PostgresText,
    /// Trimmed and in capitals. What any folding makes equal is equal then too.
    Folded,
}

impl Narrowing {
    /// `read` is the type that the column is read as.
    pub fn new(
        dialect: Dialect,
        input: DataType,
        read: DataType,
        stored: &SqlColumn,
        folding: Folding,
    ) -> Option<Self> {
        // A float stands for other digits to a database than it does here.
        if matches!(input, DataType::Float32 | DataType::Float64) {
            return None;
        }
        // SQLite's conditions do not trust the declared type, so they hold whatever the column is read as.
        if dialect != Dialect::Sqlite && !is_comparable(dialect, read, stored) {
            return None;
        }
        let column = dialect.quote(&stored.name);
        if read.is_string() && folding != Folding::default() {
            let (compared, in_doubt) = without_case(dialect, &column)?;
            return Some(Self { column, compared, in_doubt: Some(in_doubt), sent: Sent::Folded });
        }
        let (in_doubt, sent) = match dialect {
            Dialect::Sqlite => (Some(oddly_stored(read, &column)?), Sent::As(read)),
            Dialect::Postgres if read.is_string() => (None, Sent::PostgresText),
            _ => (None, Sent::As(if stored.loose { read } else { stored.data_type })),
        };
        Some(Self { compared: column.clone(), column, in_doubt, sent })
    }

    /// Adds the condition for these keys, which can hold a NULL only if that matches.
    pub fn add(&self, keys: &Column, statement: Statement, parameters: &mut Vec<Column>) -> Result<Statement> {
        let values = self.values(keys)?;
        let distinct = Table::distinct(&Keys::new(&[(&values, Rule::Stored)], false)?);
        parameters.extend(distinct.iter().map(|row| values.slice(*row as usize..*row as usize + 1)));
        let statement = match distinct.len() {
            0 => statement.text("(1 = 0"),
            count => statement.text(&format!("({} IN (", self.compared)).parameter_list(count).text(")"),
        };
        let nulls = (0..keys.len()).any(|row| keys.is_null(row)).then(|| format!("{} IS NULL", self.column));
        Ok(self.in_doubt.iter().chain(&nulls).fold(statement, |all, other| all.text(" OR ").text(other)).text(")"))
    }

    /// NULL stands for a key that need not be sent.
    fn values(&self, keys: &Column) -> Result<Column> {
        Ok(match self.sent {
            Sent::As(data_type) => {
                let (values, misfits) = convert(keys, data_type);
                let fits = |row: &u32| misfits.binary_search_by_key(row, |(row, _)| *row).is_err();
                values.take(&(0..keys.len() as u32).filter(fits).collect::<Vec<_>>())
            }
            Sent::PostgresText => {
                let texts = present(keys, keys).filter(|text| !text.contains('\0'));
                Column::from_values(DataType::STRING, texts.flat_map(|text| [text, text.trim_end_matches(' ')]))?
            }
            Sent::Folded => {
                let capitals = folded(keys, Folding { ignore_case: true, trim: true });
                let is_plain = |text: &&str| text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
                Column::from_values(DataType::STRING, present(&capitals, keys).filter(is_plain))?
            }
        })
    }
}

/// The texts of the rows that are not NULL in `keys`.
fn present<'a>(texts: &'a Column, keys: &'a Column) -> impl Iterator<Item = &'a str> {
    texts.texts().iter().enumerate().filter(|(row, _)| !keys.is_null(*row)).map(|(_, text)| text)
}

/// A stored value equals, to the database, the parameter that it is read as.
fn is_comparable(dialect: Dialect, read: DataType, stored: &SqlColumn) -> bool {
    use Dialect::{Postgres, SqlServer};
    let is_exact = |data_type: DataType| data_type.is_integer() || matches!(data_type, DataType::Decimal { .. });
    let declared = stored.declared.to_ascii_lowercase();
    let says = |word: &str| declared.contains(word);
    match read {
        DataType::String { .. } if stored.data_type.is_string() => {
            let is_array = says("[") || declared.starts_with('_');
            !is_array && !says("long") && (says("char") || (dialect == Postgres && says("text")))
        }
        _ if is_exact(read) => is_exact(stored.data_type) && !says("float"),
        _ if read != stored.data_type => false,
        DataType::Date => true,
        DataType::Binary => says("bytea") || says("binary"),
        DataType::Uuid => matches!(dialect, Postgres | SqlServer),
        // SQL Server's `datetime` counts thirds of a hundredth of a second, which no parameter equals.
        DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz => {
            dialect == Postgres || (dialect == SqlServer && (says("datetime2") || says("datetimeoffset")))
        }
        _ => false,
    }
}

/// The column trimmed and in capitals by the rules of ASCII, and the rows that have anything but printable ASCII.
fn without_case(dialect: Dialect, column: &str) -> Option<(String, String)> {
    match dialect {
        // GLOB and length stop at a NUL.
        Dialect::Sqlite => Some((
            format!("upper(trim({column}))"),
            format!(
                "typeof({column}) NOT IN ('text', 'null') OR {column} GLOB '*[^ -~]*' \
                 OR length({column}) <> length(CAST({column} AS BLOB))"
            ),
        )),
        Dialect::Postgres => {
            let text = format!("CAST({column} AS text) COLLATE \"C\"");
            Some((format!("upper(btrim({text}))"), format!("{text} ~ '[^ -~]'")))
        }
        Dialect::SqlServer => {
            let text = format!("CAST({column} AS nvarchar(max)) COLLATE Latin1_General_BIN2");
            Some((format!("UPPER(LTRIM(RTRIM({text})))"), format!("{text} LIKE N'%[^ -~]%'")))
        }
        _ => None,
    }
}

/// SQLite stores any value in any column, and `007` reads as the integer 7. This finds the values that are not
/// stored as a parameter is. It sorts numbers before text and text before blobs, so an index can find most.
fn oddly_stored(read: DataType, column: &str) -> Option<String> {
    let is_whole = matches!(read, DataType::Decimal { precision: ..=18, scale: 0 }) || read.is_integer();
    // Unless it is told that they are rare, it scans the table.
    let rare = |test: &str| format!("likelihood({column} {test}, 0.000001)");
    Some(match read {
        _ if is_whole && read != DataType::UInt64 => rare(">= ''"),
        DataType::String { .. } => format!("{} OR {}", rare("< ''"), rare(">= x''")),
        DataType::Binary => rare("< x''"),
        DataType::Date => format!("date({column}) IS NOT {column}"),
        DataType::Timestamp | DataType::Timestamp7 => format!("datetime({column}) IS NOT {column}"),
        DataType::Uuid => format!("{column} >= x'' OR length({column}) <> 36 OR {column} GLOB '*[^0-9a-f-]*'"),
        _ => return None,
    })
}
