//! Reading a reject file's records in place of the rows that they came from.

use std::collections::HashMap;

use penstock_sdk::prelude::*;
use penstock_sdk::{Range, split_path};

use super::cut::Cutter;
use super::in_order::InOrder;
use super::properties::{Properties, Settings};

pub struct Replay {
    /// Buffers of the original's name, the line and the record, backwards.
    rejects: Vec<Buffer>,
    next_row: usize,
    /// What a worker must know of each original.
    contexts: HashMap<String, Bytes>,
}

impl Replay {
    pub fn open(path: &str, host: &Host, buffer_size: (usize, usize)) -> Result<Self> {
        let mut properties = Properties::default();
        for (name, data_type) in
            [("error_file", DataType::STRING), ("error_line", DataType::UInt64), ("error_raw", DataType::STRING)]
        {
            properties.declare(name, data_type);
        }
        let settings = properties.check().map_err(|mut problems| problems.swap_remove(0))?;
        let (mut reader, mut rejects) =
            (InOrder::open(path, Box::new(host.open_file(path)?), &settings, buffer_size)?, Vec::new());
        while let Some(rows) = reader.as_mut().map(InOrder::next_rows).transpose()?.flatten() {
            if let Some((row, error, _)) = rows.errors.into_iter().next() {
                return Err(error.line(rows.lines[row]));
            }
            rejects.extend(Some(rows.buffer).filter(|rows| rows.rows() > 0));
        }
        rejects.reverse();
        Ok(Self { rejects, next_row: 0, contexts: HashMap::new() })
    }

    /// One record, under its first file and line, so that it can be replayed again if it is still wrong.
    pub fn next_range(&mut self, settings: &Settings, host: &Host) -> Result<Option<Range>> {
        let Some(rows) = self.rejects.last().cloned() else { return Ok(None) };
        let text = |column: usize| {
            if rows.columns()[column].is_null(self.next_row) {
                ""
            } else {
                rows.columns()[column].texts().get(self.next_row)
            }
        };
        let (original, record) = (text(0), text(2));
        if !self.contexts.contains_key(original) {
            self.contexts.insert(original.into(), context_of(original, settings, host)?);
        }
        let mut range =
            Range::new(0, record.len() as u64 + 1, [&self.contexts[original], record.as_bytes(), b"\n"].concat());
        (range.exact, range.first_line) = (true, Some(rows.columns()[1].values::<u64>()[self.next_row].max(1)));
        self.next_row = (self.next_row + 1) % rows.rows();
        if self.next_row == 0 {
            self.rejects.pop();
        }
        Ok(Some(range))
    }
}

/// The original's header says which field is which. It may have moved to another folder since.
fn context_of(original: &str, settings: &Settings, host: &Host) -> Result<Bytes> {
    let mut inputs = Vec::new();
    for path in settings.find_paths(host)? {
        inputs.extend(settings.inputs_in(&path, host)?);
    }
    let by_name = || inputs.iter().find(|input| split_path(&input.name).1 == split_path(original).1);
    let missing = || {
        Error::new("file.not_found", format!("the rejects are from `{original}`, which `path` does not match"))
            .property(["path"])
            .help("point `path` at that file, since its header says which field is which")
    };
    let input = inputs.iter().find(|input| input.name == original).or_else(by_name).ok_or_else(missing)?;
    let cutter = Cutter::open(&input.name, input.open(host)?.0, None, settings, (1, 1))
        .map_err(|error| error.file(&input.name))?;
    cutter.ok_or_else(missing)?.shape.to_context()
}
