//! A zip or gzip file, as a list of entries that are safe to write.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use flate2::bufread::MultiGzDecoder;
use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;
use zip::ZipArchive;
use zip::result::ZipError;

use super::names::{enclosed, folders_above, strip_extension};
use crate::selection::Picked;

const MAX_ENTRIES: usize = 1_000_000;
/// Each entry is a seek, which empties the buffer, so a large one would slow an archive of small files.
const BUFFER_BYTES: usize = 32 << 10;

/// How to read names that a zip file does not mark as UTF-8. Many Unix tools write UTF-8 and no mark.
#[properties]
#[derive(Clone, Copy, Default)]
pub enum NameEncoding {
    #[default]
    #[serde(rename = "utf-8")]
    Utf8,
    Cp437,
}

pub struct Archive {
    pub path: String,
    pub size: u64,
    pub files: Vec<Member>,
    /// Those that it lists, and those that its files are in. Each comes after its parent.
    pub folders: BTreeSet<String>,
    format: Format,
}

#[derive(Clone)]
pub struct Member {
    /// Its path below the target folder.
    pub name: String,
    /// What the archive says that it expands to. A gzip file does not say.
    pub declared_size: Option<u64>,
    index: usize,
}

enum Format {
    Zip(ZipArchive<BufReader<InputFile>>),
    Gzip(BufReader<InputFile>),
}

impl Archive {
    pub fn open(host: &Host, file: &Picked, encoding: NameEncoding) -> Result<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, host.open_file(&file.path)?);
        let (path, size) = (file.path.clone(), input.get_ref().size().unwrap_or(0));
        if input.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            let files = vec![Member { name: gzip_member_name(&file.info.name), declared_size: None, index: 0 }];
            return Ok(Self { path, size, files, folders: BTreeSet::new(), format: Format::Gzip(input) });
        }
        let starts_as_zip = input.fill_buf()?.starts_with(b"PK");
        let mut zip = ZipArchive::new(input).map_err(|error| match error {
            ZipError::InvalidArchive(_) if !starts_as_zip => {
                let what = if size == 0 { "empty" } else { "neither a zip nor a gzip file" };
                Error::new("archive.format", format!("{path} is {what}")).help("check what the sender put there")
            }
            error => zip_error(&path, error),
        })?;
        // With its own directory cut off, the one that is found is that of an archive stored inside it.
        if starts_as_zip && zip.offset() > 0 {
            return Err(damaged(&path, "its list of files is missing"));
        }
        let (files, folders) = list(&path, &mut zip, encoding)?;
        if count_records(host, &path, zip.central_directory_start())? > zip.len() {
            return Err(refused(&path, "two of its entries have the same name"));
        }
        Ok(Self { path, size, files, folders, format: Format::Zip(zip) })
    }

    /// Gives a file's content to `take` through `buffer`, and checks it against its size and checksum.
    pub fn read(
        &mut self,
        member: &Member,
        password: Option<&str>,
        buffer: &mut [u8],
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let what = format!("{} in {}", member.name, self.path);
        let mut is_encrypted = false;
        let mut reader: Box<dyn Read> = match &mut self.format {
            Format::Gzip(input) => {
                input.rewind()?;
                Box::new(MultiGzDecoder::new(input))
            }
            Format::Zip(zip) => {
                let entry = match password {
                    Some(password) => zip.by_index_decrypt(member.index, password.as_bytes()),
                    None => zip.by_index(member.index),
                };
                let entry = entry.map_err(|error| zip_error(&what, error))?;
                is_encrypted = entry.encrypted();
                Box::new(entry)
            }
        };
        // One wrong password in 256 passes the format's check, and shows only in what it deciphers.
        let doubted = |error: Error| match is_encrypted && error.code() == DAMAGED {
            true => {
                Error::new("archive.password", format!("the password does not open {what}, or else that is damaged"))
            }
            false => error,
        };
        let mut size = 0;
        loop {
            let length = reader.read(buffer).map_err(|error| doubted(read_error(&what, error)))?;
            size += length as u64;
            match member.declared_size {
                Some(declared) if size > declared || (length == 0 && size < declared) => {
                    let why = format!("it is not the {declared} bytes long that the archive says");
                    return Err(doubted(damaged(&what, &why)));
                }
                _ if length == 0 => return Ok(()),
                _ => take(&buffer[..length])?,
            }
        }
    }
}

fn list(
    path: &str,
    zip: &mut ZipArchive<BufReader<InputFile>>,
    encoding: NameEncoding,
) -> Result<(Vec<Member>, BTreeSet<String>)> {
    let too_many = || {
        Error::new("archive.limit", format!("{path} has more than {MAX_ENTRIES} files and folders"))
            .help("ask the sender to divide it")
    };
    if zip.len() > MAX_ENTRIES {
        return Err(too_many());
    }
    let (mut files, mut folders) = (Vec::new(), BTreeSet::new());
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(|error| zip_error(path, error))?;
        let written = match encoding {
            NameEncoding::Cp437 => entry.name(),
            NameEncoding::Utf8 => str::from_utf8(entry.name_raw()).map_err(|_| {
                Error::new("archive.format", format!("{path} has a name that is not UTF-8"))
                    .value(entry.name())
                    .help("for an archive made by Windows, set `name_encoding: cp437`")
            })?,
        };
        let refuse = |why| refused(path, &format!("an entry {why}")).value(written);
        let name = enclosed(written).map_err(refuse)?;
        folders.extend(folders_above(&name).map(str::to_owned));
        match (entry.is_dir(), name.is_empty()) {
            _ if entry.is_symlink() => return Err(refuse("is a link")),
            (true, true) => {}
            (true, false) => drop(folders.insert(name)),
            (false, true) => return Err(refuse("has no name")),
            (false, false) => files.push(Member { name, declared_size: Some(entry.size()), index }),
        }
        if files.len() + folders.len() > MAX_ENTRIES {
            return Err(too_many());
        }
    }
    let mut names = HashSet::new();
    if let Some(clash) = files.iter().find(|file| !names.insert(&file.name) || folders.contains(&file.name)) {
        return Err(refused(path, "two of its entries have the same name").value(&clash.name));
    }
    Ok((files, folders))
}

/// The entries in the central directory. Of several with one name, the zip reader shows only the last.
fn count_records(host: &Host, path: &str, start: u64) -> Result<usize> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, host.open_file(path)?);
    input.seek(SeekFrom::Start(start))?;
    let (mut count, mut record) = (0, [0; 46]);
    while input.read_exact(&mut record).is_ok() && record.starts_with(b"PK\x01\x02") {
        // The name, the extra field and the comment follow.
        let lengths = [28, 30, 32].map(|at| i64::from(u16::from_le_bytes([record[at], record[at + 1]])));
        input.seek_relative(lengths.iter().sum())?;
        count += 1;
    }
    Ok(count)
}

/// As `gunzip` does, this ignores the name inside the file.
fn gzip_member_name(archive: &str) -> String {
    match (strip_extension(archive, "gz"), strip_extension(archive, "tgz")) {
        (Some(stem), _) if !matches!(stem, "" | "." | "..") => stem.into(),
        (_, Some(stem)) => format!("{stem}.tar"),
        _ => archive.into(),
    }
}

fn refused(path: &str, why: &str) -> Error {
    Error::new("archive.unsafe", format!("{path} is refused: {why}"))
        .help("ask the sender for an archive of plain files, each with its own relative name")
}

const DAMAGED: &str = "archive.damaged";

fn damaged(what: &str, why: &str) -> Error {
    Error::new(DAMAGED, format!("{what} is damaged or incomplete: {why}"))
        .help("fetch it again; if it may still have been arriving, wait for it with `min_age`")
}

/// The host's own errors come through the decoder too, and are not the archive's fault.
fn read_error(what: &str, error: io::Error) -> Error {
    let error = Error::from(error);
    if error.code() == "component.failed" { damaged(what, &error.to_string()) } else { error }
}

fn zip_error(what: &str, error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => read_error(what, error),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            Error::new("archive.password", format!("{what} is encrypted")).help("give its `password`")
        }
        ZipError::InvalidPassword => Error::new("archive.password", format!("the password does not open {what}")),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::new("archive.format", format!("cannot read {what}: {error}"))
                .help("ask for a zip file that uses Deflate and no AES, or run another program with `execute-process`")
        }
        error => damaged(what, &error.to_string()),
    }
}
