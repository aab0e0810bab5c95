//! A script's text, and the places of its statements for errors to point at.

use encoding_rs::{Encoding, UTF_8};
use penstock_sdk::prelude::*;

use crate::property::invalid;

const MAX_FILE_BYTES: usize = 64 << 20;

pub struct Text {
    pub sql: String,
    file: Option<String>,
}

impl Text {
    pub fn load(host: &Host, sql: Option<String>, file: Option<&FilePath>, encoding: Option<&str>) -> Result<Self> {
        match (sql, file) {
            (Some(_), None) if encoding.is_some() => Err(invalid("`encoding` is for a `file`").property(["encoding"])),
            (Some(sql), None) => Ok(Self { sql, file: None }),
            (None, Some(path)) => {
                let encoding = encoding.map_or(Ok(UTF_8), named)?;
                let sql = read(host, path, encoding).map_err(|error| error.property(["file"]))?;
                Ok(Self { sql, file: Some(path.to_string()) })
            }
            (Some(_), Some(_)) => Err(invalid("give `sql` or `file`, not both").property(["file"])),
            (None, None) => Err(Error::new("property.missing", "give `sql`, or a script's `file`")),
        }
    }

    /// Points an error at the script.
    pub fn blame(&self, error: Error) -> Error {
        match &self.file {
            Some(path) => error.property(["file"]).file(path),
            None => error.property(["sql"]),
        }
    }

    /// Points an error at a byte of the script.
    pub fn blame_at(&self, offset: usize, error: Error) -> Error {
        let error = self.blame(error);
        match self.file {
            Some(_) => error.offset(0).line(line_of(&self.sql, offset)),
            None => error.offset(offset),
        }
    }
}

fn line_of(text: &str, offset: usize) -> u64 {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u64 + 1
}

fn named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let help = "use a name such as utf-8, utf-16le, windows-1252 or shift_jis";
        invalid(format!("there is no encoding `{label}`")).help(help).property(["encoding"])
    })
}

fn read(host: &Host, path: &str, encoding: &'static Encoding) -> Result<String> {
    let file = host.open_file(path)?;
    let length = file.size().map_or(MAX_FILE_BYTES, |size| size.min(MAX_FILE_BYTES as u64) as usize);
    let bytes = file.read_at(0, length + 1)?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("{path} is over the limit of {} MiB for a script", MAX_FILE_BYTES >> 20);
        return Err(Error::new("sql.limit", message).help("split it, or load its rows with a data flow"));
    }
    let (text, used, is_malformed) = encoding.decode(&bytes);
    // NULs are what UTF-16 without a byte order mark looks like.
    match text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(offset) => Err(Error::new("sql.encoding", format!("the script is not {} text", used.name()))
            .help("set `encoding`, for example to windows-1252 or utf-16le")
            .file(path)
            .line(line_of(&text, offset))),
    }
}
