//! Opening a workbook of either format, and reading a sheet's rows.

mod contents;
mod row;
#[cfg(not(target_family = "wasm"))]
mod xls;
mod xlsx;

use std::fmt::Display;

use penstock_sdk::prelude::*;

pub use self::contents::{Contents, Name, Sheet};
pub use self::row::{Cell, SheetRow};
use crate::address::Area;

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// That of a compound file: an xls workbook, or an xlsx that is encrypted.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// The code of the error for a file of another kind altogether.
pub const NOT_A_WORKBOOK: &str = "excel.not_a_workbook";

pub trait Book {
    fn contents(&self) -> &Contents;

    /// The rows of one of the [`Contents::sheets`], with the cells that are in `area`.
    fn rows(&mut self, sheet: usize, area: Area) -> Result<Box<dyn RowReader>>;
}

pub trait RowReader: Send {
    /// Reads the next row that the file lists, or says that there is none.
    fn next(&mut self, row: &mut SheetRow) -> Result<bool>;

    /// The first formula so far whose result of 0 may be a placeholder, as its row and column.
    fn doubtful_formula(&self) -> Option<(u32, u32)> {
        None
    }
}

/// The first bytes decide the format, since extensions often lie.
pub fn open(host: &Host, path: &str) -> Result<Box<dyn Book>> {
    let file = host.open_file(path)?;
    if file.size().is_none() {
        return Err(Error::new(NOT_A_WORKBOOK, "a workbook cannot be read from a stream").help("save it to a file"));
    }
    match &file.read_at(0, 64)?[..] {
        [] => Err(Error::new(NOT_A_WORKBOOK, "the file is empty")),
        start if start.starts_with(ZIP_MAGIC) => Ok(Box::new(xlsx::Xlsx::open(host, path, file)?)),
        #[cfg(not(target_family = "wasm"))]
        start if start.starts_with(COMPOUND_MAGIC) => Ok(Box::new(xls::Xls::open(&file)?)),
        #[cfg(target_family = "wasm")]
        start if start.starts_with(COMPOUND_MAGIC) => {
            let message = "the file is an xls workbook or has a password, and the WebAssembly build reads neither";
            Err(Error::new("file.unsupported", message).help("save it as xlsx, without a password"))
        }
        _ => Err(Error::new(NOT_A_WORKBOOK, "the file is neither an xlsx nor an xls workbook").help(
            "some programs give those extensions to CSV, HTML or XML; try `penstock guess`, or save it again in Excel",
        )),
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::new("file.damaged", format!("the workbook is damaged or cut short: {cause}"))
        .help("get the file again, or repair it in Excel")
}

fn too_large(message: impl Into<String>) -> Error {
    Error::new("excel.too_large", message).help("if the workbook is genuine, split it or save the sheet as CSV")
}
