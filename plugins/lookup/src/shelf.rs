//! A reference that does not fit in memory: its rows lie with the host in small blocks, in the order of their keys' ranks.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;
use penstock_sdk::{Reservation, Sorter, Stashed};

use crate::collect::Collector;
use crate::criteria::Criteria;
use crate::index::Index;
use crate::keys::{KeyValues, Keys};

/// A key may need a whole block read.
const BLOCK_BYTES: usize = 16 << 10;
/// For the table, the encoded keys and ranges.
const INDEX_BYTES_PER_ROW: usize = 48;
/// Below the most that a column or a table holds.
const MOST_BYTES: usize = 2000 << 20;

/// Equal for equal keys. A number is its own, so that rows in order read their blocks in order.
fn ranks(keys: &Keys<'_>) -> Vec<u64> {
    match &keys.values {
        KeyValues::Words(words) => words.to_vec(),
        KeyValues::Bytes(bytes) => bytes.binaries().iter().map(|key| FixedState::default().hash_one(key)).collect(),
    }
}

pub enum Reference {
    Held(Box<Index>),
    Shelved(Shelf),
}

impl Reference {
    /// The last column says which it is.
    pub fn from_columns(columns: &[Column]) -> Option<Self> {
        let (is_held, own) = columns.split_last()?;
        Some(match is_held.bits().get(0) {
            true => Self::Held(Box::new(Index::from_columns(own))),
            false => Self::Shelved(Shelf { first_ranks: own[0].clone(), blocks: own[1].clone() }),
        })
    }
}

/// Takes in the reference's rows.
pub struct Intake {
    held: Vec<Buffer>,
    bytes: usize,
    rows: u64,
    memory: Reservation,
    /// Its rows have two more columns: their rank and their number.
    sorter: Sorter,
    has_spilled: bool,
}

impl Intake {
    pub fn new(criteria: &Criteria, plan: &Plan) -> Self {
        let sorter = Sorter::new(plan, &[SortKey::new(criteria.fields.len())]);
        Self { held: Vec::new(), bytes: 0, rows: 0, memory: plan.host().reservation(), sorter, has_spilled: false }
    }

    pub fn push(&mut self, criteria: &Criteria, rows: Buffer) -> Result<()> {
        // The pieces and their join are both there for a moment.
        self.bytes = self.bytes.saturating_add(2 * rows.size() + rows.rows() * INDEX_BYTES_PER_ROW);
        self.held.push(rows);
        if criteria.keys.is_empty() {
            self.memory.resize(self.bytes);
        } else if self.has_spilled || self.bytes / 2 > MOST_BYTES || !self.memory.try_resize(self.bytes) {
            self.has_spilled = true;
            std::mem::take(&mut self.held).into_iter().try_for_each(|rows| self.spill(criteria, rows))?;
            self.memory.resize(0);
        }
        Ok(())
    }

    fn spill(&mut self, criteria: &Criteria, rows: Buffer) -> Result<()> {
        let keys = criteria.reference_keys(&rows)?;
        let (first, usable) = (self.rows, keys.usable.as_ref().map(|usable| usable.ones()));
        self.rows += rows.rows() as u64;
        let added = [ranks(&keys), (first..self.rows).collect()].map(|words| Column::from_vec(DataType::UInt64, words));
        let rows = Buffer::new(rows.rows(), rows.columns().iter().cloned().chain(added).collect());
        self.sorter.push(usable.map_or_else(|| rows.clone(), |usable| rows.take(&usable)), first)
    }

    /// For [`Reference::from_columns`].
    pub fn finish(&mut self, criteria: &Criteria) -> Result<Vec<Column>> {
        let mut columns = if self.has_spilled {
            let other_way = if criteria.range.is_some() { "" } else { ", or use `hash-join`" };
            criteria.host.warn(format!(
                "the reference does not fit in memory, so it is read from a temporary file, which is slow; raise \
                 --memory-limit{other_way}"
            ));
            self.shelve(criteria)?
        } else {
            let mut collector = Collector::new(&criteria.fields);
            self.held.drain(..).try_for_each(|rows| collector.push(&rows))?;
            let columns = Index::build(criteria, &collector.finish(), |row| row as u64)?.to_columns();
            self.memory.resize(columns.iter().map(Column::size).sum());
            columns
        };
        columns.push(Column::from_bits([!self.has_spilled].into_iter().collect()));
        Ok(columns)
    }

    fn shelve(&mut self, criteria: &Criteria) -> Result<Vec<Column>> {
        let (width, mut first_ranks, mut blocks) = (criteria.fields.len(), Vec::new(), Vec::new());
        let rank_of = |rows: &Buffer, row: usize| rows.columns()[width].values::<u64>()[row];
        // The rows of the last rank so far are among these.
        let mut waiting: Vec<Buffer> = Vec::new();
        loop {
            criteria.host.go_on()?;
            let next = self.sorter.next_buffer()?;
            if next.as_ref().is_some_and(|rows| rows.rows() == 0) {
                continue;
            }
            let mut rest = None;
            if let Some(rows) = &next {
                let last = rank_of(rows, rows.rows() - 1);
                let cut = rows.columns()[width].values::<u64>().partition_point(|rank| *rank < last);
                if cut == 0 && waiting.first().is_none_or(|first| rank_of(first, 0) == last) {
                    waiting.push(rows.clone());
                    continue;
                }
                waiting.push(rows.slice(0..cut));
                rest = Some(rows.slice(cut..rows.rows()));
            }
            let rows = Buffer::concat(&std::mem::replace(&mut waiting, rest.into_iter().collect()));
            if let [own @ .., ranks, numbers] = rows.columns() {
                // Only to find duplicates before the first row, as a reference in memory does.
                Index::build(criteria, &Buffer::new(rows.rows(), own.to_vec()), |row| numbers.values()[row])?;
                let (ranks, block_rows) = (ranks.values::<u64>(), BLOCK_BYTES.div_ceil(rows.size() / rows.rows()));
                let mut start = 0;
                while start < ranks.len() {
                    let last = ranks[(start + block_rows).min(ranks.len()) - 1];
                    let end = ranks.partition_point(|rank| *rank <= last);
                    let block: Vec<u32> = (start as u32..end as u32).collect();
                    first_ranks.push(ranks[start]);
                    blocks.push(
                        criteria
                            .host
                            .stash(rows.columns()[..=width].iter().map(|column| column.take(&block)).collect())?
                            .0,
                    );
                    start = end;
                }
            }
            if next.is_none() {
                return Ok([first_ranks, blocks].map(|words| Column::from_vec(DataType::UInt64, words)).into());
            }
        }
    }
}

/// No rank is in two blocks.
pub struct Shelf {
    first_ranks: Column,
    blocks: Column,
}

impl Shelf {
    /// Of the reference rows that the probe's keys could match.
    pub fn index_for(&self, criteria: &Criteria, probe: &Buffer) -> Result<Index> {
        let mut wanted = ranks(&criteria.input_keys(probe)?);
        wanted.sort_unstable();
        wanted.dedup();
        let blocks_up_to = |rank: &u64| self.first_ranks.values::<u64>().partition_point(|first| first <= rank);
        let mut collector = Collector::new(&criteria.fields);
        for wanted in wanted.chunk_by(|a, b| blocks_up_to(a) == blocks_up_to(b)) {
            let Some(block) = blocks_up_to(&wanted[0]).checked_sub(1) else { continue };
            let columns = criteria.host.fetch(Stashed(self.blocks.values()[block]))?;
            let Some((ranks, own)) = columns.split_last() else { continue };
            let ranks = ranks.values::<u64>();
            let rows_of = |rank: &u64| {
                ranks.partition_point(|other| other < rank) as u32..ranks.partition_point(|other| other <= rank) as u32
            };
            let rows: Vec<u32> = wanted.iter().flat_map(rows_of).collect();
            collector.push(&Buffer::new(rows.len(), own.iter().map(|column| column.take(&rows)).collect()))?;
        }
        criteria.warn_no_more();
        Index::build(criteria, &collector.finish(), |row| row as u64)
    }
}
