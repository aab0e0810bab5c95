//! Pairing the rows of two sides that come in the order of their keys.

use std::cmp::Ordering;

use penstock_sdk::Stashed;
use penstock_sdk::columns::{Bitmap, NO_ROW, SortKey};
use penstock_sdk::prelude::*;

use super::{BufferSize, LEFT, Pairs, RIGHT, RowSize, without_nulls};

pub enum Step {
    Needs(usize),
    Pairs(Pairs),
    Done,
}

struct Cursor {
    rows: Buffer,
    keys: Column,
    size: RowSize,
    at: usize,
    has_ended: bool,
}

impl Cursor {
    fn new(rows: Buffer, keys: &[SortKey]) -> Self {
        Self { keys: rows.keys(keys), size: RowSize::of(&rows), rows, at: 0, has_ended: false }
    }

    fn key(&self, row: usize) -> Option<&[u8]> {
        (row < self.rows.rows()).then(|| self.keys.binaries().get(row))
    }
}

/// The right rows of one key. The last of them are at the right cursor.
#[derive(Default)]
struct Group {
    /// The first of them, if they are too many for a buffer.
    stashed: Vec<Stashed>,
    /// Once it is known.
    end: Option<usize>,
    is_matched: bool,
    /// How far the left row in hand has come: through the stashed blocks, and then through the rows.
    blocks_sent: usize,
    rows_sent: usize,
}

pub struct Zipper {
    host: Host,
    keys: Vec<SortKey>,
    match_nulls: bool,
    size: BufferSize,
    left: Cursor,
    /// The left rows that can match; `None` when all can.
    usable: Option<Bitmap>,
    right: Cursor,
    group: Group,
}

impl Zipper {
    /// `keys` are the first columns of both sides.
    pub fn new(plan: &Plan, keys: Vec<SortKey>, match_nulls: bool, empty: [Buffer; 2]) -> Self {
        let [left, right] = empty.map(|rows| Cursor::new(rows, &keys));
        let (host, size) = (plan.host().clone(), BufferSize::of(plan));
        Self { host, keys, match_nulls, size, left, usable: None, right, group: Group::default() }
    }

    /// Answers [`Step::Needs`].
    pub fn push(&mut self, side: usize, mut rows: Buffer) -> Result<()> {
        if side == LEFT {
            self.usable = without_nulls(&rows, self.keys.len()).filter(|_| !self.match_nulls);
            self.left = Cursor::new(rows, &self.keys);
            return Ok(());
        }
        let mut begun = self.right.rows.slice(self.right.at..self.right.rows.rows());
        if begun.rows() > self.size.rows || (begun.rows() > 1 && begun.size() > self.size.bytes / 2) {
            // One row stays, to show the key.
            let last = begun.rows() - 1;
            // The added column keeps the count of a side that has no others.
            let block = begun.slice(0..last).with_columns([Column::pruned(DataType::Bool, last)]);
            self.group.stashed.push(self.host.stash(block.into_columns())?);
            begun = begun.slice(last..last + 1);
        }
        if begun.rows() > 0 {
            rows = Buffer::concat(&[begun, rows]);
        }
        self.right = Cursor::new(rows, &self.keys);
        Ok(())
    }

    pub fn end(&mut self, side: usize) {
        if side == LEFT { &mut self.left } else { &mut self.right }.has_ended = true;
    }

    pub fn step(&mut self) -> Result<Step> {
        let (most, mut rows) = (self.size.pairs(self.left.size, self.right.size), [Vec::new(), Vec::new()]);
        let otherwise = loop {
            let Some(end) = self.group_end() else { break Step::Needs(RIGHT) };
            let (left, right, group) = (&mut self.left, &mut self.right, &mut self.group);
            let order = match (left.key(left.at), right.key(right.at)) {
                (None, _) if !left.has_ended => break Step::Needs(LEFT),
                (None, None) => break Step::Done,
                _ if rows[LEFT].len() >= most => break Step::Done,
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(own), Some(other)) if self.usable.as_ref().is_some_and(|usable| !usable.get(left.at)) => {
                    own.cmp(other).then(Ordering::Less)
                }
                (Some(own), Some(other)) => own.cmp(other),
            };
            if order.is_lt() {
                rows[LEFT].push(left.at as u32);
                rows[RIGHT].push(NO_ROW);
                left.at += 1;
                continue;
            }
            if order.is_eq() || !group.is_matched {
                let partner = if order.is_eq() { left.at as u32 } else { NO_ROW };
                if group.blocks_sent < group.stashed.len() {
                    // Those in hand go first.
                    break if rows[LEFT].is_empty() { self.next_block(partner)? } else { Step::Done };
                }
                let start = right.at + group.rows_sent;
                let stop = end.min(start + most - rows[LEFT].len());
                rows[LEFT].extend(std::iter::repeat_n(partner, stop - start));
                rows[RIGHT].extend(start as u32..stop as u32);
                group.rows_sent += stop - start;
                if stop < end {
                    continue;
                }
            }
            if order.is_eq() {
                (group.is_matched, group.blocks_sent, group.rows_sent) = (true, 0, 0);
                left.at += 1;
            } else {
                std::mem::take(group).stashed.into_iter().for_each(|block| self.host.unstash(block));
                right.at = end;
            }
        };
        if rows[LEFT].is_empty() {
            return Ok(otherwise);
        }
        Ok(Step::Pairs(Pairs { sides: [self.left.rows.clone(), self.right.rows.clone()], rows }))
    }

    fn group_end(&mut self) -> Option<usize> {
        let (right, count) = (&self.right, self.right.rows.rows());
        self.group.end = self.group.end.or_else(|| {
            let key = right.key(right.at);
            (right.at + 1..count).find(|row| right.key(*row) != key).or(right.has_ended.then_some(count))
        });
        self.group.end
    }

    /// Pairs a left row with the next of the stashed rows.
    fn next_block(&mut self, partner: u32) -> Result<Step> {
        let group = &mut self.group;
        let mut columns = self.host.fetch(group.stashed[group.blocks_sent])?;
        let block = Buffer::new(columns.pop().map_or(0, |count| count.len()), columns);
        let start = group.rows_sent;
        let stop = block.rows().min(start + self.size.pairs(self.left.size, RowSize::of(&block)));
        (group.blocks_sent, group.rows_sent) =
            if stop == block.rows() { (group.blocks_sent + 1, 0) } else { (group.blocks_sent, stop) };
        let rows = [vec![partner; stop - start], (start as u32..stop as u32).collect()];
        Ok(Step::Pairs(Pairs { sides: [self.left.rows.clone(), block], rows }))
    }
}
