//! A statement whose result is being read.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Direction, Effect, SqlColumn, Statement, Step};

use crate::calls::{Call, OUTPUTS, Outputs};
use crate::ffi::{Cell, Command, Parameter};
use crate::parameters::encode_all;
use crate::postgres::{self, Pages};
use crate::reader::{Reader, Wish, readings};
use crate::server::{Server, drain};
use crate::types::Reading;
use crate::values::Values;

pub struct Query {
    server: Server,
    command: Command,
    readings: Vec<Reading>,
    reader: Option<Reader>,
    pages: Option<Pages>,
    outputs: Outputs,
    output_count: usize,
    /// It may be given up before its end.
    only_reads: bool,
    /// The command stands at a result or a count that has not been passed.
    has_more: bool,
}

fn bound(server: &Server, call: &Call, values: &Buffer) -> Result<Command> {
    let mut command = server.command()?;
    command.bind(encode_all(call, values, 0..1, server.dialect)?)?;
    Ok(command)
}

/// The columns of a statement's first result, without running it.
pub fn describe(server: &Server, call: &Call, values: &Buffer) -> Result<Vec<Reading>> {
    let mut command = bound(server, call, values)?;
    command.prepare(&call.sql)?;
    readings(&command, server.dialect).map(unless_outputs)
}

/// A T-SQL batch that only reads may still raise an error after its first result.
fn may_fail_later(sql: &str, dialect: Dialect) -> bool {
    dialect == Dialect::SqlServer
        && [";", "raiserror", "throw"].iter().any(|sign| sql.trim_end_matches(';').to_lowercase().contains(sign))
}

fn unless_outputs(readings: Vec<Reading>) -> Vec<Reading> {
    if readings.first().is_some_and(|first| first.column.name == OUTPUTS) { Vec::new() } else { readings }
}

/// SQL Server's analysis gives up at temporary tables and dynamic SQL. Its older way goes through the batch
/// without doing anything, unless a procedure turns that off, so the caller must roll it back.
pub fn describe_by_format_only(server: &Server, call: &Call, values: &Buffer) -> Result<Vec<Reading>> {
    let unwatched = server.unwatched();
    unwatched.run("SET FMTONLY ON")?;
    let described = bound(server, call, values).and_then(|mut command| {
        command.execute_directly(&call.sql)?;
        while command.width()? == 0 && command.next_result()? {}
        readings(&command, server.dialect).map(unless_outputs)
    });
    // A session that stayed so would skip every statement, and call that a success.
    unwatched.run("SET FMTONLY OFF").map_err(|error| Error::new(sql::CONNECTION, error.to_string()))?;
    described
}

impl Query {
    pub fn start(server: &Server, statement: &Statement, values: &Buffer, in_transaction: bool) -> Result<Self> {
        let mut call = Call::new(statement, values, server.dialect);
        let (mut known, mut pages) = (None, None);
        if server.dialect == Dialect::Postgres && call.outputs == Outputs::Bound && postgres::can_wrap(&call.sql) {
            let readings = describe(server, &call, values)?;
            (call.sql, pages) = postgres::wrap(server, &call.sql, &readings, in_transaction)?;
            known = Some(readings);
        }
        let mut command = bound(server, &call, values)?;
        command.execute_directly(&call.sql)?;
        let mut query = Self {
            server: server.clone(),
            command,
            readings: Vec::new(),
            reader: None,
            pages,
            outputs: call.outputs,
            output_count: (0..statement.parameters())
                .filter(|index| statement.direction(*index) != Direction::Input)
                .count(),
            only_reads: statement.effect() == Effect::Reads && !may_fail_later(&call.sql, server.dialect),
            has_more: true,
        };
        query.readings = match known {
            Some(readings) => readings,
            None => query.first_result()?,
        };
        Ok(query)
    }

    /// A procedure's counts of changed rows come before it.
    fn first_result(&mut self) -> Result<Vec<Reading>> {
        while self.has_more && self.command.width()? == 0 {
            self.has_more = self.command.next_result()?;
        }
        if !self.has_more || self.stands_at_outputs()? {
            Ok(Vec::new())
        } else {
            readings(&self.command, self.server.dialect)
        }
    }

    fn stands_at_outputs(&self) -> Result<bool> {
        Ok(match self.outputs {
            Outputs::Bound => false,
            Outputs::FirstRow => self.command.width()? > 0,
            Outputs::LastResult => self.command.width()? > 0 && self.command.describe(0)?.name == OUTPUTS,
        })
    }

    pub fn columns(&self) -> Vec<SqlColumn> {
        self.readings.iter().map(|reading| reading.column.clone()).collect()
    }

    pub fn fetch(&mut self, wish: &Wish<'_>) -> Result<Step> {
        let step = self
            .next_rows(wish)
            .and_then(|rows| rows.map_or_else(|| self.finish().map(Step::End), |rows| Ok(Step::Rows(rows))));
        self.has_more &= step.is_ok();
        step
    }

    fn next_rows(&mut self, wish: &Wish<'_>) -> Result<Option<Buffer>> {
        if let Some(pages) = &mut self.pages {
            return pages.next(&self.readings, wish);
        }
        if self.readings.is_empty() || !self.has_more {
            return Ok(None);
        }
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unstarted => unstarted.insert(Reader::start(&mut self.command, &self.readings, wish)?),
        };
        let rows = reader.next(&mut self.command, wish)?;
        if rows.is_none() {
            self.has_more = self.command.next_result()?;
        }
        Ok(rows)
    }

    /// Runs the statement to its end, and gives its outputs.
    fn finish(&mut self) -> Result<Buffer> {
        let mut outputs = None;
        while std::mem::take(&mut self.has_more) {
            if self.stands_at_outputs()? {
                outputs = self.row_of_outputs()?;
            } else if self.outputs == Outputs::Bound {
                drain(&mut self.command, false)?;
                break;
            } else if self.command.width()? > 0 {
                self.command.bind_columns(Vec::new())?;
                while self.command.fetch()? > 0 {}
            }
            self.has_more = self.command.next_result()?;
        }
        let outputs = if self.outputs == Outputs::Bound { self.bound_outputs()? } else { outputs.unwrap_or_default() };
        if outputs.len() != self.output_count {
            let message =
                format!("the statement gave {} outputs for {} output parameters", outputs.len(), self.output_count);
            return Err(Error::new(sql::FAILED, message));
        }
        Ok(if outputs.is_empty() { Buffer::default() } else { Buffer::new(1, outputs) })
    }

    fn row_of_outputs(&mut self) -> Result<Option<Vec<Column>>> {
        let readings = readings(&self.command, self.server.dialect)?;
        let wish = Wish { types: &vec![Some(DataType::STRING); readings.len()], max_rows: 1, max_bytes: usize::MAX };
        let row = Reader::start(&mut self.command, &readings, &wish)?.next(&mut self.command, &wish)?;
        Ok(row.map(|row| row.into_columns().split_off((self.outputs == Outputs::LastResult).into())))
    }

    fn bound_outputs(&self) -> Result<Vec<Column>> {
        let outputs = self.command.parameters().iter().filter(|parameter| parameter.direction != Direction::Input);
        let column = |parameter: &Parameter| {
            let mut values = Values::new(parameter.cells.carrier());
            match parameter.cells.get(0) {
                Cell::Null => values.push(None),
                Cell::Whole(bytes) => values.push(Some(bytes)),
                Cell::Cut(bytes) => {
                    return Err(Error::new(
                        sql::FAILED,
                        format!("an output parameter is longer than {} bytes", bytes.len()),
                    ));
                }
            }
            values.finish()
        };
        outputs.map(column).collect()
    }

    /// A statement that may change something runs to its end, whether or not its rows are wanted.
    pub fn close(mut self) -> Result<()> {
        match self.pages.take() {
            Some(pages) => pages.close(self.has_more && !self.only_reads),
            None if self.has_more && !self.only_reads => drain(&mut self.command, false).map(drop),
            None => Ok(()),
        }
    }
}
