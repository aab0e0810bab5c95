//! The query that filters and sorts the rows of another.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, SqlColumn, Statement};

use crate::property::{invalid, names, position};
use crate::selection::Bound;

pub struct SortKey {
    pub column: String,
    descends: bool,
}

impl SortKey {
    pub fn parse(key: &str) -> Self {
        let (column, descends) = match key.trim().rsplit_once(' ') {
            Some((column, way)) if way.eq_ignore_ascii_case("desc") => (column, true),
            Some((column, way)) if way.eq_ignore_ascii_case("asc") => (column, false),
            _ => (key, false),
        };
        Self { column: column.trim().into(), descends }
    }
}

/// Keeps the rows past a watermark.
pub struct Filter<'a> {
    pub column: &'a str,
    /// None in a first run that reads all.
    pub after: Option<&'a Column>,
    pub is_inclusive: bool,
    /// The rows must come in the order of this column.
    pub sorts: bool,
}

pub struct Outer<'a> {
    pub dialect: Dialect,
    /// Those of the inner query.
    pub columns: &'a [SqlColumn],
    pub filter: Option<Filter<'a>>,
    pub order_by: &'a [SortKey],
}

impl Outer<'_> {
    pub fn around(&self, Bound { statement: inner, mut values }: Bound) -> Result<Bound> {
        // Oracle takes no AS here.
        let mut statement = Statement::new(inner.effect(), "SELECT * FROM (").append(&inner).text(") penstock_rows");
        let mut keys = Vec::new();
        if let Some(filter) = &self.filter {
            let column = self.column(filter.column).map_err(|error| error.property(["watermark", "column"]))?;
            if column.declared.to_ascii_lowercase().starts_with("decimal_text") {
                let message =
                    format!("`{}` is decimal_text, which SQL compares as text: 10 comes before 9", column.name);
                let error = invalid(message).help("select it through a cast, as in `cast(id as integer) as id`");
                return Err(error.property(["watermark", "column"]));
            }
            if let Some(after) = filter.after {
                statement = self.past(statement, column, after.data_type(), filter.is_inclusive);
                values.resize(statement.parameters(), after.clone());
            }
            keys.extend(filter.sorts.then_some((column, false)));
        }
        for (index, key) in self.order_by.iter().enumerate() {
            let column = self.column(&key.column).map_err(|error| error.property(["order_by", &index.to_string()]))?;
            // SQL Server refuses a column that is sorted by twice.
            if keys.iter().all(|(earlier, _)| earlier.name != column.name) {
                keys.push((column, key.descends));
            }
        }
        for (index, (column, descends)) in keys.into_iter().enumerate() {
            let (before, way) = (if index == 0 { " ORDER BY" } else { "," }, if descends { " DESC" } else { "" });
            statement = statement.text(&format!("{before} {}{way}", self.dialect.quote(&column.name)));
        }
        Ok(Bound { statement, values })
    }

    fn column(&self, name: &str) -> Result<&SqlColumn> {
        position(name, names(self.columns)).map(|position| &self.columns[position])
    }

    /// Rows without a value are read too, to be rejected: no run would ever see them otherwise.
    fn past(&self, statement: Statement, column: &SqlColumn, data_type: DataType, is_inclusive: bool) -> Statement {
        let (name, past) = (self.dialect.quote(&column.name), if is_inclusive { ">=" } else { ">" });
        let is_moment = matches!(data_type, DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz);
        let statement = match self.dialect {
            // Compared as a datetime2, a datetime of .003 is .0033333, and so past itself.
            Dialect::SqlServer if column.declared.eq_ignore_ascii_case("datetime") => {
                statement.text(&format!(" WHERE {name} {past} CAST(")).parameter().text(" AS datetime)")
            }
            Dialect::Sqlite if is_moment => past_as_a_moment(statement.text(" WHERE "), &name, past),
            _ => statement.text(&format!(" WHERE {name} {past} ")).parameter(),
        };
        if column.nullable { statement.text(&format!(" OR {name} IS NULL")) } else { statement }
    }
}

/// SQLite would compare text, which may have a `T` or any offset. The first test lets an index serve. A spelling that
/// SQLite does not know is compared as text.
fn past_as_a_moment(statement: Statement, name: &str, past: &str) -> Statement {
    const VALUE: &str = "\0";
    let moment = format!(
        "(strftime('%s', {VALUE}) + 0, CASE substr({VALUE}, 20, 1) WHEN '.' THEN CAST(substr({VALUE}, 20) AS real) ELSE 0 END)"
    );
    let own = moment.replace(VALUE, name);
    let test = format!("{name} >= date({VALUE}, '-2 days') AND coalesce({own} {past} {moment}, {name} {past} {VALUE})");
    let mut pieces = test.split(VALUE);
    let first = pieces.next().unwrap_or_default();
    pieces.fold(statement.text(first), |statement, piece| statement.parameter().text(piece))
}
