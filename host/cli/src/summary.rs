//! What became of the rows, in words.

use bytesize::ByteSize;
use indicatif::HumanCount;
use penstock_host::{Report, Status, TaskReport};

pub fn duration(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1000.0) }
}

fn outcome(status: Status, milliseconds: f64) -> String {
    let time = duration(milliseconds);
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

/// Lines of aligned cells under their titles. The first `left` columns stand at the left, and the others at the right.
pub fn grid(titles: &[&str], left: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    const WIDEST: usize = 60;
    let shown = |row: Vec<String>| row.iter().map(|cell| cell.replace(char::is_control, "\u{fffd}")).collect();
    let titles = titles.iter().map(|title| (*title).to_owned()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(titles).chain(rows).map(shown).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
            if column < left { format!("{text:width$}  ") } else { format!("{text:>width$}  ") }
        };
        format!("{}\n", row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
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
        (runs, _) if task.failures == 0 => format!("ran {} times in {}", HumanCount(runs), duration(task.duration_ms)),
        (runs, _) => format!("failed in {} of {} runs", HumanCount(task.failures), HumanCount(runs)),
    };
    let spills = task.nodes.iter().filter(|node| node.spilled_bytes > 0);
    let spills =
        spills.map(|node| format!("\n  {} spilled {}", node.name, ByteSize(node.spilled_bytes).display().si()));
    format!("{name}: {result}{}{}", table(&rows), spills.collect::<String>())
}

pub fn of_run(report: &Report) -> String {
    format!("package {} {}", report.package, outcome(report.status, report.duration_ms))
}
