//! From a key's first row and a value to the row whose range holds the value.
//!
//! Each key's ranges are cut into pieces that do not overlap, and each piece has its winner. A search is then a
//! binary search, however the ranges overlap.

mod positions;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

pub use self::positions::RangeRule;
use crate::index::{CONTESTED, Winner};
use crate::table::Duplicate;

pub struct Ranges {
    /// The pieces of the key whose first row is `n` are `starts[n]..starts[n + 1]`.
    starts: Column,
    /// The position at which each piece begins. It ends where the next one does.
    cuts: Column,
    winners: Column,
    /// The bounds in order, if they are text.
    texts: Column,
}

impl Ranges {
    /// `groups` has for each row the first row with its key, or [`NO_ROW`].
    pub fn build(rule: &RangeRule, rows: &Buffer, groups: &[u32], winner: Winner) -> Result<Self, Duplicate> {
        let texts = rule.texts(rows);
        let [firsts, ends] = rule.spans(rows, &texts);
        let is_used = |row: &usize| groups[*row] != NO_ROW && firsts[*row] < ends[*row];
        let mut members: Vec<(u32, u32)> =
            (0..rows.rows()).filter(is_used).map(|row| (groups[row], row as u32)).collect();
        members.sort_unstable();

        let (mut starts, mut cuts, mut winners) = (Vec::with_capacity(rows.rows() + 2), Vec::new(), Vec::new());
        let (mut edges, mut open) = (Vec::new(), BTreeSet::new());
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            starts.resize(group[0].0 as usize + 1, cuts.len() as u32);
            edges.clear();
            edges
                .extend(group.iter().flat_map(|(_, row)| [(firsts[*row as usize], *row), (ends[*row as usize], *row)]));
            edges.sort_unstable();
            for together in edges.chunk_by(|a, b| a.0 == b.0) {
                for (_, row) in together {
                    if !open.remove(row) {
                        open.insert(*row);
                    }
                }
                cuts.push(together[0].0);
                winners.push(settle(&open, winner)?);
            }
        }
        // Even with no rows, a lookup without keys asks for the pieces of row 0.
        starts.resize(rows.rows() + 2, cuts.len() as u32);
        Ok(Self {
            starts: Column::from_vec(DataType::UInt32, starts),
            // The one type in which any 16 bytes are a value.
            cuts: Column::from_vec::<i128>(DataType::Uuid, cuts),
            winners: Column::from_vec(DataType::UInt32, winners),
            texts,
        })
    }

    /// Turns the first row of each value's key into the row that matches, [`NO_ROW`] or [`CONTESTED`].
    pub fn find(&self, rule: &RangeRule, values: &Column, found: &mut [u32]) {
        let (starts, cuts) = (self.starts.values::<u32>(), self.cuts.values::<i128>());
        let winners = self.winners.values::<u32>();
        let positions = rule.positions(values, &self.texts);
        for (row, found) in found.iter_mut().enumerate().filter(|(_, found)| **found != NO_ROW) {
            let (start, end) = (starts[*found as usize] as usize, starts[*found as usize + 1] as usize);
            *found = match cuts[start..end].partition_point(|cut| *cut <= positions[row]) {
                passed if passed == 0 || values.is_null(row) => NO_ROW,
                passed => winners[start + passed - 1],
            };
        }
    }

    pub fn to_columns(&self) -> Vec<Column> {
        vec![self.starts.clone(), self.cuts.clone(), self.winners.clone(), self.texts.clone()]
    }

    pub fn from_columns(columns: &[Column]) -> Self {
        let [starts, cuts, winners, texts] = std::array::from_fn(|part| columns[part].clone());
        Self { starts, cuts, winners, texts }
    }
}

fn settle(open: &BTreeSet<u32>, winner: Winner) -> Result<u32, Duplicate> {
    let Some((&first, &last)) = open.first().zip(open.last()) else { return Ok(NO_ROW) };
    match winner {
        _ if first == last => Ok(first),
        Winner::Refuse => Err(Duplicate(first as usize, last as usize)),
        Winner::Nobody => Ok(CONTESTED),
        Winner::First => Ok(first),
        Winner::Last => Ok(last),
    }
}
