//! Writes a document as a person would: short things on one line, SQL as a block, and quotes only where they are needed.

use std::fmt::Write;

use crate::doc::{Doc, Entry, Map};

const WIDTH: usize = 120;
/// The entries of these stand on lines of their own, and those of the first two apart.
const SECTIONS: [&str; 6] = ["tasks", "flow", "connections", "variables", "parameters", "handlers"];

pub fn write(root: &Map) -> String {
    let mut out = String::new();
    for (position, entry) in root.0.iter().enumerate() {
        if position > 0 && !matches!(entry.value, Doc::Text(_)) {
            out.push('\n');
        }
        write_entry(&mut out, entry, 0, false);
    }
    out
}

pub fn comment(out: &mut String, text: &str, indent: usize) {
    let text: String = text.chars().map(|c| if c == '\n' || is_printable(c) { c } else { ' ' }).collect();
    for paragraph in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if !line.is_empty() && indent + 2 + line.len() + word.len() > WIDTH {
                writeln!(out, "{:indent$}#{}", "", std::mem::take(&mut line)).ok();
            }
            write!(line, " {word}").ok();
        }
        writeln!(out, "{:indent$}#{line}", "").ok();
    }
}

/// Below `with`, a key is a property's or a column's name, and no section.
fn write_entry(out: &mut String, Entry { key, value, comments }: &Entry, indent: usize, in_properties: bool) {
    comments.iter().for_each(|text| comment(out, text, indent));
    let start = out.len();
    write!(out, "{:indent$}{}:", "", scalar(key, false)).ok();
    let section = SECTIONS.iter().position(|section| section == key).filter(|_| !in_properties);
    let room = if section.is_some() { 0 } else { WIDTH.saturating_sub(out.len() - start + 1) };
    write_value(out, value, indent, room, in_properties || key == "with", section.is_some_and(|position| position < 2));
}

fn write_value(out: &mut String, value: &Doc, indent: usize, room: usize, in_properties: bool, is_spaced: bool) {
    let inner = indent + 2;
    match value {
        Doc::Text(text) if is_block(text) => {
            let indicator = if text.starts_with([' ', '\t', '\n']) { "2" } else { "" };
            writeln!(out, " |{indicator}{}", if text.ends_with('\n') { "" } else { "-" }).ok();
            for line in text.lines() {
                writeln!(out, "{:width$}{line}", "", width = if line.is_empty() { 0 } else { inner }).ok();
            }
        }
        Doc::List(items) if !items.is_empty() && !fits(value, room) => {
            out.push('\n');
            for item in items {
                write!(out, "{:inner$}-", "").ok();
                let mut text = String::new();
                write_value(&mut text, item, inner, WIDTH.saturating_sub(inner + 2), in_properties, false);
                // A map starts on its dash's line.
                let on_next_line = text.strip_prefix('\n').filter(|_| matches!(item, Doc::Map(_)));
                *out += on_next_line.map_or(&text, |text| &text[inner + 1..]);
            }
        }
        Doc::Map(map) if !map.is_empty() && !fits(value, room) => {
            out.push('\n');
            let mut was_long = false;
            for (position, entry) in map.0.iter().enumerate() {
                let mut text = String::new();
                write_entry(&mut text, entry, inner, in_properties);
                let is_long = text.lines().nth(1).is_some();
                if is_spaced && position > 0 && (is_long || was_long) {
                    out.push('\n');
                }
                (*out, was_long) = (std::mem::take(out) + &text, is_long);
            }
        }
        _ => drop(writeln!(out, " {}", inline(value, false))),
    }
}

fn fits(value: &Doc, room: usize) -> bool {
    /// Takes at least what a value needs, so that a large one is not written out to be measured.
    fn spend(value: &Doc, room: usize) -> Option<usize> {
        match value {
            Doc::Null => room.checked_sub(4),
            Doc::Text(text) => room.checked_sub(text.len() + 1).filter(|_| !text.contains('\n')),
            Doc::List(items) => items.iter().try_fold(room, |room, item| spend(item, room)),
            Doc::Map(map) => map.0.iter().try_fold(room, |room, entry| {
                let holds_tasks = SECTIONS[..2].contains(&entry.key.as_str()) && entry.value != Map::default().into();
                spend(&entry.value, room.checked_sub(entry.key.len())?)
                    .filter(|_| entry.comments.is_empty() && !holds_tasks)
            }),
        }
    }
    spend(value, room).is_some() && inline(value, false).len() <= room
}

fn inline(value: &Doc, in_brackets: bool) -> String {
    match value {
        Doc::Null => "null".into(),
        Doc::Text(text) => scalar(text, in_brackets),
        Doc::List(items) => format!("[{}]", items.iter().map(|item| inline(item, true)).collect::<Vec<_>>().join(", ")),
        Doc::Map(map) => {
            let pair = |entry: &Entry| format!("{}: {}", scalar(&entry.key, true), inline(&entry.value, true));
            format!("{{{}}}", map.0.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
    }
}

fn is_printable(character: char) -> bool {
    !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn is_block(text: &str) -> bool {
    let ends_plainly =
        text.strip_suffix('\n').unwrap_or(text).rsplit('\n').next().is_some_and(|last| !last.trim().is_empty());
    text.trim().contains('\n') && ends_plainly && text.chars().all(|c| is_printable(c) || c == '\n' || c == '\t')
}

fn scalar(text: &str, in_brackets: bool) -> String {
    const SPECIAL_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_harmless = |c: char| c.is_alphanumeric() || " _-./()*=;".contains(c) || (c == ',' && !in_brackets);
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || "_/".contains(c))
        && !text.ends_with([' ', '-'])
        && text.chars().all(is_harmless)
        && !SPECIAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_itself =
        ["true", "false"].contains(&text) || text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    if is_word || is_itself {
        return text.into();
    }
    if text.chars().all(is_printable) && (!text.contains('\'') || text.contains(['"', '\\'])) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escaped = |character: char| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if is_printable(character) => character.into(),
        _ => format!("\\u{:04X}", u32::from(character)),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_reads_back_wherever_it_stands(
            text in "(null|[-an1 \t\n\n\r#:'\"\\\\,{\\[|&*!=é\u{85}\u{2028}]){0,12}",
            padding in 0..130usize,
        ) {
            let long = "x".repeat(padding + 1);
            let json = json!({"a": text, "b": {format!("k{text}"): [text, {"c": text, "d": long}, [text, long]]}});
            let Doc::Map(mut map) = Doc::from(&json) else { unreachable!() };
            map.0[1].comments.push(text);
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, write(&map)).unwrap();
            prop_assert_eq!(penstock_host::read_as_json(file.path()).map_err(|error| error.to_string()), Ok(json));
        }
    }
}
