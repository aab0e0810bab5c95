//! Expressions outside a data flow: `{expr: …}` properties and `penstock eval`.

use std::cell::Cell;
use std::sync::Arc;

use penstock_columns::{Column, Timestamp};
use penstock_expr::ExprError;

use crate::diagnostic::{Diagnostics, Location, Problem, Source, problem};
use crate::variables::{Nature, Scope};

/// A moment, and the local zone's lead on UTC in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub now: Timestamp,
    pub zone_offset: i32,
}

impl Clock {
    pub fn read() -> Self {
        let now = jiff::Timestamp::now();
        Self {
            now: Timestamp::from_micros(now.as_microsecond()),
            zone_offset: jiff::tz::TimeZone::system().to_offset(now).seconds(),
        }
    }
}

/// What an expression can see, noting whether it looked at anything that may still change.
pub(crate) struct Environment<'a> {
    pub variables: &'a Scope,
    pub clock: Clock,
    /// An earlier task may yet set the variables.
    pub variables_may_change: bool,
    pub saw_unsettled: Cell<bool>,
}

impl penstock_expr::Scope for Environment<'_> {
    fn variable(&self, name: &str) -> Result<Column, String> {
        let (value, nature) = self.variables.get(name)?;
        if nature == Nature::Unset || (nature == Nature::Variable && self.variables_may_change) {
            self.saw_unsettled.set(true);
        }
        Ok(value)
    }

    fn now(&self) -> (Timestamp, i32) {
        (self.clock.now, self.clock.zone_offset)
    }
}

pub(crate) fn expression_problem(error: ExprError) -> Problem {
    let mut invalid = problem("expression.invalid", error.message);
    invalid.help = error.help;
    invalid
}

/// The value of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Evaluated {
    /// As SSIS names it: `DT_I4`.
    pub type_name: &'static str,
    /// Canonical text; `None` for NULL.
    pub text: Option<String>,
}

/// Evaluates an expression that uses no columns or variables.
pub fn evaluate(expression: &str) -> Result<Evaluated, Diagnostics> {
    let environment = Environment {
        variables: &Scope::default(),
        clock: Clock::read(),
        variables_may_change: false,
        saw_unsettled: false.into(),
    };
    let value = penstock_expr::evaluate(expression, &environment).map_err(|error| {
        let before = error.offset.and_then(|offset| expression.get(..offset)).unwrap_or("");
        let (line, column) = (before.split('\n').count(), before.chars().rev().take_while(|c| *c != '\n').count() + 1);
        expression_problem(error).at(&Location {
            source: Arc::new(Source { name: "expression".into(), text: expression.into() }),
            line,
            column,
        })
    })?;
    Ok(Evaluated { type_name: value.type_name(), text: value.text() })
}
