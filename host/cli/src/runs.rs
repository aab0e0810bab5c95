//! `penstock runs`.

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use penstock_studio::history::{Comparison, History, Measure, Summary};
use serde_json::{Value as Json, json};

use crate::exit::{Exit, Refusal};
use crate::summary::{duration, grid};
use crate::{print, say};

const BAR_WIDTH: f64 = 40.0;

#[derive(Args)]
pub struct RunsOptions {
    /// Only the runs of this package
    package: Option<PathBuf>,
    /// Show one run by its id, or the `last`: its timeline and rejects, and how it compares with earlier runs
    #[arg(long, value_name = "ID")]
    show: Option<String>,
    /// How many runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

pub fn runs(options: &RunsOptions) -> Result<Exit, Refusal> {
    let missing = |message: String, help| Refusal::new(Exit::NotFound, "history.not_found", message, Some(help));
    let history =
        History::of_user().ok_or_else(|| missing("no runs are kept".into(), "set PENSTOCK_HISTORY to a folder"))?;
    let package = options.package.as_deref();
    if let Some(id) = &options.show {
        let found = history.compare(package, id);
        let found = found.ok_or_else(|| missing(format!("no run `{id}` is kept"), "`penstock runs` lists them"))?;
        return Ok(print(if options.json { format!("{:#}\n", json!(found)) } else { shown(&found) }));
    }
    let runs = history.runs(package).filter_map(|run| run.map_err(|why| say(format_args!("warning: {why}"))).ok());
    let runs: Vec<Summary> = runs.take(options.limit).map(|run| run.summary()).collect();
    Ok(print(if options.json { format!("{:#}\n", json!(runs)) } else { listed(&runs) }))
}

fn listed(runs: &[Summary]) -> String {
    let row = |run: &Summary| {
        let [rows, rejected] = [run.rows, run.rejected].map(|count| HumanCount(count).to_string());
        vec![run.id.clone(), run.package.clone(), run.status.clone(), duration(run.duration_ms), rows, rejected]
    };
    grid(&["run (UTC)", "package", "status", "time", "rows read", "rejected"], 3, runs.iter().map(row))
}

fn shown(found: &Comparison) -> String {
    let (run, summary) = (&found.run, found.run.summary());
    let end = run.timeline.iter().map(|span| span.start_ms + span.duration_ms).fold(f64::MIN_POSITIVE, f64::max);
    let spans = run.timeline.iter().map(|span| {
        let [before, length] = [span.start_ms, span.duration_ms].map(|ms| (ms / end * BAR_WIDTH) as usize);
        let name = span.item.iter().fold(span.task.clone(), |task, item| format!("{task} ({item})"));
        vec![name, span.result.clone(), " ".repeat(before) + &"█".repeat(length.max(1)), duration(span.duration_ms)]
    });
    let compared = |title, measures: &[Measure], text: fn(f64) -> String| {
        let row = |own: &Measure| {
            let change = own
                .usual
                .filter(|usual| *usual > 0.0)
                .map(|usual| format!("{:+.0}%", (own.value / usual - 1.0) * 100.0));
            vec![own.name.clone(), text(own.value), own.usual.map(text).unwrap_or_default(), change.unwrap_or_default()]
        };
        grid(&[title, "this run", &format!("median of {}", found.earlier), "change"], 1, measures.iter().map(row))
    };
    let reject = |own: &Json| [vec![own["rows"].to_string()], problem(&own["example"])].concat();
    let errors = run.report["errors"].as_array().into_iter().flatten();
    let parts = [
        format!("{}: {}, started {}\n", run.file.display(), summary.status, run.started),
        grid(&["task", "result", "timeline", "time"], 3, spans),
        compared("duration", &found.durations_ms, duration),
        compared("rows", &found.rows, |rows| HumanCount(rows as u64).to_string()),
        grid(&["rejected", "by", "such as"], 3, found.rejects.iter().map(reject)),
        grid(&["error in", "cause"], 2, errors.map(problem)),
    ];
    let has_rows = |(position, part): &(usize, String)| *position == 0 || part.lines().count() > 1;
    parts.into_iter().enumerate().filter(has_rows).map(|(_, part)| part).collect::<Vec<_>>().join("\n")
}

/// Its component, and the rest.
fn problem(problem: &Json) -> Vec<String> {
    let text = |key: &str| problem[key].as_str().unwrap_or("");
    let facts = ["column", "value", "file", "line"].into_iter().filter(|key| !problem[key].is_null());
    let facts: String = facts.map(|key| format!("; {key} {}", problem[key])).collect();
    vec![text("component").into(), format!("{}: {}{facts}", text("code"), text("message"))]
}
