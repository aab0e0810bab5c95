//! The `sql-source` component.

mod outer;
mod watermark;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Cursor, Effect, TableName};
use sha2::{Digest, Sha256};

use self::outer::{Outer, SortKey};
use self::watermark::Watermark;
use crate::parameters::Written;
use crate::property::{StatedEffect, invalid};
use crate::selection::{Bound, Columns, Selection};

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
    /// The columns to sort by, as in `[day desc, id]`. With a key among them, a flow can resume.
    #[serde(default)]
    order_by: Vec<String>,
    /// The SQL itself gives its rows in one certain order, so a flow can resume.
    #[serde(default)]
    ordered: bool,
    /// Reads only the rows past the greatest value that a column had in the last run.
    watermark: Option<watermark::Properties>,
    /// What the SQL does, where its words do not show it.
    effect: Option<StatedEffect>,
}

pub struct SqlSource {
    selection: Selection,
    order_by: Vec<SortKey>,
    watermark: Option<Watermark>,
    fields: Vec<Field>,
    output: OutputId,
    max_rows: usize,
    max_bytes: usize,
    cursor: Option<Cursor>,
    fingerprint: Bytes,
}

impl Source for SqlSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-source", "Reads the rows of a table, a query or a procedure")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { connection, sql, table, parameters, columns, order_by, ordered, watermark, effect } =
            properties;
        let mut selection = Selection::new(plan.host(), &connection, (sql, table), parameters, columns, effect)?;
        let mut watermark = watermark.map(|written| Watermark::new(written, &mut selection, plan)).transpose()?;
        let order_by: Vec<SortKey> = order_by.iter().map(|key| SortKey::parse(key)).collect();
        let is_wrapped = !order_by.is_empty() || watermark.as_ref().is_some_and(Watermark::filters);
        if ordered && (is_wrapped || selection.is_table()) {
            let error = invalid("`ordered` is for `sql` that runs as it is written").help("use `order_by` alone");
            return Err(error.property(["ordered"]));
        }
        if ordered || !order_by.is_empty() {
            plan.resumable();
        }
        let fields = match selection.declared() {
            Some(fields) => fields,
            None => selection.fields(&selection.describe(&selection.statement(&[])?.query())?)?,
        };
        if let Some(watermark) = &mut watermark {
            watermark.find_column(&fields, &mut selection)?;
        }
        let source = Self {
            output: plan.produces("output", &fields),
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes(),
            selection,
            order_by,
            watermark,
            fields,
            cursor: None,
            fingerprint: Bytes::new(),
        };
        if source.selection.is_known(plan) {
            let bound = if plan.is_offline() { source.selection.statement(&[])? } else { source.statement()? };
            if bound.statement.effect() != Effect::Reads {
                plan.writes_to(&source.selection.database);
            }
        }
        Ok(source)
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.selection.parameters.check_values()?;
        if let Some(watermark) = &mut self.watermark {
            watermark.recall(&mut self.selection)?;
        }
        let bound = self.statement()?;
        self.fingerprint = fingerprint(&bound, &self.fields);
        let query = bound.query().columns(&self.fields).buffers(self.max_rows, self.max_bytes);
        self.cursor = Some(self.selection.database.query(&query).map_err(|error| self.selection.blame(error))?);
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let fetched = self.cursor.as_mut().map_or(Ok(None), Cursor::fetch);
        let Some(fetched) = fetched.map_err(|error| self.selection.blame(error))? else { return Ok(Progress::Done) };
        match &mut self.watermark {
            Some(watermark) => output.send(self.output, watermark.observe(fetched)?),
            None => output.send(self.output, fetched),
        }
        Ok(Progress::More)
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        Ok(self.fingerprint.clone())
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.watermark.as_ref().map_or(Ok(()), Watermark::remember)
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.cursor = None;
        Ok(())
    }
}

impl SqlSource {
    /// What is run: the package's own statement, inside another if its rows must be filtered or sorted.
    fn statement(&self) -> Result<Bound> {
        let filter = self.watermark.as_ref().and_then(Watermark::filter);
        let keys: Vec<&str> = self.order_by.iter().map(|key| key.column.as_str()).collect();
        let inner = self.selection.statement(&keys)?;
        if filter.is_none() && keys.is_empty() {
            return Ok(inner);
        }
        let columns = self.selection.describe(&inner.query())?;
        Outer { dialect: self.selection.database.dialect()?, columns: &columns, filter, order_by: &self.order_by }
            .around(inner)
    }
}

/// A digest, because a parameter may be a secret.
fn fingerprint(bound: &Bound, fields: &[Field]) -> Bytes {
    let value =
        |column: &Column| (column.data_type().to_string(), (!column.is_null(0)).then(|| column.value(0).to_string()));
    let values: Vec<_> = bound.values.iter().map(value).collect();
    let fields: Vec<_> = fields.iter().map(|field| (&field.name, field.data_type.to_string())).collect();
    let all = penstock_sdk::serde_json::json!([bound.statement.render(|_| "?".into()), values, fields]);
    Sha256::digest(all.to_string()).to_vec().into()
}
