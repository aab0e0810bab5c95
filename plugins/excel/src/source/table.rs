//! The rows of data in one workbook: those between the header and the trailer that are not blank.

use std::collections::VecDeque;

use penstock_sdk::prelude::*;

use super::header::Candidate;
use super::properties::{Declared, Properties};
use crate::address::{Area, cell_name};
use crate::book::{self, Cell, RowReader, SheetRow};
use crate::serial::Epoch;
use crate::{counted, invalid};

/// How many rows that are not blank are searched for the header.
pub const MOST_TITLE_ROWS: usize = 100;

pub struct Table {
    pub path: String,
    pub sheet: String,
    pub epoch: Epoch,
    /// The sheet's column for each declared one.
    pub columns: Vec<u32>,
    /// Blank rows since this was last taken. Those after the last row of data do not count.
    pub blank_rows: usize,
    pub warnings: Vec<String>,
    reader: Box<dyn RowReader>,
    next_index: u32,
    trailer_rows: Option<usize>,
    /// Rows that may turn out to be the trailer.
    held: VecDeque<SheetRow>,
    /// The latest row, if it looks like totals.
    totals: Option<u32>,
}

impl Table {
    pub fn open(host: &Host, path: &str, properties: &Properties, declared: &[Declared]) -> Result<Self> {
        let mut book = book::open(host, path)?;
        let (sheet, area) = book.contents().select(properties.sheet.as_deref(), properties.range.as_deref())?;
        let top = area.rows.start().saturating_add(properties.skip_rows.unwrap_or(0));
        let mut table = Self {
            path: path.into(),
            sheet: book.contents().sheets[sheet].name.clone(),
            epoch: book.contents().epoch,
            columns: area.columns.clone().take(declared.len()).collect(),
            blank_rows: 0,
            warnings: Vec::new(),
            reader: book.rows(sheet, Area { rows: top..=*area.rows.end(), columns: area.columns })?,
            next_index: top,
            trailer_rows: properties.trailer_rows.map(|rows| rows as usize),
            held: VecDeque::new(),
            totals: None,
        };
        if properties.header != Some(false) {
            table.find_header(declared, if properties.skip_rows.is_some() { 1 } else { MOST_TITLE_ROWS })?;
        } else if table.columns.len() < declared.len() {
            let width = counted(table.columns.len(), "column");
            return Err(invalid(["range"], format!("the range has {width}, and {} are declared", declared.len())));
        }
        Ok(table)
    }

    fn find_header(&mut self, declared: &[Declared], most_rows: usize) -> Result<()> {
        let (mut row, mut best, mut titles) = (SheetRow::default(), None::<Candidate>, 0);
        while titles < most_rows && self.next_filled(&mut row)? {
            let candidate = Candidate::new(&row, declared, self.epoch);
            let found = candidate.names_found();
            if best.as_ref().is_none_or(|best| found > best.names_found()) {
                best = Some(candidate);
            }
            if found == declared.len() {
                break;
            }
            titles += 1;
        }
        let empty =
            || Error::new("file.empty", format!("the sheet `{}` is empty where its header should be", self.sheet));
        self.columns = best.ok_or_else(empty)?.columns(declared, &self.sheet)?;
        self.blank_rows = 0;
        if titles > 0 {
            let (skipped, header) = (counted(titles, "row"), row.index + 1);
            self.warn(format!(
                "skipped {skipped} of text above the header in row {header}; `skip_rows` says so outright"
            ));
        }
        Ok(())
    }

    pub fn next(&mut self, row: &mut SheetRow) -> Result<bool> {
        while self.next_filled(row)? {
            let Some(trailer_rows) = self.trailer_rows else {
                self.totals = looks_like_totals(row).then_some(row.index);
                return Ok(true);
            };
            self.held.push_back(std::mem::take(row));
            if self.held.len() > trailer_rows {
                *row = self.held.pop_front().unwrap_or_default();
                return Ok(true);
            }
        }
        if let Some(index) = self.totals {
            self.warn(format!("row {} looks like totals and was read as data; `trailer_rows: 1` skips it", index + 1));
        }
        if let Some((row, column)) = self.reader.doubtful_formula() {
            let cell = cell_name(&self.sheet, row, column);
            self.warn(format!(
                "the formula in {cell} reads as 0, but the workbook may never have been calculated; open it in a \
                 spreadsheet program and save it"
            ));
        }
        Ok(false)
    }

    fn next_filled(&mut self, row: &mut SheetRow) -> Result<bool> {
        while self.reader.next(row)? {
            if row.filled().next().is_some() {
                self.blank_rows += (row.index - self.next_index) as usize;
                self.next_index = row.index + 1;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn warn(&mut self, warning: String) {
        self.warnings.push(format!("{}, sheet `{}`: {warning}", self.path, self.sheet));
    }
}

pub fn looks_like_totals(row: &SheetRow) -> bool {
    let Some((_, Cell::Text(label))) = row.filled().next() else { return false };
    let label = label.trim().trim_end_matches(':');
    ["total", "totals", "grand total", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word))
}
