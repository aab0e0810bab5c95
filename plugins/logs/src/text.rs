//! `text-log`: CSV that is safe to grep and to open in a spreadsheet.

use penstock_sdk::prelude::*;
use penstock_sdk::{LogEntry, serde_json};

use crate::entry::{Data, Utc, is_unprintable, push, push_escaped};
use crate::file::{LogFile, Properties, check_path};

const HEADER: &str = "time,event,source,code,message,data,computer,operator,execution_id,span,parent_span\n";

pub struct TextLog {
    properties: Properties,
    file: LogFile,
}

impl LogProvider for TextLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("text-log", "Writes events to a CSV file, one on each line")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        check_path(&properties.path)?;
        Ok(Self { properties, file: LogFile::default() })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = LogFile::open(host, &self.properties.path, self.properties.if_exists, HEADER)?;
        Ok(())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        let mut lines = String::new();
        for entry in &entries {
            push_line(entry, &mut lines)?;
        }
        self.file.write(lines)
    }
}

fn push_line(entry: &LogEntry, out: &mut String) -> Result<()> {
    push(Utc(entry.time), out);
    for text in [Some(&entry.event), Some(&entry.source), entry.code.as_ref(), entry.message.as_ref()] {
        push_field(text.map_or("", String::as_str), Content::Text, out);
    }
    let data = if entry.data.is_empty() { String::new() } else { serde_json::to_string(&Data(&entry.data))? };
    push_field(&data, Content::Json, out);
    for text in [&entry.computer, &entry.operator, &entry.execution_id] {
        push_field(text.as_deref().unwrap_or_default(), Content::Text, out);
    }
    push(format_args!(",{},", entry.span), out);
    entry.parent_span.inspect(|parent| push(parent, out));
    out.push('\n');
    Ok(())
}

#[derive(PartialEq)]
enum Content {
    Text,
    /// Its backslashes are escapes already.
    Json,
}

fn push_field(text: &str, content: Content, out: &mut String) {
    let quote = if text.bytes().any(|byte| matches!(byte, b',' | b'"')) { "\"" } else { "" };
    out.push(',');
    out.push_str(quote);
    if is_formula(text) {
        out.push('\'');
    }
    for (at, character) in text.char_indices() {
        match character {
            '"' => out.push_str("\"\""),
            '\\' if content == Content::Text => push_escaped(character, out),
            // Where the decimal mark is a comma, a spreadsheet starts a cell at each semicolon.
            ';' if is_formula(&text[at + 1..]) => push_escaped(character, out),
            _ if is_unprintable(character) => push_escaped(character, out),
            _ => out.push(character),
        }
    }
    out.push_str(quote);
}

/// Spreadsheets may look past spaces and quotes, and East Asian ones take the full-width signs too.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches(|first: char| first.is_whitespace() || first == '"');
    bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_field_is_one_line_and_no_formula_and_reads_back(text in "[a=@+;,\"\\\\ \t\r\n\u{0}\u{85}\u{2028}é＝-]{0,12}") {
            let mut line = String::from("first");
            push_field(&text, Content::Text, &mut line);
            prop_assert!(!line.contains(is_unprintable));
            prop_assert!(!line.split(';').any(is_formula));

            let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(line.as_bytes());
            let record = reader.records().next().unwrap().unwrap();
            prop_assert_eq!(record.len(), 2);
            prop_assert!(!is_formula(&record[1]));
            let as_json = format!("\"{}\"", record[1].trim_start_matches('\'').replace('"', "\\\""));
            prop_assert_eq!(serde_json::from_str::<String>(&as_json).unwrap(), text);
        }
    }
}
