use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The outputs' names. By default there is one, `output`, which any number of nodes may read.
    #[serde(default)]
    outputs: Vec<String>,
}

pub struct Multicast {
    outputs: Vec<OutputId>,
}

impl Transform for Multicast {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("multicast", "Sends every row to every output")
            .imports(r#"{"classes": ["Microsoft.Multicast"]}"#)
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        Ok(Self { outputs: properties.outputs.iter().map(|name| plan.output(name)).collect() })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        self.outputs.iter().for_each(|output| rows.send_all(*output));
        Ok(())
    }
}
