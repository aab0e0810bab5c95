//! The `sql-rows` enumerator.

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Cursor, Effect, TableName};

use crate::parameters::Written;
use crate::property::StatedEffect;
use crate::selection::{Columns, Selection};

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// One query, or a call of a procedure.
    sql: Option<String>,
    /// In place of `sql`: a table or a view.
    table: Option<TableName>,
    /// A list for each `?`, or a map for each `:name` or `@name`. Each is a variable's name, or settings.
    parameters: Written,
    /// The columns to give: a list, or a map to their types, which spares asking the database. By default, all.
    columns: Columns,
    /// What the SQL does, where its words do not show it.
    effect: Option<StatedEffect>,
}

pub struct SqlRows {
    selection: Selection,
    fields: Vec<Field>,
    output: OutputId,
    cursor: Option<Cursor>,
}

impl Enumerator for SqlRows {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-rows", "Yields the rows of a query, with its columns as fields")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { connection, sql, table, parameters, columns, effect } = properties;
        let selection = Selection::new(plan.host(), &connection, (sql, table), parameters, columns, effect)?;
        let fields = match selection.declared() {
            Some(fields) => fields,
            None => selection.fields(&selection.describe(&selection.statement(&[])?.query().exact())?)?,
        };
        if selection.is_known(plan) && selection.statement(&[])?.statement.effect() != Effect::Reads {
            plan.writes_to(&selection.database);
        }
        Ok(Self { output: plan.produces("output", &fields), selection, fields, cursor: None })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        let blame = |error| self.selection.blame(error);
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            unopened => {
                self.selection.parameters.check_values()?;
                let query = self.selection.statement(&[])?.query().columns(&self.fields);
                unopened.insert(self.selection.database.query(&query).map_err(blame)?)
            }
        };
        // One buffer at a time, so that the host can hold an endless result to its limit.
        let Some(fetched) = cursor.fetch().map_err(blame)? else { return Ok(Progress::Done) };
        output.send(self.output, fetched);
        Ok(Progress::More)
    }
}
