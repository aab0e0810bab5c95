//! The Python SDK and the contract, which the command carries because they are on no registry.

use std::path::Path;

use super::write_file;
use crate::exit::Refusal;

pub const FOLDER: &str = "build/sdk";

macro_rules! carried {
    ($($from:literal as $to:literal: $($name:literal)*;)*) => {
        &[$($((concat!($to, $name), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../", $from, $name))),)*)*]
    };
}

/// Each file's path and text.
const FILES: &[(&str, &str)] = carried! {
    "sdk/python/" as "": "requirements.txt" "world.wit";
    "sdk/python/penstock/" as "penstock/":
        "__init__.py" "_columns.py" "_error.py" "_fine.py" "_fit.py" "_host.py" "_instance.py" "_kinds.py" "_output.py"
        "_plan.py" "_properties.py" "_rows.py" "_sql.py" "_types.py" "py.typed"
        "testing/__init__.py" "testing/_fake.py" "testing/_run.py";
    "sdk/python/penstock_guest/" as "penstock_guest/":
        "__init__.py" "ask.py" "convert.py" "database.py" "failure.py" "files.py" "host.py" "modules.py";
    "wit/v1/" as "wit/": "host.wit" "plugin.wit" "sql.wit" "types.wit";
};

/// Writes the files that are missing from a project or differ, so that it always has this command's SDK.
pub fn provide(project: &Path) -> Result<(), Refusal> {
    let files = FILES.iter().map(|(path, text)| (project.join(FOLDER).join(path), text));
    files
        .filter(|(path, text)| !std::fs::read_to_string(path).is_ok_and(|theirs| theirs == **text))
        .try_for_each(|(path, text)| write_file(&path, text))
}
