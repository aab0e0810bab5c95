//! Whether a table's first row is a header, and what to call the columns.

use std::collections::HashSet;

use super::cell::Kind;
use crate::read::header::normal_name;

/// How many rows a first row is compared with.
pub const COMPARED_ROWS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstRow {
    Header,
    LikelyHeader,
    LikelyData,
    Data,
}

impl FirstRow {
    pub fn judge(first: &[String], body: &[Vec<String>]) -> Self {
        let body: Vec<_> = body.iter().filter(|row| *row != first).collect();
        let (mut unlike, mut alike, mut recurring) = (0, 0, 0);
        for (index, name) in first.iter().enumerate() {
            let below =
                || body.iter().filter_map(|row| row.get(index)).map(String::as_str).filter(|cell| !cell.is_empty());
            match (Kind::of(name), Kind::of_column(below())) {
                (Kind::Empty, _) => {}
                (kind, Kind::Empty) => alike += usize::from(kind.is_value()),
                (kind, Kind::Text) => match shared_code_shape(below()) {
                    Some(code) if code == shape(name) => alike += 1,
                    Some(_) if kind == Kind::Text => unlike += 1,
                    _ => {
                        let numbered = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit());
                        let all_numbered = numbered(name) && below().all(numbered);
                        recurring += usize::from(kind.is_value() || all_numbered || below().any(|cell| cell == name));
                    }
                },
                (kind, column) if kind == column => alike += 1,
                _ => unlike += 1,
            }
        }
        let years = names_years(first) && !body.first().is_some_and(|row| names_years(row));
        match (unlike, alike) {
            (1.., 0) => Self::Header,
            _ if years || unlike > 0 && unlike >= alike => Self::LikelyHeader,
            (0, 1..) => Self::Data,
            (0, 0) if recurring == 0 => Self::LikelyHeader,
            _ => Self::LikelyData,
        }
    }

    pub fn is_header(self) -> bool {
        matches!(self, Self::Header | Self::LikelyHeader)
    }
}

/// Whether the numbers in a row are years at even steps, as above a table with a column for each year.
fn names_years(row: &[String]) -> bool {
    let numbers = row.iter().filter(|cell| Kind::of(cell) == Kind::Number);
    let years: Option<Vec<i32>> =
        numbers.map(|cell| cell.parse().ok().filter(|year| (1800..2200).contains(year))).collect();
    years.is_some_and(|years| {
        years.len() > 1 && years.windows(2).all(|pair| (1..=10).contains(&pair[0].abs_diff(pair[1])))
    })
}

fn shape(cell: &str) -> String {
    let class = |c: char| match c {
        '0'..='9' => '9',
        _ if c.is_alphabetic() => 'a',
        _ => c,
    };
    cell.chars().map(class).collect()
}

/// The shape of codes such as AB-123, if all cells have the same.
fn shared_code_shape<'a>(mut cells: impl Iterator<Item = &'a str>) -> Option<String> {
    let (first, second) = (shape(cells.next()?), shape(cells.next()?));
    (first == second && first.contains('9') && cells.all(|cell| shape(cell) == first)).then_some(first)
}

/// A name on one line, as the source compares it.
pub fn tidy(name: &str) -> String {
    name.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The header's names, with `column_3` for a missing one and `price_2` for a second `price`.
pub fn distinct(header: &[String], columns: usize) -> Vec<String> {
    let written: HashSet<_> = header.iter().map(|name| normal_name(name)).collect();
    let mut taken = HashSet::new();
    let name = |index: usize| {
        let given =
            header.get(index).map(|name| tidy(&name.replace(char::is_control, " "))).filter(|name| !name.is_empty());
        if let Some(name) = given.as_ref().filter(|name| taken.insert(normal_name(name))) {
            return name.clone();
        }
        let stem = given.as_deref().unwrap_or("column");
        // Counting from the column's own number keeps the search short.
        let numbers = given.as_ref().map(|_| 2).into_iter().chain(index + 1..);
        let mut free = numbers.map(|number| format!("{stem}_{number}"));
        free.find(|name| !written.contains(&normal_name(name)) && taken.insert(normal_name(name))).unwrap_or_default()
    };
    (0..columns).map(name).collect()
}

/// Whether the row under a header holds no value, but units or more names above the columns of values.
pub fn is_second_header(row: &[String], body: &[Vec<String>]) -> bool {
    let (mut words, mut marks, mut texts) = (Vec::new(), 0, 0);
    for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let column = Kind::of_column(body.iter().filter_map(|row| row.get(index)).map(String::as_str));
        match Kind::of(cell) {
            kind if kind.is_value() => return false,
            _ if !column.is_value() => texts += 1,
            Kind::Text => words.push(cell),
            _ => marks += 1,
        }
    }
    // Beside a name, one word over and over is a row whose values are not known yet.
    let are_units = words.len() > 1 && (texts == 0 || words.iter().any(|word| *word != words[0]));
    body.len() > 1 && (are_units || words.len() + marks > 0 && texts == 0 && row[0].is_empty())
}

/// Whether a line is the dashes that query tools print under a header.
pub fn is_underline(line: &[u8]) -> bool {
    line.iter().all(|byte| b"-=+|,; \t".contains(byte)) && line.windows(3).any(|run| run == b"---" || run == b"===")
}
