//! What a package says about a web server.

use base64::prelude::{BASE64_STANDARD, Engine};
use penstock_sdk::{Error, FilePath, Host, Map, Result, Secret, TimeSpan, properties};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;
use ureq::http::header::{AUTHORIZATION, CONTENT_LENGTH, TRANSFER_ENCODING};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use ureq::tls::{Certificate, ClientCert, PrivateKey};
use ureq::{Proxy, ProxyProtocol};

use crate::client::web_address;
use crate::server::one_line;
use crate::tls;

#[properties]
pub struct Properties {
    /// The address that paths are joined to, such as `https://api.example.com/v2`.
    pub url: String,
    /// For basic authentication.
    user: Option<String>,
    /// The user's password.
    password: Option<Secret>,
    /// A bearer token, in place of a user and password.
    token: Option<Secret>,
    /// Sent with every request.
    #[serde(default)]
    headers: Map<String>,
    /// An HTTP proxy, such as `http://proxy:3128`. The environment's is never used.
    proxy: Option<String>,
    /// For basic authentication with the proxy.
    proxy_user: Option<String>,
    /// The proxy user's password.
    proxy_password: Option<Secret>,
    /// A PEM file with the certificate to show the server, followed by its chain.
    client_certificate: Option<FilePath>,
    /// That certificate's private key, as PEM text.
    client_key: Option<Secret>,
    /// A PEM file of authorities to trust beside the system's.
    pub ca_file: Option<FilePath>,
    /// The limit for each network step: 30s unless given.
    pub timeout: Option<TimeSpan>,
}

/// Checks a header. Its value may be a key, so it is never shown.
pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let refused = |why: &str| Error::new("http.header", format!("the header {name:?} {why}"));
    let name = HeaderName::try_from(name)
        .map_err(|_| refused("has a name that HTTP does not allow").help("use only letters, digits and hyphens"))?;
    if name == CONTENT_LENGTH || name == TRANSFER_ENCODING {
        return Err(refused("follows from the body").help("leave it out"));
    }
    let value = HeaderValue::try_from(value)
        .map_err(|_| refused("holds a line end or another control character").help("remove it from the value"))?;
    Ok((name, value))
}

impl Properties {
    /// The configured headers, with the one that logs in.
    pub fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let (name, value) = header(name, value).map_err(|error| error.property(["headers", name]))?;
            headers.try_append(name, value)?;
        }
        let authorization = match (&self.user, &self.password, &self.token) {
            (None, None, None) => return Ok(headers),
            (Some(user), _, None) if user.contains(':') => {
                return Err(Error::invalid("user", "basic authentication allows no colon in `user`"));
            }
            (Some(user), password, None) => {
                let password = password.as_ref().map_or("", Secret::reveal);
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
            }
            (None, None, Some(token)) => {
                one_line("token", token.reveal())?;
                format!("Bearer {}", token.reveal())
            }
            (None, Some(_), None) => return Err(Error::invalid("password", "`password` needs a `user`")),
            (_, _, Some(_)) => return Err(Error::invalid("token", "give either `token`, or `user` and `password`")),
        };
        if headers.try_insert(AUTHORIZATION, authorization.try_into()?)?.is_some() {
            return Err(Error::invalid("headers", "an Authorization header cannot go with `user` or `token`"));
        }
        Ok(headers)
    }

    pub fn proxy(&self) -> Result<Option<Proxy>> {
        if self.proxy_password.is_some() && self.proxy_user.is_none() {
            return Err(Error::invalid("proxy_password", "`proxy_password` needs a `proxy_user`"));
        }
        let Some(address) = &self.proxy else { return Ok(None) };
        let url = web_address("proxy", address)?;
        let mut proxy =
            Proxy::builder(if url.scheme() == "https" { ProxyProtocol::Https } else { ProxyProtocol::Http })
                .host(url.host_str().unwrap_or_default())
                .port(url.port_or_known_default().unwrap_or_default());
        if let Some(user) = &self.proxy_user {
            proxy = proxy.username(user).password(self.proxy_password.as_ref().map_or("", Secret::reveal));
        }
        proxy.build().map(Some).map_err(|_| Error::invalid("proxy", "`proxy` is not the address of a proxy"))
    }

    pub fn identity(self) -> Result<Option<Identity>> {
        match (self.client_certificate, self.client_key) {
            (Some(certificate), Some(key)) => Ok(Some(Identity { certificate, key })),
            (None, None) => Ok(None),
            (Some(_), None) => Err(Error::invalid("client_certificate", "`client_certificate` needs a `client_key`")),
            (None, Some(_)) => Err(Error::invalid("client_key", "`client_key` needs a `client_certificate`")),
        }
    }
}

pub struct Identity {
    certificate: FilePath,
    key: Secret,
}

impl Identity {
    pub fn load(&self, host: &Host) -> Result<ClientCert> {
        let chain = tls::read_certificates(host, "client_certificate", &self.certificate)?;
        let pem = self.key.reveal().as_bytes();
        let (Ok(parsed), Ok(key)) = (PrivateKeyDer::from_pem_slice(pem), PrivateKey::from_pem(pem)) else {
            return Err(Error::invalid("client_key", "`client_key` is not a private key in PEM, without a passphrase")
                .help("to take it from a file, write `client_key: {file: PATH}`"));
        };
        // The HTTP library panics on a pair that does not match.
        CertifiedKey::from_der(chain.clone(), parsed, &tls::provider()).map_err(|cause| {
            Error::invalid("client_key", format!("`client_key` does not go with `client_certificate`: {cause}"))
        })?;
        let chain: Vec<_> = chain.iter().map(|link| Certificate::from_der(link).to_owned()).collect();
        Ok(ClientCert::new_with_certs(&chain, key))
    }
}
