//! The text that a guess is made from: unpacked, decoded and cut at a limit.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use penstock_sdk::prelude::*;

use super::notes::{Notes, quoted};
use super::{Given, Properties};
use crate::encoding::Encoding;
use crate::options::Compression;
use crate::read::archive::Input;
use crate::read::header::read_top;
use crate::read::lines::{END_OF_FILE, lines};
use crate::read::stream::{TextStream, read_up_to};
use crate::read::{MAX_RECORD_BYTES, counted};

const MOST_BYTES: usize = 64 << 20;
const MOST_LINES: usize = 2_000_000;
/// Enough to tell text from other files.
const PROBE_BYTES: usize = 8 << 10;

pub struct Sample {
    /// Whole lines of UTF-8, except that what was invalid stays invalid.
    pub text: Bytes,
    /// The file has no more.
    pub complete: bool,
    /// What Excel's first line `sep=;` names.
    pub named_delimiter: Option<String>,
}

impl Sample {
    /// `None` if the file holds no text that could be a table.
    pub fn read(
        path: &str,
        given: &Given,
        host: &Host,
        properties: &mut Properties,
        notes: &mut Notes,
    ) -> Result<Option<Self>> {
        let file = host.open_file(path)?;
        // A stream's first bytes cannot be read twice.
        let compression = match file.size().map(|_| file.read_at(0, 4)).transpose()?.as_deref() {
            Some([0x1F, 0x8B, ..]) => Compression::Gzip,
            Some(b"PK\x03\x04") => Compression::Zip,
            Some(_) => Compression::None,
            None => return Self::decode(file, given, properties, notes),
        };
        if compression != Compression::of(path) {
            properties.insert("compression".into(), format!("{compression:?}").to_lowercase().into());
        }
        let mut inputs = Input::list(host, path, Some(compression), given.get("entries").map(String::as_str))?;
        let is_data =
            |input: &Input| [".csv", ".tsv", ".tab"].iter().any(|end| input.name.to_lowercase().ends_with(end));
        inputs.sort_by_key(|input| !is_data(input));
        let Some(input) = inputs.first() else { return Ok(None) };
        if inputs.len() > 1 && !given.contains_key("entries") {
            let entry = &input.name[path.len() + 1..];
            properties.insert("entries".into(), entry.into());
            notes.add(format!(
                "The archive holds {}, and only {} is read. Widen `entries` to read others like it.",
                counted(inputs.len(), "file"),
                quoted(entry)
            ));
        }
        Self::decode(input.open(host)?.0, given, properties, notes)
    }

    pub fn decode(
        mut reader: impl Read,
        given: &Given,
        properties: &mut Properties,
        notes: &mut Notes,
    ) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        read_up_to(&mut reader, PROBE_BYTES, &mut bytes)?;
        let probe = TextStream::new(Box::new(Cursor::new(bytes.clone())), &Encoding::new(None)?, None)?;
        if !could_be_table(probe.text()) {
            return Ok(None);
        }
        let mut more = Vec::new();
        while bytes.len() <= MOST_BYTES {
            read_up_to(&mut reader, 1 << 20, &mut more)?;
            bytes.extend_from_slice(&more);
            if more.len() < 1 << 20 {
                break;
            }
        }
        let all_read = bytes.len() <= MOST_BYTES;
        bytes.truncate(MOST_BYTES);
        let (encoding, mark) = match (Encoding::for_bom(&bytes), given.get("encoding")) {
            (Some(marked), _) => marked,
            (None, Some(label)) => (Encoding::new(Some(label))?, 0),
            (None, None) => (unmarked_encoding(&bytes, all_read, notes)?, 0),
        };
        if encoding.name != "UTF-8" {
            properties.insert("encoding".into(), encoding.name.to_lowercase().into());
        }
        let mut text = Vec::with_capacity(bytes.len());
        encoding.decoder().decode(&bytes[mark..], all_read, &mut text);
        text.pop_if(|last| all_read && *last == END_OF_FILE);
        let text = Bytes::from(text);
        let mut top = TextStream::new(Box::new(Cursor::new(text.clone())), &Encoding::new(None)?, None)?;
        let (_, named_delimiter) = read_top(&mut top, 0, MAX_RECORD_BYTES)?;
        let (count, end) =
            lines(&text, 0, all_read).take(MOST_LINES).fold((0, 0), |(count, _), line| (count + 1, line.next));
        let complete = all_read && end == text.len();
        if !complete {
            notes.add(format!(
                "Only the first {} were read. Later values may need wider types, and a trailer was not looked for.",
                counted(count, "line")
            ));
        }
        Ok(Some(Self { text: text.slice(..end), complete, named_delimiter }))
    }
}

/// False for binary files, JSON and markup.
fn could_be_table(top: &[u8]) -> bool {
    // The source has its own advice for UTF-16 without a byte order mark.
    let is_narrow = |pair: &[u8]| matches!(pair, [0, b'\t'..=b'~'] | [b'\t'..=b'~', 0]);
    if top.len() >= 16 && top.chunks(2).take(8).all(is_narrow) {
        return true;
    }
    let odd = top.iter().filter(|byte| matches!(byte, 0 | 2..=8 | 0x0E..=0x19 | 0x1C..=0x1D)).count();
    let start: Vec<u8> =
        top.iter().filter(|byte| !byte.is_ascii_whitespace()).take(9).map(u8::to_ascii_lowercase).collect();
    let others = ["<?xml", "<!doctype", "<html", "{\"", "[{", "[[", "%pdf-", "{\\rtf"];
    odd <= top.len().div_ceil(200) && !others.iter().any(|other| start.starts_with(other.as_bytes()))
}

fn unmarked_encoding(bytes: &[u8], complete: bool, notes: &mut Notes) -> Result<Encoding> {
    let invalid = std::str::from_utf8(bytes).err().filter(|error| complete || error.error_len().is_some());
    let Some(at) = invalid.map(|error| error.valid_up_to()) else { return Encoding::new(None) };
    let (above, start) = lines(&bytes[..=at], 0, false).fold((0, 0), |(count, _), line| (count + 1, line.next));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let rest = &bytes[start..bytes.len().min(at + (1 << 20))];
    detector.feed(rest, false);
    let found = detector.guess(None, Utf8Detection::Deny);
    let around = &bytes[start.max(at.saturating_sub(20))..bytes.len().min(at + 40)];
    let around = lines(around, 0, true).next().map_or(around, |line| &around[line.text]);
    notes.add(format!(
        "Line {} is not UTF-8. In {}, which is a guess, it has {}; if that looks wrong, change `encoding`.",
        above + 1,
        found.name(),
        quoted(&*found.decode_without_bom_handling(around).0)
    ));
    Encoding::new(Some(found.name()))
}
