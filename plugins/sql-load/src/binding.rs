//! Which input column feeds which column of the table, and whether it can.

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Table};

/// An input column, and the name that the package gives to its column in the table.
#[derive(Clone)]
pub struct Feed {
    pub input: InputColumn,
    pub input_name: String,
    pub column: String,
    /// The property that names it.
    pub property: &'static str,
}

impl Feed {
    /// Those of a list whose input columns exist. The others are reported.
    pub fn each(list: &ColumnList, property: &'static str, plan: &mut Plan) -> Vec<Self> {
        list.iter().filter_map(|(column, input)| Self::new(column, input, property, plan)).collect()
    }

    pub fn new(column: &str, input_name: &str, property: &'static str, plan: &mut Plan) -> Option<Self> {
        let read = plan.reads(input_name).map_err(|error| error.property([property]));
        let input = plan.check(read)?;
        let position = plan.input(0).position(input_name).ok()?;
        Some(Self { input, input_name: plan.fields()[position].name.clone(), column: column.into(), property })
    }

    pub fn field(&self) -> Field {
        Field::new(&self.column, self.input.data_type())
    }
}

/// A feed whose column the table has.
#[derive(Clone)]
pub struct Binding {
    pub feed: Feed,
    pub column: SqlColumn,
}

/// Finds the feeds' columns, and adds to `problems` those that are missing, fed twice or of a hopeless type.
pub fn bind(feeds: &[Feed], table: &Table, problems: &mut Vec<Error>) -> Vec<Binding> {
    let mut bindings: Vec<Binding> = Vec::new();
    for feed in feeds {
        let column = match table.column(&feed.column) {
            Ok(column) => column,
            Err(error) => {
                problems.push(error.property([feed.property]));
                continue;
            }
        };
        let (name, from) = (&column.name, feed.input.data_type());
        if bindings.iter().any(|other| other.column.name == *name) {
            problems.push(named_twice(name).property([feed.property]));
        } else if !column.loose && !can_convert(from, column.data_type) {
            let message = format!(
                "`{}` is {from}, which never converts to the {} of `{}`.`{name}`",
                feed.input_name, column.declared, table.name
            );
            let error = Error::new("column.type", message).column(&feed.input_name).property([feed.property]);
            problems.push(error.help("compute a value of the table's type first, in a derived-column"));
        }
        bindings.push(Binding { feed: feed.clone(), column: column.clone() });
    }
    bindings
}

/// For a table that has changed since validation, which reports all the problems.
pub fn first_problem(mut problems: Vec<Error>) -> Error {
    problems.swap_remove(0)
}

/// Adds a row's key to an error. The keys are the first columns of `rows`.
pub fn blame_key(error: Error, keys: &[Binding], rows: &Buffer, row: usize) -> Error {
    let values: Vec<_> = rows.columns()[..keys.len()].iter().map(|column| column.value(row).to_string()).collect();
    error.column(&keys[0].feed.input_name).value(values.join(", "))
}

pub fn named_twice(column: &str) -> Error {
    Error::new("column.clash", format!("the table's column `{column}` is named twice"))
        .column(column)
        .help("name each column once")
}

pub fn generated(table: &Table, column: &SqlColumn) -> Error {
    let message = format!("the database generates `{}`.`{}`, so it takes no value", table.name, column.name);
    Error::new("sql.generated_column", message).column(&column.name)
}

/// An error for each column that an insert must give a value and that `is_written` denies.
pub fn unfed(table: &Table, is_written: impl Fn(&str) -> bool) -> impl Iterator<Item = Error> {
    let is_needed = |column: &&SqlColumn| !column.nullable && !column.has_default && !column.generated;
    table.columns.iter().filter(is_needed).filter(move |column| !is_written(&column.name)).map(|column| {
        let message =
            format!("`{}`.`{}` is NOT NULL and has no default, and nothing feeds it", table.name, column.name);
        Error::new("sql.unfed_column", message).column(&column.name).help("feed it, or give it a default in the table")
    })
}

pub fn can_convert(from: DataType, to: DataType) -> bool {
    use DataType::*;
    let is_number = |of: DataType| of.is_integer() || matches!(of, Bool | Float32 | Float64 | Decimal { .. });
    let has_day = |of| matches!(of, Date | Timestamp | Timestamp7 | TimestampTz);
    from == to
        || from.is_string()
        || to.is_string()
        || is_number(from) && is_number(to)
        || has_day(from) && has_day(to)
        || matches!((from, to), (Uuid, Binary) | (Binary, Uuid))
}

/// A buffer's values in the table's types, and which of its rows are still to be written.
pub struct Fitted {
    columns: Vec<Column>,
    kept: Bitmap,
}

impl Fitted {
    /// Rejects the rows with a value that does not fit, and keeps those whose errors the package ignores.
    pub fn new(bindings: &[Binding], rows: &mut Rows) -> Self {
        let mut kept = Bitmap::filled(rows.count(), true);
        let mut fit = |Binding { feed, column }: &Binding| {
            let (values, misfits) = column.fit(rows.column(feed.input));
            for (row, misfit) in misfits {
                let row = row as usize;
                let error = Error::from(misfit).column(&feed.input_name).value(rows.column(feed.input).value(row));
                if !rows.ignores(&error) {
                    kept.set(row, false);
                }
                rows.reject(row, error);
            }
            values
        };
        let columns = bindings.iter().map(&mut fit).collect();
        Self { columns, kept }
    }

    /// Leaves out the rows that have NULL in a column, and gives them.
    pub fn remove_nulls(&mut self, column: usize) -> Vec<u32> {
        let Some(valid) = self.columns[column].validity() else { return Vec::new() };
        let nulls = self.kept.and_not(valid).ones();
        self.kept = self.kept.and(valid);
        nulls
    }

    /// The rows to write, and where each is in the input's buffer.
    pub fn finish(self) -> (Buffer, Vec<u32>) {
        let (all, origins) = (Buffer::new(self.kept.len(), self.columns), self.kept.ones());
        (if origins.len() == all.rows() { all } else { all.take(&origins) }, origins)
    }
}
