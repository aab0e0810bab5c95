//! Reads one result: in blocks of rows, or a row at a time if it has long values.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect};

use crate::ffi::{Cell, Cells, Command};
use crate::types::Reading;
use crate::values::Values;

const BLOCK_BYTES: usize = 2 << 20;
const BLOCK_ROWS: usize = 2048;
const PIECE_BYTES: usize = 32 << 10;

pub fn readings(command: &Command, dialect: Dialect) -> Result<Vec<Reading>> {
    (0..command.width()?).map(|column| Ok(Reading::new(&command.describe(column)?, dialect))).collect()
}

/// A [`sql::Wish`] that the connection can make for itself.
pub struct Wish<'a> {
    pub types: &'a [Option<DataType>],
    pub max_rows: usize,
    pub max_bytes: usize,
}

pub struct Reader {
    readings: Vec<Reading>,
    /// The wanted columns before the first long one. Drivers give the rest only in order, after those.
    bound: Vec<usize>,
    unbound: Vec<(usize, Cells)>,
    block_rows: usize,
    has_ended: bool,
}

impl Reader {
    pub fn start(command: &mut Command, readings: &[Reading], wish: &Wish<'_>) -> Result<Self> {
        let mut bound: Vec<usize> = (0..readings.len()).filter(|column| wish.types[*column].is_some()).collect();
        let unbound = bound.split_off(bound.iter().take_while(|column| readings[**column].bytes.is_some()).count());
        let bytes = |column: usize| readings[column].bytes.unwrap_or(PIECE_BYTES);
        let width: usize =
            bound.iter().map(|column| 8 + Cells::width_for(readings[*column].carrier, bytes(*column))).sum();
        let block_rows = match unbound.is_empty() && !bound.is_empty() {
            true => (BLOCK_BYTES.min(wish.max_bytes) / width).clamp(1, BLOCK_ROWS.min(wish.max_rows)),
            false => 1,
        };
        let cells = |column: usize| (column, Cells::new(readings[column].carrier, block_rows, bytes(column)));
        command.bind_columns(bound.iter().copied().map(cells).collect())?;
        let unbound = unbound.into_iter().map(cells).collect();
        Ok(Self { readings: readings.into(), bound, unbound, block_rows, has_ended: false })
    }

    /// `None` at the end.
    pub fn next(&mut self, command: &mut Command, wish: &Wish<'_>) -> Result<Option<Buffer>> {
        let mut columns: Vec<Values> = self.readings.iter().map(|reading| Values::new(reading.carrier)).collect();
        let (mut rows, mut value) = (0, Vec::new());
        let has_room =
            |columns: &[Values]| columns.iter().map(Values::size).sum::<usize>() < wish.max_bytes.min(1 << 28);
        while !self.has_ended && rows + self.block_rows <= wish.max_rows && has_room(&columns) {
            let fetched = command.fetch()?;
            (rows, self.has_ended) = (rows + fetched, fetched == 0);
            for (column, cells) in self.bound.iter().zip(command.bound()) {
                for row in 0..fetched {
                    match cells.get(row) {
                        Cell::Null => columns[*column].push(None),
                        Cell::Whole(bytes) => columns[*column].push(Some(bytes)),
                        Cell::Cut(_) => return Err(too_long(&self.readings[*column])),
                    }
                }
            }
            for (column, piece) in self.unbound.iter_mut().filter(|_| fetched > 0) {
                let has_value = command.read(*column, piece, &mut value)?;
                columns[*column].push(has_value.then_some(&value));
            }
        }
        if rows == 0 {
            return Ok(None);
        }
        let finish = |((values, reading), wanted): ((Values, &Reading), &Option<DataType>)| match wanted {
            Some(wanted) => values.finish_as(&reading.column, *wanted),
            None => Ok(Column::pruned(reading.column.data_type, rows)),
        };
        let columns = columns.into_iter().zip(&self.readings).zip(wish.types).map(finish);
        Ok(Some(Buffer::new(rows, columns.collect::<Result<_>>()?)))
    }
}

fn too_long(Reading { column, .. }: &Reading) -> Error {
    Error::new(
        sql::FAILED,
        format!("the ODBC driver calls the column {}, but has a longer value in it", column.declared),
    )
    .column(&column.name)
    .help("cast the column to a long type in the query")
}
