//! A file's schema, and where its messages are.

use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::{Endianness, Message, MessageHeader, MetadataVersion, root_as_footer, root_as_message};
use arrow_schema::Schema;
use penstock_sdk::prelude::*;

use super::{ReadAt, damaged, read_exactly, unsigned, unsupported};

/// In the schema's metadata. It rises when a release writes what earlier ones would misread.
pub const VERSION_KEY: &str = "penstock.format_version";
pub const VERSION: u32 = 1;

const MAGIC: &[u8] = b"ARROW1";
const CONTINUATION: [u8; 4] = [0xFF; 4];
const MAX_METADATA_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Has a footer that lists the messages.
    File,
    /// Just the messages, as DuckDB writes them.
    Stream,
}

impl Form {
    /// Goes by the first bytes alone.
    pub fn of(input: &dyn ReadAt) -> Result<Option<Self>> {
        let start = input.read_at(0, MAGIC.len())?;
        Ok(if start == MAGIC { Some(Self::File) } else { start.starts_with(&CONTINUATION).then_some(Self::Stream) })
    }
}

pub struct Index {
    pub schema: Schema,
    /// For each field, the dictionary that it uses.
    pub dictionary_ids: Vec<Option<i64>>,
    /// The positions of the messages.
    pub dictionaries: Vec<u64>,
    pub batches: Vec<u64>,
    pub has_footer: bool,
}

impl Index {
    pub fn read(input: &dyn ReadAt) -> Result<Self> {
        let Some(size) = input.size() else {
            return Err(unsupported("a raw file is read out of order, so it cannot come from a pipe")
                .help("save it to a file first"));
        };
        match Form::of(input)? {
            Some(Form::File) => Self::from_footer(input, size),
            Some(Form::Stream) => Self::from_messages(input),
            None => Err(not_arrow(&input.read_at(0, 4)?)),
        }
    }

    fn from_footer(input: &dyn ReadAt, size: u64) -> Result<Self> {
        let tail_size = 4 + MAGIC.len() as u64;
        let cut_short = || damaged("it has no footer, so it was cut short or is still being written");
        let tail_start = size.checked_sub(tail_size).ok_or_else(cut_short)?;
        let tail = read_exactly(input, tail_start, tail_size)?;
        if !tail.ends_with(MAGIC) {
            return Err(cut_short());
        }
        let length = metadata_length(&tail[..4])?;
        let bytes = read_exactly(input, tail_start.checked_sub(length).ok_or_else(cut_short)?, length)?;
        let footer = root_as_footer(&bytes).map_err(damaged)?;
        let mut index = Self::new(footer.schema().ok_or_else(|| damaged("it has no schema"))?)?;
        for (blocks, positions) in
            [(footer.dictionaries(), &mut index.dictionaries), (footer.recordBatches(), &mut index.batches)]
        {
            *positions = blocks.into_iter().flatten().map(|block| unsigned(block.offset())).collect::<Result<_>>()?;
        }
        Ok(Self { has_footer: true, ..index })
    }

    fn from_messages(input: &dyn ReadAt) -> Result<Self> {
        let first = Envelope::read(input, 0)?.ok_or_else(|| damaged("it has no schema"))?;
        let mut index = Self::new(first.message()?.header_as_schema().ok_or_else(|| damaged("it has no schema"))?)?;
        let mut position = first.end(input)?;
        while let Some(envelope) = Envelope::read(input, position)? {
            match envelope.message()?.header_type() {
                MessageHeader::RecordBatch => index.batches.push(position),
                MessageHeader::DictionaryBatch => index.dictionaries.push(position),
                _ => return Err(damaged("a message holds neither rows nor a dictionary")),
            }
            position = envelope.end(input)?;
        }
        if input.size() > Some(position + 8) {
            return Err(damaged("more follows the end of its stream"));
        }
        Ok(index)
    }

    fn new(written: arrow_ipc::Schema<'_>) -> Result<Self> {
        // Before the fields, which a later format may describe in ways that look like damage.
        let mut metadata = written.custom_metadata().into_iter().flatten();
        if let Some(version) = metadata.find(|pair| pair.key() == Some(VERSION_KEY)).and_then(|pair| pair.value())
            && !version.parse().is_ok_and(|version: u32| version <= VERSION)
        {
            let message =
                format!("the file has raw format version {version}, and this Penstock reads up to version {VERSION}");
            return Err(Error::new("raw.version", message).help("read it with a newer Penstock"));
        }
        if written.endianness() != Endianness::Little {
            return Err(
                unsupported("the file is big-endian").help("rewrite it with pyarrow on a little-endian machine")
            );
        }
        let dictionary_ids =
            written.fields().into_iter().flatten().map(|field| Some(field.dictionary()?.id())).collect();
        let schema = try_fb_to_schema(written).map_err(damaged)?;
        Ok(Self { schema, dictionary_ids, dictionaries: Vec::new(), batches: Vec::new(), has_footer: false })
    }
}

/// A message's metadata, and where its body starts.
pub struct Envelope {
    metadata: Bytes,
    pub body: u64,
}

impl Envelope {
    /// `None` at the mark that ends a stream.
    pub fn read(input: &dyn ReadAt, position: u64) -> Result<Option<Self>> {
        let prefix = read_exactly(input, position, 8)?;
        // Writers before Arrow 0.15 put the length first.
        let length_at = if prefix.starts_with(&CONTINUATION) { 4 } else { 0 };
        let (start, length) = (position + length_at as u64 + 4, metadata_length(&prefix[length_at..][..4])?);
        let metadata = read_exactly(input, start, length)?;
        Ok((length > 0).then_some(Self { metadata, body: start + length }))
    }

    pub fn message(&self) -> Result<Message<'_>> {
        let message = root_as_message(&self.metadata).map_err(damaged)?;
        if !matches!(message.version(), MetadataVersion::V4 | MetadataVersion::V5) {
            return Err(unsupported("the file's Arrow metadata is of neither version 4 nor 5"));
        }
        Ok(message)
    }

    pub fn end(&self, input: &dyn ReadAt) -> Result<u64> {
        let end = self.body.checked_add(unsigned(self.message()?.bodyLength())?);
        end.filter(|end| Some(*end) <= input.size()).ok_or_else(|| damaged("it ends in the middle of a record batch"))
    }
}

fn metadata_length(bytes: &[u8]) -> Result<u64> {
    let length = bytes.try_into().map(u32::from_le_bytes).ok().map(u64::from);
    length
        .filter(|length| *length <= MAX_METADATA_BYTES)
        .ok_or_else(|| damaged("its metadata states an impossible size"))
}

fn not_arrow(start: &[u8]) -> Error {
    let (what, help) = match start {
        [] => ("empty", "write it again; even a raw file without rows holds its columns"),
        b"PAR1" => ("a Parquet file", "read it with `parquet-source`"),
        b"FEA1" => ("a Feather file of version 1", "write it as Feather version 2, which is Arrow IPC"),
        _ => (
            "not an Arrow IPC file",
            "`penstock guess` finds the source for a file; the raw files of SSIS cannot be read",
        ),
    };
    Error::new("raw.format", format!("the file is {what}")).help(help)
}
