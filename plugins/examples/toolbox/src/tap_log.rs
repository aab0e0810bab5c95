//! A log provider. It writes the Test Anything Protocol, so a CI server can show each task as a test.

use std::fmt::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, LogEntry, OutputFile, Publish};

#[properties]
pub struct Properties {
    /// The file, which each run replaces.
    path: FilePath,
}

pub struct TapLog {
    path: FilePath,
    file: Option<OutputFile>,
    tests: u64,
}

impl LogProvider for TapLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/tap-log", "Reports each task as a test, in the Test Anything Protocol")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        Ok(Self { path: properties.path, file: None, tests: 0 })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = Some(host.create_file(&self.path, IfExists::Replace, Publish::AtOnce)?);
        self.write("TAP version 13\n".into())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        let mut text = String::new();
        for LogEntry { event, source, code, message, .. } in entries {
            match (event.as_str(), code.as_deref()) {
                ("OnPostExecute", Some(result)) => {
                    self.tests += 1;
                    let verdict = if result == "success" { "ok" } else { "not ok" };
                    // A bare `#` would start a directive, such as SKIP.
                    let name = source.replace('\\', "\\\\").replace('#', "\\#").replace(['\r', '\n'], " ");
                    writeln!(text, "{verdict} {} - {name}", self.tests)?;
                }
                ("OnPostExecute", None) => {
                    return Err(Error::new(
                        "tap.no_result",
                        "the log's `fields` leave out `code`, which has the result",
                    ));
                }
                ("OnError" | "OnWarning", _) => {
                    message.unwrap_or_default().lines().try_for_each(|line| writeln!(text, "# {line}"))?;
                }
                _ => {}
            }
        }
        self.write(text)
    }

    /// The count comes last, so a reader can tell a run that was killed.
    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.write(format!("1..{}\n", self.tests))
    }
}

impl TapLog {
    fn write(&mut self, text: String) -> Result<()> {
        self.file.as_mut().expect("pre_execute has run").write_bytes(text.into())
    }
}

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn each_task_is_a_test() {
        harness!(TapLog, {"path": "run.tap"})
            .input(
                "event         | source  | code    | message
                 OnPostExecute | load #1 | success | NULL
                 OnError       | save    | io      | the disk is full
                 OnPostExecute | save    | failure | NULL",
            )
            .run()
            .assert_file("run.tap", "TAP version 13\nok 1 - load \\#1\n# the disk is full\nnot ok 2 - save\n1..2\n");
    }
}
