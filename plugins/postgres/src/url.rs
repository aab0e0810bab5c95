//! Reads libpq's URLs. No error quotes any of one: a password with a stray `@` or `?` could be in any part.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

const PARAMETERS: [&str; 11] = [
    "host",
    "port",
    "dbname",
    "user",
    "password",
    "sslmode",
    "sslrootcert",
    "channel_binding",
    "connect_timeout",
    "application_name",
    "options",
];

/// The parts that are not empty, under the names of the parameters that may stand for them.
pub fn parse(url: &str) -> Result<BTreeMap<&'static str, String>, String> {
    let url = url.trim();
    let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
    let rest = rest.ok_or("it does not start with `postgres://`")?;
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (server, dbname) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = match server.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
        Some((address, after)) => (address, after.strip_prefix(':').unwrap_or(after)),
        None => server.split_once(':').unwrap_or((server, "")),
    };
    let mut written = vec![("user", user), ("password", password), ("host", host), ("port", port), ("dbname", dbname)];
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let known = pair
            .split_once('=')
            .and_then(|(name, value)| PARAMETERS.iter().find(|known| **known == name).map(|known| (*known, value)));
        written.push(known.ok_or_else(|| format!("it has a parameter other than {}", PARAMETERS.join(", ")))?);
    }
    let decode = |(name, value): (&'static str, &str)| match percent_decode_str(value).decode_utf8() {
        Ok(value) if !value.contains('\0') => Ok((name, value.into_owned())),
        _ => Err(format!("its `{name}` holds a NUL or is not UTF-8")),
    };
    written.into_iter().filter(|(_, value)| !value.is_empty()).map(decode).collect()
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn shown(url: &str) -> String {
        parse(url).unwrap().iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn reads_each_form() {
        assert_eq!(shown("postgres://u:p@h:1/d"), "dbname=d host=h password=p port=1 user=u");
        assert_eq!(shown("postgresql://[::1]:2"), "host=::1 port=2");
        assert_eq!(shown("postgres://u@/d?host=/run/pg"), "dbname=d host=/run/pg user=u");
        assert_eq!(shown("postgres://%2Frun%2Fpg?user=a@b"), "host=/run/pg user=a@b");
        assert_eq!(shown("postgres://u:a@b/c:d#@h"), "host=h password=a@b/c:d# user=u");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

        #[test]
        fn an_escaped_password_comes_back(password in "[^\0]+") {
            let url = format!("postgres://u:{}@h/d", utf8_percent_encode(&password, NON_ALPHANUMERIC));
            prop_assert_eq!(&parse(&url).unwrap()["password"], &password);
        }

        #[test]
        fn an_unescaped_one_is_in_no_error(password in "(ZQ|[@:/?&=%\\[\\]0é]){1,12}") {
            if let Err(why) = parse(&format!("postgres://u:{password}@h/d")) {
                prop_assert!(!why.contains("ZQ"));
            }
        }
    }
}
