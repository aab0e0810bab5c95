//! A connection, as the host stands between it and the components that use it.

use std::collections::{BTreeMap, VecDeque};

use penstock_contract::{
    self as contract, Call, Envelope, Error, HostReply, Instance, Offer, Reply, SqlReply, SqlRequest, expect_reply,
};
use penstock_sdk::prelude::{Buffer, Column, Value};
use penstock_sdk::serde_json::Value as Json;
use penstock_sdk::{Answer, Message};

use crate::Checked;
use crate::handover::to_contract;

pub type Answering = Box<dyn FnMut(&Message) -> penstock_sdk::Result<Answer> + Send>;
type Answered = (SqlReply, Buffer);

enum Server {
    Closure(Answering),
    Component(Box<dyn Instance>),
}

pub struct Link {
    offer: Offer,
    server: Server,
    /// Each is read to its end at once, since a connection has one at a time and a component any number.
    cursors: Vec<VecDeque<Checked<Answered>>>,
    remembered: BTreeMap<String, Option<String>>,
}

pub fn answer_with(answering: &mut Answering, message: &Message) -> Checked<HostReply> {
    let Answer { status, headers, body, .. } = answering(message).map_err(|error| to_contract(&error))?;
    Ok(HostReply::Answered(contract::Answer { status, headers }, body))
}

impl Link {
    fn new(offer: Offer, server: Server) -> Self {
        Self { offer, server, cursors: Vec::new(), remembered: BTreeMap::new() }
    }

    pub fn answering(protocol: &str, settings: &Json, answer: Answering) -> Self {
        let offer = Offer { protocol: Some(protocol.into()), settings: settings.to_string(), ..Offer::NONE };
        Self::new(offer, Server::Closure(answer))
    }

    pub fn serving(offer: Offer, instance: Box<dyn Instance>) -> Self {
        Self::new(offer, Server::Component(instance))
    }

    pub fn settings(&self, name: &str, protocol: &str) -> Checked<String> {
        match self.offer.protocol.as_deref() {
            Some(own) if own == protocol => Ok(self.offer.settings.clone()),
            Some(own) => {
                Err(Error::new("connection.kind", format!("`{name}` speaks {own}, and {protocol} is needed here")))
            }
            None => Err(Error::new("connection.kind", format!("`{name}` offers no protocol or database"))),
        }
    }

    pub fn call(&mut self, call: Call) -> Checked<Reply> {
        match &mut self.server {
            Server::Component(instance) => instance.call(call),
            Server::Closure(_) => Err(Error::new("connection.unsupported", "it only answers messages")),
        }
    }

    pub fn exchange(&mut self, message: Message) -> Checked<HostReply> {
        if let Server::Closure(answering) = &mut self.server {
            return answer_with(answering, &message);
        }
        let Message { verb, target, headers, body, .. } = message;
        let reply = self.call(Call::Exchange(Envelope { verb, target, headers }, body));
        expect_reply!(reply, Reply::Answered(answer, body) => HostReply::Answered(answer, body))
    }

    fn ask(&mut self, request: SqlRequest, rows: Buffer) -> Checked<Answered> {
        expect_reply!(self.call(Call::Sql(request, rows)), Reply::Sql(reply, rows) => (reply, rows))
    }

    pub fn sql(&mut self, request: SqlRequest, rows: Buffer) -> Checked<Answered> {
        let reply = match request {
            SqlRequest::Fetch(cursor) => {
                let next = self.cursors.get_mut(cursor as usize).and_then(VecDeque::pop_front);
                return next.unwrap_or_else(|| Err(Error::contract("no result is open")));
            }
            SqlRequest::Close(_) => SqlReply::Done,
            SqlRequest::Recall(key) => SqlReply::Text(self.remembered.get(&key).cloned().flatten()),
            SqlRequest::Remember((key, value)) => {
                self.remembered.insert(key, value);
                SqlReply::Done
            }
            request => match self.ask(request, rows)? {
                (SqlReply::Opened((own, columns)), _) => {
                    let mut replies = VecDeque::new();
                    while replies.back().is_none_or(|last| matches!(last, Ok((SqlReply::Rows(_), _)))) {
                        replies.push_back(self.ask(SqlRequest::Fetch(own), Buffer::default()));
                    }
                    self.cursors.push(replies);
                    SqlReply::Opened((self.cursors.len() as u32 - 1, columns))
                }
                answered => return Ok(answered),
            },
        };
        Ok((reply, Buffer::default()))
    }
}

/// The SQL that a request runs, with its parameters written in.
pub fn statements_of(request: &SqlRequest, parameters: &Buffer) -> Vec<String> {
    let statements = match request {
        SqlRequest::Query(contract::Query { statement, .. }) | SqlRequest::Execute(statement) => {
            std::slice::from_ref(statement)
        }
        SqlRequest::ExecuteAll(statements) => statements,
        _ => &[],
    };
    let literal = |column: &Column, row: usize| match column.value(row) {
        Value::Null => "NULL".into(),
        value @ (Value::Bool(_) | Value::Int(_) | Value::Decimal(_)) => value.to_string(),
        value @ (Value::Float32(_) | Value::Float64(_)) => value.to_string(),
        value => format!("'{}'", value.to_string().replace('\'', "''")),
    };
    let mut written = Vec::new();
    for row in 0..parameters.rows() {
        let mut values = parameters.columns().iter().map(|column| literal(column, row));
        for statement in statements {
            let parts = statement.parts.iter().cloned();
            written.extend(parts.reduce(|text, part| text + &values.next().unwrap_or_default() + &part));
        }
    }
    written
}
