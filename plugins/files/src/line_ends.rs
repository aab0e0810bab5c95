//! Changing line ends, as FTP's ASCII mode does.

use penstock_sdk::prelude::*;

#[properties]
#[derive(Clone, Copy)]
pub enum LineEnds {
    Lf,
    Crlf,
}

/// Rewrites LF and CRLF. A CR on its own is left as it is.
pub struct Converter {
    line_end: &'static [u8],
    /// The last piece ended in a CR, which may be half of a CRLF.
    holds_cr: bool,
}

impl Converter {
    pub fn new(to: LineEnds) -> Self {
        let line_end: &[u8] = match to {
            LineEnds::Lf => b"\n",
            LineEnds::Crlf => b"\r\n",
        };
        Self { line_end, holds_cr: false }
    }

    pub fn convert(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut converted = Vec::with_capacity(piece.len() + piece.len() / 8);
        if self.holds_cr && !piece.starts_with(b"\n") {
            converted.push(b'\r');
        }
        self.holds_cr = piece.ends_with(b"\r");
        for line in piece.split_inclusive(|byte| *byte == b'\n') {
            let (text, end) = line.strip_suffix(b"\n").map_or((line, &[][..]), |text| (text, self.line_end));
            converted.extend_from_slice(text.strip_suffix(b"\r").unwrap_or(text));
            converted.extend_from_slice(end);
        }
        converted
    }

    pub fn finish(self) -> &'static [u8] {
        if self.holds_cr { b"\r" } else { b"" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_text_converts_alike_in_pieces_of_any_size() {
        for number in 0..3_usize.pow(7) {
            let text: String = (0..7).map(|digit| ['a', '\r', '\n'][number / 3_usize.pow(digit) % 3]).collect();
            for (to, end) in [(LineEnds::Lf, "\n"), (LineEnds::Crlf, "\r\n")] {
                for size in [1, 2, 3, 7] {
                    let mut converter = Converter::new(to);
                    let mut result: Vec<u8> =
                        text.as_bytes().chunks(size).flat_map(|piece| converter.convert(piece)).collect();
                    result.extend(converter.finish());
                    assert_eq!(result, text.replace("\r\n", "\n").replace('\n', end).as_bytes(), "{text:?}");
                }
            }
        }
    }
}
