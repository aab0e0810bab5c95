//! An entry as an RFC 5424 message, or in journald's native form.

use penstock_sdk::LogEntry;

use crate::entry::{Severity, Utc, cut, details, is_unprintable, message, push, push_escaped};

/// Structured data needs an enterprise number. Penstock has none, and this one is kept for examples.
const ELEMENT: &str = "penstock@32473";

pub struct Sender {
    pub facility: u8,
    pub tag: String,
}

fn severity(entry: &LogEntry) -> u8 {
    match Severity::of(entry) {
        Severity::Error => 3,
        Severity::Warning => 4,
        Severity::Information => 6,
        Severity::Debug => 7,
    }
}

fn summary(entry: &LogEntry) -> String {
    match (message(entry), &entry.code) {
        (Some(message), _) => format!("{}: {message}", entry.source),
        (None, Some(code)) => format!("{}: {} {code}", entry.source, entry.event),
        (None, None) => format!("{}: {}", entry.source, entry.event),
    }
}

/// Visits each field's prefix, name and value. The prefix keeps an event's own data apart from the rest.
fn each_field(entry: &LogEntry, mut visit: impl FnMut(&str, &str, &str)) {
    visit("", "event", &entry.event);
    visit("", "source", &entry.source);
    details(entry).for_each(|(name, value)| visit("", name, value));
    visit("", "span", &entry.span.to_string());
    entry.parent_span.inspect(|parent| visit("", "parent_span", &parent.to_string()));
    entry.data.iter().for_each(|(name, value)| visit("data_", name, value));
}

/// What both forms allow in a field's name.
fn name_characters(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '_' })
}

impl Sender {
    /// One line of at most `longest` bytes, of which the fields take no more than half.
    pub fn rfc5424(&self, entry: &LogEntry, longest: usize) -> Vec<u8> {
        let mut out = format!("<{}>1 {}", self.facility * 8 + severity(entry), Utc(entry.time));
        push_word(entry.computer.as_deref().unwrap_or_default(), 255, &mut out);
        push(format_args!(" {} {}", self.tag, std::process::id()), &mut out);
        push_word(&entry.event, 32, &mut out);
        push(format_args!(" [{ELEMENT}"), &mut out);
        each_field(entry, |prefix, name, value| {
            let before = out.len();
            out.push(' ');
            out.extend(prefix.chars().chain(name_characters(name)).take(32));
            out.push_str("=\"");
            push_parameter_value(&cut(value, longest / 8), &mut out);
            out.push('"');
            if out.len() > longest / 2 {
                out.truncate(before);
            }
        });
        out.push_str("] ");
        let text = on_one_line(&cut(&summary(entry), longest));
        if !text.is_ascii() {
            out.push('\u{feff}');
        }
        out.push_str(&cut(&text, longest - out.len()));
        out.into_bytes()
    }

    /// One datagram of at most `longest` bytes.
    pub fn journal(&self, entry: &LogEntry, longest: usize) -> Vec<u8> {
        let (Self { facility, tag }, priority) = (self, severity(entry));
        let mut out =
            format!("PRIORITY={priority}\nSYSLOG_FACILITY={facility}\nSYSLOG_IDENTIFIER={tag}\n").into_bytes();
        push_journal_field("MESSAGE", &cut(&summary(entry), longest / 4), &mut out);
        each_field(entry, |prefix, name, value| {
            let before = out.len();
            let name: String =
                "penstock_".chars().chain(prefix.chars()).chain(name_characters(name)).take(64).collect();
            push_journal_field(&name.to_ascii_uppercase(), &cut(value, longest / 4), &mut out);
            if out.len() > longest {
                out.truncate(before);
            }
        });
        out
    }
}

/// A field of the header: printable ASCII, or `-` for nothing.
fn push_word(text: &str, longest: usize, out: &mut String) {
    out.push_str(if text.is_empty() { " -" } else { " " });
    out.extend(text.chars().map(|character| if character.is_ascii_graphic() { character } else { '_' }).take(longest));
}

fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { push_escaped(character, &mut line) } else { line.push(character) }
    }
    line
}

fn push_parameter_value(text: &str, out: &mut String) {
    for character in on_one_line(text).chars() {
        if matches!(character, '"' | '\\' | ']') {
            out.push('\\');
        }
        out.push(character);
    }
}

/// A value with a line end goes by its length, so that nothing in it is read as another field.
fn push_journal_field(name: &str, value: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(name.as_bytes());
    if value.contains('\n') {
        out.push(b'\n');
        out.extend_from_slice(&(value.len() as u64).to_le_bytes());
    } else {
        out.push(b'=');
    }
    out.extend_from_slice(value.as_bytes());
    out.push(b'\n');
}
