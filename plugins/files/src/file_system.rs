//! The `file-system` task.

use penstock_sdk::prelude::*;

use crate::concatenate::concatenate;
use crate::count::Count;
use crate::place::require_path;
use crate::remove::{delete, empty_folder};
use crate::selection::Search;
use crate::target::{IfExists, exists};
use crate::transfer::Transfer;

#[properties]
pub struct FileSystem {
    /// What to do.
    operation: Operation,
    /// For copy, move and concatenate: a file, a folder, or a wildcard such as `in/*.csv`.
    from: Option<FilePath>,
    /// The new name; or a folder if it ends in `/`, is one already, or `from` is a wildcard that is copied or moved.
    to: Option<FilePath>,
    /// For delete, make_folder and empty_folder: what to work on. Delete takes a wildcard too.
    path: Option<FilePath>,
    /// A wildcard also matches in the folders below, and delete may remove a folder that is not empty.
    recursive: Option<bool>,
    /// What to do when the target exists. By default a file is a failure, and a folder is not.
    if_exists: Option<IfExists>,
    /// Whether finding nothing to work on is a failure.
    fail_if_none: Option<bool>,
    /// For concatenate: how many lines at the top of each file are kept only from the first.
    header_lines: Option<u32>,
    /// A variable for the number of files copied, moved, deleted or joined.
    #[serde(default)]
    count: Count,
}

#[properties]
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Copy,
    Move,
    Delete,
    MakeFolder,
    EmptyFolder,
    Concatenate,
}

impl Operation {
    /// The properties that it needs, and the others that it takes.
    fn properties(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Copy | Self::Move => (&["from", "to"], &["recursive", "if_exists", "fail_if_none"]),
            Self::Concatenate => (&["from", "to"], &["recursive", "if_exists", "fail_if_none", "header_lines"]),
            Self::Delete => (&["path"], &["recursive", "fail_if_none"]),
            Self::MakeFolder => (&["path"], &["if_exists"]),
            Self::EmptyFolder => (&["path"], &["fail_if_none"]),
        }
    }
}

impl Task for FileSystem {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("file-system", "Copies, moves, deletes and joins files, and makes and empties folders")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        let (needed, optional) = task.operation.properties();
        let help = format!("it needs `{}`, and may have `{}`", needed.join("` and `"), optional.join("`, `"));
        for (name, given) in [
            ("from", task.from.is_some()),
            ("to", task.to.is_some()),
            ("path", task.path.is_some()),
            ("recursive", task.recursive.is_some()),
            ("if_exists", task.if_exists.is_some()),
            ("fail_if_none", task.fail_if_none.is_some()),
            ("header_lines", task.header_lines.is_some()),
        ] {
            if !given && needed.contains(&name) {
                let missing = Error::new("property.missing", format!("this operation needs `{name}`"));
                plan.report(missing.property(["operation"]));
            } else if given && !needed.contains(&name) && !optional.contains(&name) {
                let unused = Error::new("property.invalid", format!("this operation does not take `{name}`"));
                plan.report(unused.help(&help).property([name]));
            }
        }
        task.count.check(plan);
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let [from, to, path] = [&self.from, &self.to, &self.path].map(|path| path.as_deref().unwrap_or_default());
        let (recursive, if_exists) = (self.recursive == Some(true), self.if_exists.unwrap_or_default());
        let fail_if_none = self.fail_if_none;
        let files = match self.operation {
            Operation::Copy | Operation::Move => {
                let remove_source = self.operation == Operation::Move;
                Transfer { from, to, recursive, remove_source, if_exists, fail_if_none, line_ends: None }.run(host)?
            }
            Operation::Delete => delete(host, require_path(path, "path")?, recursive, fail_if_none.unwrap_or(false))?,
            Operation::EmptyFolder => empty_folder(host, require_path(path, "path")?, fail_if_none.unwrap_or(true))?,
            Operation::MakeFolder => {
                let path = require_path(path, "path")?;
                if self.if_exists == Some(IfExists::Fail) && host.inspect_file(path)?.is_some() {
                    return Err(exists(path));
                }
                host.progress(path, 0, Some(1));
                host.make_folder(path).map(|()| 0)?
            }
            Operation::Concatenate => {
                let search =
                    Search { from: require_path(from, "from")?, recursive, except: Some(require_path(to, "to")?) };
                match search.expect(host, fail_if_none.or(Some(true)))? {
                    Some(found) => {
                        concatenate(host, &found.files(host)?, to, if_exists, self.header_lines.unwrap_or(0))?
                    }
                    None => 0,
                }
            }
        };
        self.count.set(host, files)
    }
}
