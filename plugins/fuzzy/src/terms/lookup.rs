use std::collections::HashMap;

use penstock_sdk::Reservation;
use penstock_sdk::prelude::*;

use super::english::{clauses, make_singular, push_word};
use crate::{REFERENCE, produces_copies};

#[properties]
pub struct Properties {
    /// The column of English text.
    column: String,
    /// The reference's column of terms. `term` by default.
    terms_from: Option<String>,
    /// Tells `Bike` from `bike`.
    #[serde(default)]
    match_case: bool,
}

pub struct TermLookup {
    columns: [InputColumn<str>; 2],
    passed: Vec<InputColumn>,
    outputs: [OutputId; 2],
    match_case: bool,
    /// The terms as they are written.
    terms: Vec<String>,
    /// Each term by its words; and each start of one, which may be no term itself.
    known: HashMap<String, Option<u32>>,
    memory: (Reservation, usize),
    has_reference: bool,
}

impl AsyncTransform for TermLookup {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("term-lookup", "Makes a row for each of a reference's terms that a row's text has")
            .inputs(&["input", "reference"])
    }

    fn validate(Properties { column, terms_from, match_case }: Properties, plan: &mut Plan) -> Result<Self> {
        let text = plan.reads(&column).map_err(|error| error.property(["column"]))?;
        let terms = plan
            .input(REFERENCE)
            .reads(terms_from.as_deref().unwrap_or("term"))
            .map_err(|error| error.property(["terms_from"]))?;
        let (output, passed) = produces_copies(
            plan,
            "output",
            &[Field::new("term", DataType::STRING), Field::new("frequency", DataType::Int64)],
        )?;
        let (outputs, memory) = ([output, produces_copies(plan, "no_match", &[])?.0], (plan.host().reservation(), 0));
        Ok(Self {
            columns: [text, terms],
            passed,
            outputs,
            match_case,
            terms: Vec::new(),
            known: HashMap::new(),
            memory,
            has_reference: false,
        })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let column = rows.column(self.columns[rows.input()]);
        let texts = (0..rows.count()).map(|row| if column.is_null(row) { "" } else { column.texts().get(row) });
        if rows.input() == REFERENCE {
            texts.for_each(|term| self.learn(term));
            self.memory.0.resize(self.memory.1);
            return Ok(());
        }
        let (mut picked, mut missed, mut terms, mut frequencies) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut words, mut found, mut key) = (Vec::new(), Vec::new(), String::new());
        for (row, text) in (0..).zip(texts) {
            words.clear();
            found.clear();
            words.extend(clauses(text).flat_map(|words| words.chain([""])));
            let mut rest = &words[..];
            while !rest.is_empty() {
                let longest = self.longest(rest, &mut key);
                found.extend(longest.map(|(term, _)| term));
                rest = &rest[longest.map_or(1, |(_, length)| length)..];
            }
            found.sort_unstable();
            missed.extend(found.is_empty().then_some(row));
            for same in found.chunk_by(|a, b| a == b) {
                picked.push(row);
                terms.push(self.terms[same[0] as usize].as_str());
                frequencies.push(same.len() as i64);
            }
        }
        let (passed, added) = (
            rows.gather(&self.passed),
            [Column::from_values(DataType::STRING, terms)?, Column::from_vec(DataType::Int64, frequencies)],
        );
        let buffers = [passed.take(&picked).with_columns(added), passed.take(&missed)];
        self.outputs
            .into_iter()
            .zip(buffers)
            .filter(|(_, rows)| rows.rows() > 0)
            .for_each(|(to, rows)| output.send(to, rows));
        Ok(())
    }

    fn end_of_input(&mut self, input: usize, _: &mut Output) -> Result<()> {
        self.has_reference |= input == REFERENCE;
        Ok(())
    }

    fn prime_output(&mut self, _: &mut Output) -> Result<Next> {
        Ok(if self.has_reference { Next::AnyInput } else { Next::Input(REFERENCE) })
    }
}

impl TermLookup {
    fn learn(&mut self, term: &str) {
        let (mut key, mut words) =
            (String::new(), clauses(term).flat_map(|words| words.chain([""])).collect::<Vec<_>>());
        words.truncate(words.iter().rposition(|word| !word.is_empty()).map_or(0, |last| last + 1));
        for word in words.into_iter().skip_while(|word| word.is_empty()) {
            push_word(&mut key, word, self.match_case);
            self.known.entry(key.clone()).or_default();
            self.memory.1 += 2 * (key.len() + size_of::<String>());
        }
        if let Some(place @ None) = self.known.get_mut(&key) {
            *place = Some(self.terms.len() as u32);
            self.terms.push(term.into());
        }
    }

    /// The term that takes the most of the first words, and how many it takes.
    fn longest(&self, words: &[&str], key: &mut String) -> Option<(u32, usize)> {
        key.clear();
        let mut longest = None;
        for (length, word) in (1..).zip(words) {
            let start = key.len();
            push_word(key, word, self.match_case);
            let as_written = self.known.get(key).copied();
            make_singular(key);
            let term = as_written.flatten().or_else(|| *self.known.get(key)?);
            longest = term.map(|term| (term, length)).or(longest);
            if as_written.is_none() {
                break;
            }
            key.truncate(start);
            push_word(key, word, self.match_case);
        }
        longest
    }
}
