use std::collections::HashMap;

use penstock_sdk::Reservation;
use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;

use super::english::{carries_subject, clauses, make_singular, push_word};

#[properties]
pub struct Properties {
    /// The column of English text.
    column: String,
    /// Which terms to find.
    #[serde(default)]
    terms: Terms,
    /// What `score` holds.
    #[serde(default)]
    score: Score,
    /// How often a term must occur. 2 by default.
    min_frequency: Option<u64>,
    /// The most words that a phrase has. 12 by default.
    max_words: Option<usize>,
    /// A term that has one of these in it is left out.
    #[serde(default)]
    exclude: Vec<String>,
    /// Tells `Bike` from `bike`.
    #[serde(default)]
    match_case: bool,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Terms {
    #[default]
    Words,
    /// Runs of two words or more.
    Phrases,
    Both,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Score {
    #[default]
    Frequency,
    /// The frequency times the natural logarithm of the rows over the rows that have the term.
    Tfidf,
}

#[derive(Default)]
struct Tally {
    frequency: u64,
    rows: u64,
    latest_row: u64,
}

pub struct TermExtraction {
    properties: Properties,
    column: InputColumn<str>,
    output: OutputId,
    rows: u64,
    tallies: HashMap<String, Tally>,
    memory: (Reservation, usize),
    /// The result, backwards.
    scored: Vec<(String, f64)>,
}

impl AsyncTransform for TermExtraction {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("term-extraction", "Lists the words and phrases of English text, each with a score")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let column = plan.reads(&properties.column).map_err(|error| error.property(["column"]))?;
        let output =
            plan.produces("output", &[Field::new("term", DataType::STRING), Field::new("score", DataType::Float64)]);
        plan.sorted(output, &[SortKey::new(0)]);
        plan.blocking();
        for excluded in &mut properties.exclude {
            let mut term = String::new();
            clauses(excluded).flatten().for_each(|word| push_word(&mut term, word, properties.match_case));
            make_singular(&mut term);
            *excluded = format!(" {term} ");
        }
        Ok(Self {
            properties,
            column,
            output,
            rows: 0,
            tallies: HashMap::new(),
            memory: (plan.host().reservation(), 0),
            scored: Vec::new(),
        })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let (texts, Properties { terms, max_words, .. }) = (rows.column(self.column), &self.properties);
        let (terms, phrase_lengths) = (*terms, 2..=max_words.unwrap_or(12));
        let (mut run, mut term) = (Vec::new(), String::new());
        for row in 0..rows.count() {
            self.rows += 1;
            // An empty word ends each clause.
            for word in clauses(if texts.is_null(row) { "" } else { texts.texts().get(row) })
                .flat_map(|words| words.chain([""]))
            {
                term.clear();
                push_word(&mut term, word, false);
                if carries_subject(&term) {
                    run.push(word);
                    continue;
                }
                if terms != Terms::Phrases {
                    run.chunks(1).for_each(|word| self.count(word, &mut term));
                }
                if terms != Terms::Words && phrase_lengths.contains(&run.len()) {
                    self.count(&run, &mut term);
                }
                run.clear();
            }
        }
        self.memory.0.resize(self.memory.1);
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        let Properties { score, min_frequency, exclude, .. } = &self.properties;
        let is_kept = |(term, tally): &(String, Tally)| {
            tally.frequency >= min_frequency.unwrap_or(2)
                && !exclude.iter().any(|excluded| format!(" {term} ").contains(excluded))
        };
        let weight =
            |tally: &Tally| if *score == Score::Tfidf { (self.rows as f64 / tally.rows as f64).ln() } else { 1.0 };
        let scored =
            |(term, tally): (String, Tally)| (term, crate::text::rounded(tally.frequency as f64 * weight(&tally)));
        self.scored = std::mem::take(&mut self.tallies).into_iter().filter(is_kept).map(scored).collect();
        self.scored.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        while let Some((term, score)) = self.scored.pop() {
            output.add_row(self.output, &[Value::Text(&term), Value::Float64(score)]);
            if output.is_full() {
                return Ok(Next::More);
            }
        }
        Ok(Next::AnyInput)
    }
}

impl TermExtraction {
    fn count(&mut self, words: &[&str], term: &mut String) {
        term.clear();
        words.iter().for_each(|word| push_word(term, word, self.properties.match_case));
        make_singular(term);
        let tally = match self.tallies.get_mut(term) {
            Some(tally) => tally,
            None => {
                self.memory.1 += term.len() + 2 * size_of::<(String, Tally)>();
                self.tallies.entry(term.clone()).or_default()
            }
        };
        tally.frequency += 1;
        tally.rows += u64::from(std::mem::replace(&mut tally.latest_row, self.rows) != self.rows);
    }
}
