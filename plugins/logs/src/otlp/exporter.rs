//! Gathers the records of one signal into requests, and delivers them.

use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{self, Value as Json, json};
use penstock_sdk::{Answer, Message, Session};
use serde::Serialize;

use super::encoding::Attribute;
use crate::entry::cut;

/// A request is sent once it is this large.
const FULL_BYTES: usize = 1 << 20;
const MOST_RETRIES: u32 = 4;
/// Well within the time after which the host drops a provider.
const PATIENCE: Duration = Duration::from_secs(10);

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Traces,
    Logs,
}

pub struct Exporter {
    host: Host,
    session: Session,
    connection: String,
    path: &'static str,
    /// A request's JSON up to its first record.
    opening: String,
    request: Vec<u8>,
    has_warned: bool,
}

impl Exporter {
    pub fn new(host: &Host, connection: &str, signal: Signal, service: &str) -> Result<Self> {
        let (path, group, records) = match signal {
            Signal::Traces => ("v1/traces", "Spans", "spans"),
            Signal::Logs => ("v1/logs", "Logs", "logRecords"),
        };
        let resource = json!({"attributes": [Attribute::new("service.name", service)]});
        let scope = json!({"name": "penstock", "version": env!("CARGO_PKG_VERSION")});
        Ok(Self {
            host: host.clone(),
            session: host.connection(connection, "http").map_err(|error| error.property(["connection"]))?,
            connection: connection.into(),
            path,
            opening: format!(
                r#"{{"resource{group}":[{{"resource":{resource},"scope{group}":[{{"scope":{scope},"{records}":["#
            ),
            request: Vec::new(),
            has_warned: false,
        })
    }

    pub fn add(&mut self, record: &impl Serialize) -> Result<()> {
        let before = if self.request.is_empty() { &self.opening } else { "," };
        self.request.extend_from_slice(before.as_bytes());
        serde_json::to_writer(&mut self.request, record)?;
        if self.request.len() >= FULL_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.request.is_empty() {
            return Ok(());
        }
        self.request.extend_from_slice(b"]}]}]}");
        let headers = vec![("Content-Type".into(), "application/json".into())];
        let message = Message::new("POST", self.path, headers, std::mem::take(&mut self.request));
        let answer = self.deliver(&message)?;
        if !(200..300).contains(&answer.status) {
            return Err(self.refusal(&answer));
        }
        self.warn_of_rejections(&answer);
        Ok(())
    }

    /// Tries again where OTLP says to, and gives the last outcome.
    fn deliver(&self, message: &Message) -> Result<Answer> {
        let (started, mut retries) = (self.host.now()?, 0);
        loop {
            let outcome = self.session.exchange(message.clone());
            let asked = match &outcome {
                Ok(answer) if matches!(answer.status, 429 | 502 | 503 | 504) => retry_after(answer),
                Ok(_) => return outcome,
                Err(_) => None,
            };
            let now = self.host.now()?;
            let jitter = now.micros().unsigned_abs() % 50;
            let wait = asked.unwrap_or(Duration::from_millis((100 + jitter) << retries));
            let spent = Duration::from_micros(now.micros().abs_diff(started.micros()));
            if retries == MOST_RETRIES || spent.saturating_add(wait) > PATIENCE || self.host.sleep(wait).is_err() {
                return outcome;
            }
            retries += 1;
        }
    }

    fn refusal(&self, Answer { status, body, .. }: &Answer) -> Error {
        let body = String::from_utf8_lossy(body).replace(char::is_control, " ");
        let (connection, path, body) = (&self.connection, self.path, cut(body.trim(), 300));
        let error =
            Error::new("otlp.refused", format!("connection `{connection}` answered {status} to {path}: {body}"));
        match status {
            404 => error.help("end the connection's `url` before `/v1`, and list in `signals` only what it takes"),
            _ => error,
        }
    }

    /// Only once, since the warning is itself an entry that may be rejected.
    fn warn_of_rejections(&mut self, answer: &Answer) {
        let reply: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
        let partial = &reply["partialSuccess"];
        let count = |key: &str| partial[key].as_u64().or_else(|| partial[key].as_str()?.parse().ok());
        let rejected = count("rejectedSpans").or_else(|| count("rejectedLogRecords")).unwrap_or(0);
        if rejected > 0 && !std::mem::replace(&mut self.has_warned, true) {
            let reason = cut(partial["errorMessage"].as_str().unwrap_or("it gave no reason"), 300);
            let (connection, path) = (&self.connection, self.path);
            self.host
                .warn(format!("connection `{connection}` rejected {rejected} of the records for {path}: {reason}"));
        }
    }
}

fn retry_after(answer: &Answer) -> Option<Duration> {
    let (_, seconds) = answer.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("retry-after"))?;
    seconds.trim().parse().ok().map(Duration::from_secs)
}
