//! The rows that a source or an enumerator reads: a query's or a table's, and which of their columns.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Dialect, Effect, Query, SqlColumn, Statement, TableName};

use crate::parameters::{Parameter, Parameters, Written};
use crate::property::{ListOrMap, StatedEffect, fields_of, invalid, names, position};

pub type Columns = Option<ListOrMap<String, TypeName>>;

enum Origin {
    Sql(String),
    Table(TableName),
}

pub struct Selection {
    pub database: Database,
    origin: Origin,
    pub parameters: Parameters<Column>,
    columns: Columns,
    effect: Option<Effect>,
}

/// A statement and the values for its places.
pub struct Bound {
    pub statement: Statement,
    pub values: Vec<Column>,
}

impl Bound {
    pub fn query(&self) -> Query {
        Query::new(self.statement.clone()).parameters(self.values.clone())
    }
}

impl Selection {
    pub fn new(
        host: &Host,
        connection: &str,
        (sql, table): (Option<String>, Option<TableName>),
        parameters: Written,
        columns: Columns,
        effect: Option<StatedEffect>,
    ) -> Result<Self> {
        let database = host.database(connection).map_err(|error| error.property(["connection"]))?;
        let origin = match (sql, table) {
            (Some(sql), None) => Origin::Sql(sql),
            (None, Some(table)) if parameters.is_none() => Origin::Table(table),
            (None, Some(_)) => return Err(invalid("a `table` takes no parameters").property(["parameters"])),
            (Some(_), Some(_)) => return Err(invalid("give `sql` or `table`, not both").property(["table"])),
            (None, None) => return Err(Error::new("property.missing", "give `sql` or `table`")),
        };
        let bind = |given: Parameter, unfit: &mut _| match given.direction.comes_back() {
            true => Err(invalid("only `execute-sql` and `sql-command` take output parameters")),
            false => Ok((given.direction, given.value(host, unfit)?)),
        };
        let parameters = Parameters::new(parameters, bind)?;
        let selection = Self { database, origin, parameters, columns, effect: effect.map(Effect::from) };
        match selection.chosen() {
            Some(chosen) if chosen.is_empty() => Err(invalid("`columns` is empty").property(["columns"])),
            _ => Ok(selection),
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.origin, Origin::Table(_))
    }

    /// Points an error at the query or the table.
    pub fn blame(&self, error: Error) -> Error {
        error.property([if self.is_table() { "table" } else { "sql" }])
    }

    fn chosen(&self) -> Option<Vec<&String>> {
        self.columns.as_ref().map(|columns| match columns {
            ListOrMap::List(list) => list.iter().collect(),
            ListOrMap::Map(map) => map.keys().collect(),
        })
    }

    /// The columns, if the package gives their types.
    pub fn declared(&self) -> Option<Vec<Field>> {
        match &self.columns {
            Some(ListOrMap::Map(columns)) => Some(fields_of(columns)),
            _ => None,
        }
    }

    /// Whether the statement can be made. Offline, a table's columns or the dialect may be unknown.
    pub fn is_known(&self, plan: &Plan) -> bool {
        !plan.is_offline() || (!self.is_table() && self.database.dialect().is_ok())
    }

    /// A table's has the chosen columns, and those that it is sorted by.
    pub fn statement(&self, sorted_by: &[&str]) -> Result<Bound> {
        let dialect = self.database.dialect()?;
        let bound = match &self.origin {
            Origin::Table(name) => Bound { statement: self.of_table(name, sorted_by, dialect)?, values: Vec::new() },
            Origin::Sql(sql) => {
                let script = self.parameters.parse(sql, dialect);
                let parsed = script.and_then(|script| script.into_single()).map_err(|error| self.blame(error))?;
                let effect = if parsed.is_query { Effect::Reads } else { Effect::Writes };
                let values = parsed.parameters.iter().map(|index| self.parameters.bound[*index].clone()).collect();
                Bound { statement: parsed.statement.with_effect(effect), values }
            }
        };
        let effect = self.effect.unwrap_or(bound.statement.effect());
        Ok(Bound { statement: bound.statement.with_effect(effect), ..bound })
    }

    fn of_table(&self, name: &TableName, sorted_by: &[&str], dialect: Dialect) -> Result<Statement> {
        let table = self.database.table(name).map_err(|error| self.blame(error))?;
        let mut columns: Vec<&str> = match self.chosen() {
            None => names(&table.columns).collect(),
            Some(chosen) => {
                let spelled = chosen.iter().map(|name| table.column(name).map(|column| column.name.as_str()));
                spelled.collect::<Result<_>>().map_err(|error| error.property(["columns"]))?
            }
        };
        for name in sorted_by {
            let spelled = &table.column(name).map_err(|error| error.property(["order_by"]))?.name;
            if !columns.contains(&spelled.as_str()) {
                columns.push(spelled);
            }
        }
        let select = format!("SELECT {} FROM {}", dialect.quote_list(columns), dialect.quote_table(&table.name));
        Ok(Statement::new(Effect::Reads, select))
    }

    /// Every column of a query's result.
    pub fn describe(&self, query: &Query) -> Result<Vec<SqlColumn>> {
        let columns = self.database.describe(query).map_err(|error| self.blame(error))?;
        if columns.is_empty() {
            let error = Error::new("sql.result", "the statement has no columns that can be known before it runs");
            return Err(self.blame(error.help("for a procedure, declare them: `columns: {id: int32, name: string}`")));
        }
        Ok(columns)
    }

    /// The chosen ones among a result's columns.
    pub fn fields(&self, columns: &[SqlColumn]) -> Result<Vec<Field>> {
        let Some(chosen) = self.chosen() else {
            return check_names(columns).map_err(|error| self.blame(error));
        };
        let field = |(index, name): (usize, &&String)| {
            let found = match chosen[..index].contains(name) {
                true => Err(Error::new("column.clash", format!("`{name}` is listed twice"))),
                false => position(name, names(columns)),
            };
            let found = found.map_err(|error| error.property(["columns", &index.to_string()]))?;
            Ok(Field::new(*name, columns[found].data_type))
        };
        chosen.iter().enumerate().map(field).collect()
    }
}

fn check_names(columns: &[SqlColumn]) -> Result<Vec<Field>> {
    for (index, column) in columns.iter().enumerate() {
        let message = match columns[..index].iter().position(|earlier| earlier.name == column.name) {
            _ if column.name.is_empty() => format!("column {} of the result has no name", index + 1),
            Some(first) => format!("columns {} and {} of the result are both `{}`", first + 1, index + 1, column.name),
            None => continue,
        };
        return Err(Error::new("column.name", message).help("give each its own name with AS"));
    }
    Ok(columns.iter().map(SqlColumn::field).collect())
}
