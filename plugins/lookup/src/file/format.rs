//! The bytes of a cache file. Numbers are little-endian.
//!
//! After the magic and a 32-bit version come blocks, each a 64-bit length, a CRC-32 and that many bytes:
//!
//! - the columns, as a JSON list of name and type;
//! - for each chunk its number of rows, and then three blocks for each column: Arrow's validity, offsets and values;
//! - a number of rows that is 0, and last the number of rows in the file.

use penstock_sdk::columns::Parts;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json;

const MAGIC: &[u8] = b"Penstock lookup cache\n";
const VERSION: u32 = 1;
const BLOCK_HEAD: u64 = 12;

fn block(file: &mut Vec<u8>, bytes: &[u8]) {
    file.extend((bytes.len() as u64).to_le_bytes());
    file.extend(crc32fast::hash(bytes).to_le_bytes());
    file.extend_from_slice(bytes);
}

pub fn start(fields: &[Field]) -> Vec<u8> {
    let mut file = [MAGIC, &VERSION.to_le_bytes()].concat();
    let columns: Vec<_> = fields.iter().map(|field| [field.name.clone(), field.data_type.to_string()]).collect();
    block(&mut file, serde_json::json!(columns).to_string().as_bytes());
    file
}

/// It must have rows.
pub fn chunk(buffer: &Buffer) -> Vec<u8> {
    let mut file = Vec::with_capacity(buffer.size());
    block(&mut file, &(buffer.rows() as u64).to_le_bytes());
    for Parts { validity, offsets, values } in buffer.columns().iter().map(Column::to_parts) {
        [validity, offsets, values].iter().for_each(|part| block(&mut file, part));
    }
    file
}

pub fn end(rows: u64) -> Vec<u8> {
    let mut file = Vec::new();
    [0, rows].iter().for_each(|number| block(&mut file, &number.to_le_bytes()));
    file
}

type ReadAt = Box<dyn Fn(u64, usize) -> Result<Bytes>>;

pub struct Reader {
    pub fields: Vec<Field>,
    path: String,
    read_at: ReadAt,
    size: u64,
    position: u64,
}

impl Reader {
    pub fn open(host: &Host, path: &str) -> Result<Self> {
        let file = host.open_file(path)?;
        let size =
            file.size().ok_or_else(|| unreadable(path, "is a stream, and a cache file is read more than once"))?;
        Self::new(path, size, Box::new(move |offset, length| file.read_at(offset, length)))
    }

    pub(super) fn new(path: &str, size: u64, read_at: ReadAt) -> Result<Self> {
        if read_at(0, MAGIC.len())? != MAGIC {
            return Err(unreadable(path, "is not a lookup's cache file"));
        }
        let mut reader = Self { fields: Vec::new(), path: path.into(), read_at, size, position: MAGIC.len() as u64 };
        let version = little_endian(&reader.bytes(4)?);
        if version != u64::from(VERSION) {
            return Err(unreadable(
                path,
                &format!("is a cache file of version {version}, and this Penstock reads {VERSION}"),
            ));
        }
        let columns: Vec<(String, String)> = serde_json::from_slice(&reader.block()?).map_err(|_| reader.damaged())?;
        let field = |(name, data_type): (String, String)| data_type.parse().map(|parsed| Field::new(name, parsed));
        reader.fields = columns.into_iter().map(field).collect::<Result<_, _>>().map_err(|_| reader.damaged())?;
        Ok(reader)
    }

    /// Gives each chunk's `wanted` columns, and skips the others.
    pub fn read(mut self, wanted: &[Field], mut take: impl FnMut(Buffer) -> Result<()>) -> Result<()> {
        let positions: Option<Vec<usize>> =
            wanted.iter().map(|field| self.fields.iter().position(|it| it == field)).collect();
        let positions = positions.ok_or_else(|| unreadable(&self.path, "got other columns as the flow started"))?;
        let (width, mut total) = (self.fields.len(), 0);
        while let rows @ 1.. = self.number()? {
            let rows = u32::try_from(rows).map_err(|_| self.damaged())? as usize;
            let column = |at: usize| self.column(at, rows, positions.contains(&at));
            let columns = (0..width).map(column).collect::<Result<Vec<_>>>()?;
            take(Buffer::new(rows, positions.iter().map(|at| columns[*at].clone()).collect()))?;
            total += rows as u64;
        }
        if self.number()? == total && self.position == self.size { Ok(()) } else { Err(self.damaged()) }
    }

    fn column(&mut self, at: usize, rows: usize, is_wanted: bool) -> Result<Column> {
        let data_type = self.fields[at].data_type;
        if !is_wanted {
            for _ in 0..3 {
                let (length, _) = self.head()?;
                self.advance(length)?;
            }
            return Ok(Column::pruned(data_type, rows));
        }
        let parts = Parts { validity: self.block()?, offsets: self.block()?, values: self.block()? };
        let column = Column::from_parts(data_type, rows, parts);
        column.and_then(|column| column.check_values().map(|()| column)).map_err(|_| self.damaged())
    }

    fn number(&mut self) -> Result<u64> {
        let bytes = self.block()?;
        if bytes.len() == 8 { Ok(little_endian(&bytes)) } else { Err(self.damaged()) }
    }

    fn head(&mut self) -> Result<(u64, u32)> {
        let head = self.bytes(BLOCK_HEAD)?;
        Ok((little_endian(&head[..8]), little_endian(&head[8..]) as u32))
    }

    fn block(&mut self) -> Result<Bytes> {
        let (length, checksum) = self.head()?;
        let bytes = self.bytes(length)?;
        if crc32fast::hash(&bytes) == checksum { Ok(bytes) } else { Err(self.damaged()) }
    }

    fn bytes(&mut self, length: u64) -> Result<Bytes> {
        let start = self.advance(length)?;
        let bytes = (self.read_at)(start, length as usize)?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(self.cut_short()) }
    }

    /// Gives the position before.
    fn advance(&mut self, length: u64) -> Result<u64> {
        let end = self.position.checked_add(length).filter(|end| *end <= self.size).ok_or_else(|| self.cut_short())?;
        Ok(std::mem::replace(&mut self.position, end))
    }

    fn cut_short(&self) -> Error {
        unreadable(&self.path, &format!("is cut short: it ends after {} bytes", self.size))
    }

    fn damaged(&self) -> Error {
        unreadable(&self.path, &format!("is damaged before byte {}", self.position))
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn unreadable(path: &str, why: &str) -> Error {
    Error::new("lookup.cache_file", format!("{path} {why}")).help("write it again with `lookup-cache`")
}
