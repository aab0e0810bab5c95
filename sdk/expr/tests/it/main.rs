//! The language, through the crate's public interface.

mod buffers;
mod language;
mod limits;
mod properties;

use penstock_columns::{Column, Field, Timestamp, text};
use penstock_expr::{Compiler, ExprError, Program, Results, Scope};

/// Columns and variables. The clock stands at 2024-02-29 23:30:00.1234567 UTC, an hour behind local time.
#[derive(Default)]
struct World {
    fields: Vec<Field>,
    columns: Vec<Column>,
    variables: Vec<(String, Column)>,
}

impl Scope for World {
    fn columns(&self) -> &[Field] {
        &self.fields
    }

    fn variable(&self, name: &str) -> Result<Column, String> {
        let found = self.variables.iter().find(|(known, _)| known == name);
        found.map(|(_, value)| value.clone()).ok_or_else(|| format!("there is no variable `{name}`"))
    }

    fn now(&self) -> (Timestamp, i32) {
        (Timestamp { ticks: 17_092_494_001_234_567 }, 3600)
    }
}

/// A column from its values' text, separated by `|`.
fn column(data_type: &str, values: &str) -> Column {
    let data_type = data_type.parse().unwrap();
    let one =
        |value| if value == "NULL" { Column::nulls(data_type, 1) } else { text::parse(data_type, value).unwrap() };
    Column::concat(&values.split('|').map(one).collect::<Vec<_>>())
}

impl World {
    fn with(mut self, name: &str, column: Column) -> Self {
        self.fields.push(Field::new(name, column.data_type()));
        self.columns.push(column);
        self
    }

    fn column(self, name: &str, data_type: &str, values: &str) -> Self {
        self.with(name, column(data_type, values))
    }

    fn var(mut self, name: &str, data_type: &str, value: &str) -> Self {
        self.variables.push((name.into(), column(data_type, value)));
        self
    }

    fn compile(&self, text: &str, declared: Option<&str>) -> Result<Program, ExprError> {
        let mut compiler = Compiler::new(self);
        compiler.add(text, declared.map(|name| name.parse().unwrap()))?;
        Ok(compiler.finish())
    }

    fn inputs(&self, program: &Program) -> Vec<&Column> {
        program.columns().iter().map(|position| &self.columns[*position]).collect()
    }

    fn results(&self, program: &Program) -> Result<Vec<Results>, ExprError> {
        program.evaluate(self.columns[0].len(), &self.inputs(program))
    }

    /// Each row's result, separated by `|`: `ERROR`, `NULL`, or its text with `~` after a cut one.
    fn run_as(&self, text: &str, declared: Option<&str>) -> String {
        let program = self.compile(text, declared).unwrap_or_else(|error| panic!("{text}: {error}"));
        let Results { column, errors, truncations, .. } = self.results(&program).unwrap().remove(0);
        assert_eq!(column.check_values(), Ok(()), "{text}");
        let row = |row| {
            let [failed, cut] = [&errors, &truncations].map(|marks| marks.as_ref().is_some_and(|marks| marks.get(row)));
            let problem = program.explain(0, &self.inputs(&program), row).problem;
            assert_eq!(problem.is_some(), failed || cut, "{text}: row {row} alone and in its buffer");
            match (failed, column.is_null(row)) {
                (true, true) => "ERROR".into(),
                (false, true) => "NULL".into(),
                _ => format!("{}{}", column.value(row), if cut { "~" } else { "" }),
            }
        };
        (0..column.len()).map(row).collect::<Vec<_>>().join("|")
    }

    fn run(&self, text: &str) -> String {
        self.run_as(text, None)
    }

    fn refusal(&self, text: &str) -> ExprError {
        self.compile(text, None).err().unwrap_or_else(|| panic!("{text} compiles"))
    }
}
