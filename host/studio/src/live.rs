//! A run on its own thread, and how it stands. The page asks for that, so the run never waits for the page.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use penstock_host::{Control, Diagnostic, Event, Package, Plugins, Report, Status};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::Settings;
use crate::debug::{Marks, Session};
use crate::history::{History, Recorder};

const MOST_LINES: usize = 2000;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(25);
/// Each sample's weight in a component's share of the time, which so covers about the last half second.
const SAMPLE_WEIGHT: f64 = 0.05;
/// No component holds a flow back that is idle for more of the time than this leaves.
const LEAST_SHARE: f64 = 0.3;

pub struct Live {
    /// It differs from that of the run before.
    number: u64,
    pub control: Control,
    pub session: Arc<Session>,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    report: Option<Report>,
    tasks: BTreeMap<String, Task>,
    lines: VecDeque<Json>,
    /// How many lines there have been.
    logged: usize,
    /// How much of the recent time each node has been at work.
    shares: HashMap<String, f64>,
}

#[derive(Default, Serialize)]
struct Task {
    running: usize,
    /// The worst so far.
    result: Option<Status>,
    /// The item or the file in hand.
    object: Option<String>,
    /// Each one's node, output and reader, and its rows.
    paths: Vec<(String, String, String, u64)>,
}

/// What a run is started with.
pub struct Start {
    pub file: PathBuf,
    pub package: Package,
    pub plugins: Plugins,
    pub parameters: BTreeMap<String, String>,
    pub is_step: bool,
}

pub fn problem_json(problem: &Diagnostic) -> Json {
    let mut json = json!(problem);
    json["level"] = if problem.is_warning { "warning" } else { "error" }.into();
    json
}

impl Live {
    pub fn start(
        start: Start,
        settings: Arc<dyn Settings>,
        marks: &Arc<RwLock<Marks>>,
        last: Option<&Self>,
    ) -> Arc<Self> {
        let (control, number) = (Control::new(), last.map_or(1, |last| last.number + 1));
        let session = Arc::new(Session::new(marks, &control));
        session.release(start.is_step);
        let live = Arc::new(Self { number, control, session, started: Instant::now(), state: Mutex::default() });
        let (runner, sampler) = (live.clone(), live.clone());
        std::thread::spawn(move || runner.run(&start, &*settings));
        std::thread::spawn(move || {
            while sampler.is_running() {
                sampler.sample();
                std::thread::sleep(SAMPLE_INTERVAL);
            }
        });
        live
    }

    fn run(self: Arc<Self>, start: &Start, settings: &dyn Settings) {
        let recorder = Arc::new(Recorder::start(&start.file));
        let (live, ear) = (self.clone(), recorder.clone());
        let run = settings.bind(&start.package, &start.plugins).control(&self.control).debugger(self.session.clone());
        let run = start.parameters.iter().fold(run, |run, (name, value)| run.parameter(name, value));
        let run = run.listener(move |event| {
            ear.iter().for_each(|recorder| recorder.hear(event));
            live.hear(event);
        });
        let report = run.execute().unwrap_or_else(|problems| {
            problems.iter().for_each(|problem| self.hear(Event::Diagnostic(problem)));
            Report::refused(&start.file.file_stem().unwrap_or_default().to_string_lossy(), &problems)
        });
        let kept =
            History::of_user().zip(Option::as_ref(&recorder)).map(|(history, own)| history.keep(&own.finish(&report)));
        let mut state = self.state.lock();
        kept.and_then(Result::err)
            .into_iter()
            .for_each(|why| self.log(&mut state, json!({"level": "warning", "message": why})));
        for (name, task) in &report.tasks {
            state.tasks.entry(name.clone()).or_default().result = Some(task.result);
        }
        state.report = Some(report);
    }

    pub fn is_running(&self) -> bool {
        self.state.lock().report.is_none()
    }

    fn log(&self, state: &mut State, mut line: Json) {
        line["seconds"] = self.started.elapsed().as_secs_f64().into();
        state.lines.push_back(line);
        state.logged += 1;
        if state.lines.len() > MOST_LINES {
            state.lines.pop_front();
        }
    }

    fn hear(&self, event: Event<'_>) {
        let mut state = self.state.lock();
        let said = |component: &str, message: &str| json!({"level": "information", "component": component, "message": message});
        let line = match event {
            Event::TaskStarted { task, item, .. } => {
                state.tasks.entry(task.into()).or_default().running += 1;
                item.is_none().then(|| said(task, "started"))
            }
            Event::TaskFinished { task, item, report, .. } => {
                let own = state.tasks.entry(task.into()).or_default();
                (own.running, own.object) = (own.running.saturating_sub(1), None);
                own.result = own.result.filter(|result| *result == Status::Failure).or(Some(report.result));
                item.is_none().then(|| said(task, &format!("{} after {:.0} ms", report.result, report.duration_ms)))
            }
            Event::Progress { task, object, .. } => {
                state.tasks.get_mut(task).into_iter().for_each(|own| own.object = Some(object.into()));
                None
            }
            Event::RowsSent { task, from, to: Some((reader, _)), rows, .. } => {
                let Some(Task { paths, .. }) = state.tasks.get_mut(task) else { return };
                match paths.iter_mut().find(|path| (&*path.0, &*path.1) == from && path.2 == reader) {
                    Some(path) => path.3 += rows,
                    None => paths.push((from.0.into(), from.1.into(), reader.into(), rows)),
                }
                None
            }
            Event::Information { component, message, .. } => Some(said(component, message)),
            Event::Diagnostic(problem) => Some(problem_json(problem)),
            _ => None,
        };
        line.into_iter().for_each(|line| self.log(&mut state, line));
    }

    fn sample(&self) {
        let working = self.control.usage().working;
        let shares = &mut self.state.lock().shares;
        shares.values_mut().for_each(|share| *share *= 1.0 - SAMPLE_WEIGHT);
        shares.retain(|_, share| *share > SAMPLE_WEIGHT / 10.0);
        working.into_iter().for_each(|component| *shares.entry(component).or_default() += SAMPLE_WEIGHT);
    }

    /// `seen` is the number of the run that the page knows, and how many of its lines.
    pub fn state(&self, seen: (u64, usize)) -> Json {
        let (usage, debugger, is_held) = (self.control.usage(), self.session.state(), self.session.is_holding());
        let state = self.state.lock();
        let mut busiest = HashMap::<&str, (&str, f64)>::new();
        for (node, share) in state.shares.iter().filter(|_| state.report.is_none() && !is_held) {
            let Some((flow, _)) = node.split_once(" / ").filter(|_| *share > LEAST_SHARE) else { continue };
            let known = busiest.entry(flow).or_insert((node, *share));
            *known = std::cmp::max_by(*known, (node, *share), |a, b| a.1.total_cmp(&b.1));
        }
        let unseen = state.logged.saturating_sub(if seen.0 == self.number { seen.1 } else { 0 });
        json!({
            "number": self.number,
            "result": state.report.as_ref().map(|report| report.status),
            "seconds": state.report.as_ref().map_or(self.started.elapsed().as_secs_f64(), |own| own.duration_ms / 1000.0),
            "tasks": state.tasks,
            "holding_back": busiest.values().map(|(node, _)| node).collect::<Vec<_>>(),
            "resident_bytes": resident_bytes(),
            "reserved_bytes": usage.reserved_bytes,
            "spilled_bytes": usage.spilled_bytes,
            "logged": state.logged,
            "lines": state.lines.iter().skip(state.lines.len().saturating_sub(unseen)).collect::<Vec<_>>(),
            "debugger": debugger,
        })
    }
}

/// The whole process's.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
