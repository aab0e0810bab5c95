//! The `script-source` source.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;

use super::emitting::Emitting;
use crate::script::{Script, script_properties};

script_properties! {
    /// The columns of the main output: each name, and its type.
    #[serde(default)]
    columns: Map<TypeName>,
    /// Other outputs: each name, and its columns.
    #[serde(default)]
    outputs: Map<Map<TypeName>>,
}

pub struct ScriptSource {
    script: Script,
    emitting: Emitting,
}

impl Source for ScriptSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("script-source", "Makes rows in JavaScript")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let script = properties.load(plan)?;
        script.compile("rows", "function* rows()")?;
        Ok(Self { script, emitting: Emitting::plan(&properties.columns, &properties.outputs, &[], plan)? })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.script.start(host, json!({"kind": "source", "outlets": self.emitting.described()}))
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        Ok(if self.emitting.pump(self.script.engine(), output)? { Progress::More } else { Progress::Done })
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.script.release()
    }
}
