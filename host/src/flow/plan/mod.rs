//! Validating each node against the columns that reach it.

mod inputs;
mod order;
mod outputs;
mod rules;

use std::sync::Arc;

use penstock_contract::{self as contract, Ignored, Instance, Kind, Request};

use super::commits::Commits;
use super::graph::{Code, Flow, Input, Node, Port, Role, Sizes};
use super::layout::Layout;
use super::prune::{moves, prune};
use super::tap::Tap;
use crate::diagnostic::{Problem, problem};
use crate::package::{Disposition, FlowSpec, Link, NodeSpec};
use crate::plugged::{self, Plugged, Refusal};
use crate::services::World;

/// On the benchmark, smaller buffers are slower and larger ones only take more memory.
pub(crate) const DEFAULT_MAX_BYTES: usize = 1 << 20;
pub(crate) const DEFAULT_MAX_ROWS: usize = 65_536;
/// Where only `max_rows` is set, bytes should seldom be what limits a buffer.
const MAX_BYTES_BESIDE_MAX_ROWS: usize = 10 << 20;

pub(crate) struct Planned {
    /// With each node's first instance. `None` if there are problems, or nodes that had to wait.
    pub flow: Option<(Flow, Vec<Box<dyn Instance>>)>,
    pub problems: Vec<Problem>,
    /// Warnings about nodes that cannot be checked until the task starts.
    pub postponed: Vec<Problem>,
    /// Those that the components give.
    pub warnings: Vec<Problem>,
    /// Without a flow, the nodes that could be planned.
    pub(super) unfinished: Vec<Node>,
}

pub(crate) fn plan(spec: &FlowSpec, world: Arc<World>) -> Planned {
    plan_some(spec, world, None)
}

/// With `chosen`, only those nodes and the ones that lead to them, in a flow that never commits.
pub(super) fn plan_some(spec: &FlowSpec, world: Arc<World>, chosen: Option<&[bool]>) -> Planned {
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
    let package = &world.frame.package;
    let taps = package.shared.taps.get().filter(|_| package.ancestry().count() == 1).into_iter().flatten();
    let taps: Vec<_> =
        taps.filter_map(|tap| Some((Arc::new(tap.node(&world.frame.task.path, spec)?), tap.clone()))).collect();
    let readers = spec.nodes.iter().chain(taps.iter().map(|(node, _)| node));
    readers.flat_map(|node| &node.from).for_each(|link| attached[link.node].push(link.output.clone()));
    let mut is_needed = chosen.map_or_else(|| vec![true; spec.nodes.len()], <[bool]>::to_vec);
    taps.iter().for_each(|(node, _)| is_needed[node.from[0].node] = true);
    for (position, node) in spec.nodes.iter().enumerate().rev() {
        node.from.iter().for_each(|link| is_needed[link.node] |= is_needed[position]);
    }
    let (placed, nodes, instances, problems, postponed) = Default::default();
    let mut planner = Planner { world, sizes, placed, nodes, instances, problems, postponed };
    for ((node, attached), is_needed) in spec.nodes.iter().zip(attached).zip(&is_needed) {
        let place = is_needed.then(|| planner.node(node, attached).map_err(|refusal| planner.refuse(node, refusal)));
        planner.placed.push(place.and_then(Result::ok));
    }
    for (node, tap) in taps {
        let place = planner.tap(&node, tap).map_err(|refusal| planner.refuse(&node, refusal));
        planner.placed.push(place.ok());
    }
    let Planner { world, mut nodes, instances, placed, mut problems, postponed, .. } = planner;
    let is_done =
        |(position, place): (usize, &Option<usize>)| place.is_some() || is_needed.get(position) == Some(&false);
    let is_whole = problems.is_empty() && placed.iter().enumerate().all(is_done);
    if is_whole {
        prune(&mut nodes);
    }
    for (node, plugged) in nodes.iter().filter_map(|node| Some((node, node.code.plugin.as_ref()?))) {
        problems.extend(plugged.drift(|column| is_whole && moves(&nodes, node, column)));
    }
    let warnings = nodes.iter().flat_map(|node| {
        let warning =
            |warning: &contract::Error| node.code.problem(warning.clone()).or_within(&node.code.label).warning();
        node.plan.warnings.iter().map(warning)
    });
    let warnings = warnings.collect();
    if !is_whole || !problems.is_empty() {
        return Planned { flow: None, problems, postponed, warnings, unfinished: nodes };
    }
    add_views(&mut nodes, &world);
    let (task, layout) = (world.frame.path.clone(), Layout::of(&nodes));
    let flow = Flow { task, layout, nodes, sizes, commits: Commits::AtTheEnd, world };
    let commits = Commits::of(&flow).map_err(|problem| problems.push(problem)).ok();
    let flow = commits.map(|commits| (Flow { commits, ..flow }, instances));
    Planned { flow, problems, postponed, warnings, unfinished: Vec::new() }
}

/// Keeps every column of the paths that a debugger views. Drift has been judged by then, without them.
fn add_views(nodes: &mut [Node], world: &World) {
    let Some(debugger) = world.frame.package.shared.debugger.get() else { return };
    for Node { name, outputs, .. } in nodes.iter_mut() {
        for output in outputs {
            output.view = debugger.views(&world.frame.path, &format!("{name}.{}", output.name));
            output.wanted.iter_mut().for_each(|wanted| *wanted |= output.view.is_some());
        }
    }
    prune(nodes);
}

struct Planner {
    world: Arc<World>,
    sizes: Sizes,
    /// For each of the package's nodes so far, its place in `nodes` if it could be planned.
    placed: Vec<Option<usize>>,
    nodes: Vec<Node>,
    instances: Vec<Box<dyn Instance>>,
    problems: Vec<Problem>,
    postponed: Vec<Problem>,
}

impl Planner {
    fn label(&self, spec: &NodeSpec) -> String {
        format!("{} / {}", self.world.frame.path, spec.name)
    }

    /// The node's place in `nodes`. A refusal without problems is one whose cause is reported elsewhere.
    fn node(&mut self, spec: &Arc<NodeSpec>, attached: Vec<String>) -> Result<usize, Refusal> {
        let (component, label) = (plugged::find(&spec.usage, &self.world)?, self.label(spec));
        let mut problems = rules::of_node(spec, &component, &attached);
        let links = inputs::assign(spec, &component).map_err(|problem| problems.push(problem)).ok();
        let port = |link| self.port(link).map_err(|problem| problems.push(problem)).ok().flatten();
        let ports: Option<Vec<Port>> = spec.from.iter().map(port).collect::<Vec<_>>().into_iter().collect();
        let (plugged, links, ports) = match (Plugged::new(component, &spec.usage, &self.world, &label), links, ports) {
            (Err(Refusal::Invalid(found)), ..) => {
                return Err(Refusal::Invalid(problems.into_iter().chain(found).collect()));
            }
            (plugged, Some(links), Some(ports)) if problems.is_empty() => (plugged?, links, ports),
            _ => return Err(Refusal::Invalid(problems)),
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
        let request = Request {
            properties: plugged.json.clone(),
            attached_outputs: attached,
            ignored: ignored(spec),
            ..self.request(&inputs)
        };
        let (instance, plan) =
            plugged.validate(plugged.services.clone(), &request).map_err(|errors| plugged.refusal(errors))?;
        let code = Code { label, spec: spec.clone(), plugin: Some(plugged), tap: None };
        Ok(self.add(spec.name.clone(), code, request, plan, inputs, instance)?)
    }

    fn refuse(&mut self, spec: &NodeSpec, refusal: Refusal) {
        let label = self.label(spec);
        match refusal {
            Refusal::Invalid(problems) => {
                self.problems.extend(problems.into_iter().map(|problem| problem.or_within(&label)))
            }
            Refusal::Later(reason) => {
                let message = format!(
                    "this node, and the columns of those after it, will be checked when the task starts: {reason}"
                );
                self.postponed.push(problem("flow.postponed", message).at(&spec.usage.at).within(&label).warning());
            }
        }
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
            order: self.nodes[from.node].outputs[from.index].order.keys.iter().map(Into::into).collect(),
        };
        let (max_rows, max_bytes) = (self.sizes.max_rows as u32, self.sizes.aim_bytes as u32);
        Request { inputs: inputs.iter().map(input).collect(), max_rows, max_bytes, ..self.world.request(String::new()) }
    }

    fn confluence(&mut self, spec: &Arc<NodeSpec>, inputs: Vec<(String, Port)>) -> Result<Port, Refusal> {
        let node = self.add_own(format!("{} (inputs)", spec.name), spec, None, inputs)?;
        Ok(Port { node, index: 0 })
    }

    fn tap(&mut self, spec: &Arc<NodeSpec>, tap: Arc<Tap>) -> Result<usize, Refusal> {
        let from = self.port(&spec.from[0])?.ok_or(Refusal::Invalid(Vec::new()))?;
        self.add_own(spec.name.clone(), spec, Some(tap), vec![("input".into(), from)])
    }

    fn add_own(
        &mut self,
        name: String,
        spec: &Arc<NodeSpec>,
        tap: Option<Arc<Tap>>,
        inputs: Vec<(String, Port)>,
    ) -> Result<usize, Refusal> {
        let code = Code { label: self.label(spec), spec: spec.clone(), plugin: None, tap };
        let request = self.request(&inputs);
        let invalid = |errors: Vec<_>| Refusal::Invalid(errors.into_iter().map(|error| code.problem(error)).collect());
        let (instance, plan) = code.validate(&request).map_err(invalid)?;
        Ok(self.add(name, code, request, plan, inputs, instance)?)
    }

    fn add(
        &mut self,
        name: String,
        code: Code,
        request: Request,
        plan: contract::Plan,
        inputs: Vec<(String, Port)>,
        instance: Box<dyn Instance>,
    ) -> Result<usize, Problem> {
        let role = match code.plugin.as_ref().map(|plugged| plugged.component.info.kind) {
            Some(Kind::Source) => Role::Source,
            Some(Kind::Destination) => Role::Destination,
            _ if code.tap.is_some() => Role::Destination,
            _ if plan.abilities.asynchronous => Role::Asynchronous,
            _ => Role::Synchronous,
        };
        rules::of_plan(role, &request, &plan)
            .map_err(|reason| code.fault(format!("the component's plan is unsound: {reason}")))?;
        let outputs = outputs::of(&code, role, &request, &plan)?;
        let node = self.nodes.len();
        let mut planned = Node { name, code, role, request, plan, inputs: Vec::new(), outputs };
        order::settle(&mut planned)?;
        for (index, (name, from)) in inputs.into_iter().enumerate() {
            let output = &mut self.nodes[from.node].outputs[from.index];
            output.readers.push(Port { node, index });
            planned.inputs.push(Input { name, from, needs: vec![false; output.fields.len()] });
        }
        self.problems.extend(rules::of_disposition_columns(&planned));
        self.nodes.push(planned);
        self.instances.push(instance);
        Ok(node)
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
