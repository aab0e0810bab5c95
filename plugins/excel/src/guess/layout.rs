//! Where the table starts among a sheet's first rows.

use crate::book::{Cell, SheetRow};

pub struct Layout {
    /// How many of the rows are above the table.
    pub titles: usize,
    pub has_header: bool,
}

impl Layout {
    /// There is at least one row, and none is blank. Titles are narrower than the table.
    pub fn find(rows: &[SheetRow]) -> Self {
        let widths: Vec<_> = rows.iter().map(|row| row.filled().count()).collect();
        let widest = widths.iter().copied().max().unwrap_or(0);
        let first_widest = widths.iter().position(|width| *width == widest).unwrap_or(0);
        let is_wide = |index: &usize| widths[*index] * 2 > widest;
        let mut headers = (0..=first_widest).filter(is_wide).filter(|index| holds_names(&rows[*index]));
        // A stray cell does not make the table wider. A title stands apart, or starts with a label.
        let is_usual = |index: usize| {
            let is_label =
                matches!(rows[index].filled().next(), Some((_, Cell::Text(text))) if text.trim_end().ends_with(':'));
            let is_close = rows.get(index + 1).is_some_and(|next| next.index == rows[index].index + 1);
            is_close && !is_label && widths.iter().filter(|other| **other > widths[index]).count() * 4 < widths.len()
        };
        // A header may lack a name or two, and a title seldom has more than a label and its value.
        let nearly_full = headers.clone().find(|index| widths[*index] * 4 >= widest * 3 || is_usual(*index));
        match nearly_full.or_else(|| headers.next()) {
            Some(titles) => Self { titles, has_header: true },
            None => Self { titles: (0..=first_widest).find(is_wide).unwrap_or(0), has_header: false },
        }
    }
}

/// Words, which a run of ascending years or dates may follow.
fn holds_names(row: &SheetRow) -> bool {
    let (mut words, mut periods) = (0, Vec::new());
    for (_, cell) in row.filled() {
        match cell {
            Cell::Text(_) => words += 1,
            Cell::Number(year) if year.fract() == 0.0 && (1900.0..2100.0).contains(&year) => periods.push(year),
            Cell::Moment(serial) if serial.fract() == 0.0 => periods.push(serial),
            _ => return false,
        }
    }
    let is_run = match periods[..] {
        [first, second] => second - first == 1.0 && second < 2100.0,
        _ => periods.len() > 2 && periods.is_sorted_by(|a, b| a < b),
    };
    words > 0 && (periods.is_empty() || is_run)
}
