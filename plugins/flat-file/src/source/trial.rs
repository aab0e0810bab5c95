//! Reads a text in memory just as a run would, so that a guess rests on what the source really sees.

use std::io::Cursor;

use penstock_sdk::prelude::*;

use super::in_order::InOrder;
use super::properties::Properties;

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
        let Some(mut file) = InOrder::open(&settings.path, reader, &settings, (1 << 16, 4 << 20))? else {
            return Ok(trial);
        };
        while let Some(parsed) = file.next_rows()? {
            for (row, error, _) in parsed.errors.into_iter().filter(|(.., raw)| raw.is_some()) {
                trial.rejected += 1;
                trial.first_rejected.get_or_insert((parsed.lines[row], error));
            }
            trial.buffers.push(parsed.buffer);
        }
        Ok(Self { warnings: file.take_warnings(), ..trial })
    }
}
