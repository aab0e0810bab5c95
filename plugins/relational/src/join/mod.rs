//! The joins. Each finds the pairs of a full join, and a [`shape::Shape`] sends them where the join's kind says.

mod hash;
mod merge;
mod shape;
mod table;
mod zipper;

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;

pub use self::hash::HashJoin;
pub use self::merge::{CrossJoin, MergeJoin};

const LEFT: usize = 0;
const RIGHT: usize = 1;
const SIDES: [&str; 2] = ["left", "right"];

#[properties]
pub struct Properties {
    /// Which rows without a match stay in `output`. The others go to `left_only` and `right_only`.
    #[serde(default)]
    kind: Kind,
    /// Each left column and the right column that it must equal.
    keys: Map<String>,
    /// The left columns to keep: a list, or a map from a new name to the column. By default all.
    left: Option<ColumnList>,
    /// The same for the right. By default all but the keys that are merged.
    right: Option<ColumnList>,
    /// Makes one column of each pair of keys, with the value of whichever side has one. By default, of those with one name.
    merge_keys: Option<bool>,
    /// Lets a NULL key match a NULL. Otherwise it matches nothing.
    #[serde(default)]
    match_nulls: bool,
    /// Compares text keys without regard to case.
    #[serde(default)]
    ignore_case: bool,
    /// Compares text keys without regard to accents.
    #[serde(default)]
    ignore_accents: bool,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    /// None of them.
    #[default]
    Inner,
    /// Those of the left.
    Left,
    /// Those of both sides.
    Full,
}

/// Rows of the two sides, and which go together. A row without a match is beside `NO_ROW`.
struct Pairs {
    sides: [Buffer; 2],
    rows: [Vec<u32>; 2],
}

/// Of a side's first `keys` columns: the rows where none is NULL. `None` if that is all of them.
fn without_nulls(rows: &Buffer, keys: usize) -> Option<Bitmap> {
    rows.columns()[..keys].iter().filter_map(Column::validity).cloned().reduce(|all, valid| all.and(&valid))
}

/// The bytes of a buffer's usual row, and at most those of its largest.
#[derive(Clone, Copy, Default)]
struct RowSize {
    usual: usize,
    largest: usize,
}

impl RowSize {
    fn of(rows: &Buffer) -> Self {
        let is_variable = |column: &&Column| {
            !column.is_pruned() && (column.data_type().is_string() || column.data_type() == DataType::Binary)
        };
        let longest = |column: &Column| column.binaries().iter().map(<[u8]>::len).max().unwrap_or(0);
        Self {
            usual: rows.size() / rows.rows().max(1),
            largest: rows.columns().iter().filter(is_variable).map(longest).sum(),
        }
    }
}

#[derive(Clone, Copy)]
struct BufferSize {
    rows: usize,
    bytes: usize,
}

impl BufferSize {
    fn of(plan: &Plan) -> Self {
        Self { rows: plan.max_rows(), bytes: plan.max_bytes() }
    }

    /// How many pairs make a buffer. One long value may be in every one of them.
    fn pairs(self, left: RowSize, right: RowSize) -> usize {
        const MOST_BYTES: usize = 32 << 20;
        let fitting =
            (2 * self.bytes / (left.usual + right.usual + 1)).min(MOST_BYTES / (left.largest + right.largest + 1));
        fitting.clamp(1, self.rows)
    }
}
