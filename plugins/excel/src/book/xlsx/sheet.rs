//! Streaming the rows of a worksheet.

use std::sync::Arc;

use penstock_sdk::prelude::*;

use super::part::Part;
use super::strings::{self, SharedStrings};
use super::styles::Shown;
use crate::address::{self, Area, COLUMNS, ROWS, column_name};
use crate::book::{Cell, RowReader, SheetRow, too_large};

/// Cells can share one long text, so a row may be far larger than its XML.
const MOST_ROW_BYTES: usize = 64 << 20;

/// What the sheets of a workbook have in common.
pub struct Shared {
    pub strings: SharedStrings,
    pub styles: Vec<Shown>,
    /// The workbook asks to be calculated when it is opened.
    pub is_stale: bool,
}

pub struct SheetRows {
    part: Part,
    /// That of `sheetData`.
    depth: usize,
    shared: Arc<Shared>,
    area: Area,
    /// Rows and cells need not say where they are.
    next_row: u32,
    value: String,
    doubtful_formula: Option<(u32, u32)>,
    is_done: bool,
}

/// A cell's `t`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Shared,
    Inline,
    Computed,
    Bool,
    Error,
    Iso,
}

impl SheetRows {
    pub fn new(mut part: Part, shared: Arc<Shared>, area: Area) -> Result<Self> {
        while part.name() != "sheetData" {
            if !part.next_within(0)? {
                return Err(part.damaged("there is no list of cells"));
            }
        }
        let (depth, value) = (part.depth(), String::new());
        Ok(Self { part, depth, shared, area, next_row: 0, value, doubtful_formula: None, is_done: false })
    }

    fn row_index(&self) -> Result<u32> {
        let index = match self.part.get("r")? {
            Some(number) => number.parse::<u32>().ok().and_then(|number| number.checked_sub(1)),
            None => Some(self.next_row),
        };
        index.filter(|index| (self.next_row..ROWS).contains(index)).ok_or_else(|| {
            self.part.damaged(format!("the row after row {} is out of order, or past row {ROWS}", self.next_row))
        })
    }

    fn read_cells(&mut self, row: &mut SheetRow) -> Result<()> {
        let (depth, mut next_column) = (self.part.depth(), 0);
        while self.part.next_within(depth)? {
            if self.part.name() != "c" {
                continue;
            }
            let (mut column, mut style, mut kind) = (Some(next_column), Some(0), Some(Kind::Number));
            for attribute in self.part.attributes() {
                let attribute = attribute?;
                match attribute.key.0 {
                    "r" => column = address::corner(&attribute.value).and_then(|(column, _)| column),
                    "s" => style = attribute.value.parse().ok(),
                    "t" => kind = Kind::parse(&attribute.value),
                    _ => {}
                }
            }
            let (Some(column), Some(kind)) = (column.filter(|column| (next_column..COLUMNS).contains(column)), kind)
            else {
                let cause = format!("a cell of row {} is out of place, or of an unknown type", row.index + 1);
                return Err(self.part.damaged(cause));
            };
            next_column = column + 1;
            if self.area.columns.contains(&column) {
                let shown = style.and_then(|style: usize| self.shared.styles.get(style).copied());
                self.read_cell(row, column, kind, shown.unwrap_or(Shown::Number))?;
            }
            if row.text_bytes() > MOST_ROW_BYTES {
                return Err(too_large(format!("row {} has over {MOST_ROW_BYTES} bytes of text", row.index + 1)));
            }
        }
        Ok(())
    }

    fn read_cell(&mut self, row: &mut SheetRow, column: u32, kind: Kind, shown: Shown) -> Result<()> {
        let (depth, mut has_value, mut is_formula) = (self.part.depth(), false, false);
        self.value.clear();
        while self.part.next_within(depth)? {
            match self.part.name() {
                "f" => is_formula = true,
                name @ ("v" | "is") => {
                    has_value = true;
                    self.value.clear();
                    if name == "is" {
                        strings::read_runs(&mut self.part, &mut self.value)?;
                    } else {
                        self.part.read_text(&mut self.value)?;
                    }
                }
                _ => {}
            }
        }
        if kind == Kind::Computed {
            strings::unescape(&mut self.value);
        }
        let value = self.value.trim_ascii();
        let cell = match kind {
            Kind::Inline | Kind::Computed if has_value => Some(Cell::Text(self.value.as_str())),
            _ if value.is_empty() && is_formula => Some(Cell::Uncalculated),
            _ if value.is_empty() => return Ok(()),
            Kind::Shared => value.parse().ok().and_then(|index| self.shared.strings.get(index)).map(Cell::Text),
            Kind::Bool if matches!(value, "1" | "true") => Some(Cell::Bool(true)),
            Kind::Bool => matches!(value, "0" | "false").then_some(Cell::Bool(false)),
            Kind::Error => Some(Cell::Error(value)),
            Kind::Iso => Some(Cell::Iso(value)),
            // What is no number is then an error of its row, or text in a text column.
            _ => Some(match (value.parse().ok().filter(|number: &f64| number.is_finite()), shown) {
                (Some(number), Shown::Number) => Cell::Number(number),
                (Some(serial), Shown::Moment) => Cell::Moment(serial),
                (Some(days), Shown::Duration) => Cell::Duration(days),
                (None, _) => Cell::Text(value),
            }),
        };
        if is_formula && self.shared.is_stale && value == "0" {
            self.doubtful_formula.get_or_insert((row.index, column));
        }
        let place = || format!("cell {}{} has a value that is not of its type", column_name(column), row.index + 1);
        let cell = cell.ok_or_else(|| self.part.damaged(place()))?;
        row.push(column, cell);
        Ok(())
    }
}

impl RowReader for SheetRows {
    fn next(&mut self, row: &mut SheetRow) -> Result<bool> {
        while !self.is_done && self.part.next_within(self.depth)? {
            if self.part.name() != "row" {
                continue;
            }
            let index = self.row_index()?;
            self.next_row = index + 1;
            if index > *self.area.rows.end() {
                break;
            }
            if index >= *self.area.rows.start() {
                row.restart(index);
                return self.read_cells(row).map(|()| true);
            }
        }
        self.is_done = true;
        self.part.finish().map(|()| false)
    }

    fn doubtful_formula(&self) -> Option<(u32, u32)> {
        self.doubtful_formula
    }
}

impl Kind {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "n" | "" => Self::Number,
            "s" => Self::Shared,
            "inlineStr" => Self::Inline,
            "str" => Self::Computed,
            "b" => Self::Bool,
            "e" => Self::Error,
            "d" => Self::Iso,
            _ => return None,
        })
    }
}
