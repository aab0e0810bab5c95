use std::collections::BTreeMap;
use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, LogEntry, Publish};

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct Properties {
    /// The file to write when the package ends.
    path: FilePath,
}

struct Tally {
    path: FilePath,
    counts: BTreeMap<String, u64>,
}

impl LogProvider for Tally {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Counts a run's events by name")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        Ok(Self {
            path: properties.path,
            counts: BTreeMap::new(),
        })
    }

    // Entries come in order, on a thread of their own, with secrets already masked.
    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        for entry in entries {
            *self.counts.entry(entry.event).or_default() += 1;
        }
        Ok(())
    }

    // Follows the last entry, whatever became of the package.
    fn post_execute(&mut self, host: &Host) -> Result<()> {
        let mut text = Vec::new();
        for (event, count) in &self.counts {
            writeln!(text, "{event}: {count}")?;
        }
        let mut file = host.create_file(&self.path, IfExists::Replace, Publish::Always)?;
        file.write_bytes(text.into())
    }
}

export_plugin!(Tally);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn counts_each_event() {
        harness!(Tally, {"path": "tally.txt"})
            .input(
                "event     | source     | message
                 OnWarning | sales/load | the file is empty
                 OnError   | sales/send | no answer
                 OnWarning | sales      | it took long",
            )
            .run()
            .assert_file("tally.txt", "OnError: 1\nOnWarning: 2\n");
    }
}
