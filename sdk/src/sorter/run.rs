//! Sorted rows, in blocks that the host keeps. Their last column is their sequence number, which breaks ties.

use penstock_columns::{Buffer, Column, DataType, SortKey};

use crate::{Host, Result, Stashed};

/// Some rows' columns.
pub(super) type Piece = Vec<Column>;

pub(super) struct Shape {
    pub keys: Vec<SortKey>,
    pub block_bytes: usize,
    pub block_rows: usize,
}

impl Shape {
    /// The order of the pieces' rows, and for each column its parts.
    pub fn sort(&self, pieces: Vec<Piece>) -> (Vec<u32>, Vec<Vec<Column>>) {
        let mut columns = vec![Vec::with_capacity(pieces.len()); pieces[0].len()];
        pieces.into_iter().for_each(|piece| columns.iter_mut().zip(piece).for_each(|(parts, part)| parts.push(part)));
        let (rows, keys) = self.keys_of(columns.len(), |column| {
            columns[column] = vec![Column::concat(&columns[column])];
            columns[column][0].clone()
        });
        (rows.order(&keys), columns)
    }

    /// Bytes that compare as this row does.
    pub fn key(&self, piece: &Piece, row: usize) -> Vec<u8> {
        let (rows, keys) = self.keys_of(piece.len(), |column| piece[column].slice(row..row + 1));
        rows.keys(&keys).binaries().get(0).to_vec()
    }

    fn keys_of(&self, width: usize, mut column: impl FnMut(usize) -> Column) -> (Buffer, Vec<SortKey>) {
        let all = self.keys.iter().copied().chain([SortKey::new(width - 1)]).enumerate();
        let (columns, keys): (Vec<_>, _) = all.map(|(place, key)| (column(key.column), key.at(place))).unzip();
        (Buffer::new(columns[0].len(), columns), keys)
    }
}

pub(super) struct Block {
    pub first_key: Vec<u8>,
    pub stashed: Stashed,
}

#[derive(Default)]
pub(super) struct Run(pub Vec<Block>);

impl Run {
    /// Sorts rows that all come after those that it has.
    pub fn extend(&mut self, host: &Host, shape: &Shape, pieces: Vec<Piece>) -> Result<()> {
        let bytes: usize = pieces.iter().flatten().map(Column::size).sum();
        let (order, columns) = shape.sort(pieces);
        let block_rows = order.len().div_ceil(bytes.div_ceil(shape.block_bytes)).min(shape.block_rows);
        let mut blocks = vec![Vec::with_capacity(columns.len()); order.len().div_ceil(block_rows)];
        // A column at a time, so that it is in cache, and is freed before the next is copied.
        for parts in columns {
            let column = Column::concat(&parts);
            drop(parts);
            blocks.iter_mut().zip(order.chunks(block_rows)).for_each(|(block, rows)| block.push(column.take(rows)));
        }
        for block in blocks {
            self.0.push(Block { first_key: shape.key(&block, 0), stashed: host.stash(block)? });
        }
        Ok(())
    }

    pub fn to_columns(&self) -> Result<[Column; 2]> {
        Ok([
            Column::from_values(DataType::Binary, self.0.iter().map(|block| block.first_key.as_slice()))?,
            Column::from_vec(DataType::UInt64, self.0.iter().map(|block| block.stashed.0).collect()),
        ])
    }

    pub fn from_columns(columns: &[Column]) -> Self {
        let blocks = columns[0].binaries().iter().zip(columns[1].values());
        Self(blocks.map(|(key, handle)| Block { first_key: key.to_vec(), stashed: Stashed(*handle) }).collect())
    }
}
