//! The `script-destination` destination.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;

use super::reading::{HEADER, Reading, reject_bad_rows};
use crate::script::{Script, script_properties};
use crate::usage::{PROCESS_ROW, Usage};

script_properties! {}

pub struct ScriptDestination {
    script: Script,
    reading: Reading,
}

impl Destination for ScriptDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("script-destination", "Hands each row to JavaScript")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let script = properties.load(plan)?;
        let reading = Reading::plan(Usage::find(&script.compile(PROCESS_ROW, HEADER)?).as_ref(), plan, &[])?;
        Ok(Self { script, reading })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.script.start(host, json!({"kind": "destination", "row": self.reading.described()}))
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let engine = self.script.engine();
        engine.enter(|bridge| self.reading.run::<()>(bridge, rows))?;
        reject_bad_rows(engine.world(), rows);
        Ok(())
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.script.engine().enter(|bridge| bridge.call("end", ()))
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.script.release()
    }
}
