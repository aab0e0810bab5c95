//! Signed requests to a store, and its refusals.

use std::time::Duration;

use penstock_sdk::{Error, Host, Result};
use rusty_s3::S3Action;
use ureq::http::{HeaderMap, Method};

use crate::client::{Body, Client, Response};
use crate::server::{Server, quoted};

/// A signature need only last until its request starts.
const SIGNED_FOR: Duration = Duration::from_secs(15 * 60);
/// Stores answer 500 or 503 now and then in normal service, and ask clients to try again.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1600)];

pub struct Store {
    pub host: Host,
    pub client: Client,
}

impl Store {
    /// Gives the answer, whatever its status.
    pub fn ask<'a, A: S3Action<'a>>(&mut self, action: &A, body: Body) -> Result<Response> {
        let (method, mut pauses) = (Method::try_from(A::METHOD.to_str())?, PAUSES.into_iter());
        loop {
            let response = self.client.send(&method, &action.sign(SIGNED_FOR), HeaderMap::new(), body)?;
            match (response.status.as_u16(), pauses.next()) {
                (500 | 503, Some(pause)) => self.host.sleep(pause)?,
                _ => return Ok(response),
            }
        }
    }

    /// Gives a successful answer, or the error for a refusal to do `verb` to `path`.
    pub fn demand<'a>(&mut self, action: &impl S3Action<'a>, body: Body, verb: &str, path: &str) -> Result<Response> {
        let response = self.ask(action, body)?;
        if response.status.is_success() {
            return Ok(response);
        }
        let (server, status) = (response.server.clone(), response.status.to_string());
        let region = response.header("x-amz-bucket-region").map(quoted);
        let document = response.bytes().unwrap_or_default();
        let error = refusal(&server, &String::from_utf8_lossy(&document), &status, verb, path);
        Err(match region {
            Some(region) if error.code() == "s3.region" => error.help(format!("write `region: {region}`")),
            _ => error,
        })
    }
}

/// The body of an answer, and who sent it.
pub fn document(response: Response) -> Result<(Server, String)> {
    let server = response.server.clone();
    let text = String::from_utf8(response.bytes()?).map_err(|cause| server.garbled(&cause))?;
    Ok((server, text))
}

/// Takes only the code and the message from an error document: the rest repeats the signed query.
pub fn refusal(server: &Server, document: &str, status: &str, verb: &str, path: &str) -> Error {
    let element = |name: &str| Some(quoted(document.split_once(&format!("<{name}>"))?.1.split_once('<')?.0));
    let reason = element("Code").unwrap_or_else(|| status.into());
    let (code, help) = match reason.as_str() {
        "NoSuchKey" => return Error::not_found(path),
        "NoSuchBucket" => ("s3.refused", "check `bucket`, and `endpoint` and `path_style`"),
        "InvalidAccessKeyId" | "SignatureDoesNotMatch" => ("network.login", "check `access_key` and `secret_key`"),
        "ExpiredToken" | "InvalidToken" => ("network.login", "get a new `session_token`"),
        "PermanentRedirect" | "TemporaryRedirect" | "AuthorizationQueryParametersError" => {
            ("s3.region", "check `region` and `endpoint`")
        }
        "AccessDenied" | "RequestTimeTooSkewed" => {
            ("network.denied", "check that keys are given and may do this, and this machine's clock")
        }
        _ => ("s3.refused", "check `endpoint` and `bucket`; if the store is only busy, the task's `retry` can help"),
    };
    let message = element("Message").filter(|message| !message.contains("X-Amz-Signature"));
    let message = message.map_or(String::new(), |message| format!(" ({message})"));
    Error::new(code, format!("{server} refused to {verb} /{path}: {reason}{message}")).help(help)
}
