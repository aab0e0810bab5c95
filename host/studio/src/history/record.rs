//! What is kept of one run.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use penstock_host::{Event, Report};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

const FORMAT: u32 = 1;
/// A loop may run its tasks without end. Tasks outside loops are always kept.
const MOST_SPANS: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Record {
    penstock_run: u32,
    pub id: String,
    /// The package's.
    pub file: PathBuf,
    pub started: String,
    /// In the order of their starts.
    pub timeline: Vec<Span>,
    /// As `--report` writes it.
    pub report: Json,
}

/// One run of one task.
#[derive(Serialize, Deserialize)]
pub struct Span {
    pub task: String,
    pub item: Option<String>,
    pub result: String,
    pub start_ms: f64,
    pub duration_ms: f64,
}

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub file: PathBuf,
    pub package: String,
    pub started: String,
    pub status: String,
    pub duration_ms: f64,
    /// Those that its sources read.
    pub rows: u64,
    pub rejected: u64,
}

/// A time in UTC, as in `20260131-234500-123456`, so that ids sort as their runs started.
pub(super) fn id(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string().replace(['-', ':', 'Z'], "").replace(['T', '.'], "-")
}

pub(super) fn is_id(text: &str) -> bool {
    text.split('-')
        .map(|part| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len()))
        .eq([8, 6, 6].map(Some))
}

pub(super) fn items(list: &Json) -> impl Iterator<Item = &Json> + Clone {
    list.as_array().into_iter().flatten()
}

impl Record {
    pub(super) fn read(file: &Path) -> Result<Self, String> {
        let json: Json = serde_json::from_slice(&std::fs::read(file).map_err(|error| error.to_string())?)
            .map_err(|error| error.to_string())?;
        if json["penstock_run"] != FORMAT {
            return Err("a later format needs a later Penstock".into());
        }
        serde_json::from_value(json).map_err(|error| error.to_string())
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.report["tasks"].as_object().into_iter().flatten()
    }

    pub fn summary(&self) -> Summary {
        let (mut rows, mut rejected) = (0, 0);
        for (_, task) in self.tasks() {
            for node in items(&task["nodes"]) {
                let is_source = items(&task["paths"]).all(|path| path["to"] != node["name"]);
                rows += node["rows"].as_u64().filter(|_| is_source).unwrap_or(0);
                rejected += node["rejected"].as_u64().unwrap_or(0);
            }
        }
        let [package, status] = ["package", "status"].map(|key| self.report[key].as_str().unwrap_or("").to_owned());
        let (id, file, started) = (self.id.clone(), self.file.clone(), self.started.clone());
        let duration_ms = self.report["duration_ms"].as_f64().unwrap_or(0.0);
        Summary { id, file, package, started, status, duration_ms, rows, rejected }
    }
}

/// Makes a record from a run's events.
pub struct Recorder {
    file: PathBuf,
    started: (SystemTime, Instant),
    timeline: Mutex<Vec<Span>>,
}

impl Recorder {
    /// `None` if there is no such file.
    pub fn start(package: &Path) -> Option<Self> {
        let file = package.canonicalize().ok()?;
        Some(Self { file, started: (SystemTime::now(), Instant::now()), timeline: Mutex::default() })
    }

    pub fn hear(&self, event: Event<'_>) {
        let Event::TaskFinished { task, item, report, .. } = event else { return };
        let mut timeline = self.timeline.lock();
        if item.is_none() || timeline.len() < MOST_SPANS {
            let start_ms = (self.started.1.elapsed().as_micros() as f64 - report.duration_ms * 1000.0).round() / 1000.0;
            let (task, item, result) = (task.into(), item.map(Into::into), report.result.to_string());
            timeline.push(Span { task, item, result, start_ms, duration_ms: report.duration_ms });
        }
    }

    pub fn finish(&self, report: &Report) -> Record {
        let mut timeline = std::mem::take(&mut *self.timeline.lock());
        timeline.sort_by(|a, b| a.start_ms.total_cmp(&b.start_ms));
        Record {
            penstock_run: FORMAT,
            id: id(self.started.0),
            file: self.file.clone(),
            started: humantime::format_rfc3339_seconds(self.started.0).to_string(),
            timeline,
            report: serde_json::json!(report),
        }
    }
}
