//! What a profile says, and how it is counted from each column's distinct values.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use serde::Serialize;

/// Rises when a key changes its meaning or goes.
pub const VERSION: u32 = 1;
/// How many of the commonest values, lengths and patterns are listed.
const MOST_LISTED: usize = 10;
const MOST_PATTERNS: usize = 10_000;
const MOST_PATTERN_CHARACTERS: usize = 60;

#[derive(Serialize)]
pub struct Profile {
    pub version: u32,
    pub rows: u64,
    pub columns: Vec<ColumnProfile>,
    pub keys: Vec<KeyProfile>,
}

#[derive(Serialize)]
pub struct ColumnProfile {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub nulls: u64,
    pub distinct: u64,
    pub is_key: bool,
    pub min: Option<String>,
    pub max: Option<String>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub values: Vec<Counted>,
    pub lengths: Vec<Counted>,
    pub patterns: Vec<Counted>,
}

#[derive(Serialize)]
pub struct KeyProfile {
    pub columns: Vec<String>,
    /// Rows in which any of the columns is NULL.
    pub nulls: u64,
    pub distinct: u64,
    pub is_key: bool,
    pub duplicates: Vec<Counted>,
}

#[derive(Serialize)]
pub struct Counted {
    pub value: String,
    pub rows: u64,
}

/// Takes a column's distinct values in order.
#[derive(Default)]
pub struct Tally {
    is_text: bool,
    pub nulls: u64,
    pub distinct: u64,
    pub min: Option<String>,
    pub max: Option<String>,
    /// The rarest is on top, and of those the latest.
    commonest: BinaryHeap<(Reverse<u64>, u64, String)>,
    pub lengths: BTreeMap<usize, u64>,
    patterns: HashMap<String, u64>,
    pattern: String,
}

impl Tally {
    pub fn new(is_text: bool) -> Self {
        Self { is_text, ..Self::default() }
    }

    pub fn add(&mut self, value: &str, rows: u64) {
        self.distinct += 1;
        self.min.get_or_insert_with(|| value.into());
        value.clone_into(self.max.get_or_insert_default());
        if self.commonest.len() < MOST_LISTED || self.commonest.peek().is_some_and(|(Reverse(least), ..)| rows > *least)
        {
            self.commonest.push((Reverse(rows), self.distinct, shortened(value)));
            if self.commonest.len() > MOST_LISTED {
                self.commonest.pop();
            }
        }
        if self.is_text {
            *self.lengths.entry(value.chars().count()).or_default() += rows;
            write_pattern(value, &mut self.pattern);
            if let Some(count) = self.patterns.get_mut(&self.pattern) {
                *count += rows;
            } else if self.patterns.len() < MOST_PATTERNS {
                self.patterns.insert(self.pattern.clone(), rows);
            }
        }
    }

    pub fn values(&self) -> Vec<Counted> {
        self.commonest
            .clone()
            .into_sorted_vec()
            .into_iter()
            .map(|(Reverse(rows), _, value)| Counted { value, rows })
            .collect()
    }

    pub fn common_lengths(&self) -> Vec<Counted> {
        commonest(self.lengths.iter())
    }

    pub fn patterns(&self) -> Vec<Counted> {
        commonest(self.patterns.iter())
    }
}

fn commonest<'a, T: Ord + ToString + 'a>(counts: impl Iterator<Item = (&'a T, &'a u64)>) -> Vec<Counted> {
    let mut counts: Vec<_> = counts.collect();
    counts.sort_unstable_by_key(|(value, rows)| (Reverse(**rows), *value));
    counts
        .into_iter()
        .take(MOST_LISTED)
        .map(|(value, rows)| Counted { value: value.to_string(), rows: *rows })
        .collect()
}

pub fn shortened(value: &str) -> String {
    value.char_indices().nth(200).map_or_else(|| value.into(), |(end, _)| format!("{}…", &value[..end]))
}

/// `9` for a digit, `A` for a capital, and `a` for any run of other letters.
fn write_pattern(value: &str, pattern: &mut String) {
    pattern.clear();
    for letter in value.chars() {
        match letter {
            _ if pattern.len() >= MOST_PATTERN_CHARACTERS => return pattern.push('…'),
            _ if letter.is_numeric() => pattern.push('9'),
            _ if letter.is_uppercase() => pattern.push('A'),
            _ if letter.is_alphabetic() => pattern.extend((!pattern.ends_with('a')).then_some('a')),
            _ => pattern.push(letter),
        }
    }
}
