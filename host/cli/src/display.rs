//! A run as it happens: live counts on a terminal, plain lines elsewhere.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use penstock_host::Event;

use crate::{say, summary};

/// A log gets the counts this often, which shows that a long load is alive.
const PLAIN_INTERVAL: Duration = Duration::from_secs(10);
const MOST_LIVE_PATHS: usize = 16;

pub struct Display {
    /// `None` unless standard error is a terminal.
    live: Option<ProgressBar>,
    tasks: Mutex<BTreeMap<String, Task>>,
}

struct Task {
    started: Instant,
    last_logged: Instant,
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
            Event::TaskStarted { task, .. } => {
                self.tasks().insert(
                    task.into(),
                    Task { started: Instant::now(), last_logged: Instant::now(), paths: Vec::new() },
                );
                if self.live.is_none() {
                    say(format_args!("{task}: started"));
                }
            }
            Event::RowsSent { task, from, to, rows, .. } => {
                let mut tasks = self.tasks();
                let Some(Task { paths, .. }) = tasks.get_mut(task) else { return };
                let is_it = |path: &&mut Path| borrowed(&path.from) == from && path.to.as_ref().map(borrowed) == to;
                match paths.iter_mut().find(is_it) {
                    Some(path) => path.rows += rows,
                    None => paths.push(Path { from: owned(from), to: to.map(owned), rows }),
                }
            }
            Event::TaskFinished { task, report, .. } => {
                let mut tasks = self.tasks();
                tasks.remove(task);
                if let Some(live) = self.live.as_ref().filter(|live| !live.message().is_empty()) {
                    live.set_message("");
                    live.force_draw();
                }
                self.line(summary::of_task(task, report));
            }
            Event::Information { component, message, .. } => self.line(format_args!("{component}: {message}")),
            Event::Diagnostic(diagnostic) => self.line(diagnostic),
            _ => {}
        }
    }

    pub fn refresh(&self) {
        let mut tasks = self.tasks();
        match &self.live {
            Some(_) if tasks.is_empty() => {}
            Some(live) => {
                live.set_message(tasks.iter().map(|(name, task)| task.live_text(name)).collect::<Vec<_>>().join("\n"))
            }
            None => tasks.iter_mut().filter(|(_, task)| task.last_logged.elapsed() >= PLAIN_INTERVAL).for_each(
                |(name, task)| {
                    task.last_logged = Instant::now();
                    say(task.heading(name));
                },
            ),
        }
    }
}

impl Task {
    fn heading(&self, name: &str) -> String {
        let (rows, seconds) =
            (self.paths.iter().map(|path| path.rows).max().unwrap_or(0), self.started.elapsed().as_secs_f64());
        format!(
            "{name}: running for {seconds:.1} s, {} rows, {} a second",
            HumanCount(rows),
            HumanCount((rows as f64 / seconds) as u64)
        )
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
