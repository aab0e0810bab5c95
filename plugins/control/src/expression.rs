use penstock_sdk::Expression;
use penstock_sdk::prelude::*;

#[properties]
pub struct ExpressionTask {
    /// An assignment such as `@total = @total + 1`, or a list of them to carry out in order.
    set: Vec<Expression>,
}

impl ExpressionTask {
    fn assign(&self, host: &Host, index: usize) -> Result<()> {
        host.assign(&self.set[index]).map_err(|error| error.property(["set", &index.to_string()]))
    }
}

impl Task for ExpressionTask {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("expression", "Sets variables to the values of expressions").imports(
            r#"{"classes": ["Microsoft.ExpressionTask"], "with": {"set": {"ssis": "Expression", "as": "expression"}}}"#,
        )
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        for index in 0..task.set.len() {
            plan.check(task.assign(plan.host(), index));
        }
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        (0..self.set.len()).try_for_each(|index| self.assign(host, index))
    }
}
