//! Binds values so that they go wherever a literal could.

use std::collections::VecDeque;

use bytes::BytesMut;
use futures_util::FutureExt;
use futures_util::future::maybe_done;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{FAILED, REFUSED};
use tokio_postgres::Statement as Prepared;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use crate::encode::Literals;
use crate::fault::Fault;
use crate::link::Link;

const MOST_PARAMETERS: usize = i16::MAX as usize;

pub struct Parameters<'a> {
    columns: &'a [Column],
    literals: Vec<Literals>,
    rows: usize,
}

impl<'a> Parameters<'a> {
    pub fn new(values: &'a Buffer) -> Result<Self> {
        let columns = values.columns();
        if columns.len() > MOST_PARAMETERS {
            return Err(Error::new(FAILED, format!("a statement takes at most {MOST_PARAMETERS} parameters")));
        }
        columns.iter().try_for_each(refuse_nanoseconds)?;
        Ok(Self { columns, literals: columns.iter().map(Literals::new).collect(), rows: values.rows() })
    }

    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Literal<'_>> {
        self.literals.iter().map(move |literals| Literal(literals.get(row)))
    }

    /// Tries the values' own types, and then those that literals would have. Gives the types that did.
    pub fn prepare(&self, link: &Link, sql: &str, in_transaction: bool) -> Result<(Prepared, Vec<Type>)> {
        let mut types: Vec<_> = self.columns.iter().map(own_type).collect();
        let (is_guarded, mut first_fault) = (in_transaction && !types.is_empty(), None);
        if is_guarded {
            link.deferred.borrow_mut().push("SAVEPOINT penstock_prepare".into());
        }
        loop {
            let fault = match link.run(link.client.prepare_typed(sql, &types)) {
                Ok(prepared) if prepared.params().len() > types.len() => {
                    return Err(Error::new(FAILED, "the statement has a parameter such as `$1`").help("write `?`"));
                }
                Ok(prepared) => {
                    link.deferred.borrow_mut().extend(is_guarded.then(|| "RELEASE penstock_prepare".into()));
                    return Ok((prepared, types));
                }
                Err(fault) => fault,
            };
            let Some(said) = fault.said() else { return Err(fault.into()) };
            match (said.code().code(), open_place(said.message(), &types)) {
                // Nothing tells its type, as in `? IS NULL`.
                ("42P18", Some(open)) => types[open] = Type::TEXT,
                // No such function, operator or cast, or more than one.
                ("42883" | "42804" | "42846" | "42725", _) if first_fault.is_none() && !types.is_empty() => {
                    types = self.columns.iter().map(literal_type).collect();
                    first_fault = Some(fault);
                }
                _ => return Err(first_fault.unwrap_or(fault).of_statement()),
            }
            link.deferred.borrow_mut().extend(is_guarded.then(|| "ROLLBACK TO penstock_prepare".into()));
        }
    }

    /// Runs the statement for each row. In a transaction, where nothing runs after a failure, rows do not wait
    /// for the answers to those before.
    pub fn execute(&self, link: &Link, prepared: &Prepared, in_transaction: bool) -> Result<u64> {
        const MOST_UNDER_WAY: usize = 512;
        let (mut answered, mut changed) = (0, 0);
        let outcome = link.run(async {
            let mut under_way = VecDeque::new();
            while answered < self.rows {
                // The server logs an error for each row that follows a failure, so trust is earned.
                let window = if in_transaction { (8 + answered).min(MOST_UNDER_WAY) } else { 1 };
                if under_way.len() <= window / 2 {
                    for row in answered + under_way.len()..self.rows.min(answered + window) {
                        let mut sent = Box::pin(maybe_done(link.client.execute_raw(prepared, self.row(row))));
                        // The first poll queues the request.
                        sent.as_mut().now_or_never();
                        under_way.push_back(sent);
                    }
                }
                if let Some(mut oldest) = under_way.pop_front() {
                    oldest.as_mut().await;
                    changed += oldest.as_mut().take_output().transpose()?.unwrap_or(0);
                }
                answered += 1;
            }
            Ok(())
        });
        match outcome.map_err(Fault::into_error) {
            Err(error) if error.code() == REFUSED && self.rows > 1 => Err(error.line(answered as u64)),
            outcome => outcome.map(|()| changed),
        }
    }
}

/// The parameter that a message names as `$N`, if its type was left to the server.
fn open_place(message: &str, types: &[Type]) -> Option<usize> {
    let number: usize = message.rsplit_once('$')?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    number.checked_sub(1).filter(|place| types.get(*place) == Some(&Type::UNKNOWN))
}

fn own_type(column: &Column) -> Type {
    match column.data_type() {
        DataType::Bool => Type::BOOL,
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::UInt8 | DataType::UInt16 => Type::INT4,
        DataType::Int64 | DataType::UInt32 => Type::INT8,
        DataType::UInt64 | DataType::Decimal { .. } => Type::NUMERIC,
        DataType::Float32 => Type::FLOAT4,
        DataType::Float64 => Type::FLOAT8,
        DataType::Binary => Type::BYTEA,
        DataType::Date => Type::DATE,
        DataType::Time => Type::TIME,
        DataType::Timestamp | DataType::Timestamp7 => Type::TIMESTAMP,
        DataType::TimestampTz => Type::TIMESTAMPTZ,
        DataType::Uuid => Type::UUID,
        _ => Type::UNKNOWN,
    }
}

fn literal_type(column: &Column) -> Type {
    let is_small = |value| !matches!(value, Value::Int(number) if i32::try_from(number).is_err());
    match column.data_type() {
        _ if column.iter().all(|value| value == Value::Null) => Type::UNKNOWN,
        whole if whole.is_integer() && column.iter().all(is_small) => Type::INT4,
        DataType::Float32 | DataType::Float64 => Type::NUMERIC,
        DataType::Uuid => Type::UNKNOWN,
        _ => own_type(column),
    }
}

fn refuse_nanoseconds(column: &Column) -> Result<()> {
    let per_microsecond = match column.data_type() {
        DataType::Timestamp7 => 10,
        DataType::Time => 1000,
        _ => return Ok(()),
    };
    let stored = column.values::<i64>();
    (0..column.len()).find(|row| stored[*row] % per_microsecond != 0 && !column.is_null(*row)).map_or(Ok(()), |row| {
        let error = Error::new(REFUSED, "PostgreSQL holds 6 digits of a second, and would round this parameter");
        let error = error.value(column.value(row)).help("cast it to `timestamp`, which holds microseconds");
        Err(if column.len() > 1 { error.line(row as u64) } else { error })
    })
}

/// A value as text, which the server reads as whatever type it has settled on.
#[derive(Debug)]
pub struct Literal<'a>(Option<[&'a str; 3]>);

impl ToSql for Literal<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        self.0.iter().flatten().for_each(|piece| out.extend_from_slice(piece.as_bytes()));
        Ok(if self.0.is_some() { IsNull::No } else { IsNull::Yes })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
