//! What one field looks like, which is all that finding a header or a trailer needs.

use penstock_sdk::columns::text::parse;
use penstock_sdk::prelude::*;

use super::numbers::{Convention, Number};
use crate::read::markers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Empty,
    Number,
    Moment,
    Flag,
    /// A UUID, an e-mail address or a URL.
    Address,
    Text,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        let cell = cell.trim();
        let unit = |c: char| "$€£¥₹%".contains(c) || c.is_whitespace();
        let is_number = |convention| Number::scan(cell.trim_matches(unit), convention).is_some();
        let has_digit = cell.contains(|c: char| c.is_ascii_digit());
        if cell.is_empty() || markers::is_marker(cell) {
            Self::Empty
        } else if Convention::BOTH.into_iter().any(is_number) {
            Self::Number
        } else if has_digit && is_moment(cell) {
            Self::Moment
        } else if is_flag(cell) {
            Self::Flag
        } else if is_uuid(cell)
            || !cell.contains(' ') && (cell.contains("://") || cell.contains('@') && cell.contains('.'))
        {
            Self::Address
        } else {
            Self::Text
        }
    }

    /// The kind of nearly all of the cells that are not empty, or else [`Kind::Text`].
    pub fn of_column<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let kinds: Vec<_> = cells.map(Self::of).filter(|kind| *kind != Self::Empty).collect();
        let prevails = |kind: &Self| kinds.iter().filter(|other| *other == kind).count() * 3 >= kinds.len() * 2;
        [Self::Empty, Self::Number, Self::Moment, Self::Flag, Self::Address]
            .into_iter()
            .find(prevails)
            .unwrap_or(Self::Text)
    }

    pub fn is_value(self) -> bool {
        !matches!(self, Self::Empty | Self::Text)
    }
}

pub fn is_flag(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false")
}

/// Without dashes it is more likely a hash.
pub fn is_uuid(cell: &str) -> bool {
    matches!(cell.len(), 36 | 38) && parse(DataType::Uuid, cell).is_ok()
}

fn is_moment(cell: &str) -> bool {
    let digits_and_marks = |part: &str| part.chars().all(|c| c.is_ascii_digit() || "/-.:+ TZ".contains(c));
    let bare = cell.strip_suffix(['M', 'm']).and_then(|rest| rest.strip_suffix(['A', 'P', 'a', 'p'])).unwrap_or(cell);
    let with_century = || cell.rsplit_once('-').map(|(start, year)| format!("{start}-20{year}"));
    cell.len() <= 40
        && (cell.starts_with(|c: char| c.is_ascii_digit())
            && cell.contains(['/', '-', '.', ':'])
            && digits_and_marks(bare)
            || parse(DataType::Timestamp, cell).is_ok()
            || with_century().is_some_and(|date| parse(DataType::Date, &date).is_ok()))
}
