//! Reads a text in memory just as a run would, so that a guess rests on what the source really sees.

use std::io::Cursor;

use penstock_sdk::prelude::*;

use super::cut::Cutter;
use super::properties::Properties;
use super::range::read_carried;
use super::rows::{RowReader, Scratch};
use super::shape::Shape;

#[derive(Default)]
pub struct Trial {
    /// A rejected row is all NULL here, or NULL in the columns at fault.
    pub buffers: Vec<Buffer>,
    pub warnings: Vec<String>,
    pub rejected: usize,
    /// With its line.
    pub first_rejected: Option<(u64, Error)>,
}

impl Trial {
    pub fn read(properties: &serde_json::Value, text: &Bytes) -> Result<Self> {
        let properties: Properties = serde_json::from_value(properties.clone())?;
        let settings = properties.check().map_err(|mut problems| problems.swap_remove(0))?;
        let reader = Box::new(Cursor::new(text.clone()));
        let mut trial = Self::default();
        let Some(mut cutter) = Cutter::open(&settings.path, reader, None, &settings, (1 << 16, 4 << 20))? else {
            return Ok(trial);
        };
        let (wanted, mut scratch, mut line) = (vec![true; settings.columns.len()], Scratch::default(), 0);
        while let Some(range) = cutter.next_range(&settings)? {
            line = range.first_line.unwrap_or(line);
            let (shape, text) = Shape::from_context(&range.context)?;
            let mut rows = RowReader::new(&settings, &shape, &wanted, &mut scratch);
            let extent = read_carried(text, &range, &mut rows)?;
            let parsed = rows.finish();
            for (row, error, _) in parsed.errors.into_iter().filter(|(.., raw)| raw.is_some()) {
                trial.rejected += 1;
                trial.first_rejected.get_or_insert((line + parsed.lines[row], error));
            }
            trial.buffers.push(parsed.buffer);
            line += extent.lines;
        }
        Ok(Self { warnings: cutter.warnings, ..trial })
    }
}
