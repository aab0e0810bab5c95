//! The things that a sandboxed component can be allowed, each with its name.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::variables::bare;

const NAMED: &str = "@named";

/// One thing that a plugin may use, written as in `read:/data/in` or `http:api.example.com`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Grant(pub(crate) Right);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    /// It includes reading.
    Write,
}

/// `None` stands for those that the component's properties name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Right {
    Files(Access, Option<String>),
    Connection(Option<String>),
    Variable(Option<String>),
    /// A host, or `*.` and a domain. No port means 80 and 443.
    Http(String, Option<u16>),
    Memory(u64),
    Time(Duration),
    Packages,
    Native,
}

impl Grant {
    /// Whether this allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.0.covers(&other.0)
    }

    /// What it lets a plugin do, to follow "it may".
    pub fn meaning(&self) -> String {
        let named = |kind: &str| format!("the {kind} that a package names in its properties");
        match &self.0 {
            Right::Files(access, folder) => {
                let verb = if *access == Access::Read { "read" } else { "read, write and remove" };
                format!("{verb} {}", folder.as_ref().map_or(named("files"), |folder| format!("the files in {folder}")))
            }
            Right::Connection(None) => format!("use {}", named("connections")),
            Right::Connection(Some(name)) => format!("use the connection `{name}`"),
            Right::Variable(None) => format!("read and set {}", named("variables")),
            Right::Variable(Some(name)) => format!("read and set the variable `{name}`"),
            Right::Http(host, None) => format!("send HTTP requests to {host}"),
            Right::Http(host, Some(port)) => format!("send HTTP requests to {host}:{port}"),
            Right::Memory(bytes) => format!("have {} of memory in each instance", ByteSize(*bytes)),
            Right::Time(time) => format!("compute for {} in one call", humantime::format_duration(*time)),
            Right::Packages => "run the packages that it may read, which can do all that you can".into(),
            Right::Native => "run outside the sandbox, and do all that you can".into(),
        }
    }
}

impl Right {
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Files(held, None), Self::Files(wanted, None)) => held >= wanted,
            (Self::Files(held, Some(folder)), Self::Files(wanted, Some(path))) => {
                let rest = Path::new(path).strip_prefix(folder);
                held >= wanted && rest.is_ok_and(|rest| rest.iter().all(|part| part != ".."))
            }
            (Self::Connection(Some(all)), Self::Connection(_)) | (Self::Variable(Some(all)), Self::Variable(_))
                if all == "*" =>
            {
                true
            }
            (Self::Variable(Some(held)), Self::Variable(Some(name))) => match held.strip_suffix('*') {
                Some(namespace) => name.starts_with(namespace),
                None => held == name || held == bare(name),
            },
            (Self::Http(held, held_port), Self::Http(host, port)) => {
                let is_usual = held_port.is_none() && matches!(port, Some(80 | 443));
                let has_host = held.strip_prefix('*').map_or(held == host, |domain| host.ends_with(domain));
                has_host && (held_port == port || is_usual)
            }
            (Self::Memory(held), Self::Memory(wanted)) => held >= wanted,
            (Self::Time(held), Self::Time(wanted)) => held >= wanted,
            _ => self == other,
        }
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = |why: &str| format!("`{}` is not a grant: {why}", text.escape_debug());
        let (kind, value) = text.split_once(':').unwrap_or((text, ""));
        let name = || (value != NAMED).then(|| value.to_owned());
        Ok(Self(match (kind, value) {
            _ if text.contains(char::is_control) => return Err(wrong("it has a control character")),
            ("packages", "") => Right::Packages,
            ("native", "") => Right::Native,
            ("read" | "write" | "connection" | "variable" | "http" | "memory" | "time", "") => {
                return Err(wrong("it needs a value after a colon"));
            }
            ("read", _) => Right::Files(Access::Read, name()),
            ("write", _) => Right::Files(Access::Write, name()),
            ("connection", _) => Right::Connection(name()),
            ("variable", _) if value.contains('*') && value != "*" && !value.ends_with("::*") => {
                return Err(wrong("`*` stands for all variables, or all of a namespace as in `System::*`"));
            }
            ("variable", _) => Right::Variable(name()),
            ("http", _) => server(value).ok_or_else(|| wrong("write a host, as in `http:api.example.com:8443`"))?,
            ("memory", _) => {
                let size = value.parse().ok().filter(|size: &ByteSize| size.0 > 0);
                Right::Memory(size.ok_or_else(|| wrong("write a size, as in `memory:2GiB`"))?.0)
            }
            ("time", _) => {
                let time = crate::package::duration(value).ok().filter(|time| !time.is_zero());
                Right::Time(time.ok_or_else(|| wrong("write a time, as in `time:2m`"))?)
            }
            _ => {
                return Err(wrong(
                    "the kinds are read, write, http, connection, variable, memory, time, packages and native",
                ));
            }
        }))
    }
}

fn server(text: &str) -> Option<Right> {
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (text, None),
    };
    let (any, host) = host.strip_prefix("*.").map_or(("", host), |domain| ("*.", domain));
    let host = url::Host::parse(host).ok().filter(|_| !host.contains('*'))?;
    (any.is_empty() || matches!(host, url::Host::Domain(_))).then(|| Right::Http(format!("{any}{host}"), port))
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |name: &Option<String>| name.clone().unwrap_or_else(|| NAMED.into());
        f.pad(&match &self.0 {
            Right::Files(Access::Read, folder) => format!("read:{}", name(folder)),
            Right::Files(Access::Write, folder) => format!("write:{}", name(folder)),
            Right::Connection(connection) => format!("connection:{}", name(connection)),
            Right::Variable(variable) => format!("variable:{}", name(variable)),
            Right::Http(host, None) => format!("http:{host}"),
            Right::Http(host, Some(port)) => format!("http:{host}:{port}"),
            Right::Memory(bytes) if bytes % (1 << 20) == 0 => format!("memory:{}MiB", bytes >> 20),
            Right::Memory(bytes) => format!("memory:{bytes}B"),
            Right::Time(time) => format!("time:{}", humantime::format_duration(*time).to_string().replace(' ', "")),
            Right::Packages => "packages".into(),
            Right::Native => "native".into(),
        })
    }
}

impl TryFrom<String> for Grant {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Grant> for String {
    fn from(grant: Grant) -> Self {
        grant.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_grant_covers_only_what_lies_within_it() {
        for (held, covered, not) in [
            ("write:/data", "read:/data/in", "read:/data/../etc"),
            ("read:/data", "read:/data/", "read:/database"),
            ("read:@named", "read:@named", "write:@named"),
            ("http:Example.com", "http:example.com:443", "http:example.com:8080"),
            ("http:*.example.com", "http:a.b.example.com", "http:badexample.com"),
            ("http:[::1]:81", "http:[0::1]:81", "http:[::1]"),
            ("variable:System::*", "variable:System::TaskName", "variable:TaskName"),
            ("variable:total", "variable:User::total", "variable:totals"),
            ("connection:*", "connection:@named", "variable:a"),
            ("memory:1GiB", "memory:1GB", "memory:2GB"),
            ("time:90", "time:1m", "time:2m"),
        ] {
            let [held, covered, not] = [held, covered, not].map(|text| text.parse::<Grant>().unwrap());
            assert!(held.covers(&covered) && !held.covers(&not), "{held}");
        }
    }

    #[test]
    fn what_is_no_grant_is_refused() {
        for text in ["", "read", "native:yes", "http:*", "http://a", "http:a/b", "http:*.1", "variable:a*", "time:0"] {
            assert!(text.parse::<Grant>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn a_grant_reads_back_as_it_prints(text in "(read|http|variable|memory|time):([a9./:*é]|@named|MB|ms|h){1,5}") {
            if let Ok(grant) = text.parse::<Grant>() {
                prop_assert_eq!(grant.to_string().parse::<Grant>(), Ok(grant.clone()));
                prop_assert!(grant.covers(&grant));
            }
        }
    }
}
