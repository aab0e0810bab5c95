//! Tables and their columns.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Table, TableName};

use crate::link::Link;
use crate::types::{self, Affinity};

/// In the order in which SQLite looks for a name that has no schema.
const TABLES: &str = "SELECT t.schema, t.name, t.type = 'view', t.wr, t.strict, t.type = 'shadow' \
    FROM pragma_table_list AS t JOIN pragma_database_list AS d ON d.name = t.schema \
    ORDER BY t.schema <> 'temp', d.seq, t.name";
const COLUMNS: &str = "SELECT name, type, `notnull`, dflt_value IS NOT NULL, pk > 0, hidden > 1 \
    FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1 ORDER BY cid";

struct Entry {
    schema: String,
    name: String,
    is_view: bool,
    is_without_rowid: bool,
    is_strict: bool,
    /// It holds the data of a virtual table.
    is_shadow: bool,
}

fn entries(link: &Link) -> Result<Vec<Entry>> {
    link.rows(TABLES, [], |row| {
        let (schema, name, is_view, is_without_rowid, is_strict, is_shadow) = row.try_into()?;
        Ok(Entry { schema, name, is_view, is_without_rowid, is_strict, is_shadow })
    })
}

pub fn tables(link: &Link) -> Result<Vec<Table>> {
    let is_users = |entry: &Entry| entry.schema == "main" && !entry.is_shadow && !entry.name.starts_with("sqlite_");
    let table = |entry: Entry| Table::new(TableName::from_parts([entry.name]), entry.is_view, Vec::new());
    Ok(entries(link)?.into_iter().filter(is_users).map(table).collect())
}

fn find(link: &Link, name: &TableName) -> Result<Option<Entry>> {
    let mut entries = entries(link)?;
    let lower = name.table().to_lowercase();
    entries.retain(|entry| {
        let is_in_schema = name.schema().is_none_or(|schema| schema.eq_ignore_ascii_case(&entry.schema));
        name.parts().len() <= 2 && is_in_schema && entry.name.to_lowercase() == lower
    });
    // SQLite itself ignores the case of ASCII letters alone.
    let same = entries.iter().position(|entry| entry.name.eq_ignore_ascii_case(name.table()));
    Ok(same.or((entries.len() == 1).then_some(0)).map(|position| entries.swap_remove(position)))
}

pub fn table(link: &Link, name: &TableName) -> Result<Option<Table>> {
    let Some(entry) = find(link, name)? else { return Ok(None) };
    let mut columns = columns(link, Some(&entry.schema), &entry.name)?;
    let mut keys = columns.iter_mut().filter(|column| column.key);
    if let (Some(key), None) = (keys.next(), keys.next())
        && key.declared.eq_ignore_ascii_case("integer")
        && !entry.is_without_rowid
    {
        // It is the row's own number.
        (key.has_default, key.nullable) = (true, false);
    }
    let parts = name.schema().map(|_| entry.schema).into_iter().chain([entry.name]);
    Ok(Some(Table::new(TableName::from_parts(parts), entry.is_view, columns)))
}

/// Empty if there is no such table.
pub fn columns(link: &Link, schema: Option<&str>, table: &str) -> Result<Vec<SqlColumn>> {
    link.rows(COLUMNS, (table, schema), |row| {
        let mut column = types::column(row.get(0)?, row.get(1)?);
        column.nullable = !row.get::<_, bool>(2)?;
        (column.has_default, column.key, column.generated) = (row.get(3)?, row.get(4)?, row.get(5)?);
        Ok(column)
    })
}

pub fn affinity(link: &Link, table: &TableName, column: &SqlColumn) -> Result<Affinity> {
    let keeps_all =
        column.declared.eq_ignore_ascii_case("any") && find(link, table)?.is_some_and(|entry| entry.is_strict);
    Ok(if keeps_all { Affinity::None } else { Affinity::of(&column.declared) })
}
