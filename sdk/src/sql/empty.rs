//! Removing every row of one table, and of no other.

use penstock_columns::{Column, DataType, Field};

use super::{CONNECTION, Database, Dialect, Effect, Query, Statement, Table, TableName};
use crate::{Error, Result};

impl Database {
    /// Removes the table's rows as part of the transaction. It fails if a foreign key would then change another table's.
    pub fn empty_table(&self, table: &Table) -> Result<()> {
        let dialect = self.dialect()?;
        let name = dialect.quote_table(&table.name);
        let run = |text: String| self.run(&Statement::new(Effect::Writes, text)).map(drop);
        let truncated = match dialect {
            _ if table.is_view => None,
            // TRUNCATE would wait for every reader, and one may be this flow's own source.
            Dialect::Postgres => Some(
                run(format!("LOCK TABLE {name} IN ACCESS EXCLUSIVE MODE NOWAIT"))
                    .and_then(|()| run(format!("TRUNCATE TABLE {name}"))),
            ),
            Dialect::SqlServer => Some(run(format!("TRUNCATE TABLE {name}"))),
            // There TRUNCATE commits, if there is one.
            _ => None,
        };
        match truncated {
            Some(Ok(())) => Ok(()),
            Some(Err(error)) if error.code() == CONNECTION => Err(error),
            // A foreign key, a reader or a missing right may bar TRUNCATE and still allow this.
            _ => self.refuse_cascade(dialect, &table.name).and_then(|()| run(format!("DELETE FROM {name}"))),
        }
    }

    fn refuse_cascade(&self, dialect: Dialect, table: &TableName) -> Result<()> {
        let Some((followers, name)) = followers_of(dialect, table) else { return Ok(()) };
        let fields = ["schema", "table", "column"].map(|name| Field::new(name, DataType::STRING));
        let query = Query::new(followers).parameters(vec![Column::from_values(DataType::STRING, [&name])?]);
        let found = self.query(&query.columns(&fields))?.fetch_all()?;
        for row in 0..found.rows() {
            let [schema, name, column] = [0, 1, 2].map(|part| found.columns()[part].value(row).to_string());
            let other = TableName::from_parts([schema, name]);
            let text = format!(
                "SELECT 1 AS one FROM {} WHERE {} IS NOT NULL",
                dialect.quote_table(&other),
                dialect.quote(&column)
            );
            let text = if dialect == Dialect::SqlServer { text.replacen("1", "TOP 1 1", 1) } else { text + " LIMIT 1" };
            if self.query(&Query::new(Statement::new(Effect::Reads, text)))?.fetch_all()?.rows() > 0 {
                let message =
                    format!("emptying `{table}` would change the rows of `{other}` too, through a foreign key");
                return Err(Error::new("sql.cascade", message).help("empty that table first, or upsert instead"));
            }
        }
        Ok(())
    }
}

/// A query for the schema, name and a key column of each other table whose rows follow a delete, with its one parameter.
fn followers_of(dialect: Dialect, table: &TableName) -> Option<(Statement, String)> {
    let (before, name, after) = match dialect {
        Dialect::Postgres => (
            "SELECT n.nspname::text AS \"schema\", c.relname::text AS \"table\", a.attname::text AS \"column\" \
             FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[1] \
             JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace \
             WHERE k.confdeltype IN ('c', 'n', 'd') AND k.conrelid <> k.confrelid AND k.confrelid = CAST(CAST(",
            dialect.quote_table(table),
            " AS text) AS regclass)",
        ),
        Dialect::SqlServer => (
            "SELECT OBJECT_SCHEMA_NAME(k.parent_object_id) AS [schema], OBJECT_NAME(k.parent_object_id) AS [table], \
             COL_NAME(c.parent_object_id, c.parent_column_id) AS [column] FROM sys.foreign_keys k \
             JOIN sys.foreign_key_columns c ON c.constraint_object_id = k.object_id AND c.constraint_column_id = 1 \
             WHERE k.delete_referential_action <> 0 AND k.is_disabled = 0 \
             AND k.parent_object_id <> k.referenced_object_id AND k.referenced_object_id = OBJECT_ID(",
            dialect.quote_table(table),
            ")",
        ),
        Dialect::Sqlite => (
            "SELECT t.schema AS \"schema\", t.name AS \"table\", k.\"from\" AS \"column\" \
             FROM pragma_table_list t, pragma_foreign_key_list(t.name, t.schema) k \
             WHERE t.type = 'table' AND k.seq = 0 AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT') \
             AND t.name <> k.\"table\" COLLATE NOCASE AND lower(t.schema || '.' || k.\"table\") = lower(",
            format!("{}.{}", table.schema().unwrap_or("main"), table.table()),
            ")",
        ),
        _ => return None,
    };
    Some((Statement::new(Effect::Reads, before).parameter().text(after), name))
}
