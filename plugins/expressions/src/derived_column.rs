use penstock_sdk::expr::Compiler;
use penstock_sdk::prelude::*;
use penstock_sdk::{Expression, ShortForm, Shortened};

use crate::compiled::{Compiled, Problem, invalid};

#[properties]
pub struct Properties {
    /// Each column's name and expression. Every expression sees the row as it came in, and a column
    /// that exists already is replaced in its place.
    columns: Map<Shortened<Derivation>>,
}

#[properties]
struct Derivation {
    /// What the column holds.
    expression: Expression,
    /// The column's type, such as `string(20)`. A value that does not fit is an error or a truncation
    /// of its row. By default, the expression's own type.
    r#type: Option<TypeName>,
}

impl ShortForm for Derivation {
    type Text = Expression;

    fn from_text(expression: Expression) -> Self {
        Self { expression, r#type: None }
    }
}

pub struct DerivedColumn {
    expressions: Compiled,
    columns: Vec<(String, NewColumn)>,
}

impl Transform for DerivedColumn {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("derived-column", "Adds or replaces columns, each computed by an expression")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let mut compiler = Compiler::new(plan);
        let compile = |(name, Shortened(derivation)): (&String, &Shortened<Derivation>)| {
            let compiled = compiler.add(&derivation.expression, derivation.r#type.map(|declared| declared.0));
            compiled.map_err(|cause| invalid(cause, &["columns", name, "expression"]))
        };
        let types: Vec<_> = properties.columns.iter().map(compile).collect();
        let program = compiler.finish();

        let mut columns = Vec::new();
        for (name, data_type) in properties.columns.into_keys().zip(types) {
            let Some(data_type) = plan.check(data_type) else { continue };
            let exists = plan.fields().iter().any(|field| field.name == name);
            let alike = plan.fields().iter().find(|field| !exists && field.name.to_lowercase() == name.to_lowercase());
            if let Some(old) = alike.map(|field| field.name.clone()) {
                let beside =
                    Error::new("column.alike", format!("`{name}` is added beside `{old}`, which stays as it is"));
                plan.warn(beside.property(["columns", &name]).help(format!("to replace that, spell it `{old}`")));
            }
            let column = if exists { plan.replaces(&name, data_type) } else { plan.adds(&name, data_type) }?;
            columns.push((name, column));
        }
        Ok(Self { expressions: Compiled::new(program, plan)?, columns })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let results = self.expressions.evaluate(rows)?;
        for (index, (results, (name, column))) in results.into_iter().zip(&self.columns).enumerate() {
            for (marked, problem) in [(results.errors, Problem::Error), (results.truncations, Problem::Truncation)] {
                if let Some(marked) = marked {
                    self.expressions.reject(rows, index, name, &marked, problem);
                }
            }
            rows.set_column(*column, results.column);
        }
        Ok(())
    }
}
