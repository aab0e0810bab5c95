use penstock_columns::{Buffer, Column, DataType, Field};
use penstock_contract::{self as contract, SqlReply, SqlRequest};

use super::database::unexpected;
use super::table::{no_column, position_of};
use super::{Database, SqlColumn, Statement};
use crate::{Batch, Error, Result};

/// A statement to be read from, and how.
#[derive(Clone, Debug)]
pub struct Query {
    pub(super) query: contract::Query,
    pub(super) parameters: Buffer,
}

impl Query {
    /// Gives every column in its own type.
    pub fn new(Statement(statement): Statement) -> Self {
        let query =
            contract::Query { statement, wanted: Vec::new(), exact: false, max_rows: 1 << 14, max_bytes: 4 << 20 };
        Self { query, parameters: Buffer::new(1, Vec::new()) }
    }

    /// A column of one row for each place in the statement. Panics if one has another length.
    #[must_use]
    pub fn parameters(self, values: Vec<Column>) -> Self {
        Self { parameters: Buffer::new(1, values), ..self }
    }

    /// Gives just these columns, in these types. They are found by name or, failing that, by position if they are
    /// as many as the result has.
    #[must_use]
    pub fn columns(mut self, fields: &[Field]) -> Self {
        self.query.wanted = fields.iter().map(Into::into).collect();
        self
    }

    /// Gives [loose](SqlColumn::loose) columns as text, so that every value fits.
    #[must_use]
    pub fn exact(mut self) -> Self {
        self.query.exact = true;
        self
    }

    /// How large each buffer may be.
    #[must_use]
    pub fn buffers(mut self, max_rows: usize, max_bytes: usize) -> Self {
        (self.query.max_rows, self.query.max_bytes) = (max_rows as u32, max_bytes.try_into().unwrap_or(u32::MAX));
        self
    }
}

/// For each column that a query asks for, its position in the result and what it becomes.
pub(super) fn pick(query: &contract::Query, columns: &[SqlColumn]) -> Result<Vec<(usize, SqlColumn)>> {
    let wanted = &query.wanted;
    let renamed = |position: usize, name: &str, data_type| {
        (position, SqlColumn { name: name.into(), data_type, ..columns[position].clone() })
    };
    if wanted.is_empty() {
        let whole = |(position, column): (usize, &SqlColumn)| {
            let as_text = query.exact && column.loose && column.data_type != DataType::Binary;
            renamed(position, &column.name, if as_text { DataType::STRING } else { column.data_type })
        };
        return Ok(columns.iter().enumerate().map(whole).collect());
    }
    let named: Vec<_> = wanted.iter().map(|field| position_of(&field.name, columns)).collect();
    // By position, a name that is found elsewhere would silently get another column's values.
    let in_place = named.len() == columns.len() && (0..).zip(&named).all(|(at, found)| found.is_none_or(|f| f == at));
    let find = |(index, field): (usize, &contract::Field)| match named[index].or(in_place.then_some(index)) {
        Some(position) => Ok(renamed(position, &field.name, field.data_type.into())),
        None => Err(no_column("the result", &field.name, columns)),
    };
    wanted.iter().enumerate().map(find).collect()
}

/// A result that is being read. Dropping it closes it.
pub struct Cursor {
    pub(super) database: Database,
    /// `None` once it has ended.
    pub(super) id: Option<u32>,
    pub(super) columns: Vec<SqlColumn>,
    pub(super) outputs: Buffer,
}

/// Rows of a result, some of which may hold a value that does not fit its column's type.
pub struct Fetched {
    buffer: Buffer,
    errors: Vec<contract::RowError>,
}

impl Fetched {
    /// The rows, unless one has an error.
    pub fn whole(self) -> Result<Buffer> {
        self.errors.into_iter().next().map_or(Ok(self.buffer), |first| Err(Error(Box::new(first.error))))
    }

    /// Each with its row, in order.
    pub fn errors(&self) -> impl Iterator<Item = (usize, Error)> {
        self.errors.iter().map(|bad| (bad.row as usize, Error(Box::new(bad.error.clone()))))
    }

    /// The rows, in which a value that does not fit is NULL or cut.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}

/// With its bad rows rejected.
impl From<Fetched> for Batch {
    fn from(Fetched { buffer, errors }: Fetched) -> Self {
        let mut batch = Self::from(buffer);
        errors.into_iter().for_each(|bad| batch.reject(bad.row as usize, Error(Box::new(bad.error)), bad.raw));
        batch
    }
}

impl Cursor {
    pub fn columns(&self) -> &[SqlColumn] {
        &self.columns
    }

    pub fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(SqlColumn::field).collect()
    }

    /// The next rows, or `None` at the end.
    pub fn fetch(&mut self) -> Result<Option<Fetched>> {
        let Some(id) = self.id.take() else { return Ok(None) };
        match self.database.ask(SqlRequest::Fetch(id), Buffer::default())? {
            (SqlReply::Rows(errors), buffer) => {
                self.id = Some(id);
                Ok(Some(Fetched { buffer, errors }))
            }
            (SqlReply::Ended, outputs) => {
                self.outputs = outputs;
                Ok(None)
            }
            _ => Err(unexpected()),
        }
    }

    /// All the rows that are left, unless one has an error.
    pub fn fetch_all(&mut self) -> Result<Buffer> {
        let none = self.columns.iter().map(|column| Column::nulls(column.data_type, 0)).collect();
        let mut buffers = vec![Buffer::new(0, none)];
        while let Some(fetched) = self.fetch()? {
            buffers.push(fetched.whole()?);
        }
        Ok(Buffer::concat(&buffers))
    }

    /// After the end: a column of one row for each parameter that is not just an input.
    pub fn outputs(&self) -> &[Column] {
        self.outputs.columns()
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            self.database.ask(SqlRequest::Close(id), Buffer::default()).ok();
        }
    }
}
