//! What a package says of a server, checked.

use std::net::IpAddr;
use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::TableName;
use penstock_sdk::{Secret, TimeSpan, serde_json};
use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

use crate::tls::{SslMode, Tls};
use crate::url;

#[properties]
pub struct Properties {
    /// `postgres://USER@HOST:PORT/DATABASE`, as libpq writes it.
    url: Secret,
    /// In place of one in `url`.
    password: Option<Secret>,
    /// In place of one in `url`. It is `verify-full` unless given, and `prefer` for a server on this machine.
    sslmode: Option<SslMode>,
    /// A PEM file of the authorities to trust, in place of the system's.
    ca_file: Option<FilePath>,
    /// A PEM file of the certificate to log in with, followed by any intermediate ones.
    client_certificate: Option<FilePath>,
    /// The PEM text of that certificate's key. Write `{file: PATH}` for a key file.
    client_key: Option<Secret>,
    /// The longest wait to connect and log in. It is 30s unless given.
    connect_timeout: Option<TimeSpan>,
    /// Where watermarks and the marks of commits are kept. It is `penstock_state` unless given.
    state_table: Option<TableName>,
}

pub struct Settings {
    /// A name, an address, or the folder of a socket. `None` while `url` is empty.
    pub host: Option<String>,
    pub port: u16,
    pub login: Config,
    pub tls: Tls,
    pub connect_timeout: Duration,
    pub state_table: TableName,
}

pub fn bad_url(why: impl AsRef<str>) -> Error {
    Error::invalid("url", format!("`url` cannot be used: {}", why.as_ref()))
        .help("write postgres://USER@HOST:PORT/DATABASE, and give the password in `password`, or else %-escape it")
}

pub fn is_socket(host: &str) -> bool {
    host.starts_with('/')
}

fn is_on_this_machine(host: &str) -> bool {
    is_socket(host) || host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl Settings {
    pub fn new(properties: Properties) -> Result<Self> {
        // A variable may not have its value yet.
        let has_url = !properties.url.reveal().is_empty();
        let mut url = if has_url { url::parse(properties.url.reveal()).map_err(bad_url)? } else { Default::default() };
        let mut part = |name: &str| url.remove(name);

        let host = part("host").unwrap_or_else(|| "localhost".into());
        let port = part("port").unwrap_or_else(|| "5432".into());
        if host.contains(',') || port.contains(',') {
            return Err(bad_url("it names several servers, and can name only one"));
        }
        let port = port.parse().ok().filter(|port| *port > 0).ok_or_else(|| bad_url("a port is from 1 to 65535"))?;

        let mut login = Config::new();
        login.application_name(part("application_name").unwrap_or_else(|| "penstock".into()));
        part("user").map(|user| login.user(user));
        part("dbname").map(|name| login.dbname(name));
        part("options").map(|options| login.options(options));
        let password = properties.password.map(|password| password.reveal().to_owned());
        password.filter(|password| !password.is_empty()).or(part("password")).map(|password| login.password(password));
        login.channel_binding(match part("channel_binding").as_deref() {
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            Some("disable") => ChannelBinding::Disable,
            Some(_) => return Err(bad_url("its `channel_binding` is none of disable, prefer and require")),
        });

        let seconds = part("connect_timeout").map(|seconds| seconds.parse().map(Duration::from_secs)).transpose();
        let seconds = seconds.map_err(|_| bad_url("its `connect_timeout` is not a number of seconds"))?;
        let connect_timeout = properties.connect_timeout.map(|span| span.0).or(seconds);
        if connect_timeout == Some(Duration::ZERO) {
            return Err(Error::invalid("connect_timeout", "`connect_timeout` must be more than zero"));
        }

        let client = match (properties.client_certificate, properties.client_key) {
            (Some(certificate), Some(key)) => Some((certificate.to_string(), key)),
            (None, None) => None,
            (Some(_), None) => {
                return Err(Error::invalid("client_certificate", "`client_certificate` needs a `client_key`"));
            }
            (None, Some(_)) => return Err(Error::invalid("client_key", "`client_key` needs a `client_certificate`")),
        };
        let authorities = properties.ca_file.map(|path| path.to_string()).or(part("sslrootcert"));
        let word = part("sslmode").map(|word| serde_json::from_value(word.into())).transpose().map_err(|_| {
            bad_url("its `sslmode` is none of disable, allow, prefer, require, verify-ca and verify-full")
        })?;
        let needs_no_tls = is_on_this_machine(&host) && authorities.is_none() && client.is_none();
        let ca_file = authorities.filter(|path| path != "system");
        let mode = match properties.sslmode.or(word) {
            _ if is_socket(&host) => SslMode::Disable,
            Some(SslMode::VerifyCa) if ca_file.is_none() => {
                return Err(Error::invalid(
                    "sslmode",
                    "`verify-ca` needs a `ca_file`: anyone can get a public certificate",
                ));
            }
            Some(mode) => mode,
            None if needs_no_tls => SslMode::Prefer,
            None => SslMode::VerifyFull,
        };
        login.ssl_mode(mode.negotiation());

        Ok(Self {
            host: has_url.then_some(host),
            port,
            login,
            tls: Tls { mode, ca_file, client },
            connect_timeout: connect_timeout.unwrap_or(Duration::from_secs(30)),
            state_table: properties.state_table.unwrap_or_else(|| TableName::from_parts(["penstock_state"])),
        })
    }

    /// The server, as messages name it.
    pub fn server(&self) -> String {
        match (self.host.as_deref().unwrap_or_default(), self.port) {
            (host, port) if is_socket(host) => format!("{host}/.s.PGSQL.{port}"),
            (host, port) if host.contains(':') => format!("[{host}]:{port}"),
            (host, port) => format!("{host}:{port}"),
        }
    }

    /// It covers TLS too, so that a strict connection is never served by a lax one's session. Checkpoints store its digest.
    pub fn identity(&self) -> String {
        let (login, tls) = (&self.login, &self.tls);
        let (user, database) = (login.get_user().unwrap_or_default(), login.get_dbname().unwrap_or_default());
        let certificate = tls.client.as_ref().map(|(path, _)| path);
        let files = [tls.ca_file.as_deref(), certificate.map(|path| &**path)];
        let rest = penstock_sdk::serde_json::json!([login.get_options(), self.state_table.parts(), tls.mode, files]);
        format!("{user}@{}/{database} {rest}", self.server())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(url: &str) -> Result<Settings> {
        Settings::new(serde_json::from_value(serde_json::json!({"url": url})).unwrap())
    }

    #[test]
    fn only_a_server_on_this_machine_goes_unverified() {
        let mode = |server: &str| settings(&format!("postgres://u@{server}")).unwrap().tls.mode;
        for server in ["db.example", "192.0.2.1", "localhost.example", "[2001:db8::1]", "localhost?sslrootcert=ca"] {
            assert_eq!(mode(server), SslMode::VerifyFull, "{server}");
        }
        for server in ["localhost", "127.0.0.1:5", "[::1]", "/d"] {
            assert_eq!(mode(server), SslMode::Prefer, "{server}");
        }
        assert_eq!(mode("%2Frun"), SslMode::Disable);
        assert_eq!(mode("db.example?sslmode=require"), SslMode::Require);
    }

    #[test]
    fn the_identity_has_no_password() {
        let identity = |url| settings(url).unwrap().identity();
        assert_eq!(identity("postgres://u:one@h/d"), identity("postgres://u@h:5432/d?password=two"));
        assert_ne!(identity("postgres://u@h/d"), identity("postgres://u@h/d?options=-csearch_path%3Dx"));
    }

    #[test]
    fn says_what_is_wrong_with_a_url() {
        for (url, why) in [("host=h", "start"), ("postgres://a:1,b:2", "several"), ("postgres://h:0", "port")] {
            assert!(settings(url).err().unwrap().to_string().contains(why), "{url}");
        }
    }
}
