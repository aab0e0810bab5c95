//! ODBC's `KEY=value;KEY={value}`.

use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq)]
struct Pair {
    key: String,
    value: String,
    /// Not every driver knows braces, so a value has them only if it was written so or needs them.
    is_braced: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConnectionString(Vec<Pair>);

impl ConnectionString {
    /// An error counts the setting rather than quoting it, since it may be part of a password.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut pairs, mut rest) = (Vec::new(), text);
        loop {
            rest = rest.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
            if rest.is_empty() {
                return Ok(Self(pairs));
            }
            let invalid = |why: &str| format!("setting {} of the connection string {why}", pairs.len() + 1);
            let (key, after) = (rest.split_once('='))
                .filter(|(key, _)| !key.is_empty() && !key.contains(';'))
                .ok_or_else(|| invalid("is not KEY=value"))?;
            let braced = after.trim_start().strip_prefix('{');
            let value;
            (value, rest) = match braced {
                Some(inside) => {
                    unbraced(inside).ok_or_else(|| invalid("does not end at a `}`; write `}}` for one inside it"))?
                }
                None => {
                    let (value, rest) = after.split_once(';').unwrap_or((after, ""));
                    (value.trim().into(), rest)
                }
            };
            pairs.push(Pair { key: key.trim_end().into(), value, is_braced: braced.is_some() });
        }
    }

    /// The first value of any of these keys.
    pub fn get(&self, keys: &[&str]) -> Option<&str> {
        let is_it = |pair: &&Pair| keys.iter().any(|key| pair.key.eq_ignore_ascii_case(key));
        self.0.iter().find(is_it).map(|pair| &*pair.value)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.retain(|pair| !pair.key.eq_ignore_ascii_case(key));
        let is_braced = !value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c));
        self.0.push(Pair { key: key.into(), value: value.into(), is_braced });
    }

    pub fn reveal(&self) -> String {
        let written = |pair: &Pair| match pair.is_braced {
            true => format!("{}={{{}}}", pair.key, pair.value.replace('}', "}}")),
            false => format!("{}={}", pair.key, pair.value),
        };
        self.0.iter().map(written).collect::<Vec<_>>().join(";")
    }

    /// Each as it is and as it is written.
    pub fn secrets(&self) -> Vec<String> {
        let secrets = self.0.iter().filter(|pair| pair.is_secret() && !pair.value.is_empty());
        secrets.flat_map(|pair| [pair.value.replace('}', "}}"), pair.value.clone()]).collect()
    }

    /// A digest of all but the secrets, whatever the order and case of the keys.
    pub fn identity(&self) -> String {
        let public = self.0.iter().filter(|pair| !pair.is_secret());
        let mut pairs: Vec<_> = public.map(|pair| (pair.key.to_lowercase(), &pair.value)).collect();
        pairs.sort_by(|one, other| one.0.cmp(&other.0));
        let mut digest = Sha256::new();
        pairs.iter().for_each(|(key, value)| digest.update(format!("{key}\0{value}\0")));
        format!("{:x}", digest.finalize())
    }
}

impl Pair {
    fn is_secret(&self) -> bool {
        let key = self.key.to_lowercase();
        ["pwd", "password", "passphrase", "secret", "token", "apikey"].iter().any(|word| key.contains(word))
    }
}

/// The value after a `{`, and the settings after it.
fn unbraced(mut text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    loop {
        let (before, after) = text.split_once('}')?;
        value.push_str(before);
        let Some(rest) = after.strip_prefix('}') else {
            return after.trim_start().chars().next().is_none_or(|next| next == ';').then_some((value, after));
        };
        value.push('}');
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parsed(text: &str) -> ConnectionString {
        ConnectionString::parse(text).unwrap()
    }

    #[test]
    fn spaces_and_line_ends_between_settings_are_dropped() {
        let text = parsed(" Driver = {ODBC Driver 18 for SQL Server} ;\n Server=tcp:db,1433;;PWD={a;}}b};");
        assert_eq!(text.reveal(), "Driver={ODBC Driver 18 for SQL Server};Server=tcp:db,1433;PWD={a;}}b}");
        assert_eq!(text.get(&["pwd"]), Some("a;}b"));
    }

    #[test]
    fn errors_quote_nothing() {
        assert_eq!(
            ConnectionString::parse("DSN=a;PWD=se;cret").unwrap_err(),
            "setting 3 of the connection string is not KEY=value"
        );
        for text in ["PWD={secret", "PWD={se}cret}"] {
            assert!(
                ConnectionString::parse(text)
                    .unwrap_err()
                    .starts_with("setting 1 of the connection string does not end")
            );
        }
    }

    #[test]
    fn identity_ignores_secrets_and_order_but_not_the_user() {
        let identity = |text| parsed(text).identity();
        assert_eq!(identity("DSN=a;UID=b;PWD=one"), identity("uid={b};Password=two;dsn=a"));
        assert_ne!(identity("DSN=a;UID=b"), identity("DSN=a;UID=c"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_password_can_add_a_setting(password in "[a;={} é\n]{0,12}") {
            let mut text = parsed("DSN=a");
            text.set("PWD", &password);
            text.set("UID", "b");
            prop_assert_eq!(parsed(&text.reveal()), text);
        }

        #[test]
        fn what_parses_reads_back(text in "[ab;={} é]{0,16}") {
            if let Ok(text) = ConnectionString::parse(&text) {
                prop_assert_eq!(parsed(&text.reveal()), text);
            }
        }
    }
}
