//! The `file-transfer` task.

use penstock_sdk::prelude::*;

use crate::count::Count;
use crate::line_ends::LineEnds;
use crate::target::IfExists;
use crate::transfer::Transfer;

#[properties]
pub struct FileTransfer {
    /// A file, a folder, or a wildcard such as `partner://outbox/*.csv`.
    from: FilePath,
    /// The new name; or a folder if it ends in `/`, is one already, or `from` is a wildcard.
    to: FilePath,
    /// A wildcard also matches in the folders below.
    #[serde(default)]
    recursive: bool,
    /// Removes each file once its copy is in place.
    #[serde(default)]
    remove_source: bool,
    /// What to do when a target file exists. By default, fail.
    if_exists: Option<IfExists>,
    /// Whether finding no file is a failure. By default it is for a plain name, and not for a wildcard.
    fail_if_none: Option<bool>,
    /// Changes the line ends of text files on the way, as FTP's ASCII mode does.
    line_ends: Option<LineEnds>,
    /// A variable for the number of files transferred.
    #[serde(default)]
    count: Count,
}

impl Task for FileTransfer {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("file-transfer", "Sends and receives files between this machine and connections")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        task.count.check(plan);
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let transfer = Transfer {
            from: &self.from,
            to: &self.to,
            recursive: self.recursive,
            remove_source: self.remove_source,
            if_exists: self.if_exists.unwrap_or_default(),
            fail_if_none: self.fail_if_none,
            line_ends: self.line_ends,
        };
        self.count.set(host, transfer.run(host)?)
    }
}
