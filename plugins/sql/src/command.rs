//! The `sql-command` transform.

use penstock_sdk::columns::ColumnBuilder;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Effect, Parsed, Query, Sieve};
use penstock_sdk::{ConnectionName, ShortForm};

use crate::execute::next_rows;
use crate::parameters::{Parameter, Parameters, Unfit, Way, Written};
use crate::property::{converted, fields_of, invalid};

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// The statement to run for each row.
    sql: String,
    /// A list for each `?`, or a map for each `:name` or `@name`. Each is a column's name, or settings.
    parameters: Written<RowParameter>,
    /// New columns and their types, for the row that the statement returns.
    #[serde(default)]
    returns: Map<TypeName>,
}

#[properties]
#[derive(Default)]
pub struct RowParameter {
    /// The column that gives the value. An output makes a new one, and `input_output` replaces it.
    column: Option<String>,
    /// In place of `column`: a variable, the same for every row.
    variable: Option<String>,
    /// In place of `column`: a constant or an `{expr: …}`.
    value: Option<String>,
    /// The type of a new column, or the one to bind a `variable` or `value` as.
    #[serde(rename = "type")]
    data_type: Option<TypeName>,
    #[serde(default)]
    direction: Way,
}

impl ShortForm for RowParameter {
    type Text = String;

    fn from_text(column: String) -> Self {
        Self { column: Some(column), ..Self::default() }
    }
}

enum Given {
    Column(InputColumn),
    Constant(Column),
}

/// A parameter's value, and the place among the new columns of what comes back.
type Bound = (Given, Option<usize>);

pub struct SqlCommand {
    database: Database,
    /// None only offline, where the dialect may be unknown.
    parsed: Option<Parsed>,
    parameters: Parameters<Bound>,
    /// Those of the returned row come first.
    new_columns: Vec<(NewColumn, Field)>,
    returned: Vec<Field>,
    sieve: Sieve,
}

fn blame(error: Error) -> Error {
    error.property(["sql"])
}

impl RowParameter {
    fn bind(
        self,
        plan: &mut Plan,
        new_columns: &mut Vec<(NewColumn, Field)>,
        unfit: &mut Unfit,
    ) -> Result<(Way, Bound)> {
        let Self { column, variable, value, data_type, direction } = self;
        let Some(name) = column else {
            if direction.comes_back() {
                return Err(invalid("an output needs a `column` to go to"));
            }
            let constant = Parameter { variable, value, data_type, direction }.value(plan.host(), unfit)?;
            return Ok((direction, (Given::Constant(constant), None)));
        };
        if variable.is_some() || value.is_some() {
            return Err(invalid("give only one of `column`, `variable` and `value`"));
        }
        let (given, new) = match (direction.goes_in(), data_type) {
            (true, None) => {
                let input: InputColumn = plan.reads(&name)?;
                let new = direction.comes_back().then(|| plan.replaces(&name, input.data_type())).transpose()?;
                (Given::Column(input), new.map(|new| (new, input.data_type())))
            }
            (false, Some(TypeName(data_type))) => {
                (Given::Constant(Column::nulls(data_type, 1)), Some((plan.adds(&name, data_type)?, data_type)))
            }
            (true, Some(_)) => return Err(invalid("a column is bound in its own type").help("convert it first")),
            (false, None) => return Err(invalid(format!("the new column `{name}` needs a `type`"))),
        };
        let place = new.map(|_| new_columns.len());
        new_columns.extend(new.map(|(column, data_type)| (column, Field::new(name, data_type))));
        Ok((direction, (given, place)))
    }
}

impl Transform for SqlCommand {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-command", "Runs a statement for each row")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let database = plan.host().database(&properties.connection).map_err(|error| error.property(["connection"]))?;
        plan.writes_to(&database);
        plan.resumable();
        let (returned, mut new_columns) = (fields_of(&properties.returns), Vec::new());
        for field in &returned {
            let column = plan.adds(&field.name, field.data_type);
            new_columns.push((column.map_err(|error| error.property(["returns", &field.name]))?, field.clone()));
        }
        let parameters =
            Parameters::new(properties.parameters, |given, unfit| given.bind(plan, &mut new_columns, unfit))?;
        let mut command = Self { database, parsed: None, parameters, new_columns, returned, sieve: Sieve::new(false) };
        match command.database.dialect() {
            Ok(dialect) => command.parsed = Some(command.parse(&properties.sql, dialect, plan).map_err(blame)?),
            Err(_) if plan.is_offline() => {}
            Err(error) => return Err(error),
        }
        Ok(command)
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.parameters.check_values()
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let Some(parsed) = &self.parsed else { return Err(Error::new("offline", "the flow was planned offline")) };
        let values = |index: &usize| match &self.parameters.bound[*index].0 {
            Given::Column(column) => rows.column(*column).clone(),
            Given::Constant(value) => value.take(&vec![0; rows.count()]),
        };
        let values = Buffer::new(rows.count(), parsed.parameters.iter().map(values).collect());
        if !self.new_columns.is_empty() {
            return self.row_by_row(parsed, &values, rows).map_err(blame);
        }
        let send = |run| self.database.execute(&parsed.statement, &values.slice(run)).map(drop);
        for (row, error) in self.sieve.sift(rows.count(), send).map_err(blame)? {
            rows.reject(row, blame(error));
        }
        Ok(())
    }
}

impl SqlCommand {
    fn parse(&self, sql: &str, dialect: Dialect, plan: &Plan) -> Result<Parsed> {
        let parsed = self.parameters.parse(sql, dialect)?.into_single()?;
        if parsed.statement.effect() == Effect::CommitsItself {
            return Err(invalid("this statement cannot run inside the flow's transaction").help("use `execute-sql`"));
        }
        // Elsewhere a statement may be a batch, which makes tables of its own.
        if !plan.is_offline() && matches!(dialect, Dialect::Sqlite | Dialect::Postgres) {
            let sample = |index: &usize| match &self.parameters.bound[*index].0 {
                Given::Column(column) => Column::nulls(column.data_type(), 1),
                Given::Constant(value) => value.clone(),
            };
            let query = Query::new(parsed.statement.clone()).parameters(parsed.parameters.iter().map(sample).collect());
            // Not every driver can describe every statement that it can run.
            if let Some(missing) = self.database.describe(&query).err().filter(|error| error.code() == sql::NOT_FOUND) {
                return Err(missing);
            }
        }
        Ok(parsed)
    }

    fn row_by_row(&self, parsed: &Parsed, values: &Buffer, rows: &mut Rows) -> Result<()> {
        let builder = |(_, field): &(NewColumn, Field)| ColumnBuilder::new(field.data_type, values.rows());
        let mut builders: Vec<ColumnBuilder> = self.new_columns.iter().map(builder).collect();
        let query = Query::new(parsed.statement.clone()).columns(&self.returned);
        for row in 0..values.rows() {
            let query = query.clone().parameters(values.slice(row..row + 1).into_columns());
            match self.call(parsed, &query) {
                Ok(results) => {
                    results.iter().try_for_each(|(place, value)| builders[*place].push(value.value(0)))?;
                }
                Err(error) if error.code() == sql::REFUSED => rows.reject(row, blame(error)),
                // Also for a result that does not fit: the statement has run, so its row cannot be rejected.
                Err(error) => return Err(error),
            }
            builders.iter_mut().filter(|builder| builder.len() == row).for_each(ColumnBuilder::push_null);
        }
        for ((column, _), builder) in self.new_columns.iter().zip(builders) {
            rows.set_column(*column, builder.finish());
        }
        Ok(())
    }

    /// What comes back for one row, each with its place among the new columns.
    fn call(&self, parsed: &Parsed, query: &Query) -> Result<Vec<(usize, Column)>> {
        let mut cursor = self.database.query(query)?;
        let first = if self.returned.is_empty() { None } else { next_rows(&mut cursor)? };
        while cursor.fetch()?.is_some() {}
        let mut results: Vec<_> = first.into_iter().flat_map(Buffer::into_columns).enumerate().collect();
        for ((_, place), value) in self.parameters.returned(parsed, cursor.outputs())? {
            let Some(place) = *place else { continue };
            let field = &self.new_columns[place].1;
            results.push((place, converted(value, field.data_type).map_err(|error| error.column(&field.name))?));
        }
        Ok(results)
    }
}
