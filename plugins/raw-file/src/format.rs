//! What a source needs of a format.

use std::ops::Range;

use arrow_schema::Schema;
use penstock_sdk::InputFile;
use penstock_sdk::columns::arrow_60::BadValue;
use penstock_sdk::prelude::*;

pub type Converted = (Column, Vec<BadValue>);

/// One of the file's columns, and the type to read it as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Selection {
    pub position: usize,
    pub data_type: DataType,
}

/// Rows of one batch, and the columns wanted of them.
pub struct Part<'a> {
    pub batch: usize,
    pub rows: Range<u64>,
    pub columns: &'a [Selection],
    pub piece_rows: u64,
}

impl Part<'_> {
    pub fn pieces(&self) -> impl Iterator<Item = Range<u64>> {
        self.rows
            .clone()
            .step_by(self.piece_rows as usize)
            .map(|start| start..self.rows.end.min(start + self.piece_rows))
    }
}

/// An open file whose rows lie in batches: Arrow's record batches, or Parquet's row groups.
pub trait Format: Send + Sized + 'static {
    fn source() -> ComponentInfo;

    /// Goes by the first bytes alone.
    fn recognises(input: &InputFile) -> Result<bool>;

    fn from_file(input: InputFile) -> Result<Self>;

    fn schema(&self) -> &Schema;

    fn batch_count(&self) -> usize;

    fn rows_in(&mut self, batch: usize) -> Result<u64>;

    /// About how many bytes these columns of a batch take once they are read.
    fn size_of(&mut self, batch: usize, columns: &[Selection]) -> Result<u64>;

    /// How many pieces a worker should read in one go, as starting in the middle of a batch has a cost.
    fn pieces_together(&mut self, batch: usize) -> Result<u64>;

    /// Gives `visit` the columns of each of the part's pieces.
    fn read_part(&mut self, part: &Part<'_>, visit: impl FnMut(Range<u64>, Vec<Converted>)) -> Result<()>;

    fn rows(&mut self) -> Result<u64> {
        (0..self.batch_count()).try_fold(0, |rows: u64, batch| Ok(rows.saturating_add(self.rows_in(batch)?)))
    }

    /// How many rows of these columns make even pieces of the batch, of about `max_bytes` at most.
    fn piece_rows(&mut self, batch: usize, columns: &[Selection], max_rows: usize, max_bytes: usize) -> Result<u64> {
        let (rows, size) = (self.rows_in(batch)?, self.size_of(batch, columns)?);
        let pieces = rows.div_ceil(max_rows as u64).max(size.div_ceil(max_bytes.max(1) as u64));
        Ok(rows.div_ceil(pieces.max(1)).max(1))
    }
}

pub fn changed() -> Error {
    Error::new("raw.changed", "the file changed while the flow ran")
        .help("run the flow when nothing else writes the file")
}
