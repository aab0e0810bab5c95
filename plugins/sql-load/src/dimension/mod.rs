//! The `slowly-changing-dimension`.

mod layout;
mod load;
mod properties;
mod replay;
mod statements;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::Database;

use self::layout::Layout;
use self::load::Load;
use self::properties::Properties;
use crate::binding::{Binding, Feed, first_problem};
use crate::refusals::Writer;

pub struct SlowlyChangingDimension {
    properties: Properties,
    database: Database,
    feeds: Vec<Feed>,
    writer: Writer,
    bindings: Vec<Binding>,
    required: Vec<usize>,
    load: Option<Load>,
}

impl Destination for SlowlyChangingDimension {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("slowly-changing-dimension", "Keeps a dimension's members, and the history of their changes")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let database = plan.host().database(&properties.connection)?;
        plan.writes_to(&database);
        let feeds = properties.feeds(plan);
        let table = database.table(&properties.table).map_err(|error| error.property(["table"]))?;
        Layout::new(&properties, &feeds, &table).err().into_iter().flatten().for_each(|problem| plan.report(problem));
        let writer = Writer::new(plan);
        Ok(Self { properties, database, feeds, writer, bindings: Vec::new(), required: Vec::new(), load: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let table = self.database.table(&self.properties.table)?;
        let layout = Layout::new(&self.properties, &self.feeds, &table).map_err(first_problem)?;
        (self.bindings, self.required) = (layout.bindings.clone(), layout.required().collect());
        self.load = Some(Load::start(&self.database, host, &self.properties, table.name, layout)?);
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let load = self.load.as_mut().expect("pre_execute has run");
        self.writer.write(rows, &self.bindings, self.required.iter().copied(), |run| load.write(run))
    }

    fn post_execute(&mut self, host: &Host) -> Result<()> {
        self.load.as_mut().map_or(Ok(()), |load| load.finish(host))
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        self.load.as_mut().map_or(Ok(()), Load::tidy)
    }
}
