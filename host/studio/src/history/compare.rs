//! A run beside the earlier runs of its package.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value as Json;

use super::record::{Record, items};

/// How many of the last successful runs count as usual.
const USUAL_RUNS: usize = 10;

#[derive(Serialize)]
pub struct Comparison {
    pub run: Record,
    /// How many runs it is compared with.
    pub earlier: usize,
    pub durations_ms: Vec<Measure>,
    pub rows: Vec<Measure>,
    /// Each kind of rejected row: `rows`, and an `example`.
    pub rejects: Vec<Json>,
}

#[derive(Serialize)]
pub struct Measure {
    pub name: String,
    pub value: f64,
    /// The median of the earlier runs that have it.
    pub usual: Option<f64>,
}

type Values = Vec<(String, f64)>;

fn durations(run: &Record) -> Values {
    let ran = run.tasks().filter(|(_, task)| task["runs"] != 0);
    let all = std::iter::once(("(package)", &run.report)).chain(ran.map(|(name, task)| (&**name, task)));
    all.filter_map(|(name, own)| Some((name.into(), own["duration_ms"].as_f64()?))).collect()
}

fn rows(run: &Record) -> Values {
    let paths = run.tasks().flat_map(|(name, task)| items(&task["paths"]).map(move |path| (name, path)));
    let value = |(task, path): (&String, &Json)| {
        let (from, to) = (path["from"].as_str()?, path["to"].as_str()?);
        Some((format!("{task}: {} -> {to}", from.strip_suffix(".output").unwrap_or(from)), path["rows"].as_f64()?))
    };
    paths.filter_map(value).collect()
}

impl Comparison {
    /// `others` are the latest first.
    pub(super) fn new(run: Record, others: impl Iterator<Item = Record>) -> Self {
        let counts = |own: &Record| {
            own.id < run.id && own.report["status"] == "success" && own.report["package"] == run.report["package"]
        };
        let earlier: Vec<Record> = others.filter(counts).take(USUAL_RUNS).collect();
        let measures = |values: fn(&Record) -> Values| {
            let mut known = HashMap::<String, Vec<f64>>::new();
            earlier.iter().flat_map(values).for_each(|(name, value)| known.entry(name).or_default().push(value));
            known.values_mut().for_each(|all| all.sort_by(f64::total_cmp));
            let median = |all: &Vec<f64>| f64::midpoint(all[(all.len() - 1) / 2], all[all.len() / 2]);
            let measure = |(name, value)| Measure { usual: known.get(&name).map(median), name, value };
            values(&run).into_iter().map(measure).collect()
        };
        let (durations_ms, rows) = (measures(durations), measures(rows));
        let nodes = run.tasks().flat_map(|(_, task)| items(&task["nodes"]));
        let rejects = nodes.flat_map(|node| items(&node["rejects"])).cloned().collect();
        Self { earlier: earlier.len(), durations_ms, rows, rejects, run }
    }
}
