//! One run of a package: validating it, explaining it and executing it.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::control::Stop;
use crate::diagnostic::{Problem, problem};
use crate::event::Listener;
use crate::flow::{self, Planned, Setting};
use crate::package::TaskSpec;
use crate::report::milliseconds;
use crate::services::World;
use crate::variables::{Scope, read_value};
use crate::{Control, Diagnostics, Event, Package, Plugins, Report, Status, TaskReport, tasks};

/// A package with its parameters and settings, ready to validate or execute.
pub struct Run<'a> {
    package: &'a Package,
    plugins: &'a Plugins,
    parameters: Vec<(String, String)>,
    threads: usize,
    control: Control,
    listener: Listener,
}

/// The package's variables over its parameters, and what is wrong with the values given for those.
struct Bound {
    scope: Arc<Scope>,
    invalid: Vec<Problem>,
    unset: Vec<Problem>,
}

impl<'a> Run<'a> {
    pub fn new(package: &'a Package, plugins: &'a Plugins) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self { package, plugins, parameters: Vec::new(), threads, control: Control::new(), listener: Arc::new(|_| ()) }
    }

    /// Gives a parameter a value, as text of its type. The last one given counts.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: &str) -> Self {
        self.parameters.push((name.into(), value.into()));
        self
    }

    /// How many threads a flow may use. The default is one for each core.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.get(), ..self }
    }

    #[must_use]
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Hears every event. It is called on the threads that move the rows, so it should be quick.
    #[must_use]
    pub fn listener(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// Finds every problem that can be found without moving a row; if `offline`, without opening a
    /// file. What has to wait for the run is told to the listener as a warning.
    pub fn validate(&self, offline: bool) -> Result<(), Diagnostics> {
        let bound = self.bind();
        let offline = offline || !bound.unset.is_empty();
        let plans = self.plan_all(&bound, offline)?;
        let postponed = plans.into_iter().flat_map(|planned| planned.postponed);
        bound
            .unset
            .into_iter()
            .chain(postponed)
            .for_each(|problem| (self.listener)(Event::Diagnostic(&problem.warning())));
        Ok(())
    }

    /// Describes how each flow would run. Files are opened only where a plan depends on them.
    pub fn explain(&self) -> Result<String, Diagnostics> {
        let bound = self.bind();
        let mut plans = self.plan_all(&bound, true)?;
        if bound.unset.is_empty() && plans.iter().any(|planned| planned.flow.is_none()) {
            plans = self.plan_all(&bound, false)?;
        }
        let describe = |(task, planned): (&TaskSpec, &Planned)| match &planned.flow {
            Some((flow, _)) => flow::explain(flow),
            None => {
                let reasons =
                    bound.unset.iter().chain(&planned.postponed).map(|reason| format!("  {}\n", reason.message));
                format!("task {} cannot be planned yet\n{}", task.name, reasons.collect::<String>())
            }
        };
        Ok(self.package.tasks.iter().zip(&plans).map(describe).collect::<Vec<_>>().join("\n"))
    }

    /// Runs the package. It is first validated offline, and an invalid one is an `Err` that has done
    /// nothing. A failure after that is in the report.
    pub fn execute(&self) -> Result<Report, Diagnostics> {
        let started = Instant::now();
        let mut bound = self.bind();
        bound.invalid.append(&mut bound.unset);
        self.plan_all(&bound, true)?;
        let errors = Mutex::new(Vec::new());
        // As in SSIS: some tasks wait more than they compute.
        let at_once = self.threads + 2;
        let tasks = tasks::run_all(&self.package.tasks, at_once, &self.control, |task| {
            self.run_task(task, &bound.scope, &errors)
        });
        let status = match tasks.iter().any(|task| task.result == Status::Failure) {
            false if tasks.iter().all(|task| task.result == Status::Success) => Status::Success,
            _ if self.control.is_cancelled() => Status::Cancelled,
            _ => Status::Failure,
        };
        Ok(Report {
            duration_ms: milliseconds(started.elapsed()),
            variables: bound.scope.texts().into_iter().collect(),
            tasks: self.package.tasks.iter().map(|task| task.name.clone()).zip(tasks).collect(),
            errors: errors.into_inner(),
            ..Report::new(&self.package.name, status)
        })
    }

    fn run_task(&self, task: &TaskSpec, scope: &Arc<Scope>, errors: &Mutex<Vec<crate::Diagnostic>>) -> TaskReport {
        let started = Instant::now();
        (self.listener)(Event::TaskStarted { task: &task.name });
        let Planned { flow, problems, postponed } = self.plan(task, scope, false, false);
        let (mut report, mut problems) = match flow {
            Some((flow, instances)) => flow::run(&flow, instances, self.threads),
            None if self.control.is_cancelled() => (TaskReport::new(Status::Cancelled), Vec::new()),
            None => (TaskReport::new(Status::Failure), problems),
        };
        problems.extend(postponed);
        for problem in problems {
            (self.listener)(Event::Diagnostic(&problem));
            errors.lock().extend((!problem.is_warning).then_some(*problem));
        }
        report.duration_ms = milliseconds(started.elapsed());
        (self.listener)(Event::TaskFinished { task: &task.name, report: &report });
        report
    }

    fn plan(&self, task: &TaskSpec, scope: &Arc<Scope>, offline: bool, early: bool) -> Planned {
        let (folder, variables) = (self.package.folder.clone(), scope.with_variables(&task.variables));
        let world = World::new(folder, offline, Stop::new(&self.control), self.listener.clone(), variables);
        flow::plan(&task.flow, &Setting { task: &task.name, plugins: self.plugins, world, early })
    }

    /// Plans every task as things stand before the run.
    fn plan_all(&self, bound: &Bound, offline: bool) -> Result<Vec<Planned>, Diagnostics> {
        let mut plans: Vec<Planned> = self
            .package
            .tasks
            .iter()
            .map(|task| self.plan(task, &bound.scope, offline, !task.after.is_empty()))
            .collect();
        let known = self.package.problems.iter().chain(&bound.invalid).cloned();
        let problems: Vec<Problem> =
            known.chain(plans.iter_mut().flat_map(|planned| planned.problems.drain(..))).collect();
        if problems.is_empty() { Ok(plans) } else { Err(Diagnostics::new(problems)) }
    }

    fn bind(&self) -> Bound {
        let declared = &self.package.parameters;
        let (mut values, mut named, mut invalid) =
            (vec![None; declared.len()], vec![false; declared.len()], Vec::new());
        for (name, text) in &self.parameters {
            let Some(position) = declared.iter().position(|parameter| parameter.name == *name) else {
                let unknown = problem("parameter.unknown", format!("the package has no parameter `{name}`"));
                invalid.push(unknown.suggest(name, declared.iter().map(|parameter| parameter.name.as_str())));
                continue;
            };
            let parameter = &declared[position];
            named[position] = true;
            values[position] = read_value(name, parameter.data_type, text)
                .map_err(|problem| invalid.push(problem.at(&parameter.at)))
                .ok();
        }
        let unset = (declared.iter().zip(named).filter(|(parameter, named)| !named && parameter.value.is_none()))
            .map(|(parameter, _)| {
                let unset = problem("parameter.unset", format!("the parameter `{}` has no value", parameter.name));
                unset
                    .at(&parameter.at)
                    .help(format!("give it one with --param {}=VALUE, or a `default`", parameter.name))
            })
            .collect();
        Bound { scope: Scope::of_parameters(declared, values).with_variables(&self.package.variables), invalid, unset }
    }
}
