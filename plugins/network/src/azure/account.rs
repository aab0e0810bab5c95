//! A storage account's address and keys, and the signing of requests.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use penstock_sdk::{Error, FilePath, Result, Secret, TimeSpan, properties};
use ring::hmac;
use ureq::http::{HeaderMap, Method};
use url::Url;

use crate::client::web_address;

const API_VERSION: &str = "2021-08-06";

#[properties]
pub struct Properties {
    /// As Azure gives it: `AccountName=…`, with `AccountKey` or `SharedAccessSignature`, and perhaps `BlobEndpoint`.
    connection_string: Secret,
    /// In place of the connection string's. With no key and no signature, requests are anonymous.
    account_key: Option<Secret>,
    /// A PEM file of authorities to trust beside the system's.
    pub ca_file: Option<FilePath>,
    /// The limit for each network step: 30s unless given.
    pub timeout: Option<TimeSpan>,
}

pub struct Account {
    name: String,
    endpoint: Url,
    key: Option<hmac::Key>,
    /// A query that stands in for the key.
    signature: Option<String>,
}

impl Account {
    pub fn new(properties: &Properties) -> Result<Self> {
        let setting = |wanted: &str| {
            let pairs = properties.connection_string.reveal().split(';').filter_map(|pair| pair.split_once('='));
            pairs.filter(|(key, _)| key.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim()).next_back()
        };
        let name = setting("AccountName").unwrap_or_default();
        let endpoint = match setting("BlobEndpoint") {
            Some(endpoint) => endpoint.to_owned(),
            None if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) => {
                return Err(Error::invalid(
                    "connection_string",
                    "the connection string has no `AccountName` or `BlobEndpoint`",
                ));
            }
            None => {
                let scheme = setting("DefaultEndpointsProtocol").unwrap_or("https");
                format!("{scheme}://{name}.blob.{}", setting("EndpointSuffix").unwrap_or("core.windows.net"))
            }
        };
        let key = properties.account_key.as_ref().map(Secret::reveal).or(setting("AccountKey"));
        let key = key.filter(|key| !key.is_empty()).map(|key| STANDARD.decode(key)).transpose();
        let key = key.map_err(|_| Error::invalid("connection_string", "the account's key is not Base64"))?;
        Ok(Self {
            name: name.into(),
            endpoint: web_address("connection_string", &endpoint)?,
            key: key.map(|key| hmac::Key::new(hmac::HMAC_SHA256, &key)),
            signature: setting("SharedAccessSignature").map(|query| query.trim_start_matches('?').into()),
        })
    }

    /// The address and headers of a request whose body has `length` bytes. `query` has lower-case names.
    pub fn request(
        &self,
        method: &Method,
        path: &str,
        query: &[(&str, &str)],
        length: u64,
    ) -> Result<(Url, HeaderMap)> {
        let mut url = self.endpoint.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        url.set_query(self.signature.as_deref().filter(|_| self.key.is_none()));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let now = jiff::Timestamp::try_from(std::time::SystemTime::now()).unwrap_or_default();
        let now = now.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let mut own = BTreeMap::from([("x-ms-date", &*now), ("x-ms-version", API_VERSION)]);
        if method == Method::PUT && query.is_empty() {
            own.insert("x-ms-blob-type", "BlockBlob");
        }
        let mut headers = HeaderMap::new();
        for (name, value) in &own {
            headers.insert(*name, value.parse()?);
        }
        if let Some(key) = &self.key {
            let length = if length == 0 { String::new() } else { length.to_string() };
            let own: String = own.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
            let query = query.iter().copied().collect::<BTreeMap<_, _>>();
            let query: String = query.iter().map(|(name, value)| format!("\n{name}:{value}")).collect();
            // The empty lines stand for the standard headers that are never sent.
            let signed = format!("{method}\n\n\n{length}\n\n\n\n\n\n\n\n\n{own}/{}{}{query}", self.name, url.path());
            let tag = STANDARD.encode(hmac::sign(key, signed.as_bytes()));
            headers.insert("authorization", format!("SharedKey {}:{tag}", self.name).parse()?);
        }
        Ok((url, headers))
    }
}
