use penstock_sdk::Expression;
use penstock_sdk::columns::Bitmap;
use penstock_sdk::expr::Compiler;
use penstock_sdk::prelude::*;

use crate::compiled::{Compiled, Problem, invalid};

#[properties]
pub struct Properties {
    /// Each output's name and condition. A row goes to the first whose condition is true, or else to `default`.
    cases: Map<Expression>,
    /// Counts a condition that is NULL as false. Otherwise it is an error of that row.
    #[serde(default)]
    null_is_false: bool,
}

pub struct ConditionalSplit {
    conditions: Compiled,
    cases: Vec<(String, OutputId)>,
    default: OutputId,
    null_is_false: bool,
}

impl Transform for ConditionalSplit {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("conditional-split", "Sends each row to the first output whose condition is true")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let (mut compiler, mut problems) = (Compiler::new(plan), Vec::new());
        for (name, condition) in &properties.cases {
            if matches!(name.as_str(), "default" | "error") {
                let message = format!("a case cannot be named `{name}`: the split has an output of that name already");
                problems
                    .push(Error::new("property.invalid", message).property(["cases", name]).help("rename the case"));
            }
            problems.extend(compiler.add_case(condition).err().map(|cause| invalid(cause, &["cases", name])));
        }
        let program = compiler.finish();
        problems.into_iter().for_each(|problem| plan.report(problem));
        Ok(Self {
            conditions: Compiled::new(program, plan)?,
            cases: properties.cases.keys().map(|name| (name.clone(), plan.output(name))).collect(),
            default: plan.output("default"),
            null_is_false: properties.null_is_false,
        })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let mut remaining = Bitmap::filled(rows.count(), true);
        for (index, (results, (name, output))) in self.conditions.evaluate(rows)?.iter().zip(&self.cases).enumerate() {
            let valid = results.column.validity();
            let nulls = valid.filter(|_| !self.null_is_false).map(|valid| match &results.errors {
                Some(errors) => valid.or(errors).inverted(),
                None => valid.inverted(),
            });
            for (marked, problem) in [
                (&results.errors, Problem::Error),
                (&results.truncations, Problem::Truncation),
                (&nulls, Problem::NullCondition),
            ] {
                let Some(marked) = marked.as_ref().map(|marked| marked.and(&remaining)) else { continue };
                if !self.conditions.reject(rows, index, name, &marked, problem) {
                    remaining = remaining.and_not(&marked);
                }
            }
            let taken = valid.into_iter().fold(remaining.and(results.column.bits()), |taken, valid| taken.and(valid));
            remaining = remaining.and_not(&taken);
            send(rows, *output, &taken);
        }
        send(rows, self.default, &remaining);
        Ok(())
    }
}

fn send(rows: &mut Rows, output: OutputId, taken: &Bitmap) {
    match taken.ones() {
        all if all.len() == rows.count() => rows.send_all(output),
        some => rows.send(output, some),
    }
}
