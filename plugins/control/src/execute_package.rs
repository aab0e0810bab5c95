use penstock_sdk::prelude::*;

#[properties]
pub struct ExecutePackage {
    /// The child package's file.
    path: FilePath,
    /// Values for its parameters.
    #[serde(default)]
    parameters: Map<String>,
}

impl ExecutePackage {
    fn run(&self, host: &Host) -> Result<()> {
        let parameters = self.parameters.iter().map(|(name, value)| (name.clone(), value.clone()));
        host.run_package(&self.path, parameters.collect()).map_err(|error| error.property(["path"]))
    }
}

impl Task for ExecutePackage {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("execute-package", "Runs another package")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        task.run(plan.host()).map(|()| task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        self.run(host)
    }
}
