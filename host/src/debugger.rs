//! Stopping a run at its events, and looking at its variables and rows.

use std::borrow::Cow;
use std::sync::Arc;

use penstock_columns::{Buffer, Column, DataType, Field, Timestamp, Value};
use penstock_expr::{Compiler, Scope};

use crate::Evaluated;
use crate::eval::Environment;
use crate::execute::Frame;
use crate::secrets::MASK;
use crate::variables::{Held, Nature, text_of};

/// What [`Run::debugger`](crate::Run::debugger) takes. It is called on the threads that do the work, and a task
/// stands still until the call returns. `task` is a path as in the report, and is empty for the package.
pub trait Debugger: Send + Sync {
    /// Whether [`Self::event`] is to be called for this event, which is named as for handlers and logs.
    fn hears(&self, _task: &str, _event: &str) -> bool {
        false
    }

    /// It comes before the event's handlers.
    fn event(&self, _moment: &Moment, _event: &str, _message: &str) {}

    /// Asked as a flow starts, for each `node.output`. A viewed path keeps all its columns, and is otherwise unchanged.
    fn views(&self, _task: &str, _from: &str) -> Option<View> {
        None
    }

    /// A buffer is about to go down a viewed path.
    fn rows(&self, _moment: &Moment, _from: &str, _fields: &[Field], _buffer: &Buffer) {}
}

/// How a debugger wants a path's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    AnyOrder,
    /// The flow then runs on one thread, so all of it stands still during a call.
    InOrder,
}

/// A running task, as a [`Debugger`] sees it. Nothing that it gives shows a secret.
#[derive(Clone)]
pub struct Moment(pub(crate) Arc<Frame>);

/// A variable or a parameter at a [`Moment`].
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub type_name: String,
    /// Canonical text, or why it cannot be computed; `None` for NULL.
    pub text: Option<String>,
    pub is_writable: bool,
}

impl Moment {
    pub fn task(&self) -> &str {
        &self.0.path
    }

    /// Which item of the loops around it this is.
    pub fn item(&self) -> Option<&str> {
        self.0.item.as_deref()
    }

    /// A value of a viewed row as canonical text; `None` for NULL.
    pub fn text(&self, value: Value<'_>) -> Option<String> {
        text_of(value).map(|text| self.mask(&text).into())
    }

    fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.package.shared.secrets.mask(text)
    }

    fn shown(&self, environment: &Environment<'_>, text: Option<String>) -> Option<String> {
        if environment.saw_secret.get() { Some(MASK.into()) } else { text.map(|text| self.mask(&text).into()) }
    }

    /// Those in scope, nearest first.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables: Vec<Variable> = Vec::new();
        for (slot, _) in self.0.scope.visible(None) {
            let (declared, environment) = (&slot.declared, self.0.environment());
            if variables.iter().all(|nearer| nearer.name != declared.written_name()) {
                let text = environment.read(&declared.name).map_or_else(Some, |value| value.summary());
                let is_scalar = matches!(declared.initial, Held::Scalar(_));
                variables.push(Variable {
                    name: declared.written_name().into(),
                    type_name: declared.initial.type_name(),
                    text: self.shown(&environment, text),
                    is_writable: is_scalar && declared.nature == Nature::Variable && declared.expression.is_none(),
                });
            }
        }
        variables
    }

    pub fn evaluate(&self, expression: &str) -> Result<Evaluated, String> {
        let environment = self.0.environment();
        let value = environment.value_of(expression).map_err(|error| self.mask(&error.message).into_owned())?;
        let value = value.ok_or("it needs a value that is not set")?;
        Ok(Evaluated { type_name: value.type_name(), text: self.shown(&environment, value.text()) })
    }

    /// Gives a variable a value, as text of its type. No event is raised for it.
    pub fn set(&self, name: &str, text: Option<&str>) -> Result<(), String> {
        let value = Column::from_values(DataType::STRING, [text]).map_err(|misfit| misfit.to_string())?;
        self.0.set_quietly(name, Held::Scalar(value)).map_err(|reason| self.mask(&reason).into())
    }

    /// The rows for which a condition over their columns and the variables is true.
    pub fn matching(&self, condition: &str, fields: &[Field], buffer: &Buffer) -> Result<Vec<u32>, String> {
        let scope = Rows { fields, environment: self.0.environment() };
        let failed = |error: penstock_expr::ExprError| match scope.environment.saw_secret.get() {
            true => "the condition fails, and uses a secret".into(),
            false => self.mask(&error.message).into_owned(),
        };
        let mut compiler = Compiler::new(&scope);
        compiler.add_case(condition).map_err(failed)?;
        let program = compiler.finish();
        let inputs: Vec<&Column> = program.columns().iter().map(|position| &buffer.columns()[*position]).collect();
        let holds = program.evaluate(buffer.rows(), &inputs).map_err(failed)?.swap_remove(0).column;
        Ok(holds.validity().map_or_else(|| holds.bits().ones(), |valid| valid.and(holds.bits()).ones()))
    }
}

struct Rows<'a> {
    fields: &'a [Field],
    environment: Environment<'a>,
}

impl Scope for Rows<'_> {
    fn columns(&self) -> &[Field] {
        self.fields
    }

    fn variable(&self, name: &str) -> Result<Column, String> {
        self.environment.variable(name)
    }

    fn now(&self) -> (Timestamp, i32) {
        self.environment.now()
    }
}
