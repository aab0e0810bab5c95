//! The file of a log that has a line for each entry.

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

#[properties]
pub struct Properties {
    /// The log's file, or `-` for standard output.
    pub path: FilePath,
    /// What to do when the file exists: `append` (the default), `replace` or `fail`.
    #[serde(default = "append")]
    pub if_exists: IfExists,
}

fn append() -> IfExists {
    IfExists::Append
}

/// Each write holds whole entries, so runs that append to one file do not split each other's lines.
#[derive(Default)]
pub struct LogFile(Option<OutputFile>);

impl LogFile {
    /// `heading` starts a file that is new or empty.
    pub fn open(host: &Host, path: &str, if_exists: IfExists, heading: &str) -> Result<Self> {
        let file = host.create_file(path, if_exists, Publish::AtOnce)?;
        let start = match file.existing_size() {
            0 => heading,
            size if ends_within_a_line(host, path, size) => "\n",
            _ => "",
        };
        let mut file = Self(Some(file));
        file.write(start.to_owned())?;
        Ok(file)
    }

    pub fn write(&mut self, entries: impl Into<Bytes>) -> Result<()> {
        let file = self.0.as_mut().ok_or_else(|| Error::new("log.closed", "the log's file is not open"))?;
        file.write_bytes(entries.into())
    }
}

/// A full disk leaves such a file. A log that may be written but not read is taken to be whole.
fn ends_within_a_line(host: &Host, path: &str, size: u64) -> bool {
    host.open_file(path).and_then(|file| file.read_at(size - 1, 1)).is_ok_and(|last| *last != *b"\n")
}

pub fn check_path(path: &str) -> Result<()> {
    match path.is_empty() {
        true => Err(Error::new("property.invalid", "the path is empty")
            .property(["path"])
            .help("name a file, or `-` for standard output")),
        false => Ok(()),
    }
}
