//! Which tables are copied, and to which names.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Table, TableName};

use crate::pattern::{is_pattern, is_state_table, matches};
use crate::property::invalid;

pub struct Choice {
    pub tables: Option<Vec<TableName>>,
    pub exclude: Vec<TableName>,
    pub schema: Option<String>,
}

pub struct Pair {
    pub source: Table,
    pub target: TableName,
}

impl Choice {
    pub fn pairs(&self, from: &Database, to: &Database) -> Result<Vec<Pair>> {
        if self.tables.as_ref().is_some_and(Vec::is_empty) {
            return Err(invalid("`tables` is empty").help("leave it out to copy all tables").property(["tables"]));
        }
        let mut pairs: Vec<Pair> = Vec::new();
        for source in self.sources(from)? {
            let is_left_out = self.exclude.iter().any(|pattern| matches(pattern, &source.name));
            if is_left_out || pairs.iter().any(|pair| pair.source.name == source.name) {
                continue;
            }
            let target = self.target(&source.name, from.dialect()?, to.dialect()?);
            let folded = target.to_string().to_lowercase();
            if let Some(other) = pairs.iter().find(|pair| pair.target.to_string().to_lowercase() == folded) {
                let message = format!("`{}` and `{}` would both become `{target}`", other.source.name, source.name);
                return Err(invalid(message).help("leave one out with `exclude`"));
            }
            pairs.push(Pair { source, target });
        }
        if pairs.is_empty() {
            return Err(Error::new(sql::NOT_FOUND, "`exclude` leaves no table to copy").property(["exclude"]));
        }
        Ok(pairs)
    }

    fn sources(&self, from: &Database) -> Result<Vec<Table>> {
        let everything = [TableName::from_parts(["*"])];
        let written = self.tables.as_deref().unwrap_or(&everything);
        let mut listed = if written.iter().any(is_pattern) { from.tables()? } else { Vec::new() };
        listed.retain(|table| !table.is_view && !is_state_table(&table.name));
        listed.sort_by(|a, b| a.name.parts().cmp(b.name.parts()));
        let mut sources = Vec::new();
        for (index, name) in written.iter().enumerate() {
            let found: Result<Vec<Table>> = match is_pattern(name) {
                true => listed.iter().filter(|one| matches(name, &one.name)).map(|one| from.table(&one.name)).collect(),
                false => from.table(name).map(|table| vec![table]),
            };
            let found = found.and_then(|found| match found.is_empty() {
                true => Err(Error::new(sql::NOT_FOUND, format!("no table of `{}` matches `{name}`", from.name()))),
                false => Ok(found),
            });
            sources.extend(found.map_err(|error| error.property(["tables", &index.to_string()]))?);
        }
        Ok(sources)
    }

    /// A table of the usual schema goes to the usual schema. Any other keeps its own, where both have such.
    fn target(&self, source: &TableName, from: Dialect, to: Dialect) -> TableName {
        let usual = |dialect| match dialect {
            Dialect::Postgres => Some("public"),
            Dialect::SqlServer => Some("dbo"),
            _ => None,
        };
        let own = source.schema().filter(|schema| usual(to).and(usual(from)).is_some_and(|usual| usual != *schema));
        TableName::from_parts(self.schema.as_deref().or(own).into_iter().chain([source.table()]))
    }
}
