//! Joins paths to the connection's address.

use penstock_sdk::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

/// A path and its query, if it has one.
pub fn split_query(target: &str) -> (&str, Option<&str>) {
    target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)))
}

/// The address of a message, whose target is percent-encoded.
pub fn of_message(base: &Url, target: &str) -> Result<Url> {
    let (path, query) = split_query(target);
    join(base, path, query)
}

/// The address of a file, whose path is plain text.
pub fn of_file(base: &Url, target: &str) -> Result<Url> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let (path, query) = split_query(target);
    join(base, &utf8_percent_encode(path, ESCAPED).to_string(), query)
}

fn join(base: &Url, path: &str, query: Option<&str>) -> Result<Url> {
    let refused = |why: &str| {
        Error::new("http.target", format!("the path {why}")).help("give only what follows the connection's `url`")
    };
    if path.starts_with("http://") || path.starts_with("https://") {
        return Err(refused("is a whole address"));
    }
    // The URL library would drop line ends in silence.
    if [path, query.unwrap_or_default()].iter().any(|text| text.contains(char::is_control)) {
        return Err(refused("holds a line end or another control character"));
    }
    let mut url = base.clone();
    if !path.is_empty() {
        let folder = format!("{}/", base.path().trim_end_matches('/'));
        url.set_path(&format!("{folder}{}", path.trim_start_matches('/')));
        if !url.path().starts_with(&folder) {
            return Err(refused("leads out of the connection's `url`").value(path));
        }
    }
    match (base.query(), query) {
        (Some(first), Some(second)) => url.set_query(Some(&format!("{first}&{second}"))),
        (first, second) => url.set_query(first.or(second)),
    }
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn paths_and_queries_are_joined() {
        for (base, target, joined) in [
            ("https://a.test/v2", "", "https://a.test/v2"),
            ("https://a.test/v2", "?n=1", "https://a.test/v2?n=1"),
            ("https://a.test/v2/", "/a%2Fb/", "https://a.test/v2/a%2Fb/"),
            ("https://a.test/v2?key=k#top", "x?n=a+b%26", "https://a.test/v2/x?key=k&n=a+b%26"),
            ("https://a.test", "//b.test/x", "https://a.test/b.test/x"),
        ] {
            assert_eq!(of_message(&base.parse().unwrap(), target).unwrap().as_str(), joined);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_target_stays_under_the_url(target in r"(/|\\|\.\.|%2e|@|:|#|\?|a|http://|\n){0,8}") {
            let base: Url = "https://a.test/v2/".parse().unwrap();
            if let Ok(url) = of_message(&base, &target) {
                prop_assert!(url.as_str().starts_with(base.as_str()), "{url}");
            }
        }

        #[test]
        fn a_file_keeps_its_name(name in r"[a-z][ %#+&;\\é.0-9]{0,12}") {
            let url = of_file(&"https://a.test".parse().unwrap(), &name).unwrap();
            prop_assert_eq!(percent_decode_str(&url.path()[1..]).decode_utf8().unwrap(), name);
        }
    }
}
