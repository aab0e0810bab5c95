//! The rows that a viewer shows.

use penstock_host::Moment;
use penstock_host::columns::{Buffer, Field, Value};
use serde::Serialize;

const MOST_ROWS: usize = 1000;
const MOST_LETTERS: usize = 500;

/// Every `stride`th row so far. The stride doubles when there are too many, so they stay evenly spread.
#[derive(Default, Serialize)]
pub struct Sample {
    /// Each one's name and type.
    columns: Vec<(String, String)>,
    rows: Vec<Vec<Option<String>>>,
    /// How many rows it is taken from.
    seen: usize,
    stride: usize,
    /// Why the viewer's condition cannot be used.
    pub problem: Option<String>,
}

impl Sample {
    /// `chosen` are the rows that meet a condition, if there is one.
    pub fn add(&mut self, moment: &Moment, fields: &[Field], buffer: &Buffer, chosen: Option<&[u32]>) {
        let columns: Vec<_> = fields.iter().map(|field| (field.name.clone(), field.data_type.to_string())).collect();
        if columns != self.columns || self.stride == 0 {
            *self = Self { columns, stride: 1, ..Self::default() };
        }
        let (first, end) = (self.seen, self.seen + chosen.map_or(buffer.rows(), <[u32]>::len));
        while end.div_ceil(self.stride) > MOST_ROWS {
            self.stride *= 2;
            self.rows = std::mem::take(&mut self.rows).into_iter().step_by(2).collect();
        }
        let text = |value: Value<'_>| moment.text(value).map(|text| text.chars().take(MOST_LETTERS).collect());
        for number in (first.next_multiple_of(self.stride)..end).step_by(self.stride) {
            let row = chosen.map_or(number - first, |chosen| chosen[number - first] as usize);
            self.rows.push(buffer.columns().iter().map(|column| text(column.value(row))).collect());
        }
        self.seen = end;
    }
}
