//! Expressions without columns: properties, constraints and assignments.

use penstock_columns::{Column, DataType, Timestamp, Value};

use crate::Scope;
use crate::check::Checker;
use crate::datum::{Datum, Marks};
use crate::error::{ExprError, Result};
use crate::graph::{Graph, Id};
use crate::moment::Moment;
use crate::syntax::{parse, parse_assignment};
use crate::types::Type;

/// The value of an expression.
#[derive(Clone, Debug)]
pub struct Scalar {
    ty: Type,
    stored: Column,
}

impl Scalar {
    /// The SSIS name of its type, such as `DT_I4`.
    pub fn type_name(&self) -> &'static str {
        self.ty.name()
    }

    /// Its canonical text, or `None` for NULL. A value that has an offset is shown at that offset.
    pub fn text(&self) -> Option<String> {
        match (self.stored.value(0), self.moment_with_offset()) {
            (Value::Null, _) => None,
            (_, Some(moment)) => Some(format!("{}{}", Value::Timestamp(moment.local()), moment.zone())),
            (value, None) => Some(value.to_string()),
        }
    }

    /// A column of one row. A value that has an offset becomes a `timestamptz`, to the microsecond.
    pub fn column(&self) -> Column {
        match self.moment_with_offset() {
            Some(Moment { ticks, .. }) => Column::from_vec(DataType::TimestampTz, vec![Timestamp { ticks }.micros()]),
            None if self.stored.is_null(0) => Column::nulls(self.ty.output(), 1),
            None => self.stored.clone().with_type(self.ty.output()),
        }
    }

    fn moment_with_offset(&self) -> Option<Moment> {
        let has_offset = matches!(self.ty, Type::Offset { .. }) && !self.stored.is_null(0);
        has_offset.then(|| Moment::unpack(self.stored.values()[0]))
    }
}

/// A scope with its columns hidden, so that everything in it is constant.
struct WithoutColumns<'a>(&'a dyn Scope);

impl Scope for WithoutColumns<'_> {
    fn variable(&self, name: &str) -> Result<Column, String> {
        self.0.variable(name)
    }

    fn now(&self) -> (Timestamp, i32) {
        self.0.now()
    }
}

/// Evaluates an expression that reads no column.
pub fn evaluate(text: &str, scope: &dyn Scope) -> Result<Scalar> {
    let scope = WithoutColumns(scope);
    let mut checker = Checker::new(&scope);
    let root = checker.expression(parse(text)?)?;
    Ok(Scalar { ty: checker.ty(root), stored: value(&checker.graph, root)?.column.clone() })
}

/// Evaluates `@v = expression` or `@v := expression`: the variable's name as written, and the value
/// cast to that variable's type. A string that is too long for the variable is an error.
pub fn assign(text: &str, scope: &dyn Scope) -> Result<(String, Column)> {
    let (name, offset, steps) = parse_assignment(text)?;
    let data_type = scope.variable(name).map_err(|message| ExprError::new(message).at(offset))?.data_type();
    let scope = WithoutColumns(scope);
    let mut checker = Checker::new(&scope);
    let root = checker.expression(steps)?;
    let root = checker.cast(root, Type::of(data_type)?).map_err(|error| error.at(offset))?;
    let column = value(&checker.graph, root)?.column.clone().with_type(data_type);
    if !column.rows_out_of_range().is_empty() {
        let reason = penstock_columns::Misfit::truncation(data_type);
        let error = ExprError::new(format!("the value does not fit `{name}`: {reason}")).at(offset);
        return Err(ExprError { depends_on_variables: checker.graph[root].varies, ..error });
    }
    Ok((name.into(), column))
}

fn value(graph: &Graph, root: Id) -> Result<&Datum> {
    match graph[root].constant.as_ref().expect("without columns every node is folded") {
        Datum { errors: Marks { cause: Some(cause), .. }, .. } => {
            let error = ExprError::new(&cause.message).at(graph[cause.node].offset);
            Err(ExprError { depends_on_variables: graph[root].varies, ..error })
        }
        datum => Ok(datum),
    }
}
