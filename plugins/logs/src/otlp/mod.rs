//! `otlp-log`: a run as an OpenTelemetry trace, with its other events as log records.

mod encoding;
mod exporter;

use std::collections::HashMap;
use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, LogEntry};

use self::encoding::{LogRecord, Span};
use self::exporter::{Exporter, Signal};
use crate::entry::{ENDED, MOST_OPEN_SPANS, STARTED, cut, message};

/// The pause after a small batch, in which the host gathers a larger one.
const LINGER: Duration = Duration::from_millis(20);
const SMALL_BATCH: usize = 512;

#[properties]
pub struct Properties {
    /// An `http` connection whose `url` is the collector's, without `/v1/traces`.
    connection: ConnectionName,
    /// The resource's `service.name`. The default is `penstock`.
    service: Option<String>,
    /// What to send, of `traces` and `logs`. The default is both.
    signals: Option<Vec<Signal>>,
}

pub struct OtlpLog {
    host: Host,
    traces: Option<Exporter>,
    logs: Option<Exporter>,
    trace_id: String,
    open: HashMap<u64, OpenSpan>,
}

struct OpenSpan {
    start: Timestamp,
    error: Option<String>,
}

impl LogProvider for OtlpLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("otlp-log", "Sends the run to an OpenTelemetry collector, as a trace and logs")
    }

    fn validate(Properties { connection, service, signals }: Properties, plan: &mut Plan) -> Result<Self> {
        let signals = signals.unwrap_or(vec![Signal::Traces, Signal::Logs]);
        if signals.is_empty() {
            let empty = Error::new("property.invalid", "there is nothing to send");
            return Err(empty.property(["signals"]).help("list `traces`, `logs` or both"));
        }
        let service = service.as_deref().unwrap_or("penstock");
        let exporter =
            |signal| signals.contains(&signal).then(|| Exporter::new(plan.host(), &connection, signal, service));
        Ok(Self {
            host: plan.host().clone(),
            traces: exporter(Signal::Traces).transpose()?,
            logs: exporter(Signal::Logs).transpose()?,
            trace_id: String::new(),
            open: HashMap::new(),
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.trace_id = host.variable("System::ExecutionInstanceGUID")?.value(0).to_string();
        self.trace_id.retain(|character| character.is_ascii_hexdigit());
        Ok(())
    }

    /// Nothing waits for a later call, which a long task would put off.
    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        for entry in &entries {
            if !self.trace(entry)?
                && let Some(logs) = &mut self.logs
            {
                logs.add(&LogRecord::new(&self.trace_id, entry))?;
            }
        }
        self.traces.iter_mut().chain(&mut self.logs).try_for_each(Exporter::flush)?;
        if entries.len() < SMALL_BATCH { self.host.sleep(LINGER) } else { Ok(()) }
    }
}

impl OtlpLog {
    /// Whether the entry became the start or the end of a span.
    fn trace(&mut self, entry: &LogEntry) -> Result<bool> {
        const LONGEST_STATUS: usize = 1024;
        let Some(traces) = &mut self.traces else { return Ok(false) };
        match entry.event.as_str() {
            STARTED if self.open.len() < MOST_OPEN_SPANS => {
                self.open.insert(entry.span, OpenSpan { start: entry.time, error: None });
                Ok(true)
            }
            ENDED => {
                let Some(OpenSpan { start, error }) = self.open.remove(&entry.span) else { return Ok(false) };
                traces.add(&Span::new(&self.trace_id, start, entry, error.as_deref()))?;
                Ok(true)
            }
            "OnError" => {
                if let Some(OpenSpan { error: error @ None, .. }) = self.open.get_mut(&entry.span) {
                    *error = message(entry).map(|message| cut(message, LONGEST_STATUS).into_owned());
                }
                Ok(false)
            }
            _ => Ok(false),
        }
    }
}
