//! One HTTP request at a time, for the connections that speak it.

use std::io::Write;
use std::time::Duration;

use penstock_sdk::columns::Timestamp;
use penstock_sdk::{Error, FileInfo, FilePath, Host, OutputFile, Result};
use ureq::http::header::{CONTENT_LENGTH, EXPECT, LAST_MODIFIED};
use ureq::http::{HeaderMap, HeaderValue, Method, Request};
use ureq::tls::{Certificate, ClientCert, TlsConfig};
use ureq::{Agent, Proxy, SendBody, Timeout};
use url::Url;

use crate::server::Server;
use crate::tls;
use crate::transfer::{Outgoing, Part, receive};

/// A property that is an `http` or `https` address. Errors leave its text out, as it may hold a secret.
pub fn web_address(property: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::invalid(property, format!("`{property}` is not an http or https address"))
            .help("write it in full, as in https://example.com:8443/path")
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid(property, format!("`{property}` holds a user or a password"))
            .help("give those in their own properties, where a password is kept out of logs"));
    }
    Ok(url)
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Bytes(&'a [u8]),
    File(Part<'a>),
}

impl Body<'_> {
    pub const NONE: Self = Self::Bytes(&[]);

    pub fn length(self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(part) => part.length,
        }
    }
}

/// Follows no redirects, and shows no query in an error.
pub struct Client {
    host: Host,
    timeout: Duration,
    ca_file: Option<FilePath>,
    proxy: Option<Proxy>,
    identity: Option<ClientCert>,
    agent: Option<Agent>,
}

impl Client {
    /// Reads and opens nothing until the first request.
    pub fn new(host: &Host, timeout: Duration, ca_file: Option<FilePath>, proxy: Option<Proxy>) -> Self {
        Self { host: host.clone(), timeout, ca_file, proxy, identity: None, agent: None }
    }

    pub fn identify(&mut self, identity: ClientCert) {
        (self.identity, self.agent) = (Some(identity), None);
    }

    fn agent(&mut self) -> Result<Agent> {
        if let Some(agent) = &self.agent {
            return Ok(agent.clone());
        }
        let roots = tls::roots(&self.host, self.ca_file.as_ref())?;
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(tls::provider())
            .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
            .client_cert(self.identity.clone());
        let limit = Some(self.timeout);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(self.proxy.clone())
            .http_status_as_error(false)
            .max_redirects(0)
            .allow_non_standard_methods(true)
            .user_agent(concat!("penstock/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .timeout_resolve(limit)
            .timeout_connect(limit)
            .timeout_per_read(limit)
            .timeout_per_write(limit)
            .timeout_await_100(Some(Duration::from_secs(1).min(self.timeout / 2)));
        Ok(self.agent.insert(config.build().new_agent()).clone())
    }

    pub fn send(&mut self, method: &Method, url: &Url, mut headers: HeaderMap, body: Body) -> Result<Response> {
        /// A server that refuses a larger body should say so first, and not hang up in the middle of it.
        const LARGEST_UNASKED: u64 = 1 << 20;
        let (agent, server) = (self.agent()?, Server::of_url(url, self.timeout));
        let length = body.length();
        if length > LARGEST_UNASKED {
            headers.insert(EXPECT, HeaderValue::from_static("100-continue"));
        }
        let mut request = Request::builder().method(method).uri(url.as_str()).body(()).map_err(|cause| {
            Error::new("http.target", format!("cannot make a request to {server} from this path: {cause}"))
        })?;
        *request.headers_mut() = headers;
        let sent = match body {
            Body::Bytes([]) if ![Method::POST, Method::PUT, Method::PATCH].contains(method) => agent.run(request),
            Body::Bytes(bytes) => agent.run(request.map(|()| bytes)),
            Body::File(part) => {
                request.headers_mut().insert(CONTENT_LENGTH, length.into());
                let mut outgoing = Outgoing { host: &self.host, part, failure: None };
                let sent = agent.run(request.map(|()| SendBody::from_reader(&mut outgoing)));
                outgoing.failure.map_or(Ok(sent), Err)?
            }
        };
        let (head, body) = sent.map_err(|cause| self.fault(&server, cause))?.into_parts();
        Ok(Response { host: self.host.clone(), server, status: head.status, headers: head.headers, body })
    }

    fn fault(&self, server: &Server, cause: ureq::Error) -> Error {
        let error = fault(server, cause);
        match &self.proxy {
            Some(proxy) if !matches!(error.code(), "network.certificate" | "network.tls") => {
                Error::new(error.code(), format!("through the proxy {}:{}: {error}", proxy.host(), proxy.port()))
                    .help("check `proxy`, its user and password, and that it lets CONNECT reach this host and port")
            }
            _ => error,
        }
    }
}

fn fault(server: &Server, cause: ureq::Error) -> Error {
    match cause {
        ureq::Error::Timeout(Timeout::Resolve) => server.unknown(&"the name lookup ran out of time"),
        ureq::Error::Timeout(_) => server.silent(),
        ureq::Error::HostNotFound => server.unknown(&"the name has no address"),
        // The standard library gives a failed lookup no kind of its own.
        ureq::Error::Io(cause) if cause.to_string().starts_with("failed to lookup") => server.unknown(&cause),
        ureq::Error::Io(cause) => server.fault(&cause),
        ureq::Error::Rustls(cause) => server.fault(&cause),
        ureq::Error::BadUri(_) => Error::new("http.target", format!("cannot make a request to {server}")),
        cause @ ureq::Error::ConnectProxyFailed(_) => {
            Error::new("network.proxy", format!("cannot reach {server}: {cause}"))
        }
        cause => server.garbled(&cause),
    }
}

/// An answer whose body has not been read.
pub struct Response {
    host: Host,
    pub server: Server,
    pub status: ureq::http::StatusCode,
    pub headers: HeaderMap,
    body: ureq::Body,
}

impl Response {
    pub fn header(&self, name: impl ureq::http::header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The file that the headers describe. Its size is 0 if they do not say.
    pub fn file_info(&self, name: &str) -> FileInfo {
        let size = self.header(CONTENT_LENGTH).and_then(|size| size.parse().ok());
        let dates = jiff::fmt::rfc2822::DateTimeParser::new();
        let modified = self.header(LAST_MODIFIED).and_then(|date| dates.parse_timestamp(date).ok());
        FileInfo::file(name, size.unwrap_or(0), modified.map(|moment| Timestamp::from_micros(moment.as_microsecond())))
    }

    pub fn save(self, target: &mut OutputFile) -> Result<()> {
        self.read(|piece| Ok(target.write_all(piece)?))
    }

    /// The whole body, in memory.
    pub fn bytes(self) -> Result<Vec<u8>> {
        const LARGEST: usize = 64 << 20;
        let too_large = Error::new("http.too_large", format!("the answer from {} is over 64 MiB", self.server))
            .help("fetch it as a file, by a path such as NAME://path, which has no limit");
        if self.body.content_length().is_some_and(|size| size > LARGEST as u64) {
            return Err(too_large);
        }
        let mut whole = Vec::new();
        self.read(|piece| {
            if whole.len() + piece.len() > LARGEST {
                return Err(too_large.clone());
            }
            whole.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(whole)
    }

    fn read(self, keep: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let announced = self.body.content_length();
        receive(&self.host, &self.server, &mut Unwrapped(self.body.into_reader()), announced, keep)
    }
}

/// Turns the library's time-out, which it wraps as an error of no kind, back into one.
struct Unwrapped(ureq::BodyReader<'static>);

impl std::io::Read for Unwrapped {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(into).map_err(|cause| match ureq::Error::from(cause) {
            ureq::Error::Timeout(_) => std::io::ErrorKind::TimedOut.into(),
            cause => cause.into_io(),
        })
    }
}
