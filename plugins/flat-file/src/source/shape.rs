//! What a worker must know of a file, as it travels in a range's context.

use penstock_sdk::prelude::*;
use serde::{Deserialize, Serialize};

use super::properties::Settings;
use crate::read::header::Header;
use crate::read::split::Dialect;

#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub file: String,
    pub encoding: String,
    pub dialect: Dialect,
    /// The header's names; empty without one.
    pub names: Vec<String>,
    /// The field of each declared column.
    pub positions: Vec<usize>,
    /// How many fields of a row may hold a value. Any others must be empty.
    pub values: u32,
    pub fewest_fields: u32,
    pub most_fields: u32,
    /// The field that takes in those beyond `most_fields`.
    pub joined: Option<usize>,
    /// Its first row ends in CRLF, so a short one that ends otherwise is a row that a value has broken.
    pub has_crlf: bool,
    /// Where the file's rows end. `None` when each range carries its text.
    pub data_end: Option<u64>,
}

impl Shape {
    pub fn new(file: &str, encoding: &str, header: Header, settings: &Settings) -> Self {
        let Header { dialect, names, positions, trailing_delimiter, .. } = header;
        let fields = names.len().max(positions.len()) as u32;
        let joined = settings.join_extra_fields.map(|column| positions[column]);
        // The last column then has any final delimiter.
        let trailing_delimiter = trailing_delimiter && joined != Some(fields as usize - 1);
        let (values, fewest_fields, most_fields) = if settings.allow_trailing_delimiter {
            let unnamed = names.last().is_some_and(String::is_empty) && !positions.contains(&(names.len() - 1));
            let values = fields - u32::from(unnamed);
            (values, values, values + 1)
        } else {
            (fields, fields + u32::from(trailing_delimiter), fields + u32::from(trailing_delimiter))
        };
        let (file, encoding) = (file.into(), encoding.into());
        let (has_crlf, data_end) = (false, None);
        Self {
            file,
            encoding,
            dialect,
            names,
            positions,
            values,
            fewest_fields,
            most_fields,
            joined,
            has_crlf,
            data_end,
        }
    }

    /// One line of JSON, which a range's text may follow.
    pub fn to_context(&self) -> Result<Bytes> {
        let mut context = serde_json::to_vec(self)?;
        context.push(b'\n');
        Ok(context.into())
    }

    /// The shape and the text in a context.
    pub fn from_context(context: &[u8]) -> Result<(Self, &[u8])> {
        let (json, text) = context.split_at(memchr::memchr(b'\n', context).map_or(0, |end| end + 1));
        Ok((serde_json::from_slice(json)?, text))
    }
}
