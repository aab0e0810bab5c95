//! Words, their singulars, and those that carry no subject.

use std::collections::HashSet;
use std::sync::LazyLock;

static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about above after again against all almost also always am among an and another any are around as at be because \
     been before being below between both but by came can cannot come could did do does doing done down during each \
     either else even ever every few for from further gave get gets give go goes going got had has have having he her \
     here hers him his how however i if in into is it its just least less like made make many may me might more most much \
     must my neither never no none nor not now of off often on once one only onto or other our ours out over own per \
     please quite rather really said same say says see seems shall she should since so some still such take than that \
     the their theirs them then there these they this those though through to too took toward under until up upon us very \
     via was we well went were what when where whether which while who whom whose why will with within without would yes \
     yet you your yours"
        .split_whitespace()
        .collect()
});

const IRREGULAR: [(&str, &str); 16] = [
    ("analyses", "analysis"),
    ("buses", "bus"),
    ("children", "child"),
    ("cookies", "cookie"),
    ("criteria", "criterion"),
    ("feet", "foot"),
    ("knives", "knife"),
    ("men", "man"),
    ("mice", "mouse"),
    ("movies", "movie"),
    ("news", "news"),
    ("people", "person"),
    ("series", "series"),
    ("shelves", "shelf"),
    ("teeth", "tooth"),
    ("women", "woman"),
];

/// The stretches of text that no punctuation breaks, each as its words.
pub fn clauses(text: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
    let is_break = |letter: char| {
        matches!(letter, '\n' | '\r') || !(letter.is_alphanumeric() || letter.is_whitespace() || "-'’".contains(letter))
    };
    text.split(is_break).map(|clause| {
        let words = clause.split_whitespace().map(|word| word.trim_matches(['-', '\'', '’']));
        words.map(|word| word.trim_end_matches("'s").trim_end_matches("’s")).filter(|word| !word.is_empty())
    })
}

/// `lower` is in lower case.
pub fn carries_subject(lower: &str) -> bool {
    !FUNCTION_WORDS.contains(lower) && !lower.contains(['\'', '’']) && lower.contains(char::is_alphabetic)
}

/// Makes a singular of the last word.
pub fn make_singular(term: &mut String) {
    let start = term.rfind(' ').map_or(0, |space| space + 1);
    let word = &term[start..];
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let (cut, added) = match IRREGULAR.iter().find(|(plural, _)| word.eq_ignore_ascii_case(plural)) {
        Some((_, singular)) => (word.len() - 1, &singular[1..]),
        None if word.len() <= 3 || ends(&["ss", "us", "is", "ics"]) => return,
        None if word.len() > 4 && ends(&["ies"]) => (3, "y"),
        None if ends(&["sses", "shes", "tches", "nches", "xes", "zzes"]) => (2, ""),
        None => (usize::from(ends(&["s"])), ""),
    };
    term.truncate(term.len() - cut);
    term.push_str(added);
}

pub fn push_word(term: &mut String, word: &str, match_case: bool) {
    term.extend((!term.is_empty()).then_some(' '));
    if match_case { term.push_str(word) } else { term.extend(word.chars().flat_map(char::to_lowercase)) }
}
