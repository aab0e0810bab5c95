//! Cuts one input into ranges.

use std::io::Read;

use penstock_sdk::Range;
use penstock_sdk::prelude::*;

use super::ReadAt;
use super::properties::Settings;
use super::shape::Shape;
use super::share::{Share, Stretch};
use crate::encoding::Scheme;
use crate::read::header;
use crate::read::lines::{END_OF_FILE, is_totals, lines, trailer_start};
use crate::read::split::Block;
use crate::read::stream::TextStream;

pub struct Cutter {
    pub shape: Shape,
    context: Bytes,
    /// Read in order only if ranges cannot be read from the file.
    stream: TextStream,
    range_bytes: usize,
    position: u64,
    share: Share,
    /// That of `position`, for the first range and for those that carry their text.
    line: Option<u64>,
    /// What the user should hear of, until it is taken.
    pub warnings: Vec<String>,
    end_seen: bool,
    done: bool,
}

impl Cutter {
    /// Reads the header. `file` is the same bytes and their number, if they can be read in any order.
    /// `None` for an empty file that is allowed.
    pub fn open(
        name: &str,
        reader: Box<dyn Read + Send>,
        file: Option<(&dyn ReadAt, u64)>,
        settings: &Settings,
        (max_rows, max_bytes): (usize, usize),
    ) -> Result<Option<Self>> {
        let mut stream = TextStream::new(reader, &settings.encoding, settings.record_chars)?;
        let Some(header) = header::find(&mut stream, &settings.expected)? else {
            let error = Error::new("file.empty", "the file is empty where its header should be")
                .help("if that is no sign of a failed export, set `allow_empty_files: true`");
            return if settings.allow_empty_files { Ok(None) } else { Err(error) };
        };
        let (line, position, mut warnings) = (Some(header.data_line), stream.offset, Vec::new());
        if let lines @ 1.. = header.title_lines {
            warnings.push(format!("text above the header of {name} was skipped; `skip_rows: {lines}` confirms that"));
        }
        let mut shape = Shape::new(name, &stream.encoding.name, header, settings);
        shape.has_crlf = lines(stream.text(), 0, true).next().is_some_and(|line| line.next - line.text.end == 2);
        let is_wide = matches!(stream.encoding.scheme, Scheme::MultiByte(_));
        let in_order = settings.record_chars.is_some() || is_wide || settings.partition.is_some();
        let share = Share::new(settings.partition, file.map(|(_, size)| size).filter(|_| !is_wide));
        // A small file has been read whole by now, unless ranges are smaller still.
        let whole = stream.is_complete() && stream.text().len() <= max_bytes;
        if let Some((file, size)) = file.filter(|_| !in_order && !whole) {
            let (start, last_rows) = last_rows(file, position..size, &shape, settings)?;
            shape.data_end = Some(start + last_rows.len() as u64);
            warnings.extend(totals_warning(&last_rows, &shape, settings));
        }
        let range_bytes = max_bytes.min(bytes_for_rows(stream.text(), max_rows)).clamp(1, 64 << 20);
        let context = shape.to_context()?;
        Ok(Some(Self {
            shape,
            context,
            stream,
            range_bytes,
            position,
            share,
            line,
            warnings,
            end_seen: false,
            done: false,
        }))
    }

    /// A range carries no text where that is another partition's.
    pub fn next_range(&mut self, settings: &Settings) -> Result<Option<Range>> {
        let (start, first_line) = (self.position, self.line.take());
        let mut range = match self.shape.data_end {
            Some(end) => Range::new(start, end.min(start + self.range_bytes as u64), self.context.clone()),
            None => {
                let (is_own, most) = match self.share.at(start) {
                    Stretch::Own(bytes) => (true, bytes),
                    Stretch::Foreign(bytes) => (false, bytes),
                    Stretch::Past => return Ok(None),
                };
                let (length, lines) = self.whole_records(most.min(self.range_bytes as u64) as usize, settings)?;
                let context = [&self.context[..], &self.stream.text()[..if is_own { length } else { 0 }]].concat();
                if self.stream.is_complete() && !std::mem::replace(&mut self.end_seen, true) {
                    self.warnings.extend(totals_warning(self.stream.text(), &self.shape, settings));
                }
                self.stream.consume(length);
                self.line = first_line.map(|line| line + lines);
                Range::new(start, start + length as u64, context)
            }
        };
        (range.first_line, range.exact, self.position) = (first_line, first_line.is_some(), range.end);
        Ok((range.end > start).then_some(range))
    }

    /// The length of the whole records that start in the stream's first `bytes`, and their line ends; 0 after the last.
    fn whole_records(&mut self, bytes: usize, settings: &Settings) -> Result<(usize, u64)> {
        if self.done {
            return Ok((0, 0));
        }
        let (dialect, limit) = (&self.shape.dialect, settings.expected.max_record_bytes);
        let mut block = Block::default();
        self.stream.fill(bytes)?;
        loop {
            let (text, complete) = (self.stream.text(), self.stream.is_complete());
            let rows =
                &text[..trailer_start(text, settings.trailer_rows.unwrap_or(0), &dialect.delimiter).unwrap_or(0)];
            let (mut length, mut lines) = (0, 0);
            loop {
                block.split(rows, length..bytes, complete, dialect);
                if block.records.is_empty() {
                    break;
                }
                (length, lines) = (block.next, lines + u64::from(block.lines));
            }
            if length > 0 {
                return Ok((length, lines));
            }
            // A record that never ends or is too long goes out as it is: its reader knows its line.
            if complete || rows.len() > limit + 1 {
                self.done = true;
                return Ok((rows.len(), 0));
            }
            if text.len() - rows.len() > limit {
                return Err(trailer_too_long(limit));
            }
            self.stream.grow()?;
        }
    }
}

/// A little less than `rows` lines like those of `text` take, so that a range makes one buffer.
fn bytes_for_rows(text: &[u8], rows: usize) -> usize {
    let (count, length) = lines(text, 0, false).take(1000).fold((0, 0), |(count, _), line| (count + 1, line.next));
    let estimate = (length as u64 * rows as u64 / 16 * 15).checked_div(count).unwrap_or(u64::MAX);
    usize::try_from(estimate).unwrap_or(usize::MAX).max(64 << 10)
}

/// The last bytes of a file's `body` before the trailer and a final 0x1A, and where they start.
fn last_rows(
    file: &dyn ReadAt,
    body: std::ops::Range<u64>,
    shape: &Shape,
    settings: &Settings,
) -> Result<(u64, Bytes)> {
    let limit = settings.expected.max_record_bytes;
    let mut length = 4096;
    loop {
        let start = body.end.saturating_sub(length as u64).max(body.start);
        let tail = file.read_at(start, body.end.saturating_sub(start) as usize)?;
        let text = tail.strip_suffix(&[END_OF_FILE]).unwrap_or(&tail);
        match trailer_start(text, settings.trailer_rows.unwrap_or(0), &shape.dialect.delimiter) {
            Some(trailer) => return Ok((start, tail.slice(..trailer))),
            None if start == body.start => return Ok((start, Bytes::new())),
            None if length > limit => return Err(trailer_too_long(limit)),
            None => length *= 2,
        }
    }
}

/// A row of totals fits its columns' types, so nothing else would notice it.
fn totals_warning(last_rows: &[u8], shape: &Shape, settings: &Settings) -> Option<String> {
    if settings.trailer_rows.is_some() {
        return None;
    }
    is_totals(&last_rows[trailer_start(last_rows, 1, &shape.dialect.delimiter)?..]).then(|| {
        format!(
            "the last row of {} looks like totals; `trailer_rows: 1` skips it, and 0 confirms it as data",
            shape.file
        )
    })
}

fn trailer_too_long(limit: usize) -> Error {
    Error::new("file.record_too_long", format!("the trailer or a record is longer than {limit} bytes"))
        .help("lower `trailer_rows`, or raise `max_record_bytes`")
}
