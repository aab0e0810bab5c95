use std::sync::Arc;
use std::time::Duration;

use penstock_columns::{Buffer, Column, Field, Timestamp, Value};
use penstock_contract::{self as contract, HostCall, HostReply, Level, Services};

use crate::{Error, Result};

/// Calls the host and unwraps the reply that matches the pattern.
macro_rules! ask {
    ($host:expr, $call:expr, $pattern:pat => $value:expr) => {
        penstock_contract::expect_reply!($host.0.call($call), $pattern => $value).map_err(Error)
    };
}
pub(crate) use ask;

/// A component's way to the world, the same in the sandbox as outside it. Clone it to keep it.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<dyn Services>);

/// A table held in a variable.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rowset {
    pub fields: Vec<Field>,
    pub buffer: Buffer,
}

impl Rowset {
    /// The buffer has a column for each field.
    pub fn new(fields: Vec<Field>, buffer: Buffer) -> Self {
        Self { fields, buffer }
    }
}

/// What one instance of a component may use. The host holds a guest to this; native code that runs a user's script
/// should hold that to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    pub memory_bytes: u64,
    /// Of computing in one call. Waiting for the host does not count.
    pub time_per_call: Duration,
}

/// Variables. Those that set one are refused in `validate`, unless they say otherwise.
impl Host {
    pub(crate) fn tell(&self, call: HostCall) -> Result<()> {
        ask!(self, call, HostReply::Done => ())
    }

    /// A variable or parameter (`total`, `User::total`, `$Package::inbox`, `System::TaskName`), as a
    /// column of one row. A sensitive one is given only to a component whose properties mention it.
    pub fn variable(&self, name: &str) -> Result<Column> {
        ask!(self, HostCall::Variable(name.into()), HostReply::Value(value) => value)
    }

    /// Sets a variable from a column of one row. The value must fit the variable's type, or be text that
    /// reads as it; a string variable takes any value's text.
    pub fn set_variable(&self, name: &str, value: Column) -> Result<()> {
        self.tell(HostCall::SetVariable(name.into(), value))
    }

    /// Sets a variable from text, which is read as the variable's type.
    pub fn set_variable_text(&self, name: &str, text: &str) -> Result<()> {
        self.set_variable(name, Column::from_values(penstock_columns::DataType::STRING, [Value::Text(text)])?)
    }

    /// A rowset variable. One that has not been set has no columns; in `validate`, where an earlier task
    /// may yet set it, the error puts the check off.
    pub fn rowset_variable(&self, name: &str) -> Result<Rowset> {
        ask!(self, HostCall::RowsetVariable(name.into()), HostReply::Rowset(rowset) => {
            Rowset::new(rowset.fields.iter().map(Field::from).collect(), rowset.buffer)
        })
    }

    /// In `validate`, this only checks that there is such a variable.
    pub fn set_rowset_variable(&self, name: &str, Rowset { fields, buffer }: Rowset) -> Result<()> {
        let rowset = contract::Rowset { fields: fields.iter().map(Into::into).collect(), buffer };
        self.tell(HostCall::SetRowsetVariable(name.into(), rowset))
    }

    /// Carries out `@name = expression` in one step, whatever runs beside it. In `validate`, this only
    /// checks it.
    pub fn assign(&self, assignment: &str) -> Result<()> {
        self.tell(HostCall::Assign(assignment.into()))
    }
}

/// Events and time.
impl Host {
    /// Raises OnInformation.
    pub fn inform(&self, message: impl Into<String>) {
        self.tell(HostCall::Log(Level::Information, message.into())).ok();
    }

    /// Raises OnWarning.
    pub fn warn(&self, message: impl Into<String>) {
        self.tell(HostCall::Log(Level::Warning, message.into())).ok();
    }

    /// Raises OnProgress. `object` names what is being worked on, such as a file.
    pub fn progress(&self, object: &str, done: u64, total: Option<u64>) {
        self.tell(HostCall::Progress { object: object.into(), done, total }).ok();
    }

    /// Raises an event of the component's own, named as in `acme/ItemPriced`, and returns when its
    /// handlers have run. They see each pair of `data` as a variable `Event::NAME`.
    pub fn raise(&self, event: &str, message: &str, data: Vec<(String, String)>) -> Result<()> {
        self.tell(HostCall::Raise { event: event.into(), message: message.into(), data })
    }

    /// The task is cancelled, out of time or has failed. A call that takes long should look now and then.
    pub fn stopping(&self) -> bool {
        matches!(self.0.call(HostCall::Stopping), Ok(HostReply::Stopping(true)))
    }

    /// Fails if the task is [stopping](Host::stopping), with the error that says so.
    pub fn go_on(&self) -> Result<()> {
        self.sleep(Duration::ZERO)
    }

    /// Waits, and fails as soon as the task is stopping.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        self.tell(HostCall::Sleep { milliseconds: time.as_millis().try_into().unwrap_or(u64::MAX) })
    }

    pub fn limits(&self) -> Result<Limits> {
        ask!(self, HostCall::Limits, HostReply::Limits { memory_bytes, milliseconds } => {
            Limits { memory_bytes, time_per_call: Duration::from_millis(milliseconds) }
        })
    }

    /// In UTC.
    pub fn now(&self) -> Result<Timestamp> {
        ask!(self, HostCall::Now, HostReply::Time(ticks) => Timestamp { ticks })
    }
}

/// Other packages and programs.
impl Host {
    /// Runs a child package with these parameters, given as text. In `validate`, this only checks it.
    pub fn run_package(&self, path: &str, parameters: Vec<(String, String)>) -> Result<()> {
        self.tell(HostCall::RunPackage { path: path.into(), parameters })
    }

    /// For a task that has had a package run elsewhere: takes in that run's report, as `penstock run --report` writes it.
    /// Its tasks become this one's, as a child's are, and if it failed its errors are raised.
    pub fn include_report(&self, report: &serde_json::Value) -> Result<()> {
        self.tell(HostCall::IncludeReport(report.to_string()))
    }

    /// Names this run of the task, for a server that must not do its work twice. It is the same for each retry, and for a
    /// run that resumes the task from a checkpoint. It differs for each item of a loop, and for each new run.
    pub fn work_id(&self) -> Result<String> {
        ask!(self, HostCall::WorkId, HostReply::Text(id) => id)
    }

    /// For native code that calls the system: the absolute form of a path on this machine.
    pub fn local_path(&self, path: &str) -> Result<String> {
        ask!(self, HostCall::LocalPath(path.into()), HostReply::Text(path) => path)
    }

    /// For native code that starts programs: the process's environment, without its secrets.
    pub fn environment(&self) -> Result<Vec<(String, String)>> {
        ask!(self, HostCall::Environment, HostReply::Pairs(pairs) => pairs)
    }
}
