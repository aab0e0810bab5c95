//! The web server, which answers only its own page, on this machine, with the token.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{HOST, HeaderName, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use crate::api::Api;
use crate::project::Project;
use crate::{Answer, Refused, Settings};

const PAGE: &str = include_str!("../page/index.html");
const SCRIPT: &str = include_str!("../page/dist/studio.js");
const STYLE: &str = include_str!("../page/dist/studio.css");
const MAX_BODY_BYTES: usize = 1 << 20;
/// The layout recurses along a chain of boxes.
const STACK_BYTES: usize = 16 << 20;
const PAUSE: Duration = Duration::from_millis(50);
const HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];

pub struct Studio {
    runtime: Runtime,
    address: SocketAddr,
    door: Arc<Door>,
    stopped: Notify,
}

struct Door {
    token: String,
    api: Api,
}

impl Studio {
    /// Listens for the packages in `folder`, of which the page opens `first`. Port 0 is any that is free.
    pub fn listen(folder: &Path, first: Option<String>, port: u16, settings: impl Settings) -> io::Result<Self> {
        let mut token = [0; 24];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
        let api = Api::new(Project { root: folder.canonicalize()? }, first, Arc::new(settings));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
        let (address, door) = (listener.local_addr()?, Arc::new(Door { token: hex::encode(token), api }));
        runtime.spawn(door.clone().accept(listener));
        Ok(Self { runtime, address, door, stopped: Notify::new() })
    }

    pub fn address(&self) -> String {
        format!("http://{}/?token={}", self.address, self.door.token)
    }

    /// Returns after [`Self::stop`], once the runs that it cancels have ended or are stuck.
    pub fn serve(&self) {
        self.runtime.block_on(self.stopped.notified());
        self.door.api.running().iter().for_each(|live| live.control.cancel());
        while self.door.api.running().iter().any(|live| live.control.stuck_component().is_none()) {
            std::thread::sleep(PAUSE);
        }
    }

    pub fn stop(&self) {
        self.stopped.notify_one();
    }
}

impl Door {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            let door = self.clone();
            let service = service_fn(move |request| door.clone().respond(request));
            tokio::spawn(
                http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> hyper::http::Result<Response<String>> {
        let (status, kind, body) = match self.answer(request).await {
            Ok((kind, body)) => (200, kind, body),
            Err(Refused(status, reason)) => (status, "text/plain", reason),
        };
        let response = Response::builder().status(status).header("Content-Type", format!("{kind}; charset=utf-8"));
        HEADERS.into_iter().fold(response, |response, (name, value)| response.header(name, value)).body(body)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Answer<(&'static str, String)> {
        self.admit(&request)?;
        let too_large = || Refused(413, format!("a request may have {} MiB", MAX_BODY_BYTES >> 20));
        match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => Ok(("text/html", PAGE.replace("TOKEN", &self.token))),
            (&Method::GET, "/studio.js") => Ok(("text/javascript", SCRIPT.into())),
            (&Method::GET, "/studio.css") => Ok(("text/css", STYLE.into())),
            (&Method::POST, "/api") if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 => Err(too_large()),
            (&Method::POST, "/api") => {
                let body =
                    Limited::new(request.into_body(), MAX_BODY_BYTES).collect().await.map_err(|_| too_large())?;
                let call = serde_json::from_slice(&body.to_bytes()).map_err(|error| error.to_string())?;
                // Not on one of the runtime's threads, since a plugin may start a runtime of its own.
                let (sender, answer) = tokio::sync::oneshot::channel();
                let work = move || drop(sender.send(self.api.answer(call).map(|json| json.to_string())));
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok();
                Ok(("application/json", answer.await.map_err(|_| Refused(500, "the studio failed".into()))??))
            }
            _ => Err(Refused(404, "there is nothing here".into())),
        }
    }

    /// Another site may lead its own name here, or have the browser send a request. A tunnel may change the port.
    fn admit(&self, request: &Request<Incoming>) -> Answer<()> {
        let header = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or(""));
        let host = header(HOST).unwrap_or("");
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        if !["127.0.0.1", "localhost"].contains(&name) {
            return Err(Refused(403, "the studio answers only as 127.0.0.1 or localhost".into()));
        }
        if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err(Refused(403, "the studio answers only its own page".into()));
        }
        let mut query = form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes());
        let token = query.find(|(key, _)| key == "token").unwrap_or_default().1;
        match token.as_bytes().ct_eq(self.token.as_bytes()).into() {
            true => Ok(()),
            false => Err(Refused(401, "open the address that `penstock studio` printed, with its token".into())),
        }
    }
}
