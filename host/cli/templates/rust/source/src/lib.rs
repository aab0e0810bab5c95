use std::io::{BufRead, BufReader};

use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct Properties {
    /// A UTF-8 file with a `key = value` on each line.
    path: FilePath,
}

struct Settings {
    path: FilePath,
    file: Option<BufReader<InputFile>>,
    line: i64,
    rows: OutputId,
}

impl Source for Settings {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Reads a file of keys and values")
    }

    // Declares the columns, and opens nothing.
    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let fields = [
            Field::new("line", DataType::Int64),
            Field::new("key", DataType::STRING),
            Field::new("value", DataType::STRING),
        ];
        Ok(Self {
            path: properties.path,
            file: None,
            line: 0,
            rows: plan.produces("output", &fields),
        })
    }

    // Files come from the host, so the same code runs in the sandbox.
    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = Some(BufReader::new(host.open_file(&self.path)?));
        Ok(())
    }

    // Sends one buffer. The host calls again when there is room for more.
    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let file = self.file.as_mut().expect("pre_execute has run");
        let mut text = String::new();
        while !output.is_full() {
            text.clear();
            self.line += 1;
            let place = |error: Error| error.file(&*self.path).line(self.line as u64);
            if file.read_line(&mut text).map_err(|e| place(e.into()))? == 0 {
                return Ok(Progress::Done);
            }
            if let Some((key, value)) = text.split_once('=') {
                let row = [self.line.into(), key.trim().into(), value.trim().into()];
                output.add_row(self.rows, &row);
            } else if !text.trim().is_empty() {
                let error = Error::new("settings.syntax", "the line has no `=`");
                return Err(place(error.value(text.trim()).help("write key = value")));
            }
        }
        Ok(Progress::More)
    }
}

export_plugin!(Settings);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn reads_each_setting() {
        harness!(Settings, {"path": "app.ini"})
            .file("app.ini", "host = db1\n\nport=5432\nnote =\n")
            .run()
            .assert_rows(
                "line | key  | value
                 1    | host | db1
                 3    | port | 5432
                 4    | note | ''",
            );
    }

    #[test]
    fn names_a_bad_line() {
        harness!(Settings, {"path": "app.ini"})
            .file("app.ini", "host = db1\noops\n")
            .fails_with("line: 2");
    }
}
