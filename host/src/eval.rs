//! Expressions outside a data flow: properties, constraints, variables and `penstock eval`.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use penstock_columns::{Column, Timestamp, Value};
use penstock_expr::{ExprError, Scalar};

use crate::diagnostic::{Diagnostics, Location, Problem, Source, problem};
use crate::secrets::Secrets;
use crate::variables::{Held, Nature, Scope, Slot, text_of};
use crate::yaml::Yaml;

/// Expression variables that read each other.
const MAX_CHAIN: usize = 100;

/// A moment, and the local zone's lead on UTC in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub now: Timestamp,
    pub zone_offset: i32,
}

impl Clock {
    pub fn read() -> Self {
        Self::at(jiff::Timestamp::now())
    }

    pub fn at(moment: jiff::Timestamp) -> Self {
        let zone_offset = jiff::tz::TimeZone::system().to_offset(moment).seconds();
        Self { now: Timestamp::from_micros(moment.as_microsecond()), zone_offset }
    }
}

/// What an expression can see, noting whether it looked at a secret or at anything that may still change.
pub(crate) struct Environment<'a> {
    variables: &'a Scope,
    pub secrets: &'a Secrets,
    clock: Cell<Option<Clock>>,
    /// An earlier task may yet set the variables.
    variables_may_change: bool,
    /// For an expression of a guest's: which variables it may name.
    pub allows: &'a dyn Fn(&str) -> bool,
    pub saw_unsettled: Cell<bool>,
    pub saw_secret: Cell<bool>,
    /// The depths at which the expression variables in hand were declared.
    floors: RefCell<Vec<usize>>,
    /// Each is computed once for an outermost expression. `None` while it is under way.
    computed: RefCell<HashMap<*const Slot, Option<(Column, bool)>>>,
}

impl<'a> Environment<'a> {
    pub fn new(variables: &'a Scope, secrets: &'a Secrets, variables_may_change: bool) -> Self {
        let (clock, saw_unsettled, saw_secret, floors, computed) = Default::default();
        Self {
            variables,
            secrets,
            clock,
            variables_may_change,
            allows: &|_| true,
            saw_unsettled,
            saw_secret,
            floors,
            computed,
        }
    }

    pub fn at(self, clock: Clock) -> Self {
        Self { clock: Some(clock).into(), ..self }
    }

    pub fn read(&self, name: &str) -> Result<Held, String> {
        if self.floors.borrow().is_empty() && !(self.allows)(name) {
            return Err(format!("`{name}` is not granted"));
        }
        let found = self.variables.find(name, self.floors.borrow().last().copied());
        let (slot, owner) = match found {
            Ok(found) => found,
            Err(unknown) => {
                self.saw_unsettled.update(|saw| saw || self.variables_may_change);
                return self.variables.system(name).map(Held::Scalar).ok_or(unknown);
            }
        };
        if let Some(expression) = &slot.declared.expression {
            return self.compute(slot, owner, expression).map(Held::Scalar);
        }
        let may_change =
            self.variables_may_change && (slot.declared.nature == Nature::Variable || slot.declared.at.is_none());
        let content = slot.content.lock();
        if content.is_lost {
            return Err(format!(
                "`{name}` has no value: an earlier run set it from a secret, which no checkpoint keeps, in work that is \
                 committed; give it one with --set and add --set checkpoint.resume=force"
            ));
        }
        self.saw_unsettled.update(|saw| saw || may_change || slot.declared.nature == Nature::Unset);
        self.saw_secret.update(|saw| saw || content.sensitive);
        Ok(content.value.clone())
    }

    fn compute(&self, slot: &Slot, owner: &Scope, expression: &Yaml) -> Result<Column, String> {
        let name = slot.declared.written_name();
        match self.computed.borrow().get(&std::ptr::from_ref(slot)) {
            Some(Some((value, sensitive))) => {
                self.saw_secret.update(|saw| saw || *sensitive);
                return Ok(value.clone());
            }
            Some(None) => return Err(format!("the expression of `{name}` depends on itself")),
            None if self.floors.borrow().len() >= MAX_CHAIN => {
                return Err(format!("more than {MAX_CHAIN} expression variables depend on each other"));
            }
            None => {}
        }
        self.computed.borrow_mut().insert(slot, None);
        self.floors.borrow_mut().push(owner.depth());
        let outer_secret = self.saw_secret.replace(slot.declared.sensitive);
        let value = match self.evaluate(expression) {
            Ok(Some(value)) => slot
                .fit(Held::Scalar(value.column()))
                .or_else(|misfit| self.put_off(misfit).map(|()| slot.declared.initial.clone())),
            Ok(None) => Ok(slot.declared.initial.clone()),
            Err(problem) if self.floors.borrow().len() > 1 => Err(problem.message),
            Err(problem) => Err(format!("`{name}` cannot be computed: {}", problem.message)),
        };
        let sensitive = self.saw_secret.get();
        self.saw_secret.set(sensitive || outer_secret);
        self.floors.borrow_mut().pop();
        let mut computed = self.computed.borrow_mut();
        computed.remove(&std::ptr::from_ref(slot));
        let Held::Scalar(value) = value? else {
            return Err(format!("`{name}` is a rowset, which no expression gives"));
        };
        if !self.floors.borrow().is_empty() {
            computed.insert(slot, Some((value.clone(), sensitive)));
        } else {
            computed.clear();
        }
        Ok(value)
    }

    /// A failure with values that may still change proves nothing.
    fn put_off<E>(&self, failure: E) -> Result<(), E> {
        if self.saw_unsettled.get() { Ok(()) } else { Err(failure) }
    }

    /// Keeps what is made from a secret, and the values in an error, from being shown.
    fn guarded<T>(
        &self,
        work: impl FnOnce() -> Result<T, ExprError>,
        text: impl Fn(&T) -> Option<String>,
    ) -> Result<Option<T>, ExprError> {
        let outer_secret = !self.floors.borrow().is_empty() && self.saw_secret.get();
        self.saw_secret.set(outer_secret);
        match work() {
            Ok(value) => {
                if self.saw_secret.get() {
                    text(&value).inspect(|text| self.secrets.add_derived(text));
                }
                Ok(Some(value))
            }
            Err(mut error) if error.depends_on_variables => {
                if self.saw_secret.get() {
                    error.message =
                        "the expression fails for these values, which are not shown because it uses a secret".into();
                }
                self.put_off(error).map(|()| None)
            }
            Err(error) => Err(error),
        }
    }

    /// `None` if it cannot be evaluated until its variables have their values.
    pub fn evaluate(&self, expression: &Yaml) -> Result<Option<Scalar>, Problem> {
        self.value_of(expression.text()?).map_err(|error| located(error, expression))
    }

    pub fn value_of(&self, text: &str) -> Result<Option<Scalar>, ExprError> {
        self.guarded(|| penstock_expr::evaluate(text, self), Scalar::text)
    }

    /// The variable and its new value, or `None` as for [`Self::evaluate`].
    pub fn assignment(&self, text: &str) -> Result<Option<(String, Column)>, ExprError> {
        self.guarded(|| penstock_expr::assign(text, self), |(_, value)| text_of(value.value(0)))
    }

    /// False where it has to wait, as for [`Self::evaluate`].
    pub fn condition(&self, expression: &Yaml) -> Result<bool, Problem> {
        let Some(scalar) = self.evaluate(expression)? else { return Ok(false) };
        let invalid =
            |message: String, help: &str| problem("expression.condition", message).at(&expression.at).help(help);
        match scalar.column().value(0) {
            Value::Bool(holds) => Ok(holds),
            Value::Null if scalar.type_name() == "DT_BOOL" => {
                self.put_off(invalid("the condition is NULL".into(), "test for that with ISNULL")).map(|()| false)
            }
            _ => Err(invalid(
                format!("a condition is true or false, and this gives {}", scalar.type_name()),
                "compare it, as in `@n > 0`",
            )),
        }
    }
}

impl penstock_expr::Scope for Environment<'_> {
    fn variable(&self, name: &str) -> Result<Column, String> {
        match self.read(name)? {
            Held::Scalar(value) => Ok(value),
            Held::Rowset(_) => Err(format!("`{name}` is a rowset, and a single value is needed here")),
        }
    }

    fn now(&self) -> (Timestamp, i32) {
        let clock = self.clock.get().unwrap_or_else(Clock::read);
        self.clock.set(Some(clock));
        (clock.now, clock.zone_offset)
    }
}

fn expression_problem(error: ExprError) -> Problem {
    let mut invalid = problem("expression.invalid", error.message);
    invalid.help = error.help;
    invalid
}

/// Points an error at its place in the expression as the package has it.
pub(crate) fn located(error: ExprError, expression: &Yaml) -> Problem {
    let at = expression.locate(error.offset.unwrap_or(0));
    expression.lost_quotes_help().iter().fold(expression_problem(error).at(&at), |invalid, help| invalid.also(help))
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
    let (scope, secrets) = Default::default();
    let value = penstock_expr::evaluate(expression, &Environment::new(&scope, &secrets, false)).map_err(|error| {
        let before = error.offset.and_then(|offset| expression.get(..offset)).unwrap_or("");
        let (line, column) = (before.split('\n').count(), before.chars().rev().take_while(|c| *c != '\n').count() + 1);
        expression_problem(error).at(&Location {
            source: Arc::new(Source::new("expression", expression.into())),
            line,
            column,
        })
    })?;
    Ok(Evaluated { type_name: value.type_name(), text: value.text() })
}
