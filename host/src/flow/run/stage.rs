//! A node while its flow runs: its instances and its counts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_columns::Column;
use penstock_contract::{Call, Error, Instance, Reply, Start, expect_reply};

use crate::control::Activity;
use crate::diagnostic::Problem;
use crate::flow::graph::{Node, Role};
use crate::report::milliseconds;
use crate::secrets::Secrets;
use crate::services::{Stash, World, replanning};
use crate::{NodeReport, RejectReport};

type Checked<T> = Result<T, Box<Error>>;

#[derive(Default)]
pub(super) struct Count(AtomicU64);

impl Count {
    /// Returns the new count.
    pub fn add(&self, amount: usize) -> u64 {
        self.0.fetch_add(amount as u64, Relaxed) + amount as u64
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub(super) struct Counts {
    pub rows: Count,
    pub rejected: Count,
    pub ignored: Count,
    pub dropped: Count,
    pub skipped: Count,
    busy_nanos: Count,
}

pub(super) struct Stage<'a> {
    pub node: &'a Node,
    pub counts: Counts,
    /// Rows out of each output.
    pub sent: Vec<Count>,
    pub rejects: Mutex<Vec<RejectReport>>,
    /// The rows that must wait long for it.
    pub waiting: Stash,
    first: Mutex<Box<dyn Instance>>,
    /// Workers' copies that are not in use.
    copies: Mutex<Vec<Box<dyn Instance>>>,
    sealed: OnceLock<Vec<Column>>,
    activity: Arc<Activity>,
}

impl<'a> Stage<'a> {
    pub fn new(node: &'a Node, first: Box<dyn Instance>, world: &World) -> Self {
        let (counts, rejects, copies, sealed) = Default::default();
        let sent = node.outputs.iter().map(|_| Count::default()).collect();
        Self {
            node,
            counts,
            sent,
            rejects,
            waiting: Stash::new(&world.frame.package.shared.memory),
            first: first.into(),
            copies,
            sealed,
            activity: world.stop.watch(&node.code.label),
        }
    }

    fn call(&self, instance: &mut dyn Instance, call: Call) -> Checked<Reply> {
        let started = Instant::now();
        let reply = self.activity.during(|| instance.call(call));
        self.counts.busy_nanos.add(started.elapsed().as_nanos() as usize);
        reply
    }

    pub fn call_first(&self, call: Call) -> Checked<Reply> {
        self.call(self.first.lock().as_mut(), call)
    }

    /// Makes a call that returns nothing, on the first instance.
    pub fn tell(&self, call: Call) -> Result<(), Problem> {
        self.call_first(call).map(drop).map_err(|error| self.problem(error))
    }

    /// Calls whichever instance is free, and makes another if none is.
    pub fn call_any(&self, call: Call) -> Checked<Reply> {
        // The first instance of a source or a destination has its own work to do meanwhile.
        if matches!(self.node.role, Role::Synchronous | Role::Asynchronous)
            && let Some(mut first) = self.first.try_lock()
        {
            return self.call(first.as_mut(), call);
        }
        self.call_copy(call)
    }

    /// Leaves the first instance free.
    pub fn call_copy(&self, call: Call) -> Checked<Reply> {
        let idle = self.copies.lock().pop();
        let mut copy = idle.map_or_else(|| self.new_copy(), Ok)?;
        let reply = self.call(copy.as_mut(), call);
        self.copies.lock().push(copy);
        reply
    }

    fn new_copy(&self) -> Checked<Box<dyn Instance>> {
        let planned = self.activity.during(|| replanning(|| self.node.code.validate(&self.node.request)));
        let (mut copy, plan) = planned.map_err(|mut errors| errors.swap_remove(0))?;
        if plan != self.node.plan {
            return Err(Error::new("flow.changed", "the component's columns changed while the flow ran")
                .help("run it when nothing is writing its input"));
        }
        let calls = [Call::AcquireConnections, self.pre_execute(false)]
            .into_iter()
            .chain(self.sealed.get().cloned().map(Call::UseSealed));
        if let Some(error) = calls.into_iter().find_map(|call| self.call(copy.as_mut(), call).err()) {
            self.call(copy.as_mut(), Call::ReleaseConnections).ok();
            return Err(error);
        }
        Ok(copy)
    }

    pub fn pre_execute(&self, first: bool) -> Call {
        let outputs = &self.node.outputs[..self.node.error_output()];
        Call::PreExecute(Start { wanted: outputs.iter().map(|output| output.wanted.clone()).collect(), first })
    }

    pub fn seal(&self) -> Result<(), Problem> {
        let state = expect_reply!(self.call_first(Call::Seal), Reply::State(state) => state)
            .map_err(|error| self.problem(error))?;
        self.tell(Call::UseSealed(self.sealed.get_or_init(|| state).clone()))
    }

    /// Gives the first instance what the copies have gathered.
    pub fn merge(&self) -> Result<(), Problem> {
        self.copies.lock().iter_mut().try_for_each(|copy| {
            let state = expect_reply!(self.call(copy.as_mut(), Call::Partial), Reply::State(state) => state);
            self.tell(Call::Merge(state.map_err(|error| self.problem(error))?))
        })
    }

    /// What each instance has gathered so far.
    pub fn partials(&self) -> Result<Vec<Vec<Column>>, Problem> {
        let (mut first, mut copies) = (self.first.lock(), self.copies.lock());
        let partial = |instance: &mut Box<dyn Instance>| expect_reply!(self.call(instance.as_mut(), Call::Partial), Reply::State(state) => state);
        copies.iter_mut().chain([&mut *first]).map(partial).collect::<Checked<_>>().map_err(|error| self.problem(error))
    }

    /// Its counts of rows, in the order that a stored position has them.
    pub fn tallies(&self) -> impl Iterator<Item = &Count> {
        let Counts { rows, rejected, ignored, dropped, skipped, .. } = &self.counts;
        [rows, rejected, ignored, dropped, skipped].into_iter().chain(&self.sent)
    }

    /// Releases every instance, and returns the first failure.
    pub fn release(&self) -> Result<(), Problem> {
        let copies: Vec<_> =
            self.copies.lock().drain(..).map(|mut copy| self.call(copy.as_mut(), Call::ReleaseConnections)).collect();
        let first = self.call_first(Call::ReleaseConnections);
        copies
            .into_iter()
            .chain([first])
            .try_for_each(|released| released.map(drop).map_err(|error| self.problem(error)))
    }

    #[allow(clippy::boxed_local, reason = "errors arrive boxed")]
    pub fn problem(&self, error: Box<Error>) -> Problem {
        self.node.code.problem(*error)
    }

    pub fn report(&self, secrets: &Secrets) -> NodeReport {
        let masked = |own: &RejectReport| RejectReport {
            rows: own.rows,
            example: *secrets.mask_problem(own.example.clone().into()),
        };
        let counts = &self.counts;
        let stashes = self.node.code.plugin.iter().map(|plugged| &plugged.services.stash).chain([&self.waiting]);
        NodeReport {
            name: self.node.name.clone(),
            rows: counts.rows.get(),
            rejected: counts.rejected.get(),
            ignored: counts.ignored.get(),
            dropped: counts.dropped.get(),
            skipped: counts.skipped.get(),
            spilled_bytes: stashes.map(Stash::spilled_bytes).sum(),
            busy_ms: milliseconds(Duration::from_nanos(counts.busy_nanos.get())),
            rejects: self.rejects.lock().iter().map(masked).collect(),
        }
    }
}
