use penstock_sdk::prelude::*;

use crate::matching::{Matching, MissingColumns};

#[properties]
pub struct Properties {
    /// What to do about a column that some input lacks.
    #[serde(default)]
    missing_columns: MissingColumns,
}

pub struct UnionAll(Matching);

impl AsyncTransform for UnionAll {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("union-all", "Sends on the rows of all its inputs, matching columns by name").any_inputs()
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.resumable();
        Ok(Self(Matching::plan(properties.missing_columns, plan)))
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let buffer = self.0.convert(rows, |column| output.wants(self.0.output, column))?;
        output.send(self.0.output, buffer);
        Ok(())
    }
}
