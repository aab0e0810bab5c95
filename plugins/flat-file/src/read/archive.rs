//! The texts that a path holds: the file itself, what it unzips to, or a zip archive's entries.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::CrcReader;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use penstock_sdk::{Error, Host, InputFile, Result};
use zip::{CompressionMethod, ZipArchive};

use super::stream::damaged;
use crate::options::Compression;

const BUFFER_BYTES: usize = 64 << 10;

/// One text to read.
pub struct Input {
    /// The path, followed by the entry's name for a zip archive.
    pub name: String,
    path: String,
    packing: Packing,
}

enum Packing {
    Plain,
    Gzip,
    Entry { start: u64, length: u64, deflated: bool, crc: u32 },
}

impl Input {
    /// The texts in the file at `path`, in name order. `entries` is a pattern for those of a zip archive.
    pub fn list(host: &Host, path: &str, compression: Option<Compression>, entries: Option<&str>) -> Result<Vec<Self>> {
        let whole = |packing| Ok(vec![Self { name: path.into(), path: path.into(), packing }]);
        match compression.unwrap_or_else(|| Compression::of(path)) {
            Compression::None => whole(Packing::Plain),
            Compression::Gzip => whole(Packing::Gzip),
            Compression::Zip => zip_entries(host.open_file(path)?, path, entries).map_err(|error| error.file(path)),
        }
    }

    /// The unpacked bytes, and their number if the file can also be read in ranges.
    pub fn open(&self, host: &Host) -> Result<(Box<dyn Read + Send>, Option<u64>)> {
        let mut file = host.open_file(&self.path)?;
        match self.packing {
            Packing::Plain => {
                let size = file.size();
                Ok((Box::new(file), size))
            }
            Packing::Gzip => Ok((Box::new(MultiGzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, file))), None)),
            Packing::Entry { start, length, deflated, crc } => {
                file.seek(SeekFrom::Start(start))?;
                let packed = BufReader::with_capacity(BUFFER_BYTES, file.take(length));
                let bytes: Box<dyn Read + Send> =
                    if deflated { Box::new(DeflateDecoder::new(packed)) } else { Box::new(packed) };
                Ok((Box::new(Checked { bytes: CrcReader::new(bytes), crc }), None))
            }
        }
    }
}

/// An entry's bytes. The zip crate's own reader borrows its archive, so it cannot be kept between calls.
struct Checked {
    bytes: CrcReader<Box<dyn Read + Send>>,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(into)?;
        if read == 0 && !into.is_empty() && self.bytes.crc().sum() != self.crc {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the entry does not match its checksum"));
        }
        Ok(read)
    }
}

fn zip_entries(file: InputFile, path: &str, pattern: Option<&str>) -> Result<Vec<Input>> {
    let unsupported = |message: String, help: &str| Error::new("file.unsupported", message).help(help);
    if file.size().is_none() {
        return Err(unsupported("a zip archive cannot be read from a stream".into(), "save it to a file, or use gzip"));
    }
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut inputs = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let name = entry.name();
        let base = name.rsplit(['/', '\\']).next().unwrap_or_default();
        // macOS adds a hidden companion for each file.
        let hidden = base.starts_with('.') && !pattern.is_some_and(|pattern| pattern.starts_with('.'));
        if entry.is_dir() || hidden || pattern.is_some_and(|pattern| !matches(pattern, name) && !matches(pattern, base))
        {
            continue;
        }
        let deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !deflated && entry.compression() != CompressionMethod::STORE {
            let message = format!("the entry `{name}` is encrypted, or packed by another method than deflate");
            return Err(unsupported(message, "unpack the archive first"));
        }
        let start = entry.data_start().ok_or_else(|| damaged("an entry has no data"))?;
        let packing = Packing::Entry { start, length: entry.compressed_size(), deflated, crc: entry.crc32() };
        inputs.push(Input { name: format!("{path}/{name}"), path: path.into(), packing });
    }
    let (shown, directory) = (archive.len(), archive.central_directory_start());
    if count_entries(archive.into_inner(), directory)? > shown {
        return Err(unsupported("the archive has several entries of one name".into(), "pack it again"));
    }
    inputs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(inputs)
}

/// Of several entries with one name the zip reader shows only the last, which would lose the others' rows.
fn count_entries(mut archive: BufReader<InputFile>, directory: u64) -> std::io::Result<usize> {
    use std::io::{Seek, SeekFrom};
    let (mut entries, mut header) = (0, [0u8; 46]);
    archive.seek(SeekFrom::Start(directory))?;
    while archive.read_exact(&mut header).is_ok() && header.starts_with(b"PK\x01\x02") {
        let variable_parts = header[28..34].as_chunks().0.iter().map(|length| i64::from(u16::from_le_bytes(*length)));
        archive.seek_relative(variable_parts.sum())?;
        entries += 1;
    }
    Ok(entries)
}

/// Whether `name` fits a pattern with `*` and `?`, in any case.
fn matches(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.to_lowercase().chars().collect();
    // For each length, whether that much of the name fits the pattern so far.
    let mut fits = vec![false; name.len() + 1];
    fits[0] = true;
    for token in pattern.to_lowercase().chars() {
        if token == '*' {
            (1..fits.len()).for_each(|length| fits[length] |= fits[length - 1]);
        } else {
            for length in (0..name.len()).rev() {
                fits[length + 1] = fits[length] && (token == '?' || token == name[length]);
            }
            fits[0] = false;
        }
    }
    fits[name.len()]
}
