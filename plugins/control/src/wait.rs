use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, TimeSpan};

#[properties]
pub struct Wait {
    /// How long to wait.
    time: Option<TimeSpan>,
    /// In place of `time`: a file or pattern to wait for. The task's `timeout` limits the wait.
    file: Option<FilePath>,
    /// How often to look. The default is 1s.
    every: Option<TimeSpan>,
    /// How long the size and time of every match must stay the same, for files that are still being written.
    stable_for: Option<TimeSpan>,
    /// A variable that gets the path of the file, the first by name if there are several.
    variable: Option<String>,
}

impl Task for Wait {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("wait", "Waits for a time, or for a file")
    }

    fn validate(wait: Self, plan: &mut Plan) -> Result<Self> {
        let watches = wait.every.is_some() || wait.stable_for.is_some() || wait.variable.is_some();
        if wait.time.is_some() == wait.file.is_some() || (watches && wait.file.is_none()) {
            return Err(Error::new("property.invalid", "`wait` takes either `time`, or `file` and its settings"));
        }
        if let Some(variable) = &wait.variable {
            plan.host().variable(variable).map_err(|error| error.property(["variable"]))?;
        }
        Ok(wait)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let Some(pattern) = &self.file else { return host.sleep(self.time.map_or(Duration::ZERO, |time| time.0)) };
        if pattern.trim().is_empty() {
            return Err(Error::invalid("file", "`file` is empty")
                .help("if an expression gives it, check that its variables are set"));
        }
        let every = self.every.map_or(Duration::from_secs(1), |every| every.0.max(Duration::from_millis(10)));
        let stable_for = self.stable_for.map_or(Duration::ZERO, |time| time.0);
        host.progress(pattern, 0, None);
        let (mut last, mut unchanged_for) = (Vec::new(), Duration::ZERO);
        loop {
            let found = matches(host, pattern).map_err(|error| error.property(["file"]))?;
            unchanged_for = if found == last { unchanged_for + every } else { Duration::ZERO };
            if let Some((path, _)) = found.first().filter(|_| unchanged_for >= stable_for) {
                return self.variable.iter().try_for_each(|variable| host.set_variable_text(variable, path));
            }
            last = found;
            host.sleep(every)?;
        }
    }
}

fn matches(host: &Host, pattern: &str) -> Result<Vec<(String, FileInfo)>> {
    let paths =
        host.find_files(pattern).or_else(|error| if error.is_not_found() { Ok(Vec::new()) } else { Err(error) })?;
    let inspect = |path: String| Ok(host.inspect_file(&path)?.map(|info| (path, info)));
    paths.into_iter().map(inspect).filter_map(Result::transpose).collect()
}
