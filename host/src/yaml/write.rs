//! JSON as block YAML that reads back as the same text.

use std::fmt::Write;

use serde_json::{Map, Value};

/// Writes one key to a line, with maps below the second level kept on their key's line.
pub(crate) fn write_map(out: &mut String, map: &Map<String, Value>, indent: usize, block_levels: usize) {
    for (key, value) in map {
        write!(out, "{:indent$}{}:", "", scalar(key, false)).ok();
        match value {
            Value::Object(inner) if block_levels > 0 && !inner.is_empty() => {
                out.push('\n');
                write_map(out, inner, indent + 2, block_levels - 1);
            }
            other => *out += &format!(" {}\n", inline(other, false)),
        }
    }
}

pub(crate) fn inline(value: &Value, in_brackets: bool) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::String(value) => scalar(value, in_brackets),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(|item| inline(item, true)).collect())),
        Value::Object(map) => {
            format!(
                "{{{}}}",
                joined(
                    map.iter().map(|(key, value)| format!("{}: {}", scalar(key, true), inline(value, true))).collect()
                )
            )
        }
        other => other.to_string(),
    }
}

/// Plain only where every YAML reader would see the same text.
pub fn scalar(value: &str, in_brackets: bool) -> String {
    const SPECIAL_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let harmless = |c: char| c.is_alphanumeric() || " _-./()".contains(c) || (c == ',' && !in_brackets);
    let plain = value.starts_with(|c: char| c.is_alphabetic() || "_/".contains(c))
        && !value.ends_with(' ')
        && value.chars().all(harmless)
        && !SPECIAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value));
    if plain { value.into() } else { Value::from(value).to_string() }
}
