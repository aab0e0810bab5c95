//! Log providers, each fed through a queue by a thread of its own so that none can hold up or fail a run.

use std::collections::VecDeque;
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
/// A load may keep a provider out of its database for as long as it runs.
const MOST_WAITING_FOR_A_DATABASE: usize = 250_000;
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
    entries: VecDeque<LogEntry>,
    writes_to_a_database: bool,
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
        let most = if queue.writes_to_a_database { MOST_WAITING_FOR_A_DATABASE } else { MOST_WAITING };
        let is_full = |queue: &mut Queue| queue.entries.len() >= most && !queue.ended;
        if sink.changed.wait_while_for(&mut queue, is_full, PATIENCE).timed_out()
            && !std::mem::replace(&mut queue.ended, true)
        {
            frame.tell(crate::Event::Diagnostic(&sink.unresponsive()));
        }
        if !queue.ended {
            queue.entries.push_back(entry);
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
        let count = queue.entries.len().min(MOST_WAITING);
        (count > 0).then(|| queue.entries.drain(..count).collect())
    }

    fn end(&self, frame: &Arc<Frame>, problems: Vec<Problem>) {
        for problem in problems {
            frame.report(problem.within(&self.label()).also("the run goes on without this log").warning());
        }
        *self.queue.lock() = Queue { closed: true, ended: true, ..Queue::default() };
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
            let (frame, sink) = (Arc::new(Frame { routes: None, transaction: None, ..root.part() }), sink.clone());
            let world = World::new(&frame, Stop::new(&Control::new(), None));
            let solo = Solo::new(contract::Kind::LogProvider, &spec.usage, &world.into(), &sink.label());
            sink.queue.lock().writes_to_a_database = solo.as_ref().is_ok_and(|solo| !solo.plan.writes.is_empty());
            match solo {
                Ok(solo) => drop(std::thread::spawn(move || {
                    let write_all = |solo: &mut Solo| {
                        std::iter::from_fn(|| sink.next_entries()).try_for_each(|entries| {
                            solo.call(Call::WriteLog(entries))?;
                            solo.plugged.services.world.databases.commit().map_err(|error| solo.plugged.problem(*error))
                        })
                    };
                    sink.end(&frame, solo.live(write_all).err().into_iter().collect());
                })),
                Err(refusal) => sink.end(&frame, refusal.into_problems()),
            }
        }
    }

    /// Waits until all has been written. A child leaves its databases' logs to the outermost package, whose
    /// transaction they may be waiting for.
    pub fn close(&self, root: &Frame) {
        let (late, mut routes) = (&root.package.shared.late_logs, self.routes());
        for Route { sink, .. } in &routes {
            sink.queue.lock().closed = true;
            sink.changed.notify_all();
        }
        if root.package.is_child() {
            let mut late = late.lock();
            late.retain(|route| !route.sink.queue.lock().ended);
            late.extend(routes.extract_if(.., |route| route.sink.queue.lock().writes_to_a_database));
        } else {
            routes.append(&mut late.lock());
        }
        for Route { sink, .. } in &routes {
            let mut queue = sink.queue.lock();
            while !queue.ended {
                let left = queue.entries.len();
                let is_stalled = |queue: &mut Queue| !queue.ended && queue.entries.len() == left;
                if sink.changed.wait_while_for(&mut queue, is_stalled, PATIENCE).timed_out() {
                    root.tell(crate::Event::Diagnostic(&sink.unresponsive()));
                    break;
                }
            }
        }
    }
}
