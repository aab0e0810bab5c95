//! The zip archive of an xlsx workbook: its parts, and how they refer to each other.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;
use zip::{CompressionMethod, ZipArchive};

use super::part::Part;
use crate::book::{damaged, too_large};

/// Real sheets unpack to some 5 to 50 times their size, and deflate can reach 1,000.
const MOST_GROWTH: u64 = 250;
/// Up to this size, a part may have grown by any factor.
const HARMLESS_BYTES: u64 = 32 << 20;
/// For the parts that describe the workbook.
pub const MOST_SMALL_PART_BYTES: u64 = 256 << 20;

pub struct Package {
    host: Host,
    path: String,
    size: u64,
    archive: ZipArchive<BufReader<InputFile>>,
    /// By name in lower case.
    entries: HashMap<String, usize>,
}

pub struct Relationship {
    /// The last word of its type, which is the same in strict and transitional files.
    pub kind: String,
    pub part: String,
}

impl Package {
    pub fn open(host: &Host, path: &str, file: InputFile) -> Result<Self> {
        let size = file.size().unwrap_or(0);
        let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let entries = archive.file_names().enumerate().map(|(index, name)| (key(name), index)).collect();
        Ok(Self { host: host.clone(), path: path.into(), size, archive, entries })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&key(name))
    }

    /// Starts to read a part. It has a handle of its own, as the zip crate's reader would borrow the archive.
    pub fn part(&mut self, name: &str, most_bytes: u64) -> Result<Part> {
        let index = *self.entries.get(&key(name)).ok_or_else(|| damaged(format!("it lacks {name}")))?;
        let entry = self.archive.by_index_raw(index).map_err(damaged)?;
        let (packed, size) = (entry.compressed_size().min(self.size), entry.size());
        if size > HARMLESS_BYTES && size / MOST_GROWTH > packed {
            return Err(too_large(format!("{name} unpacks from {packed} to {size} bytes, as a zip bomb does")));
        }
        if size > most_bytes {
            return Err(too_large(format!("{name} unpacks to {size} bytes, and the limit is {most_bytes}")));
        }
        if entry.encrypted() {
            return Err(Error::new("excel.password", "the archive has a password").help("save a copy without one"));
        }
        let mut file = self.host.open_file(&self.path)?;
        file.seek(SeekFrom::Start(entry.data_start().ok_or_else(|| damaged(format!("{name} has no data")))?))?;
        let bytes: Box<dyn Read + Send> = match entry.compression() {
            CompressionMethod::STORE => Box::new(file.take(packed)),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(file.take(packed))),
            _ => return Err(damaged(format!("{name} is packed by another method than deflate"))),
        };
        Ok(Part::new(name, Entry { bytes: CrcReader::new(bytes), left: size, crc: entry.crc32() }))
    }

    /// What a part refers to, by id. The package's own are those of the part with no name.
    pub fn relationships(&mut self, of: &str) -> Result<HashMap<String, Relationship>> {
        let (folder, name) = of.rsplit_once('/').unwrap_or(("", of));
        let (list, mut found) = (resolve(folder, &format!("_rels/{name}.rels")), HashMap::new());
        if !self.has(&list) {
            return Ok(found);
        }
        let mut part = self.part(&list, MOST_SMALL_PART_BYTES)?;
        while part.next_within(0)? {
            if let (Some(id), Some(kind), Some(target)) = (part.get("Id")?, part.get("Type")?, part.get("Target")?) {
                let kind = kind.rsplit('/').next().unwrap_or_default().into();
                found.insert(id, Relationship { kind, part: resolve(folder, &target) });
            }
        }
        Ok(found)
    }
}

fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

fn resolve(folder: &str, target: &str) -> String {
    let mut steps = Vec::new();
    for step in (if target.starts_with('/') { "" } else { folder }).split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// A part's bytes, held to the size and checksum that the archive states.
pub struct Entry {
    bytes: CrcReader<Box<dyn Read + Send>>,
    left: u64,
    crc: u32,
}

impl Read for Entry {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(into)?;
        let too_long = || io::Error::other("it is longer than the archive says");
        self.left = self.left.checked_sub(read as u64).ok_or_else(too_long)?;
        if read == 0 && !into.is_empty() && self.bytes.crc().sum() != self.crc {
            return Err(io::Error::other("it does not match its checksum"));
        }
        Ok(read)
    }
}
