use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// Each new column's name, and the column that it copies.
    columns: Map<String>,
}

pub struct CopyColumn(Vec<(InputColumn, NewColumn)>);

impl Transform for CopyColumn {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("copy-column", "Adds copies of columns")
    }

    fn validate(Properties { columns }: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let mut copy = |name: &str, existing: &str| {
            let column: InputColumn = plan.reads(existing)?;
            Ok::<_, Error>((column, plan.adds(name, column.data_type())?))
        };
        let copies = columns
            .iter()
            .map(|(name, existing)| copy(name, existing).map_err(|error| error.property(["columns", name])));
        copies.collect::<Result<_>>().map(Self)
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        self.0.iter().for_each(|(column, copy)| rows.set_column(*copy, rows.column(*column).clone()));
        Ok(())
    }
}
