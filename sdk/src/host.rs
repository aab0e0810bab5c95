use std::sync::Arc;

use penstock_columns::Column;
use penstock_contract::{HostCall, HostReply, Level, Services};

use crate::{Error, IfExists, InputFile, OutputFile, Result};

/// Calls the host and unwraps the reply that matches the pattern.
macro_rules! ask {
    ($host:expr, $call:expr, $pattern:pat => $value:expr) => {
        penstock_contract::expect_reply!($host.0.call($call), $pattern => $value).map_err(Error)
    };
}
pub(crate) use ask;

/// A component's way to the world, the same in the sandbox as outside it. Clone it to keep it.
///
/// Relative paths start at the package's folder. During offline validation files give an error
/// that, passed on with `?`, puts the check off until the task starts.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<dyn Services>);

impl Host {
    /// A variable or parameter (`total`, `User::total`, `$Package::inbox`), as a column of one row.
    pub fn variable(&self, name: &str) -> Result<Column> {
        ask!(self, HostCall::Variable(name.into()), HostReply::Value(value) => value)
    }

    /// Sets a variable from a column of one row, whose value must fit the variable's type.
    pub fn set_variable(&self, name: &str, value: Column) -> Result<()> {
        ask!(self, HostCall::SetVariable(name.into(), value), HostReply::Done => ())
    }

    pub fn inform(&self, message: impl Into<String>) {
        self.0.call(HostCall::Log(Level::Information, message.into())).ok();
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.0.call(HostCall::Log(Level::Warning, message.into())).ok();
    }

    /// The flow was cancelled or has failed. A call that takes long should look now and then.
    pub fn stopping(&self) -> bool {
        matches!(self.0.call(HostCall::Stopping), Ok(HostReply::Stopping(true)))
    }

    /// The file of this name, or else those that match it as a pattern, in name order. A pattern may
    /// match none; a plain name that does not exist gives the error `file.not_found`.
    pub fn find_files(&self, pattern: &str) -> Result<Vec<String>> {
        ask!(self, HostCall::FindFiles(pattern.into()), HostReply::Paths(paths) => paths)
    }

    /// Opens a file to read. `-` is standard input.
    pub fn open_file(&self, path: &str) -> Result<InputFile> {
        ask!(self, HostCall::OpenFile(path.into()), HostReply::File(file) => InputFile::new(self.clone(), file))
    }

    /// Starts a file that appears, whole, when the flow commits. After a failure it appears only with
    /// `keep_on_failure`. `-` is standard output. Not allowed in `validate`.
    pub fn create_file(&self, path: &str, if_exists: IfExists, keep_on_failure: bool) -> Result<OutputFile> {
        let call = HostCall::CreateFile { path: path.into(), if_exists: if_exists.into(), keep_on_failure };
        ask!(self, call, HostReply::File(file) => OutputFile::new(self.clone(), file))
    }
}
