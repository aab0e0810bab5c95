//! Cells and ranges in A1 notation. Rows and columns count from 0.

use std::ops::RangeInclusive;

pub const ROWS: u32 = 1 << 20;
pub const COLUMNS: u32 = 1 << 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
}

impl Area {
    pub const SHEET: Self = Self { rows: 0..=ROWS - 1, columns: 0..=COLUMNS - 1 };

    /// Reads `B3`, `B3:F20`, `B:F`, `3:20`, and `B3:F` for all rows from the third.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replace(['$', ' '], "");
        let Some((first, last)) = text.split_once(':') else {
            let (Some(column), Some(row)) = corner(&text)? else { return None };
            return Some(Self { rows: row..=row, columns: column..=column });
        };
        let ((left, top), (right, bottom)) = (corner(first)?, corner(last)?);
        let span = |from: Option<u32>, to: Option<u32>, count: u32| {
            let (from, to) = (from.unwrap_or(0), to.unwrap_or(count - 1));
            from.min(to)..=from.max(to)
        };
        Some(Self { rows: span(top, bottom, ROWS), columns: span(left, right, COLUMNS) })
    }
}

/// A column and a row, of which one may be left out.
pub fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let (letters, digits) = text.as_bytes().split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    if text.is_empty() || letters.len() > 3 || digits.len() > 7 || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let column = letters.iter().fold(0, |sum, letter| sum * 26 + u32::from(letter & 0x1f));
    let row = digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'));
    let exists = column <= COLUMNS && row <= ROWS && (row > 0 || digits.is_empty());
    exists.then(|| (column.checked_sub(1), row.checked_sub(1)))
}

/// Parts `'Q1 sales'!A1:B4` into the sheet's name and the rest.
pub fn split_sheet(reference: &str) -> (Option<String>, &str) {
    let Some((sheet, rest)) = reference.rsplit_once('!') else { return (None, reference) };
    let quoted = sheet.strip_prefix('\'').and_then(|sheet| sheet.strip_suffix('\''));
    (Some(quoted.map_or_else(|| sheet.into(), |sheet| sheet.replace("''", "'"))), rest)
}

pub fn column_name(column: u32) -> String {
    let mut name = if column < 26 { String::new() } else { column_name(column / 26 - 1) };
    name.push(char::from(b'A' + (column % 26) as u8));
    name
}

/// As in `Sales!C7`.
pub fn cell_name(sheet: &str, row: u32, column: u32) -> String {
    let cell = format!("{}{}", column_name(column), row + 1);
    if sheet.chars().all(char::is_alphanumeric) {
        format!("{sheet}!{cell}")
    } else {
        format!("'{}'!{cell}", sheet.replace('\'', "''"))
    }
}
