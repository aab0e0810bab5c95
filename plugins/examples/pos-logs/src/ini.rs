//! Reads an .ini file, however an editor has saved it.

use penstock_sdk::prelude::*;

pub struct Section {
    pub name: String,
    pub line: u64,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: String,
    pub value: String,
    pub line: u64,
}

pub fn invalid(line: u64, message: impl Into<String>) -> Error {
    Error::new("pos.ini", message).line(line)
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Section>> {
    let text = decode(bytes).replace("\r\n", "\n");
    let mut sections: Vec<Section> = Vec::new();
    for (line, text) in (1..).zip(text.trim_end_matches('\x1a').split(['\n', '\r']).map(str::trim)) {
        if is_blank(text) {
            continue;
        }
        if let Some(heading) = text.strip_prefix('[') {
            let (name, _) = heading
                .split_once(']')
                .filter(|(_, rest)| is_blank(rest))
                .ok_or_else(|| invalid(line, "a section's heading is `[NAME]`, alone on its line").value(text))?;
            sections.push(Section { name: name.trim().into(), line, entries: Vec::new() });
            continue;
        }
        let no_entry = || invalid(line, "this is neither `[SECTION]`, `KEY=VALUE` nor a comment").value(text);
        let (key, value) = text.split_once('=').ok_or_else(no_entry)?;
        let section = sections.last_mut().ok_or_else(|| invalid(line, "this comes before any section").value(text))?;
        let value = unquote(value.trim()).ok_or_else(|| {
            invalid(line, "a quoted value ends with its quote, and only a comment may follow").value(text)
        })?;
        section.entries.push(Entry { key: key.trim().into(), value: value.into(), line });
    }
    Ok(sections)
}

/// Notepad saves UTF-8 or UTF-16 with a byte order mark, or else Windows-1252, whose letters are nearly Latin-1's.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map_or_else(|_| rest.iter().map(|byte| char::from(*byte)).collect(), str::to_owned)
        }
    }
}

/// Nothing, or nothing but a comment.
fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == ';' || first == '#')
}

/// Without quotes, a comment starts only after a space, so that `DelimiterCharacter=;` means what it says.
fn unquote(value: &str) -> Option<&str> {
    if let Some(quote @ ('"' | '\'')) = value.chars().next() {
        return value[1..].split_once(quote).filter(|(_, rest)| is_blank(rest)).map(|(quoted, _)| quoted);
    }
    let comment = value.match_indices([' ', '\t']).map(|(at, _)| at).find(|at| value[at + 1..].starts_with([';', '#']));
    Some(value[..comment.unwrap_or(value.len())].trim_end())
}
