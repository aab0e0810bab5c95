use std::marker::PhantomData;

use penstock_columns::Timestamp;
use penstock_contract::{self as contract, Call, Kind, Reply};

use super::adapter::{Adapter, Context};
use crate::{Plan, Result};

/// One event. The optional fields are there if the container that logs it chose them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogEntry {
    /// Such as `OnError`.
    pub event: String,
    /// In UTC.
    pub time: Timestamp,
    /// The package's name, and after it the containers' and the task's, joined by slashes.
    pub source: String,
    /// Numbers this run of the source. It pairs an `OnPreExecute` with its `OnPostExecute`.
    pub span: u64,
    /// The span of the container around it.
    pub parent_span: Option<u64>,
    pub computer: Option<String>,
    pub operator: Option<String>,
    pub execution_id: Option<String>,
    /// An error's code, or a result: `success`, `failure` or `cancelled`.
    pub code: Option<String>,
    pub message: Option<String>,
    /// What else this kind of event says.
    pub data: Vec<(String, String)>,
}

impl From<contract::LogEntry> for LogEntry {
    fn from(entry: contract::LogEntry) -> Self {
        let contract::LogEntry {
            event,
            time,
            source,
            span,
            parent_span,
            computer,
            operator,
            execution_id,
            code,
            message,
            data,
        } = entry;
        Self {
            event,
            time: Timestamp { ticks: time },
            source,
            span,
            parent_span,
            computer,
            operator,
            execution_id,
            code,
            message,
            data,
        }
    }
}

/// Where a package's events are written. It lives as long as the package runs, on a thread of its own.
/// After an error it gets no more entries; the run warns and goes on.
///
/// ```
/// use std::io::Write;
///
/// use penstock_sdk::{IfExists, LogEntry, OutputFile, Publish, prelude::*};
///
/// struct Events(Option<OutputFile>);
///
/// impl LogProvider for Events {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/events", "Lists the events in events.txt")
///     }
///
///     fn validate(_: NoProperties, _: &mut Plan) -> Result<Self> {
///         Ok(Self(None))
///     }
///
///     fn pre_execute(&mut self, host: &Host) -> Result<()> {
///         self.0 = Some(host.create_file("events.txt", IfExists::Append, Publish::AtOnce)?);
///         Ok(())
///     }
///
///     fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
///         let lines: String = entries.iter().map(|entry| format!("{}\n", entry.event)).collect();
///         Ok(self.0.as_mut().expect("pre_execute has run").write_all(lines.as_bytes())?)
///     }
/// }
/// ```
pub trait LogProvider: Send + Sized + 'static {
    life_cycle!();

    /// Writes the entries that have come since the last call, in order. Secrets are already masked.
    /// `post_execute` follows the last, whatever became of the package.
    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()>;
}

pub struct AsLogProvider<T>(PhantomData<T>);

impl<T: LogProvider> super::Exportable<AsLogProvider<T>> for T {}

impl<T: LogProvider> Adapter for AsLogProvider<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::LogProvider;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn answer(provider: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        match call {
            Call::WriteLog(entries) => {
                provider.write_log(entries.into_iter().map(Into::into).collect()).map(|()| Reply::Done)
            }
            call => answer_life_cycle!(provider, call, &context.host),
        }
    }
}
