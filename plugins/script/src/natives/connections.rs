//! SQL, and other protocols' messages.

use penstock_sdk::Message;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Effect, Parameters, Parsed, Query, Script};
use rquickjs::{Array, TypedArray, Value as Js};

use super::{Call, Native, not_listed};
use crate::guard::lock;

pub(super) const NATIVES: &[(&str, Native)] =
    &[("query", query), ("fetch", fetch), ("closeCursor", close), ("execute", execute), ("exchange", exchange)];

fn name(call: &Call<'_, '_>) -> Result<String> {
    let name = call.text(0)?;
    let is_listed = call.world.reach.connections.iter().any(|listed| **listed == name);
    if is_listed { Ok(name) } else { Err(not_listed("connection", &name)) }
}

/// SQL with its parameters, from these arguments: the connection, the text, the parameters' names or null, and an
/// array of values for each.
struct Request {
    database: Database,
    script: Script,
    values: Vec<Column>,
}

impl Request {
    fn read<'js>(call: &Call<'_, 'js>) -> Result<Self> {
        let (name, sql, bridge) = (name(call)?, call.text(1)?, call.bridge()?);
        let known = lock(&call.world.databases).get(&name).cloned();
        let database = known.map_or_else(|| call.wait(|host| host.database(&name)), Ok)?;
        lock(&call.world.databases).insert(name, database.clone());
        let (names, arrays) = (call.get::<Option<Vec<String>>>(2)?, call.get::<Vec<Array<'js>>>(3)?);
        let names: Vec<_> = names.iter().flatten().map(String::as_str).take(arrays.len()).collect();
        let column = |(index, values): (usize, &Array<'js>)| {
            let name = names.get(index).map_or_else(|| (index + 1).to_string(), |name| format!("`{name}`"));
            bridge.whole_column(values, None).map_err(|error| error.context(format!("the parameter {name}")))
        };
        let values: Vec<_> = arrays.iter().enumerate().map(column).collect::<Result<_>>()?;
        let given = match (names.len(), values.len()) {
            (_, 0) => Parameters::None,
            (0, count) => Parameters::Positional(count),
            _ => Parameters::Named(&names),
        };
        let script = Script::parse(&sql, call.wait(|_| database.dialect())?, given)?;
        let mut statements = script.statements.iter();
        if statements.any(|parsed| parsed.statement.effect() == Effect::CommitsItself) {
            let help = "a script's SQL is part of its task's transaction; use an `execute-sql` task";
            return Err(Error::new("script.usage", "this SQL cannot run inside a transaction").help(help));
        }
        Ok(Self { database, script, values })
    }

    fn values_of(values: &[Column], parsed: &Parsed) -> Vec<Column> {
        parsed.parameters.iter().map(|index| values[*index].clone()).collect()
    }

    fn require_rows(&self, rows: usize) -> Result<()> {
        match self.values.iter().all(|column| column.len() == rows) {
            true => Ok(()),
            false => Err(Error::new("sql.parameters", "the parameters are not all of one length")),
        }
    }
}

/// Gives a cursor's handle and its fields.
fn query<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let request = Request::read(call)?;
    request.require_rows(1)?;
    let parsed = request.script.into_single()?;
    let statement = parsed.statement.clone().with_effect(if parsed.is_query { Effect::Reads } else { Effect::Writes });
    let query = Query::new(statement).parameters(Request::values_of(&request.values, &parsed)).exact();
    let cursor = call.wait(|_| request.database.query(&query))?;
    let fields = call.give_fields(&cursor.fields())?;
    call.give(vec![call.give(call.world.cursors.add(cursor)?)?, fields])
}

/// Gives the next columns and how long they are, or at the end nothing.
fn fetch<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let Some(fetched) = call.world.cursors.with(call.get(0)?, |cursor| call.wait(|_| cursor.fetch()))? else {
        return call.give(());
    };
    let buffer = fetched.whole()?;
    call.give(vec![call.bridge()?.arrays(buffer.columns())?, call.give(buffer.rows())?])
}

fn close<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.cursors.close(call.get(0)?);
    call.give(())
}

/// Runs the SQL for each of so many rows of parameters, all or nothing, and gives the number of rows that it changed.
fn execute<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (request, rows) = (Request::read(call)?, call.get(4)?);
    request.require_rows(rows)?;
    let Request { database, script, values } = request;
    let changed = if rows == 1 && script.statements.len() > 1 {
        let all = script.statements.iter().flat_map(|parsed| Request::values_of(&values, parsed)).collect();
        let statements: Vec<_> = script.statements.into_iter().map(|parsed| parsed.statement).collect();
        call.wait(|_| database.run_all(&statements, all))?
    } else {
        let parsed = script.into_single()?;
        call.wait(|_| database.execute(&parsed.statement, &Buffer::new(rows, Request::values_of(&values, &parsed))))?
    };
    call.give(changed as f64)
}

/// Takes the connection, its protocol, and a verb, target, headers and body. Gives a status, headers and body.
fn exchange<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (name, protocol) = (name(call)?, call.text(1)?);
    let message = Message::new(&call.text(2)?, &call.text(3)?, call.pairs(4)?, call.bytes(5)?);
    let answer = call.wait(|host| host.connection(&name, &protocol)?.exchange(message))?;
    let headers: Vec<_> = answer.headers.into_iter().map(|(name, value)| vec![name, value]).collect();
    let body = TypedArray::<u8>::new_copy(call.ctx.clone(), &answer.body)?;
    call.give(vec![call.give(answer.status)?, call.give(headers)?, body.into_value()])
}
