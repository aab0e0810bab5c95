//! One run of a package: validating it, explaining it and executing it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use crate::configure::{Given, Origins, configure, show};
use crate::diagnostic::{Problem, problem};
use crate::event::Listener;
use crate::execute::{Findings, Frame, PackageRun, Shared, on_deep_stack};
use crate::report::milliseconds;
use crate::secrets::{MASK, UNAVAILABLE};
use crate::variables::Slot;
use crate::{Control, Diagnostics, Event, Package, Plugins, Report};

/// A package with its parameters and settings, ready to validate or execute.
pub struct Run<'a> {
    package: &'a Package,
    plugins: &'a Plugins,
    given: Given,
    threads: usize,
    control: Control,
    listener: Listener,
}

impl<'a> Run<'a> {
    pub fn new(package: &'a Package, plugins: &'a Plugins) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self { package, plugins, given: Given::default(), threads, control: Control::new(), listener: Arc::new(|_| ()) }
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

    #[must_use]
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Hears every event. It is called on the threads that do the work, so it should be quick.
    #[must_use]
    pub fn listener(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// Finds every problem that can be found without moving a row; if `offline`, without opening a data
    /// file or a connection. What has to wait for the run is told to the listener as a warning.
    pub fn validate(&self, offline: bool) -> Result<(), Diagnostics> {
        self.with_package(|package, _| {
            let findings = check(package, Findings::new(offline || !package.spec.unset.is_empty()))?;
            for warning in package.spec.unset.iter().cloned().chain(findings.postponed) {
                (self.listener)(Event::Diagnostic(&package.shared.secrets.mask_problem(warning.warning())));
            }
            Ok(())
        })
    }

    /// Describes how each flow would run. Files are opened only where a plan depends on them.
    pub fn explain(&self) -> Result<String, Diagnostics> {
        self.with_package(|package, _| {
            let explained = |offline| check(package, Findings::new(offline).explaining());
            let mut findings = explained(true)?;
            if package.spec.unset.is_empty() && findings.postponed.iter().any(|later| later.code == "flow.postponed") {
                findings = explained(false)?;
            }
            Ok(package.shared.secrets.mask(&findings.explanations.unwrap_or_default().join("\n")).into_owned())
        })
    }

    /// Lists each parameter and variable of the package, and anything else that is set from outside it,
    /// with where its value came from.
    pub fn configuration(&self) -> Result<String, Diagnostics> {
        self.with_package(|package, origins| match package.spec.problems.as_slice() {
            [] => Ok(show(&package.spec, origins, &package.shared.secrets)),
            problems => Err(problems.to_vec()),
        })
    }

    /// Runs the package. It is first validated offline, and an invalid one is an `Err` that has done
    /// nothing. A failure after that is in the report.
    pub fn execute(&self) -> Result<Report, Diagnostics> {
        let started = Instant::now();
        self.with_package(|package, _| {
            let mut problems = package.check(Findings::new(true), false).problems;
            problems.extend(package.spec.unset.iter().cloned());
            if !problems.is_empty() {
                return Err(problems);
            }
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
        work: impl FnOnce(&Arc<PackageRun>, Origins) -> Result<T, Vec<Problem>> + Send,
    ) -> Result<T, Diagnostics> {
        let environment = self.given.environment.clone();
        let shared =
            Shared::new(self.plugins.clone(), self.control.clone(), self.listener.clone(), self.threads, environment);
        let result = on_deep_stack(|| {
            let (spec, origins) = configure(self.package, &self.given, None, &shared.secrets);
            work(&PackageRun::new(&shared, spec, None), origins)
        });
        let result = result.unwrap_or_else(|| Err(vec![problem("internal", "the engine failed")]));
        result.map_err(|problems| {
            Diagnostics::new(problems.into_iter().map(|problem| shared.secrets.mask_problem(problem)).collect())
        })
    }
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
