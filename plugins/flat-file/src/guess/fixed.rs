//! Finds fixed-width columns by the positions that are blank on every line.

use std::ops::Range;

use super::MOST_COLUMNS;
use super::cell::Kind;
use super::names::{COMPARED_ROWS, FirstRow, is_underline};
use super::outline::Outline;
use super::table::{Padding, Table};
use crate::encoding::starts_character;
use crate::read::header::fixed_ends;
use crate::read::lines::lines;

/// How many lines a title or a trailer may have.
const EDGE_LINES: usize = 5;

/// Whether the delimiter may be no more than punctuation in fixed-width fields.
pub fn may_outdo(outline: &Outline) -> bool {
    let top = &outline.entries[..outline.entries.len().min(COMPARED_ROWS)];
    let gapped = top.iter().filter(|entry| outline.cells(entry).iter().any(|cell| cell.contains("  ")));
    [",", ":"].contains(&outline.dialect.delimiter.as_str()) && gapped.count() * 2 > top.len()
}

pub fn find(text: &[u8], complete: bool) -> Option<Table<'_>> {
    let (mut rows, mut breaks) = (Vec::new(), Vec::new());
    for line in lines(text, 0, true) {
        match text[line.text.clone()].trim_ascii().is_empty() {
            true => breaks.push(rows.len()),
            false => rows.push(line.text),
        }
    }
    // Text that a blank line sets apart is left out if that reveals more columns.
    let top = breaks.iter().copied().rfind(|row| (1..=EDGE_LINES).contains(row) && *row * 2 <= rows.len());
    let bottom = breaks.iter().copied().find(|row| {
        complete && (1..=EDGE_LINES).contains(&(rows.len() - row)) && *row > top.unwrap_or(0) && *row * 2 > rows.len()
    });
    let spans =
        [top, Some(0)].into_iter().flatten().flat_map(|top| [bottom, Some(rows.len())].map(|end| Some(top..end?)));
    let readings = spans.flatten().filter_map(|span| Some((widths(text, &rows[span.clone()])?, span)));
    let (widths, span) = readings.max_by_key(|(widths, _)| widths.len())?;

    let table = &rows[span.clone()];
    let underlined = is_underline(&text[table[1].clone()]);
    let body = &table[1 + usize::from(underlined)..];
    let first_cells = cells(&text[table[0].clone()], &widths);
    let compared: Vec<_> = body.iter().take(COMPARED_ROWS).map(|row| cells(&text[row.clone()], &widths)).collect();
    Some(Table {
        text,
        delimiter: None,
        padding: Padding::None,
        quote: None,
        trailing_delimiter: false,
        joined: None,
        widths,
        first_row: if underlined { FirstRow::Header } else { FirstRow::judge(&first_cells, &compared) },
        first_cells,
        start: table[0].start,
        second: body[0].start,
        second_header: underlined.then(|| &text[table[1].clone()]),
        trailer: rows.get(span.end).map(|row| row.start),
        end: text.len(),
    })
}

fn cells(line: &[u8], widths: &[usize]) -> Vec<String> {
    let mut start = 0;
    let cell = |end: usize| String::from_utf8_lossy(&line[std::mem::replace(&mut start, end)..end]).trim().to_owned();
    fixed_ends(line, widths).chain([line.len()]).map(cell).collect()
}

/// The widths of all columns but the last, if the rows are plainly aligned.
fn widths(text: &[u8], rows: &[Range<usize>]) -> Option<Vec<usize>> {
    let line = |row: &Range<usize>| &text[row.clone()];
    let top = || rows.iter().take(COMPARED_ROWS).map(line);
    if rows.len() < 3 || !top().any(|line| line.trim_ascii().windows(2).any(|pair| pair == b"  ")) {
        return None;
    }
    // How many rows have something at each position.
    let mut used = Vec::<usize>::new();
    for row in rows.iter().map(line) {
        used.resize(used.len().max(row.len()), 0);
        let characters = row.iter().filter(|byte| starts_character(**byte));
        used.iter_mut().zip(characters).for_each(|(count, byte)| *count += usize::from(*byte != b' '));
    }
    let first_row: Vec<_> = line(&rows[0]).iter().filter(|byte| starts_character(**byte)).collect();
    let (mut starts, mut position, mut previous_end) = (vec![0], 0, None);
    for run in used.chunk_by(|a, b| (*a == 0) == (*b == 0)) {
        let (start, end) = (position, position + run.len());
        position = end;
        let Some(most) = run.iter().copied().max().filter(|most| *most > 0) else { continue };
        let Some(previous) = previous_end.replace(end) else { continue };
        // One blank may be no more than the space between two words.
        let in_first_row = first_row.iter().take(end).skip(start).any(|byte| **byte != b' ');
        if start - previous > 1 || in_first_row && most * 2 > rows.len() {
            // A column that is aligned right grows into the gap before it.
            let right_aligned = run[run.len() - 1] > run[0];
            starts.push(if right_aligned { previous + 1 } else { start });
        }
    }
    if starts.len() > MOST_COLUMNS {
        return None;
    }
    let mut widths: Vec<_> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    // A date and the time after it are one value.
    let last = cells(line(&rows[rows.len() - 1]), &widths);
    for index in (1..last.len()).rev() {
        let (date, time) = (&last[index - 1], &last[index]);
        let is_moment = |cell: &str, timed| Kind::of(cell) == Kind::Moment && cell.contains(':') == timed;
        if is_moment(date, false) && is_moment(time, true) && widths[index - 1] == date.len() + 1 {
            let date_width = widths.remove(index - 1);
            widths.get_mut(index - 1).into_iter().for_each(|width| *width += date_width);
        }
    }
    (!widths.is_empty()).then_some(widths)
}
