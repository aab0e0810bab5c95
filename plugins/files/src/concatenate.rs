//! Joining text files into one.

use std::io::{BufRead, BufWriter, Read, Write};

use penstock_sdk::prelude::*;

use crate::selection::Picked;
use crate::stream::{PIECE_BYTES, each_piece, open_text};
use crate::target::IfExists;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const DOS_END_OF_FILE: u8 = 0x1A;
/// How much of a header is compared.
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Returns the number of files joined.
pub fn concatenate(host: &Host, files: &[Picked], to: &str, if_exists: IfExists, header_lines: u32) -> Result<usize> {
    let Some(output) = if_exists.create(host, to)? else { return Ok(0) };
    let mut joiner = Joiner::new(BufWriter::with_capacity(PIECE_BYTES, output), header_lines);
    for (done, file) in files.iter().enumerate() {
        host.progress(&file.path, done as u64, Some(files.len() as u64));
        let mut input = open_text(host, &file.path)?;
        let length = match input.get_ref().size() {
            Some(size @ 1..) if input.get_ref().read_at(size - 1, 1)?[..] == [DOS_END_OF_FILE] => size - 1,
            _ => u64::MAX,
        };
        if joiner.add(&mut input.by_ref().take(length), || host.go_on())? == Header::Differs {
            host.warn(format!("the header of {} differs from the first file's, and was left out", file.path));
        }
    }
    joiner.output.flush()?;
    Ok(files.len())
}

#[derive(Debug, PartialEq, Eq)]
enum Header {
    Agrees,
    Differs,
}

struct Joiner<W> {
    output: W,
    header_lines: u32,
    /// That of the first file that had any text, without its line ends.
    header: Option<Vec<u8>>,
    last_byte: Option<u8>,
    /// The kind last written, for a file whose last line has none.
    line_end: &'static [u8],
}

impl<W: Write> Joiner<W> {
    fn new(output: W, header_lines: u32) -> Self {
        Self { output, header_lines, header: None, last_byte: None, line_end: b"\n" }
    }

    fn add(&mut self, input: &mut impl BufRead, go_on: impl Fn() -> Result<()>) -> Result<Header> {
        let is_first = self.header.is_none();
        let marked = input.fill_buf()?.starts_with(BYTE_ORDER_MARK);
        input.consume(if marked { BYTE_ORDER_MARK.len() } else { 0 });
        if input.fill_buf()?.is_empty() {
            return Ok(Header::Agrees);
        }
        if marked && is_first {
            self.write(BYTE_ORDER_MARK)?;
        }
        let mut header = HeaderReader { lines_left: self.header_lines, ..HeaderReader::default() };
        let mut started = false;
        each_piece(input, |piece| {
            go_on()?;
            let body = header.read(piece);
            let kept = if is_first { piece } else { body };
            if kept.is_empty() {
                return Ok(());
            }
            if !is_first && !started && !matches!(self.last_byte, Some(b'\n' | b'\r')) {
                self.write(self.line_end)?;
            }
            started = true;
            self.write(kept)
        })?;
        let first = self.header.get_or_insert_with(|| header.text.clone());
        Ok(if *first == header.text { Header::Agrees } else { Header::Differs })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(end) = bytes.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) {
            self.line_end = match (bytes[..end].last().copied().or(self.last_byte), bytes[end]) {
                (Some(b'\r'), b'\n') => b"\r\n",
                (_, b'\n') => b"\n",
                _ => b"\r",
            };
        }
        self.last_byte = bytes.last().copied();
        Ok(self.output.write_all(bytes)?)
    }
}

/// Takes the first lines off a file, whether they end in LF, CRLF or CR.
#[derive(Default)]
struct HeaderReader {
    lines_left: u32,
    after_cr: bool,
    text: Vec<u8>,
}

impl HeaderReader {
    /// The part of the piece that follows the header.
    fn read<'a>(&mut self, piece: &'a [u8]) -> &'a [u8] {
        for (position, &byte) in piece.iter().enumerate() {
            match (std::mem::take(&mut self.after_cr), byte) {
                (true, b'\n') => {}
                _ if self.lines_left == 0 => return &piece[position..],
                (_, b'\n' | b'\r') => (self.lines_left, self.after_cr) = (self.lines_left - 1, byte == b'\r'),
                _ if self.text.len() < MAX_HEADER_BYTES => self.text.push(byte),
                _ => {}
            }
        }
        &[]
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn every_row_stays_a_line_however_its_file_was_saved() {
        let mut saved = Vec::new();
        for end in ["\n", "\r\n", "\r"] {
            for lines in [&["id"][..], &["id", "1"], &["id", "22", "333"]] {
                for (mark, last) in [("", ""), ("", end), ("\u{FEFF}", end)] {
                    saved.push((format!("{mark}{}{last}", lines.join(end)), &lines[1..]));
                }
            }
        }
        for (first, first_rows) in &saved {
            for (second, second_rows) in &saved {
                for size in [3, 4, 5, 64] {
                    let mut joiner = Joiner::new(Vec::new(), 1);
                    for text in ["", first, "\u{FEFF}", second, "id\nlast"] {
                        let header = joiner.add(&mut BufReader::with_capacity(size, text.as_bytes()), || Ok(()));
                        assert_eq!(header.unwrap(), Header::Agrees);
                    }
                    let joined = String::from_utf8(joiner.output).unwrap().replace("\r\n", "\n");
                    let lines: Vec<_> =
                        joined.strip_prefix('\u{FEFF}').unwrap_or(&joined).split(['\n', '\r']).collect();
                    assert_eq!(
                        lines,
                        [&["id"][..], first_rows, second_rows, &["last"]].concat(),
                        "{first:?} {second:?}"
                    );
                }
            }
        }
    }
}
