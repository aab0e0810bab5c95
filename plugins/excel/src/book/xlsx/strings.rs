//! Texts: the table that cells share, and the way that one is spelled.

use penstock_sdk::prelude::*;

use super::part::Part;

/// Unpacked. The table is held in memory.
pub const MOST_BYTES: u64 = 2 << 30;

#[derive(Default)]
pub struct SharedStrings {
    text: String,
    ends: Vec<u32>,
}

impl SharedStrings {
    pub fn read(mut part: Part, host: &Host) -> Result<Self> {
        let (mut strings, mut text) = (Self::default(), String::new());
        while part.next_within(0)? {
            if part.name() == "si" {
                text.clear();
                read_runs(&mut part, &mut text)?;
                strings.text.push_str(&text);
                strings.ends.push(strings.text.len() as u32);
                if strings.ends.len() % 65_536 == 0 {
                    host.go_on()?;
                }
            }
        }
        Ok(strings)
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)? as usize;
        Some(&self.text[index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..end])
    }
}

/// Reads the current element's runs into an empty text. Those in `rPh` are a guide to pronunciation.
pub fn read_runs(part: &mut Part, text: &mut String) -> Result<()> {
    let depth = part.depth();
    while part.next_within(depth)? {
        match part.name() {
            "t" => part.read_text(text)?,
            "rPh" => part.read_text(&mut String::new())?,
            _ => {}
        }
    }
    unescape(text);
    Ok(())
}

/// Workbooks spell what XML cannot hold as `_x001B_`, a UTF-16 code unit.
pub fn unescape(text: &mut String) {
    if memchr::memchr(b'_', text.as_bytes()).is_none() || !text.contains("_x") {
        return;
    }
    let (mut units, mut rest) = (Vec::new(), text.as_str());
    while let Some(character) = rest.chars().next() {
        let digits = rest.strip_prefix("_x").and_then(|rest| rest.get(..5)?.strip_suffix('_'));
        let digits = digits.filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        if let Some(unit) = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            units.push(unit);
            rest = &rest["_x0000_".len()..];
        } else {
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
            rest = &rest[character.len_utf8()..];
        }
    }
    // Half a surrogate pair is no character, so it stays as it was spelled.
    if let Ok(unescaped) = String::from_utf16(&units) {
        *text = unescaped;
    }
}
