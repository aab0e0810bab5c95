use std::sync::Arc;

use penstock_columns::Field;
use penstock_contract::{self as contract, Call, Component, Ignored, Instance, Kind, Reply, Request, Services};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::sql::Server;
use crate::versions::{read_properties, read_version};
use crate::{ComponentInfo, Host, OlderVersion, Output, Plan, Result};

/// A type that implements one of the component traits. `K` stands for which, and is inferred.
pub trait Exportable<K: Adapter> {
    fn component() -> Component {
        Component {
            name: K::info().name,
            describe: || K::info().describe(K::KIND, &K::older_versions()),
            create: |services: Arc<dyn Services>| Box::new(Adapted::<K> { host: Host(services), planned: None }),
        }
    }
}

/// Joins one component trait to the contract's calls.
pub trait Adapter: 'static {
    type Component: Send;
    type Properties: DeserializeOwned + JsonSchema;
    const KIND: Kind;

    fn info() -> ComponentInfo;
    fn older_versions() -> Vec<OlderVersion<Self::Properties>>;
    fn validate(properties: Self::Properties, plan: &mut Plan) -> Result<Self::Component>;
    fn answer(component: &mut Self::Component, call: Call, context: &mut Context) -> Result<Reply>;

    fn guess(_path: &str, _given: &crate::Map<String>, _host: &Host) -> Result<Option<contract::Guessed>> {
        Ok(None)
    }
}

/// What an instance needs of its plan while it runs.
pub struct Shape {
    pub(crate) computed: Vec<Field>,
    pub(crate) outputs: Vec<Vec<Field>>,
    pub(crate) max_rows: usize,
    pub(crate) max_bytes: usize,
    ignored: Vec<Ignored>,
}

impl Shape {
    pub(crate) fn ignores(&self, error: &contract::Error) -> bool {
        let rule = |column: &Option<String>| self.ignored.iter().find(|rule| rule.column == *column);
        rule(&error.column)
            .or_else(|| rule(&None))
            .is_some_and(|rule| if error.truncation { rule.truncations } else { rule.errors })
    }
}

pub struct Context {
    pub(super) host: Host,
    pub(super) shape: Arc<Shape>,
    pub(super) output: Output,
    pub(super) sql: Server,
}

struct Adapted<K: Adapter> {
    host: Host,
    planned: Option<(K::Component, Context)>,
}

impl<K: Adapter> Adapted<K> {
    fn validate(&mut self, request: Request) -> Result<contract::Plan, Vec<contract::Error>> {
        let properties = match request.version == K::info().version {
            true => read_properties(&request.properties),
            false => read_version(K::older_versions(), request.version, &request.properties),
        };
        let properties = properties.map_err(|error| vec![*error.0])?;
        let (max_rows, max_bytes, ignored) =
            (request.max_rows as usize, request.max_bytes as usize, request.ignored.clone());
        let mut plan = Plan::new(request, self.host.clone());
        let component = K::validate(properties, &mut plan);
        let component = plan.check(component);
        let plan = plan.finish()?;
        let fields =
            |output: &contract::OutputPlan| output.columns.iter().map(|column| (&column.field).into()).collect();
        let (computed, outputs) =
            (plan.computed.iter().map(Field::from).collect(), plan.outputs.iter().map(fields).collect());
        let shape = Arc::new(Shape { computed, outputs, max_rows, max_bytes, ignored });
        let context =
            Context { host: self.host.clone(), output: Output::new(shape.clone()), shape, sql: Server::default() };
        self.planned = component.map(|component| (component, context));
        Ok(plan)
    }
}

impl<K: Adapter> Instance for Adapted<K> {
    fn call(&mut self, call: Call) -> Result<Reply, Box<contract::Error>> {
        let reply = match (call, &mut self.planned) {
            (Call::Validate(request), _) => Ok(Reply::Planned(self.validate(*request))),
            (Call::Guess(path, given), _) => {
                K::guess(&path, &given.into_iter().collect(), &self.host).map(Reply::Guessed)
            }
            (call, Some((component, context))) => {
                if let Call::PreExecute(start) = &call {
                    context.output.wanted.clone_from(&start.wanted);
                }
                K::answer(component, call, context)
            }
            (_, None) => return Err(contract::Error::contract("the component was called before it was validated")),
        };
        reply.map_err(|error| error.0)
    }
}
