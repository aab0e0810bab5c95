//! One record batch: where each column's buffers are, and parts of them on request.

use std::collections::HashMap;
use std::ops::Range;

use arrow_ipc::{CompressionType, MetadataVersion, RecordBatch};
use arrow_schema::{DataType as ArrowType, UnionMode};
use penstock_sdk::prelude::*;

use super::file::Envelope;
use super::inflate::inflate;
use super::{ReadAt, damaged, read_exactly, unsigned};

pub struct BatchLayout {
    pub rows: u64,
    pub columns: Vec<ColumnLayout>,
    /// Where each buffer is in the file.
    buffers: Vec<Range<u64>>,
    codec: Option<CompressionType>,
    /// The buffers that had to be read whole.
    loaded: HashMap<usize, Bytes>,
}

#[derive(Clone)]
pub struct ColumnLayout {
    pub has_nulls: bool,
    /// Which of the batch's buffers are this column's. The first is its validity.
    pub buffers: Range<usize>,
}

impl BatchLayout {
    pub fn new<'a>(
        input: &dyn ReadAt,
        envelope: &Envelope,
        batch: RecordBatch<'_>,
        types: impl Iterator<Item = &'a ArrowType>,
    ) -> Result<Self> {
        let mismatch = || damaged("a record batch does not agree with the schema");
        let body = envelope.body..envelope.end(input)?;
        let place = |buffer: &arrow_ipc::Buffer| {
            let start = body.start.saturating_add(unsigned(buffer.offset())?);
            let end = start.saturating_add(unsigned(buffer.length())?);
            if end <= body.end { Ok(start..end) } else { Err(damaged("a buffer lies outside its record batch")) }
        };
        let buffers: Vec<_> = batch.buffers().into_iter().flatten().map(place).collect::<Result<_>>()?;
        let nodes: Vec<_> = batch.nodes().into_iter().flatten().collect();
        let mut counter = Counter {
            nodes: 0,
            buffers: 0,
            view_buffers: batch.variadicBufferCounts().into_iter().flatten().collect::<Vec<_>>().into_iter(),
            version: envelope.message()?.version(),
        };
        let mut columns = Vec::new();
        for data_type in types {
            let node = nodes.get(counter.nodes).filter(|node| node.length() == batch.length()).ok_or_else(mismatch)?;
            let first = counter.buffers;
            counter.pass(data_type).ok_or_else(mismatch)?;
            columns.push(ColumnLayout { has_nulls: node.null_count() != 0, buffers: first..counter.buffers });
        }
        let rows = unsigned(batch.length())?;
        if counter.nodes != nodes.len() || counter.buffers != buffers.len() || rows > u32::MAX.into() {
            return Err(mismatch());
        }
        let codec = batch.compression().map(|compression| compression.codec());
        Ok(Self { rows, columns, buffers, codec, loaded: HashMap::new() })
    }

    pub fn is_compressed(&self) -> bool {
        self.codec.is_some()
    }

    /// Bytes that a column takes in the file.
    pub fn stored_size(&self, column: usize) -> u64 {
        self.columns[column].buffers.clone().map(|buffer| self.buffer_size(buffer)).fold(0, u64::saturating_add)
    }

    fn buffer_size(&self, buffer: usize) -> u64 {
        self.buffers[buffer].end - self.buffers[buffer].start
    }

    /// Reads a buffer whole and keeps it, for when its parts are wanted in no order.
    pub fn load(&mut self, input: &dyn ReadAt, buffer: usize) -> Result<&Bytes> {
        if !self.loaded.contains_key(&buffer) {
            let stored = read_exactly(input, self.buffers[buffer].start, self.buffer_size(buffer))?;
            let bytes = match self.codec {
                Some(codec) => inflate(stored, codec)?,
                None => stored,
            };
            self.loaded.insert(buffer, bytes);
        }
        Ok(&self.loaded[&buffer])
    }

    /// Reads just these bytes of a buffer, unless it is compressed.
    pub fn read(&mut self, input: &dyn ReadAt, buffer: usize, part: Range<u64>) -> Result<Bytes> {
        let is_whole = self.is_compressed() || self.loaded.contains_key(&buffer);
        let size = if is_whole { self.load(input, buffer)?.len() as u64 } else { self.buffer_size(buffer) };
        if part.start > part.end || part.end > size {
            return Err(damaged("a value lies outside its buffer"));
        }
        if is_whole {
            return Ok(self.loaded[&buffer].slice(part.start as usize..part.end as usize));
        }
        read_exactly(input, self.buffers[buffer].start + part.start, part.end - part.start)
    }
}

/// Counts the nodes and buffers of columns, which a batch lists depth first without saying whose they are.
struct Counter {
    nodes: usize,
    buffers: usize,
    view_buffers: std::vec::IntoIter<i64>,
    version: MetadataVersion,
}

impl Counter {
    fn pass(&mut self, data_type: &ArrowType) -> Option<()> {
        use ArrowType::*;
        let (buffers, children) = match data_type {
            Null => (0, Vec::new()),
            Utf8 | LargeUtf8 | Binary | LargeBinary => (3, Vec::new()),
            Utf8View | BinaryView => (usize::try_from(self.view_buffers.next()?).ok()?.checked_add(2)?, Vec::new()),
            List(item) | LargeList(item) | Map(item, _) => (2, vec![item]),
            ListView(item) | LargeListView(item) => (3, vec![item]),
            FixedSizeList(item, _) => (1, vec![item]),
            Struct(fields) => (1, fields.iter().collect()),
            RunEndEncoded(ends, values) => (0, vec![ends, values]),
            Union(fields, mode) => (
                1 + usize::from(*mode == UnionMode::Dense) + usize::from(self.version < MetadataVersion::V5),
                fields.iter().map(|(_, field)| field).collect(),
            ),
            _ => (2, Vec::new()),
        };
        self.nodes += 1;
        self.buffers = self.buffers.checked_add(buffers)?;
        children.into_iter().try_for_each(|child| self.pass(child.data_type()))
    }
}
