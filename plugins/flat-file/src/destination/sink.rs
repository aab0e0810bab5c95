//! The open file, inside its archive if it has one.

use std::io::Write;

use penstock_sdk::OutputFile;
use penstock_sdk::prelude::*;
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use super::gzip::{self, Checksum};
use super::properties::Settings;
use crate::options::{Compression, Layout};

pub enum Sink {
    Plain(OutputFile),
    /// With the checksum of the content so far.
    Gzip(OutputFile, Checksum),
    Zip(Box<ZipWriter<StreamWriter<OutputFile>>>),
}

impl Sink {
    pub fn new(mut file: OutputFile, settings: &Settings) -> Result<Self> {
        Ok(match settings.compression {
            Compression::None => Self::Plain(file),
            Compression::Gzip => {
                file.write_all(&gzip::HEADER)?;
                Self::Gzip(file, Checksum::default())
            }
            Compression::Zip => {
                // The size is not known beforehand, so the entry must be able to pass 4 GiB.
                let options = SimpleFileOptions::default().large_file(true).compression_level(Some(gzip::LEVEL.into()));
                let mut archive = ZipWriter::new_stream(file);
                archive.start_file(entry_name(settings), options).map_err(std::io::Error::from)?;
                Self::Zip(archive.into())
            }
        })
    }

    pub fn write(&mut self, bytes: Bytes, checksum: Checksum) -> Result<()> {
        match self {
            Self::Plain(file) => file.write_bytes(bytes),
            Self::Gzip(file, content) => {
                *content = content.then(checksum);
                file.write_bytes(bytes)
            }
            Self::Zip(archive) => Ok(archive.write_all(&bytes)?),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Gzip(mut file, content) => file.write_bytes(gzip::trailer(content).into()),
            Self::Zip(archive) => Ok(archive.finish().map(drop).map_err(std::io::Error::from)?),
        }
    }
}

/// `sales.csv` for both `sales.zip` and `sales.csv.zip`.
fn entry_name(settings: &Settings) -> String {
    let name = settings.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let zipped = name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("zip"));
    let extension = if settings.layout == Layout::Delimited { "csv" } else { "txt" };
    // Readers pass over an entry whose name starts with a point.
    match zipped.map_or(name, |(stem, _)| stem).trim_start_matches('.') {
        "" | "-" => format!("data.{extension}"),
        stem if stem.contains('.') => stem.into(),
        stem => format!("{stem}.{extension}"),
    }
}
