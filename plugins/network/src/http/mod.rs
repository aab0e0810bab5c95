//! The `http` connection.

mod properties;
mod target;

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;
use penstock_sdk::{Answer, FileInfo, InputFile, Message, OutputFile, split_path};
use ureq::http::header::{ACCEPT, LOCATION};
use ureq::http::{HeaderMap, Method};
use url::Url;

use self::properties::{Identity, Properties, header};
use self::target::split_query;
use crate::client::{Body, Client, Response, web_address};
use crate::server::time_limit;
use crate::transfer::Part;

const MOST_REDIRECTS: usize = 5;

pub struct Http {
    url: Url,
    headers: HeaderMap,
    identity: Option<Identity>,
    client: Client,
    /// For other origins, which do not see the client certificate either.
    stranger: Client,
}

impl Http {
    /// Sends a request with the connection's headers, and follows redirects of GET and HEAD.
    fn request(&mut self, method: Method, mut url: Url, own_headers: HeaderMap, body: Body) -> Result<Response> {
        let mut headers = self.headers.clone();
        headers.extend(own_headers);
        let mut response = self.client.send(&method, &url, headers.clone(), body)?;
        let (mut client, mut redirects) = (&mut self.client, 0);
        if method != Method::GET && method != Method::HEAD {
            return Ok(response);
        }
        let mut stranger = Some(&mut self.stranger);
        while let Some(next) = redirect(&response, &url)? {
            redirects += 1;
            if redirects > MOST_REDIRECTS {
                let message = format!("{} redirects more than {MOST_REDIRECTS} times", response.server);
                return Err(Error::new("http.redirect", message).help("it may want a login, or the path may be wrong"));
            }
            // Once the chain has left the origin, nothing secret goes with it, even if it comes back.
            if next.origin() != self.url.origin()
                && let Some(stranger) = stranger.take()
            {
                client = stranger;
                headers = headers.get_all(ACCEPT).iter().map(|value| (ACCEPT, value.clone())).collect();
            }
            url = next;
            response = client.send(&method, &url, headers.clone(), Body::NONE)?;
        }
        Ok(response)
    }

    fn request_file(&mut self, method: Method, path: &str, body: Body) -> Result<Response> {
        self.request(method, target::of_file(&self.url, path)?, HeaderMap::new(), body)
    }

    /// Changes a file, which any status from 200 to 299 confirms.
    fn change(&mut self, method: Method, path: &str, body: Body) -> Result<()> {
        let response = self.request_file(method.clone(), path, body)?;
        if response.status.is_success() { Ok(()) } else { Err(refusal(&response, &method, path)) }
    }
}

/// Where the answer to a request for `url` leads, if anywhere.
fn redirect(response: &Response, url: &Url) -> Result<Option<Url>> {
    let (301..=303 | 307 | 308, Some(location)) = (response.status.as_u16(), response.headers.get(LOCATION)) else {
        return Ok(None);
    };
    let refused = |why: &str| {
        Error::new("http.redirect", format!("{} redirects {why}", response.server))
            .help("if the new place is the right one, make it the connection's `url`")
    };
    let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
    match next.filter(|next| matches!(next.scheme(), "http" | "https")) {
        None => Err(refused("to something that is no http or https address")),
        Some(next) if url.scheme() == "https" && next.scheme() == "http" => {
            Err(refused(&format!("from https to {}, which has no TLS", next.origin().ascii_serialization())))
        }
        Some(mut next) => {
            next.set_fragment(None);
            Ok(Some(next))
        }
    }
}

/// The error for a status that does not serve a file. The query is left out, as it may be a signature.
fn refusal(response: &Response, method: &Method, path: &str) -> Error {
    let (path, _) = split_query(path);
    let (code, help) = match response.status.as_u16() {
        404 | 410 if method != Method::PUT => return Error::not_found(path),
        401 => ("network.login", "check `user` and `password`, or `token`; a redirect to another origin drops them"),
        403 => ("network.denied", "check that this user may do that"),
        404 | 409 => ("http.status", "check the path, and that its folder exists on the server"),
        405 | 501 => ("http.status", "the server must allow this method for the path"),
        300..=399 => ("http.status", "only GET and HEAD follow redirects, so make the new place the `url`"),
        _ => ("http.status", "try again, as the task's `retry` can; if it goes on, look in the server's log"),
    };
    Error::new(code, format!("{} answered {} to {method} /{path}", response.server, response.status)).help(help)
}

/// Whether the answer stands for a whole file, unlike 202 Accepted or 206 Partial Content.
fn is_whole(response: &Response) -> bool {
    matches!(response.status.as_u16(), 200 | 203 | 204)
}

impl Connection for Http {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("http", "A web server, for requests and files")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.offers_protocol("http", &json!({}));
        plan.offers_files(false);
        let (timeout, proxy) = (time_limit(properties.timeout)?, properties.proxy()?);
        let client = || Client::new(plan.host(), timeout, properties.ca_file.clone(), proxy.clone());
        Ok(Self {
            url: web_address("url", &properties.url)?,
            headers: properties.headers()?,
            client: client(),
            stranger: client(),
            identity: properties.identity()?,
        })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        if let Some(identity) = &self.identity {
            self.client.identify(identity.load(host)?);
        }
        Ok(())
    }

    fn exchange(&mut self, message: Message) -> Result<Answer> {
        let method = Method::try_from(message.verb.as_str())
            .map_err(|_| Error::new("http.method", format!("{:?} is not an HTTP method", message.verb)))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &message.headers {
            let (name, value) = header(name, value)?;
            headers.try_append(name, value)?;
        }
        let url = target::of_message(&self.url, &message.target)?;
        let response = self.request(method, url, headers, Body::Bytes(&message.body))?;
        let headers = (response.headers.iter())
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
            .collect();
        Ok(Answer::new(response.status.as_u16().into(), headers, response.bytes()?))
    }

    fn inspect_file(&mut self, path: &str) -> Result<Option<FileInfo>> {
        if path.is_empty() {
            return Ok(Some(FileInfo::folder("", None)));
        }
        // Servers refuse HEAD with all manner of statuses, 404 among them, so only GET is believed.
        let mut response = self.request_file(Method::HEAD, path, Body::NONE)?;
        if !is_whole(&response) && response.status != 401 {
            response = self.request_file(Method::GET, path, Body::NONE)?;
        }
        if is_whole(&response) {
            return Ok(Some(response.file_info(split_path(split_query(path).0).1)));
        }
        let error = refusal(&response, &Method::GET, path);
        if error.is_not_found() { Ok(None) } else { Err(error) }
    }

    fn list_folder(&mut self, _: &str) -> Result<Vec<FileInfo>> {
        Err(Error::new("connection.unsupported", "HTTP cannot list a folder").help("name each file, with no wildcard; a path with a `?query` is taken for a pattern if the server has no such file"))
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        let response = self.request_file(Method::GET, path, Body::NONE)?;
        if is_whole(&response) { response.save(target) } else { Err(refusal(&response, &Method::GET, path)) }
    }

    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        self.change(Method::PUT, path, Body::File(Part::whole(source)?))
    }

    /// HTTP has no folders: a path is made by putting a file there.
    fn make_folder(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        if is_folder {
            return Err(Error::new("connection.unsupported", "HTTP cannot remove a folder"));
        }
        self.change(Method::DELETE, path, Body::NONE)
    }
}
