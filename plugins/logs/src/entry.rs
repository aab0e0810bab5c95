//! What every provider needs to know about an entry.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use penstock_sdk::LogEntry;
use penstock_sdk::columns::Timestamp;
use serde::{Serialize, Serializer};

pub const STARTED: &str = "OnPreExecute";
pub const ENDED: &str = "OnPostExecute";

/// How many spans a provider remembers, so that a log of starts without ends stays in flat memory.
pub const MOST_OPEN_SPANS: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Warning,
    Information,
    Debug,
}

impl Severity {
    pub fn of(entry: &LogEntry) -> Self {
        match (entry.event.as_str(), entry.code.as_deref()) {
            ("OnError" | "OnTaskFailed", _) | ("PackageEnd", Some("failure")) => Self::Error,
            ("OnWarning", _) | ("PackageEnd", Some("cancelled")) => Self::Warning,
            ("OnProgress" | "OnQueryCancel" | "OnPipelineRowsSent" | "BufferSizeTuning", _) => Self::Debug,
            (event, _) if event.starts_with("Pipeline") => Self::Debug,
            _ => Self::Information,
        }
    }
}

/// The optional fields that the entry has, other than its message.
pub fn details(entry: &LogEntry) -> impl Iterator<Item = (&'static str, &str)> {
    let fields = [
        ("code", &entry.code),
        ("computer", &entry.computer),
        ("operator", &entry.operator),
        ("execution_id", &entry.execution_id),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
}

pub fn message(entry: &LogEntry) -> Option<&str> {
    entry.message.as_deref().filter(|message| !message.is_empty())
}

/// The last part of the source's path.
pub fn source_name(entry: &LogEntry) -> &str {
    entry.source.rsplit('/').next().unwrap_or_default()
}

/// At most `longest` bytes of the text, ending in `…` if that is not all of it.
pub fn cut(text: &str, longest: usize) -> Cow<'_, str> {
    if text.len() <= longest {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(longest.saturating_sub('…'.len_utf8()))]).into()
}

/// Could end a line for some reader, or steer a terminal.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Spells a character as JSON does.
pub fn push_escaped(character: char, out: &mut String) {
    match character {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        '\\' => out.push_str("\\\\"),
        other => push(format_args!("\\u{:04x}", u32::from(other)), out),
    }
}

pub fn push(value: impl Display, out: &mut String) {
    write!(out, "{value}").expect("a string takes any text");
}

/// RFC 3339 with microseconds, so that times sort as text.
pub struct Utc(pub Timestamp);

impl Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((year, month, day), (hour, minute, second, nano)) = (self.0.date().ymd(), self.0.time().hms());
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:06}Z", nano / 1000)
    }
}

/// Serializes as a string, without making one.
pub struct AsText<T>(pub T);

impl<T: Display> Serialize for AsText<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// Serializes as an object.
pub struct Data<'a>(pub &'a [(String, String)]);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
