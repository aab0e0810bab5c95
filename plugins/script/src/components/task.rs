//! The `script-task` task.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;

use crate::code::Compiler;
use crate::script::{Script, script_properties};

script_properties! {}

pub struct ScriptTask(Script);

impl Task for ScriptTask {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("script-task", "Runs JavaScript")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let script = properties.load(plan)?;
        Compiler::new(&script.code)?;
        Ok(Self(script))
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        self.0.start(host, json!({"kind": "task"}))?;
        self.0.release()
    }
}
