//! The writes that go through a temporary table.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Dialect, TableName};

use super::properties::{Layout, Mode, NoMatch, Properties};
use crate::binding::{Binding, blame_key};
use crate::refusals::LeftOut;
use crate::staging::{Assignment, ROW, Session, Target, Temporary, each_round, stage_in_rounds};

pub struct Staged {
    mode: Mode,
    drops_unmatched: bool,
    keeps_identity: bool,
    table: TableName,
    keys: Vec<Binding>,
    session: Session,
    target: Target,
    stage: Temporary,
    /// What an insert writes, and what an update does.
    values: Vec<Assignment>,
    set: Vec<Assignment>,
    dropped: usize,
    /// How many rows changed nothing although they should have; `None` where the database's counts cannot tell.
    passed_over: Option<u64>,
}

impl Staged {
    pub fn new(
        database: &Database,
        host: &Host,
        properties: &Properties,
        table: &TableName,
        layout: &Layout,
    ) -> Result<Self> {
        let session = Session::new(database)?;
        let columns: Vec<_> = layout.bindings.iter().map(|binding| &binding.column).collect();
        let (keys, others) = columns.split_at(layout.keys);
        let target = Target::new(session.dialect, table, keys.iter().copied());
        // MySQL counts no row that keeps its values, and an upsert of keys alone rightly changes none.
        let counts = session.dialect == Dialect::Postgres && (properties.mode != Mode::Upsert || !others.is_empty());
        Ok(Self {
            passed_over: counts.then_some(0),
            mode: properties.mode,
            drops_unmatched: properties.on_no_match == Some(NoMatch::Drop),
            keeps_identity: properties.mode.inserts() && layout.overrides_identity(),
            table: table.clone(),
            keys: layout.bindings[..layout.keys].to_vec(),
            stage: Temporary::new(&session, host, &target, &columns)?,
            values: target.copy(columns.iter().copied()),
            set: target.copy(others.iter().copied().filter(|column| !column.generated)),
            session,
            target,
            dropped: 0,
        })
    }

    /// Writes all the rows but those that it gives, or none.
    pub fn write(&mut self, rows: &Buffer) -> Result<LeftOut> {
        let rounds = if self.mode == Mode::Insert {
            let rounds = vec![0; rows.rows()];
            self.stage.replace(rows, &rounds)?;
            rounds
        } else {
            stage_in_rounds(&mut self.stage, &self.target, rows)?
        };
        let unmatched = self.unmatched(&rounds)?;
        let statements: Vec<_> = each_round(&rounds).flat_map(|round| self.statements(round)).collect();
        let unchanged = ((rows.rows() - unmatched.len()) as u64).saturating_sub(self.run(statements)?);
        self.passed_over = self.passed_over.map(|before| before + unchanged);
        if self.drops_unmatched {
            self.dropped += unmatched.len();
            return Ok(Vec::new());
        }
        let error = Error::new("sql.no_match", format!("`{}` has no row with this key", self.table))
            .help("set `on_no_match: drop` or `on_error: redirect` to go on without such rows");
        Ok(unmatched.into_iter().map(|row| (row, blame_key(error.clone(), &self.keys, rows, row))).collect())
    }

    fn statements(&self, round: i32) -> Vec<String> {
        let (target, source) = (&self.target, &self.target.rows(self.stage.name(), &[round]));
        match self.mode {
            Mode::Insert => vec![target.insert(source, &self.values, self.keeps_identity)],
            Mode::Upsert => target.upsert(source, &self.set, &self.values, self.keeps_identity),
            Mode::Update => vec![target.update(source, &self.set, None)],
            Mode::Delete if round == 0 => vec![target.delete(source, None)],
            Mode::Delete => Vec::new(),
        }
    }

    fn run(&self, statements: Vec<String>) -> Result<u64> {
        if !self.keeps_identity || self.target.dialect != Dialect::SqlServer {
            return self.session.run_all(&statements);
        }
        // A session may have the setting on for one table only. In an inner batch, it ends even after an error.
        let batch = format!("SET IDENTITY_INSERT {} ON; {}", self.target.name, statements.join(" "));
        let mut session = self.session.clone();
        let batch = session.constant(Column::from_values(DataType::STRING, [&batch])?);
        session.run_all(&[format!("EXEC sp_executesql {batch}")])
    }

    /// The rows that will find nothing to update or delete, in order.
    fn unmatched(&self, rounds: &[i32]) -> Result<Vec<usize>> {
        if self.mode.inserts() {
            return Ok(Vec::new());
        }
        let mut is_unmatched: Vec<_> = rounds.iter().map(|round| self.mode == Mode::Delete && *round > 0).collect();
        let source = self.target.rows(self.stage.name(), &each_round(rounds).collect::<Vec<_>>());
        for [row] in self.session.numbers(&format!("SELECT s.{ROW} FROM {}", self.target.unmatched(&source)))? {
            is_unmatched[row as usize] = true;
        }
        Ok((0..rounds.len()).filter(|row| is_unmatched[*row]).collect())
    }

    pub fn report(&self, host: &Host) {
        if let Some(rows @ 1..) = self.passed_over {
            host.warn(format!(
                "{rows} of the rows changed nothing in `{}`: a policy, a rule or a trigger passed over them",
                self.table
            ));
        }
        if self.dropped > 0 {
            host.inform(format!("dropped {} of the rows, whose keys are not in `{}`", self.dropped, self.table));
        }
    }

    pub fn tidy(&mut self) -> Result<()> {
        self.stage.drop_table()
    }
}
