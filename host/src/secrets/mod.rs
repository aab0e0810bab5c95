//! The secrets that a run has seen, so that none is ever shown or stored.

mod crypt;
mod outside;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub use self::crypt::encrypt;
pub(crate) use self::crypt::{is_sealed, seal, unseal};
pub(crate) use self::outside::{Outside, UNAVAILABLE};
use crate::diagnostic::{Diagnostic, Problem, Source};

pub(crate) const MASK: &str = "***";
/// A part of a secret, or something made from one, is masked wherever it occurs only from this length
/// on. Masking every `7` because a password has seven letters would make the log useless.
const SHORTEST_DERIVED: usize = 4;

#[derive(Default)]
pub(crate) struct Secrets {
    /// Every spelling, in ASCII lower case.
    spellings: RwLock<HashSet<String>>,
    /// The environment variables that hold secrets.
    environment: Mutex<HashSet<String>>,
    /// A password takes long to check, on purpose.
    decrypted: Mutex<HashMap<String, String>>,
}

impl Secrets {
    pub fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.is_empty() || self.is(secret) {
            return;
        }
        let percent = |byte: u8| match byte {
            b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        let escaped = [secret.into(), secret.escape_debug().to_string(), secret.bytes().map(percent).collect()];
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_DERIVED).map(str::to_owned);
        self.spellings.write().extend(escaped.into_iter().chain(lines).map(|text| text.to_ascii_lowercase()));
    }

    /// Adds what was made from a secret, unless the secret itself can be seen in it and masked.
    pub fn add_derived(&self, text: &str) {
        if text.len() >= SHORTEST_DERIVED && !["true", "false"].contains(&text) && !self.are_in(text) {
            self.add(text);
        }
    }

    /// A copy of those that are known by now.
    pub fn known(&self) -> Self {
        Self { spellings: self.spellings.read().clone().into(), ..Self::default() }
    }

    pub fn is(&self, text: &str) -> bool {
        self.spellings.read().contains(&text.trim().to_ascii_lowercase())
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.read().is_empty()
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let spellings = self.spellings.read();
        if spellings.is_empty() {
            return Vec::new();
        }
        let (text, mut found) = (text.to_ascii_lowercase(), Vec::new());
        for secret in spellings.iter() {
            found.extend(text.match_indices(secret).map(|(start, _)| start..start + secret.len()));
            // A long value is shown cut short, perhaps in the middle of a secret.
            for (end, _) in text.match_indices('…') {
                let starts = (SHORTEST_DERIVED..secret.len()).rev().filter_map(|length| secret.get(..length));
                found.extend(
                    starts.filter(|start| text[..end].ends_with(start)).map(|start| end - start.len()..end).take(1),
                );
            }
        }
        found
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut found = self.find(text);
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), None);
        for range in found {
            if done.is_none_or(|done| range.start > done) {
                masked += &text[done.unwrap_or(0)..range.start];
                masked += MASK;
            }
            done = done.max(Some(range.end));
        }
        (masked + &text[done.unwrap_or(0)..]).into()
    }

    pub fn mask_problem(&self, mut problem: Problem) -> Problem {
        let Diagnostic { message, location, item, file, column, value, help, changes, .. } = &mut *problem;
        for text in [item, file, column, value, help].into_iter().flatten().chain([message]).chain(changes) {
            *text = self.mask(text).into_owned();
        }
        if let Some(at) = location
            && let Cow::Owned(line) = self.mask(at.line_text())
        {
            at.source = Arc::new(Source::new(&at.source.name, "\n".repeat(at.line - 1) + &line));
        }
        problem
    }

    pub fn note_environment_variable(&self, name: &str) {
        self.environment.lock().insert(name.into());
    }

    /// The process's environment, without its secrets.
    pub fn harmless_environment(&self) -> Vec<(String, String)> {
        let named = self.environment.lock();
        let texts =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let is_key = |name: &str| [crypt::PASSWORD, crypt::KEY_FILE].contains(&name);
        texts.filter(|(name, value)| !named.contains(name) && !is_key(name) && !self.is(value)).collect()
    }
}

/// A message without whatever it has in double quotes, within which a backslash escapes.
pub(crate) fn mask_quoted(message: &str) -> String {
    let (mut masked, mut characters) = (String::new(), message.chars());
    while let Some(character) = characters.next() {
        masked.push(character);
        if character == '"' {
            while let Some(inner) = characters.next().filter(|inner| *inner != '"') {
                if inner == '\\' {
                    characters.next();
                }
            }
            masked += MASK;
            masked.push('"');
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Secrets;

    #[test]
    fn other_spellings_and_cut_values_are_masked() {
        let secrets = Secrets::default();
        secrets.add("p@ss word\n");
        assert_eq!(secrets.mask("P@SS WORD, p%40ss%20word and \"p@ss w…\""), "***, *** and \"***…\"");
    }

    #[test]
    fn a_quote_within_quotes_ends_no_mask() {
        let message = format!("{:?} is not {:?}: it has letters", "pass\"word", "\\");
        assert_eq!(super::mask_quoted(&message), r#""***" is not "***": it has letters"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_secret_survives_however_they_overlap(known in prop::collection::vec("[abé]{1,5}", 1..4), text in "[abé… ]{0,30}") {
            let secrets = Secrets::default();
            known.iter().for_each(|secret| secrets.add(secret));
            let masked = secrets.mask(&text);
            prop_assert!(known.iter().all(|secret| !masked.contains(secret)), "{masked}");
            prop_assert_eq!(masked.matches(' ').count(), text.matches(' ').count());
        }
    }
}
