//! Bulk inserts, by `COPY` where it can go.

use std::pin::pin;

use futures_util::SinkExt;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{CONNECTION, Dialect, NOT_FOUND, REFUSED, TableName, convert};
use tokio_postgres::error::{DbError, SqlState};

use crate::catalog::{self, Relation};
use crate::encode::{BINARY_HEADER, BINARY_TRAILER, Encoder};
use crate::fault::Fault;
use crate::link::Link;
use crate::numeric::scale_needed;
use crate::parameters::Parameters;
use crate::types::Described;

/// The server works on one chunk while the next is written.
const CHUNK: usize = 64 << 10;

/// Some columns of a table, for as long as nothing redefines it.
pub struct Target {
    /// With just those columns.
    relation: Relation,
    names: Vec<String>,
    /// `COPY` in binary and in text, once needed.
    copies: [Option<tokio_postgres::Statement>; 2],
}

impl Target {
    pub fn find(link: &Link, table: &TableName, names: &[String]) -> Result<Self> {
        let missing = || Error::new(NOT_FOUND, format!("there is no table `{table}`"));
        let mut relation = catalog::find(link, table)?.ok_or_else(missing)?;
        let column = |name: &String| {
            let found = relation.columns.iter().find(|described| described.column.name == *name).cloned();
            found.ok_or_else(|| {
                Error::new(NOT_FOUND, format!("the table `{table}` has no column `{name}`")).column(name)
            })
        };
        relation.columns = names.iter().map(column).collect::<Result<_>>()?;
        Ok(Self { relation, names: names.to_vec(), copies: [None, None] })
    }

    pub fn load(&mut self, link: &Link, rows: &Buffer) -> Result<()> {
        let Self { relation, names, .. } = &*self;
        let fitted = relation.columns.iter().zip(rows.columns()).map(|(column, values)| fit(column, values));
        let rows = Buffer::new(rows.rows(), fitted.collect::<Result<_>>()?);
        let encoder = Encoder::new(rows.columns(), relation.columns.iter().map(|column| column.form));
        // The client library loses its place in the conversation if `COPY` fails before it has read anything. So
        // `INSERT` takes whatever might, and gives the error if there is one.
        let could_fail_early = !relation.takes_copy
            || (relation.has_opening_trigger && !encoder.is_binary())
            || relation.columns.iter().any(|described| described.column.generated)
            || (0..names.len()).any(|place| names[..place].contains(&names[place]));
        if could_fail_early || names.is_empty() { self.insert(link, &rows) } else { self.copy(link, &rows, &encoder) }
    }

    fn insert(&self, link: &Link, rows: &Buffer) -> Result<()> {
        let sql = match self.names.is_empty() {
            true => format!("INSERT INTO {} DEFAULT VALUES", Dialect::Postgres.quote_table(&self.relation.name)),
            false => crate::driver::render(&Dialect::Postgres.insert(&self.relation.name, &self.names)),
        };
        let parameters = Parameters::new(rows)?;
        parameters.execute(link, &parameters.prepare(link, &sql, true)?.0, true).map(drop)
    }

    fn copy(&mut self, link: &Link, rows: &Buffer, encoder: &Encoder) -> Result<()> {
        let (table, is_binary) = (Dialect::Postgres.quote_table(&self.relation.name), encoder.is_binary());
        // A wait for the lock may fail too, so it comes first.
        link.run(link.client.batch_execute(&format!("LOCK TABLE ONLY {table} IN ROW EXCLUSIVE MODE")))?;
        let statement = match &mut self.copies[usize::from(!is_binary)] {
            Some(statement) => statement,
            none => {
                let (columns, format) =
                    (Dialect::Postgres.quote_list(&self.names), if is_binary { "binary" } else { "text" });
                let sql = format!("COPY {table} ({columns}) FROM STDIN (FORMAT {format})");
                none.insert(link.run(link.client.prepare(&sql))?)
            }
        };
        let mut has_started = false;
        let copied = link.run(async {
            let mut sink = pin!(link.client.copy_in(&*statement).await?);
            has_started = true;
            let (mut left, mut chunk) = (0..rows.rows(), if is_binary { BINARY_HEADER.to_vec() } else { Vec::new() });
            while !left.is_empty() {
                chunk.reserve(CHUNK + CHUNK / 8);
                encoder.write(&mut left, CHUNK, &mut chunk);
                if is_binary && left.is_empty() {
                    chunk.extend_from_slice(BINARY_TRAILER);
                }
                sink.feed(Bytes::from(std::mem::take(&mut chunk))).await?;
            }
            sink.finish().await
        });
        copied.map(drop).map_err(|fault| match fault {
            Fault::Server(said) if has_started => self.blame(said, rows),
            Fault::Other(error) if has_started || error.code() == CONNECTION => error,
            early => link.abandon(&early.into_error().to_string()),
        })
    }

    /// Adds the row, column and value, as far as the server's words give them away.
    fn blame(&self, said: Box<DbError>, rows: &Buffer) -> Error {
        let (row, column) = self.place_in_context(&said).unzip();
        let key = self.key_in_detail(&said);
        let column = column.flatten().or(key.map(|(column, _)| column));
        // Foreign keys are checked after the last row, when the server no longer counts them.
        let row = row.or_else(|| {
            let (column, text) = key?;
            let values = convert(&rows.columns()[column], DataType::STRING).0;
            values.iter().position(|value| value == Value::Text(text))
        });
        let mut error = Fault::Server(said).into_error();
        if error.code() != REFUSED {
            return error;
        }
        if let Some(column) = column {
            error = error.column(&self.names[column]);
        }
        match (row.filter(|row| *row < rows.rows()), column) {
            (Some(row), Some(column)) => error.line(row as u64).value(rows.columns()[column].value(row)),
            (Some(row), None) => error.line(row as u64),
            (None, _) => error,
        }
    }

    /// From `COPY table, line 7, column name: "value"`, whose words may be in any language.
    fn place_in_context(&self, said: &DbError) -> Option<(usize, Option<usize>)> {
        let after_table = said.where_()?.split_once(&format!("COPY {}, ", self.relation.name.table()))?.1;
        let number = after_table.trim_start_matches(|c: char| !c.is_ascii_digit());
        let (digits, rest) = number.split_at(number.find(|c: char| !c.is_ascii_digit()).unwrap_or(number.len()));
        let named = rest.strip_prefix(", ").and_then(|rest| Some(rest.split_once(' ')?.1));
        let is_named = |name: &String| {
            named.and_then(|named| named.strip_prefix(name)).is_some_and(|end| end.is_empty() || end.starts_with(':'))
        };
        Some((digits.parse::<usize>().ok()?.checked_sub(1)?, self.names.iter().position(is_named)))
    }

    /// From `Key (name)=(value) is not present…`, for a key of one column.
    fn key_in_detail<'a>(&self, said: &'a DbError) -> Option<(usize, &'a str)> {
        let is_of_key = [SqlState::FOREIGN_KEY_VIOLATION, SqlState::UNIQUE_VIOLATION].contains(said.code());
        let (name, rest) = said.detail().filter(|_| is_of_key)?.split_once('(')?.1.split_once(")=(")?;
        Some((self.names.iter().position(|known| known == name.trim_matches('"'))?, rest.rsplit_once(')')?.0))
    }
}

/// The values in the column's type, or the refusal of the first that the server would round or cut.
fn fit(Described { column, scale, .. }: &Described, values: &Column) -> Result<Column> {
    let refuse = |row: usize, why: &str| {
        Error::new(REFUSED, format!("the value does not fit {}: {why}", column.declared))
            .column(&column.name)
            .value(values.value(row))
            .line(row as u64)
    };
    let (fitted, misfits) = match values.data_type() {
        whole if column.loose && (whole.is_integer() || whole == DataType::Bool) => {
            convert(values, DataType::decimal(20, 0))
        }
        _ => column.fit(values),
    };
    if let Some((row, misfit)) = misfits.first() {
        return Err(refuse(*row as usize, misfit.reason()));
    }
    let Some(scale) = *scale else { return Ok(fitted) };
    let is_rounded = |value| matches!(value, Value::Text(text) if scale_needed(text) > Some(scale.into()));
    let rounded = convert(&fitted, DataType::STRING).0.iter().position(is_rounded);
    rounded.map_or(Ok(fitted), |row| Err(refuse(row, "it would be rounded").truncation()))
}
