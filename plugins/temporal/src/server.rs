//! Reaching a Temporal server.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, TlsOptions, Url};

pub const USUAL_NAMESPACE: &str = "default";
pub const USUAL_QUEUE: &str = "penstock";

#[derive(Clone)]
pub struct Server {
    pub url: Url,
    pub namespace: String,
    pub api_key: Option<String>,
    /// All in PEM.
    pub authority: Option<Vec<u8>>,
    pub certificate: Option<Vec<u8>>,
    pub key: Option<Vec<u8>>,
}

/// `HOST:PORT` is a server without TLS.
pub fn url_of(address: &str) -> Result<Url> {
    let whole = if address.contains("://") { address.into() } else { format!("http://{address}") };
    match Url::parse(&whole) {
        Ok(url) if ["http", "https"].contains(&url.scheme()) && url.username().is_empty() && url.has_host() => Ok(url),
        _ => bail!("write the address as HOST:PORT, or as https://HOST:PORT for TLS"),
    }
}

impl Server {
    pub async fn connect(self) -> Result<Client> {
        let Self { url, namespace, api_key, authority, certificate, key } = self;
        let has_tls = url.scheme() == "https";
        if !has_tls && (api_key.is_some() || authority.is_some() || certificate.is_some()) {
            bail!("an API key or a certificate needs an address that starts with https://");
        }
        let identity = match (certificate, key) {
            (Some(certificate), Some(key)) => {
                Some(ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build())
            }
            (None, None) => None,
            _ => bail!("a certificate and its key go together"),
        };
        let tls = TlsOptions::builder().maybe_server_root_ca_cert(authority).maybe_client_tls_options(identity).build();
        let options = ConnectionOptions::new(url.clone())
            .maybe_tls_options(has_tls.then_some(tls))
            .maybe_api_key(api_key)
            .connect_timeout(Duration::from_secs(15))
            .build();
        let connection =
            Connection::connect(options).await.with_context(|| format!("cannot reach Temporal at {url}"))?;
        Ok(Client::new(connection, ClientOptions::new(namespace).build())?)
    }
}

/// An error with its first cause. Those in between repeat that, in the words of a debugger.
pub fn explained(error: &anyhow::Error) -> String {
    let (text, cause) = (error.to_string(), error.root_cause().to_string());
    if text.contains(&cause) { text } else { format!("{text}: {cause}") }
}
