//! Answers the host's requests with a connection's driver.

use penstock_columns::{Buffer, Column, Value};
use penstock_contract::{self as contract, RowError, SqlReply, SqlRequest};

use super::cursor::pick;
use super::table::each_into;
use super::{CONNECTION, Driver, Effect, SqlColumn, Statement, Step, TableName, Wish, convert, state};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Server {
    /// The transaction and its savepoints.
    depth: usize,
    reading: Option<Reading>,
}

struct Reading {
    picked: Vec<(usize, SqlColumn)>,
    wish: Wish,
    /// A transaction or savepoint ends with the result.
    is_guarded: bool,
    only_reads: bool,
}

fn misuse(what: &str) -> Error {
    Error(contract::Error::contract(what))
}

fn statement_for(statement: contract::Statement, parameters: &Buffer) -> Result<Statement> {
    let (statement, given) = (Statement(statement), parameters.columns());
    if statement.parameters() != given.len() || given.iter().any(Column::is_pruned) {
        return Err(misuse("a statement needs a column of values for each of its parameters"));
    }
    Ok(statement)
}

fn execute_all(driver: &mut dyn Driver, statements: Vec<contract::Statement>, parameters: &Buffer) -> Result<u64> {
    let mut columns = parameters.columns().iter().filter(|_| parameters.rows() == 1).cloned();
    let execute = |statement: contract::Statement| {
        let own = Buffer::new(1, columns.by_ref().take(statement.parts.len().saturating_sub(1)).collect());
        driver.execute(&statement_for(statement, &own)?, &own).map_err(|mut error| {
            // It would be the row of the parameters, which says nothing.
            error.0.line = None;
            error
        })
    };
    statements.into_iter().map(execute).sum()
}

impl Server {
    pub fn answer(
        &mut self,
        driver: &mut dyn Driver,
        request: SqlRequest,
        rows: &Buffer,
    ) -> Result<(SqlReply, Buffer)> {
        let done = |()| SqlReply::Done;
        let reply = match request {
            SqlRequest::Fetch(_) => return self.fetch(driver),
            SqlRequest::Close(_) => self.close(driver, Ok(()), false).map(done),
            _ if self.reading.is_some() => Err(misuse("a session was used while its result was open")),
            SqlRequest::Dialect => Ok(SqlReply::Text(Some(driver.dialect().name().into()))),
            SqlRequest::ListTables => {
                self.guarded(driver, Effect::Reads, |driver| driver.tables()).map(each_into).map(SqlReply::Tables)
            }
            SqlRequest::DescribeTable(name) => self
                .guarded(driver, Effect::Reads, |driver| driver.table(&TableName(name)))
                .map(|table| SqlReply::Tables(table.into_iter().map(Into::into).collect())),
            SqlRequest::Describe(_) | SqlRequest::Query(_) if rows.rows() != 1 => {
                Err(misuse("a query takes one row of parameters"))
            }
            SqlRequest::Describe(statement) => {
                let statement = statement_for(statement, rows)?;
                let columns = self.guarded(driver, Effect::Reads, |driver| driver.describe(&statement, rows));
                columns.map(each_into).map(SqlReply::Columns)
            }
            SqlRequest::Query(query) => self.open(driver, &query, rows),
            SqlRequest::Execute(_) if rows.rows() == 0 => Ok(SqlReply::Changed(0)),
            SqlRequest::Execute(statement) => {
                let statement = statement_for(statement, rows)?;
                self.guarded(driver, statement.effect(), |driver| driver.execute(&statement, rows))
                    .map(SqlReply::Changed)
            }
            SqlRequest::ExecuteAll(statements) => self
                .guarded(driver, Effect::Writes, |driver| execute_all(driver, statements, rows))
                .map(SqlReply::Changed),
            SqlRequest::Load((_, columns))
                if columns.len() != rows.columns().len() || rows.columns().iter().any(Column::is_pruned) =>
            {
                Err(misuse("a load needs a column of values for each name"))
            }
            SqlRequest::Load(_) if rows.rows() == 0 => Ok(SqlReply::Done),
            SqlRequest::Load((table, columns)) => {
                self.guarded(driver, Effect::Writes, |driver| driver.load(&TableName(table), &columns, rows)).map(done)
            }
            SqlRequest::Recall(key) => state::recall(self, driver, &key).map(SqlReply::Text),
            SqlRequest::Remember((key, value)) => {
                self.guarded(driver, Effect::Writes, |driver| state::remember(driver, &key, value.as_deref())).map(done)
            }
            SqlRequest::Begin => self.begin(driver).map(done),
            SqlRequest::Check => driver.check().map(done),
            SqlRequest::Commit => self.end(driver, true).map(done),
            SqlRequest::Rollback => self.end(driver, false).map(done),
            SqlRequest::SessionId => driver.session_id().map(SqlReply::Text),
            SqlRequest::Blocks(id) => {
                self.guarded(driver, Effect::Reads, |driver| driver.blocks(&id)).map(SqlReply::Truth)
            }
        };
        Ok((reply?, Buffer::default()))
    }

    pub(super) fn begin(&mut self, driver: &mut dyn Driver) -> Result<()> {
        match self.depth {
            0 => driver.begin()?,
            depth => driver.savepoint(&format!("penstock_{depth}"))?,
        }
        self.depth += 1;
        Ok(())
    }

    pub(super) fn end(&mut self, driver: &mut dyn Driver, keep: bool) -> Result<()> {
        self.depth = self.depth.checked_sub(1).ok_or_else(|| misuse("there is no transaction to end"))?;
        let savepoint = format!("penstock_{}", self.depth);
        let lost = |error: Error| Error::new(CONNECTION, format!("the transaction is lost: {error}"));
        match (self.depth, keep) {
            (0, true) => driver.commit().inspect_err(|_| drop(driver.rollback())),
            (0, false) => driver.rollback().map_err(lost),
            (_, true) => driver.release(&savepoint).map_err(lost),
            (_, false) => driver.rollback_to(&savepoint).map_err(lost),
        }
    }

    /// Within a transaction a read is guarded too, since some databases give up a transaction at any error.
    fn guard(&mut self, driver: &mut dyn Driver, effect: Effect) -> Result<bool> {
        let is_needed = effect == Effect::Writes || (effect == Effect::Reads && self.depth > 0);
        if is_needed { self.begin(driver).map(|()| true) } else { Ok(false) }
    }

    /// Ends a guard. If its work cannot be undone, the error says that the session is lost.
    fn unguard<T>(&mut self, driver: &mut dyn Driver, result: Result<T>, keep: bool) -> Result<T> {
        let ended = self.end(driver, keep && result.is_ok());
        match (result, ended) {
            (Ok(value), ended) => ended.map(|()| value),
            (Err(error), Ok(())) => Err(error),
            (Err(mut error), Err(_)) => {
                if error.code() != CONNECTION {
                    error.0.message += "; the database has ended the transaction";
                    error.0.code = CONNECTION.into();
                }
                Err(error)
            }
        }
    }

    pub(super) fn guarded<T>(
        &mut self,
        driver: &mut dyn Driver,
        effect: Effect,
        work: impl FnOnce(&mut dyn Driver) -> Result<T>,
    ) -> Result<T> {
        let is_guarded = self.guard(driver, effect)?;
        let result = work(driver);
        if is_guarded { self.unguard(driver, result, true) } else { result }
    }

    fn open(&mut self, driver: &mut dyn Driver, query: &contract::Query, parameters: &Buffer) -> Result<SqlReply> {
        let statement = statement_for(query.statement.clone(), parameters)?;
        let is_guarded = self.guard(driver, statement.effect())?;
        let started = driver
            .query(&statement, parameters)
            .and_then(|columns| Ok((pick(query, &columns).inspect_err(|_| drop(driver.close()))?, columns.len())));
        let (picked, width) = match started {
            Ok(started) => started,
            Err(error) if is_guarded => return self.unguard(driver, Err(error), false),
            Err(error) => return Err(error),
        };
        let mut types = vec![None; width];
        picked.iter().for_each(|(position, column)| types[*position] = Some(column.data_type));
        let wish = Wish { types, max_rows: query.max_rows.max(1) as usize, max_bytes: query.max_bytes.max(1) as usize };
        let columns = picked.iter().map(|(_, column)| column.clone().into()).collect();
        self.reading = Some(Reading { picked, wish, is_guarded, only_reads: statement.effect() == Effect::Reads });
        Ok(SqlReply::Opened((0, columns)))
    }

    fn fetch(&mut self, driver: &mut dyn Driver) -> Result<(SqlReply, Buffer)> {
        let reading = self.reading.as_ref().ok_or_else(|| misuse("no result is open"))?;
        match driver.fetch(&reading.wish) {
            Ok(Step::Rows(rows)) if rows.columns().len() == reading.wish.types.len() => {
                let (rows, errors) = reading.shape(&rows);
                Ok((SqlReply::Rows(errors), rows))
            }
            Ok(Step::Rows(_)) => self.close(driver, Err(misuse("a driver's rows differ from its columns")), false),
            Ok(Step::End(outputs)) => self.close(driver, Ok((SqlReply::Ended, outputs)), true),
            Err(error) => self.close(driver, Err(error), false),
        }
    }

    /// A query that was given up may have been cancelled, so its guard is undone unless it changed something.
    fn close<T>(&mut self, driver: &mut dyn Driver, result: Result<T>, has_ended: bool) -> Result<T> {
        let Some(reading) = self.reading.take() else { return result };
        let closed = driver.close();
        let result = result.and_then(|value| closed.map(|()| value));
        if reading.is_guarded { self.unguard(driver, result, has_ended || !reading.only_reads) } else { result }
    }
}

impl Reading {
    fn shape(&self, rows: &Buffer) -> (Buffer, Vec<RowError>) {
        let given = |position: &usize| &rows.columns()[*position];
        let raw = |row: usize| {
            let values = self.picked.iter().map(|(position, _)| given(position).value(row));
            values.map(|value: Value<'_>| value.to_string()).collect::<Vec<_>>().join(",")
        };
        let mut errors = Vec::new();
        let mut converted = |(position, column): &(usize, SqlColumn)| {
            let (values, misfits) = convert(given(position), column.data_type);
            for (row, misfit) in misfits.into_iter().map(|(row, misfit)| (row as usize, misfit)) {
                let error = Error::from(misfit).column(&column.name).value(given(position).value(row));
                let error = error.help("declare the column with a type that holds it, or convert it in the query");
                errors.push(error.of_row(row, Some(raw(row))));
            }
            values
        };
        let buffer = Buffer::new(rows.rows(), self.picked.iter().map(&mut converted).collect());
        errors.sort_by_key(|error| error.row);
        (buffer, errors)
    }
}
