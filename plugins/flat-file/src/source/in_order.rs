//! Reads one input from its start to its end on the caller's thread, for what is no part of a flow.

use std::io::Read;

use penstock_sdk::Range;
use penstock_sdk::prelude::*;

use super::cut::Cutter;
use super::properties::Settings;
use super::range::read_carried;
use super::rows::{Parsed, RowReader, Scratch};
use super::shape::Shape;
use crate::read::split::Block;

pub struct InOrder<'a> {
    settings: &'a Settings,
    cutter: Cutter,
    scratch: Scratch,
    /// The line that the next range starts on.
    line: u64,
    /// The last range that was read, and the line that it starts on.
    last: Option<(Range, u64)>,
}

impl<'a> InOrder<'a> {
    /// Reads the header. `None` for an empty file that is allowed.
    pub fn open(
        name: &str,
        reader: Box<dyn Read + Send>,
        settings: &'a Settings,
        buffer_size: (usize, usize),
    ) -> Result<Option<Self>> {
        let cutter = Cutter::open(name, reader, None, settings, buffer_size)?;
        Ok(cutter.map(|cutter| Self { settings, cutter, scratch: Scratch::default(), line: 0, last: None }))
    }

    /// About a buffer of rows, with their lines counted from the top of the file.
    pub fn next_rows(&mut self) -> Result<Option<Parsed>> {
        let Some(range) = self.cutter.next_range(self.settings)? else { return Ok(None) };
        let first_line = range.first_line.unwrap_or(self.line);
        let ((shape, text), wanted) = (Shape::from_context(&range.context)?, vec![true; self.settings.columns.len()]);
        let mut rows = RowReader::new(self.settings, &shape, &wanted, &mut self.scratch).on_line(first_line);
        self.line = read_carried(text, &range, &mut rows)?.lines;
        let parsed = rows.finish();
        self.last = Some((range, first_line));
        Ok(Some(parsed))
    }

    /// The text of those of the last rows that start on these lines, which ascend.
    pub fn records(&self, lines: impl Iterator<Item = u64>) -> Result<Vec<String>> {
        let Some((range, mut line)) = self.last.clone() else { return Ok(Vec::new()) };
        let (shape, text) = Shape::from_context(&range.context)?;
        let (mut lines, mut block, mut records) = (lines.peekable(), Block::default(), Vec::new());
        while lines.peek().is_some() {
            block.split(text, block.next..text.len(), true, &shape.dialect);
            if block.records.is_empty() {
                break;
            }
            let asked =
                block.records.iter().filter(|record| lines.next_if_eq(&(line + u64::from(record.line))).is_some());
            records.extend(asked.map(|record| String::from_utf8_lossy(&text[record.range()]).into_owned()));
            line += u64::from(block.lines);
        }
        Ok(records)
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.cutter.warnings)
    }
}
