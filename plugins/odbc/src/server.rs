//! The other end of a session, and the connection's own short statements to it.

use std::sync::Arc;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, Direction};

use crate::ffi::{Carrier, Catalog, Cells, Command, Link, Watch};
use crate::{parameters, values};

#[derive(Clone)]
pub struct Server {
    pub link: Arc<Link>,
    pub watch: Option<Watch>,
    pub dialect: Dialect,
}

/// Each value as text.
pub type Row = Vec<Option<String>>;

impl Server {
    pub fn command(&self) -> Result<Command> {
        Command::new(&self.link, self.watch.as_ref())
    }

    /// For what must go through even when the task is stopping.
    pub fn unwatched(&self) -> Self {
        Self { watch: None, ..self.clone() }
    }

    pub fn run(&self, sql: &str) -> Result<()> {
        self.rows(sql, &[]).map(drop)
    }

    /// The rows of a small result. Each `?` is one of the texts.
    pub fn rows(&self, sql: &str, texts: &[&str]) -> Result<Vec<Row>> {
        let mut command = self.command()?;
        let parameter = |text: &&str| {
            parameters::encode(&Column::from_values(DataType::STRING, [*text])?, 0..1, Direction::Input, self.dialect)
        };
        command.bind(texts.iter().map(parameter).collect::<Result<_>>()?)?;
        command.execute_directly(sql)?;
        let mut rows = Vec::new();
        loop {
            rows.extend(text_rows(&mut command)?);
            if !command.next_result()? {
                return Ok(rows);
            }
        }
    }

    pub fn value(&self, sql: &str, texts: &[&str]) -> Result<Option<String>> {
        Ok(self.rows(sql, texts)?.pop().and_then(|mut row| row.pop()?))
    }

    pub fn ask(&self, question: &Catalog<'_>) -> Result<Vec<Row>> {
        let mut command = self.command()?;
        command.ask(question)?;
        text_rows(&mut command)
    }
}

fn text_rows(command: &mut Command) -> Result<Vec<Row>> {
    let (width, mut rows) = (command.width()?, Vec::new());
    let (mut piece, mut value) = (Cells::new(Carrier::Utf16, 1, 1024), Vec::new());
    while width > 0 && command.fetch()? > 0 {
        let text = |column| {
            let has_value = command.read(column, &mut piece, &mut value)?;
            Ok(has_value.then(|| String::from_utf16_lossy(&values::units(&value).collect::<Vec<_>>())))
        };
        rows.push((0..width).map(text).collect::<Result<_>>()?);
    }
    Ok(rows)
}

/// Reads to the end of every result that is left, since an error may come with any of them, and counts the rows
/// that were changed. With `returns_changes`, the rows of a result are such rows.
pub fn drain(command: &mut Command, returns_changes: bool) -> Result<u64> {
    let mut changed = 0;
    loop {
        let has_rows = command.width()? > 0;
        if !has_rows || returns_changes {
            changed += command.changed_rows()?;
        }
        if has_rows {
            command.bind_columns(Vec::new())?;
            while command.fetch()? > 0 {}
        }
        if !command.next_result()? {
            return Ok(changed);
        }
    }
}
