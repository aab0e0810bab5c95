//! `excel-source`.

mod gather;
pub mod header;
mod properties;
pub mod spell;
pub mod table;

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::{Guess, split_path};

use self::gather::Gatherer;
use self::properties::{Declared, Properties};
use self::table::Table;
use crate::book::SheetRow;

/// Keeps positions in a buffer's text within 31 bits.
const MOST_BUFFER_BYTES: usize = 256 << 20;

pub struct ExcelSource {
    properties: Properties,
    declared: Vec<Declared>,
    host: Host,
    output: OutputId,
    max_rows: usize,
    max_bytes: usize,
    paths: VecDeque<String>,
    table: Option<Table>,
}

impl Source for ExcelSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("excel-source", "Reads a sheet or range of xlsx and xls workbooks").guesses()
    }

    fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
        crate::guess::guess(path, given, host).map_err(|error| error.file(path))
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.resumable();
        let declared = properties.declared(plan);
        let fields: Vec<_> = declared.iter().map(|declared| declared.field.clone()).collect();
        let source = Self {
            properties,
            declared,
            host: plan.host().clone(),
            output: plan.produces("output", &fields),
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes().min(MOST_BUFFER_BYTES),
            paths: VecDeque::new(),
            table: None,
        };
        if !plan.is_offline() {
            plan.check(source.find_paths().and_then(|paths| source.open(&paths[0])));
        }
        Ok(source)
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.paths = self.find_paths()?.into();
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(&self.paths)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let mut table = match self.table.take() {
            Some(table) => table,
            None => match self.paths.pop_front() {
                Some(path) => self.open(&path)?,
                None => return Ok(Progress::Done),
            },
        };
        let mut rows = Gatherer::new(&self.declared, &self.properties.null_values);
        let (mut row, mut has_more) = (SheetRow::default(), true);
        while rows.rows() == 0 || rows.rows() < self.max_rows && rows.bytes() < self.max_bytes {
            has_more = table.next(&mut row).map_err(|error| error.file(&table.path))?;
            if !has_more {
                break;
            }
            rows.push(&row, &table);
            if self.properties.header != Some(false) {
                rows.refuse_header(&row, &table);
            }
        }
        table.warnings.drain(..).for_each(|warning| self.host.warn(warning));
        let blank_rows = std::mem::take(&mut table.blank_rows);
        if rows.rows() + blank_rows > 0 {
            output.send(self.output, rows.finish(&table).skipped(blank_rows));
        }
        self.table = has_more.then_some(table);
        Ok(Progress::More)
    }
}

impl ExcelSource {
    fn open(&self, path: &str) -> Result<Table> {
        Table::open(&self.host, path, &self.properties, &self.declared).map_err(|error| error.file(path))
    }

    /// At least one. While a workbook is open, Excel keeps a lock file beside it that a pattern would match.
    fn find_paths(&self) -> Result<Vec<String>> {
        let pattern = &*self.properties.path;
        let mut paths = self.host.find_files(pattern).map_err(|error| error.property(["path"]))?;
        paths.retain(|path| path == pattern || !split_path(path).1.starts_with("~$"));
        if paths.is_empty() {
            return Err(Error::new("file.not_found", format!("no file matches `{pattern}`")).property(["path"]));
        }
        Ok(paths)
    }
}
