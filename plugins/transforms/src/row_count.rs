use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The integer variable that gets the count, after the last row.
    variable: String,
}

pub struct RowCount {
    variable: String,
    count: i64,
}

impl RowCount {
    fn as_column(&self) -> Column {
        Column::from_vec(DataType::Int64, vec![self.count])
    }
}

impl Transform for RowCount {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("row-count", "Counts the rows that pass into a variable").imports(
            r#"{"classes": ["Microsoft.RowCount"], "with": {"variable": {"ssis": "VariableName", "as": "variable"}}}"#,
        )
    }

    fn validate(Properties { variable }: Properties, plan: &mut Plan) -> Result<Self> {
        plan.mergeable();
        let data_type = plan.host().variable(&variable).map_err(|error| error.property(["variable"]))?.data_type();
        if !data_type.is_integer() && !matches!(data_type, DataType::Decimal { .. }) {
            let message = format!("`{variable}` is {data_type}, which cannot hold a count");
            return Err(Error::new("variable.type", message).property(["variable"]).help("declare it as int64"));
        }
        Ok(Self { variable, count: 0 })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        self.count += rows.count() as i64;
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<Column>> {
        Ok(vec![self.as_column()])
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        self.count += state[0].values::<i64>()[0];
        Ok(())
    }

    fn post_execute(&mut self, host: &Host) -> Result<()> {
        host.set_variable(&self.variable, self.as_column()).map_err(|error| error.property(["variable"]))
    }
}
