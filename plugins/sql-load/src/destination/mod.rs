//! The `sql-destination`.

mod prepare;
mod properties;
mod staged;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, TableName};

use self::properties::{Layout, Mode, Properties};
use self::staged::Staged;
use crate::binding::{Feed, first_problem};
use crate::refusals::Writer;

pub struct SqlDestination {
    properties: Properties,
    database: Database,
    feeds: Vec<Feed>,
    writer: Writer,
    running: Option<(Layout, Route)>,
}

enum Route {
    Bulk { table: TableName, columns: Vec<String> },
    Staged(Box<Staged>),
}

impl Destination for SqlDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-destination", "Inserts, updates or deletes a table's rows, in bulk")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let database = plan.host().database(&properties.connection)?;
        plan.writes_to(&database);
        if let Some(rows) = properties.commit_every {
            plan.commits_every(rows);
        }
        let feeds = properties.feeds(plan);
        let table = match properties.create {
            true => database.find_table(&properties.table)?,
            false => Some(database.table(&properties.table).map_err(|error| error.property(["table"]))?),
        };
        let problems = match table {
            Some(table) => properties.layout(&feeds, &table).err(),
            None => properties.new_key(&feeds).err().map(|problem| vec![problem]),
        };
        problems.into_iter().flatten().for_each(|problem| plan.report(problem));
        Ok(Self { properties, database, feeds, writer: Writer::new(plan), running: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Self { properties, database, feeds, .. } = self;
        if properties.create && database.find_table(&properties.table)?.is_none() {
            let fields: Vec<_> = feeds.iter().map(Feed::field).collect();
            let create = database.dialect()?.create_table(&properties.table, &fields, &properties.new_key(feeds)?);
            database.create_table(&properties.table, &create)?;
        }
        let table = database.table(&properties.table)?;
        let layout = properties.layout(feeds, &table).map_err(first_problem)?;
        if properties.truncate && !database.is_resumed()? {
            database.empty_table(&table).map_err(|error| error.property(["truncate"]))?;
        }
        if properties.require_empty && !database.is_resumed()? {
            prepare::require_empty(database, &table.name)?;
        }
        let route = if properties.mode == Mode::Insert && !layout.overrides_identity() {
            let columns = layout.bindings.iter().map(|binding| binding.column.name.clone()).collect();
            Route::Bulk { table: table.name, columns }
        } else {
            Route::Staged(Box::new(Staged::new(database, host, properties, &table.name, &layout)?))
        };
        if properties.null_takes_default {
            let has_default = |position: &usize| layout.bindings[*position].column.has_default;
            self.writer.defaulted = (0..layout.bindings.len()).filter(has_default).collect();
        }
        self.running = Some((layout, route));
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (layout, route) = self.running.as_mut().expect("pre_execute has run");
        let defaulted = self.writer.defaulted.clone();
        self.writer.write(rows, &layout.bindings, 0..layout.keys, |run| match route {
            Route::Bulk { table, columns } => {
                let is_left_out =
                    |position: &usize| defaulted.contains(position) && run.columns()[*position].is_null(0);
                let kept = (0..columns.len()).filter(|position| !is_left_out(position));
                let (names, values): (Vec<_>, Vec<_>) =
                    kept.map(|position| (columns[position].clone(), run.columns()[position].clone())).unzip();
                // A load needs a column.
                match names.is_empty() {
                    true => self.database.load(table, columns, run),
                    false => self.database.load(table, &names, &Buffer::new(run.rows(), values)),
                }
                .map(|()| Vec::new())
            }
            Route::Staged(staged) => staged.write(run),
        })
    }

    fn post_execute(&mut self, host: &Host) -> Result<()> {
        if let Some((_, Route::Staged(staged))) = &self.running {
            staged.report(host);
        }
        Ok(())
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        match &mut self.running {
            Some((_, Route::Staged(staged))) => staged.tidy(),
            _ => Ok(()),
        }
    }
}
