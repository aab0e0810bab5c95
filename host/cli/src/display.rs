//! A run as it happens: live counts on a terminal, plain lines elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use penstock_host::{Diagnostic, Event, Report};

use crate::{say, summary};

/// A log gets the counts this often, which shows that a long load is alive.
const PLAIN_INTERVAL: Duration = Duration::from_secs(10);
const MOST_LIVE_PATHS: usize = 16;

pub struct Display {
    /// `None` unless standard error is a terminal.
    live: Option<ProgressBar>,
    /// Those that are running. One in a loop stays, and its counts add up, until the loop ends.
    tasks: Mutex<BTreeMap<String, Task>>,
    /// The tasks whose summary has been shown.
    summarised: Mutex<BTreeSet<String>>,
    shows_errors: bool,
    shows_warnings: bool,
    shows_progress: bool,
}

struct Task {
    started: Instant,
    last_logged: Instant,
    /// How many runs of it are under way.
    running: usize,
    /// What it is working on.
    object: String,
    /// In the order they first had rows.
    paths: Vec<Path>,
}

struct Path {
    from: (String, String),
    to: Option<(String, String)>,
    rows: u64,
}

impl Path {
    fn label(&self) -> String {
        summary::path_label(
            &format!("{}.{}", self.from.0, self.from.1),
            self.to.as_ref().map(|(node, _)| node.as_str()),
        )
    }
}

impl Display {
    pub fn new() -> Self {
        let live = || {
            let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
            ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style)
        };
        Self {
            live: std::io::stderr().is_terminal().then(live).filter(|bar| !bar.is_hidden()),
            tasks: Mutex::default(),
            summarised: Mutex::default(),
            shows_errors: true,
            shows_warnings: true,
            shows_progress: true,
        }
    }

    pub fn only(self, shows_errors: bool, shows_warnings: bool, shows_progress: bool) -> Self {
        Self { shows_errors, shows_warnings, shows_progress, ..self }
    }

    pub fn problem(&self, problem: &Diagnostic) {
        if if problem.is_warning { self.shows_warnings } else { self.shows_errors } {
            self.line(problem);
        }
    }

    fn tasks(&self) -> MutexGuard<'_, BTreeMap<String, Task>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn line(&self, text: impl std::fmt::Display) {
        match &self.live {
            Some(live) => live.suspend(|| say(text)),
            None => say(text),
        }
    }

    pub fn hear(&self, event: Event<'_>) {
        match event {
            _ if !self.shows_progress => {}
            Event::TaskStarted { task, item, .. } => {
                let mut tasks = self.tasks();
                match tasks.get_mut(task) {
                    Some(known) => known.running += 1,
                    None => drop(tasks.insert(task.into(), Task::new())),
                }
                if self.live.is_none() && item.is_none() {
                    say(format_args!("{task}: started"));
                }
            }
            Event::Progress { task, object, done, total, .. } => {
                if let Some(task) = self.tasks().get_mut(task) {
                    task.object = total.map_or_else(
                        || object.into(),
                        |total| format!("{object} ({} of {} done)", HumanCount(done), HumanCount(total)),
                    );
                }
            }
            Event::RowsSent { task, from, to, rows, .. } => {
                let mut tasks = self.tasks();
                let Some(Task { paths, .. }) = tasks.get_mut(task) else {
                    return;
                };
                let is_it = |path: &&mut Path| borrowed(&path.from) == from && path.to.as_ref().map(borrowed) == to;
                match paths.iter_mut().find(is_it) {
                    Some(path) => path.rows += rows,
                    None => paths.push(Path { from: owned(from), to: to.map(owned), rows }),
                }
            }
            Event::TaskFinished { task, item: Some(_), .. } => {
                self.tasks().get_mut(task).into_iter().for_each(|task| task.running = task.running.saturating_sub(1));
            }
            Event::TaskFinished { task, report, .. } => {
                let mut tasks = self.tasks();
                tasks.retain(|name, other| name != task && (other.running > 0 || !name.starts_with(task)));
                self.summarised.lock().unwrap_or_else(PoisonError::into_inner).insert(task.into());
                if let Some(live) = self.live.as_ref().filter(|live| !live.message().is_empty()) {
                    live.set_message("");
                    live.force_draw();
                }
                self.line(summary::of_task(task, report));
            }
            Event::Information { component, message, .. } => self.line(format_args!("{component}: {message}")),
            _ => {}
        }
    }

    /// Sums up the tasks that ran in loops or not at all, and the package.
    pub fn finish(&self, report: &Report) {
        self.live.iter().for_each(ProgressBar::finish_and_clear);
        let summarised = self.summarised.lock().unwrap_or_else(PoisonError::into_inner);
        let others = report.tasks.iter().filter(|(name, _)| self.shows_progress && !summarised.contains(*name));
        others.for_each(|(name, task)| say(summary::of_task(name, task)));
        say(summary::of_run(report));
    }

    pub fn refresh(&self) {
        let mut tasks = self.tasks();
        match &self.live {
            Some(_) if tasks.is_empty() => {}
            Some(live) => live.set_message(
                tasks
                    .iter()
                    .filter(|(_, task)| task.is_shown())
                    .map(|(name, task)| task.live_text(name))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            None => tasks
                .iter_mut()
                .filter(|(_, task)| task.is_shown() && task.last_logged.elapsed() >= PLAIN_INTERVAL)
                .for_each(|(name, task)| {
                    task.last_logged = Instant::now();
                    say(task.heading(name));
                }),
        }
    }
}

impl Task {
    fn new() -> Self {
        Self {
            started: Instant::now(),
            last_logged: Instant::now(),
            running: 1,
            object: String::new(),
            paths: Vec::new(),
        }
    }

    fn is_shown(&self) -> bool {
        self.running > 0 || !self.paths.is_empty()
    }

    fn heading(&self, name: &str) -> String {
        let seconds = self.started.elapsed().as_secs_f64();
        let mut heading = format!("{name}: running for {seconds:.1} s");
        if let Some(rows) = self.paths.iter().map(|path| path.rows).max() {
            heading += &format!(", {} rows, {} a second", HumanCount(rows), HumanCount((rows as f64 / seconds) as u64));
        }
        if self.object.is_empty() { heading } else { format!("{heading}, on {}", self.object) }
    }

    fn live_text(&self, name: &str) -> String {
        let rows: Vec<_> = self.paths.iter().take(MOST_LIVE_PATHS).map(|path| (path.label(), path.rows)).collect();
        self.heading(name) + &summary::table(&rows)
    }
}

fn borrowed((node, port): &(String, String)) -> (&str, &str) {
    (node, port)
}

fn owned((node, port): (&str, &str)) -> (String, String) {
    (node.into(), port.into())
}
