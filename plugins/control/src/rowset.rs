use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The rowset variable.
    variable: String,
}

pub struct RowsetEnumerator {
    output: OutputId,
    rows: Buffer,
}

impl Enumerator for RowsetEnumerator {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("rowset", "Yields the rows of a rowset variable, with its columns as fields")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let rowset = plan.host().rowset_variable(&properties.variable).map_err(|error| error.property(["variable"]))?;
        Ok(Self { output: plan.produces("output", &rowset.fields), rows: rowset.buffer })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        output.send(self.output, std::mem::take(&mut self.rows));
        Ok(Progress::Done)
    }
}
