//! Workbooks of Excel 2007 and later.
//!
//! They are read with zip and quick-xml. Calamine sets no limit on what it unpacks, cannot tell a formula without a
//! result from an empty cell, and does not build as a guest.

mod package;
mod part;
mod sheet;
mod strings;
mod styles;

use std::collections::HashMap;
use std::sync::Arc;

use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

use self::package::{MOST_SMALL_PART_BYTES, Package, Relationship};
use self::sheet::{Shared, SheetRows};
use self::strings::SharedStrings;
use super::{Book, Contents, NOT_A_WORKBOOK, Name, RowReader, Sheet};
use crate::address::{Area, cell_name, column_name};
use crate::serial::Epoch;

const MOST_SHEET_BYTES: u64 = 32 << 30;

pub struct Xlsx {
    host: Host,
    package: Package,
    contents: Contents,
    /// The workbook's.
    relationships: HashMap<String, Relationship>,
    /// The part of each sheet.
    sheets: Vec<String>,
    is_stale: bool,
    /// Read when the first sheet is.
    shared: Option<Arc<Shared>>,
}

impl Xlsx {
    pub fn open(host: &Host, path: &str, file: InputFile) -> Result<Self> {
        let mut package = Package::open(host, path, file)?;
        let main = part_of_kind(&package.relationships("")?, "officeDocument").unwrap_or("xl/workbook.xml".into());
        if main.ends_with(".bin") || package.has("content.xml") {
            return Err(Error::new("file.unsupported", "xlsb and ods workbooks are not read").help("save it as xlsx"));
        }
        let other_archive = || Error::new(NOT_A_WORKBOOK, "the file is a zip archive, but no workbook");
        if !package.has(&main) {
            return Err(other_archive());
        }
        let mut part = package.part(&main, MOST_SMALL_PART_BYTES)?;
        if !part.next_within(0)? || part.name() != "workbook" {
            return Err(other_archive());
        }
        let contents = Contents { sheets: Vec::new(), names: Vec::new(), epoch: Epoch::From1900 };
        let (host, relationships) = (host.clone(), package.relationships(&main)?);
        let mut book = Self { host, package, contents, relationships, sheets: vec![], is_stale: false, shared: None };
        book.read_contents(part)?;
        Ok(book)
    }

    fn read_contents(&mut self, mut part: part::Part) -> Result<()> {
        let is_set = |value: Option<String>| matches!(value.as_deref(), Some("1" | "true"));
        while part.next_within(0)? {
            match part.name() {
                "workbookPr" if is_set(part.get("date1904")?) => self.contents.epoch = Epoch::From1904,
                "calcPr" => self.is_stale = is_set(part.get("fullCalcOnLoad")?),
                "sheet" => {
                    let mut name = part.get("name")?.unwrap_or_default();
                    strings::unescape(&mut name);
                    let is_hidden = part.get("state")?.is_some_and(|state| state != "visible");
                    match part.get("id")?.and_then(|id| self.relationships.remove(&id)) {
                        Some(target) if target.kind == "worksheet" => {
                            self.read_tables(&name, &target.part)?;
                            self.sheets.push(target.part);
                            self.contents.sheets.push(Sheet { name, is_hidden });
                        }
                        None if !is_hidden => return Err(part.damaged(format!("the sheet `{name}` has no part"))),
                        _ => {}
                    }
                }
                "definedName" => {
                    let (name, mut reference) = (part.get("name")?.unwrap_or_default(), String::new());
                    part.read_text(&mut reference)?;
                    let name = name.strip_prefix("_xlnm.").unwrap_or(&name).into();
                    self.contents.names.push(Name { name, reference });
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A table's name stands for its header and rows, without its totals.
    fn read_tables(&mut self, sheet: &str, sheet_part: &str) -> Result<()> {
        let tables = self.package.relationships(sheet_part)?.into_values().filter(|target| target.kind == "table");
        for table in tables.map(|table| table.part).collect::<std::collections::BTreeSet<_>>() {
            let mut part = self.package.part(&table, MOST_SMALL_PART_BYTES)?;
            part.next_within(0)?;
            let totals: u32 = part.get("totalsRowCount")?.and_then(|rows| rows.parse().ok()).unwrap_or(0);
            let area = part.get("ref")?.and_then(|cells| Area::parse(&cells));
            if let (Some(name), Some(Area { rows, columns })) = (part.get("displayName")?, area) {
                let (first, right) = (cell_name(sheet, *rows.start(), *columns.start()), column_name(*columns.end()));
                let reference = format!("{first}:{right}{}", rows.end().saturating_sub(totals) + 1);
                self.contents.names.push(Name { name, reference });
            }
        }
        Ok(())
    }

    fn read_shared(&mut self) -> Result<Shared> {
        let mut part = |kind: &str, most_bytes: u64| {
            let name = part_of_kind(&self.relationships, kind).unwrap_or_else(|| format!("xl/{kind}.xml"));
            self.package.has(&name).then(|| self.package.part(&name, most_bytes)).transpose()
        };
        let (strings, styles) = (part("sharedStrings", strings::MOST_BYTES)?, part("styles", MOST_SMALL_PART_BYTES)?);
        Ok(Shared {
            strings: strings.map(|part| SharedStrings::read(part, &self.host)).transpose()?.unwrap_or_default(),
            styles: styles.map(styles::read).transpose()?.unwrap_or_default(),
            is_stale: self.is_stale,
        })
    }
}

impl Book for Xlsx {
    fn contents(&self) -> &Contents {
        &self.contents
    }

    fn rows(&mut self, sheet: usize, area: Area) -> Result<Box<dyn RowReader>> {
        let part = self.package.part(&self.sheets[sheet], MOST_SHEET_BYTES)?;
        let shared = match self.shared.take() {
            Some(shared) => shared,
            None => Arc::new(self.read_shared()?),
        };
        Ok(Box::new(SheetRows::new(part, self.shared.insert(shared).clone(), area)?))
    }
}

fn part_of_kind(relationships: &HashMap<String, Relationship>, kind: &str) -> Option<String> {
    relationships.values().filter(|target| target.kind == kind).map(|target| target.part.clone()).min()
}
