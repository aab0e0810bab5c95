//! Choosing the type that all of a column's cells fit without loss.

use penstock_sdk::columns::text::parse;
use penstock_sdk::prelude::*;

use crate::address::column_name;
use crate::book::Cell;
use crate::counted;
use crate::serial::Epoch;
use crate::source::spell::{SIXTEEN_DIGITS, plain, shown};

/// Numbers with more places are the results of division, or measurements.
const MOST_PLACES: usize = 6;

/// A row and a column.
type Place = (u32, u32);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Number,
    Date,
    Timestamp,
    Time,
    Text,
}

#[derive(Default)]
pub struct Evidence {
    /// The kinds of value seen, each with its first cell.
    kinds: Vec<(Kind, Place)>,
    /// Some cell is not text.
    has_values: bool,
    whole_digits: usize,
    places: usize,
    sum: f64,
    unreadable: usize,
    first_unreadable: Option<(Place, String)>,
    scratch: String,
}

impl Evidence {
    pub fn add(&mut self, cell: Cell<&str>, place: Place, epoch: Epoch) {
        let kind = match cell {
            Cell::Error(_) | Cell::Uncalculated => {
                self.unreadable += 1;
                self.first_unreadable.get_or_insert_with(|| (place, shown(cell, epoch)));
                return;
            }
            Cell::Bool(_) => Kind::Bool,
            Cell::Number(number) => self.add_number(number),
            Cell::Text(_) if self.has(Kind::Text) => Kind::Text,
            Cell::Text(text) => self.add_text(text.trim()),
            Cell::Moment(_) | Cell::Duration(_) | Cell::Iso(_) => moment_kind(&shown(cell, epoch)),
        };
        self.has_values |= !matches!(cell, Cell::Text(_));
        if !self.has(kind) {
            self.kinds.push((kind, place));
        }
    }

    fn has(&self, kind: Kind) -> bool {
        self.kinds.iter().any(|(other, _)| *other == kind)
    }

    fn add_number(&mut self, number: f64) -> Kind {
        self.scratch.clear();
        plain(number.abs(), &mut self.scratch);
        let (whole, fraction) = self.scratch.split_once('.').unwrap_or((&self.scratch, ""));
        (self.whole_digits, self.places) = (self.whole_digits.max(whole.len()), self.places.max(fraction.len()));
        self.sum += number;
        Kind::Number
    }

    /// Text is a number only if it is that number's own spelling, but for zeros after its fraction. Before three
    /// digits, a point may mark thousands.
    fn add_text(&mut self, text: &str) -> Kind {
        let Some(number) = text.parse::<f64>().ok().filter(|number| number.abs() < SIXTEEN_DIGITS) else {
            return moment_kind(text);
        };
        self.scratch.clear();
        plain(number, &mut self.scratch);
        let bare = match text.split_once('.') {
            Some((_, fraction)) if fraction.len() == 3 => return Kind::Text,
            Some(_) => text.trim_end_matches('0').trim_end_matches('.'),
            None => text,
        };
        if bare == self.scratch { self.add_number(number) } else { Kind::Text }
    }

    pub fn is_sum(&self, cell: Cell<&str>) -> bool {
        match cell {
            Cell::Number(total) => self.has(Kind::Number) && (total - self.sum).abs() <= self.sum.abs() * 1e-9,
            _ => cell == Cell::Uncalculated,
        }
    }

    pub fn choose(&self, name: &str, notes: &mut Vec<String>) -> DataType {
        let cell = |(row, column): Place| format!("{}{}", column_name(column), row + 1);
        if let Some((place, shown)) = &self.first_unreadable {
            notes.push(format!(
                "`{name}` has {} with an error or a formula's missing result, first `{shown:.40}` in {}. Set \
                 `null_values` or `on_error`.",
                counted(self.unreadable, "cell"),
                cell(*place)
            ));
        }
        let data_type = match self.kinds[..] {
            [] | [(Kind::Text, _)] => return DataType::STRING,
            [(Kind::Bool, _)] => DataType::Bool,
            [(Kind::Number, _)] => self.number_type(),
            [(Kind::Date, _)] => DataType::Date,
            [(Kind::Time, _)] => DataType::Time,
            _ if self.kinds.iter().all(|(kind, _)| matches!(kind, Kind::Date | Kind::Timestamp)) => DataType::Timestamp,
            _ if !self.has_values => return DataType::STRING,
            _ => {
                let kinds = self.kinds.iter().map(|(kind, place)| format!("{} in {}", kind.noun(), cell(*place)));
                notes.push(format!("`{name}` is a string, as it has {}.", kinds.collect::<Vec<_>>().join(" and ")));
                return DataType::STRING;
            }
        };
        if !self.has_values {
            notes.push(format!("Every cell of `{name}` is text, though each would fit {data_type}."));
            return DataType::STRING;
        }
        data_type
    }

    fn number_type(&self) -> DataType {
        match (self.whole_digits, self.places) {
            (16.., _) => DataType::Float64,
            (_, 0) => DataType::Int64,
            (whole, places @ ..=MOST_PLACES) => {
                DataType::decimal(if whole + places <= 16 { 18 } else { 38 }, places as u8)
            }
            _ => DataType::Float64,
        }
    }
}

fn moment_kind(text: &str) -> Kind {
    let kinds = [(DataType::Date, Kind::Date), (DataType::Timestamp, Kind::Timestamp), (DataType::Time, Kind::Time)];
    kinds.into_iter().find(|(data_type, _)| parse(*data_type, text).is_ok()).map_or(Kind::Text, |(_, kind)| kind)
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Bool => "TRUE or FALSE",
            Self::Number => "a number",
            Self::Date => "a date",
            Self::Timestamp => "a date with a time",
            Self::Time => "a time",
            Self::Text => "text",
        }
    }
}
