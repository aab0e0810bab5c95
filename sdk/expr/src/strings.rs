//! UTF-8 text measured as SSIS measures it: in UTF-16 units, or in the bytes of a code page.

use encoding_rs::{EncoderResult, Encoding};

use crate::kernels::{Outcome, TextOut};

#[inline]
pub fn utf16_len(text: &str) -> usize {
    text.bytes().map(|byte| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0)).sum()
}

/// Splits after at most `units`, and tells whether one more would have been half of a character.
#[inline]
pub fn split_units(text: &str, units: usize) -> (&str, &str, bool) {
    let end = units.min(text.len());
    if end == text.len() || text.as_bytes()[..end].is_ascii() {
        return (&text[..end], &text[end..], false);
    }
    let mut left = units;
    for (at, letter) in text.char_indices() {
        if letter.len_utf16() > left {
            return (&text[..at], &text[at..], left == 1);
        }
        left -= letter.len_utf16();
    }
    (text, "", false)
}

/// Writes `count` units after the first `skip`. Half of a character becomes U+FFFD.
#[inline]
pub fn put_units(text: &str, skip: usize, mut count: usize, out: &mut TextOut) -> Outcome<()> {
    let (_, mut rest, halved) = split_units(text, skip);
    if halved && count > 0 {
        out.put_char(char::REPLACEMENT_CHARACTER)?;
        (rest, count) = (&rest[4..], count - 1);
    }
    let (kept, _, halved) = split_units(rest, count);
    out.put(kept)?;
    if halved { out.put_char(char::REPLACEMENT_CHARACTER) } else { Ok(()) }
}

/// The longest start of `text` that takes at most `limit` bytes in a code page, and its size there.
pub fn encoded_prefix<'a>(text: &'a str, encoding: &'static Encoding, limit: usize) -> Outcome<(&'a str, usize)> {
    if text.is_ascii() {
        let size = limit.min(text.len());
        return Ok((&text[..size], size));
    }
    let (mut encoder, mut size) = (encoding.new_encoder(), 0);
    for (at, letter) in text.char_indices() {
        if size == limit {
            return Ok((&text[..at], size));
        }
        let letter = &text[at..at + letter.len_utf8()];
        match encoder.encode_from_utf8_without_replacement(letter, &mut [0; 16], false) {
            (EncoderResult::Unmappable(_), ..) => return Err("the code page lacks one of its characters".into()),
            (.., written) if written > limit - size => return Ok((&text[..at], size)),
            (.., written) => size += written,
        }
    }
    Ok((text, size))
}
