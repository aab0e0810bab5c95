//! Events on their way to the listener, the logs and the handlers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use penstock_columns::{DataType, Value};
use penstock_contract::LogEntry;

use super::child::CHILD_FAILED;
use super::frame::{Frame, Role};
use super::task;
use crate::diagnostic::{Printable, Problem};
use crate::eval::Clock;
use crate::package::{Handler, Kind};
use crate::variables::{Declaration, EVENT, Held, Nature, Scope, stable_id, system_variable};
use crate::{Event, Moment, Status};

/// What an event says.
#[derive(Default)]
pub(crate) struct Details {
    pub code: Option<String>,
    pub message: String,
    pub data: Vec<(String, String)>,
}

impl Details {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub(super) fn of_result(status: Status) -> Self {
        Self { code: Some(status.to_string()), ..Self::default() }
    }

    #[must_use]
    pub fn with(self, key: &str, value: impl ToString) -> Self {
        self.with_any(key, Some(value))
    }

    #[must_use]
    pub fn with_any(mut self, key: &str, value: Option<impl ToString>) -> Self {
        self.data.extend(value.map(|value| (key.into(), value.to_string())));
        self
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.data.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

impl Frame {
    pub fn tell(&self, event: Event<'_>) {
        (self.package.shared.listener)(event);
    }

    /// Tells everyone of an error or a warning.
    pub fn report(self: &Arc<Self>, mut problem: Problem) {
        problem.component.get_or_insert_with(|| self.label().into());
        problem.item = self.item.as_deref().map(str::to_owned);
        let shared = &self.package.shared;
        let problem = shared.secrets.mask_problem(problem);
        self.tell(Event::Diagnostic(&problem));
        shared.tally.note(&problem);
        // The child's own errors have climbed this far already.
        if problem.code != CHILD_FAILED {
            self.raise(if problem.is_warning { Kind::OnWarning } else { Kind::OnError }, || {
                Details { code: Some(problem.code.clone()), ..Details::new(problem.summary()) }
                    .with_any("component", problem.component.as_ref())
                    .with_any("file", problem.file.as_ref())
                    .with_any("line", problem.line)
                    .with_any("column", problem.column.as_ref())
                    .with_any("value", problem.value.as_ref())
                    .with("details", &problem)
            });
        }
    }

    pub fn inform(self: &Arc<Self>, component: &str, message: &str) {
        let message = self.package.shared.secrets.mask(message);
        self.tell(Event::Information { component, message: &Printable(&message).to_string() });
        self.raise(Kind::OnInformation, || Details::new(message).with("component", component));
    }

    pub fn progress(self: &Arc<Self>, object: &str, done: u64, total: Option<u64>) {
        let object = self.package.shared.secrets.mask(object);
        self.tell(Event::Progress { task: &self.path, object: &Printable(&object).to_string(), done, total });
        self.raise(Kind::OnProgress, || {
            Details::new(&*object).with("object", &object).with("done", done).with_any("total", total)
        });
        self.raise(Kind::OnQueryCancel, Details::default);
    }

    /// Returns when the handlers have run. `details` is called only if something wants the event.
    pub fn raise(self: &Arc<Self>, kind: Kind<'_>, details: impl FnOnce() -> Details) {
        self.raise_above(usize::MAX, kind, details);
    }

    /// As [`Self::raise`], passing over the handlers of this package's scopes deeper than `depth`.
    pub(super) fn raise_above(self: &Arc<Self>, depth: usize, kind: Kind<'_>, details: impl FnOnce() -> Details) {
        let Some(routes) = &self.routes else { return };
        let mut routes = routes.iter().filter(|route| route.takes(kind)).peekable();
        let mut handlers = self.handlers(depth, kind).peekable();
        let debugger = self.package.shared.debugger.get().filter(|debugger| debugger.hears(&self.path, kind.name()));
        if routes.peek().is_none() && handlers.peek().is_none() && debugger.is_none() {
            return;
        }
        let mut details = details().with_any("item", self.item.as_ref());
        for text in details.data.iter_mut().map(|(_, value)| value).chain([&mut details.message]) {
            *text = self.package.shared.secrets.mask(text).into_owned();
        }
        routes.for_each(|route| route.send(self.entry(kind, &details), self));
        debugger.inspect(|debugger| debugger.event(&Moment(self.clone()), kind.name(), &details.message));
        for (owner, handler) in handlers {
            if !self.handle(owner, handler, kind, &details) {
                owner.handling.contained.fetch_add(u32::from(kind == Kind::OnError), Relaxed);
                break;
            }
        }
    }

    fn handlers<'a>(
        self: &'a Arc<Self>,
        depth: usize,
        kind: Kind<'a>,
    ) -> impl Iterator<Item = (&'a Arc<Self>, &'a Handler)> {
        let climb =
            std::iter::successors(Some(self), |frame| frame.parent.as_ref().filter(|_| frame.role != Role::Handler));
        let owners =
            climb.skip_while(move |frame| frame.scope.depth() > depth).filter(|frame| frame.role != Role::Part);
        owners.filter_map(move |owner| {
            Some((owner, owner.task.handlers.iter().find(|handler| handler.task.name == kind.name())?))
        })
    }

    fn entry(&self, kind: Kind<'_>, details: &Details) -> LogEntry {
        let identity = &self.package.shared.identity;
        let package = self.package.ancestry().last().map_or("", |outermost| &outermost.spec.root.name);
        let child = if self.is_package() && self.parent.is_some() { &self.task.name } else { "" };
        LogEntry {
            event: kind.name().into(),
            time: Clock::read().now.ticks,
            source: [package, &self.path, child]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("/"),
            span: self.span.0,
            parent_span: self.span.1,
            computer: Some(identity.computer.clone()),
            operator: Some(identity.operator.clone()),
            execution_id: Some(identity.execution.clone()),
            code: details.code.clone(),
            message: Some(details.message.clone()),
            data: details.data.clone(),
        }
    }

    /// Runs a handler for this frame's event, and says whether the event climbs on.
    fn handle(self: &Arc<Self>, owner: &Arc<Self>, handler: &Handler, kind: Kind<'_>, details: &Details) -> bool {
        let _alone = owner.handling.one_at_a_time.lock();
        let near = self.outwards().find(|frame| Arc::ptr_eq(&frame.package, &owner.package)).unwrap_or(owner);
        let event = near.scope.for_handler(&owner.scope, &self.event_variables(handler, kind.name(), details));
        let frame = Self { parent: Some(near.clone()), item: self.item.clone(), ..owner.handler(handler, &event) };
        owner.handling.errors.fetch_add(task::run(&Arc::new(frame)).errors, Relaxed);
        let is_true = |name| {
            let held = event.find(name, None).map(|(slot, _)| slot.content.lock().value.clone());
            matches!(held, Ok(Held::Scalar(value)) if value.value(0) == Value::Bool(true))
        };
        if is_true("System::Cancel") {
            self.package.shared.control.cancel();
        }
        is_true("System::Propagate")
    }

    pub(super) fn handler(self: &Arc<Self>, handler: &Handler, event: &Arc<Scope>) -> Self {
        Self { role: Role::Handler, mark: None, in_handler: true, ..self.inner(&handler.task, event) }
    }

    pub(super) fn event_variables(&self, handler: &Handler, event: &str, details: &Details) -> Vec<Arc<Declaration>> {
        let text = |name: &str, value: &str| system_variable(name, DataType::STRING, value.into(), Nature::Fixed);
        let flag = |name: &str, value: bool| system_variable(name, DataType::Bool, value.into(), Nature::Variable);
        let number = |key| details.get(key).and_then(|text| text.parse::<f64>().ok());
        let percent = number("done").zip(number("total")).map_or(0, |(done, total)| (100.0 * done / total) as i32);
        let own = [
            text("System::EventName", event),
            text("System::SourceName", &self.task.name),
            text("System::SourcePath", &self.path),
            text("System::SourceID", &stable_id(&self.package.spec.root.name, &self.task.path)),
            text(
                "System::SourceDescription",
                self.task.yaml.get("description").and_then(|text| text.text().ok()).unwrap_or(""),
            ),
            text("System::ErrorCode", details.code.as_deref().unwrap_or("")),
            text("System::ErrorDescription", &details.message),
            text("System::ProgressDescription", details.get("object").unwrap_or("")),
            system_variable("System::PercentComplete", DataType::Int32, percent.into(), Nature::Fixed),
            flag("System::Propagate", handler.propagates),
            flag("System::Cancel", false),
        ];
        own.into_iter().chain(details.data.iter().map(|(key, value)| text(&format!("{EVENT}{key}"), value))).collect()
    }
}
