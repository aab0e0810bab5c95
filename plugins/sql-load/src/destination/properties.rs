//! What a package can ask of the `sql-destination`, and whether a table allows it.

use std::num::NonZeroU64;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Table, TableName};

use crate::binding::{self, Binding, Feed};

#[properties]
pub struct Properties {
    /// The database.
    pub connection: ConnectionName,
    /// The table or view, after its schema if need be.
    pub table: TableName,
    /// The input columns to write, or a map from the table's column to the input's. By default, all.
    pub columns: Option<ColumnList>,
    /// What each row does to the table.
    #[serde(default)]
    pub mode: Mode,
    /// The table's columns that identify a row: by default, its primary key. A table that is created gets them as that.
    #[serde(default)]
    pub keys: Vec<String>,
    /// For a row that finds nothing to update or delete.
    pub on_no_match: Option<NoMatch>,
    /// Creates the table if it does not exist.
    #[serde(default)]
    pub create: bool,
    /// Empties the table first, in the same transaction.
    #[serde(default)]
    pub truncate: bool,
    /// Fails if the table has rows already.
    #[serde(default)]
    pub require_empty: bool,
    /// Writes the input's values to an identity column, which the database would otherwise number.
    #[serde(default)]
    pub keep_identity: bool,
    /// For `insert`: a NULL gives a column its default, if it has one.
    #[serde(default)]
    pub null_takes_default: bool,
    /// Commits after each run of this many source rows, and not just at the end.
    pub commit_every: Option<NonZeroU64>,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    /// Adds it.
    #[default]
    Insert,
    /// Updates the rows with its key, or adds it if there are none.
    Upsert,
    /// Updates the rows with its key.
    Update,
    /// Deletes the rows with its key.
    Delete,
}

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum NoMatch {
    /// It is an error of that row. This is the default.
    Fail,
    /// It is dropped, and counted in the log.
    Drop,
}

impl Mode {
    pub fn inserts(self) -> bool {
        matches!(self, Self::Insert | Self::Upsert)
    }
}

/// The columns to write, with the keys first.
pub struct Layout {
    pub bindings: Vec<Binding>,
    pub keys: usize,
}

impl Layout {
    /// Where rows are inserted, only `keep_identity` lets such a column be fed.
    pub fn overrides_identity(&self) -> bool {
        self.bindings.iter().any(|binding| binding.column.generated)
    }
}

impl Properties {
    /// Reports what is wrong whatever the table is like.
    pub fn feeds(&self, plan: &mut Plan) -> Vec<Feed> {
        let starts_empty =
            [("create", self.create), ("truncate", self.truncate), ("require_empty", self.require_empty)];
        for (property, _) in starts_empty.iter().filter(|(_, is_set)| *is_set && !self.mode.inserts()) {
            let error =
                Error::invalid(property, format!("with `{property}` there would be no rows to update or delete"));
            plan.report(error.help("remove it, or use `mode: upsert`"));
        }
        if self.truncate && self.require_empty {
            plan.report(
                Error::invalid("truncate", "`truncate` and `require_empty` contradict each other").help("remove one"),
            );
        }
        if self.on_no_match.is_some() && self.mode.inserts() {
            plan.report(
                Error::invalid("on_no_match", "`on_no_match` is for the modes `update` and `delete`").help("remove it"),
            );
        }
        if !self.keys.is_empty() && self.mode == Mode::Insert && !self.create {
            let error = Error::invalid("keys", "an insert does not look at `keys`");
            plan.report(error.help("set `mode` to upsert, update or delete, or remove them"));
        }
        if self.null_takes_default && (self.mode != Mode::Insert || self.keep_identity) {
            let message = "`null_takes_default` is for the mode `insert`, without `keep_identity`";
            plan.report(Error::invalid("null_takes_default", message).help("remove it"));
        }
        if self.columns.as_ref().map_or(plan.fields().len(), |columns| columns.iter().len()) == 0 {
            plan.report(Error::invalid("columns", "there are no columns to write").help("name at least one"));
        }
        match &self.columns {
            Some(columns) => Feed::each(columns, "columns", plan),
            None => {
                let fields = plan.fields().to_vec();
                fields.iter().filter_map(|field| Feed::new(&field.name, &field.name, "table", plan)).collect()
            }
        }
    }

    /// The primary key of a table that is to be created, spelled as its columns are.
    pub fn new_key(&self, feeds: &[Feed]) -> Result<Vec<String>> {
        if self.keys.is_empty() && self.mode != Mode::Insert {
            return Err(no_keys(&self.table));
        }
        let spelled = |key: &String| {
            let names = || feeds.iter().map(|feed| &feed.column);
            let found = names().find(|name| *name == key).or_else(|| names().find(|name| alike(name, key)));
            found.cloned().ok_or_else(|| unfed_key(key))
        };
        self.keys.iter().map(spelled).collect()
    }

    pub fn layout(&self, feeds: &[Feed], table: &Table) -> Result<Layout, Vec<Error>> {
        let mut problems = Vec::new();
        let keys = self.key_names(table, &mut problems);
        let is_key = |name: &str| keys.contains(&name);
        let mut feeds = feeds.to_vec();
        if self.mode == Mode::Delete {
            feeds.retain(|feed| table.column(&feed.column).is_ok_and(|column| is_key(&column.name)));
        }
        let mut bindings = binding::bind(&feeds, table, &mut problems);
        bindings.sort_by_key(|binding| !is_key(&binding.column.name));
        let is_fed = |name: &str| bindings.iter().any(|binding| binding.column.name == name);
        problems.extend(keys.iter().filter(|key| !is_fed(key)).map(|key| unfed_key(key)));
        for Binding { column, feed } in bindings.iter().filter(|binding| binding.column.generated) {
            let error = binding::generated(table, column).property([feed.property]);
            if self.mode.inserts() && !self.keep_identity {
                problems.push(error.help("leave it out of `columns`, or for an identity column set `keep_identity`"));
            } else if !self.mode.inserts() && !is_key(&column.name) {
                problems.push(error.help("leave it out of `columns`"));
            }
        }
        if self.mode.inserts() {
            problems.extend(binding::unfed(table, is_fed).filter(|_| keys.iter().all(|key| is_fed(key))));
        }
        if self.mode == Mode::Update && problems.is_empty() && bindings.len() == keys.len() {
            problems.push(
                Error::invalid("mode", "every column is a key, so there is nothing to update")
                    .help("feed another column"),
            );
        }
        if problems.is_empty() { Ok(Layout { bindings, keys: keys.len() }) } else { Err(problems) }
    }

    fn key_names<'a>(&self, table: &'a Table, problems: &mut Vec<Error>) -> Vec<&'a str> {
        let mut keys: Vec<&str> = Vec::new();
        if self.mode == Mode::Insert {
            return keys;
        }
        if self.keys.is_empty() {
            keys.extend(table.columns.iter().filter(|column| column.key).map(|column| column.name.as_str()));
            problems.extend(keys.is_empty().then(|| no_keys(&table.name)));
        }
        for key in &self.keys {
            match table.column(key) {
                Ok(column) if keys.contains(&column.name.as_str()) => {
                    problems.push(binding::named_twice(key).property(["keys"]));
                }
                Ok(column) => keys.push(&column.name),
                Err(error) => problems.push(error.property(["keys"])),
            }
        }
        keys
    }
}

fn alike(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn no_keys(table: &TableName) -> Error {
    Error::invalid("mode", format!("`{table}` has no primary key to find its rows by"))
        .help("name the columns in `keys`")
}

fn unfed_key(key: &str) -> Error {
    Error::new("sql.unfed_column", format!("nothing feeds the key `{key}`"))
        .column(key)
        .property(["keys"])
        .help("add it to `columns`, or name other `keys`")
}
