//! A statement handle, which owns all the memory that is bound to it.

use std::ptr::null;
use std::sync::Arc;

use penstock_sdk::sql::{self, Direction};
use penstock_sdk::{Error, Result};

use super::api::{Api, Raw};
use super::handle::{Handle, STATEMENT, SUCCESS};
use super::{Cells, Link, TO_NUL, Watch, wide};

const ATTR_PARAM_STATUS_PTR: i32 = 20;
const ATTR_PARAMSET_SIZE: i32 = 22;
const RESET_PARAMS: u16 = 3;
const PARAM_ERROR: u16 = 5;
const PARAM_UNUSED: u16 = 7;

/// The values of one parameter, and what the database is told that they are.
pub struct Parameter {
    pub cells: Cells,
    pub direction: Direction,
    pub sql_type: i16,
    pub size: usize,
    pub digits: i16,
}

/// A question for the driver, whose answer is a result. Names are a schema's and a table's.
pub enum Catalog<'a> {
    Tables,
    Columns(Option<&'a str>, &'a str),
    PrimaryKey(Option<&'a str>, &'a str),
}

pub struct Command {
    /// First, so that it is freed before the memory that it points to.
    pub(super) handle: Handle,
    parameters: Vec<Parameter>,
    /// One for each row of parameters.
    statuses: Vec<u16>,
    pub(super) bound: Vec<Cells>,
    /// A heap cell for the driver's count of the rows that it fetched.
    pub(super) fetched: Vec<usize>,
    pub(super) link: Arc<Link>,
    watch: Option<Watch>,
}

impl Command {
    /// Without a watch it is never cancelled, as suits what cleans up after a stopped task.
    pub fn new(link: &Arc<Link>, watch: Option<&Watch>) -> Result<Self> {
        let handle = Handle::new(STATEMENT, Some(&link.handle))?;
        let (parameters, statuses, bound) = Default::default();
        Ok(Self { handle, parameters, statuses, bound, fetched: vec![0], link: link.clone(), watch: watch.cloned() })
    }

    pub(super) fn check(&self, code: i16) -> Result<bool> {
        self.handle.check(code, &self.link.reporter).map_err(|error| self.link.or_lost(error))
    }

    /// Makes a call that may wait for the database.
    pub(super) fn wait(&self, call: impl FnOnce(&Api, Raw) -> i16) -> Result<i16> {
        let call = || call(self.handle.api, self.handle.raw);
        match &self.watch {
            Some(watch) => watch.during(&self.handle, call),
            None => Ok(call()),
        }
    }

    /// Whether the driver took the value as it is.
    ///
    /// # Safety
    /// If the attribute is an address, what it points to must last while it is set.
    pub(super) unsafe fn set(&self, attribute: i32, value: usize) -> bool {
        // SAFETY: the handle is live, and the caller answers for the value.
        unsafe { (self.handle.api.set_stmt_attr)(self.handle.raw, attribute, value, 0) == SUCCESS }
    }

    /// Whether it can be given several rows of parameters at once.
    pub fn takes_arrays(&self) -> bool {
        // SAFETY: the attribute is a number, and is 1 again before anything is read by it.
        unsafe { self.set(ATTR_PARAMSET_SIZE, 2) & self.set(ATTR_PARAMSET_SIZE, 1) }
    }

    /// Replaces the parameters, which all have the same number of rows.
    pub fn bind(&mut self, parameters: Vec<Parameter>) -> Result<()> {
        let rows = parameters.iter().map(|parameter| parameter.cells.rows()).min().unwrap_or(1);
        let (api, raw) = (self.handle.api, self.handle.raw);
        // SAFETY: the handle is live. It forgets the old parameters before they are freed.
        self.check(unsafe { (api.free_stmt)(raw, RESET_PARAMS) })?;
        self.parameters = parameters;
        if rows > 1 || !self.statuses.is_empty() {
            self.statuses = vec![PARAM_UNUSED; rows];
            let statuses = self.statuses.as_mut_ptr().expose_provenance();
            // SAFETY: there is a status for each row, kept until the next call replaces it or the handle is freed.
            if !unsafe { self.set(ATTR_PARAM_STATUS_PTR, statuses) & self.set(ATTR_PARAMSET_SIZE, rows) } {
                return Err(Error::new(sql::FAILED, format!("the ODBC driver does not take {rows} rows at once")));
            }
        }
        for index in 0..self.parameters.len() {
            let Parameter { cells, direction, sql_type, size, digits } = &mut self.parameters[index];
            let way = match direction {
                Direction::Input => 1,
                Direction::InputOutput => 2,
                _ => 4,
            };
            let (number, carrier, (values, width, lengths)) =
                (index as u16 + 1, cells.carrier() as i16, cells.expose());
            // SAFETY: the cells have `rows` values of this type and width, and are kept while they are bound.
            let code = unsafe {
                (api.bind_parameter)(raw, number, way, carrier, *sql_type, *size, *digits, values, width, lengths)
            };
            self.check(code)?;
        }
        Ok(())
    }

    /// Outputs are filled in once the last result has been read.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The first row of parameters that the driver marked as failed.
    pub fn failed_row(&self) -> Option<usize> {
        self.statuses.iter().position(|status| *status == PARAM_ERROR)
    }

    pub fn prepare(&mut self, sql: &str) -> Result<()> {
        let sql = self.text_of(sql)?;
        // SAFETY: the text ends in a NUL.
        self.check(self.wait(|api, raw| unsafe { (api.prepare)(raw, sql.as_ptr(), TO_NUL.into()) })?).map(drop)
    }

    /// Runs what was prepared.
    pub fn execute(&mut self) -> Result<()> {
        // SAFETY: all that is bound to the handle is owned by `self`.
        self.check(self.wait(|api, raw| unsafe { (api.execute)(raw) })?).map(drop)
    }

    pub fn execute_directly(&mut self, sql: &str) -> Result<()> {
        let sql = self.text_of(sql)?;
        // SAFETY: the text ends in a NUL, and all that is bound to the handle is owned by `self`.
        self.check(self.wait(|api, raw| unsafe { (api.exec_direct)(raw, sql.as_ptr(), TO_NUL.into()) })?).map(drop)
    }

    pub fn ask(&mut self, question: &Catalog<'_>) -> Result<()> {
        let (schema, name) = match *question {
            Catalog::Tables => (None, wide("TABLE,VIEW")),
            Catalog::Columns(schema, table) | Catalog::PrimaryKey(schema, table) => (schema.map(wide), wide(table)),
        };
        let ((schema, length), name) =
            (schema.as_ref().map_or((null(), 0), |name| (name.as_ptr(), TO_NUL)), name.as_ptr());
        // SAFETY: each name is null or ends in a NUL.
        let code = self.wait(|api, raw| unsafe {
            match question {
                Catalog::Tables => (api.tables)(raw, null(), 0, null(), 0, null(), 0, name, TO_NUL),
                Catalog::Columns(..) => (api.columns)(raw, null(), 0, schema, length, name, TO_NUL, null(), 0),
                Catalog::PrimaryKey(..) => (api.primary_keys)(raw, null(), 0, schema, length, name, TO_NUL),
            }
        })?;
        self.check(code).map(drop)
    }

    /// How many rows the current statement of a batch changed, if it says.
    pub fn changed_rows(&self) -> Result<u64> {
        let mut count = 0;
        // SAFETY: the handle is live, and `count` has room for an `SQLLEN`.
        self.check(unsafe { (self.handle.api.row_count)(self.handle.raw, &mut count) })?;
        Ok(count.max(0) as u64)
    }

    fn text_of(&self, sql: &str) -> Result<Vec<u16>> {
        if sql.contains('\0') {
            return Err(Error::new(sql::FAILED, "the SQL holds a NUL character, where the driver would cut it"));
        }
        if !sql.is_ascii() && self.link.garbles_sql() {
            let message = "the SQL has characters outside ASCII, which this ODBC driver would change";
            return Err(Error::new(sql::FAILED, message).help("use the Unicode version of the driver"));
        }
        Ok(wide(sql))
    }
}
