//! `flat-file-destination`: rows become text on any worker, and are written in order.

use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile};

use crate::options;

#[properties]
pub struct Properties {
    /// The file to write. `-` is standard output.
    path: String,
    /// The columns to write. All of them by default.
    columns: Option<ColumnList>,
    /// The text between fields. A comma by default.
    delimiter: Option<String>,
    /// Whether a line of column names comes before the rows. True by default.
    header: Option<bool>,
    /// `replace` (the default), `append` or `fail`.
    #[serde(default)]
    if_exists: IfExists,
    /// Keep the rows written so far when the flow fails.
    #[serde(default)]
    keep_on_failure: bool,
}

pub struct FlatFileDestination {
    properties: Properties,
    delimiter: String,
    columns: Vec<(String, InputColumn)>,
    file: Option<OutputFile>,
}

impl FlatFileDestination {
    fn push_field(&self, text: &str, out: &mut Vec<u8>) {
        if text.is_empty() || text.contains(['"', '\r', '\n']) || text.contains(&self.delimiter) {
            out.extend_from_slice(format!("\"{}\"", text.replace('"', "\"\"")).as_bytes());
        } else {
            out.extend_from_slice(text.as_bytes());
        }
    }

    fn after(&self, index: usize) -> &[u8] {
        if index + 1 == self.columns.len() { b"\n" } else { self.delimiter.as_bytes() }
    }
}

impl Destination for FlatFileDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("flat-file-destination", "Writes a delimited or fixed-width text file")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.encodes();
        let names: Vec<(String, String)> = match &properties.columns {
            Some(list) => list.iter().map(|(new, existing)| (new.into(), existing.into())).collect(),
            None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
        };
        let columns = names.into_iter().map(|(new, existing)| Ok((new, plan.reads(&existing)?))).collect::<Result<_>>()?;
        let delimiter = options::delimiter(properties.delimiter.as_deref().unwrap_or(","), Some(b'"'))?;
        Ok(Self { properties, delimiter, columns, file: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, header, if_exists, keep_on_failure, .. } = &self.properties;
        let file = host.create_file(path, *if_exists, *keep_on_failure)?;
        let mut text = Vec::new();
        if *header != Some(false) && file.existing_size() == 0 {
            for (index, (name, _)) in self.columns.iter().enumerate() {
                self.push_field(name, &mut text);
                text.extend_from_slice(self.after(index));
            }
        }
        self.file.insert(file).write_bytes(text.into())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        let format = TextFormat::default();
        let columns: Vec<_> = self.columns.iter().map(|(_, column)| rows.column(*column)).collect();
        let formatters: Vec<_> = columns.iter().map(|column| ColumnFormatter::new(column, &format)).collect();
        let (mut text, mut cell) = (Vec::new(), Vec::new());
        for row in 0..rows.count() {
            for (index, formatter) in formatters.iter().enumerate() {
                if !columns[index].is_null(row) {
                    cell.clear();
                    formatter.write(row, &mut cell);
                    self.push_field(str::from_utf8(&cell)?, &mut text);
                }
                text.extend_from_slice(self.after(index));
            }
        }
        Ok(text.into())
    }

    fn write_encoded(&mut self, bytes: Bytes) -> Result<()> {
        self.file.as_mut().expect("pre_execute has run").write_bytes(bytes)
    }
}
