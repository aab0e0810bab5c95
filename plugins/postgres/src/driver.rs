//! One session, as the SDK's driver.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::pin::pin;

use futures_util::TryStreamExt;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{
    Dialect, Direction, Driver, Effect, FAILED, SqlColumn, Statement, Step, Table, TableName, Wish, convert,
};
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::Type;

use crate::catalog;
use crate::link::{Cancel, Link};
use crate::load::Target;
use crate::parameters::Parameters;
use crate::read::Reading;
use crate::types::of_result;
use crate::words::{changes_rows, copies_with_client, first_word, is_query};

/// It follows the queue for a lock, in which a third session may stand between the two.
const BLOCKS: &str = "
    WITH RECURSIVE ahead (pid) AS (
        SELECT unnest(pg_blocking_pids($1::int)) UNION SELECT unnest(pg_blocking_pids(pid)) FROM ahead
    )
    SELECT EXISTS (SELECT FROM ahead WHERE pid = pg_backend_pid())";

pub struct Session {
    reading: Option<Reading>,
    /// The types of the open statement's output parameters.
    outputs: Vec<DataType>,
    targets: HashMap<(TableName, Vec<String>), Target>,
    /// Counts the statements that may have redefined a table.
    definitions: u64,
    /// That count at the start of the transaction and at each savepoint.
    levels: Vec<u64>,
    state_table: TableName,
    link: Link,
}

pub fn render(statement: &Statement) -> String {
    // The spaces keep it apart from a word on either side, as in `LIMIT?`.
    statement.render(|place| format!(" ${} ", place + 1))
}

impl Session {
    pub fn new(link: Link, state_table: TableName) -> Self {
        let (outputs, targets, levels) = Default::default();
        Self { reading: None, outputs, targets, definitions: 0, levels, state_table, link }
    }

    pub fn leave(self) {
        drop((self.reading, self.targets));
        self.link.leave();
    }

    fn in_transaction(&self) -> bool {
        !self.levels.is_empty()
    }

    /// The text of a statement that is about to run.
    fn admit(&mut self, statement: &Statement) -> Result<String> {
        let sql = render(statement);
        if copies_with_client(&sql) {
            return Err(Error::new(FAILED, "a statement cannot COPY from STDIN or to STDOUT")
                .help("move the rows with a data flow, which uses COPY itself"));
        }
        let word = first_word(&sql);
        if statement.effect() != Effect::Reads && !changes_rows(&word) && word != "truncate" {
            self.definitions += 1;
            self.targets.clear();
        }
        Ok(sql)
    }

    /// Runs statements that steer the transaction, and makes sure that the answers are theirs.
    fn steer(&self, cancel: Cancel, statements: &[&str]) -> Result<()> {
        let answers = self.link.run_until(cancel, self.link.client.simple_query(&statements.join("; ")))?;
        match answers.iter().filter(|answer| matches!(answer, SimpleQueryMessage::CommandComplete(_))).count() {
            done if done == statements.len() => Ok(()),
            _ => Err(self.link.abandon("the server's answers are out of step")),
        }
    }

    fn end_transaction(&mut self, statements: &[&str]) -> Result<()> {
        self.levels.clear();
        self.targets.clear();
        self.link.deferred.take();
        self.steer(Cancel::Never, statements)
    }

    /// `CALL` gives its output parameters as a row.
    fn read_outputs(&mut self, wish: &Wish) -> Result<Buffer> {
        let wanted: Vec<_> = self.outputs.iter().copied().map(Some).collect();
        let mut rows = Vec::new();
        while let Some(reading) = &mut self.reading
            && let Some(more) = reading.fetch(&self.link, &wanted, wish)?
        {
            rows.push(more);
            if rows.iter().map(Buffer::rows).sum::<usize>() > 1 {
                break;
            }
        }
        let row = match &rows[..] {
            [row] if row.rows() == 1 => row,
            _ => return Err(Error::new(FAILED, "a statement with output parameters must give exactly one row")),
        };
        let output = |(values, to): (&Column, &DataType)| {
            let (converted, mut misfits) = convert(values, *to);
            misfits.pop().map_or(Ok(converted), |(_, misfit)| Err(Error::from(misfit).value(values.value(0))))
        };
        Ok(Buffer::new(1, row.columns().iter().zip(&self.outputs).map(output).collect::<Result<_>>()?))
    }
}

fn output_types(statement: &Statement, parameters: &Buffer) -> Vec<DataType> {
    let places = (0..statement.parameters()).filter(|place| statement.direction(*place) != Direction::Input);
    places.map(|place| parameters.columns()[place].data_type()).collect()
}

impl Driver for Session {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        catalog::list(&self.link)
    }

    fn table(&mut self, name: &TableName) -> Result<Option<Table>> {
        Ok(catalog::find(&self.link, name)?.map(Into::into))
    }

    fn describe(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let (prepared, _) =
            Parameters::new(parameters)?.prepare(&self.link, &render(statement), self.in_transaction())?;
        let columns = if output_types(statement, parameters).is_empty() { prepared.columns() } else { &[] };
        Ok(columns.iter().map(|column| of_result(column).column).collect())
    }

    fn query(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let sql = self.admit(statement)?;
        let reading = Reading::start(&self.link, &sql, statement.effect(), parameters, self.in_transaction())?;
        let columns = reading.columns();
        (self.reading, self.outputs) = (Some(reading), output_types(statement, parameters));
        match self.outputs.len() {
            0 => Ok(columns),
            outputs if outputs == columns.len() => Ok(Vec::new()),
            outputs => {
                self.close()?;
                let message = format!("the statement gives {} values for {outputs} output parameters", columns.len());
                Err(Error::new(FAILED, message).help("make each OUT and INOUT argument of a CALL an output parameter"))
            }
        }
    }

    fn fetch(&mut self, wish: &Wish) -> Result<Step> {
        if !self.outputs.is_empty() {
            return self.read_outputs(wish).map(Step::End);
        }
        let rows = self.reading.as_mut().map(|reading| reading.fetch(&self.link, &wish.types, wish)).transpose()?;
        Ok(rows.flatten().map_or_else(|| Step::End(Buffer::default()), Step::Rows))
    }

    fn close(&mut self) -> Result<()> {
        self.reading.take().map_or(Ok(()), |reading| reading.close(&self.link))
    }

    fn execute(&mut self, statement: &Statement, values: &Buffer) -> Result<u64> {
        let (sql, link) = (self.admit(statement)?, &self.link);
        let counted = if statement.parameters() == 0 && values.rows() == 1 {
            link.run(async {
                let (mut answers, mut counted) = (pin!(link.client.simple_query_raw(&sql).await?), 0);
                while let Some(answer) = answers.try_next().await? {
                    if let SimpleQueryMessage::CommandComplete(rows) = answer {
                        counted += rows;
                    }
                }
                Ok(counted)
            })?
        } else {
            let parameters = Parameters::new(values)?;
            let (prepared, _) = parameters.prepare(link, &sql, self.in_transaction())?;
            parameters.execute(link, &prepared, self.in_transaction())?
        };
        // The server counts the rows that a query gives, too.
        Ok(if statement.effect() == Effect::Reads || is_query(&first_word(&sql)) { 0 } else { counted })
    }

    fn load(&mut self, table: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        let target = match self.targets.entry((table.clone(), columns.to_vec())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Target::find(&self.link, table, columns)?),
        };
        target.load(&self.link, rows)
    }

    fn begin(&mut self) -> Result<()> {
        self.steer(Cancel::WhenStopping, &["BEGIN"])?;
        self.levels.push(self.definitions);
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        if !self.in_transaction() {
            return self.steer(Cancel::WhenStopping, &["SELECT"]);
        }
        self.savepoint("penstock_check")?;
        match self.steer(Cancel::WhenStopping, &["SET CONSTRAINTS ALL IMMEDIATE"]) {
            Ok(()) => self.release("penstock_check"),
            Err(error) => self.rollback_to("penstock_check").and(Err(error)),
        }
    }

    fn commit(&mut self) -> Result<()> {
        // In an aborted transaction COMMIT alone would roll back and succeed; the SELECT fails.
        self.end_transaction(&["SELECT", "COMMIT"])
    }

    fn rollback(&mut self) -> Result<()> {
        self.end_transaction(&["ROLLBACK"])
    }

    fn savepoint(&mut self, name: &str) -> Result<()> {
        self.levels.push(self.definitions);
        self.link.deferred.get_mut().push(format!("SAVEPOINT {name}"));
        Ok(())
    }

    fn release(&mut self, name: &str) -> Result<()> {
        self.levels.pop();
        self.link.deferred.get_mut().push(format!("RELEASE {name}"));
        Ok(())
    }

    fn rollback_to(&mut self, name: &str) -> Result<()> {
        if self.levels.pop() != Some(self.definitions) {
            self.targets.clear();
        }
        // What is still deferred has done nothing, and need not be sent to be undone.
        let (deferred, set) = (self.link.deferred.get_mut(), format!("SAVEPOINT {name}"));
        let released = format!("RELEASE {name}");
        let unsent = deferred.iter().rposition(|statement| *statement == set);
        deferred.truncate(unsent.unwrap_or(0));
        if unsent.is_some() { Ok(()) } else { self.steer(Cancel::Never, &[&format!("ROLLBACK TO {name}"), &released]) }
    }

    fn session_id(&mut self) -> Result<Option<String>> {
        Ok(self.link.run(self.link.client.query_typed_one("SELECT pg_backend_pid()::text", &[]))?.try_get(0)?)
    }

    fn blocks(&mut self, session_id: &str) -> Result<bool> {
        Ok(self.link.run(self.link.client.query_typed_one(BLOCKS, &[(&session_id, Type::TEXT)]))?.try_get(0)?)
    }

    fn state_table(&self) -> TableName {
        self.state_table.clone()
    }
}
