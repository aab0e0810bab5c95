//! The reference columns that matching rows get.

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

/// Of one column of one buffer. It is below what a column can hold.
const MOST_BYTES: usize = 1 << 30;

pub struct Added {
    pub columns: Vec<Column>,
    /// The bytes of the longest value in any of them.
    longest: usize,
}

fn varies(column: &&Column) -> bool {
    !column.is_pruned() && (column.data_type().is_string() || column.data_type() == DataType::Binary)
}

impl Added {
    pub fn new(columns: Vec<Column>) -> Self {
        let lengths = columns.iter().filter(varies).flat_map(|column| column.binaries().iter().map(<[u8]>::len));
        Self { longest: lengths.max().unwrap_or(0), columns }
    }

    /// With NULL for [`NO_ROW`].
    pub fn of_rows(&self, found: &[u32]) -> Result<Vec<Column>> {
        let bytes = |column: &Column| {
            let lengths =
                found.iter().filter(|row| **row != NO_ROW).map(|row| column.binaries().get(*row as usize).len());
            lengths.fold(0, usize::saturating_add)
        };
        if self.longest.saturating_mul(found.len()) > MOST_BYTES
            && self.columns.iter().filter(varies).any(|column| bytes(column) > MOST_BYTES)
        {
            let message =
                format!("the values to add to a buffer of {} rows take over 1 GiB in one column", found.len());
            let rows = ((16 << 20) / self.longest).max(1);
            return Err(Error::new("lookup.too_large", message).help(format!("give the flow `max_rows: {rows}`")));
        }
        Ok(self.columns.iter().map(|values| values.take_or_null(found)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_column_could_not_hold_is_refused() {
        let added = Added::new(vec![Column::from_values(DataType::STRING, ["a", &"b".repeat(40_000)]).unwrap()]);
        assert_eq!(added.of_rows(&[0; 60_000]).unwrap()[0].len(), 60_000);
        assert_eq!(added.of_rows(&[1; 60_000]).unwrap_err().code(), "lookup.too_large");
    }
}
