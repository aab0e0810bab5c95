//! The `count` property that every task here has.

use penstock_sdk::prelude::*;

/// A variable for the number of files that the task worked on.
#[properties]
#[derive(Default)]
#[serde(transparent)]
pub struct Count(Option<String>);

impl Count {
    pub fn check(&self, plan: &mut Plan) {
        if let Some(Err(error)) = self.0.as_ref().map(|name| plan.host().variable(name)) {
            plan.report(error.property(["count"]));
        }
    }

    pub fn set(&self, host: &Host, files: usize) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |name| host.set_variable_text(name, &files.to_string()))
    }
}
