//! Workbooks of Excel 95 to 2003, which calamine reads whole.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, SheetType, SheetVisible, XlsError, XlsOptions};
use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

use super::{Book, Cell, Contents, Name, RowReader, Sheet, SheetRow, damaged, too_large};
use crate::address::Area;
use crate::serial::Epoch;

const MOST_BYTES: u64 = 512 << 20;
/// Two sheets that are full to their last cell.
const MOST_CELLS: usize = 2 * 65_536 * 256;
/// The type of the record that comes second or third in an encrypted workbook.
const FILE_PASS: u16 = 0x2f;

pub struct Xls {
    book: calamine::Xls<Cursor<Bytes>>,
    contents: Contents,
}

impl Xls {
    pub fn open(file: &InputFile) -> Result<Self> {
        let size = file.size().unwrap_or(0);
        if size > MOST_BYTES {
            return Err(too_large(format!("an xls workbook is read up to {} MiB", MOST_BYTES >> 20)));
        }
        let bytes = file.read_at(0, size as usize)?;
        check_unlocked(&bytes)?;
        let mut options = XlsOptions::default();
        options.max_cells = MOST_CELLS;
        let book = calamine::Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
            XlsError::CellLimitExceeded { .. } => too_large(format!("the sheets span over {MOST_CELLS} cells")),
            error => damaged(error),
        })?;
        let sheets = (book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet))
            .map(|sheet| Sheet { name: sheet.name.clone(), is_hidden: sheet.visible != SheetVisible::Visible });
        // Built-in names, such as that of the print area, are one control character.
        let names = (book.defined_names().iter().filter(|(name, _)| !name.starts_with(char::is_control)))
            .map(|(name, reference)| Name { name: name.clone(), reference: reference.clone() });
        let epoch = if book.has_1904_epoch() { Epoch::From1904 } else { Epoch::From1900 };
        let contents = Contents { sheets: sheets.collect(), names: names.collect(), epoch };
        Ok(Self { book, contents })
    }
}

/// Calamine takes the oldest kind of password for none, and an encrypted xlsx for a damaged xls.
fn check_unlocked(bytes: &[u8]) -> Result<()> {
    let locked = || Error::new("excel.password", "the workbook has a password").help("save a copy without one");
    let mut compound = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    if compound.exists("EncryptedPackage") {
        return Err(locked());
    }
    let Some(name) = ["Workbook", "Book"].into_iter().find(|name| compound.is_stream(name)) else {
        return Err(Error::new(super::NOT_A_WORKBOOK, "the file is an Office document, but no workbook"));
    };
    let mut start = Vec::new();
    compound.open_stream(name).and_then(|stream| stream.take(64).read_to_end(&mut start)).map_err(damaged)?;
    let mut records = &start[..];
    while let [a, b, c, d, rest @ ..] = records {
        if u16::from_le_bytes([*a, *b]) == FILE_PASS {
            return Err(locked());
        }
        records = rest.get(u16::from_le_bytes([*c, *d]).into()..).unwrap_or_default();
    }
    Ok(())
}

impl Book for Xls {
    fn contents(&self) -> &Contents {
        &self.contents
    }

    fn rows(&mut self, sheet: usize, area: Area) -> Result<Box<dyn RowReader>> {
        let cells = self.book.worksheet_range(&self.contents.sheets[sheet].name).map_err(damaged)?;
        let next = cells.start().map_or(0, |(top, _)| top).max(*area.rows.start());
        Ok(Box::new(XlsRows { cells, area, next }))
    }
}

struct XlsRows {
    cells: calamine::Range<Data>,
    area: Area,
    next: u32,
}

impl RowReader for XlsRows {
    fn next(&mut self, row: &mut SheetRow) -> Result<bool> {
        let Some((bottom, right)) = self.cells.end() else { return Ok(false) };
        if self.next > bottom.min(*self.area.rows.end()) {
            return Ok(false);
        }
        row.restart(self.next);
        for column in *self.area.columns.start()..=right.min(*self.area.columns.end()) {
            match self.cells.get_value((self.next, column)) {
                None | Some(Data::Empty) => {}
                Some(Data::String(text) | Data::DurationIso(text)) => row.push(column, Cell::Text(text)),
                Some(Data::DateTimeIso(text)) => row.push(column, Cell::Iso(text)),
                Some(Data::Bool(value)) => row.push(column, Cell::Bool(*value)),
                Some(Data::Int(number)) => row.push(column, Cell::Number(*number as f64)),
                Some(Data::Float(number)) => row.push(column, Cell::Number(*number)),
                Some(Data::DateTime(at)) if at.is_duration() => row.push(column, Cell::Duration(at.as_f64())),
                Some(Data::DateTime(at)) => row.push(column, Cell::Moment(at.as_f64())),
                Some(Data::Error(error)) => row.push(column, Cell::Error(&error.to_string())),
            }
        }
        self.next += 1;
        Ok(true)
    }
}
