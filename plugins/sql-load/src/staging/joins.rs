//! Each dialect's statements that change the target `t` from the rows `s` of a temporary table.

use penstock_sdk::sql::{Dialect, SqlColumn, TableName};

use super::{ROW, STEP};

/// A column in quotes, and the SQL for its new value.
pub type Assignment = (String, String);

pub struct Target {
    pub dialect: Dialect,
    /// In quotes, as the keys are.
    pub name: String,
    pub keys: Vec<String>,
}

impl Target {
    pub fn new<'a>(dialect: Dialect, table: &TableName, keys: impl IntoIterator<Item = &'a SqlColumn>) -> Self {
        let keys = keys.into_iter().map(|key| dialect.quote(&key.name)).collect();
        Self { dialect, name: dialect.quote_table(table), keys }
    }

    /// Gives these columns the values of `s`.
    pub fn copy<'a>(&self, columns: impl IntoIterator<Item = &'a SqlColumn>) -> Vec<Assignment> {
        let quoted = columns.into_iter().map(|column| self.dialect.quote(&column.name));
        quoted.map(|name| (name.clone(), format!("s.{name}"))).collect()
    }

    /// Put the target on the left: SQLite compares in the collation of that side.
    pub fn same_key(&self, left: &str, right: &str) -> String {
        self.keys.iter().map(|key| format!("{left}.{key} = {right}.{key}")).collect::<Vec<_>>().join(" AND ")
    }

    /// The condition for rows with one of these steps.
    pub fn has_step(&self, steps: &[i32]) -> String {
        let mut steps = steps.to_vec();
        // PostgreSQL has no statistics of the table, and expects a row in 200 for each value. With four it expects few
        // enough to probe the target's index and not scan it, yet enough to hash a target that has no index.
        if self.dialect == Dialect::Postgres {
            steps.extend((steps.len() as i32..4).map(|unused| -unused));
        }
        format!("{STEP} IN ({})", steps.iter().map(i32::to_string).collect::<Vec<_>>().join(", "))
    }

    /// The rows with one of these steps, as a source for the statements below.
    pub fn rows(&self, table: &str, steps: &[i32]) -> String {
        format!("(SELECT * FROM {table} WHERE {}) s", self.has_step(steps))
    }

    /// What follows FROM, for the rows of the source whose key the target lacks.
    pub fn unmatched(&self, source: &str) -> String {
        format!("{source} LEFT JOIN {} t ON {} WHERE t.{} IS NULL", self.name, self.same_key("t", "s"), self.keys[0])
    }

    /// In the order of the rows, which generated keys then follow.
    pub fn insert(&self, from: &str, values: &[Assignment], keeps_identity: bool) -> String {
        let (columns, values) = lists(values);
        let overriding =
            if keeps_identity && self.dialect == Dialect::Postgres { " OVERRIDING SYSTEM VALUE" } else { "" };
        format!("INSERT INTO {} ({columns}){overriding} SELECT {values} FROM {from} ORDER BY s.{ROW}", self.name)
    }

    /// Updates the rows with the source's keys, or `only` some of them.
    pub fn update(&self, source: &str, set: &[Assignment], only: Option<&str>) -> String {
        let (name, on, set) = (&self.name, self.same_key("t", "s"), self.assign(set));
        let after = |word: &str| only.map_or_else(String::new, |only| format!(" {word} {only}"));
        match self.dialect {
            Dialect::Sqlite | Dialect::Postgres => {
                format!("UPDATE {name} AS t SET {set} FROM {source} WHERE {on}{}", after("AND"))
            }
            Dialect::MySql => format!("UPDATE {name} t JOIN {source} ON {on} SET {set}{}", after("WHERE")),
            Dialect::Oracle => self.merge(source, &format!("WHEN MATCHED THEN UPDATE SET {set}{}", after("WHERE"))),
            _ => self.merge(source, &format!("WHEN MATCHED{} THEN UPDATE SET {set}", after("AND"))),
        }
    }

    /// No form here needs a unique index, as `ON CONFLICT` and `ON DUPLICATE KEY` would.
    pub fn upsert(&self, source: &str, set: &[Assignment], values: &[Assignment], keeps_identity: bool) -> Vec<String> {
        if let Dialect::Sqlite | Dialect::Postgres | Dialect::MySql = self.dialect {
            let update = (!set.is_empty()).then(|| self.update(source, set, None));
            return update.into_iter().chain([self.insert(&self.unmatched(source), values, keeps_identity)]).collect();
        }
        let (columns, values) = lists(values);
        let update =
            if set.is_empty() { String::new() } else { format!("WHEN MATCHED THEN UPDATE SET {} ", self.assign(set)) };
        vec![self.merge(source, &format!("{update}WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({values})"))]
    }

    /// Deletes the rows with the source's keys, or `only` some of them.
    pub fn delete(&self, source: &str, only: Option<&str>) -> String {
        let (name, on, keys) = (&self.name, self.same_key("t", "s"), self.keys.join(", "));
        let only = only.map_or_else(String::new, |only| format!(" AND {only}"));
        match self.dialect {
            Dialect::Postgres => format!("DELETE FROM {name} t USING {source} WHERE {on}{only}"),
            Dialect::MySql => format!("DELETE t FROM {name} t JOIN {source} ON {on}{only}"),
            Dialect::Sqlite => format!("DELETE FROM {name} AS t WHERE ({keys}) IN (SELECT {keys} FROM {source}){only}"),
            Dialect::Oracle => format!("DELETE FROM {name} t WHERE ({keys}) IN (SELECT {keys} FROM {source}){only}"),
            _ => self.merge(source, &format!("WHEN MATCHED{only} THEN DELETE")),
        }
    }

    fn merge(&self, source: &str, clauses: &str) -> String {
        let end = if self.dialect == Dialect::SqlServer { ";" } else { "" };
        format!("MERGE INTO {} t USING {source} ON ({}) {clauses}{end}", self.name, self.same_key("t", "s"))
    }

    fn assign(&self, set: &[Assignment]) -> String {
        let owner = if self.dialect == Dialect::MySql { "t." } else { "" };
        set.iter().map(|(column, value)| format!("{owner}{column} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// The condition that a column differs between two rows. It is never NULL, and text differs by any character,
    /// whatever the collation.
    pub fn differs(&self, column: &SqlColumn, left: &str, right: &str) -> String {
        let (name, is_text) = (self.dialect.quote(&column.name), column.data_type.is_string());
        let [a, b] = [left, right].map(|row| match self.dialect {
            Dialect::Sqlite => format!("{row}.{name} COLLATE BINARY"),
            // The cast also serves types such as json, which have no equality.
            Dialect::Postgres if is_text => format!("CAST({row}.{name} AS text) COLLATE \"C\""),
            Dialect::SqlServer if is_text => format!("CAST(CAST({row}.{name} AS nvarchar(max)) AS varbinary(max))"),
            Dialect::MySql if is_text => format!("CAST({row}.{name} AS BINARY)"),
            _ => format!("{row}.{name}"),
        });
        match self.dialect {
            Dialect::Sqlite => format!("({a} IS NOT {b})"),
            Dialect::Postgres => format!("({a} IS DISTINCT FROM {b})"),
            Dialect::MySql => format!("(NOT ({a} <=> {b}))"),
            _ => format!(
                "(CASE WHEN {a} = {b} OR {left}.{name} IS NULL AND {right}.{name} IS NULL THEN 0 ELSE 1 END = 1)"
            ),
        }
    }
}

fn lists(assignments: &[Assignment]) -> (String, String) {
    let (columns, values): (Vec<_>, Vec<_>) = assignments.iter().cloned().unzip();
    (columns.join(", "), values.join(", "))
}
