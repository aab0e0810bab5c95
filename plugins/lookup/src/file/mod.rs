//! Cache files, and the destination that writes one.

mod format;
#[cfg(test)]
mod tests;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

pub use self::format::Reader;

#[properties]
pub struct Properties {
    /// The file, which is replaced when the flow succeeds.
    path: FilePath,
    /// The columns to save: a list, or a map from a new name to the column. By default, all.
    columns: Option<ColumnList>,
}

pub struct LookupCache {
    path: FilePath,
    fields: Vec<Field>,
    columns: Vec<InputColumn>,
    file: Option<OutputFile>,
    rows: u64,
}

impl Destination for LookupCache {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("lookup-cache", "Saves rows as the reference of lookups in other flows")
    }

    fn validate(Properties { path, columns }: Properties, plan: &mut Plan) -> Result<Self> {
        let names: Vec<(String, String)> = match columns {
            Some(listed) => listed.iter().map(|(new, existing)| (new.into(), existing.into())).collect(),
            None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
        };
        if names.is_empty() {
            return Err(Error::invalid("columns", "there are no columns to save"));
        }
        let mut cache = Self { path, fields: Vec::new(), columns: Vec::new(), file: None, rows: 0 };
        for (name, existing) in names {
            if cache.fields.iter().any(|field| field.name == name) {
                return Err(Error::new("column.clash", format!("`{name}` is saved twice")).property(["columns"]));
            }
            let column: InputColumn = plan.reads(&existing).map_err(|error| error.property(["columns", &name]))?;
            cache.fields.push(Field::new(name, column.data_type()));
            cache.columns.push(column);
        }
        Ok(cache)
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = Some(host.create_file(&self.path, IfExists::Replace, Publish::OnSuccess)?);
        self.write(format::start(&self.fields))
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let saved = Buffer::new(rows.count(), self.columns.iter().map(|column| rows.column(*column).clone()).collect());
        self.rows += rows.count() as u64;
        self.write(format::chunk(&saved))
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.write(format::end(self.rows))
    }
}

impl LookupCache {
    fn write(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.file.as_mut().expect("pre_execute has run").write_bytes(bytes.into())
    }
}
