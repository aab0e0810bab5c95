use penstock_sdk::prelude::*;

#[properties]
pub struct RaiseEvent {
    /// `OnInformation`, `OnWarning`, `OnError` (which fails the task), or a name of your own such as `sales/Loaded`.
    #[serde(default = "information")]
    event: String,
    /// Its text, for handlers and logs.
    #[serde(default)]
    message: String,
    /// For an event of your own: values that its handlers see as `Event::NAME`.
    #[serde(default)]
    data: Map<String>,
}

fn information() -> String {
    "OnInformation".into()
}

impl Task for RaiseEvent {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("raise-event", "Logs a message, warns, fails, or raises an event of your own")
    }

    fn validate(task: Self, _: &mut Plan) -> Result<Self> {
        match task.event.as_str() {
            "OnInformation" | "OnWarning" | "OnError" if task.data.is_empty() => Ok(task),
            "OnInformation" | "OnWarning" | "OnError" => {
                Err(Error::new("property.invalid", "only an event of your own has `data`").property(["data"]))
            }
            own if own.contains('/') => Ok(task),
            other => Err(Error::new("property.invalid", format!("`{other}` is not an event that a task can raise"))
                .property(["event"])
                .help("choose OnInformation, OnWarning or OnError, or name your own as in sales/Loaded")),
        }
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        match self.event.as_str() {
            "OnInformation" => host.inform(&self.message),
            "OnWarning" => host.warn(&self.message),
            "OnError" => return Err(Error::new("task.raised", &self.message)),
            own => host.raise(own, &self.message, std::mem::take(&mut self.data).into_iter().collect())?,
        }
        Ok(())
    }
}
