//! The `transfer-tables` task.

mod choice;
mod definition;
mod stream;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Effect, Query, Statement, TableName};

use self::choice::{Choice, Pair};
use self::definition::Definition;
use self::stream::Stream;
use crate::execute::next_rows;
use crate::property::invalid;

#[properties]
pub struct Properties {
    /// The connection to read.
    from: ConnectionName,
    /// The connection to write.
    to: ConnectionName,
    /// Names, or patterns such as `dim_*` and `sales.*`. By default, all tables.
    tables: Option<Vec<TableName>>,
    /// Names or patterns to leave out.
    #[serde(default)]
    exclude: Vec<TableName>,
    /// The schema to put them in, which must exist.
    schema: Option<String>,
    /// What to do with a table that is there already. By default `fail`, or `fill` when only data is copied.
    if_exists: Option<IfExists>,
    #[serde(default)]
    copy: Parts,
}

#[properties]
#[derive(Clone, Copy, PartialEq)]
enum IfExists {
    Fail,
    /// Uses it if it has no rows, and otherwise fails.
    Fill,
    /// Adds to its rows.
    Append,
    /// Deletes its rows first.
    Truncate,
    /// Drops it and creates it anew.
    Replace,
}

/// What to copy of each table.
#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Parts {
    #[default]
    All,
    /// Creates the tables, and leaves them empty.
    Definition,
    /// Copies the rows into tables that exist.
    Data,
}

pub struct TransferTables {
    from: Database,
    to: Database,
    pairs: Vec<Pair>,
    if_exists: IfExists,
    parts: Parts,
}

impl Task for TransferTables {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("transfer-tables", "Copies tables and their rows from one database to another")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { from, to, tables, exclude, schema, if_exists, copy: parts } = properties;
        let from = plan.host().database(&from).map_err(|error| error.property(["from"]))?;
        let to = plan.host().database(&to).map_err(|error| error.property(["to"]))?;
        plan.writes_to(&to);
        let if_exists = match (if_exists, parts) {
            (Some(IfExists::Fail | IfExists::Replace), Parts::Data) => {
                let error = invalid("`copy: data` needs the tables to exist and to stay");
                return Err(error.help("use `fill`, `append` or `truncate`").property(["if_exists"]));
            }
            (None, Parts::Data) => IfExists::Fill,
            (written, _) => written.unwrap_or(IfExists::Fail),
        };
        let pairs = Choice { tables, exclude, schema }.pairs(&from, &to)?;
        Ok(Self { from, to, pairs, if_exists, parts })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let existing = self.pairs.iter().map(|pair| self.existing(pair)).collect::<Result<Vec<_>>>()?;
        let define = |pair: &Pair| Definition::of(host, &self.from, &pair.source);
        let definitions = self.pairs.iter().map(define).collect::<Result<Vec<_>>>()?;
        self.clear(&existing)?;
        let mut streams = Vec::new();
        for ((pair, existing), definition) in self.pairs.iter().zip(existing).zip(definitions) {
            let kept = existing.filter(|_| self.if_exists != IfExists::Replace);
            if kept.is_none() {
                let create = definition.create(&pair.target, self.from.dialect()?, self.to.dialect()?);
                self.to.run(&create).map_err(|error| error.context(format!("cannot create `{}`", pair.target)))?;
            }
            if self.parts != Parts::Definition {
                let target = self.to.table(kept.as_ref().unwrap_or(&pair.target))?;
                streams.push(Stream::new(host, (&self.from, definition), (&self.to, target))?);
            }
        }
        stream::copy_all(host, streams)
    }
}

fn has_rows(database: &Database, table: &TableName) -> Result<bool> {
    let dialect = database.dialect()?;
    let select = match (dialect, dialect.quote_table(table)) {
        (Dialect::Sqlite | Dialect::Postgres | Dialect::MySql, name) => {
            format!("SELECT 1 FROM {name} LIMIT 1")
        }
        (Dialect::SqlServer, name) => format!("SELECT TOP 1 1 FROM {name}"),
        (_, name) => format!("SELECT 1 FROM {name}"),
    };
    let query = Query::new(Statement::new(Effect::Reads, select)).buffers(1, usize::MAX);
    Ok(next_rows(&mut database.query(&query)?)?.is_some())
}

fn is_itself(pair: &Pair) -> Error {
    invalid(format!("`{}` would be copied onto itself", pair.source.name)).help("give another `to` or `schema`")
}

impl TransferTables {
    /// The target's name as its database spells it, if it exists and may.
    fn existing(&self, pair: &Pair) -> Result<Option<TableName>> {
        let Some(target) = self.to.find_table(&pair.target)? else {
            return if self.parts == Parts::Data { self.to.table(&pair.target).map(|_| None) } else { Ok(None) };
        };
        let problem = match self.if_exists {
            _ if self.from.name() == self.to.name() && target.name == pair.source.name => return Err(is_itself(pair)),
            IfExists::Fail => "exists already",
            IfExists::Fill if has_rows(&self.to, &target.name)? => "has rows already",
            _ => return Ok(Some(target.name)),
        };
        let message = format!("the table `{}` of `{}` {problem}", target.name, self.to.name());
        Err(Error::new("sql.exists", message).help("set `if_exists` to append, truncate or replace"))
    }

    fn clear(&self, existing: &[Option<TableName>]) -> Result<()> {
        // Unlike TRUNCATE, DELETE can be undone everywhere, and works on a table that others refer to.
        let (verb, doing) = match self.if_exists {
            IfExists::Truncate => ("DELETE FROM ", "empty"),
            IfExists::Replace => ("DROP TABLE ", "drop"),
            _ => return Ok(()),
        };
        let mut with_rows = Vec::new();
        for (pair, _) in self.pairs.iter().zip(existing).filter(|(_, target)| target.is_some()) {
            with_rows.extend(has_rows(&self.from, &pair.source.name)?.then_some(pair));
        }
        // A table that others refer to can be cleared once they are.
        let mut left: Vec<&TableName> = existing.iter().flatten().collect();
        while !left.is_empty() {
            let mut refused = Vec::new();
            for table in &left {
                match self.to.run(&Statement::new(Effect::Writes, verb).text(&self.to.dialect()?.quote_table(table))) {
                    Ok(_) => {}
                    Err(error) if [sql::REFUSED, sql::FAILED].contains(&error.code()) => refused.push((*table, error)),
                    Err(error) => return Err(error),
                }
            }
            if refused.len() == left.len() {
                let (table, error) = refused.swap_remove(0);
                return Err(error.context(format!("cannot {doing} `{table}`")));
            }
            left = refused.into_iter().map(|(table, _)| table).collect();
        }
        // Two connections may lead to one database. Failing now brings the rows back.
        for pair in with_rows {
            if self.from.find_table(&pair.source.name)?.is_none() || !has_rows(&self.from, &pair.source.name)? {
                return Err(is_itself(pair));
            }
        }
        Ok(())
    }
}
