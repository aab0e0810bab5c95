//! Log providers, each fed through a queue by a thread of its own so that none can hold up or fail a run.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use penstock_contract::{self as contract, Call, LogEntry};

use super::Frame;
use crate::Control;
use crate::control::Stop;
use crate::diagnostic::{Problem, problem};
use crate::package::{Filter, Kind, LogSpec, Logging};
use crate::plugged::Solo;
use crate::services::World;

const MOST_WAITING: usize = 4096;
const GATHERING: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_secs(30);

/// The way from a container to one provider.
#[derive(Clone)]
pub(super) struct Route {
    sink: Arc<Sink>,
    filter: Filter,
    is_on: bool,
}

struct Sink {
    name: String,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    entries: Vec<LogEntry>,
    /// No more will come.
    closed: bool,
    /// The provider has finished, failed or been given up.
    ended: bool,
}

/// The routes of a container with this `logging`.
pub(super) fn reroute(outer: &Arc<[Route]>, logging: Option<&Logging>) -> Arc<[Route]> {
    let Some(Logging { filter, logs }) = logging else { return outer.clone() };
    let is_on = |route: &Route| logs.as_ref().is_none_or(|names| names.contains(&route.sink.name));
    outer
        .iter()
        .map(|route| Route { sink: route.sink.clone(), filter: filter.over(&route.filter), is_on: is_on(route) })
        .collect()
}

impl Route {
    pub fn takes(&self, event: Kind<'_>) -> bool {
        self.is_on && self.filter.takes(event)
    }

    pub fn send(&self, mut entry: LogEntry, frame: &Frame) {
        let LogEntry { computer, operator, execution_id, code, message, data, .. } = &mut entry;
        let fields = [
            ("computer", computer),
            ("operator", operator),
            ("execution_id", execution_id),
            ("code", code),
            ("message", message),
        ];
        fields.into_iter().filter(|(name, _)| !self.filter.has(name)).for_each(|(_, field)| *field = None);
        data.retain(|_| self.filter.has("data"));

        let sink = &self.sink;
        let mut queue = sink.queue.lock();
        let is_full = |queue: &mut Queue| queue.entries.len() >= MOST_WAITING && !queue.ended;
        if sink.changed.wait_while_for(&mut queue, is_full, PATIENCE).timed_out()
            && !std::mem::replace(&mut queue.ended, true)
        {
            frame.tell(crate::Event::Diagnostic(&sink.unresponsive()));
        }
        if !queue.ended {
            queue.entries.push(entry);
            if queue.entries.len() == 1 {
                sink.changed.notify_all();
            }
        }
    }
}

impl Sink {
    fn label(&self) -> String {
        format!("log {}", self.name)
    }

    fn unresponsive(&self) -> Problem {
        problem("log.stalled", format!("the provider has done nothing for {PATIENCE:?}, so the run goes on without it"))
            .within(&self.label())
            .warning()
    }

    /// `None` after the last.
    fn next_entries(&self) -> Option<Vec<LogEntry>> {
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, |queue| queue.entries.is_empty() && !queue.closed);
        // Waking the thread for each entry would cost more than writing it.
        self.changed.wait_while_for(&mut queue, |queue| !queue.closed, GATHERING);
        self.changed.notify_all();
        Some(std::mem::take(&mut queue.entries)).filter(|entries| !entries.is_empty())
    }

    fn end(&self, frame: &Arc<Frame>, problems: Vec<Problem>) {
        for problem in problems {
            frame.report(problem.within(&self.label()).also("the run goes on without this log").warning());
        }
        *self.queue.lock() = Queue { entries: Vec::new(), closed: true, ended: true };
        self.changed.notify_all();
    }
}

/// A package's own providers.
pub(super) struct Logs(Vec<Route>);

impl Logs {
    pub fn new(specs: &[LogSpec]) -> Self {
        let route = |spec: &LogSpec| {
            let sink = Sink { name: spec.name.clone(), queue: Mutex::default(), changed: Condvar::new() };
            Route { sink: sink.into(), filter: spec.filter.clone(), is_on: true }
        };
        Self(specs.iter().map(route).collect())
    }

    pub fn routes(&self) -> Vec<Route> {
        self.0.clone()
    }

    pub fn start(&self, root: &Arc<Frame>) {
        for (spec, Route { sink, .. }) in root.package.spec.logs.iter().zip(&self.0) {
            // A provider raises no events, and is not stopped with the run, since it must log that too.
            let (frame, sink) = (Arc::new(Frame { routes: None, ..root.part() }), sink.clone());
            let world = World::new(&frame, Stop::new(&Control::new(), None));
            match Solo::new(contract::Kind::LogProvider, &spec.usage, &world.into(), &sink.label()) {
                Ok(solo) => drop(std::thread::spawn(move || {
                    let write_all = |solo: &mut Solo| {
                        std::iter::from_fn(|| sink.next_entries())
                            .try_for_each(|entries| solo.call(Call::WriteLog(entries)).map(drop))
                    };
                    sink.end(&frame, solo.live(write_all).err().into_iter().collect());
                })),
                Err(refusal) => sink.end(&frame, refusal.into_problems()),
            }
        }
    }

    /// Waits until all has been written.
    pub fn close(&self, root: &Frame) {
        for Route { sink, .. } in &self.0 {
            sink.queue.lock().closed = true;
            sink.changed.notify_all();
        }
        for Route { sink, .. } in &self.0 {
            if sink.changed.wait_while_for(&mut sink.queue.lock(), |queue| !queue.ended, PATIENCE).timed_out() {
                root.tell(crate::Event::Diagnostic(&sink.unresponsive()));
            }
        }
    }
}
