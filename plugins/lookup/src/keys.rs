//! One key for each row, from one column or several.

use std::borrow::Cow;

use penstock_sdk::columns::{Bitmap, Parts};
use penstock_sdk::prelude::*;

use crate::rule::{Form, Rule};

pub struct Keys<'a> {
    pub values: KeyValues<'a>,
    /// The rows that can match; `None` when all can.
    pub usable: Option<Bitmap>,
}

/// Which of the two it is depends on the rules and types alone, so both sides agree.
pub enum KeyValues<'a> {
    Words(Cow<'a, [u64]>),
    Bytes(Column),
}

impl<'a> Keys<'a> {
    pub fn new(columns: &[(&'a Column, Rule)], match_nulls: bool) -> Result<Self> {
        let (mut usable, mut parts) = (None::<Bitmap>, Vec::new());
        for (column, rule) in columns {
            let (form, possible) = rule.apply(column);
            let own = match (possible, column.validity()) {
                (possible, None) => possible,
                (possible, Some(valid)) if match_nulls => possible.map(|possible| possible.or(&valid.inverted())),
                (possible, Some(valid)) => Some(possible.map_or_else(|| valid.clone(), |possible| possible.and(valid))),
            };
            usable = usable.into_iter().chain(own).reduce(|all, own| all.and(&own));
            parts.push((form, column.validity()));
        }
        let is_alone = parts.len() == 1 && !match_nulls;
        let values = match parts.as_mut_slice() {
            [(Form::Words(words), _)] if is_alone => KeyValues::Words(std::mem::take(words)),
            [(Form::Bytes(bytes), _)] if is_alone => KeyValues::Bytes(bytes.clone()),
            parts => KeyValues::Bytes(joined(parts, columns[0].0.len())?),
        };
        Ok(Self { values, usable })
    }

    /// Bytes that are equal just when keys are.
    pub fn bytes(&self, row: usize) -> Vec<u8> {
        match &self.values {
            KeyValues::Words(words) => words[row].to_le_bytes().into(),
            KeyValues::Bytes(column) => column.binaries().get(row).into(),
        }
    }

    #[inline]
    pub fn is_usable(&self, row: usize) -> bool {
        self.usable.as_ref().is_none_or(|usable| usable.get(row))
    }
}

/// Each part says whether it is NULL and has a known length, so different keys give different bytes.
fn joined(parts: &[(Form<'_>, Option<&Bitmap>)], rows: usize) -> Result<Column> {
    let size = |(form, _): &(Form<'_>, _)| match form {
        Form::Words(_) => 9 * rows,
        Form::Wide(_) => 17 * rows,
        Form::Bytes(column) => rows + column.size(),
    };
    let size = parts.iter().map(size).sum();
    if size > crate::MAX_COLUMN_BYTES {
        return Err(crate::too_large("the keys take more than 2 GiB"));
    }
    let (mut offsets, mut bytes) = (Vec::with_capacity(rows + 1), Vec::with_capacity(size));
    offsets.push(0);
    for row in 0..rows {
        for (form, validity) in parts {
            let is_valid = validity.is_none_or(|valid| valid.get(row));
            bytes.push(u8::from(is_valid));
            match form {
                _ if !is_valid => {}
                Form::Words(words) => bytes.extend_from_slice(&words[row].to_le_bytes()),
                Form::Wide(values) => bytes.extend_from_slice(&values[row].to_le_bytes()),
                Form::Bytes(column) => {
                    let value = column.binaries().get(row);
                    bytes.extend_from_slice(&(value.len() as u32).to_le_bytes());
                    bytes.extend_from_slice(value);
                }
            }
        }
        offsets.push(bytes.len() as i32);
    }
    Column::from_parts(DataType::Binary, rows, Parts::variable(offsets, bytes))
        .map_err(|reason| Error::new("component.failed", reason))
}
