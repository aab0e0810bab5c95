//! `http-request`: one exchange, held in memory.

use std::ops::RangeInclusive;

use penstock_sdk::prelude::*;
use penstock_sdk::{Answer, ConnectionName, IfExists, Message, Publish, Session};

use super::response;
use super::target::{Query, Target};
use crate::content::{media_type, read_within};
use crate::property::{OneOrList, check_one_body, invalid};

const LARGEST_BODY_MIB: usize = 32;

#[properties]
pub struct Properties {
    /// An `http` connection.
    connection: ConnectionName,
    /// The default is `GET`, or `POST` if there is a body.
    method: Option<String>,
    /// What follows the connection's `url`, not percent-encoded. In a list, each item is exactly one part.
    path: Option<OneOrList<String>>,
    /// Parameters, not percent-encoded. A list repeats its parameter, and NULL leaves it out.
    #[serde(default)]
    query: Query,
    /// Headers to send beside the connection's. NULL leaves one out.
    #[serde(default)]
    headers: Map<Option<String>>,
    /// Text to send, in UTF-8.
    body: Option<String>,
    /// A file to send as it is.
    body_file: Option<FilePath>,
    /// The statuses that mean success, as in `[2xx, 404]`. The default is `2xx`.
    success_statuses: Option<Vec<String>>,
    /// A variable for the response's text.
    variable: Option<String>,
    /// A file for the response's bytes.
    to: Option<FilePath>,
    /// What to do when that file exists: `replace` (the default), `append` or `fail`.
    #[serde(default)]
    if_exists: IfExists,
    /// A variable for the status, which is set even if the status fails the task.
    status_variable: Option<String>,
    /// A map from a variable to the response's header that it gets, even if the status fails the task.
    #[serde(default)]
    header_variables: Map<String>,
}

pub struct HttpRequest {
    properties: Properties,
    session: Session,
    method: String,
    target: Target,
    headers: Vec<(String, String)>,
    successes: Vec<RangeInclusive<u32>>,
}

impl Task for HttpRequest {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("http-request", "Sends an HTTP request, and keeps the response in a variable or a file")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.check(check_one_body(&properties.body, &properties.body_file));
        for (path, variable) in properties.variables() {
            plan.check(plan.host().variable(variable).map_err(|error| error.property(path)));
        }
        let session = plan.host().connection(&properties.connection, "http");
        Ok(Self {
            session: session.map_err(|error| error.property(["connection"]))?,
            method: plan.check(properties.method()).unwrap_or_default(),
            headers: plan.check(properties.headers()).unwrap_or_default(),
            successes: plan.check(properties.successes()).unwrap_or_default(),
            target: Target::new(properties.path.as_ref(), &properties.query)?,
            properties,
        })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let Properties { connection, to, if_exists, variable, .. } = &self.properties;
        let message = Message::new(&self.method, &self.target.encoded(), self.headers.clone(), self.body(host)?);
        // A request may change things, so it is not sent if its response has nowhere to go.
        let file = to.as_ref().map(|to| host.create_file(to, *if_exists, Publish::OnSuccess)).transpose()?;
        host.progress(&format!("{connection}:/{}", self.target.shown()), 0, Some(1));
        let answer = self.session.exchange(message)?;
        self.keep_status_and_headers(host, &answer)?;
        if !self.successes.iter().any(|statuses| statuses.contains(&answer.status)) {
            return Err(self.refusal(&answer));
        }
        if let Some(variable) = variable {
            host.set_variable_text(variable, &response::text(&answer)?)?;
        }
        file.map_or(Ok(()), |mut file| file.write_bytes(answer.body))
    }
}

impl HttpRequest {
    fn body(&self, host: &Host) -> Result<Bytes> {
        let Some(path) = &self.properties.body_file else {
            return Ok(self.properties.body.clone().unwrap_or_default().into());
        };
        read_within(host, path, LARGEST_BODY_MIB << 20)?.ok_or_else(|| {
            let message = format!("{path} is larger than the {LARGEST_BODY_MIB} MiB that a request's body may be");
            Error::new("http.too_large", message).property(["body_file"])
        })
    }

    fn keep_status_and_headers(&self, host: &Host, answer: &Answer) -> Result<()> {
        if let Some(variable) = &self.properties.status_variable {
            host.set_variable_text(variable, &answer.status.to_string())?;
        }
        for (variable, name) in &self.properties.header_variables {
            match response::header(answer, name) {
                Some(value) => host.set_variable_text(variable, &value)?,
                None => host.set_variable(variable, Column::nulls(host.variable(variable)?.data_type(), 1))?,
            }
        }
        Ok(())
    }

    fn refusal(&self, answer: &Answer) -> Error {
        let (connection, status, excerpt) = (&self.properties.connection, answer.status, response::excerpt(answer));
        let (method, path, colon) = (&self.method, self.target.shown(), if excerpt.is_empty() { "" } else { ": " });
        let message = format!("connection `{connection}` answered {status} to {method} {path}{colon}{excerpt}");
        Error::new("http.status", message).help(format!("if {status} is no failure, add it to `success_statuses`"))
    }
}

impl Properties {
    /// Each variable to set, after the path of the property that names it.
    fn variables(&self) -> impl Iterator<Item = (Vec<&str>, &str)> {
        let single = [("variable", &self.variable), ("status_variable", &self.status_variable)];
        let single = single.into_iter().filter_map(|(key, variable)| Some((vec![key], variable.as_deref()?)));
        single.chain(self.header_variables.keys().map(|variable| (vec!["header_variables", variable], &**variable)))
    }

    fn default_content_type(&self) -> Option<&'static str> {
        self.body_file.as_deref().map(media_type).or(self.body.as_ref().map(|_| "text/plain; charset=utf-8"))
    }

    fn method(&self) -> Result<String> {
        match &self.method {
            Some(method) if is_token(method) => Ok(method.to_ascii_uppercase()),
            Some(method) => Err(invalid("a method is one word, such as GET or PUT")
                .value(method.escape_debug())
                .property(["method"])),
            None if self.body.is_some() || self.body_file.is_some() => Ok("POST".into()),
            None => Ok("GET".into()),
        }
    }

    /// Errors leave values out, since many are keys.
    fn headers(&self) -> Result<Vec<(String, String)>> {
        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            let refuse = |why: &str| Err(invalid(format!("the header {name:?} {why}")).property(["headers", name]));
            if !is_token(name) {
                return refuse("has a name that HTTP does not allow");
            }
            if ["host", "content-length", "transfer-encoding"].iter().any(|own| name.eq_ignore_ascii_case(own)) {
                return refuse("is set by the connection");
            }
            let Some(value) = value else { continue };
            if value.contains(|character: char| character.is_control() && character != '\t') {
                return refuse("holds a line end or another control character");
            }
            headers.push((name.clone(), value.clone()));
        }
        if !self.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
            headers.extend(self.default_content_type().map(|media_type| ("Content-Type".into(), media_type.into())));
        }
        Ok(headers)
    }

    fn successes(&self) -> Result<Vec<RangeInclusive<u32>>> {
        let successes = match self.success_statuses.as_deref() {
            None => Ok(vec![200..=299]),
            Some([]) => Err(invalid("no status would be a success")),
            Some(listed) => listed.iter().map(|text| response::statuses(text)).collect(),
        };
        successes.map_err(|error| error.property(["success_statuses"]))
    }
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
