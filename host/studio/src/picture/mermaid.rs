//! A picture as a Mermaid flowchart, which Mermaid lays out itself.

use std::fmt::Write;

use super::Figure;

/// Within quotes, anything but plain words is written as an entity.
fn quoted(lines: &[&str]) -> String {
    let letter =
        |c: char| if c.is_alphanumeric() || " -_.,".contains(c) { c.into() } else { format!("#{};", c as u32) };
    let lines = lines.iter().filter(|line| !line.is_empty()).map(|line| line.chars().map(letter).collect::<String>());
    format!("\"{}\"", lines.collect::<Vec<_>>().join("<br>"))
}

impl Figure {
    pub fn mermaid(&self) -> String {
        let mut text = format!("flowchart {}\n", self.direction());
        self.write_children(&mut text, "n", "  ").ok();
        text
    }

    fn direction(&self) -> &'static str {
        if self.role == "flow" { "LR" } else { "TB" }
    }

    fn write_children(&self, text: &mut String, own: &str, margin: &str) -> std::fmt::Result {
        for (position, child) in self.children.iter().enumerate() {
            let id = format!("{own}_{position}");
            if child.children.is_empty() {
                writeln!(text, "{margin}{id}[{}]", quoted(&[&child.title, &child.subtitle]))?;
                continue;
            }
            writeln!(text, "{margin}subgraph {id}[{}]", quoted(&[&format!("{}, {}", child.title, child.subtitle)]))?;
            writeln!(text, "{margin}  direction {}", child.direction())?;
            child.write_children(text, &id, &format!("{margin}  "))?;
            writeln!(text, "{margin}end")?;
        }
        self.arrows.iter().try_for_each(|arrow| {
            let line = if arrow.is_optional { "-.->" } else { "-->" };
            let label = if arrow.label.is_empty() { String::new() } else { format!("|{}|", quoted(&[&arrow.label])) };
            writeln!(text, "{margin}{own}_{} {line}{label} {own}_{}", arrow.from, arrow.to)
        })
    }
}
