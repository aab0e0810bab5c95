//! The `script-reshape` transform.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;

use super::emitting::Emitting;
use super::reading::{HEADER, Reading, reject_bad_rows};
use crate::script::{Script, script_properties};
use crate::usage::{PROCESS_ROW, Usage};

script_properties! {
    /// The columns of the main output: each name, and its type.
    #[serde(default)]
    columns: Map<TypeName>,
    /// Other outputs: each name, and its columns.
    #[serde(default)]
    outputs: Map<Map<TypeName>>,
    /// Every output has the input's columns too, before its own.
    #[serde(default)]
    keep_columns: bool,
}

pub struct ScriptReshape {
    script: Script,
    reading: Reading,
    emitting: Emitting,
    /// The input has ended, and `after` may have more rows.
    is_ending: bool,
}

impl AsyncTransform for ScriptReshape {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("script-reshape", "Makes any number of rows from those it gets, in JavaScript")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let script = properties.load(plan)?;
        let kept = if properties.keep_columns { plan.fields().to_vec() } else { Vec::new() };
        let emitting = Emitting::plan(&properties.columns, &properties.outputs, &kept, plan)?;
        let settable = emitting.fields().filter(|_| properties.keep_columns);
        let settable: Map<_> = settable.map(|field| (field.name.clone(), field.clone())).collect();
        let settable: Vec<_> = settable.into_values().collect();
        let reading = Reading::plan(Usage::find(&script.compile(PROCESS_ROW, HEADER)?).as_ref(), plan, &settable)?;
        Ok(Self { script, reading, emitting, is_ending: false })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let shape = json!({"kind": "reshape", "row": self.reading.described(), "outlets": self.emitting.described()});
        self.script.start(host, shape)
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let engine = self.script.engine();
        engine.enter(|bridge| {
            self.reading.run::<()>(bridge, rows)?;
            reject_bad_rows(engine.world(), rows);
            self.emitting.collect(bridge, Vec::new(), Some(rows), output)
        })
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.is_ending = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        self.is_ending = self.is_ending && self.emitting.pump(self.script.engine(), output)?;
        Ok(if self.is_ending { Next::More } else { Next::AnyInput })
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.script.release()
    }
}
