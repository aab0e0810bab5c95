//! Connection strings as OLE DB and ADO.NET write them.

use crate::connection_string::ConnectionString;

/// ODBC's keyword, and the others for the same thing.
const KEYWORDS: &[(&str, &[&str])] = &[
    ("Server", &["data source", "address", "addr", "network address", "host"]),
    ("Database", &["initial catalog"]),
    ("UID", &["user id", "user", "username"]),
    ("PWD", &["password"]),
    ("APP", &["application name"]),
    ("WSID", &["workstation id"]),
    ("Language", &["current language"]),
    ("Failover_Partner", &["failover partner"]),
    ("ApplicationIntent", &["application intent"]),
    ("Trusted_Connection", &["integrated security"]),
    ("Encrypt", &["use encryption for data"]),
    ("TrustServerCertificate", &["trust server certificate"]),
    ("MultiSubnetFailover", &["multi subnet failover"]),
    ("MARS_Connection", &["mars connection", "multipleactiveresultsets"]),
];
const FLAGS: [&str; 5] =
    ["Trusted_Connection", "Encrypt", "TrustServerCertificate", "MultiSubnetFailover", "MARS_Connection"];
/// These tune the library that the string was for. `driver` would undo the choice of one.
const WITHOUT_EFFECT: &[&str] = &[
    "provider",
    "driver",
    "persist security info",
    "auto translate",
    "packet size",
    "pooling",
    "min pool size",
    "max pool size",
    "connect timeout",
    "connection timeout",
    "general timeout",
    "use procedure for prepare",
    "tag with column collation when possible",
    "ole db services",
    "datatypecompatibility",
    "unicode",
];

/// The same settings for an ODBC driver, with those `given` in place of the text's own.
pub fn translate<'a>(
    text: &'a str,
    driver: &str,
    given: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<ConnectionString, String> {
    let mut translated = ConnectionString::default();
    translated.set("Driver", driver);
    for (written, value) in settings(text)?.into_iter().chain(given.map(|(key, value)| (key, value.into()))) {
        let lower = written.to_lowercase();
        let known =
            KEYWORDS.iter().find(|(key, others)| key.eq_ignore_ascii_case(written) || others.contains(&&*lower));
        match known.map_or(written, |(key, _)| key) {
            _ if WITHOUT_EFFECT.contains(&&*lower) || value.is_empty() => {}
            "Server" if driver.to_lowercase().contains("oracle") => translated.set("DBQ", &value),
            "Server" => translated.set("Server", &server(&value)),
            key if FLAGS.contains(&key) => translated.set(key, flag(&value)),
            key => translated.set(key, &value),
        }
    }
    Ok(translated)
}

fn flag(value: &str) -> &str {
    match &*value.to_lowercase() {
        "true" | "sspi" => "yes",
        "false" => "no",
        _ => value,
    }
}

fn server(name: &str) -> String {
    let (host, rest) = name.split_at(name.find(['\\', ',']).unwrap_or(name.len()));
    if host == "." || host.eq_ignore_ascii_case("(local)") { format!("localhost{rest}") } else { name.into() }
}

/// An error counts the setting rather than quoting it, since it may be part of a password.
fn settings(mut rest: &str) -> Result<Vec<(&str, String)>, String> {
    let mut settings = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        if rest.is_empty() {
            return Ok(settings);
        }
        let invalid = |why: &str| format!("setting {} of the connection string {why}", settings.len() + 1);
        let (key, after) = (rest.split_once('='))
            .filter(|(key, _)| !key.is_empty() && !key.contains([';', '{', '}']))
            .ok_or_else(|| invalid("is not KEY=value"))?;
        let (after, value) = (after.trim_start(), &mut String::new());
        rest = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                unquote(&after[1..], quote, value).ok_or_else(|| invalid("has a quote that does not close"))?
            }
            _ => {
                let (bare, rest) = after.split_once(';').unwrap_or((after, ""));
                value.push_str(bare.trim_end());
                rest
            }
        };
        settings.push((key.trim_end(), std::mem::take(value)));
    }
}

/// Moves the text before the closing quote to `value`, and gives what follows.
fn unquote<'a>(mut text: &'a str, quote: char, value: &mut String) -> Option<&'a str> {
    loop {
        let (before, after) = text.split_once(quote)?;
        value.push_str(before);
        let Some(rest) = after.strip_prefix(quote) else { return Some(after) };
        value.push(quote);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_flags_and_quotes_become_those_of_odbc() {
        let text = r#"Data Source=(local)\ONE;Initial Catalog=dw;Provider=SQLNCLI11.1;Integrated Security=SSPI;
            Auto Translate=False;Password="a;""b";Port=7"#;
        assert_eq!(
            translate(text, "SQL", [("Database", "test")].into_iter()).unwrap().reveal(),
            r#"Driver=SQL;Server={localhost\ONE};Trusted_Connection=yes;PWD={a;"b};Port=7;Database=test"#
        );
    }

    #[test]
    fn errors_quote_nothing() {
        let error = translate("Server=a;Password='secret", "SQL", std::iter::empty()).unwrap_err();
        assert_eq!(error, "setting 2 of the connection string has a quote that does not close");
    }
}
