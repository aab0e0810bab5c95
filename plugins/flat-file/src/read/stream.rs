//! An input decoded in order, with a window on its text.

use std::io::{self, Read};

use penstock_sdk::{Error, Result};

use super::lines::{END_OF_FILE, lines};
use super::record_too_long;
use crate::encoding::{Decoder, Encoding, starts_character};

/// The least that one read asks for.
const READ_BYTES: usize = 64 << 10;

pub struct TextStream {
    reader: Box<dyn Read + Send>,
    /// The one asked for, unless a byte order mark names another.
    pub encoding: Encoding,
    decoder: Decoder,
    raw: Vec<u8>,
    text: Vec<u8>,
    consumed: usize,
    ended: bool,
    /// For records without line ends: their length, and how much of the last one has come.
    wrapping: Option<(usize, usize)>,
    /// The input's bytes before the window, as far as [`Encoding::encoded_len`] knows.
    pub offset: u64,
}

impl TextStream {
    /// With `record_chars`, a line end is put after every so many characters.
    pub fn new(mut reader: Box<dyn Read + Send>, encoding: &Encoding, record_chars: Option<usize>) -> Result<Self> {
        let mut raw = Vec::new();
        read_up_to(&mut reader, READ_BYTES, &mut raw)?;
        let (encoding, mark) = Encoding::for_bom(&raw).unwrap_or_else(|| (encoding.clone(), 0));
        let ended = raw.len() < READ_BYTES;
        raw.drain(..mark);
        let mut stream = Self {
            reader,
            decoder: encoding.decoder(),
            encoding,
            raw,
            text: Vec::new(),
            consumed: 0,
            ended,
            wrapping: record_chars.map(|chars| (chars, 0)),
            offset: mark as u64,
        };
        stream.decode();
        Ok(stream)
    }

    /// The text that has been read and not consumed. Invalid bytes in the input are invalid UTF-8 here.
    pub fn text(&self) -> &[u8] {
        &self.text[self.consumed..]
    }

    /// The window reaches the end of the input.
    pub fn is_complete(&self) -> bool {
        self.ended
    }

    /// Reads until the window holds `length` bytes or is complete.
    pub fn fill(&mut self, length: usize) -> Result<()> {
        while self.text().len() < length && !self.ended {
            self.text.drain(..std::mem::take(&mut self.consumed));
            let wanted = (length - self.text.len()).max(READ_BYTES);
            read_up_to(&mut self.reader, wanted, &mut self.raw)?;
            self.ended = self.raw.len() < wanted;
            self.decode();
        }
        Ok(())
    }

    /// Doubles the window.
    pub fn grow(&mut self) -> Result<()> {
        self.fill(2 * self.text().len() + 1)
    }

    pub fn consume(&mut self, length: usize) {
        self.offset += self.encoding.encoded_len(&self.text()[..length]) as u64;
        self.consumed += length;
    }

    /// Consumes `count` lines, or all that are left.
    pub fn skip_lines(&mut self, count: usize, max_record_bytes: usize) -> Result<()> {
        let mut skipped = 0;
        while skipped < count {
            let line = lines(self.text(), 0, self.ended).next();
            match line {
                Some(line) => {
                    self.consume(line.next);
                    skipped += 1;
                }
                None if self.ended => break,
                None if self.text().len() > max_record_bytes => {
                    return Err(record_too_long(max_record_bytes).line(skipped as u64 + 1));
                }
                None => self.grow()?,
            }
        }
        Ok(())
    }

    fn decode(&mut self) {
        let start = self.text.len();
        self.decoder.decode(&self.raw, self.ended, &mut self.text);
        if let Some((record_chars, seen)) = &mut self.wrapping {
            for byte in self.text.split_off(start) {
                if starts_character(byte) {
                    if seen == record_chars {
                        self.text.push(b'\n');
                        *seen = 0;
                    }
                    *seen += 1;
                }
                self.text.push(byte);
            }
        }
        if self.ended && self.text().ends_with(&[END_OF_FILE]) {
            self.text.pop();
        }
    }
}

/// Replaces `bytes` with the next `length`, or all that are left.
pub fn read_up_to(reader: &mut impl Read, length: usize, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.clear();
    bytes.reserve(length);
    reader.take(length as u64).read_to_end(bytes).map(drop).map_err(|error| match error.kind() {
        // The host's own errors come as `Other`; these are the decompressors'.
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => damaged(error),
        _ => error.into(),
    })
}

pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::new("file.damaged", format!("the archive is cut short or damaged: {reason}"))
        .help("fetch the file again; if it is plain text, set `compression: none`")
}
