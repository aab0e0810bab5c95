//! A reference in a database.

mod asker;
mod cache;
mod fetch;
mod infer;
mod narrow;
mod statement;
mod turn;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Database, Dialect, Effect, Query, SqlColumn, Statement, TableName};

pub use self::asker::Asker;
use crate::origin::position;
use crate::properties::{Cache, Properties};
use crate::table::OnDuplicate;

#[derive(Clone)]
pub struct Reference {
    pub cache: Cache,
    database: Database,
    dialect: Dialect,
    rows: Source,
    described: Vec<SqlColumn>,
    /// Each described column, in the type that it is read as.
    fields: Vec<Field>,
}

#[derive(Clone)]
enum Source {
    Table(TableName),
    /// With a value for each of its places.
    Statement(Statement, Vec<Column>),
}

impl Reference {
    pub fn plan(connection: &str, properties: &Properties, plan: &mut Plan) -> Result<Self> {
        let cache = properties.cache.unwrap_or(Cache::Full);
        check_settings(properties, cache)?;
        let database = plan.host().database(connection)?;
        let (rows, described) = match (&properties.table, &properties.sql) {
            (Some(name), None) => {
                let table = database.table(name).map_err(|error| error.property(["table"]))?;
                (Source::Table(table.name), table.columns)
            }
            (None, Some(text)) => {
                let (statement, values) = statement::plan(text, properties, database.dialect()?, plan.host())?;
                if statement.effect() != Effect::Reads {
                    plan.writes_to(&database);
                }
                let described = database.describe(&Query::new(statement.clone()).parameters(values.clone()));
                (Source::Statement(statement, values), described.map_err(|error| error.property(["sql"]))?)
            }
            _ => return Err(Error::invalid("connection", "a reference in a database is either `table` or `sql`")),
        };
        let fields = described.iter().map(SqlColumn::field).collect();
        let mut reference = Self { cache, dialect: database.dialect()?, database, rows, described, fields };
        for (name, TypeName(data_type)) in properties.columns.iter().flatten() {
            let column = reference.position(name).map_err(|error| error.property(["columns", name]))?;
            reference.fields[column].data_type = *data_type;
        }
        Ok(reference)
    }

    fn position(&self, name: &str) -> Result<usize> {
        let owner = match &self.rows {
            Source::Table(name) => format!("the table `{name}`"),
            Source::Statement(..) => "the result of `sql`".into(),
        };
        let column = position(&self.fields, name, sql::NOT_FOUND, &owner)?;
        if self.fields[column + 1..].iter().any(|other| other.name == self.fields[column].name) {
            let message = format!("{owner} has more than one column `{name}`");
            return Err(Error::new("column.clash", message).help("give each its own name with AS"));
        }
        Ok(column)
    }

    /// As it is read, and as the database describes it.
    pub fn column(&self, name: &str) -> Result<(&Field, &SqlColumn)> {
        self.position(name).map(|column| (&self.fields[column], &self.described[column]))
    }

    pub fn primary_key(&self) -> impl Iterator<Item = &str> {
        let is_table = matches!(self.rows, Source::Table(_));
        self.described.iter().filter(move |column| is_table && column.key).map(|column| column.name.as_str())
    }

    pub fn read_all(&self, fields: &[Field], take: impl FnMut(Buffer) -> Result<()>) -> Result<()> {
        // As it was written, since not every statement can stand as a subquery.
        let query = match &self.rows {
            Source::Statement(statement, values) => (statement.clone(), values.clone()),
            Source::Table(_) => self.select(fields),
        };
        self.read(query, fields, take)
    }

    /// A query that a `WHERE` can follow, with its parameters.
    fn select(&self, fields: &[Field]) -> (Statement, Vec<Column>) {
        let names = self.dialect.quote_list(fields.iter().map(|field| &field.name));
        let select = Statement::new(Effect::Reads, format!("SELECT {names} FROM "));
        match &self.rows {
            Source::Table(name) => (select.text(&self.dialect.quote_table(name)), Vec::new()),
            Source::Statement(inner, values) => (select.text("(").append(inner).text("\n) looked_up"), values.clone()),
        }
    }

    fn read(
        &self,
        (statement, values): (Statement, Vec<Column>),
        fields: &[Field],
        mut take: impl FnMut(Buffer) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = self.database.query(&Query::new(statement).parameters(values).columns(fields))?;
        while let Some(fetched) = cursor.fetch()? {
            let help = "this value is in the reference: correct it, or give its column another type in `columns`";
            take(fetched.whole().map_err(|error| error.help(help))?)?;
        }
        Ok(())
    }
}

/// What can be checked without the database.
fn check_settings(properties: &Properties, cache: Cache) -> Result<()> {
    let picks = matches!(properties.on_duplicate, Some(OnDuplicate::First | OnDuplicate::Last));
    if properties.table.is_some() && properties.parameters.is_some() {
        Err(Error::invalid("parameters", "`parameters` are for `sql`, and the reference is a `table`"))
    } else if properties.cache_mb.is_some() && cache != Cache::Partial {
        Err(Error::invalid("cache_mb", "`cache_mb` is the size of a partial cache").help("add `cache: partial`"))
    } else if properties.cache_mb.is_some_and(|size| !(1..=1024).contains(&size)) {
        Err(Error::invalid("cache_mb", "`cache_mb` is from 1 to 1024").help("for more, use `cache: full`"))
    } else if properties.keys.is_empty() && cache != Cache::Full {
        Err(Error::invalid("cache", "without `keys`, there is nothing to ask the database for")
            .help("use `cache: full`"))
    } else if properties.keys.is_empty() && properties.infer.is_some() {
        Err(Error::invalid("infer", "without `keys`, there is no member to insert"))
    } else if picks && properties.order_by.is_empty() && properties.sql.as_deref().is_some_and(statement::is_ordered) {
        let message = "the ORDER BY of `sql` does not decide which duplicate is the first or last";
        Err(Error::invalid("on_duplicate", message).help("select the columns that do, and list them in `order_by`"))
    } else {
        Ok(())
    }
}
