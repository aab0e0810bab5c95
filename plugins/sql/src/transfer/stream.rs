//! Streams the rows of tables, in an order that their foreign keys allow.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Cursor, Database, Effect, Query, Sieve, SqlColumn, Statement, Table, TableName};

use super::definition::Definition;

/// One table's rows on their way.
pub struct Stream<'a> {
    from: &'a Database,
    to: &'a Database,
    source: Table,
    target: TableName,
    query: Query,
    /// The target's, one for each that the query gives.
    columns: Vec<SqlColumn>,
    cursor: Option<Cursor>,
    copied: u64,
    /// The next rows, if the target has refused them.
    refused: Option<(Buffer, Error)>,
}

/// A table whose rows are refused waits for the others, since it may refer to theirs.
pub fn copy_all(host: &Host, mut streams: Vec<Stream<'_>>) -> Result<()> {
    while !streams.is_empty() {
        let mut has_moved = false;
        for stream in &mut streams {
            let before = stream.copied;
            stream.go_on(host)?;
            has_moved |= stream.copied > before;
        }
        streams.retain(|stream| stream.refused.is_some());
        // The children of a table with a bad row are refused too, and only for that reason.
        let stuck = streams.iter().filter_map(|stream| Some((stream, stream.refused.as_ref()?)));
        let cause = stuck.min_by_key(|(_, (_, error))| error.to_string().to_lowercase().contains("foreign key"));
        if let Some((stream, (rows, error))) = cause.filter(|_| !has_moved) {
            return Err(stream.blame_a_row(rows, error));
        }
    }
    Ok(())
}

impl<'a> Stream<'a> {
    pub fn new(
        host: &Host,
        (from, Definition { table: source, read_as }): (&'a Database, Definition),
        (to, target): (&'a Database, Table),
    ) -> Result<Self> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for field in read_as {
            let column = target.column(&field.name)?;
            // Rows with new keys would no longer be the ones that others refer to.
            if column.generated && !column.key {
                let (name, table) = (&field.name, &target.name);
                host.warn(format!("`{name}` of `{table}` is not copied: the database makes its values"));
                continue;
            }
            fields.push(field);
            columns.push(column.clone());
        }
        let dialect = from.dialect()?;
        let list = dialect.quote_list(fields.iter().map(|field| &field.name));
        let select = format!("SELECT {list} FROM {}", dialect.quote_table(&source.name));
        let query = Query::new(Statement::new(Effect::Reads, select)).columns(&fields);
        Ok(Self { from, to, source, target: target.name, query, columns, cursor: None, copied: 0, refused: None })
    }

    /// Copies until the end, or until rows are refused.
    fn go_on(&mut self, host: &Host) -> Result<()> {
        let mut again = self.refused.take().map(|(rows, _)| rows).filter(|_| self.cursor.is_some());
        while let Some(rows) = again.take().map_or_else(|| self.next_rows(), |rows| Ok(Some(rows)))? {
            host.go_on()?;
            match self.load(&rows) {
                Ok(()) => self.copied += rows.rows() as u64,
                Err(error) if error.code() == sql::REFUSED => {
                    // With nothing copied yet, it can start over and need hold no session meanwhile.
                    self.cursor.take_if(|_| self.copied == 0);
                    self.refused = Some((rows, error));
                    return Ok(());
                }
                Err(error) => return Err(error.context(format!("cannot write `{}`", self.target))),
            }
            host.progress(&self.target.to_string(), self.copied, None);
        }
        let rows = if self.copied == 1 { "1 row".into() } else { format!("{} rows", self.copied) };
        host.inform(format!("copied {rows} of `{}`", self.source.name));
        Ok(())
    }

    fn next_rows(&mut self) -> Result<Option<Buffer>> {
        let unread = |error: Error| error.context(format!("cannot read `{}`", self.source.name));
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            closed => closed.insert(self.from.query(&self.query).map_err(unread)?),
        };
        let Some(fetched) = cursor.fetch().map_err(unread)? else { return Ok(None) };
        let rows = fetched.buffer();
        if let Some((row, error)) = fetched.errors().next() {
            return Err(self.at(rows, row, error.help("correct the value, or copy this table with a data flow")));
        }
        let fit = |(column, values): (&SqlColumn, &Column)| {
            let (fitted, misfits) = column.fit(values);
            let Some((row, misfit)) = misfits.into_iter().next() else { return Ok(fitted) };
            let (table, declared) = (&self.target, &column.declared);
            let help = format!("it would go to {declared}; create `{table}` first, with a type that holds the value");
            let error = Error::from(misfit).column(&column.name).value(values.value(row as usize)).help(help);
            Err(self.at(rows, row as usize, error))
        };
        Ok(Some(Buffer::new(rows.rows(), self.columns.iter().zip(rows.columns()).map(fit).collect::<Result<_>>()?)))
    }

    fn load(&self, rows: &Buffer) -> Result<()> {
        let names: Vec<String> = self.columns.iter().map(|column| column.name.clone()).collect();
        self.to.load(&self.target, &names, rows)
    }

    /// Names a row of the buffer that comes next, by its number and its key.
    fn at(&self, rows: &Buffer, row: usize, error: Error) -> Error {
        let is_key = |column: &SqlColumn| self.source.column(&column.name).is_ok_and(|own| own.key);
        let keys = self.columns.iter().zip(rows.columns()).filter(|(column, _)| is_key(column));
        let keys: Vec<String> = keys.map(|(column, all)| format!("{} = {}", column.name, all.value(row))).collect();
        let key = if keys.is_empty() { String::new() } else { format!(" ({})", keys.join(", ")) };
        error.context(format!("table `{}`, row {}{key}", self.source.name, self.copied + row as u64 + 1))
    }

    fn blame_a_row(&self, rows: &Buffer, of_all: &Error) -> Error {
        let guilty = Sieve::new(true).sift(rows.rows(), |run| self.load(&rows.slice(run)));
        match guilty.unwrap_or_default().pop() {
            Some((row, error)) => self.at(rows, row, error),
            None => of_all.clone().context(format!("cannot write `{}`", self.target)),
        }
    }
}
