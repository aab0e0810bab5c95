//! What the scope gives: columns, variables and the clock.

use penstock_columns::calendar::TICKS_PER_SECOND;
use penstock_columns::{Column, DataType, Field, Timestamp, nearest};

use super::Checker;
use crate::error::{ExprError, Result, excerpt};
use crate::graph::{Id, Node, Op};
use crate::types::Type;

fn position(fields: &[Field], name: &str) -> Result<Option<usize>> {
    if let Some(exact) = fields.iter().position(|field| field.name == name) {
        return Ok(Some(exact));
    }
    let lower = name.to_lowercase();
    let mut alike = fields.iter().enumerate().filter(|(_, field)| field.name.to_lowercase() == lower);
    match (alike.next(), alike.next()) {
        (Some((_, first)), Some((_, second))) => {
            Err(ExprError::new(format!("`{name}` could be the column `{}` or `{}`", first.name, second.name))
                .help("write it with the same capitals"))
        }
        (only, _) => Ok(only.map(|(index, _)| index)),
    }
}

impl Checker<'_> {
    pub(super) fn column(&mut self, source: Option<&str>, name: &str) -> Result<Id> {
        let fields = self.scope.columns();
        let full = source.map(|source| format!("{source}.{name}"));
        for candidate in full.as_deref().into_iter().chain([name]) {
            if let Some(index) = position(fields, candidate)? {
                return self.make(Op::Column(index), Vec::new(), Type::of(fields[index].data_type)?);
            }
        }
        let written = excerpt(full.as_deref().unwrap_or(name));
        let error = ExprError::new(format!("there is no column `{written}`"));
        let names = || fields.iter().map(|field| field.name.as_str());
        Err(match nearest(&written, names()).or_else(|| nearest(name, names())) {
            _ if self.expects_date_part() => error.help(format!("a date part goes in double quotes: \"{written}\"")),
            _ if self.scope.variable(name).is_ok() => error.help(format!("the variable is written @[{name}]")),
            None if fields.is_empty() => error.help("no columns can be read here; text goes in double quotes"),
            None => error.help(format!("the columns are {}", excerpt(&names().collect::<Vec<_>>().join(", ")))),
            near => error.suggest(near),
        })
    }

    pub fn variable(&mut self, name: &str) -> Result<Id> {
        let value = self.scope.variable(name).map_err(ExprError::new)?;
        if value.len() != 1 || value.is_pruned() {
            return Err(ExprError::new(format!("the variable `{name}` does not hold a single value")));
        }
        self.given(format!("@{name}"), Type::of(value.data_type())?, value)
    }

    /// GETDATE or GETUTCDATE.
    pub(super) fn clock(&mut self, local: bool) -> Result<Id> {
        let (utc, offset) = *self.now.get_or_insert_with(|| self.scope.now());
        let now = Timestamp { ticks: utc.ticks + if local { i64::from(offset) * TICKS_PER_SECOND } else { 0 } };
        let value = Column::from_vec(DataType::Timestamp, vec![now.micros().div_euclid(1000) * 1000]);
        self.given(if local { "GETDATE" } else { "GETUTCDATE" }.into(), Type::SSIS_TIMESTAMP, value)
    }

    fn given(&mut self, name: String, ty: Type, value: Column) -> Result<Id> {
        self.add(Node { constant: Some(value.into()), ..Node::new(Op::Given(name), Vec::new(), ty, self.offset) })
    }
}
