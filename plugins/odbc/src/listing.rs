//! Lists tables, and finds the one that a name means.

use penstock_sdk::Result;
use penstock_sdk::sql::{Dialect, Table, TableName};

use crate::ffi::Catalog;
use crate::server::{Row, Server};

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub schema: Option<String>,
    pub name: String,
    pub is_view: bool,
    /// Its name alone reaches it.
    is_visible: bool,
    is_users: bool,
}

const POSTGRES: &str = "SELECT n.nspname, c.relname, (c.relkind IN ('v', 'm'))::int, pg_table_is_visible(c.oid)::int, \
    (n.nspname !~ '^(pg_|information_schema$)' AND NOT c.relispartition)::int \
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')";

const MYSQL: &str = "SELECT table_schema, table_name, table_type LIKE '%VIEW', table_schema <=> DATABASE(), \
    table_schema <=> DATABASE() FROM information_schema.tables WHERE TRUE";

/// `database` is empty, or a quoted name and a dot.
fn sql_server(database: &str) -> String {
    format!(
        "SELECT s.name, o.name, CASE o.type WHEN 'V' THEN 1 ELSE 0 END, \
         CASE o.object_id WHEN OBJECT_ID(QUOTENAME(o.name)) THEN 1 ELSE 0 END, \
         CASE WHEN o.is_ms_shipped = 0 AND o.type <> 'SN' THEN 1 ELSE 0 END \
         FROM {database}sys.objects o JOIN {database}sys.schemas s ON s.schema_id = o.schema_id \
         WHERE o.type IN ('U', 'V', 'SN')"
    )
}

pub fn text(row: &Row, column: usize) -> Option<&str> {
    row.get(column)?.as_deref().filter(|text| !text.is_empty())
}

pub fn flag(row: &Row, column: usize) -> bool {
    text(row, column) == Some("1")
}

/// The database of a name in three parts, as it goes before SQL Server's `sys`.
pub fn database_of(name: &TableName) -> String {
    name.parts().iter().rev().nth(2).map_or(String::new(), |database| Dialect::SqlServer.quote(database) + ".")
}

/// All of them, or at least those whose names are like this one.
fn list(server: &Server, like: Option<&TableName>) -> Result<Vec<Listed>> {
    let (all, column) = match server.dialect {
        Dialect::Postgres => (POSTGRES.into(), "c.relname"),
        Dialect::MySql => (MYSQL.into(), "table_name"),
        Dialect::SqlServer => (sql_server(&like.map(database_of).unwrap_or_default()), "o.name"),
        _ => return list_by_driver(server),
    };
    let rows = match like {
        Some(name) => {
            server.rows(&format!("{all} AND ({column} = ? OR LOWER({column}) = LOWER(?))"), &[name.table(); 2])?
        }
        None => server.rows(&format!("{all} ORDER BY 1, 2"), &[])?,
    };
    let listed = |row: &Row| {
        let (schema, name) = (text(row, 0).map(Into::into), text(row, 1)?.into());
        Some(Listed { schema, name, is_view: flag(row, 2), is_visible: flag(row, 3), is_users: flag(row, 4) })
    };
    Ok(rows.iter().filter_map(listed).collect())
}

fn list_by_driver(server: &Server) -> Result<Vec<Listed>> {
    let current = match server.dialect {
        Dialect::Oracle => server.value("SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL", &[])?,
        Dialect::Db2 => server.value("SELECT CURRENT SCHEMA FROM SYSIBM.SYSDUMMY1", &[])?,
        _ => None,
    };
    let listed = |row: &Row| {
        let (schema, name) = (text(row, 1).map(str::trim_end), text(row, 2)?.into());
        let is_visible = current.as_deref().is_none_or(|current| schema == Some(current.trim_end()));
        let is_users = !schema.is_some_and(|schema| schema.starts_with("SYS")) || is_visible;
        Some(Listed {
            schema: schema.map(Into::into),
            name,
            is_view: text(row, 3) == Some("VIEW"),
            is_visible,
            is_users,
        })
    };
    Ok(server.ask(&Catalog::Tables)?.iter().filter_map(listed).collect())
}

impl Listed {
    pub fn full_name(&self) -> TableName {
        TableName::from_parts(self.schema.iter().chain([&self.name]))
    }
}

pub fn tables(server: &Server) -> Result<Vec<Table>> {
    let users = list(server, None)?.into_iter().filter(|listed| listed.is_users);
    Ok(users.map(|listed| Table::new(listed.full_name(), listed.is_view, Vec::new())).collect())
}

pub fn find(server: &Server, name: &TableName) -> Result<Option<Listed>> {
    Ok(choose(list(server, Some(name))?, name))
}

/// The one that has exactly this name, or else is the only one to differ in case.
fn choose(tables: Vec<Listed>, name: &TableName) -> Option<Listed> {
    let only = |same: fn(&str, &str) -> bool| {
        let in_place = |listed: &Listed| match (name.schema(), listed.schema.as_deref()) {
            (Some("pg_temp"), Some(schema)) => schema.starts_with("pg_temp_") && listed.is_visible,
            (Some(wanted), schema) => schema.is_some_and(|schema| same(wanted, schema)),
            (None, _) => listed.is_visible,
        };
        let mut found = tables.iter().filter(|listed| same(name.table(), &listed.name) && in_place(listed));
        found.next().filter(|_| found.next().is_none()).cloned()
    };
    only(|one, other| one == other).or_else(|| only(|one, other| one.to_lowercase() == other.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_matters_only_where_it_tells_tables_apart() {
        let listed = |(schema, name): (&str, &str)| Listed {
            schema: Some(schema.into()),
            name: name.into(),
            is_view: false,
            is_visible: schema == "dbo",
            is_users: true,
        };
        let tables =
            [("dbo", "Sales"), ("dbo", "SALES"), ("dbo", "Items"), ("old", "Items"), ("old", "Gone")].map(listed);
        let chosen = |name: &str| {
            let chosen = choose(tables.to_vec(), &name.to_owned().try_into().unwrap());
            chosen.map_or(String::new(), |listed| listed.full_name().to_string())
        };
        assert_eq!(
            ["SALES", "sales", "items", "OLD.items", "Gone"].map(chosen),
            ["dbo.SALES", "", "dbo.Items", "old.Items", ""]
        );
    }
}
