//! The calls that describe and read a statement's results.

use std::ptr::null_mut;

use penstock_sdk::{Error, Result, sql};

use super::handle::{NO_DATA, SUCCESS, SUCCESS_WITH_INFO};
use super::{Cell, Cells, Command, narrow};

const ATTR_ROWS_FETCHED_PTR: i32 = 26;
const ATTR_ROW_ARRAY_SIZE: i32 = 27;
const DESC_UNSIGNED: u16 = 8;
const DESC_AUTO_UNIQUE_VALUE: u16 = 11;
const DESC_TYPE_NAME: u16 = 14;
const UNBIND: u16 = 2;

/// A result's column, in the driver's own terms.
#[derive(Clone, Debug, Default)]
pub struct Described {
    pub name: String,
    pub sql_type: i16,
    /// In lower case.
    pub type_name: String,
    /// Digits, characters or bytes; 0 if they have no limit.
    pub size: usize,
    pub digits: i16,
    pub nullable: bool,
    pub is_unsigned: bool,
}

impl Command {
    /// 0 if the current statement of a batch has no result.
    pub fn width(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the handle is live, and `count` has room for the answer.
        self.check(self.wait(|api, raw| unsafe { (api.num_result_cols)(raw, &mut count) })?)?;
        Ok(count.max(0) as usize)
    }

    pub fn describe(&self, column: usize) -> Result<Described> {
        let (api, raw, number) = (self.handle.api, self.handle.raw, column as u16 + 1);
        let (mut name, mut type_name, mut length) = ([0u16; 1024], [0u16; 256], 0);
        let (mut sql_type, mut size, mut digits, mut nullable) = (0, 0, 0, 0);
        // SAFETY: the name has more room than is declared, and the rest are of ODBC's types.
        self.check(unsafe {
            let name = name.as_mut_ptr();
            (api.describe_col)(
                raw,
                number,
                name,
                512,
                &mut length,
                &mut sql_type,
                &mut size,
                &mut digits,
                &mut nullable,
            )
        })?;
        // SAFETY: the name has more room than the 256 bytes that are declared.
        self.check(unsafe {
            (api.col_attribute)(raw, number, DESC_TYPE_NAME, type_name.as_mut_ptr().cast(), 256, &mut length, &mut 0)
        })?;
        let (name, type_name, is_unsigned) =
            (narrow(&name), narrow(&type_name).to_lowercase(), self.is(column, DESC_UNSIGNED));
        Ok(Described { name, sql_type, type_name, size, digits, nullable: nullable != 0, is_unsigned })
    }

    /// Whether the database numbers the column's rows itself.
    pub fn is_numbered(&self, column: usize) -> bool {
        self.is(column, DESC_AUTO_UNIQUE_VALUE)
    }

    fn is(&self, column: usize, field: u16) -> bool {
        let (api, number, mut value) = (self.handle.api, column as u16 + 1, 0);
        // SAFETY: the field is a number, which `value` has room for.
        let code = unsafe { (api.col_attribute)(self.handle.raw, number, field, null_mut(), 0, &mut 0, &mut value) };
        code == SUCCESS && value as i16 != 0
    }

    /// Each fetch fills these cells, which are for these columns and all have the same number of rows.
    pub fn bind_columns(&mut self, columns: Vec<(usize, Cells)>) -> Result<()> {
        self.unbind_columns()?;
        let rows = columns.iter().map(|(_, cells)| cells.rows()).min().unwrap_or(1);
        // SAFETY: the attribute is a number. A driver that cannot take it fetches fewer rows, and says how many.
        unsafe { self.set(ATTR_ROW_ARRAY_SIZE, rows) };
        for (column, mut cells) in columns {
            let (carrier, (values, width, lengths)) = (cells.carrier() as i16, cells.expose());
            self.bound.push(cells);
            // SAFETY: the cells have `rows` values of this type and width, and are kept while they are bound.
            self.check(unsafe {
                (self.handle.api.bind_col)(self.handle.raw, column as u16 + 1, carrier, values, width, lengths)
            })?;
        }
        Ok(())
    }

    fn unbind_columns(&mut self) -> Result<()> {
        if !self.bound.is_empty() {
            // SAFETY: the handle is live. It forgets the cells before they are freed.
            self.check(unsafe { (self.handle.api.free_stmt)(self.handle.raw, UNBIND) })?;
            self.bound.clear();
        }
        Ok(())
    }

    pub fn bound(&self) -> &[Cells] {
        &self.bound
    }

    /// How many rows came; 0 at the end. A value that was cut shows in its cell.
    pub fn fetch(&mut self) -> Result<usize> {
        self.fetched[0] = 1;
        let fetched = self.fetched.as_mut_ptr().expose_provenance();
        // SAFETY: the count is kept for as long as the handle is.
        if !unsafe { self.set(ATTR_ROWS_FETCHED_PTR, fetched) } {
            return Err(Error::new(sql::FAILED, "the ODBC driver cannot count the rows that it fetches"));
        }
        // SAFETY: all that is bound to the handle is owned by `self`.
        let code = self.wait(|api, raw| unsafe { (api.fetch)(raw) })?;
        Ok(if self.check_reading(code)? { self.fetched[0] } else { 0 })
    }

    /// Reads an unbound value of the current row, in as many pieces as it takes. It is false for NULL.
    pub fn read(&mut self, column: usize, piece: &mut Cells, value: &mut Vec<u8>) -> Result<bool> {
        value.clear();
        loop {
            let (number, carrier, (cell, width, length)) = (column as u16 + 1, piece.carrier() as i16, piece.expose());
            // SAFETY: `piece` has a cell of this type and width, and the driver does not keep its address.
            let code = self.wait(|api, raw| unsafe { (api.get_data)(raw, number, carrier, cell, width, length) })?;
            match (self.check_reading(code)?, piece.get(0)) {
                (false, _) => return Ok(true),
                (_, Cell::Null) => return Ok(false),
                (_, Cell::Cut(bytes)) if value.len() < 1 << 29 => value.extend_from_slice(bytes),
                (_, Cell::Cut(_)) => return Err(Error::new(sql::FAILED, "a value is longer than 512 MiB")),
                (_, Cell::Whole(bytes)) => {
                    value.extend_from_slice(bytes);
                    return Ok(true);
                }
            }
        }
    }

    fn check_reading(&self, code: i16) -> Result<bool> {
        if !matches!(code, SUCCESS_WITH_INFO | NO_DATA) {
            return self.check(code);
        }
        let mut records = self.handle.records();
        records.retain(|record| record.state != "01004");
        self.link.reporter.notes(&records).map(|()| code != NO_DATA)
    }

    /// Moves to the next statement of a batch, or row of parameters, if there is one.
    pub fn next_result(&mut self) -> Result<bool> {
        self.unbind_columns()?;
        // SAFETY: all that is bound to the handle is owned by `self`.
        self.check(self.wait(|api, raw| unsafe { (api.more_results)(raw) })?)
    }
}
