//! The codes `H` and `A` of Perl's `unpack`.

use std::ops::Range;

use penstock_sdk::columns::text::{ColumnParser, Span, TextFormat};
use penstock_sdk::prelude::*;

/// One field of a template. A count of `None` is `*`: all that is left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    /// So many hexadecimal digits, high half first. An odd count uses up its last byte.
    Hex(Option<usize>),
    /// So many bytes of text, without the white space and NULs at their end.
    Text(Option<usize>),
}

impl Code {
    pub fn parse(text: &str) -> Result<Self> {
        let count = |count: &str| match count {
            "" => Some(Some(1)),
            "*" => Some(None),
            _ if count.bytes().all(|byte| byte.is_ascii_digit()) => count.parse::<u32>().ok().map(|n| Some(n as usize)),
            _ => None,
        };
        let code = match text.trim().split_at_checked(1) {
            Some(("H", rest)) => count(rest).map(Self::Hex),
            Some(("A", rest)) => count(rest).map(Self::Text),
            _ => None,
        };
        code.ok_or_else(|| {
            Error::new("pos.template", format!("`{text}` is not a field of a template"))
                .help("write H for digits or A for text, then a count or `*`, as in H10")
        })
    }
}

/// Some bytes of a log, and the text of their fields.
///
/// All the bytes are first spelled in digits, so an `H` field is just a span of that text, and a column is copied out
/// in one loop. That is much faster than a short loop for each field, above all in the sandbox.
pub struct Unpacker<'a> {
    bytes: &'a [u8],
    /// Two digits for each byte, and after them the `A` fields.
    text: Vec<u8>,
}

impl<'a> Unpacker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let digit = |half: u8| half + if half < 10 { b'0' } else { b'a' - 10 };
        let pairs: Vec<_> = bytes.iter().map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect();
        Self { bytes, text: pairs.into_flattened() }
    }

    /// Takes a field from the start of `rest`, as far as it is there. With it comes whether that is some of a
    /// number's digits but not all.
    #[inline]
    pub fn take(&mut self, code: Code, rest: &mut Range<usize>) -> (Span, bool) {
        let (start, left) = (rest.start, rest.end - rest.start);
        match code {
            Code::Hex(count) => {
                let digits = count.unwrap_or(usize::MAX).min(left * 2);
                rest.start += digits.div_ceil(2);
                (span(start * 2, start * 2 + digits), digits > 0 && count.is_some_and(|count| count > digits))
            }
            Code::Text(count) => {
                rest.start += count.unwrap_or(usize::MAX).min(left);
                (self.add_text(&self.bytes[start..rest.start]), false)
            }
        }
    }

    fn add_text(&mut self, bytes: &[u8]) -> Span {
        let last = bytes.iter().rposition(|byte| !matches!(byte, 0 | b'\t'..=b'\r' | b' '));
        let (bytes, start) = (&bytes[..last.map_or(0, |last| last + 1)], self.text.len());
        if bytes.is_ascii() {
            self.text.extend_from_slice(bytes);
        } else {
            // As in Perl, each byte is the character of that number, which is Latin-1.
            bytes.iter().for_each(|byte| self.text.extend(char::from(*byte).encode_utf8(&mut [0; 2]).bytes()));
        }
        span(start, self.text.len())
    }

    pub fn column(&self, fields: &[Span]) -> Column {
        let mut column = ColumnParser::new(DataType::STRING, &TextFormat::default());
        // Any text fits a string, so there are no misfits.
        column.extend(&self.text, fields, &mut Vec::new());
        column.finish()
    }
}

fn span(start: usize, end: usize) -> Span {
    Span { start: start as u32, end: end as u32 }
}
