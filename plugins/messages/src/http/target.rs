//! A request's path and query, made so that no value can change their structure.

use penstock_sdk::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::property::{OneOrList, invalid};

pub type Query = Map<Option<OneOrList<String>>>;

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// APIs spell paths with these, as in `Orders(id='7')/$value` and `jobs:run`.
const IN_PATH: &AsciiSet =
    &IN_QUERY.remove(b'$').remove(b'\'').remove(b'(').remove(b')').remove(b',').remove(b':').remove(b'=').remove(b'@');

pub struct Target {
    /// The parts of the path, not encoded.
    pub segments: Vec<String>,
    /// Encoded, with its `?`; or empty.
    pub query: String,
}

impl Target {
    pub fn new(path: Option<&OneOrList<String>>, query: &Query) -> Result<Self> {
        let segments = path.map_or(Ok(Vec::new()), segments).map_err(|error| error.property(["path"]))?;
        let mut encoded = String::new();
        for (name, values) in query {
            for value in values.iter().flat_map(OneOrList::as_slice) {
                encoded.push(if encoded.is_empty() { '?' } else { '&' });
                encoded.extend(utf8_percent_encode(name, IN_QUERY).chain(["="]));
                encoded.extend(utf8_percent_encode(value, IN_QUERY));
            }
        }
        Ok(Self { segments, query: encoded })
    }

    pub fn encoded(&self) -> String {
        let segments: Vec<_> =
            self.segments.iter().map(|part| utf8_percent_encode(part, IN_PATH).to_string()).collect();
        segments.join("/") + &self.query
    }

    /// For messages, which leave the query out since it may hold a key.
    pub fn shown(&self) -> String {
        format!("/{}", self.segments.join("/"))
    }
}

fn segments(path: &OneOrList<String>) -> Result<Vec<String>> {
    for text in path.as_slice() {
        if text.contains(char::is_control) {
            return Err(invalid("the path holds a line end or another control character").value(text.escape_debug()));
        }
        // Some servers decode a path before they resolve it, or take `\` for `/`.
        if text.split(['/', '\\']).any(|part| matches!(part, "." | "..")) {
            return Err(invalid("a path cannot have `.` or `..` as a part").value(text));
        }
    }
    match path {
        OneOrList::One(text) if text.contains("://") => {
            Err(invalid("the path is a whole URL").help("put the server in the connection's `url`, and the rest here"))
        }
        OneOrList::One(text) if text.contains('?') => {
            Err(invalid("the path holds a `?`").help("put parameters in `query`"))
        }
        OneOrList::One(text) => Ok(text.trim_start_matches('/').split('/').map(str::to_owned).collect()),
        OneOrList::List(parts) if parts.iter().any(String::is_empty) => {
            Err(invalid("a part of the path is empty, so it would name something else"))
        }
        OneOrList::List(parts) => Ok(parts.clone()),
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn values_never_change_a_targets_structure(part in "[a./?#&=%2e+; é]{1,8}", value in "[a/?#&=%+; é\r\n]{0,8}") {
            let query = Query::from_iter([("q".into(), Some(OneOrList::One(value.clone())))]);
            let target = Target::new(Some(&OneOrList::List(vec!["items".into(), part.clone()])), &query);
            prop_assert_eq!(target.is_err(), part.split('/').any(|piece| piece == "." || piece == ".."));
            if let Ok(target) = target {
                let encoded = target.encoded();
                let pieces = encoded.split(['/', '?', '#', '&', ';', '+', ' ', '\r', '\n']);
                let decoded: Vec<_> = pieces.map(|piece| percent_decode_str(piece).decode_utf8().unwrap()).collect();
                prop_assert_eq!(decoded, ["items", &part, &format!("q={value}")]);
            }
        }
    }
}
