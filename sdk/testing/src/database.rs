use std::cell::Cell;
use std::sync::{Arc, Mutex};

use penstock_sdk::__private::Exportable;
use penstock_sdk::Rowset;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Driver, SqlColumn, Statement, Step, Table, TableName, Wish};

use crate::drive::{plain_request, validate};
use crate::world::{Link, World};
use crate::{lock, table};

type Answering = Box<dyn FnMut(&[Value<'_>]) -> Result<Rowset> + Send>;

/// A database with canned answers, for [`Harness::database`](crate::Harness::database).
///
/// It describes its tables, takes loads into them, and answers `SELECT columns FROM table`. It understands no other
/// SQL: any other query needs an answer of its own, and other statements are [recorded](crate::Ran::statements) and
/// change nothing. A run that fails leaves the tables as they were.
///
/// ```
/// # use penstock_sdk::prelude::*;
/// # use penstock_sdk::sql::{Effect, Query, Statement, TableName};
/// # struct Archive;
/// # impl Task for Archive {
/// #     type Properties = NoProperties;
/// #     fn provide_component_properties() -> ComponentInfo { ComponentInfo::new("acme/archive", "") }
/// #     fn validate(_: NoProperties, _: &mut Plan) -> Result<Self> { Ok(Self) }
/// #     fn execute(&mut self, host: &Host) -> Result<()> {
/// #         let shop = host.database("shop")?;
/// #         let paid = Query::new(Statement::new(Effect::Reads, "SELECT id FROM orders WHERE paid"));
/// #         let ids = shop.query(&paid)?.fetch_all()?;
/// #         shop.load(&TableName::from_parts(["archive"]), &["id".into()], &ids)?;
/// #         shop.execute(&Statement::new(Effect::Writes, "DELETE FROM orders WHERE id = ").parameter(), &ids).map(drop)
/// #     }
/// # }
/// use penstock_testing::{FakeDatabase, harness};
///
/// let shop = FakeDatabase::new().table("archive", "id: int64").query("where paid", "id: int64 \n 7");
/// let ran = harness!(Archive).database("shop", shop).run();
/// ran.assert_table("shop", "archive", "id \n 7");
/// assert_eq!(ran.statements[1], "DELETE FROM orders WHERE id = 7");
/// ```
#[must_use]
pub struct FakeDatabase {
    dialect: Dialect,
    tables: Tables,
    answers: Vec<(String, Answering)>,
    /// The rows of the open query that have not been fetched.
    result: Buffer,
}

pub(crate) type Tables = Arc<Mutex<Map<Rowset>>>;

impl Default for FakeDatabase {
    fn default() -> Self {
        Self::new()
    }
}

impl FakeDatabase {
    /// An empty one, which speaks standard SQL.
    pub fn new() -> Self {
        Self { dialect: Dialect::Standard, tables: Tables::default(), answers: Vec::new(), result: Buffer::default() }
    }

    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Adds a table with these [columns and rows](crate#tables).
    #[track_caller]
    pub fn table(self, name: &str, table: &str) -> Self {
        let rows = table::read(table);
        lock(&self.tables).insert(name.into(), rows);
        self
    }

    /// Gives these rows for SQL that has this text in it, whatever its case, spacing and quoting of names. The first
    /// answer that suits is used.
    #[track_caller]
    pub fn query(mut self, text: &str, table: &str) -> Self {
        let rows = table::read(table);
        self.answers.push((plain(text), Box::new(move |_| Ok(rows.clone()))));
        self
    }

    /// As [`FakeDatabase::query`], with a table or an error that depends on the parameters. It is also asked about each
    /// row of a statement that is executed or loaded, where only an error matters.
    pub fn answer(
        mut self,
        text: &str,
        mut answer: impl FnMut(&[Value<'_>]) -> Result<String> + Send + 'static,
    ) -> Self {
        let read = |text: String| if text.is_empty() { Rowset::default() } else { table::read(&text) };
        self.answers.push((plain(text), Box::new(move |parameters| answer(parameters).map(read))));
        self
    }

    pub(crate) fn connect(self, name: &str, world: &Arc<World>) {
        world.state().tables.insert(name.into(), self.tables.clone());
        CONNECTING.set(Some(self));
        let planned = validate(&<Served as Exportable<_>>::component(), world.clone(), &plain_request());
        let (instance, plan) = planned.expect("the database has no properties to be wrong");
        world.link(name, Link::serving(plan.offer, instance));
    }

    fn canned(&mut self, sql: &str, parameters: &Buffer, row: usize) -> Option<Result<Rowset>> {
        let (_, answer) = self.answers.iter_mut().find(|(text, _)| sql.contains(text))?;
        Some(answer(&parameters.columns().iter().map(|column| column.value(row)).collect::<Vec<_>>()))
    }

    fn find(&self, name: &str) -> Option<(String, Rowset)> {
        let tables = lock(&self.tables);
        tables.iter().find(|(own, _)| plain(own) == plain(name)).map(|(name, rows)| (name.clone(), rows.clone()))
    }

    /// `None` unless the query is of plain columns of a whole table.
    fn select(&self, sql: &str) -> Option<Rowset> {
        let (names, table) = sql.strip_prefix("select ")?.split_once(" from ")?;
        let (_, whole) = self.find(table)?;
        if names == "*" {
            return Some(whole);
        }
        let column = |name: &str| {
            let position = whole.fields.iter().position(|field| plain(&field.name) == name.trim())?;
            Some((whole.fields[position].clone(), whole.buffer.columns()[position].clone()))
        };
        let (fields, columns) = names.split(',').map(column).collect::<Option<_>>()?;
        Some(Rowset::new(fields, Buffer::new(whole.buffer.rows(), columns)))
    }

    fn columns(&self, rows: &Rowset) -> Vec<SqlColumn> {
        let column =
            |field: &Field| SqlColumn::new(&field.name, field.data_type, self.dialect.type_name(field.data_type));
        rows.fields.iter().map(column).collect()
    }
}

/// In lower case, with single spaces and no quotes around names.
fn plain(sql: &str) -> String {
    let bare = sql.to_lowercase().replace(['"', '`', '[', ']'], "");
    bare.trim_end().trim_end_matches(';').split_whitespace().collect::<Vec<_>>().join(" ")
}

thread_local! {
    /// A component is made from JSON alone, so the database reaches it this way.
    static CONNECTING: Cell<Option<FakeDatabase>> = const { Cell::new(None) };
}

/// As a real connection it gets the SDK's choice and conversion of columns.
struct Served(FakeDatabase);

impl Connection for Served {
    type Properties = NoProperties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("testing/database", "Gives canned answers")
    }

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        let database = CONNECTING.take().unwrap_or_default();
        plan.offers_database("", Some(database.dialect), true);
        Ok(Self(database))
    }

    fn driver(&mut self) -> Result<&mut dyn Driver> {
        Ok(self)
    }
}

impl Driver for Served {
    fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        let bare = |name: &String| Table::new(TableName::from_parts(name.split('.')), false, Vec::new());
        Ok(lock(&self.0.tables).keys().map(bare).collect())
    }

    fn table(&mut self, name: &TableName) -> Result<Option<Table>> {
        let found = self.0.find(&name.to_string());
        Ok(found.map(|(name, rows)| Table::new(TableName::from_parts(name.split('.')), false, self.0.columns(&rows))))
    }

    fn describe(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        self.query(statement, parameters)
    }

    fn query(&mut self, statement: &Statement, parameters: &Buffer) -> Result<Vec<SqlColumn>> {
        let written = statement.render(|_| "?".into());
        let sql = plain(&written);
        let rows = self.0.canned(&sql, parameters, 0).or_else(|| self.0.select(&sql).map(Ok)).unwrap_or_else(|| {
            let unknown = Error::new(sql::FAILED, format!("the fake database has no answer to: {written}"));
            Err(unknown.help("give it one with `FakeDatabase::query`"))
        })?;
        self.0.result = rows.buffer.clone();
        Ok(self.0.columns(&rows))
    }

    fn fetch(&mut self, wish: &Wish) -> Result<Step> {
        let left = std::mem::take(&mut self.0.result);
        let cut = left.rows().min(wish.max_rows);
        self.0.result = left.slice(cut..left.rows());
        Ok(if cut == 0 { Step::End(Buffer::default()) } else { Step::Rows(left.slice(0..cut)) })
    }

    fn close(&mut self) -> Result<()> {
        Ok(())
    }

    fn execute(&mut self, statement: &Statement, parameters: &Buffer) -> Result<u64> {
        let sql = plain(&statement.render(|_| "?".into()));
        (0..parameters.rows()).try_for_each(|row| self.0.canned(&sql, parameters, row).transpose().map(drop))?;
        Ok(parameters.rows() as u64)
    }

    fn load(&mut self, name: &TableName, columns: &[String], rows: &Buffer) -> Result<()> {
        let missing = |what: String| Error::new(sql::NOT_FOUND, format!("the fake database has no {what}"));
        let (own, before) = self.0.find(&name.to_string()).ok_or_else(|| missing(format!("table `{name}`")))?;
        if let Some(column) = columns.iter().find(|column| before.fields.iter().all(|field| field.name != **column)) {
            return Err(missing(format!("column `{column}` in `{name}`")));
        }
        self.execute(&self.0.dialect.insert(name, columns), rows)?;
        let fitted = |field: &Field| {
            let Some(given) = columns.iter().position(|column| *column == field.name) else {
                return Ok(Column::nulls(field.data_type, rows.rows()));
            };
            let (values, misfits) = sql::convert(&rows.columns()[given], field.data_type);
            misfits.first().map_or(Ok(values), |(row, misfit)| {
                Err(Error::new(sql::REFUSED, misfit.reason()).column(&field.name).line((*row).into()))
            })
        };
        let added = Buffer::new(rows.rows(), before.fields.iter().map(fitted).collect::<Result<_>>()?);
        lock(&self.0.tables).insert(own, table::join(before.fields, vec![before.buffer, added]));
        Ok(())
    }

    // A load is whole or not at all by itself, and the harness undoes a run that fails.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        Ok(())
    }
}
