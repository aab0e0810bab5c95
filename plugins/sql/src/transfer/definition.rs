//! The types that a table's columns are read in, and its `CREATE TABLE` in another database.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Dialect, Effect, Query, SqlColumn, Statement, Table, TableName};

pub struct Definition {
    pub table: Table,
    /// For each column, a type that holds all of its values.
    pub read_as: Vec<Field>,
}

impl Definition {
    pub fn of(host: &Host, database: &Database, table: &Table) -> Result<Self> {
        let (mut table, mut read_as) = (table.clone(), Vec::new());
        for column in &mut table.columns {
            let data_type = match column.data_type {
                data_type if !column.loose => data_type,
                _ if database.dialect()? == Dialect::Sqlite => {
                    column.data_type = held_in_sqlite(host, database, &table.name, column)?;
                    column.data_type
                }
                DataType::Binary => DataType::Binary,
                _ => DataType::STRING,
            };
            read_as.push(Field::new(&column.name, data_type));
        }
        Ok(Self { table, read_as })
    }

    pub fn create(&self, name: &TableName, from: Dialect, to: Dialect) -> Statement {
        let column = |column: &SqlColumn| {
            let nulls = match to {
                _ if column.key || !column.nullable => " NOT NULL",
                Dialect::SqlServer => " NULL",
                _ => "",
            };
            format!("{} {}{nulls}", to.quote(&column.name), type_name(column, from, to))
        };
        let key = to.quote_list(self.table.columns.iter().filter(|column| column.key).map(|column| &column.name));
        let key = (!key.is_empty()).then(|| format!("PRIMARY KEY ({key})"));
        let parts: Vec<String> = self.table.columns.iter().map(column).chain(key).collect();
        Statement::new(Effect::Writes, format!("CREATE TABLE {} ({})", to.quote_table(name), parts.join(", ")))
    }
}

fn type_name(column: &SqlColumn, from: Dialect, to: Dialect) -> String {
    let says_more = match to {
        Dialect::Sqlite => true,
        Dialect::Postgres => column.loose || column.data_type == DataType::STRING,
        _ => false,
    };
    match (column.data_type, to) {
        _ if from == to && says_more && is_plain_type(&column.declared) => column.declared.clone(),
        (data_type, Dialect::Sqlite | Dialect::Postgres) => to.type_name(data_type),
        // Elsewhere, an index needs text of a bounded length.
        (DataType::STRING, _) if column.key => to.type_name(DataType::String { max_chars: Some(200) }),
        (data_type, _) => to.type_name(data_type),
    }
}

/// Words, with figures in one pair of brackets. SQLite lets a type be any text, which must not become SQL.
fn is_plain_type(declared: &str) -> bool {
    let declared = declared.trim_end_matches("[]");
    let words = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || " _.".contains(c));
    let Some((before, rest)) = declared.split_once('(') else { return words(declared) };
    rest.split_once(')').is_some_and(|(figures, after)| {
        words(before) && figures.chars().all(|c| c.is_ascii_digit() || ", ".contains(c)) && words(after)
    })
}

/// Where the declared type says nothing, the values do.
fn held_in_sqlite(host: &Host, database: &Database, table: &TableName, column: &SqlColumn) -> Result<DataType> {
    let (name, quoted) = (Dialect::Sqlite.quote(&column.name), Dialect::Sqlite.quote_table(table));
    let select = format!("SELECT DISTINCT typeof({name}) AS kind FROM {quoted} WHERE {name} IS NOT NULL ORDER BY 1");
    let query = Query::new(Statement::new(Effect::Reads, select)).columns(&[Field::new("kind", DataType::STRING)]);
    let kinds = database.query(&query)?.fetch_all()?;
    let kinds: Vec<&str> = kinds.columns().iter().flat_map(|kinds| kinds.texts().iter()).collect();
    Ok(match kinds[..] {
        [] => column.data_type,
        ["integer"] => DataType::Int64,
        ["real"] | ["integer", "real"] => DataType::Float64,
        ["blob"] => DataType::Binary,
        ["text"] => DataType::STRING,
        _ => {
            let kinds = kinds.join(" and ");
            host.warn(format!("`{}` of `{table}` holds {kinds} values, which are all copied as text", column.name));
            DataType::STRING
        }
    })
}
