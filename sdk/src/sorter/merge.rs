//! Cutting several runs into ranges of keys, each of which is then sorted on its own.
//!
//! Blocks are read in the order of their first keys. Every row below the first key of the next unread block has then been
//! read, and about one block of each run is left over.

use std::iter::Peekable;

use super::run::{Block, Piece, Run, Shape};
use crate::{Host, Result};

/// A range has this many, or one for every two runs, so that cutting them takes a small part of the time.
pub(super) const BLOCKS_AT_ONCE: usize = 16;

pub(super) struct Merge {
    unread: Peekable<std::vec::IntoIter<Block>>,
    blocks_at_once: usize,
    /// What is left of the blocks that have been read, in that order, each with its last key.
    open: Vec<(Piece, Vec<u8>)>,
}

impl Merge {
    pub fn new(runs: impl ExactSizeIterator<Item = Run>) -> Self {
        let blocks_at_once = BLOCKS_AT_ONCE.max(runs.len() / 2);
        let mut blocks: Vec<Block> = runs.flat_map(|run| run.0).collect();
        blocks.sort_by(|a, b| a.first_key.cmp(&b.first_key));
        Self { unread: blocks.into_iter().peekable(), blocks_at_once, open: Vec::new() }
    }

    /// The rows of the next range of keys; none after the last.
    pub fn next_pieces(&mut self, host: &Host, shape: &Shape) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        while pieces.is_empty() {
            for block in self.unread.by_ref().take(self.blocks_at_once) {
                let piece = host.fetch_last(block.stashed)?;
                let last_key = shape.key(&piece, piece[0].len() - 1);
                self.open.push((piece, last_key));
            }
            let Some(Block { first_key: bound, .. }) = self.unread.peek() else {
                return Ok(self.open.drain(..).map(|(piece, _)| piece).collect());
            };
            self.open.retain_mut(|(piece, last_key)| {
                if *last_key < *bound {
                    pieces.push(std::mem::take(piece));
                    return false;
                }
                let (rows, cut) = (piece[0].len(), rows_below(shape, piece, bound));
                if cut > 0 {
                    pieces.push(piece.iter().map(|column| column.slice(0..cut)).collect());
                    piece.iter_mut().for_each(|column| *column = column.slice(cut..rows));
                }
                true
            });
        }
        Ok(pieces)
    }
}

fn rows_below(shape: &Shape, piece: &Piece, bound: &[u8]) -> usize {
    let (mut low, mut high) = (0, piece[0].len() - 1);
    while low < high {
        let middle = low.midpoint(high);
        if shape.key(piece, middle).as_slice() < bound { low = middle + 1 } else { high = middle }
    }
    low
}
