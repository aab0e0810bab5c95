//! One package, and its runs.

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::record::Record;
use super::scratch::Scratch;
use super::stand::{Pins, Stand};
use super::twist::Conditions;
use crate::diagnostic::{Problem, problem};
use crate::yaml::{Entry, Node, Value, Yaml};
use crate::{Control, Diagnostic, Diagnostics, Event, Package, Plugins, Report, Run, Status};

/// Longer than the host waits for a component to stop.
const LAST_WAIT: Duration = Duration::from_secs(7);
const TIME_FOR_A_ROW: Duration = Duration::from_millis(5);

pub(super) struct Sample<'a> {
    path: PathBuf,
    scratch: Scratch,
    builds: &'a [Plugins],
    /// Each build's run of the package as it is.
    plain: Vec<OnceCell<Rc<Outcome>>>,
    patience: Duration,
    pins: Arc<Pins>,
}

pub(super) struct Outcome {
    pub record: Record,
    /// Why the package did not succeed.
    pub failure: Option<Diagnostic>,
    /// Why the run was given up.
    pub hang: Option<String>,
    took: Duration,
}

impl<'a> Sample<'a> {
    pub fn new(path: &Path, builds: &'a [Plugins], patience: Duration) -> Result<Self, Problem> {
        let scratch = Scratch::new(path.parent().unwrap_or(path)).map_err(|error| uncopied(path, &error))?;
        let plain = builds.iter().map(|_| OnceCell::new()).collect();
        Ok(Self { path: path.into(), scratch, builds, plain, patience, pins: Pins::new().into() })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// With the paths that the user knows.
    pub fn reworded(&self, text: &str) -> String {
        let own = self.path.parent().unwrap_or(&self.path).join("");
        text.replace(&self.scratch.folder().join("").display().to_string(), &own.display().to_string())
    }

    pub fn plain(&self, build: usize) -> Result<Rc<Outcome>, Problem> {
        if let Some(outcome) = self.plain[build].get() {
            return Ok(outcome.clone());
        }
        let outcome = self.run(build, &Conditions::default())?;
        Ok(self.plain[build].get_or_init(|| outcome.into()).clone())
    }

    /// Small buffers take longer, but only so much longer.
    fn time_limit(&self, conditions: &Conditions) -> Duration {
        let plain = self.plain.iter().filter_map(OnceCell::get).filter(|plain| plain.hang.is_none());
        let times = conditions.repeats.as_ref().map_or(1, |(_, times)| *times);
        let more =
            plain.map(|plain| plain.took * 10 + TIME_FOR_A_ROW * (plain.record.source_rows() * times) as u32).max();
        self.patience + more.unwrap_or_default()
    }

    pub fn run(&self, build: usize, conditions: &Conditions) -> Result<Outcome, Problem> {
        let before = self.scratch.renew().map_err(|error| uncopied(&self.path, &error))?;
        let stand = Arc::new(Stand::new(conditions.clone(), self.pins.clone()));
        let path = self.scratch.folder().join(self.path.file_name().unwrap_or_default());
        let (plugins, theirs, (sender, ended)) = (self.builds[build].clone(), stand.clone(), channel());
        // A thread of its own, which can be left behind: nothing ends native code that will not stop.
        std::thread::spawn(move || sender.send(execute(&path, &plugins, theirs)).ok());

        let (started, limit, mut hang) = (Instant::now(), self.time_limit(conditions), None);
        let result = loop {
            match ended.recv_timeout(Duration::from_millis(20)) {
                Ok(result) => break result,
                Err(RecvTimeoutError::Disconnected) => break Err(problem("internal", "the engine failed").into()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if started.elapsed() > limit {
                hang.get_or_insert_with(|| format!("the run had not ended after {} seconds", limit.as_secs()));
                stand.control.cancel();
            }
            let stuck = stand.control.stuck_component();
            if stuck.is_some() || started.elapsed() > limit + LAST_WAIT {
                hang = hang.or(stuck.map(|label| format!("`{label}` did not stop when it was asked to")));
                break Err(Diagnostics::new(Vec::new()));
            }
        };
        let (took, mut record) = (started.elapsed(), stand.record.lock().take());
        let failure = match result {
            Ok(report) => {
                record.note_variables(&report.variables);
                record.note_files(self.scratch.changes(&before).map_err(|error| uncopied(&self.path, &error))?);
                let unexplained = || *problem("package.status", format!("the result is {}", report.status));
                (report.status != Status::Success).then(|| report.errors.first().cloned().unwrap_or_else(unexplained))
            }
            Err(problems) => {
                problems.iter().for_each(|problem| record.note_problem(problem));
                problems.iter().next().cloned()
            }
        };
        Ok(Outcome { record, failure, hang, took })
    }
}

fn uncopied(package: &Path, error: &std::io::Error) -> Problem {
    problem("conformance.folder", format!("the folder of {} cannot be copied for a trial: {error}", package.display()))
        .help("keep the package and a small sample of its input in a folder of their own")
}

fn execute(path: &Path, plugins: &Plugins, stand: Arc<Stand>) -> Result<Report, Diagnostics> {
    let mut package = Package::load(path)?;
    let Conditions { max_rows, max_bytes, .. } = stand.conditions;
    for (key, size) in [("max_rows", max_rows), ("max_bytes", max_bytes)] {
        package.root = size.map_or(package.root.clone(), |size| with_size(&package.root, key, size));
    }
    let (control, ear): (Control, _) = (stand.control.clone(), stand.clone());
    // One thread, so that the order of calls is the same each time. `Spread` stands in for the others.
    let mut run = Run::new(&package, plugins).threads(NonZeroUsize::MIN).control(&control).listener(move |event| {
        if let Event::Diagnostic(problem) = event {
            ear.record.lock().note_problem(problem);
        }
    });
    run.interposer = Some(stand);
    run.execute()
}

/// Sets the key in this task if it is a flow, and in every flow within it.
fn with_size(task: &Yaml, key: &str, size: usize) -> Yaml {
    let map = |of: &Yaml, entries| Arc::new(Node { at: of.at.clone(), value: Value::Map(entries) });
    let Value::Map(entries) = &task.value else { return task.clone() };
    let within = |entry: &Entry| match &entry.value.value {
        Value::Map(tasks) if ["tasks", "handlers"].contains(&entry.key.as_str()) => {
            let sized = |task: &Entry| Entry { value: with_size(&task.value, key, size), ..task.clone() };
            Entry { value: map(&entry.value, tasks.iter().map(sized).collect()), ..entry.clone() }
        }
        _ => entry.clone(),
    };
    let value = Node::of_text(&task.at, &size.to_string());
    let own = task.get("flow").map(|_| Entry { key: key.into(), at: task.at.clone(), value });
    map(task, entries.iter().filter(|entry| entry.key != key).map(within).chain(own).collect())
}
