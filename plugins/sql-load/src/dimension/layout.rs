//! The part that each column of a dimension's table plays.

use penstock_sdk::Shortened;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Table};

use super::properties::{CHANGED_AT, Flag, KEYS, Properties};
use crate::binding::{self, Binding, Feed};

pub struct Layout {
    /// With the keys first.
    pub bindings: Vec<Binding>,
    pub current: Option<Marker>,
    pub inferred: Option<Marker>,
    pub valid_from: Option<SqlColumn>,
    pub valid_to: Option<SqlColumn>,
    pub open_start: Option<Column>,
    pub open_end: Option<Column>,
    /// The primary key, if it is a number that the database gives to each new version.
    pub surrogate: Option<SqlColumn>,
}

/// A flag's column and its two values.
pub struct Marker {
    pub column: SqlColumn,
    pub set: Column,
    pub clear: Column,
}

/// Collects the columns that the component writes, and the problems with them.
struct Finder<'a> {
    table: &'a Table,
    written: Vec<SqlColumn>,
    problems: Vec<Error>,
}

impl Layout {
    pub fn new(properties: &Properties, feeds: &[Feed], table: &Table) -> Result<Self, Vec<Error>> {
        let mut problems = Vec::new();
        let bindings = binding::bind(feeds, table, &mut problems);
        let mut finder =
            Finder { table, written: bindings.iter().map(|binding| binding.column.clone()).collect(), problems };
        let valid_from = match properties.changed_at {
            Some(_) => bindings.iter().find(|binding| binding.feed.property == CHANGED_AT).map(|at| at.column.clone()),
            None => finder.column("valid_from", properties.valid_from.as_deref()),
        };
        let valid_to = finder.column("valid_to", properties.valid_to.as_deref());
        let layout = Self {
            current: finder.marker("current_flag", properties.current_flag.as_ref()),
            inferred: finder.marker("inferred_flag", properties.inferred_flag.as_ref()),
            open_start: finder.value("open_start", valid_from.as_ref(), properties.open_start.as_deref()),
            open_end: finder.value("open_end", valid_to.as_ref(), properties.open_end.as_deref()),
            surrogate: finder.surrogate(),
            bindings,
            valid_from,
            valid_to,
        };
        let Finder { written, mut problems, .. } = finder;
        problems.extend(layout.period_problems(properties));
        let generated = written.iter().filter(|column| column.generated);
        problems.extend(generated.map(|column| binding::generated(table, column).help("leave it out")));
        problems.extend(binding::unfed(table, |name| written.iter().any(|column| column.name == name)));
        if problems.is_empty() { Ok(layout) } else { Err(problems) }
    }

    /// The bindings that a property made.
    pub fn role(&self, property: &'static str) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(move |binding| binding.feed.property == property)
    }

    pub fn columns(&self, property: &'static str) -> impl Iterator<Item = &SqlColumn> {
        self.role(property).map(|binding| &binding.column)
    }

    pub fn keys(&self) -> &[Binding] {
        &self.bindings[..self.role(KEYS).count()]
    }

    /// The positions of the bindings that no row may leave NULL.
    pub fn required(&self) -> impl Iterator<Item = usize> {
        (0..self.bindings.len()).filter(|position| [KEYS, CHANGED_AT].contains(&self.bindings[*position].feed.property))
    }

    fn period_problems(&self, properties: &Properties) -> Vec<Error> {
        let mut problems = Vec::new();
        let Some(from) = &self.valid_from else { return problems };
        if properties.changed_at.is_none() && !from.loose && !binding::can_convert(DataType::Timestamp, from.data_type)
        {
            let error = Error::invalid(
                "valid_from",
                format!("`{}` is {}, which cannot hold the flow's start", from.name, from.declared),
            );
            problems.push(error.help("give the time of each change in `changed_at`"));
        }
        let Some(to) = &self.valid_to else { return problems };
        if (from.data_type, from.fraction_digits) != (to.data_type, to.fraction_digits) {
            let message = format!("`{}` is {} and `{}` is {}", from.name, from.declared, to.name, to.declared);
            problems.push(
                Error::invalid("valid_to", message)
                    .help("give them one type, so that a version ends as the next begins"),
            );
        }
        if !to.nullable && properties.open_end.is_none() {
            let error =
                Error::invalid("valid_to", format!("`{}` is NOT NULL, so a current version needs an end", to.name));
            problems.push(error.help("set `open_end`, such as to 9999-12-31"));
        }
        problems
    }
}

impl Finder<'_> {
    fn column(&mut self, property: &str, name: Option<&str>) -> Option<SqlColumn> {
        let column = self.table.column(name?).map_err(|error| self.problems.push(error.property([property]))).ok()?;
        if self.written.iter().any(|other| other.name == column.name) {
            self.problems.push(binding::named_twice(&column.name).property([property]));
        }
        self.written.push(column.clone());
        Some(column.clone())
    }

    /// Reads a property's text as a value of a column.
    fn value(&mut self, property: &str, column: Option<&SqlColumn>, text: Option<&str>) -> Option<Column> {
        let (column, text) = (column?, text?);
        let (value, misfit) = constant(column, &Column::from_values(DataType::STRING, [text]).ok()?);
        if let Some(misfit) = misfit {
            let message = format!("`{}` is {}, and cannot hold `{text}`: {misfit}", column.name, column.declared);
            self.problems.push(Error::invalid(property, message));
        }
        Some(value)
    }

    fn marker(&mut self, property: &str, flag: Option<&Shortened<Flag>>) -> Option<Marker> {
        let Shortened(flag) = flag?;
        let column = self.column(property, Some(&flag.column))?;
        let set = self.value(property, Some(&column), flag.set.as_deref().or(Some("1")))?;
        let clear = self.value(property, Some(&column), flag.clear.as_deref().or(Some("0")))?;
        if flag.set.is_some() != flag.clear.is_some() || (set == clear && !set.is_null(0)) {
            let error = Error::invalid(property, "a flag needs two different values");
            self.problems.push(error.help("give both `set` and `clear`, or neither"));
        }
        Some(Marker { column, set, clear })
    }

    fn surrogate(&self) -> Option<SqlColumn> {
        let mut key = self.table.columns.iter().filter(|column| column.key);
        let column = key.next().filter(|_| key.next().is_none())?;
        let is_whole = column.data_type.is_integer() || matches!(column.data_type, DataType::Decimal { scale: 0, .. });
        (is_whole && self.written.iter().all(|other| other.name != column.name)).then(|| column.clone())
    }
}

/// One value in a column's type, and why it had to be cut or is NULL. A loose column's type is used where it serves,
/// since a comparison with text would not find a number or a date.
pub fn constant(column: &SqlColumn, value: &Column) -> (Column, Option<Error>) {
    let mut strict = column.clone();
    strict.loose = false;
    match strict.fit(value) {
        (fitted, _) if column.loose && fitted.is_null(0) => (value.clone(), None),
        (fitted, mut misfits) => (fitted, misfits.pop().map(|(_, misfit)| misfit.into())),
    }
}
