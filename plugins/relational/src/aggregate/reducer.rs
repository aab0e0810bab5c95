//! Rows in, and one row for each group out, in the order of the keys.
//!
//! Groups are gathered in a hash table. When that is full, and at the end, its partial results go to a sorter, which brings
//! those of each group together again.

use std::ops::Range;

use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;
use penstock_sdk::{Reservation, Sorter};

use super::dense::Dense;
use super::lane::{Function, Lane, Measure};
use super::numbers;
use crate::groups::Groups;
use crate::keys;

/// A larger table would miss the cache more often than sorting does.
const TABLE_BYTES: usize = 64 << 20;

struct Table {
    groups: Groups,
    dense: Dense,
    /// Of each group's first row.
    keys: Vec<Buffer>,
    key_bytes: usize,
    lanes: Vec<Lane>,
}

impl Table {
    fn new(measures: &[Measure]) -> Self {
        Self {
            groups: Groups::default(),
            dense: Dense::default(),
            keys: Vec::new(),
            key_bytes: 0,
            lanes: measures.iter().map(Lane::new).collect(),
        }
    }

    fn enter_rows(&mut self, keys: &Buffer, order: &[SortKey]) -> Vec<u32> {
        let (mut dense, known) = (std::mem::take(&mut self.dense), self.groups.len());
        let groups = dense.look_up(keys, known, |new| self.enter(new, order));
        self.dense = dense;
        groups.unwrap_or_else(|| self.enter(keys, order))
    }

    fn enter(&mut self, keys: &Buffer, order: &[SortKey]) -> Vec<u32> {
        const OVERHEAD: usize = 200;
        let (groups, firsts) = self.groups.insert(&keys.keys(order));
        if !firsts.is_empty() {
            let new = keys.take(&firsts);
            self.key_bytes += new.size() + OVERHEAD * (order.len() + 1);
            self.keys.push(new);
            self.lanes.iter_mut().for_each(|lane| lane.grow(self.groups.len()));
        }
        groups
    }

    fn size(&self) -> usize {
        self.groups.size() + self.dense.size() + self.key_bytes + self.lanes.iter().map(Lane::size).sum::<usize>()
    }

    fn keys_of(&mut self, groups: Range<usize>) -> Buffer {
        self.keys = vec![Buffer::concat(&self.keys)];
        self.keys[0].slice(groups)
    }

    fn save(&mut self, groups: Range<usize>) -> Buffer {
        let mut state = self.keys_of(groups.clone()).into_columns();
        self.lanes.iter_mut().for_each(|lane| lane.save(groups.clone(), &mut state));
        Buffer::new(groups.len(), state)
    }
}

pub struct Reducer {
    /// Each at its own position.
    keys: Vec<SortKey>,
    names: Vec<String>,
    /// The caller's, and then one for each of `folded`.
    measures: Vec<Measure>,
    /// The keys that have several spellings. The least is shown.
    folded: Vec<usize>,
    table: Table,
    memory: Reservation,
    sorter: Sorter,
    /// The state of the last group so far, which may have more to come.
    unfinished: Option<Buffer>,
}

impl Reducer {
    pub fn new(plan: &Plan, keys: &[(Field, SortKey)], mut measures: Vec<Measure>) -> Self {
        let folded: Vec<usize> =
            (0..keys.len()).filter(|at| keys[*at].1.ignore_case || keys[*at].1.ignore_accents).collect();
        let spelling =
            |field: &Field| Measure { function: Function::Min, input: field.data_type, result: field.clone() };
        measures.extend(folded.iter().map(|at| spelling(&keys[*at].0)));
        let names = keys.iter().map(|(field, _)| field.name.clone()).collect();
        let keys: Vec<SortKey> = keys.iter().enumerate().map(|(at, (_, key))| key.at(at)).collect();
        let (mut table, memory, sorter) = (Table::new(&measures), plan.host().reservation(), Sorter::new(plan, &keys));
        if keys.is_empty() {
            // The one group is there even if no row is.
            table.enter(&Buffer::new(1, Vec::new()), &keys);
        }
        Self { keys, names, measures, folded, table, memory, sorter, unfinished: None }
    }

    pub fn keys(&self) -> &[SortKey] {
        &self.keys
    }

    /// `values` are for the measures at these positions.
    pub fn update(
        &mut self,
        keys: &Buffer,
        values: impl Iterator<Item = (usize, Column)>,
        sequence: u64,
    ) -> Result<()> {
        self.update_some(keys, values.map(|(at, values)| (at, None, values)), sequence)
    }

    /// The same, where a measure's values may be those of just the listed rows, which ascend.
    pub fn update_some<'a>(
        &mut self,
        keys: &Buffer,
        values: impl Iterator<Item = (usize, Option<&'a [u32]>, Column)>,
        sequence: u64,
    ) -> Result<()> {
        let keys = Buffer::new(keys.rows(), keys.columns().iter().map(numbers::with_one_zero).collect());
        let groups = self.table.enter_rows(&keys, &self.keys);
        let spellings = (self.measures.len() - self.folded.len()..).zip(&self.folded);
        for (at, rows, values) in values.chain(spellings.map(|(at, key)| (at, None, keys.columns()[*key].clone()))) {
            let some: Option<Vec<u32>> = rows.map(|rows| rows.iter().map(|row| groups[*row as usize]).collect());
            self.table.lanes[at].update(
                self.measures[at].function,
                some.as_ref().unwrap_or(&groups),
                &values,
                sequence,
            );
        }
        // Growing and flushing each need a second copy.
        let size = self.table.size();
        if size > TABLE_BYTES || !self.memory.try_resize(2 * size) { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let mut table = std::mem::replace(&mut self.table, Table::new(&self.measures));
        let groups = std::mem::take(&mut table.groups).len();
        let state = (groups > 0).then(move || table.save(0..groups));
        self.memory.resize(0);
        state.map_or(Ok(()), |state| self.sorter.push(state, 0))
    }

    pub fn partial(&mut self) -> Result<Vec<Column>> {
        self.flush().and_then(|()| self.sorter.partial())
    }

    pub fn merge(&mut self, state: &[Column]) {
        self.sorter.merge(state);
    }

    /// Keys and then results, as a [`Sorter`] gives rows.
    pub fn next_buffer(&mut self) -> Result<Option<Buffer>> {
        self.flush()?;
        let sorted = self.sorter.next_buffer()?;
        let is_last = sorted.is_none();
        if sorted.as_ref().is_some_and(|rows| rows.rows() == 0) {
            return Ok(sorted);
        }
        let mut table = Table::new(&self.measures);
        for state in self.unfinished.take().into_iter().chain(sorted) {
            let groups = table.enter(&keys::columns_of(&state, 0..self.keys.len()), &self.keys);
            let mut state = &state.columns()[self.keys.len()..];
            table.lanes.iter_mut().for_each(|lane| lane.absorb(&groups, &mut state));
        }
        let Some(last) = table.groups.len().checked_sub(1) else { return Ok(None) };
        self.unfinished = (!is_last).then(|| table.save(last..last + 1));
        self.finish(table, last + usize::from(is_last)).map(Some)
    }

    fn finish(&self, mut table: Table, groups: usize) -> Result<Buffer> {
        let mut columns = table.keys_of(0..groups).into_columns();
        for (lane, measure) in table.lanes.iter_mut().zip(&self.measures) {
            let results = lane.finish(measure, groups);
            let results =
                results.map_err(|group| numbers::overflow(&measure.result, &self.describe(&columns, group)))?;
            columns.push(results);
        }
        let spellings = columns.split_off(columns.len() - self.folded.len());
        self.folded.iter().zip(spellings).for_each(|(key, spelling)| columns[*key] = spelling);
        Ok(Buffer::new(groups, columns))
    }

    /// A group's key, from columns that start with the keys.
    pub fn describe(&self, columns: &[Column], row: usize) -> String {
        keys::describe(self.names.iter().zip(columns), row)
    }
}
