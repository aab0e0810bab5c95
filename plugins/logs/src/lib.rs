//! Penstock's log providers.

mod entry;
mod file;
mod json;
mod otlp;
mod sql;
#[cfg(unix)]
mod syslog;
mod text;
mod trace;
mod tracks;
mod xml;

#[cfg(unix)]
penstock_sdk::export_plugin!(
    text::TextLog,
    json::JsonLog,
    xml::XmlLog,
    trace::TraceLog,
    otlp::OtlpLog,
    sql::SqlLog,
    syslog::Syslog
);

// A sandbox has no sockets.
#[cfg(not(unix))]
penstock_sdk::export_plugin!(text::TextLog, json::JsonLog, xml::XmlLog, trace::TraceLog, otlp::OtlpLog, sql::SqlLog);
