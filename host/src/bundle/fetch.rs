//! Getting a bundle from a file or a server.

use std::fmt;
use std::path::{Path, PathBuf};

use url::Url;

use super::{Bundle, CAPACITY, Digest, read_file, refused};
use crate::diagnostic::{Problem, problem};
use crate::http::AGENT;

const MOST_REDIRECTS: usize = 10;

/// It displays without a URL's login and query, which may be secrets.
pub enum Origin {
    File(PathBuf),
    Web(Url),
}

impl Origin {
    /// A relative path starts at `folder`.
    pub fn new(text: &str, folder: &Path) -> Result<Self, Problem> {
        if !text.contains("://") {
            return Ok(Self::File(folder.join(text)));
        }
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.map(Self::Web)
            .ok_or_else(|| problem("bundle.source", "a bundle comes from a path, or an http or https URL"))
    }

    /// How a lock file in `folder` names it.
    pub fn seen_from(&self, folder: &Path) -> String {
        let Self::File(path) = self else { return self.to_string() };
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let inner = folder.canonicalize().ok().and_then(|folder| path.strip_prefix(folder).ok());
        inner.unwrap_or(&path).display().to_string()
    }

    /// Gets the bundle and checks all of it, first against the hash that it must have.
    pub fn fetch(&self, pinned: Option<Digest>) -> Result<Bundle, Problem> {
        let bytes = match self {
            // A lock file could name a pipe or a terminal, which would be waited for.
            Self::File(path) if path.exists() && !path.is_file() => {
                return Err(refused(&self.to_string(), "it is not a file"));
            }
            Self::File(path) => read_file(path, CAPACITY.bytes)?,
            Self::Web(url) => download(url.clone())
                .map_err(|reason| problem("bundle.download", format!("cannot download {self}: {reason}")))?,
        };
        if let Some((pinned, found)) = pinned.map(|pinned| (pinned, Digest::of(&bytes))).filter(|(a, b)| a != b) {
            return Err(problem("bundle.hash", format!("{self} has the SHA-256 {found}, and must have {pinned}")));
        }
        let bundle = Bundle::parse(&self.to_string(), bytes)?;
        bundle.verify().map(|()| bundle)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Web(url) => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
        }
    }
}

fn download(mut url: Url) -> Result<Vec<u8>, String> {
    let too_large = || format!("it is over the limit of {} MiB", CAPACITY.bytes >> 20);
    let explain = |error| match error {
        ureq::Error::BodyExceedsLimit(_) => too_large(),
        // Its text would repeat the URL.
        ureq::Error::BadUri(_) => "the URL cannot be used".into(),
        other => other.to_string(),
    };
    for _ in 0..=MOST_REDIRECTS {
        let mut response = AGENT.get(url.as_str()).call().map_err(explain)?;
        let location = response.headers().get("location").and_then(|location| url.join(location.to_str().ok()?).ok());
        match location.filter(|_| response.status().is_redirection()) {
            Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => url = next,
            Some(next) => return Err(format!("the server redirects from {} to {}", url.scheme(), next.scheme())),
            None if !response.status().is_success() => return Err(format!("the server answers {}", response.status())),
            None if response.body().content_length().is_some_and(|bytes| bytes > CAPACITY.bytes) => {
                return Err(too_large());
            }
            None => return response.body_mut().with_config().limit(CAPACITY.bytes).read_to_vec().map_err(explain),
        }
    }
    Err(format!("it is redirected more than {MOST_REDIRECTS} times"))
}
