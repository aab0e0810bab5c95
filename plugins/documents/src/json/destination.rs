//! `json-destination`.

use penstock_sdk::IfExists;
use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;

use super::is_named_as_lines;
use crate::sink::{Sink, mark_time};
use crate::{columns, input};

#[properties]
pub struct Properties {
    /// The file to write, or `-` for standard output. One that ends in `.gz` is packed.
    path: FilePath,
    /// The columns to write: a list, or a map from a new name to the column. All of them by default.
    columns: Option<ColumnList>,
    /// Writes an object on each line, with no array around them. By default, if the name ends in `.jsonl` or `.ndjson`.
    lines: Option<bool>,
    /// What to do when the file exists. Only lines can be appended.
    #[serde(default)]
    if_exists: IfExists,
    /// Keeps the rows written so far if the flow fails.
    #[serde(default)]
    keep_on_failure: bool,
}

pub struct JsonDestination {
    properties: Properties,
    is_lines: bool,
    /// Each with all that goes before its value.
    columns: Vec<(String, InputColumn)>,
    sink: Option<Sink>,
    has_rows: bool,
}

impl Destination for JsonDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("json-destination", "Writes an array of JSON objects, or JSON Lines")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let is_lines = properties.lines.unwrap_or_else(|| is_named_as_lines(&properties.path));
        if properties.if_exists == IfExists::Append && !is_lines {
            return Err(Error::invalid("if_exists", "an array cannot be appended to").help("set `lines: true`"));
        }
        plan.encodes();
        let mut columns = columns::written(properties.columns.as_ref(), plan)?;
        for (index, (name, _)) in columns.iter_mut().enumerate() {
            let lead = if index > 0 {
                ","
            } else if is_lines {
                "{"
            } else {
                ",\n{"
            };
            *name = format!("{lead}{}:", serde_json::to_string(name)?);
        }
        Ok(Self { properties, is_lines, columns, sink: None, has_rows: false })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, if_exists, keep_on_failure, .. } = &self.properties;
        let mut sink =
            Sink::create(host, path, *if_exists, *keep_on_failure, if self.is_lines { "" } else { "\n]\n" }.into())?;
        if !self.is_lines {
            sink.write("[".into())?;
        } else if let Some(last) = sink.existing_size().checked_sub(1)
            && !input::is_gzip(path)
            && host.open_file(path)?.read_at(last, 1)? != "\n"
        {
            sink.write("\n".into())?;
        }
        self.sink = Some(sink);
        Ok(())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        let format = TextFormat::default();
        let values: Vec<_> = self.columns.iter().map(|(_, column)| rows.column(*column)).collect();
        let formatters: Vec<_> = values.iter().map(|values| ColumnFormatter::new(values, &format)).collect();
        let names: usize = self.columns.iter().map(|(lead, _)| lead.len() + 2).sum();
        let mut json = Vec::with_capacity(rows.buffer().size() + rows.count() * names);
        for row in 0..rows.count() {
            for (((lead, _), values), formatter) in self.columns.iter().zip(&values).zip(&formatters) {
                json.extend_from_slice(lead.as_bytes());
                match values.value(row) {
                    Value::Null => json.extend_from_slice(b"null"),
                    Value::Text(text) => serde_json::to_writer(&mut json, text)?,
                    Value::Bool(_) | Value::Int(_) | Value::Decimal(_) => formatter.write(row, &mut json),
                    Value::Float32(number) if number.is_finite() => formatter.write(row, &mut json),
                    Value::Float64(number) if number.is_finite() => formatter.write(row, &mut json),
                    _ => {
                        json.push(b'"');
                        let start = json.len();
                        formatter.write(row, &mut json);
                        mark_time(values.data_type(), &mut json, start);
                        json.push(b'"');
                    }
                }
            }
            json.extend_from_slice(if self.is_lines { b"}\n" } else { b"}" });
        }
        Ok(json.into())
    }

    fn write_encoded(&mut self, json: Bytes) -> Result<()> {
        let has_first_comma = !self.is_lines && !self.has_rows && !json.is_empty();
        self.has_rows |= !json.is_empty();
        self.sink.as_mut().expect("pre_execute has run").write(json.slice(usize::from(has_first_comma)..))
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        self.sink.take().map_or(Ok(()), Sink::finish)
    }

    fn abort(&mut self, host: &Host) -> Result<()> {
        if self.properties.keep_on_failure { self.prepare(host) } else { Ok(()) }
    }
}
