use penstock_columns::Bytes;
use penstock_contract::{Envelope, HostCall, HostReply};
use serde::de::DeserializeOwned;

use crate::host::ask;
use crate::{Error, Host, Result};

/// A request to a connection. Its protocol says what the parts mean.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    pub verb: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Message {
    pub fn new(verb: &str, target: &str, headers: Vec<(String, String)>, body: impl Into<Bytes>) -> Self {
        Self { verb: verb.into(), target: target.into(), headers, body: body.into() }
    }
}

/// A connection's reply to a [`Message`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    pub status: u32,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Answer {
    pub fn new(status: u32, headers: Vec<(String, String)>, body: impl Into<Bytes>) -> Self {
        Self { status, headers, body: body.into() }
    }
}

/// A way to use one of the package's connections without its address, driver or password.
#[derive(Clone)]
pub struct Session {
    host: Host,
    name: String,
    settings: String,
}

impl Host {
    /// The connection of this name, which must speak `protocol`. It opens nothing, so ask in `validate`.
    pub fn connection(&self, name: &str, protocol: &str) -> Result<Session> {
        let call = HostCall::Connection { name: name.into(), protocol: protocol.into() };
        ask!(self, call, HostReply::Text(settings) => Session { host: self.clone(), name: name.into(), settings })
    }

    /// Sends one HTTP request, whose target is a whole URL. A guest needs the grant `http:HOST`, also for each host
    /// that a GET or HEAD is redirected to. Any status is an answer.
    ///
    /// Where the package should choose the server or hold a password, use its `http` [connection](Host::connection).
    pub fn http(&self, Message { verb, target, headers, body }: Message) -> Result<Answer> {
        let call = HostCall::Http(Envelope { verb, target, headers }, body);
        ask!(self, call, HostReply::Answered(answer, body) => Answer::new(answer.status, answer.headers, body))
    }
}

impl Session {
    /// What the connection [offers](crate::Plan::offers_protocol) to those who use it.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.settings)?)
    }

    /// Sends a message and waits for its answer. An error names the connection.
    pub fn exchange(&self, Message { verb, target, headers, body }: Message) -> Result<Answer> {
        let call = HostCall::Exchange(self.name.clone(), Envelope { verb, target, headers }, body);
        ask!(self.host, call, HostReply::Answered(answer, body) => Answer::new(answer.status, answer.headers, body))
    }
}
