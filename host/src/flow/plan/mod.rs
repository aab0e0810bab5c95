//! Validating each node against the columns that reach it.

mod inputs;
mod outputs;
mod rules;

use std::sync::Arc;

use penstock_contract::{self as contract, Call, Error, Ignored, Instance, Kind, Reply, Request, expect_reply};

use super::graph::{Code, Flow, Input, Node, Port, Role, Sizes};
use super::layout::Layout;
use super::prune::prune;
use crate::diagnostic::{Problem, problem};
use crate::eval::{Clock, Environment};
use crate::package::{Disposition, FlowSpec, Link, NodeSpec};
use crate::services::{NodeServices, Reach, World};
use crate::{Plugins, properties};

/// Measured on the benchmark: a buffer this size stays in cache through a chain, and is large enough
/// for the calls into plugins not to show.
const DEFAULT_MAX_BYTES: usize = 1 << 20;
const DEFAULT_MAX_ROWS: usize = 65_536;
/// Where only `max_rows` is set, bytes should seldom be what limits a buffer.
const MAX_BYTES_BESIDE_MAX_ROWS: usize = 10 << 20;

/// What a flow is planned in.
pub(crate) struct Setting<'a> {
    pub task: &'a str,
    pub plugins: &'a Plugins,
    pub world: Arc<World>,
    /// An earlier task may yet set variables and write files, so their state now proves nothing.
    pub early: bool,
}

pub(crate) struct Planned {
    /// With each node's first instance. `None` if there are problems, or nodes that had to wait.
    pub flow: Option<(Flow, Vec<Box<dyn Instance>>)>,
    pub problems: Vec<Problem>,
    /// Warnings about nodes that cannot be checked until the task starts.
    pub postponed: Vec<Problem>,
}

pub(crate) fn plan(spec: &FlowSpec, setting: &Setting<'_>) -> Planned {
    let sizes = Sizes {
        max_rows: spec.max_rows.unwrap_or(DEFAULT_MAX_ROWS),
        max_bytes: spec.max_bytes.unwrap_or(if spec.max_rows.is_some() {
            MAX_BYTES_BESIDE_MAX_ROWS
        } else {
            DEFAULT_MAX_BYTES
        }),
        aim_bytes: spec.max_bytes.unwrap_or(DEFAULT_MAX_BYTES),
        fill: spec.max_rows.is_some(),
    };
    let mut attached = vec![Vec::new(); spec.nodes.len()];
    spec.nodes.iter().flat_map(|node| &node.from).for_each(|link| attached[link.node].push(link.output.clone()));
    let (placed, nodes, instances, problems, postponed) = Default::default();
    let mut planner = Planner { setting, sizes, clock: Clock::read(), placed, nodes, instances, problems, postponed };
    for (node, attached) in spec.nodes.iter().zip(attached) {
        let place = planner.node(node, attached).unwrap_or_else(|problems| {
            let label = planner.label(node);
            planner.problems.extend(problems.into_iter().map(|problem| problem.within(&label)));
            None
        });
        planner.placed.push(place);
    }
    let Planner { mut nodes, instances, placed, problems, postponed, .. } = planner;
    let flow = (problems.is_empty() && placed.iter().all(Option::is_some)).then(|| {
        prune(&mut nodes);
        (
            Flow { task: setting.task.into(), layout: Layout::of(&nodes), nodes, sizes, world: setting.world.clone() },
            instances,
        )
    });
    Planned { flow, problems, postponed }
}

struct Planner<'a> {
    setting: &'a Setting<'a>,
    sizes: Sizes,
    clock: Clock,
    /// For each of the package's nodes so far, its place in `nodes` if it could be planned.
    placed: Vec<Option<usize>>,
    nodes: Vec<Node>,
    instances: Vec<Box<dyn Instance>>,
    problems: Vec<Problem>,
    postponed: Vec<Problem>,
}

/// `Ok(None)` is a node that has to wait, or whose problem has been reported elsewhere.
type Placed = Result<Option<usize>, Vec<Problem>>;

impl Planner<'_> {
    fn label(&self, spec: &NodeSpec) -> String {
        format!("{} / {}", self.setting.task, spec.name)
    }

    fn node(&mut self, spec: &Arc<NodeSpec>, attached: Vec<String>) -> Placed {
        let Some(name) = &spec.component else { return Ok(None) };
        let component = self.setting.plugins.find(name).map_err(|problem| vec![problem.at(spec.place_of("use"))])?;
        let mut problems = rules::of_node(spec, &component, &attached);
        let environment = Environment {
            variables: self.setting.world.variables(),
            clock: self.clock,
            variables_may_change: self.setting.early,
            saw_unsettled: false.into(),
        };
        let properties =
            properties::read(&spec.with, component.schema(), &environment).map_err(|found| problems.extend(found));
        let links = inputs::assign(spec, &component).map_err(|problem| problems.push(problem));
        let ports: Vec<_> = spec
            .from
            .iter()
            .map(|link| self.port(link).map_err(|problem| problems.push(problem)).ok().flatten())
            .collect();
        let (Ok(properties), Ok(links), true) = (properties, links, problems.is_empty()) else { return Err(problems) };
        let Some(ports) = ports.into_iter().collect::<Option<Vec<Port>>>() else { return Ok(None) };
        let Some(json) = properties.json else {
            return self.postpone(spec, "a property needs a value that is not set yet");
        };

        let mut inputs = Vec::new();
        for (name, links) in links {
            let from = match links.as_slice() {
                [only] => ports[*only],
                several => self.confluence(
                    spec,
                    several.iter().map(|link| (spec.from[*link].text.clone(), ports[*link])).collect(),
                )?,
            };
            inputs.push((name, from));
        }
        let label = self.label(spec);
        let services = NodeServices::new(&self.setting.world, &label, Reach::of(&component, &json));
        let code = Code { label, spec: spec.clone(), plugin: Some((component, services)) };
        let request = Request {
            properties: json.to_string(),
            attached_outputs: attached,
            ignored: ignored(spec),
            ..self.request(&inputs)
        };
        let errors = match validate(&code, &request) {
            Ok((instance, plan)) => {
                return self.add(spec.name.clone(), code, request, plan, inputs, instance).map(Some);
            }
            Err(errors) => errors,
        };
        let (waiting, failed): (Vec<Error>, Vec<Error>) = errors.into_iter().partition(|error| {
            let unsettled = error.property.first().is_some_and(|key| properties.unsettled.contains(key));
            error.code == Error::OFFLINE || unsettled || (self.setting.early && error.code == Error::NOT_FOUND)
        });
        match waiting.first() {
            Some(reason) if failed.is_empty() => self.postpone(spec, &reason.message),
            _ => Err(failed.into_iter().map(|error| code.problem(error)).collect()),
        }
    }

    fn postpone(&mut self, spec: &NodeSpec, reason: &str) -> Placed {
        let message =
            format!("this node, and the columns of those after it, will be checked when the task starts: {reason}");
        self.postponed.push(problem("flow.postponed", message).at(&spec.at).within(&self.label(spec)).warning());
        Ok(None)
    }

    fn port(&self, link: &Link) -> Result<Option<Port>, Problem> {
        self.placed[link.node]
            .map(|node| inputs::output_named(&self.nodes[node], link).map(|index| Port { node, index }))
            .transpose()
    }

    fn request(&self, inputs: &[(String, Port)]) -> Request {
        let input = |(name, from): &(String, Port)| contract::Input {
            name: name.clone(),
            fields: self.nodes[from.node].outputs[from.index].fields.iter().map(Into::into).collect(),
        };
        Request {
            properties: String::new(),
            inputs: inputs.iter().map(input).collect(),
            attached_outputs: Vec::new(),
            ignored: Vec::new(),
            offline: self.setting.world.offline,
            max_rows: self.sizes.max_rows as u32,
            max_bytes: self.sizes.aim_bytes as u32,
            now: self.clock.now.ticks,
            zone_offset_seconds: self.clock.zone_offset,
        }
    }

    fn confluence(&mut self, spec: &Arc<NodeSpec>, inputs: Vec<(String, Port)>) -> Result<Port, Vec<Problem>> {
        let code = Code { label: self.label(spec), spec: spec.clone(), plugin: None };
        let request = self.request(&inputs);
        let at_from = |error| code.problem(error).at(spec.place_of("from"));
        let (instance, plan) =
            validate(&code, &request).map_err(|errors| errors.into_iter().map(at_from).collect::<Vec<_>>())?;
        let node = self.add(format!("{} (inputs)", spec.name), code, request, plan, inputs, instance)?;
        Ok(Port { node, index: 0 })
    }

    fn add(
        &mut self,
        name: String,
        code: Code,
        request: Request,
        plan: contract::Plan,
        inputs: Vec<(String, Port)>,
        instance: Box<dyn Instance>,
    ) -> Result<usize, Vec<Problem>> {
        let role = match code.plugin.as_ref().map(|(component, _)| component.info.kind) {
            Some(Kind::Source) => Role::Source,
            Some(Kind::Destination) => Role::Destination,
            _ if plan.abilities.asynchronous => Role::Asynchronous,
            _ => Role::Synchronous,
        };
        rules::of_plan(role, &request, &plan)
            .map_err(|reason| vec![code.fault(format!("the component's plan is unsound: {reason}"))])?;
        let outputs = outputs::of(&code, role, &request, &plan).map_err(|problem| vec![problem])?;
        let node = self.nodes.len();
        let mut link = |(index, (name, from)): (usize, (String, Port))| {
            let output = &mut self.nodes[from.node].outputs[from.index];
            output.readers.push(Port { node, index });
            Input { name, from, needs: vec![false; output.fields.len()] }
        };
        let planned = Node {
            name,
            code,
            role,
            request,
            plan,
            inputs: inputs.into_iter().enumerate().map(&mut link).collect(),
            outputs,
        };
        self.problems.extend(rules::of_disposition_columns(&planned));
        self.nodes.push(planned);
        self.instances.push(instance);
        Ok(node)
    }
}

/// Makes an instance and has it plan.
pub(super) fn validate(code: &Code, request: &Request) -> Result<(Box<dyn Instance>, contract::Plan), Vec<Error>> {
    let mut instance = code.create().map_err(|error| vec![*error])?;
    match expect_reply!(instance.call(Call::Validate(Box::new(request.clone()))), Reply::Planned(plan) => plan) {
        Ok(Ok(plan)) => Ok((instance, plan)),
        Ok(Err(errors)) if errors.is_empty() => Err(vec![*Error::contract("validation failed without a reason")]),
        Ok(Err(errors)) => Err(errors),
        Err(error) => Err(vec![*error]),
    }
}

fn ignored(spec: &NodeSpec) -> Vec<Ignored> {
    let columns =
        spec.on_error.columns.iter().chain(&spec.on_truncation.columns).map(|(entry, _)| Some(entry.key.as_str()));
    let rule = |column: Option<&str>| Ignored {
        column: column.map(str::to_owned),
        errors: spec.on_error.of(column) == Disposition::Ignore,
        truncations: spec.on_truncation.of(column) == Disposition::Ignore,
    };
    columns.chain([None]).map(rule).collect()
}
