use penstock_sdk::Rowset;
use penstock_sdk::prelude::*;

/// A variable is held whole in memory, and copied into checkpoints.
const MAX_BYTES: usize = 512 << 20;

#[properties]
pub struct Properties {
    /// The rowset variable that gets the rows when the flow succeeds.
    variable: String,
    /// The columns to keep: a list, or a map from a new name to an existing column. By default, all.
    columns: Option<ColumnList>,
}

pub struct RecordsetDestination {
    variable: String,
    fields: Vec<Field>,
    columns: Vec<InputColumn>,
    /// The first is empty, so that no rows still have their columns.
    buffers: Vec<Buffer>,
    size: usize,
}

impl Destination for RecordsetDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("recordset-destination", "Puts the rows in a rowset variable").imports(
            r#"{
                "classes": ["Microsoft.RecordsetDestination"],
                "with": {"variable": {"ssis": "VariableName", "as": "variable"}, "columns": {"ssis_columns": "input"}}
            }"#,
        )
    }

    fn validate(Properties { variable, columns }: Properties, plan: &mut Plan) -> Result<Self> {
        plan.host().set_rowset_variable(&variable, Rowset::default()).map_err(|error| error.property(["variable"]))?;
        let names: Vec<(String, String)> = match columns {
            Some(columns) => columns.iter().map(|(new, existing)| (new.into(), existing.into())).collect(),
            None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
        };
        let columns = names.iter().map(|(_, existing)| plan.reads(existing)).collect::<Result<Vec<InputColumn>>>()?;
        let fields: Vec<Field> =
            names.into_iter().zip(&columns).map(|((name, _), column)| Field::new(name, column.data_type())).collect();
        let empty = Buffer::new(0, fields.iter().map(|field| Column::nulls(field.data_type, 0)).collect());
        Ok(Self { variable, fields, columns, buffers: vec![empty], size: 0 })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let buffer =
            Buffer::new(rows.count(), self.columns.iter().map(|column| rows.column(*column).clone()).collect());
        self.size += buffer.size();
        if self.size > MAX_BYTES {
            let message = format!("the rows are over the limit of {} MiB for a variable", MAX_BYTES >> 20);
            return Err(Error::new("variable.limit", message).help("keep fewer columns, or use a raw file"));
        }
        self.buffers.push(buffer);
        Ok(())
    }

    fn commit(&mut self, host: &Host) -> Result<()> {
        let rows = Buffer::concat(&std::mem::take(&mut self.buffers));
        host.set_rowset_variable(&self.variable, Rowset::new(std::mem::take(&mut self.fields), rows))
    }
}
