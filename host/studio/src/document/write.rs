//! Values as YAML.

use serde_json::Value as Json;

pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "_/.$".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " _-./()$*%".contains(c))
        && !text.ends_with(' ')
        && text != "null";
    match text {
        _ if is_plain => text.into(),
        _ if text.contains(char::is_control) => Json::from(text).to_string(),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// On one line.
pub fn inline(value: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Json::String(text) => scalar(text),
        Json::Array(items) => format!("[{}]", joined(items.iter().map(inline).collect())),
        Json::Object(map) => {
            format!(
                "{{{}}}",
                joined(map.iter().map(|(key, own)| format!("{}: {}", scalar(key), inline(own))).collect())
            )
        }
        other => other.to_string(),
    }
}

/// All that follows a key which is indented so far.
pub fn after_key(value: &Json, indent: usize) -> String {
    let margin = " ".repeat(indent + 2);
    match value {
        Json::Object(map) if !map.is_empty() => {
            let entry = |(key, own): (&String, _)| format!("\n{margin}{}{}", scalar(key), after_key(own, indent + 2));
            format!(":{}", map.iter().map(entry).collect::<String>())
        }
        Json::String(text) if fits_a_block(text) => {
            let line = |line: &str| if line.is_empty() { "\n".into() } else { format!("\n{margin}{line}") };
            format!(": |{}{}", if text.ends_with('\n') { "" } else { "-" }, text.lines().map(line).collect::<String>())
        }
        _ => format!(": {}", inline(value)),
    }
}

fn fits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    text.contains('\n')
        && !body.is_empty()
        && body.trim() == body
        && !text.contains(|c: char| c.is_control() && !"\n\t".contains(c))
}
