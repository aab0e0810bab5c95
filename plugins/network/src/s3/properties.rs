//! What a package says about a bucket.

use penstock_sdk::{Error, FilePath, Result, Secret, TimeSpan, properties};
use rusty_s3::{Bucket, Credentials, UrlStyle};

use crate::client::web_address;
use crate::server::one_line;

#[properties]
pub struct Properties {
    /// The store's address, such as `https://minio.example.com:9000`: Amazon S3 unless given.
    endpoint: Option<String>,
    /// The bucket's region: `us-east-1` unless given.
    region: Option<String>,
    /// The bucket's name.
    bucket: String,
    /// The folder of the bucket that paths start at.
    prefix: Option<String>,
    /// The key's ID. Without one, requests are anonymous.
    access_key: Option<Secret>,
    /// The key's secret.
    secret_key: Option<Secret>,
    /// For temporary credentials.
    session_token: Option<Secret>,
    /// Names the bucket in the path, and not in the host. It is the default with an `endpoint`, and for a
    /// name that does not fit in a host's.
    path_style: Option<bool>,
    /// A PEM file of authorities to trust beside the system's.
    pub ca_file: Option<FilePath>,
    /// The limit for each network step: 30s unless given.
    pub timeout: Option<TimeSpan>,
}

impl Properties {
    pub fn bucket(&self) -> Result<Bucket> {
        let made_of = |text: &str, others: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
        };
        let (name, region) = (&self.bucket, self.region.as_deref().unwrap_or("us-east-1"));
        if !made_of(name, "-._:") || name.ends_with(':') {
            return Err(Error::invalid("bucket", "`bucket` is not a bucket's name")
                .value(name)
                .help("write the name alone, and any folder in `prefix`"));
        }
        if !made_of(region, "-_") {
            return Err(Error::invalid("region", "`region` is not a region's name")
                .value(region)
                .help("write it as eu-west-1"));
        }
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        let amazon = format!("https://s3.{region}.amazonaws.com{country}");
        let endpoint = web_address("endpoint", self.endpoint.as_deref().unwrap_or(&amazon))?;
        let fits_host = made_of(name, "-") && !name.contains(char::is_uppercase);
        let in_path = self.path_style.unwrap_or(self.endpoint.is_some() || !fits_host);
        let style = if in_path { UrlStyle::Path } else { UrlStyle::VirtualHost };
        Bucket::new(endpoint, style, name.clone(), region.to_owned()).map_err(|_| {
            Error::invalid("path_style", "the bucket's name and the endpoint make no host name")
                .help("write `path_style: true`")
        })
    }

    /// Empty, or ending in a slash.
    pub fn prefix(&self) -> Result<String> {
        let prefix = self.prefix.as_deref().unwrap_or_default().trim_matches('/');
        one_line("prefix", prefix)?;
        if prefix.split('/').any(|part| part == "." || part == "..") {
            return Err(Error::invalid("prefix", "`prefix` cannot have `.` or `..` as a part").value(prefix));
        }
        Ok(if prefix.is_empty() { String::new() } else { format!("{prefix}/") })
    }

    pub fn credentials(&self) -> Result<Option<Credentials>> {
        match (&self.access_key, &self.secret_key, &self.session_token) {
            (Some(key), Some(secret), None) => Ok(Some(Credentials::new(key.reveal(), secret.reveal()))),
            (Some(key), Some(secret), Some(token)) => {
                Ok(Some(Credentials::new_with_token(key.reveal(), secret.reveal(), token.reveal())))
            }
            (None, None, None) => Ok(None),
            (Some(_), None, _) => Err(Error::invalid("access_key", "`access_key` needs a `secret_key`")),
            (None, Some(_), _) => Err(Error::invalid("secret_key", "`secret_key` needs an `access_key`")),
            (None, None, Some(_)) => Err(Error::invalid("session_token", "`session_token` needs both keys")),
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_sdk::serde_json::{from_value, json};

    use super::*;

    #[test]
    fn the_address_follows_from_the_properties() {
        for (properties, address) in [
            (json!({"bucket": "sales"}), "https://sales.s3.us-east-1.amazonaws.com/"),
            (json!({"bucket": "a.b", "region": "eu-west-1"}), "https://s3.eu-west-1.amazonaws.com/a.b/"),
            (json!({"bucket": "sales", "endpoint": "http://a.test:9000"}), "http://a.test:9000/sales/"),
            (json!({"bucket": "sales", "endpoint": "https://a.test", "path_style": false}), "https://sales.a.test/"),
        ] {
            assert_eq!(from_value::<Properties>(properties).unwrap().bucket().unwrap().base_url().as_str(), address);
        }
    }
}
