//! One run of a package: validating it, explaining it and executing it.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use crate::configure::{Given, Origins, configure, show};
use crate::diagnostic::{Problem, problem};
use crate::event::Listener;
use crate::execute::{Findings, Frame, PackageRun, Shared, on_deep_stack};
use crate::flow::{Portion, Tap};
use crate::metadata::{self, Purpose};
use crate::outline::{self, Outline};
use crate::package::Finder;
use crate::report::milliseconds;
use crate::secrets::{MASK, UNAVAILABLE};
use crate::services::Room;
use crate::variables::Slot;
use crate::{Control, Debugger, Diagnostics, Event, Package, Plugins, Report, TaskReport};

/// A package with its parameters and settings, ready to validate or execute.
pub struct Run<'a> {
    package: &'a Package,
    plugins: &'a Plugins,
    given: Given,
    threads: usize,
    room: Room,
    control: Control,
    listener: Listener,
    finder: Option<Finder>,
    debugger: Option<Arc<dyn Debugger>>,
    pub(crate) interposer: Option<Arc<dyn crate::trial::Interposer>>,
    pub(crate) taps: Vec<Arc<Tap>>,
}

impl<'a> Run<'a> {
    pub fn new(package: &'a Package, plugins: &'a Plugins) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let (given, control) = (Given::default(), Control::new());
        Self {
            package,
            plugins,
            given,
            threads,
            room: Room::default(),
            control,
            listener: Arc::new(|_| ()),
            finder: None,
            debugger: None,
            interposer: None,
            taps: Vec::new(),
        }
    }

    /// Chooses one of the project's environments.
    #[must_use]
    pub fn environment(mut self, name: &str) -> Self {
        self.given.environment = Some(name.into());
        self
    }

    /// Applies a configuration file, over the environment and any earlier file.
    #[must_use]
    pub fn config(mut self, file: &Path) -> Self {
        self.given.files.push(file.into());
        self
    }

    /// Sets the value at a path of the package, such as `variables.batch`, over any file.
    #[must_use]
    pub fn set(mut self, path: &str, value: &str) -> Self {
        self.given.values.push((path.into(), value.into()));
        self
    }

    /// Gives a parameter a value, as text of its type, over anything else. The last one given counts.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: &str) -> Self {
        self.given.parameters.push((name.into(), value.into()));
        self
    }

    /// How many threads a flow may use. The default is one for each core.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.get(), ..self }
    }

    /// How many bytes of memory the run should keep within. Sorts, joins and the like then spill to files. The default is half
    /// of the machine's, or of its container's.
    #[must_use]
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.room.memory_limit = Some(bytes);
        self
    }

    /// Where rows are spilled. The default is the system's temporary folder.
    #[must_use]
    pub fn temp_folder(mut self, folder: &Path) -> Self {
        self.room.temp_folder = Some(folder.into());
        self
    }

    /// Keeps a checkpoint in `file`, in the place of the package's own, and keeps it after success too. However often the
    /// package is run with that file, what has finished is not done again.
    #[must_use]
    pub fn once(mut self, file: &Path) -> Self {
        self.given.once = Some(file.into());
        self
    }

    #[must_use]
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Hears every event. It is called on the threads that do the work, so it should be quick.
    #[must_use]
    pub fn listener(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// Lets `debugger` hold tasks at their events and look at rows, in child packages too.
    #[doc(hidden)]
    #[must_use]
    pub fn debugger(self, debugger: Arc<dyn Debugger>) -> Self {
        Self { debugger: Some(debugger), ..self }
    }

    /// Is asked for each child package, by its path, and gives its bytes or leaves it to the file there.
    #[must_use]
    pub fn child_packages(self, find: impl Fn(&Path) -> io::Result<Option<Vec<u8>>> + Send + Sync + 'static) -> Self {
        Self { finder: Some(Arc::new(find)), ..self }
    }

    /// Finds every problem that can be found without moving a row; if `offline`, without opening a data
    /// file or a connection. What has to wait for the run is told to the listener as a warning.
    pub fn validate(&self, offline: bool) -> Result<(), Diagnostics> {
        self.with_configured(Purpose::Check, offline, |package, _| {
            let findings = check(package, Findings::new(offline || !package.spec.unset.is_empty()))?;
            warn(package, package.spec.unset.iter().cloned().chain(findings.postponed));
            Ok(())
        })
    }

    /// Validates the package against its databases, writes what they said of its tables and queries to a snapshot
    /// beside it, and says what changed. Its child packages get theirs. Nothing is written for an invalid package.
    pub fn accept_metadata(&self) -> Result<String, Diagnostics> {
        if self.package.packed.is_some() {
            let fixed = problem("deployment.read_only", "a deployment's snapshots cannot be changed");
            return Err(fixed.help("accept the change in its project, and deploy that").into());
        }
        self.with_package(Purpose::Accept, |package, _| {
            let postponed = strict_check(package, false)?;
            warn(package, postponed);
            let changes = metadata::accept(package).map_err(|problem| vec![problem])?;
            Ok(package.shared.secrets.mask(&changes).into_owned())
        })
    }

    /// Describes how each flow would run. Files are opened only where a plan depends on them.
    pub fn explain(&self) -> Result<String, Diagnostics> {
        self.with_package(Purpose::Check, |package, _| {
            let explained = |offline| check(package, Findings::new(offline).explaining());
            let mut findings = explained(true)?;
            if package.spec.unset.is_empty() && findings.postponed.iter().any(|later| later.code == "flow.postponed") {
                findings = explained(false)?;
            }
            Ok(package.shared.secrets.mask(&findings.explanations.unwrap_or_default().join("\n")).into_owned())
        })
    }

    /// The package's shape and its problems, however invalid it is. `offline` is as for [`Self::validate`].
    #[doc(hidden)]
    pub fn outline(&self, offline: bool) -> Result<Outline, Diagnostics> {
        self.with_configured(Purpose::Check, offline, |package, _| {
            let (spec, secrets) = (&package.spec, &package.shared.secrets);
            let found = package.check(Findings::new(offline || !spec.unset.is_empty()).outlining(), false);
            let (unavailable, errors): (Vec<_>, Vec<_>) =
                found.problems.into_iter().partition(|problem| problem.code == UNAVAILABLE);
            let warnings = spec.unset.iter().cloned().chain(unavailable).chain(found.postponed);
            let problems = errors.into_iter().chain(warnings.map(|warning| warning.warning()));
            let problems = problems.map(|problem| *secrets.mask_problem(problem)).collect();
            Ok(outline::of(package, found.plans.unwrap_or_default(), problems))
        })
    }

    /// Runs only the nodes of the flow `task` that lead to `from`, for a [debugger](Self::debugger) to view: no other task,
    /// handler, log or destination. What a transform writes to a database or a file is undone. Each loop around the flow is
    /// at its first item. Cancelling it is no error.
    #[doc(hidden)]
    pub fn preview(&self, task: &str, from: &str) -> Result<(), Diagnostics> {
        self.rehearse(task, Portion::UpTo(from)).map(drop)
    }

    /// As [`Self::preview`], for any portion of a flow.
    #[doc(hidden)]
    pub fn rehearse(&self, task: &str, portion: Portion<'_>) -> Result<TaskReport, Diagnostics> {
        self.with_package(Purpose::Check, |package, _| {
            let problems: Vec<_> = package.spec.problems.iter().chain(&package.spec.unset).cloned().collect();
            if problems.is_empty() { package.rehearse(task, portion) } else { Err(problems) }
        })
    }

    /// Lists each parameter and variable of the package, and anything else that is set from outside it,
    /// with where its value came from.
    pub fn configuration(&self) -> Result<String, Diagnostics> {
        self.with_package(Purpose::Check, |package, origins| match package.spec.problems.as_slice() {
            [] => Ok(show(&package.spec, origins, &package.shared.secrets)),
            problems => Err(problems.to_vec()),
        })
    }

    /// Runs the package. It is first validated offline, and an invalid one is an `Err` that has done
    /// nothing. A failure after that is in the report.
    pub fn execute(&self) -> Result<Report, Diagnostics> {
        let started = Instant::now();
        if let Some(folder) = &self.room.temp_folder
            && let Err(error) = tempfile::tempfile_in(folder)
        {
            let message = format!("cannot make temporary files in {}: {error}", folder.display());
            return Err(problem("run.temp_folder", message).help("make the folder, or choose another").into());
        }
        self.package.packed.iter().for_each(|packed| packed.make_folders());
        self.with_package(Purpose::Run, |package, _| {
            strict_check(package, true)?;
            let (status, root) = package.execute();
            let variables = root
                .scope
                .slots()
                .iter()
                .map(|slot| (slot.declared.written_name().into(), shown(&root, slot)))
                .collect();
            let report = Report {
                duration_ms: milliseconds(started.elapsed()),
                variables,
                ..Report::new(&root.task.name, status)
            };
            Ok(package.shared.tally.fill(report))
        })
    }

    fn with_package<T: Send>(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&Arc<PackageRun>, Origins) -> Result<T, Vec<Problem>> + Send,
    ) -> Result<T, Diagnostics> {
        self.with_configured(purpose, false, work)
    }

    fn with_configured<T: Send>(
        &self,
        purpose: Purpose,
        offline: bool,
        work: impl FnOnce(&Arc<PackageRun>, Origins) -> Result<T, Vec<Problem>> + Send,
    ) -> Result<T, Diagnostics> {
        let environment = self.given.environment.clone();
        let listener = crate::trial::overheard(self.interposer.clone(), self.listener.clone());
        let shared = Shared::new(
            self.plugins.clone(),
            self.control.clone(),
            listener,
            self.threads,
            self.room.clone(),
            environment,
        );
        self.interposer.iter().for_each(|interposer| drop(shared.interposer.set(interposer.clone())));
        shared.metadata.start(purpose, metadata::command(&self.package.path, &self.given, self.plugins));
        if let Some(finder) = self.finder.as_ref().or(self.package.maker.as_ref()) {
            shared.finder.get_or_init(|| finder.clone());
        }
        if let Some(maker) = &self.package.maker {
            shared.maker.get_or_init(|| maker.clone());
        }
        if let Some(packed) = &self.package.packed {
            shared.packed.get_or_init(|| packed.clone());
        }
        self.debugger.iter().for_each(|debugger| drop(shared.debugger.set(debugger.clone())));
        shared.taps.get_or_init(|| self.taps.clone());
        let result = on_deep_stack(|| {
            let (mut spec, origins) = configure(self.package, &self.given, None, &shared, offline);
            spec.problems.extend(self.taps.iter().filter_map(|tap| tap.check(&spec.root).err()));
            work(&PackageRun::new(&shared, spec, None), origins)
        });
        let result = result.unwrap_or_else(|| Err(vec![problem("internal", "the engine failed")]));
        result.map_err(|problems| shared.refusal(problems))
    }
}

fn warn(package: &PackageRun, warnings: impl IntoIterator<Item = Problem>) {
    let shared = &package.shared;
    for warning in warnings {
        (shared.listener)(Event::Diagnostic(&shared.secrets.mask_problem(warning.warning())));
    }
}

/// A validation that needs every value and secret. It gives the warnings of what has to wait.
fn strict_check(package: &Arc<PackageRun>, offline: bool) -> Result<Vec<Problem>, Vec<Problem>> {
    let Findings { mut problems, postponed, .. } = package.check(Findings::new(offline), false);
    problems.extend(package.spec.unset.iter().cloned());
    if problems.is_empty() { Ok(postponed) } else { Err(problems) }
}

/// A validation that bears with secrets that cannot be had here.
fn check(package: &Arc<PackageRun>, findings: Findings) -> Result<Findings, Vec<Problem>> {
    let mut findings = package.check(findings, false);
    let unavailable = findings.problems.extract_if(.., |problem| problem.code == UNAVAILABLE);
    findings.postponed.extend(unavailable);
    if findings.problems.is_empty() { Ok(findings) } else { Err(findings.problems) }
}

/// A variable's value for the report.
fn shown(root: &Frame, slot: &Slot) -> Option<String> {
    let environment = root.environment();
    let text = environment.read(&slot.declared.name).ok()?.summary()?;
    Some(if environment.saw_secret.get() { MASK.into() } else { environment.secrets.mask(&text).into_owned() })
}
