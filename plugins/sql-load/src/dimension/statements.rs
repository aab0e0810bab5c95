//! The SQL that applies one round of rows, no two with the same key, to a dimension.
//!
//! One join compares the stage with the current versions, and copies the rows that differ to a table of changes, each
//! with its verdict. The other statements read only those.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, TableName};

use super::layout::{Layout, Marker};
use super::properties::{CHANGED_AT, FIXED, KEYS, TYPE1, TYPE2, Versions};
use crate::staging::{Assignment, ROW, STEP, Session, Target};

/// A change's step is its round times this, plus its verdict.
pub const VERDICTS: i32 = 100_000;
pub const NEW: i32 = 1;
pub const FILLS: i32 = 2;
pub const OVERWRITES: i32 = 3;
pub const ADDS_VERSION: i32 = 4;
pub const DOES_BOTH: i32 = 5;
pub const IS_LATE: i32 = 6;
pub const IS_AMBIGUOUS: i32 = 7;
/// Plus the position of the fixed attribute.
pub const BREAKS_FIXED: i32 = 8;

/// A flag's column in quotes, and the SQL for its values.
struct Flag {
    column: String,
    set: String,
    clear: String,
}

pub struct Statements {
    pub layout: Layout,
    pub target: Target,
    pub valid_from: Option<String>,
    pub valid_to: Option<String>,
    type1_versions: Versions,
    current: Option<Flag>,
    inferred: Option<Flag>,
    open_start: Option<String>,
    open_end: Option<String>,
    /// The time of every change, unless the rows have their own.
    started: Option<String>,
}

impl Statements {
    pub fn new(
        session: &mut Session,
        table: &TableName,
        layout: Layout,
        versions: Versions,
        started: Option<Column>,
    ) -> Self {
        let dialect = session.dialect;
        let quote = |column: &SqlColumn| dialect.quote(&column.name);
        let mut flag = |Marker { column, set, clear }: &Marker| Flag {
            column: quote(column),
            set: session.constant(set.clone()),
            clear: session.constant(clear.clone()),
        };
        Self {
            current: layout.current.as_ref().map(&mut flag),
            inferred: layout.inferred.as_ref().map(&mut flag),
            target: Target::new(dialect, table, layout.columns(KEYS)),
            valid_from: layout.valid_from.as_ref().map(quote),
            valid_to: layout.valid_to.as_ref().map(quote),
            open_start: layout.open_start.clone().map(|value| session.constant(value)),
            open_end: layout.open_end.clone().map(|value| session.constant(value)),
            started: started.map(|value| session.constant(value)),
            type1_versions: versions,
            layout,
        }
    }

    pub fn round(&self, round: i32, stage: &str, changes: &str) -> Vec<String> {
        let (target, layout) = (&self.target, &self.layout);
        let rows = |verdicts: &[i32]| {
            target.rows(changes, &verdicts.iter().map(|verdict| round * VERDICTS + verdict).collect::<Vec<_>>())
        };
        let current = self.is_current();
        let mut statements = vec![self.judge(round, stage, changes)];
        statements.extend(self.excuse_history(round, changes));
        if self.inferred.is_some() {
            statements.push(target.update(&rows(&[FILLS]), &self.filled(), current.as_deref()));
        }
        let overwritten = target.copy(layout.columns(TYPE1));
        if !overwritten.is_empty() {
            statements.push(match self.type1_versions {
                Versions::All => target.update(&rows(&[OVERWRITES, DOES_BOTH]), &overwritten, None),
                Versions::Current => target.update(&rows(&[OVERWRITES]), &overwritten, current.as_deref()),
            });
        }
        if layout.role(TYPE2).next().is_some() {
            statements.push(target.update(&rows(&[ADDS_VERSION, DOES_BOTH]), &self.closed(), current.as_deref()));
        }
        statements.push(target.insert(&rows(&[NEW, ADDS_VERSION, DOES_BOTH]), &self.inserted(round), false));
        statements
    }

    fn judge(&self, round: i32, stage: &str, changes: &str) -> String {
        let target = &self.target;
        let (type1, type2) = (self.differ(TYPE1, "t", "s"), self.differ(TYPE2, "t", "s"));
        let mut cases = vec![(format!("t.{} IS NULL", target.keys[0]), NEW)];
        cases.extend(self.inferred.iter().map(|flag| (format!("t.{} = {}", flag.column, flag.set), FILLS)));
        cases.extend(self.layout.columns(FIXED).map(|column| target.differs(column, "t", "s")).zip(BREAKS_FIXED..));
        cases.push((format!("NOT {type1} AND NOT {type2}"), 0));
        if let Some(from) = &self.valid_from {
            // The flow's start says nothing of when a type 1 value changed.
            let matters = if self.started.is_some() { format!(" AND {type2}") } else { String::new() };
            cases.push((format!("t.{from} > {}{matters}", self.time_of("s")), IS_LATE));
        }
        cases.extend([(format!("NOT {type2}"), OVERWRITES), (type1, DOES_BOTH)]);
        let cases: String = cases.iter().map(|(when, verdict)| format!("WHEN {when} THEN {verdict} ")).collect();
        let (columns, values) = self.staged_columns("s");
        let current = self.is_current().map_or_else(String::new, |current| format!(" AND {current}"));
        format!(
            "INSERT INTO {changes} ({columns}, {ROW}, {STEP}) SELECT {columns}, {ROW}, {} + CASE \
             WHEN COUNT(*) OVER (PARTITION BY {ROW}) > 1 THEN {IS_AMBIGUOUS} ELSE penstock_verdict END \
             FROM (SELECT {values}, s.{ROW}, CASE {cases}ELSE {ADDS_VERSION} END AS penstock_verdict \
             FROM {} LEFT JOIN {} t ON {}{current}) judged WHERE penstock_verdict <> 0",
            round * VERDICTS,
            target.rows(stage, &[round]),
            target.name,
            target.same_key("t", "s"),
        )
    }

    /// A late row changes nothing if the member had its type 2 values at its time, as after an earlier run.
    fn excuse_history(&self, round: i32, changes: &str) -> Option<String> {
        let from = self.valid_from.as_ref().filter(|_| self.started.is_none())?;
        let (target, time) = (&self.target, self.time_of(changes));
        let has_not_ended = match &self.valid_to {
            Some(to) => format!("t.{to} >= {time}"),
            None => format!(
                "NOT EXISTS (SELECT 1 FROM {} n WHERE {} AND n.{from} > t.{from} AND n.{from} < {time})",
                target.name,
                target.same_key("n", "t"),
            ),
        };
        Some(format!(
            "DELETE FROM {changes} WHERE {} AND EXISTS \
             (SELECT 1 FROM {} t WHERE {} AND NOT {} AND t.{from} <= {time} AND {has_not_ended})",
            target.has_step(&[round * VERDICTS + IS_LATE]),
            target.name,
            target.same_key("t", changes),
            self.differ(TYPE2, "t", changes),
        ))
    }

    /// The stage's columns, and the same of another table's row.
    pub fn staged_columns(&self, row: &str) -> (String, String) {
        let names = || self.layout.bindings.iter().map(|binding| self.target.dialect.quote(&binding.column.name));
        let qualified: Vec<_> = names().map(|name| format!("{row}.{name}")).collect();
        (names().collect::<Vec<_>>().join(", "), qualified.join(", "))
    }

    /// The condition that any column of a role differs between two rows.
    pub fn differ(&self, role: &'static str, left: &str, right: &str) -> String {
        let each: Vec<_> = self.layout.columns(role).map(|column| self.target.differs(column, left, right)).collect();
        if each.is_empty() { "(1 = 0)".into() } else { format!("({})", each.join(" OR ")) }
    }

    /// `None` for a table that has one row for each member.
    fn is_current(&self) -> Option<String> {
        match (&self.current, &self.valid_to, &self.open_end) {
            (Some(Flag { column, set, .. }), ..) => Some(format!("t.{column} = {set}")),
            (None, Some(to), Some(end)) => Some(format!("(t.{to} IS NULL OR t.{to} >= {end})")),
            (None, Some(to), None) => Some(format!("t.{to} IS NULL")),
            (None, None, _) => None,
        }
    }

    fn time_of(&self, row: &str) -> String {
        self.started.clone().unwrap_or_else(|| format!("{row}.{}", self.valid_from.as_deref().unwrap_or_default()))
    }

    /// What marks a version as current.
    pub fn opened(&self) -> Vec<Assignment> {
        let end = self.valid_to.iter().map(|to| (to.clone(), self.open_end.clone().unwrap_or_else(|| "NULL".into())));
        self.current.iter().map(|flag| (flag.column.clone(), flag.set.clone())).chain(end).collect()
    }

    fn closed(&self) -> Vec<Assignment> {
        let end = self.valid_to.iter().map(|to| (to.clone(), self.time_of("s")));
        self.current.iter().map(|flag| (flag.column.clone(), flag.clear.clone())).chain(end).collect()
    }

    /// The input's values but those of some roles, in a version that is not inferred.
    fn known(&self, without: &[&str]) -> Vec<Assignment> {
        let bindings = self.layout.bindings.iter().filter(|binding| !without.contains(&binding.feed.property));
        let mut values = self.target.copy(bindings.map(|binding| &binding.column));
        values.extend(self.inferred.iter().map(|flag| (flag.column.clone(), flag.clear.clone())));
        values
    }

    /// Facts may refer to an inferred member from its start, so that only ever moves back.
    fn filled(&self) -> Vec<Assignment> {
        let mut set = self.known(&[KEYS, CHANGED_AT]);
        if let Some(from) = &self.valid_from {
            let start = self.open_start.clone().unwrap_or_else(|| self.time_of("s"));
            set.push((from.clone(), format!("CASE WHEN t.{from} <= {start} THEN t.{from} ELSE {start} END")));
        }
        set.extend(self.opened());
        set
    }

    fn inserted(&self, round: i32) -> Vec<Assignment> {
        let mut values = self.known(&[CHANGED_AT]);
        if let Some(from) = &self.valid_from {
            let (time, new) = (self.time_of("s"), round * VERDICTS + NEW);
            let first = |start| format!("CASE WHEN s.{STEP} = {new} THEN {start} ELSE {time} END");
            values.push((from.clone(), self.open_start.as_ref().map_or_else(|| time.clone(), first)));
        }
        values.extend(self.opened());
        values
    }
}
