//! Tells a delimited table's records from the titles above and the trailer below.

use super::cell::Kind;
use super::names::{COMPARED_ROWS, FirstRow, is_second_header, is_underline};
use super::numbers::{Convention, Number};
use super::outline::{Entry, Outline};
use super::table::{Padding, Table};
use crate::read::header::SEARCHED_LINES;
use crate::read::lines::is_totals;

const MOST_TRAILER_RECORDS: usize = 20;
const CLOSING_WORDS: [&str; 4] = ["END", "EOF", "TRL", "TRAILER"];

/// `None` if there is no record. `hinted` says that the first is Excel's `sep=;`.
pub fn find<'a>(outline: &Outline<'a>, complete: bool, hinted: bool) -> Option<Table<'a>> {
    let entries = outline.entries.get(usize::from(hinted)..).filter(|entries| !entries.is_empty())?;
    let width = table_width(outline, entries);
    let entries = &entries[title_records(outline, entries, width)..];
    let mut first_cells = outline.cells(&entries[0]);
    first_cells.resize(width as usize, String::new());
    let two_headers = entries.get(1).is_some_and(|second| {
        let below = rows(outline, &entries[2..], width);
        let cells = outline.cells(second);
        let is_header = FirstRow::judge(&first_cells, &below) == FirstRow::Header;
        is_underline(outline.line(second)) || is_header && cells != first_cells && is_second_header(&cells, &below)
    });
    let body = &entries[1 + usize::from(two_headers)..];
    let trailer = if complete { trailer_records(outline, body, width) } else { 0 };
    let (body, trailer) = body.split_at(body.len() - trailer);
    let joined = joined_column(outline, body, width);
    let trails = |entry: &Entry| entry.fits(width) && entry.fields > width;
    Some(Table {
        text: outline.text,
        delimiter: Some(outline.dialect.delimiter.clone()).filter(|delimiter| !delimiter.is_empty()),
        padding: match outline.dialect.padded {
            true if entries[..1].iter().chain(body).all(|entry| entry.spaced + 1 == entry.fields) => Padding::Always,
            true => Padding::Usual,
            false => Padding::None,
        },
        quote: outline.dialect.quote,
        trailing_delimiter: joined.is_none() && (trails(&entries[0]) || body.iter().any(trails)),
        joined,
        widths: Vec::new(),
        first_row: if two_headers {
            FirstRow::Header
        } else {
            FirstRow::judge(&first_cells, &rows(outline, body, width))
        },
        first_cells,
        start: entries[0].text.start,
        second: body.iter().chain(trailer).next().map_or(outline.end, |entry| entry.text.start),
        second_header: two_headers.then(|| outline.line(&entries[1])),
        trailer: trailer.first().map(|entry| entry.text.start),
        end: outline.end,
    })
}

/// Whether the text is one name above values such as `Smith, Ann` or `1,5`, and not a title above a table.
pub fn is_one_column(outline: &Outline) -> bool {
    let ([name, first, body @ ..], Some(width)) = (&outline.entries[..], outline.width()) else { return false };
    let is_number = |entry: &Entry| Kind::of(&String::from_utf8_lossy(outline.line(entry))) == Kind::Number;
    let is_prose = || FirstRow::judge(&outline.cells(first), &rows(outline, body, width)) != FirstRow::Header;
    outline.dialect.delimiter == ","
        && name.fields == 1
        && !first.after_blank
        && (outline.dialect.padded && is_prose() || outline.entries[1..].iter().take(COMPARED_ROWS).all(is_number))
}

fn rows(outline: &Outline, entries: &[Entry], width: u32) -> Vec<Vec<String>> {
    let fitting = entries.iter().filter(|entry| entry.fits(width));
    fitting.take(COMPARED_ROWS).map(|entry| outline.cells(entry)).collect()
}

/// The commonest width, unless the record above the first such is a header that most rows fail to match.
fn table_width(outline: &Outline, entries: &[Entry]) -> u32 {
    let Some(common) = outline.width() else { return 1 };
    let first = entries.iter().position(|entry| entry.fits(common)).unwrap_or(0);
    let last = entries.iter().rposition(|entry| entry.fits(common)).unwrap_or(0);
    let Some(above) = entries[..first].last().filter(|above| above.filled > 1 && !entries[first].after_blank) else {
        return common;
    };
    let rows = &entries[first..=last];
    let matching = rows.iter().filter(|entry| entry.fits(above.fields) || entry.fields - entry.spaced == above.fields);
    // Some writers leave out the empty fields at a row's end.
    let cut_short = entries[first..].iter().any(|entry| (common + 1..=above.fields).contains(&entry.filled));
    // Were it a title, the table would need a header of its own.
    let is_only_header = above.fields > common && above.spaced == 0 && {
        let below = self::rows(outline, &entries[first + 1..], common);
        let (own, next) = (outline.cells(above), outline.cells(&entries[first]));
        let are_words = |cells: &[String]| !cells.iter().any(|cell| Kind::of(cell).is_value());
        let next_is = FirstRow::judge(&next, &below);
        are_words(&own) && (!next_is.is_header() || next_is == FirstRow::LikelyHeader && are_words(&next))
    };
    let is_header =
        matching.count() * 10 >= rows.len() || (cut_short || is_only_header) && above.filled == above.fields;
    if is_header { above.fields } else { common }
}

/// How many records stand above the table.
fn title_records(outline: &Outline, entries: &[Entry], width: u32) -> usize {
    let top = &entries[..entries.len().min(SEARCHED_LINES)];
    let judge = |at: usize| FirstRow::judge(&outline.cells(&entries[at]), &rows(outline, &entries[at + 1..], width));
    let Some(first) = top.iter().position(|entry| entry.fits(width)) else { return 0 };
    // A title may have the table's width: by chance, or padded with delimiters by a spreadsheet.
    let is_padded = |entry: &Entry| entry.ends_empty && entry.filled * 2 <= width.max(2) + 1 && entry.filled <= 2;
    let is_comment = |entry: &Entry| outline.line(entry).starts_with(b"# ");
    let full =
        top.iter().position(|entry| entry.fits(width) && !is_padded(entry) && !is_comment(entry)).unwrap_or(first);
    let parted = (full + 1..top.len().min(full + 6)).find(|at| top[*at].after_blank && top[*at].fits(width));
    let same_again = |at: usize| outline.line(&top[at]) == outline.line(&top[full]);
    if let Some(at) = parted.filter(|at| judge(*at) == FirstRow::Header && !same_again(*at)) {
        return at;
    }
    let lone_titles = top[first..full].iter().all(|entry| entry.filled == 1 || is_comment(entry));
    match judge(full) {
        FirstRow::Header => full,
        FirstRow::LikelyHeader if lone_titles => full,
        FirstRow::LikelyHeader => first,
        // Without a header, a broken first row must be rejected and not skipped.
        _ => top[..first].iter().position(|entry| Kind::of(&outline.cells(entry)[0]).is_value()).unwrap_or(first),
    }
}

/// How many records at the end are totals or remarks. A row that was cut short is neither.
fn trailer_records(outline: &Outline, body: &[Entry], width: u32) -> usize {
    let firsts: Vec<_> = rows(outline, &body[..body.len().saturating_sub(1)], width)
        .into_iter()
        .map(|mut row| row.swap_remove(0))
        .collect();
    let starts_with_value = Kind::of_column(firsts.iter().map(String::as_str)).is_value();
    let tail = &body[body.len().saturating_sub(MOST_TRAILER_RECORDS).max(body.len().min(1))..];
    let set_apart = tail.iter().rposition(|entry| entry.after_blank);
    let is_trailer = |(index, entry): &(usize, &Entry)| {
        let (line, apart) = (outline.line(entry), set_apart.is_some_and(|first| *index >= first));
        let label = outline.cells(entry).swap_remove(0);
        let worded = Kind::of(&label) == Kind::Text || is_underline(line);
        let gapped = entry.filled < width || !entry.fits(width);
        let totals = is_totals(line)
            && (label.is_empty() || firsts.iter().filter(|first| **first == label).count() < 2)
            && (apart
                || starts_with_value
                || gapped
                || adds_up(outline, &body[..body.len() - tail.len() + index], entry));
        let closing = !label.contains(char::is_alphanumeric) || CLOSING_WORDS.contains(&label.as_str());
        let other_type =
            firsts.len() > 1 && firsts.iter().all(|first| *first == firsts[0] && !first.starts_with(&label));
        // Two plain words may be a name, and a code a key, of a row that was cut short.
        let is_name = label.split(' ').count() == 2 && label.chars().all(|c| c.is_alphabetic() || c == ' ');
        let is_code = entry.fields > 1 && label.contains(|c: char| c.is_ascii_digit()) && !label.contains(' ');
        let remark = entry.fields == 1 && label.contains(' ') && !is_name;
        let short = entry.fields < width && (apart || starts_with_value && !is_code || remark || closing || other_type);
        let lone = width > 1 && entry.filled == 1 && (apart || starts_with_value && (closing || label.contains(' ')));
        totals || worded && (short || lone)
    };
    tail.iter().enumerate().rev().take_while(is_trailer).count()
}

/// Whether a number in `totals` is the sum of its column. Total may also be a customer's name.
fn adds_up(outline: &Outline, rows: &[Entry], totals: &Entry) -> bool {
    let amounts = |entry: &Entry, convention| -> Vec<f64> {
        let amount = |cell: &String| Number::scan(cell, convention).map_or(0.0, |number| number.approximate());
        outline.cells(entry).iter().map(amount).collect()
    };
    Convention::BOTH.into_iter().any(|convention| {
        let stated = amounts(totals, convention);
        let mut sums = vec![0.0; stated.len()];
        for row in rows {
            sums.iter_mut().zip(amounts(row, convention)).for_each(|(sum, amount)| *sum += amount);
        }
        stated.iter().zip(sums).any(|(stated, sum)| (stated - sum).abs() < stated.abs() * 1e-3)
    })
}

/// The column in which every row with extra fields has just as many delimiters followed by a space.
fn joined_column(outline: &Outline, body: &[Entry], width: u32) -> Option<usize> {
    let column = |entry: &Entry| {
        let (values, extra) = (outline.values(entry), (entry.fields - width) as usize);
        let column = values[1..].iter().position(|value| value.starts_with(' '))?;
        let spaced = |value: &String| value.starts_with(' ') && !value.trim().is_empty();
        (entry.spaced as usize == extra && values.get(column + 1..=column + extra)?.iter().all(spaced))
            .then_some(column)
    };
    let mut columns = body.iter().filter(|entry| entry.fields > width).map(column);
    let first = columns.next()??;
    let otherwise_tight = body.iter().all(|entry| entry.fields > width || entry.spaced == 0);
    (otherwise_tight && columns.all(|column| column == Some(first))).then_some(first)
}
