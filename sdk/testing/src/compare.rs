//! How rows differ from those that a test expects.

use penstock_sdk::Rowset;

use crate::table::{Written, align, show, spell_rows};

/// The rows that are shown on each side of a difference.
const CONTEXT: usize = 3;

/// `Err` says what differs, to follow the rows' name.
pub fn compare(actual: &Rowset, expected: &str, in_order: bool) -> Result<(), String> {
    let beside = |reason: String| format!("cannot be compared with the expected: {reason}\n\n{}", show(actual));
    let expected = Written::parse(expected).map_err(beside)?;
    let (mut wanted, mut found) = (Vec::new(), Vec::new());
    for (index, (name, data_type)) in expected.header.iter().enumerate() {
        let position = actual.fields.iter().position(|field| field.name == *name);
        let column =
            &actual.buffer.columns()[position.ok_or_else(|| beside(format!("there is no column `{name}`")))?];
        if let Some(other) = data_type.filter(|other| *other != column.data_type()) {
            return Err(beside(format!("`{name}` is {}, and {other} was expected", column.data_type())));
        }
        wanted.push(expected.column(index, column.data_type()).map_err(beside)?);
        found.push(column.clone());
    }
    let (mut wanted, mut found) = (spell_rows(&wanted, expected.rows.len()), spell_rows(&found, actual.buffer.rows()));
    if !in_order {
        wanted.sort();
        found.sort();
    }
    if wanted == found {
        return Ok(());
    }
    let header = expected.header.into_iter().map(|(name, _)| name).collect();
    Err(format!("differ (- expected, + actual):\n\n{}", differences(&header, &wanted, &found)))
}

pub fn differences(header: &Vec<String>, wanted: &[Vec<String>], found: &[Vec<String>]) -> String {
    let marked = diff::slice(wanted, found).into_iter().map(|change| match change {
        diff::Result::Left(cells) => ('-', cells),
        diff::Result::Right(cells) => ('+', cells),
        diff::Result::Both(cells, _) => (' ', cells),
    });
    let marked: Vec<_> = marked.collect();
    let gap = vec!["…".to_owned(); header.len()];
    let mut lines = vec![(' ', header)];
    for (index, line) in marked.iter().enumerate() {
        let mut near = marked[index.saturating_sub(CONTEXT)..].iter().take(index.min(CONTEXT) + 1 + CONTEXT);
        if near.any(|(mark, _)| *mark != ' ') {
            lines.push(*line);
        } else if lines.last() != Some(&(' ', &gap)) {
            lines.push((' ', &gap));
        }
    }
    align(&lines)
}
