use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct Properties {
    /// The file to write.
    path: FilePath,
}

struct Markdown {
    path: FilePath,
    names: Vec<String>,
    columns: Vec<InputColumn>,
    file: Option<OutputFile>,
}

impl Destination for Markdown {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Writes rows as a Markdown table")
    }

    // Declares the columns that it reads: all of them, of any type.
    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let names: Vec<_> = plan.fields().iter().map(|f| f.name.clone()).collect();
        let columns = names.iter().map(|name| plan.reads(name));
        Ok(Self {
            path: properties.path,
            columns: columns.collect::<Result<_>>()?,
            names,
            file: None,
        })
    }

    // The file appears whole when the flow succeeds, and otherwise not at all.
    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let mut file = host.create_file(&self.path, IfExists::Replace, Publish::OnSuccess)?;
        let mut text = Vec::new();
        write_line(&mut text, self.names.iter().map(Value::from))?;
        write_line(&mut text, self.names.iter().map(|_| "---".into()))?;
        file.write_bytes(text.into())?;
        self.file = Some(file);
        Ok(())
    }

    // Each write is a call to the host, so there is one for the whole buffer.
    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let mut text = Vec::new();
        rows.for_each(|row| {
            let values = self.columns.iter().map(|column| row.get(*column).into());
            write_line(&mut text, values)
        })?;
        let file = self.file.as_mut().expect("pre_execute has run");
        file.write_bytes(text.into())
    }
}

fn write_line<'a>(text: &mut Vec<u8>, values: impl Iterator<Item = Value<'a>>) -> Result<()> {
    for value in values {
        match value {
            Value::Text(cell) if cell.contains(['|', '\n']) => {
                let escaped = cell.replace('|', "\\|").replace('\n', "<br>");
                write!(text, "| {escaped} ")?;
            }
            value => write!(text, "| {value} ")?,
        }
    }
    Ok(writeln!(text, "|")?)
}

export_plugin!(Markdown);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    const ROWS: &str = "
        item  | price: decimal(5,2)
        tea   | 3.5
        'a|b' | NULL";

    #[test]
    fn writes_a_table() {
        let table = "| item | price |\n| --- | --- |\n| tea | 3.50 |\n| a\\|b |  |\n";
        harness!(Markdown, {"path": "prices.md"})
            .input(ROWS)
            .run()
            .assert_file("prices.md", table);
    }

    #[test]
    fn a_cancelled_flow_keeps_the_old_file() {
        harness!(Markdown, {"path": "prices.md"})
            .file("prices.md", "old")
            .input(ROWS)
            .cancelled()
            .fails_with("stopped")
            .assert_file("prices.md", "old");
    }
}
