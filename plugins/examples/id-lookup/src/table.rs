//! Reads keys and IDs from a database.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Effect, Query, Statement, Table};

use crate::Properties;
use crate::index::{Index, Keys, Match};

/// Oracle takes no longer list, and SQL Server not many more parameters.
const KEYS_PER_QUERY: usize = 1000;

pub struct IdTable {
    database: Database,
    table: Table,
    /// As this table spells them, with the types that they are read as.
    pub keys: Vec<Field>,
    pub id: Field,
}

impl IdTable {
    pub fn master(properties: &Properties, host: &Host) -> Result<Self> {
        if properties.keys.iter().len() == 0 {
            return Err(Error::new("property.invalid", "`keys` names no column").property(["keys"]));
        }
        let database = host.database(&properties.connection)?;
        let table = database.table(&properties.table).map_err(|error| error.property(["table"]))?;
        let key = |(_, name)| match table.column(name)?.field() {
            // Text that is too long for the master has no match there, and is no error.
            field if field.data_type.is_string() => Ok(Field::new(field.name, DataType::STRING)),
            Field { data_type: DataType::Float32 | DataType::Float64, .. } => {
                Err(Error::new("column.type", format!("`{name}` is a float, which is too inexact to be a key"))
                    .help("give a view that casts it"))
            }
            field => Ok(field),
        };
        let keys = properties.keys.iter().map(key).collect::<Result<_>>().map_err(|error| error.property(["keys"]))?;
        let id = table.column(&properties.id).map_err(|error| error.property(["id"]))?.field();
        Ok(Self { database, table, keys, id })
    }

    /// The history of this master. Its columns are read in the master's types.
    pub fn history(&self, properties: &Properties, host: &Host) -> Result<Self> {
        let connection = properties.history_connection.as_ref().ok_or_else(|| {
            Error::new("property.invalid", "`allow_history` needs a `history_connection`").property(["allow_history"])
        })?;
        let database = host.database(connection)?;
        let blame = |error: Error| error.context("in the history").property(["history_connection"]);
        let table = database.table(properties.history_table.as_ref().unwrap_or(&properties.table)).map_err(blame)?;
        let same = |field: &Field| Ok(Field::new(&table.column(&field.name).map_err(blame)?.name, field.data_type));
        Ok(Self { keys: self.keys.iter().map(same).collect::<Result<_>>()?, id: same(&self.id)?, database, table })
    }

    /// An index of all the rows, and their IDs.
    pub fn read_all(&self) -> Result<(Index, Column)> {
        let (keys, ids) = self.read(Query::new(self.select()?))?;
        Ok((Index::new(&keys), ids))
    }

    /// The same for just the rows that have one of these keys, which are asked for many at a time.
    pub fn read_some(&self, wanted: &Buffer) -> Result<(Index, Column)> {
        let (wanted, mut all_keys, mut all_ids) = (distinct(wanted), Vec::new(), Vec::new());
        for start in (0..wanted.rows()).step_by(KEYS_PER_QUERY) {
            let batch = wanted.slice(start..wanted.rows().min(start + KEYS_PER_QUERY));
            let (keys, ids) = self.read(self.select_among(&batch)?)?;
            // The query lets other keys through, and so may a collation. A row that two queries gave would look
            // like a duplicate.
            let exact =
                (0..).zip(Index::new(&batch).find(&Keys::new(&keys))).filter(|(_, found)| *found != Match::None);
            let exact: Vec<u32> = exact.map(|(row, _)| row).collect();
            all_keys.push(keys.take(&exact));
            all_ids.push(ids.take(&exact));
        }
        Ok((Index::new(&Buffer::concat(&all_keys)), Column::concat(&all_ids)))
    }

    fn fields(&self) -> Vec<Field> {
        self.keys.iter().chain([&self.id]).cloned().collect()
    }

    fn select(&self) -> Result<Statement> {
        let dialect = self.database.dialect()?;
        let columns = dialect.quote_list(self.fields().iter().map(|field| &field.name));
        Ok(Statement::new(Effect::Reads, format!("SELECT {columns} FROM {}", dialect.quote_table(&self.table.name))))
    }

    /// Narrows by the first key column alone: with a list for each, a database would seek every combination.
    fn select_among(&self, keys: &Buffer) -> Result<Query> {
        let values = distinct(&Buffer::new(keys.rows(), keys.columns()[..1].to_vec()));
        let condition = format!(" WHERE {} IN (", self.database.dialect()?.quote(&self.keys[0].name));
        let statement = self.select()?.text(&condition).parameter_list(values.rows()).text(")");
        // Values are bound, never written into the SQL.
        let parameters = (0..values.rows()).map(|row| values.columns()[0].slice(row..row + 1));
        Ok(Query::new(statement).parameters(parameters.collect()))
    }

    /// The keys and the IDs.
    fn read(&self, query: Query) -> Result<(Buffer, Column)> {
        let rows = self.database.query(&query.columns(&self.fields())).and_then(|mut cursor| cursor.fetch_all());
        let mut columns = rows.map_err(|error| error.context(format!("in `{}`", self.table.name)))?.into_columns();
        let ids = columns.pop().expect("the ID is the last column");
        Ok((Buffer::new(ids.len(), columns), ids))
    }
}

fn distinct(keys: &Buffer) -> Buffer {
    keys.take(&Index::new(keys).first_rows())
}
