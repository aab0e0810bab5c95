//! Reading an answer.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use encoding_rs::{Encoding, UTF_8};
use penstock_sdk::Answer;
use penstock_sdk::prelude::*;

use crate::property::invalid;

/// Reads `404` or `2xx`.
pub fn statuses(text: &str) -> Result<RangeInclusive<u32>> {
    let range = match text.to_ascii_lowercase().strip_suffix("xx") {
        Some(class) => class.parse::<u8>().map(|class| u32::from(class) * 100).map(|first| first..=first + 99),
        None => text.parse().map(|status| status..=status),
    };
    range.ok().filter(|range| (100..600).contains(range.start())).ok_or_else(|| {
        invalid(format!("`{text}` is not a status")).help("write a number such as 404, or a class such as 2xx")
    })
}

/// The values of a header that is repeated are joined, as HTTP allows.
pub fn header(answer: &Answer, name: &str) -> Option<String> {
    let named = answer.headers.iter().filter(|(other, _)| other.eq_ignore_ascii_case(name));
    named.map(|(_, value)| value.clone()).reduce(|all, value| format!("{all}, {value}"))
}

fn encoding(answer: &Answer) -> Result<&'static Encoding> {
    let content_type = header(answer, "content-type").unwrap_or_default();
    let mut parameters = content_type.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    let Some((_, label)) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset")) else {
        return Ok(UTF_8);
    };
    let label = label.trim().trim_matches('"');
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| not_text(format!("the response is in the unknown charset `{label}`")))
}

pub fn text(answer: &Answer) -> Result<Cow<'_, str>> {
    match encoding(answer)?.decode(&answer.body) {
        (text, _, false) => Ok(text),
        (_, used, true) => Err(not_text(format!("the response is not valid {}", used.name()))),
    }
}

fn not_text(message: String) -> Error {
    Error::new("http.encoding", message).help("save it with `to`, in place of `variable`")
}

/// The start of the body on one line, for an error's message.
pub fn excerpt(answer: &Answer) -> String {
    const LONGEST: usize = 500;
    let (text, ..) = encoding(answer).unwrap_or(UTF_8).decode(&answer.body[..answer.body.len().min(16 * LONGEST)]);
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.len() <= LONGEST {
        return line;
    }
    // A secret that the server repeats is masked only if it is whole, so a word is not split.
    let start = &line[..line.floor_char_boundary(LONGEST)];
    let whole_words = start.rfind([' ', '"', '<', '>', ',']).map_or(start, |end| &start[..end]);
    format!("{whole_words}…")
}
