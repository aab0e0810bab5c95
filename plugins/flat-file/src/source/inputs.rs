//! The files and archive entries that the properties name.

use penstock_sdk::prelude::*;

use super::properties::Settings;
use crate::read::archive::Input;

pub const STANDARD_INPUT: &str = "-";

impl Settings {
    pub fn find_paths(&self, host: &Host) -> Result<Vec<String>> {
        let Self { path, allow_no_files, .. } = self;
        if path == STANDARD_INPUT {
            return Ok(vec![path.clone()]);
        }
        match host.find_files(path) {
            Err(error) if *allow_no_files && error.code() == "file.not_found" => Ok(Vec::new()),
            Ok(paths) if paths.is_empty() && !allow_no_files => {
                Err(no_match(format!("no file matches `{path}`"), "path"))
            }
            found => found.map_err(|error| error.property(["path"])),
        }
    }

    pub fn inputs_in(&self, path: &str, host: &Host) -> Result<Vec<Input>> {
        let inputs = Input::list(host, path, self.compression, self.entries.as_deref())?;
        match &self.entries {
            _ if !inputs.is_empty() || self.allow_no_files => Ok(inputs),
            Some(pattern) => {
                Err(no_match(format!("no entry of the archive matches `{pattern}`"), "entries").file(path))
            }
            None => Err(no_match("the archive holds no file".into(), "path").file(path)),
        }
    }

    /// The input whose header validation checks. Streams are left alone, since they can be read only once.
    pub fn first_input(&self, host: &Host) -> Result<Option<Input>> {
        match self.find_paths(host)?.first() {
            Some(path) if path != STANDARD_INPUT && host.open_file(path)?.size().is_some() => {
                Ok(self.inputs_in(path, host)?.into_iter().next())
            }
            _ => Ok(None),
        }
    }
}

fn no_match(message: String, property: &str) -> Error {
    Error::new("file.not_found", message).property([property]).help("if that may happen, set `allow_no_files: true`")
}
