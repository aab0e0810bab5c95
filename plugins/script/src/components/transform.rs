//! The `script-transform` transform.

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;
use rquickjs::{Array, Value as Js};

use super::reading::{HEADER, Reading, reject_bad_rows};
use super::{described, fields_of};
use crate::script::{Script, script_properties};
use crate::usage::{PROCESS_ROW, Usage, assignment};
use crate::values::{Bridge, bytes_of};

script_properties! {
    /// The columns that the script adds, or gives another type: each name, and its type.
    #[serde(default)]
    columns: Map<TypeName>,
    /// The outputs that the script can `send` a row to. By default there is one, which gets every row.
    #[serde(default)]
    outputs: Vec<String>,
    /// Runs a copy of the script on each core. No row may then depend on another.
    #[serde(default)]
    parallel: bool,
}

pub struct ScriptTransform {
    script: Script,
    reading: Reading,
    /// The declared columns, and after them the others that the script could change.
    written: Vec<Field>,
    /// For each of those that is not declared, where its values are until they are changed.
    originals: Vec<Option<InputColumn>>,
    outputs: Vec<(String, OutputId, Vec<NewColumn>)>,
}

impl Transform for ScriptTransform {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("script-transform", "Changes each row in JavaScript, and chooses its outputs")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (mut script, mut written) = (properties.load(plan)?, fields_of(&properties.columns));
        script.reach.is_parallel = properties.parallel;
        let compiler = script.compile(PROCESS_ROW, HEADER)?;
        if properties.parallel && compiler.declares("after") {
            let error = Error::new("script.hook", "in parallel, `after` would know of only some of the rows");
            return Err(error.property(["parallel"]).help("leave out `parallel`, or the function"));
        } else if properties.parallel {
            plan.stateless();
        }
        let usage = Usage::find(&compiler);
        let reading = Reading::plan(usage.as_ref(), plan, &written)?;
        let mut originals = vec![None; written.len()];
        for (field, column) in reading.fields.iter().zip(&reading.columns) {
            // Bytes can be changed in place.
            let may_change =
                || field.data_type == DataType::Binary || usage.as_ref().is_none_or(|usage| usage.may_set(&field.name));
            if !properties.columns.contains_key(&field.name) && may_change() {
                written.push(field.clone());
                originals.push(Some(*column));
            }
        }
        let names = if properties.outputs.is_empty() { vec!["output".into()] } else { properties.outputs };
        let declare = |name: String| {
            let (output, columns) = plan.output_with(&name, &written);
            (name, output, columns)
        };
        let outputs = names.into_iter().map(declare).collect();
        Ok(Self { script, reading, written, originals, outputs })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let shape = json!({
            "kind": "transform",
            "row": self.reading.described(),
            "written": described(&self.written),
            "declared": self.originals.iter().filter(|original| original.is_none()).count(),
            "outputs": self.outputs.iter().map(|(name, ..)| name).collect::<Vec<_>>(),
        });
        self.script.start(host, shape)
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        self.script.engine().enter(|bridge| self.process(bridge, rows))
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.script.engine().enter(|bridge| bridge.call("end", ()))
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.script.release()
    }
}

impl ScriptTransform {
    /// The loop gives the rows that it dropped, and for each output the rows that it sent and their columns.
    fn process<'js>(&self, bridge: &Bridge<'_, 'js>, rows: &mut Rows) -> Result<()> {
        let (results, count) = (self.reading.run::<Array<'js>>(bridge, rows)?, rows.count());
        reject_bad_rows(self.script.engine().world(), rows);
        rows.discard(&marked(&results.get(0)?, count));
        for (index, (_, output, columns)) in self.outputs.iter().enumerate() {
            let result: Array<'js> = results.get(index + 1)?;
            match marked(&result.get(0)?, count) {
                sent if sent.len() == count => rows.send_all(*output),
                sent => rows.send(*output, sent),
            }
            for (index, (field, original)) in self.written.iter().zip(&self.originals).enumerate() {
                let original = original.map(|original| rows.column(original));
                let (column, misfits) = match result.get::<Option<Array<'js>>>(index + 1)? {
                    Some(values) => bridge.column(&values, count, field.data_type, original)?,
                    None => (original.cloned().unwrap_or_else(|| Column::nulls(field.data_type, count)), Vec::new()),
                };
                rows.set_column(columns[index], column);
                let (code, mut place) = (&self.script.code, None);
                for (row, error) in misfits {
                    let place = *place.get_or_insert_with(|| assignment(&code.text, &field.name));
                    rows.reject(row, code.blame_for_row(error.column(&field.name), place));
                }
            }
        }
        Ok(())
    }
}

/// The rows whose byte in a `Uint8Array` is not zero.
fn marked(marks: &Js<'_>, count: usize) -> Vec<u32> {
    let marks = bytes_of(marks).unwrap_or_default();
    Bitmap::from_fn(count.min(marks.len()), |row| marks[row] != 0).ones()
}
