//! A file or a database, as a command line names it.

use std::path::Path;

use penstock_host::Run;
use percent_encoding::percent_decode_str;

use crate::written::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    File(String),
    Database(Database),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Database {
    Sqlite(String),
    Server {
        /// The connection's `use`, and its property for the address.
        component: (&'static str, &'static str),
        reach: Reach,
        password: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// It holds no secret.
    Open(String),
    /// It may hold a secret that cannot be taken out.
    Secret(String),
    /// The name of the environment variable that has it.
    Environment(String),
}

const POSTGRES: (&str, &str) = ("postgres", "url");
const ODBC: (&str, &str) = ("odbc", "connection_string");
const FORMS: &str = "write postgres://USER@HOST/DATABASE, odbc:STRING, sqlite:FILE or env:NAME";

/// Whether an argument had better not be repeated in a message.
pub fn may_hold_a_secret(argument: &str) -> bool {
    (argument.contains("://") && argument.contains('@')) || names_a_secret(argument)
}

fn names_a_secret(settings: &str) -> bool {
    let settings = settings.to_ascii_lowercase();
    let is_secret = |key: &str| ["pwd", "password", "secret", "token", "key"].iter().any(|end| key.ends_with(end));
    settings.match_indices('=').any(|(at, _)| is_secret(settings[..at].trim_end()))
}

pub fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl Address {
    /// No error repeats any of it.
    pub fn parse(written: &str) -> Result<Self, String> {
        let Some(name) = written.strip_prefix("env:") else {
            return Self::spelled_out(written);
        };
        let value = std::env::var(name).map_err(|_| format!("the environment variable {name} is not set"))?;
        Ok(match Self::spelled_out(&value)? {
            Self::Database(Database::Server { component, .. }) if !value.starts_with("odbc:") => {
                Self::Database(Database::Server { component, reach: Reach::Environment(name.into()), password: None })
            }
            other => other,
        })
    }

    fn spelled_out(written: &str) -> Result<Self, String> {
        let lower = written.to_ascii_lowercase();
        let starts = |starts: &[&str]| starts.iter().any(|start| lower.starts_with(start));
        let server = |component, (reach, password)| Database::Server { component, reach, password };
        let database = match (written.strip_prefix("odbc:"), written.strip_prefix("sqlite:")) {
            (Some(settings), _) => server(ODBC, split_settings(settings)),
            (_, Some(path)) if !path.is_empty() && !path.starts_with("//") => Database::Sqlite(path.into()),
            _ if starts(&["postgres://", "postgresql://"]) => server(POSTGRES, split_url(written)),
            _ if starts(&["dsn=", "driver=", "filedsn="]) => server(ODBC, split_settings(written)),
            _ if starts(&["sqlite:"]) || written.is_empty() || written.contains("://") || is_settings(&lower) => {
                return Err(format!("this is no file, nor a known form of a database's address; {FORMS}"));
            }
            _ if ["db", "db3", "sqlite", "sqlite3"].contains(&extension(written).as_str()) => {
                Database::Sqlite(written.into())
            }
            _ => return Ok(Self::File(written.into())),
        };
        Ok(Self::Database(database))
    }

    /// Unless it is a server's.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::File(path) | Self::Database(Database::Sqlite(path)) => Some(path),
            Self::Database(Database::Server { .. }) => None,
        }
    }
}

/// A connection string of libpq's or of ADO.NET's, which would otherwise pass for a file's name.
fn is_settings(lower: &str) -> bool {
    ["password=", "pwd=", "server=", "dbname=", "data source="].iter().any(|key| lower.contains(key))
}

/// A URL without its password, and the password.
fn split_url(url: &str) -> (Reach, Option<String>) {
    let (main, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = main.split_once("://").unwrap_or(("", main));
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, in_login) = login.split_once(':').unwrap_or((login, ""));
    let (in_query, others): (Vec<&str>, Vec<&str>) = query.split('&').partition(|pair| pair.starts_with("password="));
    let others = others.join("&");
    let password = in_query.last().map_or(in_login, |pair| &pair["password=".len()..]);
    let (at, mark) = (if user.is_empty() { "" } else { "@" }, if others.is_empty() { "" } else { "?" });
    match percent_decode_str(password).decode_utf8() {
        // After a `?`, an `@` may be the end of a password that should have been escaped.
        Ok(password) if !query.contains('@') && !names_a_secret(&others) => {
            let open = format!("{scheme}://{user}{at}{place}{mark}{others}");
            (Reach::Open(open), (!password.is_empty()).then(|| password.into()))
        }
        _ => (Reach::Secret(url.into()), None),
    }
}

/// An ODBC string without its password, and the password.
fn split_settings(settings: &str) -> (Reach, Option<String>) {
    let whole = || (Reach::Secret(settings.into()), None);
    let (mut kept, mut password, mut rest) = (Vec::new(), None, settings.trim_start_matches([';', ' ']));
    while !rest.is_empty() {
        let Some((key, value, length)) = first_setting(rest) else {
            return whole();
        };
        match key.trim().to_ascii_lowercase().as_str() {
            "pwd" | "password" if password.is_none() => password = Some(value),
            _ => kept.push(&rest[..length]),
        }
        rest = rest[length..].trim_start_matches([';', ' ']);
    }
    let kept = kept.join(";");
    if names_a_secret(&kept) { whole() } else { (Reach::Open(kept), password) }
}

/// The key, the value and the length of both. In braces a value may hold `;`, and `}}` stands for `}`.
fn first_setting(settings: &str) -> Option<(&str, String, usize)> {
    let (key, after) = settings.split_once('=').filter(|(key, _)| !key.contains(';'))?;
    let Some(mut rest) = after.trim_start().strip_prefix('{') else {
        let value = after.split(';').next()?;
        return Some((key, value.trim().into(), key.len() + 1 + value.len()));
    };
    let mut value = String::new();
    loop {
        let (inside, after) = rest.split_once('}')?;
        value += inside;
        let Some(more) = after.strip_prefix('}') else {
            let ends = after.trim_start().chars().next().is_none_or(|next| next == ';');
            return ends.then(|| (key, value, settings.len() - after.len()));
        };
        value.push('}');
        rest = more;
    }
}

/// A database as one of a package's connections.
pub struct Connection {
    name: &'static str,
    /// Its entry under `connections`, which holds no secret.
    pub yaml: String,
    /// The properties that the entry leaves to the environment, each with its variable and its value.
    pub secrets: Vec<(&'static str, String, String)>,
}

impl Database {
    /// `place` gives a path as the package must write it.
    pub fn connection(&self, name: &'static str, place: impl Fn(&str) -> String) -> Connection {
        let mut secrets = Vec::new();
        let variable = |what: &str| format!("PENSTOCK_{}_{what}", name.to_uppercase());
        let from_environment = |variable: &str| format!("{{env: {}}}", text(variable));
        let (component, with) = match self {
            Self::Sqlite(path) => ("sqlite", vec![("path", text(&place(path)))]),
            Self::Server { component: (component, key), reach, password } => {
                let address = match reach {
                    Reach::Open(address) => text(address),
                    Reach::Environment(variable) => from_environment(variable),
                    Reach::Secret(address) => {
                        secrets.push((*key, variable("ADDRESS"), address.clone()));
                        from_environment(&variable("ADDRESS"))
                    }
                };
                let variable = variable("PASSWORD");
                let has_password = password.is_some() || std::env::var_os(&variable).is_some();
                let entry = has_password.then(|| ("password", from_environment(&variable)));
                secrets.extend(password.clone().map(|password| ("password", variable, password)));
                (*component, [(*key, address)].into_iter().chain(entry).collect())
            }
        };
        let with: String = with.iter().map(|(key, value)| format!("      {key}: {value}\n")).collect();
        Connection { name, yaml: format!("  {name}:\n    use: {component}\n    with:\n{with}"), secrets }
    }
}

impl Connection {
    /// Gives a run the secrets that came with the address.
    pub fn unlock<'a>(&self, run: Run<'a>) -> Run<'a> {
        let path = |key| format!("connections.{}.with.{key}", self.name);
        self.secrets.iter().fold(run, |run, (key, _, value)| run.set(&path(key), value))
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn split(address: &str) -> (Reach, Option<String>) {
        match Address::parse(address) {
            Ok(Address::Database(Database::Server { reach, password, .. })) => (reach, password),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_password_is_taken_from_wherever_it_may_stand() {
        for (address, open, password) in [
            ("postgres://u:p@h:1/d", "postgres://u@h:1/d", Some("p")),
            ("postgres://u:a@b/c@h?sslmode=require", "postgres://u@h?sslmode=require", Some("a@b/c")),
            ("postgresql://h/d?user=u&password=a%26b&port=1", "postgresql://h/d?user=u&port=1", Some("a&b")),
            ("postgres://[::1]:5/d", "postgres://[::1]:5/d", None),
            ("odbc:Driver={A; B};Uid=u; PWD={a;}}b} ;Port=1", "Driver={A; B};Uid=u;Port=1", Some("a;}b")),
            ("DSN=x;Password=p;", "DSN=x", Some("p")),
        ] {
            assert_eq!(split(address), (Reach::Open(open.into()), password.map(Into::into)), "{address}");
        }
        for address in ["postgres://u:a?b@h", "DSN=x;KeyStoreSecret=s", "DSN=x;PWD=a;b", "DSN=x;pqopt={password=p}"] {
            assert_eq!(split(address), (Reach::Secret(address.into()), None));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_escaped_password_comes_back(password in ".+") {
            let url = format!("postgres://u:{}@h/d", utf8_percent_encode(&password, NON_ALPHANUMERIC));
            prop_assert_eq!(split(&url), (Reach::Open("postgres://u@h/d".into()), Some(password.clone())));
            let settings = format!("DSN=x;PWD={{{}}};Uid=u", password.replace('}', "}}"));
            prop_assert_eq!(split(&settings), (Reach::Open("DSN=x;Uid=u".into()), Some(password)));
        }

        #[test]
        fn an_unescaped_one_is_never_in_a_package(password in "(ZQ|[@:/?&%{}\\[ 0é]){1,12}") {
            for address in [format!("postgres://u:{password}@h/d"), format!("DSN=x;PWD={password};Uid=u")] {
                let Ok(Address::Database(database)) = Address::parse(&address) else { panic!("{address}") };
                prop_assert!(!database.connection("to", str::to_owned).yaml.contains("ZQ"), "{address}");
            }
        }
    }
}
