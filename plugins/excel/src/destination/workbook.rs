//! Writing a workbook of one sheet as its rows arrive.
//!
//! rust_xlsxwriter would hold them all in memory or in a temporary file of its own, and a guest can do neither.

use std::io::{BufWriter, Write};

use penstock_sdk::OutputFile;
use penstock_sdk::prelude::*;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use super::cells::{self, END_MARK, NUMBER_MARK, ROW_START};
use super::properties::SheetColumn;
use super::styles::Styles;
use crate::address::ROWS;

pub const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

/// More would need zip64, which not every spreadsheet program opens.
const MOST_SHEET_BYTES: u64 = 4_000_000_000;
const DEFLATE_LEVEL: i64 = 2;

pub struct Workbook {
    zip: ZipWriter<StreamWriter<BufWriter<OutputFile>>>,
    rows: u32,
    bytes: u64,
    /// Rows of nothing but NULL.
    pub blank_rows: usize,
    numbered: Vec<u8>,
}

impl Workbook {
    pub fn start(
        file: OutputFile,
        sheet: &str,
        columns: &[SheetColumn],
        styles: &Styles,
        header: bool,
    ) -> Result<Self> {
        let mut zip = ZipWriter::new_stream(BufWriter::with_capacity(1 << 18, file));
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(DEFLATE_LEVEL));
        for (name, xml) in [
            ("[Content_Types].xml", content_types()),
            ("_rels/.rels", relationships(&[("officeDocument", "xl/workbook.xml")])),
            ("xl/workbook.xml", workbook(sheet)),
            (
                "xl/_rels/workbook.xml.rels",
                relationships(&[("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")]),
            ),
            ("xl/styles.xml", styles.xml()),
            ("xl/worksheets/sheet1.xml", sheet_start(columns, header)),
        ] {
            zip.start_file(name, options)?;
            write!(zip, "{DECLARATION}{xml}")?;
        }
        let mut workbook = Self { zip, rows: 0, bytes: 0, blank_rows: 0, numbered: Vec::new() };
        if header {
            workbook.write_rows(&cells::header(columns))?;
        }
        Ok(workbook)
    }

    /// Numbers and writes what [`cells::encode`] made. The rows that fit are written even if the rest do not.
    pub fn write_rows(&mut self, encoded: &[u8]) -> Result<()> {
        let (mut start, mut result) = (0, Ok(()));
        self.numbered.clear();
        for end in memchr::memchr_iter(END_MARK, encoded) {
            let row = &encoded[start..end];
            result = self.check_room(row.len());
            if result.is_err() {
                break;
            }
            self.number(row);
            start = end + 1;
        }
        self.bytes += self.numbered.len() as u64;
        self.zip.write_all(&self.numbered)?;
        result
    }

    fn check_room(&self, row_bytes: usize) -> Result<()> {
        let message = if self.rows == ROWS {
            "a sheet holds 1,048,576 rows with its header, and there are more"
        } else if self.bytes + (self.numbered.len() + row_bytes) as u64 > MOST_SHEET_BYTES {
            "the sheet would unpack to over 4 GB"
        } else {
            return Ok(());
        };
        Err(Error::new("excel.too_large", message).help("split the rows among several workbooks, or write CSV"))
    }

    fn number(&mut self, row: &[u8]) {
        self.rows += 1;
        self.blank_rows += usize::from(row[ROW_START.len()..].starts_with(b"</"));
        let (mut digits, mut start) = (std::io::Cursor::new([0; 8]), 0);
        write!(digits, "{}", self.rows).expect("a row's number has seven digits at most");
        for mark in memchr::memchr_iter(NUMBER_MARK, row) {
            self.numbered.extend_from_slice(&row[start..mark]);
            self.numbered.extend_from_slice(&digits.get_ref()[..digits.position() as usize]);
            start = mark + 1;
        }
        self.numbered.extend_from_slice(&row[start..]);
    }

    pub fn finish(mut self) -> Result<()> {
        self.zip.write_all(b"</sheetData></worksheet>")?;
        Ok(self.zip.finish()?.flush()?)
    }
}

fn content_types() -> String {
    let part = |name: &str, kind: &str| {
        let family = "application/vnd.openxmlformats-officedocument.spreadsheetml";
        format!("<Override PartName=\"/xl/{name}.xml\" ContentType=\"{family}.{kind}+xml\"/>")
    };
    format!(
        "<Types xmlns=\"{PACKAGE}/content-types\">\
         <Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\
         <Default Extension=\"xml\" ContentType=\"application/xml\"/>{}{}{}</Types>",
        part("workbook", "sheet.main"),
        part("worksheets/sheet1", "worksheet"),
        part("styles", "styles"),
    )
}

fn relationships(targets: &[(&str, &str)]) -> String {
    let relationship = |(id, (kind, target)): (u32, &(&str, &str))| {
        format!("<Relationship Id=\"rId{id}\" Type=\"{RELATIONSHIPS}/{kind}\" Target=\"{target}\"/>")
    };
    let list: String = (1..).zip(targets).map(relationship).collect();
    format!("<Relationships xmlns=\"{PACKAGE}/relationships\">{list}</Relationships>")
}

fn workbook(sheet: &str) -> String {
    let mut name = Vec::new();
    cells::escape(sheet, &mut name);
    format!(
        "<workbook xmlns=\"{MAIN}\" xmlns:r=\"{RELATIONSHIPS}\"><bookViews><workbookView/></bookViews>\
         <sheets><sheet name=\"{}\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>",
        String::from_utf8_lossy(&name)
    )
}

fn sheet_start(columns: &[SheetColumn], header: bool) -> String {
    const FROZEN_HEADER: &str = "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>";
    let width = |(number, column): (u32, &SheetColumn)| {
        format!("<col min=\"{number}\" max=\"{number}\" width=\"{}\" customWidth=\"1\"/>", column.width)
    };
    format!(
        "<worksheet xmlns=\"{MAIN}\"><sheetViews><sheetView workbookViewId=\"0\">{}</sheetView></sheetViews>\
         <cols>{}</cols><sheetData>",
        if header { FROZEN_HEADER } else { "" },
        (1..).zip(columns).map(width).collect::<String>()
    )
}
