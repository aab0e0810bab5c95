//! A package that another one runs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use penstock_contract::Error;

use super::{Findings, Frame, PackageRun, on_deep_stack};
use crate::configure::{Given, UNREAD, configure};
use crate::diagnostic::Problem;
use crate::package::PackageSpec;
use crate::services::stopped;
use crate::variables::{Declaration, Nature};
use crate::{Diagnostic, Package, Report, Status};

/// The code of an error that only sums up a child's own.
pub(super) const CHILD_FAILED: &str = "package.failed";
const MAX_DEPTH: usize = 32;

fn read(
    caller: &Arc<Frame>,
    path: &Path,
    parameters: Vec<(String, String)>,
    offline: bool,
) -> Result<PackageSpec, Problem> {
    let shared = &caller.package.shared;
    let given = Given { environment: shared.environment.clone(), parameters, ..Given::default() };
    Ok(configure(
        &Package::find(path, shared.finder.get(), shared.packed.get())?,
        &given,
        Some(caller),
        shared,
        offline,
    )
    .0)
}

/// What is wrong inside the child. Each is checked once, which also ends a package's calls to itself.
pub(crate) fn check_child(
    caller: &Arc<Frame>,
    path: &Path,
    parameters: Vec<(String, String)>,
    offline: bool,
) -> Result<Vec<Problem>, Box<Error>> {
    let names: Vec<&String> = parameters.iter().map(|(name, _)| name).collect();
    let key = format!("{:?} {names:?}", path.canonicalize().as_deref().unwrap_or(path));
    let mut spec = read(caller, path, parameters, true).map_err(|problem| problem.into_error())?;
    if !caller.package.shared.checked_children.lock().insert(key) || caller.package.ancestry().count() >= MAX_DEPTH {
        return Ok(Vec::new());
    }
    // What the parent will give may differ from what it would give now.
    spec.problems.retain(|problem| problem.code != "variable.value");
    if spec.unset.iter().any(|problem| problem.code == UNREAD) {
        // Its configuration may give any value, and an earlier task may yet write that.
        return Ok(spec.problems);
    }
    spec.parameters = spec
        .parameters
        .iter()
        .map(|declared| Arc::new(Declaration { nature: Nature::Unset, ..Declaration::clone(declared) }))
        .collect();
    let child = PackageRun::new(&caller.package.shared, spec, Some(caller));
    let findings = on_deep_stack(|| child.check(Findings::new(offline), true)).ok_or_else(internal)?;
    Ok(findings.problems.into_iter().chain(child.spec.unset.iter().cloned()).collect())
}

pub(crate) fn run_child(caller: &Arc<Frame>, path: &Path, parameters: Vec<(String, String)>) -> Result<(), Box<Error>> {
    let shared = &caller.package.shared;
    if shared.too_deep.load(Relaxed) || caller.package.ancestry().count() >= MAX_DEPTH {
        shared.too_deep.store(true, Relaxed);
        let message = format!("packages are nested more than {MAX_DEPTH} deep");
        return Err(Error::new("package.limit", message).help("look for a package that runs itself without end"));
    }
    let spec = on_deep_stack(|| read(caller, path, parameters, false)).ok_or_else(internal)?;
    let child = PackageRun::new(shared, spec.map_err(|problem| problem.into_error())?, Some(caller));
    let run = || {
        let problems = child.check(Findings::new(true), false).problems;
        let mut problems = problems.into_iter().chain(child.spec.unset.iter().cloned()).peekable();
        if problems.peek().is_none() {
            return child.execute().0;
        }
        problems.for_each(|problem| caller.report(problem));
        Status::Failure
    };
    match on_deep_stack(run).ok_or_else(internal)? {
        Status::Success => Ok(()),
        Status::Cancelled => Err(stopped()),
        _ => Err(Error::new(CHILD_FAILED, format!("the package {} failed", child.spec.root.name))),
    }
}

/// Takes in the report of a child that ran in another process.
pub(crate) fn include_report(caller: &Arc<Frame>, report: &str) -> Result<(), Box<Error>> {
    let unread = |reason: String| Error::new("report.invalid", format!("the child's report cannot be read: {reason}"));
    let Report { penstock_report, status, tasks, errors, .. } =
        serde_json::from_str(report).map_err(|error| unread(error.to_string()))?;
    if penstock_report > Report::FORMAT {
        return Err(unread("it is of a later release".into()));
    }
    let (shared, within) = (&caller.package.shared, |path: &str| format!("{}/{path}", caller.path));
    let tasks: Vec<_> = tasks.into_iter().map(|(path, task)| (within(&path), task)).collect();
    if status == Status::Success {
        caller.record_counts(tasks.iter().map(|(path, task)| (path.as_str(), task)));
    }
    for (path, mut task) in tasks {
        for rejects in task.nodes.iter_mut().flat_map(|node| &mut node.rejects) {
            rejects.example = *shared.secrets.mask_problem(std::mem::take(&mut rejects.example).into());
        }
        shared.tally.add(&path, task);
    }
    // Those of a run that succeeded were forgiven there, and must not raise handlers here.
    for error in errors.into_iter().filter(|_| status != Status::Success) {
        caller.report(Diagnostic { component: error.component.as_deref().map(within), ..error }.into());
    }
    Ok(())
}

fn internal() -> Box<Error> {
    Error::new("internal", "the engine failed in a child package")
}
