//! A component with its properties, at its place in a package.

use std::sync::Arc;

use penstock_contract::{Call, Error, Instance, Kind, Plan, Reply, Request, Services, Start, expect_reply};

use crate::control::Activity;
use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::package::Usage;
use crate::secrets::{MASK, mask_quoted};
use crate::services::{NodeServices, Reach, World};
use crate::trial::Interposer;
use crate::{Component, properties};

/// Why a component is not ready.
pub(crate) enum Refusal {
    Invalid(Vec<Problem>),
    /// It cannot be checked until its task starts, for this reason.
    Later(String),
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}

impl Refusal {
    /// When the task starts, nothing can be put off.
    pub fn into_problems(self) -> Vec<Problem> {
        match self {
            Self::Invalid(problems) => problems,
            Self::Later(reason) => vec![problem("property.value", reason)],
        }
    }
}

pub(crate) struct Plugged {
    pub component: Arc<Component>,
    pub services: Arc<NodeServices>,
    /// The properties, as JSON.
    pub json: String,
    /// Those that are paths.
    pub paths: Vec<String>,
    /// That of the properties.
    version: u32,
    usage: Usage,
    unsettled: Vec<String>,
}

/// Finds the component that `usage` names. An entry without one has been reported already.
pub(crate) fn find(usage: &Usage, world: &World) -> Result<Arc<Component>, Refusal> {
    crate::package::unfinished(&usage.yaml).map_or(Ok(()), Err)?;
    let name = usage.component.as_ref().ok_or(Refusal::Invalid(Vec::new()))?;
    Ok(world.frame.package.shared.plugins.find(name).map_err(|problem| problem.at(usage.place_of("use")))?)
}

/// The version that the package names, or else the newest one whose keys it has.
fn version_of(component: &Component, usage: &Usage) -> u32 {
    let named = usage.component.as_ref().and_then(|name| name.split_once('@')?.1.parse().ok());
    let suits = |version: &u32| properties::has_keys_of(&usage.with, component.schema_of(*version));
    named.or_else(|| component.versions().into_iter().find(suits)).unwrap_or(component.version())
}

impl Plugged {
    pub fn of_kind(kind: Kind, usage: &Usage, world: &Arc<World>, label: &str) -> Result<Self, Refusal> {
        let component = find(usage, world)?;
        if component.info.kind != kind {
            let (found, wanted) = (component.kind(), crate::plugins::kind_name(kind));
            let plugins = &world.frame.package.shared.plugins;
            let names = plugins.components().filter(|other| other.info.kind == kind).map(Component::name);
            let wrong = problem(
                "component.kind",
                format!("`{}` is of the kind {found}, and the kind {wanted} belongs here", component.name()),
            );
            return Err(wrong.at(usage.place_of("use")).suggest(component.name(), names).into());
        }
        Self::new(component, usage, world, label)
    }

    /// Evaluates the properties, and checks the connections that they name.
    pub fn new(component: Arc<Component>, usage: &Usage, world: &Arc<World>, label: &str) -> Result<Self, Refusal> {
        let version = version_of(&component, usage);
        let read = properties::read(&usage.with, component.schema_of(version), &world.environment())
            .map_err(Refusal::Invalid)?;
        let json = read.json.ok_or_else(|| Refusal::Later("a property needs a value that is not set yet".into()))?;
        let in_paths = read.paths.iter().filter_map(|(path, at)| Some((crate::services::connection_of(path)?.0, at)));
        for (name, at) in
            read.connections.iter().map(|(name, at)| (name.as_str(), at)).chain(in_paths).filter(|_| !world.is_session)
        {
            if let Err(Refusal::Invalid(problems)) = world.link(name)
                && !world.is_spared(name, &problems)
            {
                return Err(Refusal::Invalid(problems.into_iter().map(|problem| problem.or_at(at)).collect()));
            }
        }
        let paths: Vec<String> = read.paths.into_iter().map(|(path, _)| path).collect();
        let reach = Reach::new(
            &component,
            &world.folder,
            Some(usage.with.clone()),
            &paths,
            read.connections.into_iter().map(|(name, _)| name).collect(),
        );
        let services = NodeServices::new(world, label, reach, read.has_unsettled_path);
        Ok(Self {
            component,
            services,
            json: json.to_string(),
            paths,
            version,
            usage: usage.clone(),
            unsettled: read.unsettled,
        })
    }

    pub fn is_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }

    /// Makes an instance that reaches the host through `services`, and has it plan.
    pub fn validate(
        &self,
        services: Arc<dyn Services>,
        request: &Request,
    ) -> Result<(Box<dyn Instance>, Plan), Vec<Error>> {
        let request = Request { offline: self.services.is_offline(), version: self.version, ..request.clone() };
        let instance = match self.interposer() {
            Some(interposer) => interposer.clone().create(self, services),
            None => self.component.create(services),
        };
        validate(instance.map_err(|error| vec![*error])?, request)
    }

    fn interposer(&self) -> Option<&Arc<dyn Interposer>> {
        self.services.world.frame.package.shared.interposer.get()
    }

    /// Tells the errors that are certain from those that may be gone when the task starts.
    pub fn refusal(&self, errors: Vec<Error>) -> Refusal {
        let (waiting, failed): (Vec<Error>, Vec<Error>) = errors.into_iter().partition(|error| {
            let unsettled = error.property.first().is_some_and(|key| self.unsettled.contains(key));
            let is_missing = [Error::NOT_FOUND, Error::SQL_NOT_FOUND].contains(&error.code.as_str());
            error.code == Error::OFFLINE || unsettled || (self.services.world.early && is_missing)
        });
        let drift = self.drift(|_| false);
        match waiting.into_iter().next() {
            Some(reason) if failed.is_empty() && drift.is_empty() => Refusal::Later(reason.message),
            _ => Refusal::Invalid(failed.into_iter().map(|error| self.problem(error)).chain(drift).collect()),
        }
    }

    /// The errors of its tables and results that differ from the snapshot. Ask once it has been validated.
    pub fn drift(&self, is_used: impl Fn(&str) -> bool) -> Vec<Problem> {
        self.services.drift(&self.usage.at, is_used)
    }

    /// Points a plugin's error at the property it names, or else at the column, or else at the entry.
    pub fn problem(&self, mut error: Error) -> Problem {
        self.interposer().inspect(|interposer| interposer.blame(self, &mut error));
        let with = &self.usage.with;
        let reached: Vec<_> =
            error.property.iter().scan(with, |node, key| node.get(key).inspect(|inner| *node = inner)).collect();
        // A path that goes on past a scalar names the setting that the scalar is short for.
        let is_exact =
            reached.len() == error.property.len() || reached.last().is_some_and(|last| last.scalar().is_some());
        let at = match (reached.last(), error.offset.filter(|_| is_exact)) {
            (Some(property), Some(offset)) => property.locate(offset as usize),
            (Some(property), None) => property.at.clone(),
            (None, _) => error.column.as_ref().and_then(|column| with.find(column)).unwrap_or(&self.usage.at).clone(),
        };
        if self.services.has_read_a_secret() {
            // The host cannot tell which of the values in the error were made from it.
            error.value = error.value.map(|_| MASK.into());
            error.message = mask_quoted(&self.services.world.frame.package.shared.secrets.mask(&error.message));
        }
        let is_expression = properties::is_expression(self.component.schema_of(self.version), &error.property);
        let trap = reached.last().filter(|_| is_expression).and_then(|property| property.lost_quotes_help());
        trap.iter().fold(Diagnostic::from_plugin(error).at(&at).within(&self.services.component), |problem, help| {
            problem.also(help)
        })
    }
}

pub(crate) fn validate(
    mut instance: Box<dyn Instance>,
    request: Request,
) -> Result<(Box<dyn Instance>, Plan), Vec<Error>> {
    match expect_reply!(instance.call(Call::Validate(Box::new(request))), Reply::Planned(plan) => plan) {
        Ok(Ok(plan)) => Ok((instance, plan)),
        Ok(Err(errors)) if errors.is_empty() => Err(vec![*Error::contract("validation failed without a reason")]),
        Ok(Err(errors)) => Err(errors),
        Err(error) => Err(vec![*error]),
    }
}

/// A task, an enumerator or a log provider: one instance, with a world to itself.
pub(crate) struct Solo {
    pub plugged: Plugged,
    pub plan: Plan,
    instance: Box<dyn Instance>,
    activity: Arc<Activity>,
}

impl Solo {
    pub fn new(kind: Kind, usage: &Usage, world: &Arc<World>, label: &str) -> Result<Self, Refusal> {
        let plugged = Plugged::of_kind(kind, usage, world, label)?;
        let (activity, request) = (world.stop.watch(label), world.request(plugged.json.clone()));
        let planned = activity.during(|| plugged.validate(plugged.services.clone(), &request));
        let (instance, plan) = planned.map_err(|errors| plugged.refusal(errors))?;
        let drift = plugged.drift(|_| false);
        if drift.is_empty() { Ok(Self { plugged, plan, instance, activity }) } else { Err(Refusal::Invalid(drift)) }
    }

    pub fn call(&mut self, call: Call) -> Result<Reply, Problem> {
        self.activity.during(|| self.instance.call(call)).map_err(|error| self.plugged.problem(*error))
    }

    /// The life cycle around `work`. Its files appear, and its databases are committed, if all of it succeeds.
    pub fn live<T>(mut self, work: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        let world = self.plugged.services.world.clone();
        let wanted = self.plan.outputs.iter().map(|output| vec![true; output.columns.len()]).collect();
        world.start_running();
        let start = Call::PreExecute(Start { wanted, first: true });
        let turn = if self.plan.writes.is_empty() { Ok(()) } else { world.await_turn() };
        let turn = turn.map_err(|error| self.plugged.problem(*error));
        let result =
            turn.and_then(|()| self.call(Call::AcquireConnections)).and_then(|_| self.call(start)).and_then(|_| {
                let result = work(&mut self)?;
                self.call(Call::PostExecute)?;
                world.prepare_outputs().and_then(|()| world.commit()).map(|()| result)
            });
        let unreleased = self.call(Call::ReleaseConnections).err().filter(|_| result.is_ok());
        world.databases.roll_back();
        world.abandon_outputs().into_iter().chain(unreleased).for_each(|problem| world.frame.report(problem.warning()));
        result
    }
}
