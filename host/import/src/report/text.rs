//! The report for a terminal.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Report;

impl Report {
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for entry in &self.entries {
            let output = entry.output.iter().fold(String::new(), |_, output| format!(" -> {output}"));
            lines.push(format!("{}{output}: {}", entry.source, entry.state()));
            let mut kinds = BTreeMap::<&str, usize>::new();
            entry.converted.iter().for_each(|item| *kinds.entry(&item.kind).or_default() += 1);
            let kinds: Vec<String> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            lines.extend((!kinds.is_empty()).then(|| format!("  converted  {}", kinds.join(", "))));
            for (label, notes) in [("blocks", &entry.unsupported), ("look", &entry.review)] {
                let place = |path: &str| if path.is_empty() { String::new() } else { format!("{path}: ") };
                lines.extend(notes.iter().map(|note| format!("  {label:<10} {}{}", place(&note.path), note.reason)));
            }
        }
        let blockers = self.blockers();
        if self.entries.len() > 1 && !blockers.is_empty() {
            lines.extend([String::new(), "packages  times  alone  blocker".into()]);
            let line = |group: &super::Group<'_>| {
                format!(
                    "{:>8}  {:>5}  {:>5}  {}",
                    group.packages.len(),
                    group.count,
                    group.only_blocker_of,
                    group.title()
                )
            };
            lines.extend(blockers.iter().map(line));
        }
        lines.extend([String::new(), self.summary()]);
        // Names come from the packages, and must not steer the terminal.
        lines.iter().fold(String::new(), |mut text, line| {
            writeln!(text, "{}", line.replace(char::is_control, " ")).ok();
            text
        })
    }
}
