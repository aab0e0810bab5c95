//! OTLP's JSON for spans and log records: ids in hex, enums as numbers, 64-bit integers as strings.

use std::fmt;

use penstock_sdk::LogEntry;
use penstock_sdk::columns::Timestamp;
use serde::ser::{Serialize, SerializeSeq, Serializer};

use crate::entry::{AsText, Severity, cut, message, source_name};

/// Keeps a request far below the size that collectors refuse.
pub const LONGEST_TEXT: usize = 64 << 10;

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span<'a> {
    trace_id: &'a str,
    span_id: AsText<SpanId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_span_id: Option<AsText<SpanId>>,
    name: &'a str,
    kind: u8,
    start_time_unix_nano: AsText<u64>,
    end_time_unix_nano: AsText<u64>,
    attributes: Attributes<'a>,
    status: Status<'a>,
}

#[derive(serde::Serialize)]
struct Status<'a> {
    code: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

impl<'a> Span<'a> {
    /// `error` is the first that the span raised.
    pub fn new(trace_id: &'a str, start: Timestamp, end: &'a LogEntry, error: Option<&'a str>) -> Self {
        const INTERNAL: u8 = 1;
        const UNSET: u8 = 0;
        const OK: u8 = 1;
        const ERROR: u8 = 2;
        Self {
            trace_id,
            span_id: AsText(SpanId(end.span)),
            parent_span_id: end.parent_span.map(SpanId).map(AsText),
            name: source_name(end),
            kind: INTERNAL,
            start_time_unix_nano: nanoseconds(start),
            end_time_unix_nano: nanoseconds(Timestamp { ticks: end.time.ticks.max(start.ticks) }),
            attributes: Attributes(end),
            status: match end.code.as_deref() {
                None => Status { code: UNSET, message: None },
                Some("success") => Status { code: OK, message: None },
                Some(result) => Status { code: ERROR, message: error.or(Some(result)) },
            },
        }
    }
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LogRecord<'a> {
    time_unix_nano: AsText<u64>,
    observed_time_unix_nano: AsText<u64>,
    severity_number: u8,
    severity_text: &'static str,
    event_name: &'a str,
    body: Text<'a>,
    attributes: Attributes<'a>,
    trace_id: &'a str,
    span_id: AsText<SpanId>,
}

impl<'a> LogRecord<'a> {
    pub fn new(trace_id: &'a str, entry: &'a LogEntry) -> Self {
        let (severity_number, severity_text) = match Severity::of(entry) {
            Severity::Error => (17, "ERROR"),
            Severity::Warning => (13, "WARN"),
            Severity::Information => (9, "INFO"),
            Severity::Debug => (5, "DEBUG"),
        };
        Self {
            time_unix_nano: nanoseconds(entry.time),
            observed_time_unix_nano: nanoseconds(entry.time),
            severity_number,
            severity_text,
            event_name: &entry.event,
            body: Text::new(message(entry).unwrap_or(&entry.event)),
            attributes: Attributes(entry),
            trace_id,
            span_id: AsText(SpanId(entry.span)),
        }
    }
}

fn nanoseconds(time: Timestamp) -> AsText<u64> {
    AsText(u64::try_from(time.ticks).unwrap_or(0).saturating_mul(100))
}

struct SpanId(u64);

impl fmt::Display for SpanId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Text<'a> {
    string_value: std::borrow::Cow<'a, str>,
}

impl<'a> Text<'a> {
    fn new(text: &'a str) -> Self {
        Self { string_value: cut(text, LONGEST_TEXT) }
    }
}

#[derive(serde::Serialize)]
pub struct Attribute<'a, K> {
    key: K,
    value: Text<'a>,
}

impl<'a, K> Attribute<'a, K> {
    pub fn new(key: K, value: &'a str) -> Self {
        Self { key, value: Text::new(value) }
    }
}

struct Attributes<'a>(&'a LogEntry);

impl Serialize for Attributes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (entry, mut list) = (self.0, serializer.serialize_seq(None)?);
        list.serialize_element(&Attribute::new("penstock.source", &entry.source))?;
        let optional = [("penstock.code", &entry.code), ("host.name", &entry.computer), ("user.name", &entry.operator)];
        for (key, value) in optional {
            if let Some(value) = value {
                list.serialize_element(&Attribute::new(key, value))?;
            }
        }
        for (name, value) in &entry.data {
            list.serialize_element(&Attribute::new(format_args!("penstock.data.{name}"), value))?;
        }
        list.end()
    }
}
