//! Control flow: a package's tasks, containers, loops and handlers, checked and then run.

mod check;
mod checkpoint;
mod child;
mod frame;
mod items;
mod logs;
mod loops;
mod permits;
mod raise;
mod rehearse;
mod siblings;
mod store;
mod tally;
mod task;
mod transaction;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub(crate) use self::check::Findings;
use self::checkpoint::Checkpoint;
pub(crate) use self::checkpoint::{Owed, Witness};
pub(crate) use self::child::{check_child, include_report, run_child};
pub(crate) use self::frame::Frame;
pub(crate) use self::items::enumerate;
use self::logs::Logs;
use self::permits::Permits;
pub(crate) use self::raise::Details;
pub(crate) use self::store::Unassigned;
pub(crate) use self::tally::Tally;
use crate::diagnostic::{Diagnostics, Location, Problem, Source};
use crate::event::Listener;
use crate::package::{Kind, PackageSpec};
use crate::secrets::Secrets;
use crate::services::{Claims, Memory, Room, Sessions};
use crate::variables::Identity;
use crate::yaml::{Node, Value};
use crate::{Control, Plugins, Status};

/// Containers nest by recursion, and handlers run on the thread of their event.
pub(crate) const STACK_BYTES: usize = 16 << 20;

/// What a run's packages have in common.
pub(crate) struct Shared {
    pub plugins: Plugins,
    pub control: Control,
    pub listener: Listener,
    pub threads: usize,
    pub memory: Arc<Memory>,
    pub environment: Option<String>,
    pub secrets: Secrets,
    pub tally: Tally,
    pub claims: Claims,
    pub metadata: crate::metadata::Metadata,
    pub finder: OnceLock<crate::package::Finder>,
    pub maker: OnceLock<crate::package::Finder>,
    pub interposer: OnceLock<Arc<dyn crate::trial::Interposer>>,
    pub debugger: OnceLock<Arc<dyn crate::Debugger>>,
    pub taps: OnceLock<Vec<Arc<crate::flow::Tap>>>,
    pub packed: OnceLock<Arc<crate::deploy::Packed>>,
    pub is_rehearsal: AtomicBool,
    identity: Arc<Identity>,
    spans: AtomicU64,
    /// The child packages that have been validated, each with the names of its parameters.
    checked_children: Mutex<HashSet<String>>,
    /// Packages have nested too deep, so no more may start: one that calls itself twice would never end.
    too_deep: AtomicBool,
    /// The logs of child packages that may still be writing.
    late_logs: Mutex<Vec<logs::Route>>,
}

impl Shared {
    pub fn new(
        plugins: Plugins,
        control: Control,
        listener: Listener,
        threads: usize,
        room: Room,
        environment: Option<String>,
    ) -> Arc<Self> {
        let (secrets, tally, claims, spans, checked_children, too_deep) = Default::default();
        let (identity, memory) = (Arc::new(Identity::new()), Memory::new(room));
        control.measure(&memory);
        Arc::new(Self {
            plugins,
            control,
            listener,
            threads,
            memory,
            environment,
            secrets,
            tally,
            claims,
            metadata: Default::default(),
            finder: OnceLock::new(),
            maker: OnceLock::new(),
            interposer: OnceLock::new(),
            debugger: OnceLock::new(),
            taps: OnceLock::new(),
            packed: OnceLock::new(),
            is_rehearsal: false.into(),
            identity,
            spans,
            checked_children,
            too_deep,
            late_logs: Mutex::default(),
        })
    }

    /// Why a run does not start, as its user hears it.
    pub fn refusal(&self, problems: Vec<Problem>) -> Diagnostics {
        let told = |problem| {
            let problem = self.secrets.mask_problem(problem);
            let warning = self.interposer.get().and_then(|interposer| interposer.hear(&problem));
            std::iter::once(problem).chain(warning)
        };
        Diagnostics::new(problems.into_iter().flat_map(told).collect())
    }
}

/// One run of one package.
pub(crate) struct PackageRun {
    pub shared: Arc<Shared>,
    pub spec: PackageSpec,
    pub sessions: Sessions,
    /// The task that runs it as a child.
    caller: Option<Arc<Frame>>,
    permits: Permits,
    /// Its own, or else its caller's.
    checkpoint: OnceLock<Arc<Checkpoint>>,
    /// A task with `fail_package` has failed.
    doomed: AtomicBool,
    /// Makes an assignment one step.
    assigning: Mutex<()>,
}

impl PackageRun {
    pub fn new(shared: &Arc<Shared>, spec: PackageSpec, caller: Option<&Arc<Frame>>) -> Arc<Self> {
        let permits = Permits::new(spec.max_parallel, shared.threads);
        let (sessions, checkpoint, doomed, assigning) = Default::default();
        Arc::new(Self {
            shared: shared.clone(),
            spec,
            sessions,
            caller: caller.cloned(),
            permits,
            checkpoint,
            doomed,
            assigning,
        })
    }

    /// The frame of a package with nothing in it, for calling a component outside any run.
    pub fn empty(plugins: &Plugins) -> Arc<Frame> {
        let shared = Shared::new(plugins.clone(), Control::new(), Arc::new(|_| ()), 1, Room::default(), None);
        let at = Location { source: Source::new("", String::new()).into(), line: 1, column: 1 };
        let spec =
            PackageSpec::read(&Arc::new(Node { at, value: Value::Map(Vec::new()) }), "".as_ref(), &shared.secrets);
        Frame::root(&Self::new(&shared, spec, None), None)
    }

    /// For calling a component before the package runs.
    pub fn frame(self: &Arc<Self>) -> Arc<Frame> {
        Frame::root(self, None)
    }

    pub fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |package| package.caller.as_ref().map(|caller| &*caller.package))
    }

    pub fn has_checkpoint(&self) -> bool {
        self.ancestry().any(|package| package.spec.checkpoint.is_some())
    }

    /// Runs a package that has been [checked](Self::check), and returns its root frame with its result.
    pub fn execute(self: &Arc<Self>) -> (Status, Arc<Frame>) {
        let logs = Logs::new(&self.spec.logs);
        let root = Frame::root(self, Some(logs.routes()));
        logs.start(&root);
        root.raise(Kind::PackageStart, Details::default);
        let mut status = task::run(&root).status;
        root.raise(Kind::PackageEnd, || Details::of_result(status));
        if root.take_handler_errors() > 0 && status == Status::Success {
            status = Status::Failure;
        }
        if let Some(Err(problem)) = self.shared.packed.get().map(|packed| packed.check_copies()) {
            root.report(problem);
            status = Status::Failure;
        }
        if let Some(Err(problem)) =
            self.checkpoint.get().filter(|_| self.spec.checkpoint.is_some()).map(|checkpoint| checkpoint.close(status))
        {
            root.report(problem);
            status = Status::Failure;
        }
        logs.close(&root);
        self.sessions.close();
        (status, root)
    }
}

/// Runs `work` on a thread with room for a package's nesting. `None` if it panics.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
    })
}
