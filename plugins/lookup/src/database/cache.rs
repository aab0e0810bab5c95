//! The keys that the database has been asked for, with the rows that it had for them.
//!
//! Each answer becomes a level with an index of its own. Levels of like size are merged, so there are few to
//! search, and the oldest is dropped when they take too much.

use std::collections::VecDeque;

use penstock_sdk::prelude::*;

use crate::criteria::Criteria;
use crate::index::Index;
use crate::table::Table;

pub struct Level {
    keys: Buffer,
    rows: Buffer,
    asked: Table,
    pub index: Index,
    bytes: usize,
}

impl Level {
    /// `rows` are all that the reference has for the keys of the probe `asked`.
    pub fn new(criteria: &Criteria, asked: &Buffer, rows: Buffer) -> Result<Self> {
        let keys = Buffer::new(asked.rows(), asked.columns()[..criteria.keys.len()].to_vec());
        let (asked, index) =
            (Table::of_first_rows(&criteria.input_keys(&keys)?), Index::build(criteria, &rows, |row| row as u64)?);
        let indexes: usize = asked.to_columns().iter().chain(&index.to_columns()).map(Column::size).sum();
        Ok(Self { bytes: keys.size() + rows.size() + indexes, keys, rows, asked, index })
    }

    /// For each row, `NO_ROW` unless its key was asked for.
    pub fn find_keys(&self, criteria: &Criteria, probe: &Buffer) -> Result<Vec<u32>> {
        Ok(self.asked.find(&criteria.input_keys(probe)?))
    }
}

pub struct Levels {
    /// The oldest first. No key is in two of them.
    levels: VecDeque<Level>,
    most_bytes: usize,
}

impl Levels {
    pub fn new(most_bytes: usize) -> Self {
        Self { levels: VecDeque::new(), most_bytes }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Level> {
        self.levels.iter()
    }

    pub fn keep(&mut self, criteria: &Criteria, mut new: Level) -> Result<()> {
        // A level stays a small part of the whole, so that dropping one does not empty the cache.
        let merges =
            |last: &Level, new: &Level| last.bytes <= 2 * new.bytes && last.bytes + new.bytes <= self.most_bytes / 4;
        while let Some(last) = self.levels.pop_back_if(|last| merges(last, &new)) {
            new =
                Level::new(criteria, &Buffer::concat(&[last.keys, new.keys]), Buffer::concat(&[last.rows, new.rows]))?;
        }
        if new.bytes <= self.most_bytes {
            self.levels.push_back(new);
        }
        while self.levels.iter().map(|level| level.bytes).sum::<usize>() > self.most_bytes {
            self.levels.pop_front();
        }
        Ok(())
    }
}
