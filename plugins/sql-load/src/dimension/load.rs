//! One load of a dimension, from its first row to its counts.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, TableName};

use super::layout::{Layout, constant};
use super::properties::{FIXED, Properties};
use super::replay::Replay;
use super::statements::{
    ADDS_VERSION, BREAKS_FIXED, DOES_BOTH, FILLS, IS_AMBIGUOUS, IS_LATE, NEW, OVERWRITES, Statements, VERDICTS,
};
use crate::binding::blame_key;
use crate::refusals::LeftOut;
use crate::staging::{ROW, STEP, Session, Temporary, each_round, stage_in_rounds};

pub struct Load {
    table: TableName,
    session: Session,
    sql: Statements,
    stage: Temporary,
    changes: Temporary,
    replay: Option<Replay>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    new: u64,
    versioned: u64,
    overwritten: u64,
    filled: u64,
    unchanged: u64,
}

impl Load {
    pub fn start(
        database: &Database,
        host: &Host,
        properties: &Properties,
        table: TableName,
        layout: Layout,
    ) -> Result<Self> {
        let mut session = Session::new(database)?;
        let started = match &layout.valid_from {
            Some(column) if properties.changed_at.is_none() => {
                let time = match column.data_type {
                    DataType::TimestampTz => Column::from_values(DataType::Timestamp7, [host.now()?])?,
                    _ => host.variable("System::ContainerStartTime")?,
                };
                // It is no row's value, so it is cut to the column's precision.
                let (time, misfit) = constant(column, &time);
                misfit.filter(|_| time.is_null(0)).map_or(Ok(()), |error| Err(error.property(["valid_from"])))?;
                Some(time)
            }
            _ => None,
        };
        require_open_end(&mut session, &table, &layout)?;
        let sql = Statements::new(&mut session, &table, layout, properties.type1_versions, started);
        let columns: Vec<_> = sql.layout.bindings.iter().map(|binding| &binding.column).collect();
        Ok(Self {
            stage: Temporary::new(&session, host, &sql.target, &columns)?,
            changes: Temporary::new(&session, host, &sql.target, &columns)?,
            replay: Replay::start(&mut session, &sql)?,
            counts: Counts::default(),
            table,
            session,
            sql,
        })
    }

    /// Applies all the rows but those that it gives, or none.
    pub fn write(&mut self, rows: &Buffer) -> Result<LeftOut> {
        let rounds = stage_in_rounds(&mut self.stage, &self.sql.target, rows)?;
        self.changes.clear_for(rows.rows())?;
        let (stage, changes) = (self.stage.name(), self.changes.name());
        let statements: Vec<_> = each_round(&rounds).flat_map(|round| self.sql.round(round, stage, changes)).collect();
        self.session.run_all(&statements)?;
        let mut verdicts = self.session.numbers(&format!("SELECT {ROW}, {STEP} FROM {changes}"))?;
        verdicts.sort_unstable();
        verdicts.dedup();
        self.counts.unchanged += (rows.rows() - verdicts.len()) as u64;
        let mut left_out = LeftOut::new();
        for [row, step] in verdicts {
            match step as i32 % VERDICTS {
                NEW => self.counts.new += 1,
                FILLS => self.counts.filled += 1,
                OVERWRITES => self.counts.overwritten += 1,
                ADDS_VERSION | DOES_BOTH => self.counts.versioned += 1,
                verdict => left_out.push((row as usize, self.error(verdict, rows, row as usize))),
            }
        }
        Ok(left_out)
    }

    fn error(&self, verdict: i32, rows: &Buffer, row: usize) -> Error {
        let (table, layout) = (&self.table, &self.sql.layout);
        let error = match verdict {
            IS_LATE => Error::new(
                "dimension.out_of_order",
                format!("the change is older than this member's current version in `{table}`"),
            )
            .help("load each member's changes in the order of their times"),
            IS_AMBIGUOUS => {
                Error::new("dimension.ambiguous", format!("`{table}` has several current versions of this member"))
                    .help("end all but one, or add to `keys` what tells them apart")
            }
            _ => {
                let mut fixed =
                    layout.bindings.iter().enumerate().filter(|(_, binding)| binding.feed.property == FIXED);
                let (position, binding) =
                    fixed.nth((verdict - BREAKS_FIXED) as usize).expect("a verdict names its column");
                let message =
                    format!("`{}` is fixed, and this member has another value in `{table}`", binding.column.name);
                return Error::new("dimension.fixed", message)
                    .column(&binding.feed.input_name)
                    .value(rows.columns()[position].value(row))
                    .help("correct the row, or list the column under `type1` or `type2`");
            }
        };
        blame_key(error, layout.keys(), rows, row)
    }

    pub fn finish(&mut self, host: &Host) -> Result<()> {
        let counts = &mut self.counts;
        if let Some(replay) = self.replay.as_ref().filter(|_| counts.versioned > 1) {
            let repeated = replay.take_back(&self.session, &self.sql, &mut self.changes)?.min(counts.versioned);
            if repeated > 0 {
                host.inform(format!(
                    "{repeated} rows only repeat the last changes of their members, and add no version"
                ));
            }
            counts.versioned -= repeated;
            counts.unchanged += repeated;
        }
        let Counts { new, versioned, overwritten, filled, unchanged } = *counts;
        let changed = versioned + overwritten + filled;
        let kinds = [(versioned, "type 2"), (overwritten, "type 1"), (filled, "inferred")];
        let kinds: Vec<_> =
            kinds.iter().filter(|(rows, _)| *rows > 0).map(|(rows, kind)| format!("{kind}: {rows}")).collect();
        let kinds = if changed == 0 { String::new() } else { format!(" ({})", kinds.join(", ")) };
        host.inform(format!("`{}`: {new} new, {changed} changed{kinds}, {unchanged} unchanged", self.table));
        Ok(())
    }

    pub fn tidy(&mut self) -> Result<()> {
        self.stage.drop_table()?;
        self.changes.drop_table()
    }
}

/// A version that ends far ahead is a current one. Were it taken for ended, its member would be added again.
fn require_open_end(session: &mut Session, table: &TableName, layout: &Layout) -> Result<()> {
    let (Some(valid_to), None, None) = (&layout.valid_to, &layout.open_end, &layout.current) else { return Ok(()) };
    // The last year that every type of date holds.
    let (far, None) = constant(valid_to, &Column::from_values(DataType::Date, [Date::from_ymd(2079, 1, 1)])?) else {
        return Ok(());
    };
    let (name, column, far) =
        (session.dialect.quote_table(table), session.dialect.quote(&valid_to.name), session.constant(far));
    match session.numbers(&format!("SELECT COUNT(*) FROM {name} WHERE {column} >= {far}"))?[..] {
        [[versions]] if versions > 0 => {
            let message = format!("{versions} of the versions in `{table}` end after 2078, and so seem to be current");
            Err(Error::invalid("valid_to", message)
                .help("set `open_end` to the date that they have, such as 9999-12-31"))
        }
        _ => Ok(()),
    }
}
