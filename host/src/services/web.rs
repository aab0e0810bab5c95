//! A component's own HTTP requests.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use penstock_columns::Bytes;
use penstock_contract::{Answer, Envelope, Error, HostReply};
use url::Url;

use super::{Checked, NodeServices, stopped};
use crate::http::AGENT;

const MOST_REDIRECTS: usize = 10;
const MOST_BYTES: u64 = 64 << 20;
/// With these a request could pass for one to another server behind the same address, or hide a second request.
const RESERVED_HEADERS: [&str; 4] = ["host", "content-length", "transfer-encoding", "proxy-authorization"];

fn failed(why: impl std::fmt::Display) -> Box<Error> {
    Error::new("http.failed", format!("the HTTP request failed: {why}"))
}

impl NodeServices {
    pub(super) fn http(&self, Envelope { verb, target, mut headers }: Envelope, body: Bytes) -> Checked<HostReply> {
        self.world.require_running("send an HTTP request")?;
        if let Some((name, _)) = headers.iter().find(|(name, _)| RESERVED_HEADERS.contains(&&*name.to_lowercase())) {
            return Err(failed(format!("the header `{name}` is the host's to set")));
        }
        let mut url = Url::parse(&target).map_err(|cause| failed(format!("its target is not a URL: {cause}")))?;
        for _ in 0..=MOST_REDIRECTS {
            let (answer, content) = self.send(&verb, &url, &headers, body.clone())?;
            let moved = matches!(answer.status, 301..=303 | 307 | 308) && ["GET", "HEAD"].contains(&verb.as_str());
            let Some((_, location)) = answer.headers.iter().find(|(name, _)| moved && name == "location") else {
                return Ok(HostReply::Answered(answer, content.into()));
            };
            let next = url.join(location).map_err(|cause| failed(format!("a redirect is not a URL: {cause}")))?;
            if next.origin() != url.origin() {
                // Any of them may be a key that is meant for the first server.
                headers.clear();
            }
            url = next;
        }
        Err(failed(format!("it was redirected more than {MOST_REDIRECTS} times")))
    }

    fn send(&self, verb: &str, url: &Url, headers: &[(String, String)], body: Bytes) -> Checked<(Answer, Vec<u8>)> {
        let server = url.host_str().zip(url.port_or_known_default()).filter(|_| url.scheme().starts_with("http"));
        let (host, port) = server.ok_or_else(|| failed("its target is neither http nor https"))?;
        self.reach.allow_server(host, port)?;
        let request = ureq::http::Request::builder().method(verb).uri(url.as_str());
        let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let (request, (sender, answer)) = (request.body(()).map_err(failed)?, mpsc::channel());
        // On its own thread, so that the task can be stopped while the server is silent.
        std::thread::Builder::new().spawn(move || sender.send(exchange(request, &body)).ok()).map_err(failed)?;
        loop {
            match answer.recv_timeout(Duration::from_millis(50)) {
                Ok(answer) => return answer.map_err(|cause| failed(format!("{host}:{port}: {cause}"))),
                Err(RecvTimeoutError::Timeout) if !self.world.stop.is_asked() => {}
                Err(_) => return Err(stopped()),
            }
        }
    }
}

fn exchange(request: ureq::http::Request<()>, body: &[u8]) -> Result<(Answer, Vec<u8>), ureq::Error> {
    let mut response = if body.is_empty() { AGENT.run(request) } else { AGENT.run(request.map(|()| body)) }?;
    let text = |value: &ureq::http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let headers = response.headers().iter().map(|(name, value)| (name.to_string(), text(value))).collect();
    let answer = Answer { status: response.status().as_u16().into(), headers };
    Ok((answer, response.body_mut().with_config().limit(MOST_BYTES).read_to_vec()?))
}
