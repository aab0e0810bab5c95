//! Validating a package as things stand before it runs.

use std::sync::Arc;

use penstock_contract::Kind;

use super::{Details, Frame, PackageRun, items, loops};
use crate::diagnostic::{Problem, problem};
use crate::flow;
use crate::outline::Plans;
use crate::package::{Body, FlowSpec, Repeat, Siblings, unfinished};
use crate::plugged::{Refusal, Solo};
use crate::secrets::UNAVAILABLE;
use crate::services::World;

pub(crate) struct Findings {
    offline: bool,
    pub problems: Vec<Problem>,
    /// Warnings about what cannot be checked until its task starts.
    pub postponed: Vec<Problem>,
    /// If it is asked for, each flow's plan in words.
    pub explanations: Option<Vec<String>>,
    pub plans: Option<Plans>,
}

impl PackageRun {
    /// If `early`, something before the package may yet change its variables and files.
    pub fn check(self: &Arc<Self>, mut findings: Findings, early: bool) -> Findings {
        findings.problems.extend(self.spec.problems.iter().cloned());
        findings.problems.extend(crate::metadata::Record::of(self).fault());
        let root = Frame::root(self, None);
        for (name, _) in self.spec.connections.iter().filter(|(_, connection)| !connection.is_shared) {
            // A password that is missing matters only if a task uses the connection.
            if let Err(Refusal::Invalid(problems)) = findings.world(&root, true).link(name) {
                findings.problems.extend(problems.into_iter().filter(|problem| problem.code != UNAVAILABLE));
            }
        }
        for log in &self.spec.logs {
            let label = format!("log {}", log.name);
            findings.note(
                Solo::new(Kind::LogProvider, &log.usage, &findings.world(&root, early), &label).map(drop),
                &label,
                &root,
            );
        }
        if let Some(checkpoint) = &self.spec.checkpoint {
            findings.problems.extend(checkpoint.path.get(&root.environment()).err());
        }
        findings.task(&root, early);
        self.sessions.close();
        findings
    }
}

impl Findings {
    pub fn new(offline: bool) -> Self {
        Self { offline, problems: Vec::new(), postponed: Vec::new(), explanations: None, plans: None }
    }

    pub fn explaining(self) -> Self {
        Self { explanations: Some(Vec::new()), ..self }
    }

    pub fn outlining(self) -> Self {
        Self { plans: Some(Plans::new()), ..self }
    }

    fn world(&self, frame: &Arc<Frame>, early: bool) -> Arc<World> {
        Arc::new(World::new(frame, frame.stop()).checking(self.offline, early))
    }

    fn add(&mut self, problems: Vec<Problem>, label: &str) {
        self.problems.extend(problems.into_iter().map(|problem| problem.or_within(label)));
    }

    fn note(&mut self, result: Result<(), Refusal>, label: &str, frame: &Frame) {
        match result {
            Ok(()) => {}
            Err(Refusal::Invalid(problems)) => self.add(problems, label),
            Err(Refusal::Later(reason)) => {
                let later = problem("task.postponed", format!("this will be checked when it starts: {reason}"));
                self.postponed.push(later.at(&frame.task.at).within(label).warning());
            }
        }
    }

    /// If `early`, an earlier task may yet set variables and write files, so their state now proves nothing.
    fn task(&mut self, frame: &Arc<Frame>, early: bool) {
        let task = &frame.task;
        let later = || frame.later_environment();
        let disabled = task.disabled.as_ref().map(|disabled| disabled.get(&later()));
        if matches!(disabled, Some(Ok(Some(true)))) {
            return;
        }
        self.add(unfinished(&task.yaml).into_iter().collect(), frame.label());
        if task.delays_validation {
            return;
        }
        let early = early
            || task
                .handlers
                .iter()
                .any(|handler| ["OnPreExecute", "PackageStart"].contains(&handler.task.name.as_str()));
        let mut problems: Vec<Problem> = disabled.and_then(Result::err).into_iter().collect();
        let times = [task.timeout.as_ref(), task.retry.as_ref().map(|retry| &retry.delay)];
        problems.extend(times.into_iter().flatten().filter_map(|time| time.get(&later()).err()));
        problems.extend(task.retry.as_ref().and_then(|retry| retry.times.get(&later()).err()));
        for (declared, expression) in
            task.variables.iter().filter_map(|declared| Some((declared, declared.expression.as_ref()?)))
        {
            let unreadable = || {
                later()
                    .read(&declared.name)
                    .err()
                    .map(|reason| problem("expression.invalid", reason).at(&expression.at))
            };
            problems.extend(later().evaluate(expression).err().or_else(unreadable));
        }
        self.add(problems, frame.label());

        match &task.body {
            Body::Plugin(usage) => {
                let world = self.world(frame, early);
                self.note(Solo::new(Kind::Task, usage, &world, frame.label()).map(drop), frame.label(), frame);
                self.add(world.take_child_problems(), frame.label());
            }
            Body::Flow(spec) => self.flow(frame, spec, early),
            Body::Container(siblings, repeat) => {
                let frame = &frame.transacted().unwrap_or_else(|| frame.clone());
                self.repeat(frame, repeat, early);
                self.siblings(frame, siblings, early || !matches!(repeat, Repeat::Once));
            }
        }
        for handler in &task.handlers {
            let event = frame.scope.for_handler(&frame.scope, &frame.event_variables(handler, "", &Details::default()));
            self.task(&Arc::new(frame.handler(handler, &event)), true);
        }
    }

    fn flow(&mut self, frame: &Arc<Frame>, spec: &FlowSpec, early: bool) {
        let planned = flow::plan(spec, self.world(frame, early));
        if let Some(explanations) = &mut self.explanations {
            explanations.push(match &planned.flow {
                Some((flow, _)) => flow::explain(flow),
                None => {
                    let reasons = frame
                        .package
                        .spec
                        .unset
                        .iter()
                        .chain(&planned.postponed)
                        .map(|reason| format!("  {}\n", reason.message));
                    format!("task {} cannot be planned yet\n{}", frame.path, reasons.collect::<String>())
                }
            });
        }
        if let Some(plans) = &mut self.plans {
            plans.insert(frame.path.clone(), flow::outline(&planned));
        }
        self.problems.extend(planned.problems);
        self.postponed.extend(planned.postponed.into_iter().chain(planned.warnings));
    }

    fn repeat(&mut self, frame: &Arc<Frame>, repeat: &Repeat, early: bool) {
        let later = || frame.later_environment();
        let mut problems = Vec::new();
        match repeat {
            Repeat::Once => {}
            Repeat::For(spec) => {
                problems.extend(later().condition(&spec.condition).err());
                problems.extend(
                    spec.init
                        .iter()
                        .chain(&spec.step)
                        .filter_map(|written| loops::assign(frame, written, &later(), false).err()),
                );
            }
            Repeat::Each(spec) => {
                problems.extend(spec.parallel.as_ref().and_then(|width| width.get(&later()).err()));
                for binding in &spec.into {
                    let unwritable = frame.scope.find_writable(&binding.variable).err();
                    problems
                        .extend(unwritable.map(|reason| problem("variable.unknown", reason).at(&binding.written.at)));
                }
                self.note(items::plan(&self.world(frame, early), spec).map(drop), frame.label(), frame);
            }
        }
        self.add(problems, frame.label());
    }

    fn siblings(&mut self, frame: &Arc<Frame>, siblings: &Siblings, early: bool) {
        for task in &siblings.tasks {
            let inner = Arc::new(frame.inner(task, &frame.scope));
            for condition in
                task.after.constraints.iter().flat_map(|constraint| constraint.when.iter().chain(&constraint.or_when))
            {
                let invalid = frame.later_environment().condition(condition).err();
                self.problems.extend(invalid.map(|problem| problem.within(inner.label())));
            }
            self.task(&inner, early || task.after.needed > 0);
        }
    }
}
