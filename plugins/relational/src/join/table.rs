//! The right side of a hash join, in memory.

use penstock_sdk::columns::{NO_ROW, SortKey};
use penstock_sdk::prelude::*;

use super::{BufferSize, LEFT, Pairs, RIGHT, RowSize, without_nulls};
use crate::groups::Groups;

pub struct Table {
    rows: Buffer,
    size: RowSize,
    groups: Groups,
    /// Each group's first row, and each row's next in its group.
    firsts: Vec<u32>,
    nexts: Vec<u32>,
    is_matched: Vec<bool>,
    probe: Probe,
    /// How many of the rows have been looked at for having no match.
    swept: usize,
}

/// Left rows, each with its next match.
struct Probe {
    rows: Buffer,
    size: RowSize,
    matches: Vec<u32>,
    at: usize,
}

impl Table {
    /// About what it takes beside the rows themselves, keys apart.
    pub const BYTES_PER_ROW: usize = 72;

    pub fn new(pieces: Vec<Buffer>, keys: &[SortKey], empty_left: Buffer) -> Self {
        let count = pieces.iter().map(Buffer::rows).sum();
        let (mut groups, mut nexts) = (Groups::default(), Vec::with_capacity(count));
        groups.reserve(count);
        pieces.iter().for_each(|piece| nexts.extend(groups.insert(&piece.keys(keys)).0));
        let mut firsts = vec![NO_ROW; groups.len()];
        for (row, next) in nexts.iter_mut().enumerate().rev() {
            *next = std::mem::replace(&mut firsts[*next as usize], row as u32);
        }
        let rows = Buffer::concat(&pieces);
        let probe = Probe { rows: empty_left, size: RowSize::default(), matches: Vec::new(), at: 0 };
        Self { size: RowSize::of(&rows), rows, groups, firsts, nexts, is_matched: vec![false; count], probe, swept: 0 }
    }

    pub fn probe(&mut self, rows: Buffer, keys: &[SortKey], match_nulls: bool) {
        let mut matches = self.groups.find(&rows.keys(keys));
        matches.iter_mut().for_each(|found| *found = self.firsts.get(*found as usize).copied().unwrap_or(NO_ROW));
        if let Some(usable) = without_nulls(&rows, keys.len()).filter(|_| !match_nulls) {
            usable.inverted().ones().into_iter().for_each(|row| matches[row as usize] = NO_ROW);
        }
        self.probe = Probe { size: RowSize::of(&rows), rows, matches, at: 0 };
    }

    /// The next pairs of the rows that were last probed with.
    pub fn next_pairs(&mut self, size: BufferSize) -> Option<Pairs> {
        let most = size.pairs(self.probe.size, self.size);
        let Probe { matches, at, .. } = &mut self.probe;
        let mut rows = [(); 2].map(|()| Vec::with_capacity(most.min(matches.len() - *at)));
        while let Some(found) = matches.get_mut(*at).filter(|_| rows[LEFT].len() < most) {
            rows[LEFT].push(*at as u32);
            rows[RIGHT].push(*found);
            if *found != NO_ROW {
                self.is_matched[*found as usize] = true;
                *found = self.nexts[*found as usize];
            }
            *at += usize::from(*found == NO_ROW);
        }
        self.pairs(rows)
    }

    /// After the last left row: the next right rows that had no match.
    pub fn next_unmatched(&mut self, size: BufferSize) -> Option<Pairs> {
        let unmatched = (self.swept..self.rows.rows()).filter(|row| !self.is_matched[*row]);
        let rows: Vec<u32> = unmatched.take(size.pairs(self.probe.size, self.size)).map(|row| row as u32).collect();
        self.swept = rows.last().map_or(self.rows.rows(), |last| *last as usize + 1);
        self.pairs([vec![NO_ROW; rows.len()], rows])
    }

    fn pairs(&self, rows: [Vec<u32>; 2]) -> Option<Pairs> {
        (!rows[LEFT].is_empty()).then(|| Pairs { sides: [self.probe.rows.clone(), self.rows.clone()], rows })
    }
}
