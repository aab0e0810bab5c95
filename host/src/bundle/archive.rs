//! Zip files that hold nothing but plain files, read without trusting what they say of themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use zip::read::{ArchiveOffset, Config};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipArchive, ZipWriter};

const START: &[u8] = b"PK\x03\x04";
/// The last record, when it has no comment. It counts the entries at offset 10.
const END: &[u8] = b"PK\x05\x06";
const END_BYTES: usize = 22;

/// What an archive may come to.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub entries: u16,
    /// Of the file, and also of all its entries once they are unpacked.
    pub bytes: u64,
}

impl Capacity {
    fn check(self, entries: usize, bytes: u64) -> Result<(), String> {
        if entries > self.entries.into() {
            return Err(format!("it has more than {} entries", self.entries));
        }
        if bytes > self.bytes {
            return Err(format!("its content is over the limit of {} MiB", self.bytes >> 20));
        }
        Ok(())
    }
}

/// An error is a reason, to follow "FILE is refused: ".
pub struct Archive {
    zip: ZipArchive<Cursor<Arc<[u8]>>>,
}

impl Archive {
    /// Unpacks nothing yet. Each entry of the result is a file, with its own name that stays inside any folder.
    pub fn new(bytes: Arc<[u8]>, capacity: Capacity) -> Result<Self, String> {
        if !bytes.starts_with(START) {
            return Err("it is not a zip archive".into());
        }
        let end = bytes.last_chunk::<END_BYTES>().filter(|end| end.starts_with(END) && end.ends_with(&[0, 0]));
        let end = end.ok_or("it is cut short, or has something added to its end")?;
        let count = u16::from_le_bytes([end[10], end[11]]).into();
        capacity.check(count, bytes.len() as u64)?;
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let mut zip = ZipArchive::with_config(config, Cursor::new(bytes)).map_err(damaged)?;
        // The library keeps only the last entry of a name, where another program might take the first.
        if zip.len() != count || zip.file_names().collect::<BTreeSet<_>>().len() != count {
            return Err("it has two entries of one name, or miscounts them".into());
        }
        let mut total = 0u64;
        for index in 0..count {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            check_name(entry.name())?;
            if !entry.is_file() {
                return Err(format!("its entry `{}` is a link", entry.name()));
            }
            total = total.saturating_add(entry.size());
        }
        capacity.check(count, total)?;
        Ok(Self { zip })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.zip.file_names()
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    /// It never unpacks more than `most_bytes`, or than the entry has declared.
    pub fn read(&self, name: &str, most_bytes: u64) -> Result<Vec<u8>, String> {
        let mut zip = self.zip.clone();
        let index = zip.index_for_name(name).ok_or_else(|| format!("it has no `{name}`"))?;
        let entry = zip.by_index(index).map_err(damaged)?;
        let (size, mut content) = (entry.size(), Vec::new());
        if size > most_bytes {
            return Err(format!("its `{name}` is over the limit of {}", bytesize::ByteSize(most_bytes)));
        }
        entry.take(size + 1).read_to_end(&mut content).map_err(|error| format!("its `{name}` is damaged ({error})"))?;
        if content.len() as u64 != size {
            return Err(format!("its `{name}` has another size than it declares"));
        }
        Ok(content)
    }

    /// The same entries give the same bytes.
    pub fn write(entries: &BTreeMap<String, Vec<u8>>, capacity: Capacity) -> Result<Vec<u8>, String> {
        entries.keys().try_for_each(|name| check_name(name))?;
        capacity.check(entries.len(), entries.values().map(|content| content.len() as u64).sum())?;
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).system(System::Unix);
        let write = || -> io::Result<Vec<u8>> {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for (name, content) in entries {
                zip.start_file(name, options)?;
                zip.write_all(content)?;
            }
            Ok(zip.finish()?.into_inner())
        };
        let bytes = write().map_err(|error| error.to_string())?;
        capacity.check(entries.len(), bytes.len() as u64).map(|()| bytes)
    }
}

fn damaged(error: zip::result::ZipError) -> String {
    format!("it is damaged ({error})")
}

fn check_name(name: &str) -> Result<(), String> {
    if name.starts_with('/') || name.contains('\\') || name.split('/').any(|part| part == "..") {
        return Err(format!("its entry `{name}` leads out of its folder"));
    }
    if name.contains(char::is_control) || name.split('/').any(|part| ["", "."].contains(&part)) {
        return Err(format!("its entry `{name}` is not the plain name of a file"));
    }
    Ok(())
}
