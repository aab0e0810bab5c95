//! Describes a table. Its types are those of a query for no rows, so that they are the ones that a source gets.

use penstock_sdk::Result;
use penstock_sdk::sql::{self, Dialect, SqlColumn, Table, TableName};

use crate::exactness::Limit;
use crate::ffi::Catalog;
use crate::listing::{self, Listed, database_of, flag, text};
use crate::reader::readings;
use crate::server::{Row, Server};

pub struct Description {
    pub table: Table,
    /// By the column's name.
    pub limits: Vec<(String, Limit)>,
}

// Each of these gives a column's name, whether it is nullable, has a default, is generated and is in the key, and
// then its code page or the name of its type.

const POSTGRES: &str = "SELECT attname, (NOT attnotnull)::int, (atthasdef OR attidentity <> '')::int, \
    (attidentity = 'a' OR attgenerated <> '')::int, \
    (EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey[0:indnkeyatts - 1])))::int, \
    format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0";

const MYSQL: &str = "SELECT column_name, is_nullable = 'YES', \
    COALESCE(column_default, 'NULL') <> 'NULL' OR extra LIKE '%auto_increment%' OR extra LIKE '% GENERATED%', \
    extra LIKE '% GENERATED%', column_key = 'PRI', column_type \
    FROM information_schema.columns WHERE table_schema = ? AND table_name = ?";

/// Type 189 is `rowversion`.
fn sql_server(database: &str) -> String {
    format!(
        "SELECT c.name, c.is_nullable, CASE WHEN c.default_object_id <> 0 THEN 1 ELSE g.generated END, g.generated, \
         (SELECT COUNT(*) FROM {database}sys.indexes i JOIN {database}sys.index_columns k \
         ON k.object_id = i.object_id AND k.index_id = i.index_id \
         WHERE i.object_id = c.object_id AND i.is_primary_key = 1 AND k.column_id = c.column_id), \
         CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int) \
         FROM {database}sys.columns c CROSS APPLY (SELECT CASE WHEN c.is_identity = 1 OR c.is_computed = 1 \
         OR c.system_type_id = 189 OR c.generated_always_type <> 0 THEN 1 ELSE 0 END) g (generated) \
         WHERE c.object_id = OBJECT_ID(?)"
    )
}

pub fn describe(server: &Server, name: &TableName) -> Result<Option<Description>> {
    let dialect = server.dialect;
    let is_temporary = dialect == Dialect::SqlServer && name.table().starts_with('#');
    let is_linked = dialect == Dialect::SqlServer && name.parts().len() > 3;
    let listed = if is_temporary || is_linked { None } else { listing::find(server, name)? };
    let name = match &listed {
        Some(listed) => {
            let database = &name.parts()[..name.parts().len().saturating_sub(2)];
            TableName::from_parts(database.iter().chain(listed.full_name().parts()))
        }
        // There a query that fails would end the transaction, and the list has every table.
        None if dialect == Dialect::Postgres => return Ok(None),
        // Temporary tables and synonyms are not always listed.
        None => name.clone(),
    };
    let mut columns = match probe(server, &name) {
        Err(error) if listed.is_none() && (error.code() == sql::NOT_FOUND || is_unsure(dialect, error.code())) => {
            return Ok(None);
        }
        columns => columns?,
    };
    let facts = match (dialect, &listed) {
        (Dialect::SqlServer, _) if is_temporary => {
            server.rows(&sql_server("tempdb."), &[&format!("tempdb..{}", dialect.quote(name.table()))])?
        }
        (_, None) => Vec::new(),
        (Dialect::SqlServer, _) => server.rows(&sql_server(&database_of(&name)), &[&dialect.quote_table(&name)])?,
        (Dialect::Postgres, _) => server.rows(POSTGRES, &[&dialect.quote_table(&name)])?,
        (Dialect::MySql, _) => server.rows(MYSQL, &[name.schema().unwrap_or_default(), name.table()])?,
        (_, Some(listed)) => facts_by_driver(server, listed)?,
    };
    let mut limits = Vec::new();
    for column in &mut columns {
        let facts = facts.iter().find(|row| text(row, 0) == Some(&column.name));
        if let Some(row) = facts {
            (column.nullable, column.generated, column.key) = (flag(row, 1), flag(row, 3), flag(row, 4));
            column.has_default |= flag(row, 2);
        }
        let last = facts.and_then(|row| text(row, 5));
        if let Some(declared) = last.filter(|_| dialect != Dialect::SqlServer) {
            column.declared = declared.into();
        }
        let limit = Limit::of(column, last.and_then(|page| page.parse().ok()), dialect);
        limits.extend(limit.map(|limit| (column.name.clone(), limit)));
    }
    let table = Table::new(name, listed.is_some_and(|listed| listed.is_view), columns);
    Ok(Some(Description { table, limits }))
}

/// Not every driver has a state for a table that does not exist.
fn is_unsure(dialect: Dialect, code: &str) -> bool {
    matches!(dialect, Dialect::Standard | Dialect::Sqlite) && code == sql::FAILED
}

fn probe(server: &Server, name: &TableName) -> Result<Vec<SqlColumn>> {
    let mut command = server.command()?;
    command.execute_directly(&format!("SELECT * FROM {} WHERE 1 = 0", server.dialect.quote_table(name)))?;
    let mut columns: Vec<SqlColumn> =
        readings(&command, server.dialect)?.into_iter().map(|reading| reading.column).collect();
    // psqlODBC would ask the catalog.
    if server.dialect != Dialect::Postgres {
        columns.iter_mut().enumerate().for_each(|(index, column)| column.has_default = command.is_numbered(index));
    }
    Ok(columns)
}

fn facts_by_driver(server: &Server, Listed { schema, name, .. }: &Listed) -> Result<Vec<Row>> {
    let keys = server.ask(&Catalog::PrimaryKey(schema.as_deref(), name))?;
    // The names are patterns, in which `_` is any character.
    let is_its = |row: &&Row| text(row, 1).map(str::trim_end) == schema.as_deref() && text(row, 2) == Some(name);
    let facts = |row: &Row| {
        let has_default = text(row, 12).is_some_and(|default| !default.trim().eq_ignore_ascii_case("null"));
        let is_key = keys.iter().any(|key| text(key, 3) == text(row, 3));
        let flags =
            [text(row, 10) != Some("0"), has_default, false, is_key].map(|flag| Some(u8::from(flag).to_string()));
        [text(row, 3).map(Into::into)].into_iter().chain(flags).collect()
    };
    Ok(server.ask(&Catalog::Columns(schema.as_deref(), name))?.iter().filter(is_its).map(facts).collect())
}
