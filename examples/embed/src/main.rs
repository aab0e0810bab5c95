//! Registers a source of its own, runs a package, and reads its events and a flow's rows.

use penstock_host::{Diagnostics, Event, Package, Plugins, Run};
use penstock_sdk::prelude::*;

struct Numbers(OutputId);

impl Source for Numbers {
    type Properties = NoProperties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("app/numbers", "The program's own rows")
    }

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        Ok(Self(plan.produces("output", &[Field::new("n", DataType::Int32)])))
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        output.send(self.0, Buffer::new(3, vec![Column::from_vec(DataType::Int32, vec![1, 2, 3])]));
        Ok(Progress::Done)
    }
}

export_plugin!(Numbers);

fn main() -> Result<(), Diagnostics> {
    let mut plugins = Plugins::new();
    plugins.link(&PLUGIN)?;
    plugins.link(&penstock_expressions::PLUGIN)?;
    let package = Package::parse("squares.yaml".as_ref(), include_bytes!("../squares.yaml"))?;
    let report = Run::new(&package, &plugins)
        .listener(|event| {
            if let Event::TaskStarted { task, .. } = event {
                println!("{task} has started");
            }
        })
        .rows("squares", "square", |_, rows| rows.columns()[1].iter().for_each(|square| println!("{square}")))
        .execute()?;
    println!("{:?}", report.status);
    Ok(())
}
