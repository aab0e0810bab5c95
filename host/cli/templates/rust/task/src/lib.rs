use std::io::{BufRead, BufReader};

use penstock_sdk::prelude::*;

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct CountLines {
    /// The file to read.
    path: FilePath,
    /// The variable that gets the number of lines.
    variable: String,
}

impl Task for CountLines {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Counts the lines of a file")
    }

    // Runs before the package does, so a misspelt variable stops it from starting.
    fn validate(properties: Self, plan: &mut Plan) -> Result<Self> {
        let variable = plan.host().variable(&properties.variable);
        variable.map_err(|error| error.property(["variable"]))?;
        Ok(properties)
    }

    // Files, variables and events come from the host, so the same code runs in the sandbox.
    fn execute(&mut self, host: &Host) -> Result<()> {
        let mut file = BufReader::new(host.open_file(&self.path)?);
        let mut lines = 0_u64;
        while file.skip_until(b'\n')? > 0 {
            // Long work looks now and then whether the run is cancelled.
            if lines.is_multiple_of(100_000) {
                host.go_on()?;
            }
            lines += 1;
        }
        host.inform(format!("{} has {lines} lines", self.path));
        host.set_variable_text(&self.variable, &lines.to_string())
    }
}

export_plugin!(CountLines);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn counts_a_last_line_without_an_end() {
        harness!(CountLines, {"path": "in.txt", "variable": "lines"})
            .file("in.txt", "one\ntwo\nthree")
            .variable("lines: int64", "0")
            .run()
            .assert_variable("lines", "3")
            .assert_events(
                "event         | message
                 OnInformation | in.txt has 3 lines",
            );
    }

    #[test]
    fn needs_the_file() {
        harness!(CountLines, {"path": "in.txt", "variable": "lines"})
            .variable("lines: int64", "0")
            .fails_with("file.not_found");
    }
}
