//! One run of a task or container, and all that it inherits from those around it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::PackageRun;
use super::checkpoint::Mark;
use super::logs::{Route, reroute};
use crate::control::Stop;
use crate::eval::Environment;
use crate::package::{TaskSpec, TransactionOption};
use crate::services::Transaction;
use crate::variables::{Place, Scope};

pub(crate) struct Frame {
    pub package: Arc<PackageRun>,
    pub task: Arc<TaskSpec>,
    pub scope: Arc<Scope>,
    /// From the outermost package down, as the report has it.
    pub path: Arc<str>,
    pub(super) parent: Option<Arc<Frame>>,
    pub(super) role: Role,
    /// Which item of the loops around it this is.
    pub item: Option<Arc<str>>,
    pub(super) deadline: Option<Instant>,
    /// `None` where no events are raised: in validation, and for a log provider.
    pub(super) routes: Option<Arc<[Route]>>,
    /// Its number in the logs, and that of the container around it.
    pub(super) span: (u64, Option<u64>),
    /// `None` where nothing is checkpointed.
    pub(super) mark: Option<Mark>,
    /// The container's transaction that its work is part of.
    pub transaction: Option<Arc<Transaction>>,
    /// That of the component or flow that it is running.
    pub working: Mutex<Weak<Transaction>>,
    /// It is not known whether a commit within it took place, so it must not be retried.
    pub(super) is_in_doubt: AtomicBool,
    /// Work within it has been committed.
    pub(super) holds_a_commit: AtomicBool,
    pub(super) in_handler: bool,
    pub(super) handling: Handling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Task,
    /// Events climb no further.
    Handler,
    /// A loop's item, or one attempt, of the task that the parent frame runs.
    Part,
}

#[derive(Default)]
pub(super) struct Handling {
    pub one_at_a_time: Mutex<()>,
    /// Errors that the handlers kept from climbing.
    pub contained: AtomicU32,
    /// The handlers' own errors.
    pub errors: AtomicU32,
}

impl Frame {
    /// `routes` are the package's own logs.
    pub(super) fn root(package: &Arc<PackageRun>, routes: Option<Vec<Route>>) -> Arc<Self> {
        let (spec, caller) = (&package.spec, package.caller.as_ref());
        let parameters = Arc::<Scope>::default().with(&spec.project_parameters, None).with(&spec.parameters, None);
        let inherited = caller.and_then(|caller| caller.routes.as_deref()).unwrap_or_default();
        let joins = |caller: &&Arc<Self>| caller.transaction.is_some() || caller.task.transaction.is_required();
        let joined =
            caller.filter(joins).and_then(|caller| caller.working.lock().upgrade().or(caller.transaction.clone()));
        let mark = match (&spec.checkpoint, caller) {
            (Some(_), _) => Some(Mark::new(String::new())),
            (None, caller) => caller.and_then(|caller| caller.mark.as_ref()).map(|mark| mark.of_task(&spec.root)),
        };
        Arc::new(Self {
            package: package.clone(),
            task: spec.root.clone(),
            scope: parameters.with(&spec.root.variables, Some(Place::now(&package.shared.identity, &spec.root))),
            path: caller.map_or("".into(), |caller| caller.path.clone()),
            parent: caller.cloned(),
            role: Role::Task,
            item: caller.and_then(|caller| caller.item.clone()),
            deadline: caller.and_then(|caller| caller.deadline),
            mark: mark.filter(|_| routes.is_some()),
            transaction: joined.filter(|_| spec.root.transaction != TransactionOption::NotSupported),
            working: Mutex::default(),
            routes: routes.map(|own| reroute(&[inherited, &own].concat().into(), spec.root.logging.as_ref())),
            span: (package.shared.spans.fetch_add(1, Relaxed) + 1, caller.map(|caller| caller.span.0)),
            is_in_doubt: false.into(),
            holds_a_commit: false.into(),
            in_handler: false,
            handling: Handling::default(),
        })
    }

    /// A part of this frame's own task, for the caller to alter.
    pub(super) fn part(self: &Arc<Self>) -> Self {
        Self {
            package: self.package.clone(),
            task: self.task.clone(),
            scope: self.scope.clone(),
            path: self.path.clone(),
            parent: Some(self.clone()),
            role: Role::Part,
            item: self.item.clone(),
            deadline: self.deadline,
            routes: self.routes.clone(),
            span: self.span,
            mark: self.mark.as_ref().map(|mark| Mark::new(mark.key.clone())),
            transaction: self.transaction.clone(),
            working: Mutex::default(),
            is_in_doubt: false.into(),
            holds_a_commit: false.into(),
            in_handler: self.in_handler,
            handling: Handling::default(),
        }
    }

    /// A task within this one, whose variables lie in `outer`.
    pub(super) fn inner(self: &Arc<Self>, task: &Arc<TaskSpec>, outer: &Arc<Scope>) -> Self {
        let package = &self.package;
        Self {
            task: task.clone(),
            scope: outer.with(&task.variables, Some(Place::now(&package.shared.identity, task))),
            path: self.path_of(task),
            role: Role::Task,
            routes: self.routes.as_ref().map(|routes| reroute(routes, task.logging.as_ref())),
            span: (package.shared.spans.fetch_add(1, Relaxed) + 1, Some(self.span.0)),
            mark: self.mark.as_ref().map(|mark| mark.of_task(task)),
            transaction: self.transaction.clone().filter(|_| task.transaction != TransactionOption::NotSupported),
            ..self.part()
        }
    }

    pub(super) fn path_of(&self, task: &TaskSpec) -> Arc<str> {
        self.package
            .caller
            .as_ref()
            .map_or_else(|| task.path.clone(), |caller| format!("{}/{}", caller.path, task.path).into())
    }

    /// One item of this loop. `id` is what a checkpoint knows it by.
    pub(super) fn item(self: &Arc<Self>, scope: Arc<Scope>, label: &str, id: &str) -> Arc<Self> {
        let label = self.package.shared.secrets.mask(label);
        let item =
            self.item.as_ref().map_or_else(|| label.as_ref().into(), |outer| format!("{outer} / {label}").into());
        Arc::new(Self { scope, item: Some(item), mark: self.mark.as_ref().map(|mark| mark.of_item(id)), ..self.part() })
    }

    pub(super) fn outwards(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |frame| frame.parent.as_ref())
    }

    pub(super) fn is_package(&self) -> bool {
        self.task.path.is_empty()
    }

    pub fn serves_a_handler(self: &Arc<Self>) -> bool {
        self.outwards().any(|frame| frame.in_handler)
    }

    /// What messages call it.
    pub fn label(&self) -> &str {
        if self.path.is_empty() { &self.task.name } else { &self.path }
    }

    pub fn environment(&self) -> Environment<'_> {
        Environment::new(&self.scope, &self.package.shared.secrets, false)
    }

    /// For checking an expression now that is evaluated later, when its variables may have other values.
    pub fn later_environment(&self) -> Environment<'_> {
        Environment::new(&self.scope, &self.package.shared.secrets, true)
    }

    pub fn stop(&self) -> Arc<Stop> {
        Stop::new(&self.package.shared.control, self.deadline)
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.package.shared.control.is_cancelled() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// False if the task is stopped first.
    pub(super) fn pause(&self, time: Duration) -> bool {
        self.stop().sleep(time)
    }

    pub(super) fn take_handler_errors(&self) -> u32 {
        self.handling.errors.swap(0, Relaxed)
    }
}
