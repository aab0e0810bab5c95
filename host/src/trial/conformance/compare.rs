//! Finding the first row in which two runs differ.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::sample::Outcome;
use crate::diagnostic::Printable;

/// Past this, as from a source that never ends, rows are only counted.
const MOST_ROWS: usize = 200_000;
const MOST_SHOWN_COLUMNS: usize = 8;
const MOST_SHOWN_CHARACTERS: usize = 100;

type Row = Vec<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature {
    Rows,
    /// The lines of a file.
    Text,
    /// It may rightly depend on how rows are cut into buffers: a file of blocks, or requests that carry many rows.
    Batched,
    /// It tells of each buffer.
    Log,
}

#[derive(Clone)]
pub(super) struct Table {
    nature: Nature,
    columns: Vec<String>,
    rows: Vec<Row>,
    count: usize,
}

impl Table {
    pub fn new(nature: Nature, columns: impl IntoIterator<Item = String>) -> Self {
        Self { nature, columns: columns.into_iter().collect(), rows: Vec::new(), count: 0 }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Option<String>>) {
        self.count += 1;
        if self.count <= MOST_ROWS {
            self.rows.push(row.into_iter().collect());
        }
    }

    pub fn of_file(content: &[u8], is_log: bool) -> Self {
        // Random bytes, as of a short encrypted file, may well have no zero.
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let is_binary = content.contains(&0) || (str::from_utf8(content).is_err() && content.iter().any(is_control));
        let is_text = !is_binary || content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff");
        let nature = if is_text { Nature::Text } else { Nature::Batched };
        let mut table = Self::new(if is_log { Nature::Log } else { nature }, [String::new()]);
        let line = |line: &[u8]| str::from_utf8(line).map_or_else(|_| line.escape_ascii().to_string(), str::to_owned);
        match is_text {
            true => content.split_inclusive(|byte| *byte == b'\n').for_each(|bytes| table.push([Some(line(bytes))])),
            false => table.push([Some(format!("{} bytes, SHA-256 {:.16x}", content.len(), Sha256::digest(content)))]),
        }
        table
    }
}

/// What two runs must agree in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    /// The same calls were made.
    Exact,
    /// The rows were cut into other buffers.
    Recut,
}

/// What differs between runs under the same conditions: tables by name, with a column's place or none for all.
#[derive(Default)]
pub(super) struct Noise(BTreeSet<(String, Option<usize>)>);

impl Noise {
    pub fn learn(&mut self, first: &Outcome, again: &Outcome) {
        let others = again.record.tables();
        for (name, table) in first.record.tables() {
            match others.get(&name).filter(|other| other.count == table.count) {
                Some(other) => {
                    for (one, another) in table.rows.iter().zip(&other.rows).filter(|(one, another)| one != another) {
                        self.0.extend(differing(one, another).map(|column| (name.clone(), Some(column))));
                    }
                }
                None => drop(self.0.insert((name, None))),
            }
        }
    }

    fn covers(&self, table: &str, column: Option<usize>) -> bool {
        self.0.iter().any(|noisy| noisy.0 == table && noisy.1 == column)
    }

    /// For a remark: the first thing that it covers.
    pub fn example(&self, outcome: &Outcome) -> Option<String> {
        outcome.record.tables().into_iter().find_map(|(name, table)| {
            let (_, column) = self.0.iter().find(|noisy| noisy.0 == name)?;
            let column = column.and_then(|column| table.columns.get(column)).filter(|column| !column.is_empty());
            Some(column.map_or(name.clone(), |column| format!("`{column}` in {name}")))
        })
    }
}

fn differing<'a>(one: &'a Row, other: &'a Row) -> impl Iterator<Item = usize> + 'a {
    (0..one.len().max(other.len())).filter(|column| one.get(*column) != other.get(*column))
}

/// Some lines on the first difference. Each run comes with a few words that tell it from the other.
pub(super) fn difference(runs: [(&Outcome, &str); 2], likeness: Likeness, noise: &Noise) -> Option<String> {
    let [(expected, _), (found, _)] = runs;
    let sides = |heading: String, texts: [String; 2]| {
        let width = runs.iter().map(|(_, name)| name.len() + 1).max().unwrap_or(0);
        let line = |((_, name), text): (&(_, &str), String)| format!("\n  {:width$} {text}", format!("{name}:"));
        Some(runs.iter().zip(texts).map(line).fold(heading, |all, line| all + &line))
    };
    let codes = runs.map(|(run, _)| run.failure.as_ref().map(|failure| &failure.code));
    if codes[0] != codes[1] {
        let end = |run: &Outcome| {
            let failed = |why: &crate::Diagnostic| format!("fails with {}: {}", why.code, Printable(&why.summary()));
            run.failure.as_ref().map_or("succeeds".into(), failed)
        };
        return sides("the package ends in another way".into(), [end(expected), end(found)]);
    }
    if likeness == Likeness::Recut && expected.failure.is_some() {
        return None;
    }
    // The order of an asynchronous transform's rows is not promised, nor then that of anything after it.
    let in_any_order =
        likeness == Likeness::Recut && expected.record.all_nodes().any(|node| node.abilities.asynchronous);
    let tables = runs.map(|(run, _)| run.record.tables());
    // A file that only one run has shows in the list of files.
    let more = tables[1].iter().filter(|(name, _)| !tables[0].contains_key(*name) && !name.starts_with("the file "));
    tables[0].iter().chain(more).find_map(|(name, table)| {
        let is_exempt = likeness == Likeness::Recut && matches!(table.nature, Nature::Batched | Nature::Log);
        if is_exempt || noise.covers(name, None) {
            return None;
        }
        let is_steady: Vec<bool> = (0..table.columns.len()).map(|column| !noise.covers(name, Some(column))).collect();
        let steady = |row: &Row| -> Row {
            let cell = |(column, cell): (usize, &Option<String>)| match is_steady.get(column) {
                Some(false) => Some("…".into()),
                _ => cell.clone(),
            };
            row.iter().enumerate().map(cell).collect()
        };
        let both = [0, 1].map(|side| tables[side].get(name));
        let rows = both.map(|table| table.iter().flat_map(|table| &table.rows).map(steady).collect::<Vec<_>>());
        let counts = both.map(|table| table.map_or(0, |table| table.count));
        let sorted = |rows: &[Row]| {
            let mut rows = rows.to_vec();
            rows.sort();
            rows
        };
        if counts[0] == counts[1] && (rows[0] == rows[1] || (in_any_order && sorted(&rows[0]) == sorted(&rows[1]))) {
            return None;
        }
        let place = rows[0].iter().zip(&rows[1]).take_while(|(one, other)| one == other).count();
        let unit = if matches!(table.nature, Nature::Text | Nature::Log) { "line" } else { "row" };
        let masked =
            |row: &Row| row.iter().map(|cell| cell.as_deref().map(|text| expected.record.mask(text))).collect();
        let pair: [Option<Row>; 2] = rows.each_ref().map(|rows| rows.get(place).map(masked));
        let shown = |side: usize| match &pair[side] {
            Some(row) => show(&table.columns, row, pair[1 - side].as_ref().unwrap_or(row)),
            None => format!("none; there are {} {unit}s", counts[side]),
        };
        sides(format!("the first difference is in {unit} {} of {name}", place + 1), [shown(0), shown(1)])
    })
}

/// Of a wide row, the columns that differ from `other` and then the first ones.
fn show(names: &[String], row: &Row, other: &Row) -> String {
    let mut chosen: Vec<usize> = differing(row, other).take(MOST_SHOWN_COLUMNS).collect();
    let same = (0..row.len()).filter(|column| row.get(*column) == other.get(*column));
    chosen.extend(same.take(MOST_SHOWN_COLUMNS - chosen.len()));
    chosen.sort_unstable();
    let cell = |column: usize| {
        let rival = other.get(column).and_then(Option::as_deref).unwrap_or("");
        let value = row.get(column)?.as_deref().map_or("NULL".into(), |text| excerpt(text, rival));
        let name = names.get(column).filter(|name| !name.is_empty());
        Some(name.map_or(value.clone(), |name| format!("{}={value}", Printable(name))))
    };
    chosen.into_iter().filter_map(cell).collect::<Vec<_>>().join(", ")
}

/// Of a long text, the part around where it leaves `other`.
fn excerpt(text: &str, other: &str) -> String {
    let (length, common) = (text.chars().count(), text.chars().zip(other.chars()).take_while(|(a, b)| a == b).count());
    let start = if common < MOST_SHOWN_CHARACTERS || text == other { 0 } else { common - MOST_SHOWN_CHARACTERS / 2 };
    let part: String = text.chars().skip(start).take(MOST_SHOWN_CHARACTERS).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("\"{}{}{}\"", mark(start > 0), Printable(&part), mark(start + MOST_SHOWN_CHARACTERS < length))
}
