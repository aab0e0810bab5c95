//! Checks that every component should pass, made by running real packages under other conditions.

mod checks;
mod compare;
mod outside;
mod probe;
mod record;
mod sample;
mod scratch;
mod spread;
mod stand;
mod subject;
mod twist;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use self::checks::CHECKS;
use self::sample::Sample;
use self::subject::Subject;
use crate::{Diagnostics, Package, Plugins, Runtime};

/// The conformance suite, for one or two builds of a plugin.
pub struct Conformance {
    builds: Vec<Plugins>,
    patience: Duration,
}

/// The result of one check. It displays as the verdict, and then any details.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A component, or a package that does not run.
    pub subject: String,
    pub check: &'static str,
    pub verdict: Verdict,
    /// A remark or, for a failure, several lines.
    pub details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    Passed,
    Failed,
    /// The check cannot be made on this component.
    Skipped,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.verdict, &*self.details) {
            (Verdict::Failed, details) => write!(f, "FAILED {}", details.replace('\n', "\n    ")),
            (Verdict::Skipped, reason) => write!(f, "skipped: {reason}"),
            (Verdict::Passed, "") => write!(f, "ok"),
            (Verdict::Passed, remark) => write!(f, "ok, {remark}"),
        }
    }
}

impl Conformance {
    /// Each of `builds` has all that the packages use. A component is tried in the sandbox if one has it there, and
    /// compared with its native form if another has that.
    pub fn new(builds: impl IntoIterator<Item = Plugins>) -> Self {
        Self { builds: builds.into_iter().collect(), patience: Duration::from_secs(30) }
    }

    /// How long a package may run before it is taken to hang. The default is 30 seconds.
    #[must_use]
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Runs the packages many times, each time in a fresh copy of the folder, and tells each finding as it is made.
    /// What a package does outside its folder, it does for real.
    pub fn check(
        &self,
        components: &[&str],
        packages: &[PathBuf],
        mut tell: impl FnMut(Finding),
    ) -> Result<(), Diagnostics> {
        let forms = components.iter().map(|name| self.forms(name)).collect::<Result<Vec<_>, _>>()?;
        packages.iter().try_for_each(|path| Package::load(path).map(drop))?;
        let mut samples = Vec::new();
        for path in packages {
            let sample = Sample::new(path, &self.builds, self.patience)?;
            let plain = sample.plain(forms.iter().map(|forms| forms[0]).min().unwrap_or(0))?;
            match checks::why_unusable(&sample, &plain) {
                Some(details) => {
                    tell(Finding { subject: sample.name(), check: "plain run", verdict: Verdict::Failed, details });
                }
                None => samples.push((sample, plain)),
            }
        }
        for (name, forms) in components.iter().zip(&forms) {
            let users = samples.iter().filter(|(_, plain)| plain.record.nodes_of(name).next().is_some());
            let subjects = users.map(|(sample, _)| Subject::new(name, sample, forms));
            let subjects = subjects.collect::<Result<Vec<_>, _>>()?;
            let mut tell =
                |check, (verdict, details)| tell(Finding { subject: (*name).into(), check, verdict, details });
            if subjects.is_empty() {
                let details = format!("since no package that succeeds runs it\nnext: add one with `use: {name}`");
                tell("samples", (Verdict::Failed, details));
            }
            for (check, make) in CHECKS {
                checks::on_all(&subjects, make)?.into_iter().for_each(|result| tell(check, result));
            }
        }
        Ok(())
    }

    /// The builds that have the component: the sandboxed one first, and then a native one.
    fn forms(&self, name: &str) -> Result<Vec<usize>, Diagnostics> {
        let is_sandboxed = |build: &Plugins| Some(build.find(name).ok()?.runtime() == Runtime::Wasm);
        let first = |wanted| self.builds.iter().position(|build| is_sandboxed(build) == Some(wanted));
        let last = |wanted| self.builds.iter().rposition(|build| is_sandboxed(build) == Some(wanted));
        let forms: Vec<usize> = first(true).into_iter().chain(last(false)).collect();
        if forms.is_empty() {
            self.builds.last().unwrap_or(&Plugins::new()).find(name)?;
        }
        Ok(forms)
    }
}
