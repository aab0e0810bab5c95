//! `penstock guess`: the properties that read a workbook's first sheet of data, with a note on what they leave open.

mod layout;
mod types;

use std::collections::{BTreeMap, HashSet};

use penstock_sdk::Guess;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Value as Json, json};

use self::layout::Layout;
use self::types::Evidence;
use crate::address::{Area, column_name};
use crate::book::{self, Book, RowReader, SheetRow};
use crate::serial::Epoch;
use crate::source::header::folded;
use crate::source::spell::shown;
use crate::source::table::{MOST_TITLE_ROWS, looks_like_totals};
use crate::{counted, listed};

/// A sheet that is full to its last row may have 19 columns.
const MOST_CELLS: usize = 20_000_000;

pub fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
    let mut book = match book::open(host, path) {
        Err(error) if error.code() == book::NOT_A_WORKBOOK => return Ok(None),
        opened => opened?,
    };
    let (sheet, mut reader, mut top) = first_filled_sheet(&mut *book, given)?;
    let contents = book.contents();
    let mut properties = json!({"path": path, "sheet": contents.sheets[sheet].name});
    let mut notes = Vec::new();
    if contents.sheets.len() > 1 && !given.contains_key("sheet") {
        notes.push(format!("The sheets are {}.", listed(contents.sheets.iter().map(|sheet| sheet.name.as_str()))));
    }
    if !contents.names.is_empty() {
        notes.push(format!("`range` can be one of {}.", listed(contents.names.iter().map(|name| name.name.as_str()))));
    }
    let mut layout = Layout::find(&top);
    if given.contains_key("range") || given.contains_key("skip_rows") {
        layout = Layout { titles: 0, has_header: layout.has_header && layout.titles == 0 };
    }
    layout.has_header = given.get("header").map_or(layout.has_header, |header| header.eq_ignore_ascii_case("true"));
    if let Some((_, title)) = top[0].filled().next().filter(|_| layout.titles > 0) {
        let (titles, title) = (counted(layout.titles, "row"), shown(title, contents.epoch));
        notes.push(format!("Skipped: {titles} of text above the table, starting with `{title:.60}`."));
    }
    let first_row = top[layout.titles].index;
    let mut data = top.split_off(layout.titles + usize::from(layout.has_header)).into_iter();
    let header = top.pop().filter(|_| layout.has_header);
    let mut survey = Survey { epoch: contents.epoch, columns: BTreeMap::new(), notes, has_totals: false };
    survey.read(|row| match data.next() {
        Some(next) => {
            *row = next;
            Ok(true)
        }
        None => next_filled(&mut *reader, row),
    })?;
    let names = survey.place_columns(header.as_ref(), first_row, layout.titles > 0, &mut properties);
    if properties.get("range").is_some() && !given.contains_key("columns") {
        // The range that goes by position starts below the header and what is skipped.
        let clashes = |key: &&str| {
            given.contains_key(*key) && (header.is_some() || *key == "skip_rows" && !given.contains_key("range"))
        };
        if let Some(key) = ["range", "skip_rows", "header"].into_iter().find(clashes) {
            return Err(Error::new(
                "guess.given",
                format!("the columns go by position, which does not suit the given `{key}`"),
            )
            .help("give just a `range` of the rows of data, and `header=false`"));
        }
    }
    if survey.has_totals {
        properties["trailer_rows"] = 1.into();
        survey.notes.push("The last row looks like totals, and `trailer_rows` skips it.".into());
    }
    let describe = |(column, name): (u32, String)| {
        let data_type = survey.columns.entry(column).or_default().choose(&name, &mut survey.notes);
        (name, Json::from(data_type.to_string()))
    };
    properties["columns"] = names.into_iter().map(describe).collect();
    Ok(Some(survey.notes.into_iter().fold(Guess::new(&properties, 100), Guess::note)))
}

/// The given sheet or else the first visible one that is not empty, its reader, and the rows that have been read from it.
fn first_filled_sheet(book: &mut dyn Book, given: &Map<String>) -> Result<(usize, Box<dyn RowReader>, Vec<SheetRow>)> {
    let ([sheet, range], contents) =
        (["sheet", "range"].map(|key| given.get(key).map(String::as_str)), book.contents());
    let areas: Vec<(usize, Area)> = match sheet.or(range) {
        Some(_) => vec![contents.select(sheet, range)?],
        None => (0..contents.sheets.len())
            .filter(|sheet| !contents.sheets[*sheet].is_hidden)
            .map(|sheet| (sheet, Area::SHEET))
            .collect(),
    };
    let skipped = given.get("skip_rows").and_then(|rows| rows.parse().ok()).unwrap_or(0);
    for (sheet, Area { rows, columns }) in areas {
        let area = Area { rows: rows.start().saturating_add(skipped)..=*rows.end(), columns };
        let (mut reader, mut row, mut top) = (book.rows(sheet, area)?, SheetRow::default(), Vec::new());
        while top.len() < MOST_TITLE_ROWS && next_filled(&mut *reader, &mut row)? {
            top.push(row.clone());
        }
        if !top.is_empty() {
            return Ok((sheet, reader, top));
        }
    }
    let place =
        if sheet.or(range).is_some() { "the given cells have no" } else { "no visible sheet of the workbook has a" };
    Err(Error::new("file.empty", format!("{place} value")))
}

fn next_filled(reader: &mut dyn RowReader, row: &mut SheetRow) -> Result<bool> {
    while reader.next(row)? {
        if row.filled().next().is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the rows of data hold.
struct Survey {
    epoch: Epoch,
    columns: BTreeMap<u32, Evidence>,
    notes: Vec<String>,
    has_totals: bool,
}

impl Survey {
    fn read(&mut self, mut next: impl FnMut(&mut SheetRow) -> Result<bool>) -> Result<()> {
        // Each row is counted once the next one shows that it is not the last.
        let (mut row, mut held, mut cells) = (SheetRow::default(), SheetRow::default(), 0);
        while next(&mut row)? {
            cells += self.count(&held);
            if cells > MOST_CELLS {
                self.notes.push(format!("The types fit the first {} rows; no more were read.", held.index + 1));
                return Ok(());
            }
            std::mem::swap(&mut row, &mut held);
        }
        self.has_totals = cells > 0 && looks_like_totals(&held) && self.sums_up(&held);
        if !self.has_totals {
            self.count(&held);
        }
        Ok(())
    }

    fn count(&mut self, row: &SheetRow) -> usize {
        let add = |(column, cell)| self.columns.entry(column).or_default().add(cell, (row.index, column), self.epoch);
        row.filled().map(add).count()
    }

    /// A firm may be called Total, so its row must also hold a column's sum.
    fn sums_up(&self, row: &SheetRow) -> bool {
        row.filled().any(|(column, cell)| self.columns.get(&column).is_some_and(|column| column.is_sum(cell)))
    }

    /// Sets the properties that say where the table is, and names its columns.
    fn place_columns(
        &mut self,
        header: Option<&SheetRow>,
        first_row: u32,
        has_titles: bool,
        properties: &mut Json,
    ) -> Vec<(u32, String)> {
        let name = |(column, cell)| (column, shown(cell, self.epoch).split_whitespace().collect::<Vec<_>>().join(" "));
        let names: BTreeMap<u32, String> = header.iter().flat_map(|header| header.filled()).map(name).collect();
        let are_distinct = names.values().map(|name| folded(name)).collect::<HashSet<_>>().len() == names.len();
        if header.is_some() && are_distinct && self.columns.keys().all(|column| names.contains_key(column)) {
            if has_titles {
                properties["skip_rows"] = first_row.into();
            }
            return names.into_iter().collect();
        }
        let used = || names.keys().chain(self.columns.keys()).copied();
        let (left, right) = (used().min().unwrap_or(0), used().max().unwrap_or(0));
        let top = first_row + 1 + u32::from(header.is_some());
        properties["range"] = format!("{}{top}:{}", column_name(left), column_name(right)).into();
        properties["header"] = false.into();
        self.notes.push(match header {
            Some(_) => format!("Row {} has empty or repeated names, so columns go by position.", first_row + 1),
            None => "No row looks like a header, so columns go by position.".into(),
        });
        let mut taken = HashSet::new();
        let unique = |column: u32| {
            let mut name = names.get(&column).cloned().unwrap_or_else(|| format!("column_{}", column - left + 1));
            while !taken.insert(folded(&name)) {
                name = format!("{name}_{}", column - left + 1);
            }
            (column, name)
        };
        (left..=right).map(unique).collect()
    }
}
