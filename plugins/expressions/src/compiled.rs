use penstock_sdk::columns::{Bitmap, MisfitKind};
use penstock_sdk::expr::{ExprError, Program, Results};
use penstock_sdk::prelude::*;

/// What is wrong with a row, as far as it is known without evaluating the row again.
#[derive(Clone, Copy)]
pub enum Problem {
    Error,
    Truncation,
    NullCondition,
}

/// A component's expressions, joined to its input.
pub struct Compiled {
    program: Program,
    inputs: Vec<InputColumn>,
}

fn error(code: &str, cause: ExprError) -> Error {
    cause.help.into_iter().fold(Error::new(code, cause.message), Error::help)
}

/// An expression that does not compile, pointing into the property that holds it.
pub fn invalid(cause: ExprError, property: &[&str]) -> Error {
    cause.offset.into_iter().fold(error("expression.invalid", cause), Error::offset).property(property)
}

impl Compiled {
    pub fn new(program: Program, plan: &mut Plan) -> Result<Self> {
        let names: Vec<_> = program.columns().iter().map(|position| plan.fields()[*position].name.clone()).collect();
        Ok(Self { program, inputs: names.iter().map(|name| plan.reads(name)).collect::<Result<_>>()? })
    }

    fn columns<'a>(&self, rows: &'a Rows) -> Vec<&'a Column> {
        self.inputs.iter().map(|input| rows.column(*input)).collect()
    }

    pub fn evaluate(&self, rows: &Rows) -> Result<Vec<Results>> {
        self.program.evaluate(rows.count(), &self.columns(rows)).map_err(|cause| error("expression.limit", cause))
    }

    /// Rejects the `marked` rows of the expression at `index`, whose column or case is `name`.
    /// Returns whether the package ignores the problem, so that those rows go on.
    pub fn reject(&self, rows: &mut Rows, index: usize, name: &str, marked: &Bitmap, problem: Problem) -> bool {
        let mut ignored = None;
        for row in marked.ones().into_iter().map(|row| row as usize) {
            // Ignored rows are only counted, so the first one's words serve for the rest.
            let error = ignored.clone().unwrap_or_else(|| self.explain(rows, index, row, problem).column(name));
            if ignored.is_none() && rows.ignores(&error) {
                ignored = Some(error.clone());
            }
            rows.reject(row, error);
        }
        ignored.is_some()
    }

    fn explain(&self, rows: &Rows, index: usize, row: usize, problem: Problem) -> Error {
        let explanation = self.program.explain(index, &self.columns(rows), row);
        let error = match (problem, explanation.problem) {
            (Problem::NullCondition, _) | (_, None) => {
                Error::new("expression.null", "the condition is NULL, which is neither true nor false").help(
                    "test for it with ISNULL(x), give a default with REPLACENULL(x, y), or set `null_is_false: true`",
                )
            }
            (Problem::Truncation, Some((_, reason))) => Error::new("expression.truncation", reason)
                .help("allow a longer value, cut it on purpose with LEFT or ROUND, or set `on_truncation`")
                .truncation(),
            (Problem::Error, Some((MisfitKind::Overflow, reason))) => {
                Error::new("expression.overflow", reason).help("use a wider type, or set `on_error`")
            }
            (Problem::Error, Some((_, reason))) => Error::new("expression.failed", reason)
                .help("guard it with `? :`, turn the error into NULL with TRY(x), or set `on_error`"),
        };
        if explanation.inputs.is_empty() { error } else { error.value(explanation.inputs) }
    }
}
