//! What became of the rows, in words.

use indicatif::HumanCount;
use penstock_host::{Report, Status, TaskReport};

fn time(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1000.0) }
}

fn outcome(status: Status, milliseconds: f64) -> String {
    let time = time(milliseconds);
    match status {
        Status::Success => format!("succeeded in {time}"),
        Status::Cancelled => format!("was cancelled after {time}"),
        Status::Skipped | Status::Disabled => status.to_string(),
        _ => format!("failed after {time}"),
    }
}

pub fn path_label(from: &str, to: Option<&str>) -> String {
    format!("{} -> {}", from.strip_suffix(".output").unwrap_or(from), to.unwrap_or("(not read)"))
}

/// Labels and counts in two columns, each row after a line end.
pub fn table(rows: &[(String, u64)]) -> String {
    let labels = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let counts = rows.iter().map(|(_, count)| HumanCount(*count).to_string().len()).max().unwrap_or(0);
    let row = |(label, count): &(String, u64)| {
        format!(
            "\n  {label:labels$}  {:>counts$} {}",
            HumanCount(*count).to_string(),
            if *count == 1 { "row" } else { "rows" }
        )
    };
    rows.iter().map(row).collect()
}

pub fn of_task(name: &str, task: &TaskReport) -> String {
    let mut rows: Vec<_> =
        task.paths.iter().map(|path| (path_label(&path.from, path.to.as_deref()), path.rows)).collect();
    for node in &task.nodes {
        let counts =
            [("let through with errors", node.ignored), ("dropped", node.dropped), ("skipped as blank", node.skipped)];
        rows.extend(
            counts
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .map(|(what, count)| (format!("{} {what}", node.name), count)),
        );
    }
    let result = match (task.runs, task.resumed) {
        (0, 1..) => "finished by an earlier run".into(),
        (0 | 1, _) => outcome(task.result, task.duration_ms),
        (runs, _) if task.failures == 0 => format!("ran {} times in {}", HumanCount(runs), time(task.duration_ms)),
        (runs, _) => format!("failed in {} of {} runs", HumanCount(task.failures), HumanCount(runs)),
    };
    format!("{name}: {result}{}", table(&rows))
}

pub fn of_run(report: &Report) -> String {
    format!("package {} {}", report.package, outcome(report.status, report.duration_ms))
}
