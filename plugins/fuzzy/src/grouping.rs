use std::cmp::Reverse;
use std::collections::HashMap;

use penstock_sdk::columns::{NO_ROW, SortKey};
use penstock_sdk::prelude::*;
use penstock_sdk::{Reservation, Sorter};

use crate::index::{Index, whole};
use crate::search::Search;
use crate::text::{normalised, rounded};
use crate::{checked_similarity, produces_copies};

#[properties]
pub struct Properties {
    /// The string columns that should be alike.
    by: Vec<String>,
    /// The columns that must be equal.
    #[serde(default)]
    exact: Vec<String>,
    /// How like its group's canonical row a row must be, from 0 to 1. 0.8 by default.
    min_similarity: Option<f64>,
    /// Compares all pairs, in place of using the index.
    #[serde(default)]
    exhaustive: bool,
}

/// About what an entry of `known` takes, besides its key.
const ENTRY_BYTES: usize = 80;
const SEARCHES_AT_ONCE: usize = 256;

pub struct FuzzyGrouping {
    host: Host,
    output: OutputId,
    passed: Vec<InputColumn>,
    by: Vec<InputColumn<str>>,
    exact: Vec<InputColumn>,
    min_similarity: f64,
    search: Search,
    /// The rows, each with its number and that of its distinct value.
    held: Sorter,
    rows: i64,
    known: HashMap<Vec<u8>, u32>,
    counts: Vec<u64>,
    /// For each distinct value: its text, its key, the number of its first row, and that row's `by`.
    pieces: Vec<Buffer>,
    memory: (Reservation, usize),
    groups: Option<Groups>,
}

struct Groups {
    index: Index,
    firsts: Buffer,
    /// The distinct values that are yet to be looked at, the commonest last.
    waiting: Vec<u32>,
    canonical: Vec<u32>,
    scores: Vec<f64>,
}

impl AsyncTransform for FuzzyGrouping {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("fuzzy-grouping", "Marks the rows that are alike, and picks a canonical one for each group")
    }

    fn validate(Properties { by, exact, min_similarity, exhaustive }: Properties, plan: &mut Plan) -> Result<Self> {
        if by.is_empty() {
            return Err(Error::invalid("by", "`by` names no column"));
        }
        let texts = by
            .iter()
            .map(|name| plan.reads::<str>(name).map_err(|error| error.property(["by"])))
            .collect::<Result<Vec<_>>>()?;
        let exact = exact
            .iter()
            .map(|name| plan.reads(name).map_err(|error| error.property(["exact"])))
            .collect::<Result<_>>()?;
        let marks = [("key_in", DataType::Int64), ("score", DataType::Float64), ("key_out", DataType::Int64)];
        let clean = by.iter().zip(&texts).map(|(name, column)| Field::new(format!("{name}_clean"), column.data_type()));
        let added: Vec<_> =
            marks.into_iter().map(|(name, data_type)| Field::new(name, data_type)).chain(clean).collect();
        let (output, passed) = produces_copies(plan, "output", &added)?;
        plan.blocking();
        Ok(Self {
            host: plan.host().clone(),
            output,
            held: Sorter::new(plan, &[SortKey::new(passed.len())]),
            passed,
            by: texts,
            exact,
            min_similarity: checked_similarity(min_similarity.unwrap_or(0.8))?,
            search: Search::new(exhaustive),
            rows: 0,
            known: HashMap::new(),
            counts: Vec::new(),
            pieces: Vec::new(),
            memory: (plan.host().reservation(), 0),
            groups: None,
        })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let all = |rows: &Buffer| rows.keys(&(0..rows.columns().len()).map(SortKey::new).collect::<Vec<_>>());
        let by = rows.gather(&self.by);
        let matched = Buffer::new(rows.count(), vec![normalised(&by), all(&rows.gather(&self.exact))]);
        let (mut values, mut firsts) = (Vec::new(), Vec::new());
        for ((row, key), text) in (0..).zip(all(&matched).binaries().iter()).zip(matched.columns()[0].texts().iter()) {
            // A row without text is like no other.
            let value = self.known.get(key).copied().filter(|_| !text.trim().is_empty()).unwrap_or_else(|| {
                self.known.insert(key.into(), self.counts.len() as u32);
                self.counts.push(0);
                self.memory.1 += ENTRY_BYTES + key.len() * 8;
                firsts.push(row);
                self.counts.len() as u32 - 1
            });
            self.counts[value as usize] += 1;
            values.push(value);
        }
        self.memory.0.resize(self.memory.1);
        let numbers = Column::from_vec(DataType::Int64, (self.rows + 1..).take(rows.count()).collect());
        self.rows += rows.count() as i64;
        self.pieces.push(matched.with_columns([numbers.clone()].into_iter().chain(by.into_columns())).take(&firsts));
        self.held.push(
            rows.gather(&self.passed).with_columns([numbers, Column::from_vec(DataType::UInt32, values)]),
            rows.sequence(),
        )
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        if self.pieces.is_empty() {
            return Ok(());
        }
        self.known = HashMap::new();
        let distinct = whole(&std::mem::take(&mut self.pieces))?;
        let (count, columns) = (distinct.rows(), distinct.columns());
        let mut waiting: Vec<_> = (0..count as u32).collect();
        waiting.sort_unstable_by_key(|value| (self.counts[*value as usize], Reverse(*value)));
        let (index, firsts) = (
            Index::new(columns[0].clone(), columns[1].clone(), &self.host)?,
            Buffer::new(count, columns[2..].to_vec()),
        );
        self.groups = Some(Groups { index, firsts, waiting, canonical: vec![NO_ROW; count], scores: vec![1.0; count] });
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(Groups { index, firsts, waiting, canonical, scores }) = &mut self.groups else {
            return Ok(Next::AnyInput);
        };
        if !waiting.is_empty() {
            for value in waiting.split_off(waiting.len().saturating_sub(SEARCHES_AT_ONCE)).into_iter().rev() {
                if canonical[value as usize] != NO_ROW {
                    continue;
                }
                canonical[value as usize] = value;
                let (text, key) = (index.texts.texts().get(value as usize), index.keys.binaries().get(value as usize));
                self.search.run(index, text, key, |other, similarity| {
                    if canonical[other as usize] == NO_ROW && similarity > 0.0 && similarity >= self.min_similarity {
                        (canonical[other as usize], scores[other as usize]) = (value, rounded(similarity));
                    }
                });
            }
            return Ok(Next::More);
        }
        let Some(rows) = self.held.next_buffer()? else { return Ok(Next::AnyInput) };
        if let [own @ .., values] = rows.columns() {
            let values = || values.values::<u32>().iter().map(|value| *value as usize);
            let scores = Column::from_vec(DataType::Float64, values().map(|value| scores[value]).collect());
            let clean = firsts.take(&values().map(|value| canonical[value]).collect::<Vec<_>>());
            output.send(self.output, Buffer::new(rows.rows(), [own, &[scores], clean.columns()].concat()));
        }
        Ok(Next::More)
    }
}
