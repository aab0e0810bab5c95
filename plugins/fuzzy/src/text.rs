//! How alike two rows' texts are.

use penstock_sdk::columns::TextBuilder;
use penstock_sdk::prelude::*;
use rapidfuzz::distance::osa::BatchComparator;

/// Between the columns of one row's text.
const SEPARATOR: char = '\t';
/// Of each column. An edit distance takes time by the square of the length.
const MOST_CHARACTERS: usize = 1000;
/// For words that are in another order, in edits.
const REORDERING_COST: f64 = 0.5;

/// Each row's columns as one text: the words alone, without case or accents.
pub fn normalised(columns: &Buffer) -> Column {
    let folded: Vec<_> = columns.columns().iter().map(|column| column.folded(true, true)).collect();
    let (mut texts, mut text) = (TextBuilder::with_capacity(columns.rows(), columns.size()), String::new());
    for row in 0..columns.rows() {
        text.clear();
        for (index, column) in folded.iter().enumerate() {
            text.extend((index > 0).then_some(SEPARATOR));
            let value = if column.is_null(row) { "" } else { column.texts().get(row) };
            let words = value
                .split(|letter: char| letter.is_whitespace() || is_punctuation(letter))
                .filter(|word| !word.is_empty());
            text.extend(words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1).take(MOST_CHARACTERS));
        }
        texts.push(&text);
    }
    texts.finish()
}

/// To the four places that are shown.
pub fn rounded(score: f64) -> f64 {
    (score * 1e4).round() / 1e4
}

fn is_punctuation(letter: char) -> bool {
    letter.is_ascii_punctuation() || matches!(letter, '\u{2010}'..='\u{2027}' | '«' | '»' | '、' | '。')
}

/// A row's text, ready to be compared with many.
pub struct Probe {
    parts: Vec<Part>,
}

struct Part {
    length: usize,
    as_written: BatchComparator<char>,
    /// With its words in order, if it has several.
    sorted: Option<BatchComparator<char>>,
}

impl Probe {
    pub fn new(text: &str) -> Self {
        let part = |text: &str| {
            let sorted = text.contains(' ').then(|| BatchComparator::new(sorted_words(text, &mut Vec::new())));
            Part { length: text.chars().count(), as_written: BatchComparator::new(text.chars()), sorted }
        };
        Self { parts: text.split(SEPARATOR).map(part).collect() }
    }

    /// One less the share of characters that must be edited. `words` is room to work in.
    pub fn similarity<'a>(&self, other: &'a str, words: &mut Vec<&'a str>) -> f64 {
        let (mut edits, mut length) = (0.0, 0);
        for (part, other) in self.parts.iter().zip(other.split(SEPARATOR)) {
            let plain = part.as_written.distance(other.chars()) as f64;
            let sorted = part.sorted.as_ref().filter(|_| plain > 1.0);
            edits += sorted.map_or(plain, |sorted| {
                plain.min(sorted.distance(sorted_words(other, words)) as f64 + REORDERING_COST)
            });
            length += part.length.max(other.chars().count());
        }
        if length == 0 { 0.0 } else { 1.0 - edits / length as f64 }
    }
}

fn sorted_words<'a>(text: &'a str, words: &mut Vec<&'a str>) -> impl DoubleEndedIterator<Item = char> + Clone {
    words.clear();
    words.extend(text.split(' '));
    words.sort_unstable();
    (0..words.len()).flat_map(|index| (index > 0).then_some(' ').into_iter().chain(words[index].chars()))
}
