//! Runs the SQL that this plugin writes.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Dialect, Effect, Query, Statement};

/// No identifier holds a NUL, so two of them can mark a constant's number in SQL text.
const MARK: char = '\0';

#[derive(Clone)]
pub struct Session {
    pub database: Database,
    pub dialect: Dialect,
    constants: Vec<Column>,
}

impl Session {
    pub fn new(database: &Database) -> Result<Self> {
        Ok(Self { database: database.clone(), dialect: database.dialect()?, constants: Vec::new() })
    }

    /// Text that stands for a value in this session's SQL, where it is bound as a parameter.
    pub fn constant(&mut self, value: Column) -> String {
        self.constants.push(value);
        format!("{MARK}{}{MARK}", self.constants.len() - 1)
    }

    fn statement(&self, text: &str, parameters: &mut Vec<Column>) -> Statement {
        let mut statement = Statement::new(Effect::Writes, "");
        for (index, piece) in text.split(MARK).enumerate() {
            statement = if index % 2 == 0 {
                statement.text(piece)
            } else {
                parameters.push(self.constants[piece.parse::<usize>().expect("`constant` wrote it")].clone());
                statement.parameter()
            };
        }
        statement
    }

    /// Counts the rows that it changed.
    pub fn run(&self, text: &str) -> Result<u64> {
        let mut parameters = Vec::new();
        let statement = self.statement(text, &mut parameters);
        self.database.execute(&statement, &Buffer::new(1, parameters))
    }

    /// Runs all the statements, or none, and counts the rows that they changed.
    pub fn run_all(&self, texts: &[String]) -> Result<u64> {
        let mut parameters = Vec::new();
        let statements: Vec<_> = texts.iter().map(|text| self.statement(text, &mut parameters)).collect();
        // A guess at the guilty row would be about the parameters, so the sieve gets one that it cannot use.
        let unblamed =
            |error: Error| if error.code() == penstock_sdk::sql::REFUSED { error.line(u64::MAX) } else { error };
        self.database.run_all(&statements, parameters).map_err(unblamed)
    }

    /// The rows of a query for `N` integers, but for those with a NULL.
    pub fn numbers<const N: usize>(&self, text: &str) -> Result<Vec<[i64; N]>> {
        let mut parameters = Vec::new();
        let statement = self.statement(text, &mut parameters);
        let fields: Vec<_> = (0..N).map(|index| Field::new(format!("penstock_{index}"), DataType::Int64)).collect();
        let found = self.database.query(&Query::new(statement).parameters(parameters).columns(&fields))?.fetch_all()?;
        let columns = found.columns();
        let whole = (0..found.rows()).filter(|row| columns.iter().all(|column| !column.is_null(*row)));
        Ok(whole.map(|row| std::array::from_fn(|index| columns[index].values::<i64>()[row])).collect())
    }
}
