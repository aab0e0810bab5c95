//! What the server's catalog says of tables.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Table, TableName};
use tokio_postgres::types::Type;

use crate::link::Link;
use crate::types::{Described, describe};

/// Partitions are left out, since their rows are their parent's.
const LIST: &str = "
    SELECT n.nspname, c.relname, c.relkind IN ('v', 'm')
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
        AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
    ORDER BY 1, 2";

/// The exact match comes first.
const FIND: &str = r#"
    WITH found AS (
        SELECT c.*, CASE WHEN n.oid = pg_my_temp_schema() THEN 'pg_temp' ELSE n.nspname END AS schema
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND lower(c.relname COLLATE "default") = lower($1::name::text COLLATE "default")
    )
    SELECT oid, schema, relname, relkind IN ('v', 'm'), relname = $1::name AND schema = coalesce($2, schema) AS is_exact,
        relkind IN ('r', 'p') AND NOT relhasrules AND NOT row_security_active(oid) AND has_table_privilege(oid, 'INSERT')
            AND NOT current_setting('transaction_read_only')::bool,
        relhastriggers AND EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = found.oid AND tgtype & 7 = 6)
    FROM found
    WHERE CASE WHEN $2 IS NULL THEN pg_table_is_visible(oid) ELSE lower(schema COLLATE "default") = lower($2) END
        AND lower(current_database() COLLATE "default") = lower(coalesce($3, current_database()::text) COLLATE "default")
    ORDER BY is_exact DESC"#;

/// Each domain is followed down to its base type.
const COLUMNS: &str = "
    WITH RECURSIVE typed (number, type, modifier, required, has_default) AS (
        SELECT attnum, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> ''
        FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT number, typbasetype, typtypmod, required OR typnotnull, has_default OR typdefault IS NOT NULL
        FROM typed JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd'
    )
    SELECT attname, type, typtype = 'e', modifier, format_type(atttypid, atttypmod), NOT required, has_default,
        attgenerated <> '' OR attidentity = 'a',
        EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND contype = 'p' AND attnum = ANY (conkey))
    FROM typed JOIN pg_catalog.pg_type t ON t.oid = type AND typtype <> 'd'
        JOIN pg_catalog.pg_attribute ON attrelid = $1 AND attnum = number
    ORDER BY number";

pub struct Relation {
    pub name: TableName,
    pub is_view: bool,
    /// `COPY` may write to it, and does what `INSERT` would.
    pub takes_copy: bool,
    /// It has a trigger that runs before each statement that inserts.
    pub has_opening_trigger: bool,
    pub columns: Vec<Described>,
}

impl From<Relation> for Table {
    fn from(relation: Relation) -> Self {
        Self::new(relation.name, relation.is_view, relation.columns.into_iter().map(|found| found.column).collect())
    }
}

pub fn list(link: &Link) -> Result<Vec<Table>> {
    let rows = link.run(link.client.query_typed(LIST, &[]))?;
    let name = |row: &tokio_postgres::Row| Ok(TableName::from_parts([row.try_get::<_, &str>(0)?, row.try_get(1)?]));
    rows.iter().map(|row| name(row).and_then(|name| Ok(Table::new(name, row.try_get(2)?, Vec::new())))).collect()
}

pub fn find(link: &Link, name: &TableName) -> Result<Option<Relation>> {
    let database = match name.parts() {
        [database, _, _] => Some(database),
        [_, _, _, _, ..] => return Ok(None),
        _ => None,
    };
    let (table, schema) = (name.table(), name.schema());
    let parts = [(&table as _, Type::TEXT), (&schema as _, Type::TEXT), (&database as _, Type::TEXT)];
    let candidates = link.run(link.client.query_typed(FIND, &parts))?;
    let found = match &candidates[..] {
        [first, others @ ..] if others.is_empty() || first.try_get(4)? => first,
        _ => return Ok(None),
    };
    let oid: u32 = found.try_get(0)?;
    let mut columns = Vec::new();
    for row in link.run(link.client.query_typed(COLUMNS, &[(&oid, Type::OID)]))? {
        let mut described =
            describe(row.try_get(0)?, row.try_get(1)?, row.try_get(2)?, row.try_get(3)?, row.try_get(4)?);
        let column = &mut described.column;
        (column.nullable, column.has_default) = (row.try_get(5)?, row.try_get(6)?);
        (column.generated, column.key) = (row.try_get(7)?, row.try_get(8)?);
        columns.push(described);
    }
    Ok(Some(Relation {
        name: TableName::from_parts([found.try_get::<_, &str>(1)?, found.try_get(2)?]),
        is_view: found.try_get(3)?,
        takes_copy: found.try_get(5)?,
        has_opening_trigger: found.try_get(6)?,
        columns,
    }))
}
