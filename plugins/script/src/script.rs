//! What the task and all the components have in common: a script, and what it may reach.

use std::sync::Arc;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::Value as Json;

use crate::code::{Code, Compiler};
use crate::engine::Engine;

/// Declares a component's properties, after those that every script has. Serde cannot both flatten a struct and refuse
/// unknown keys.
macro_rules! script_properties {
    ($($own:tt)*) => {
        #[properties]
        pub struct Properties {
            /// The JavaScript.
            script: Option<penstock_sdk::Literal<String>>,
            /// In place of `script`: a file that holds it.
            file: Option<FilePath>,
            /// The variables and parameters that the script may use, as `variables.NAME`.
            #[serde(default)]
            variables: Vec<String>,
            /// The connections that the script may use, as `connections.NAME`.
            #[serde(default)]
            connections: Vec<penstock_sdk::ConnectionName>,
            /// The files and folders that the script may use, as `files.NAME`: each name, and its path.
            #[serde(default)]
            files: Map<FilePath>,
            $($own)*
        }

        impl Properties {
            fn load(&mut self, plan: &mut Plan) -> Result<crate::script::Script> {
                use std::mem::take;
                let reach = crate::script::Reach {
                    variables: take(&mut self.variables),
                    connections: take(&mut self.connections),
                    files: take(&mut self.files),
                    is_parallel: false,
                };
                let text = self.script.take().map(|script| script.0);
                let code = crate::code::Code::load(plan.host(), text, self.file.as_ref())?;
                Ok(crate::script::Script::new(code, reach, plan))
            }
        }
    };
}
pub(crate) use script_properties;

#[derive(Clone)]
pub struct Reach {
    pub variables: Vec<String>,
    pub connections: Vec<ConnectionName>,
    pub files: Map<FilePath>,
    /// Several instances run at once, so what they set or wrote would come in no order.
    pub is_parallel: bool,
}

pub struct Script {
    pub code: Arc<Code>,
    pub reach: Reach,
    engine: Option<Engine>,
}

impl Script {
    pub fn new(code: Code, reach: Reach, plan: &mut Plan) -> Self {
        let host = plan.host().clone();
        for (index, name) in reach.variables.iter().enumerate() {
            if let Some(error) = host.variable(name).err().filter(|error| error.code() == "variable.unknown") {
                plan.report(error.property(["variables".into(), index.to_string()]));
            }
        }
        let text = code.text.to_lowercase();
        if text.contains("execute") || text.contains("returning") {
            let databases = reach.connections.iter().filter_map(|name| host.database(name).ok());
            databases.for_each(|database| plan.writes_to(&database));
        }
        Self { code: code.into(), reach, engine: None }
    }

    /// Checks the syntax, and that the script has the function that `header` starts.
    pub fn compile(&self, hook: &str, header: &str) -> Result<Compiler<'_>> {
        let compiler = Compiler::new(&self.code)?;
        if compiler.declares(hook) {
            return Ok(compiler);
        }
        let error = Error::new("script.hook", format!("the script has no function `{hook}`"));
        Err(self.code.blame(error.help(format!("add `{header} {{ … }}`")), None))
    }

    /// Runs the script's top level and its `before`. `shape` tells `js/main.js` of the component and its columns.
    pub fn start(&mut self, host: &Host, shape: Json) -> Result<()> {
        self.engine = Some(Engine::start(host, self.code.clone(), self.reach.clone(), shape)?);
        Ok(())
    }

    pub fn engine(&self) -> &Engine {
        self.engine.as_ref().expect("`pre_execute` has run")
    }

    /// Closes what the script has left open, while the host still serves it.
    pub fn release(&mut self) -> Result<()> {
        self.engine = None;
        Ok(())
    }
}
