//! A connection handle.

use std::sync::Arc;
use std::time::Duration;

use penstock_sdk::{Error, Result, sql};

use super::handle::{CONNECTION, ENVIRONMENT, Handle, SUCCESS, SUCCESS_WITH_INFO};
use super::{TO_NUL, narrow, wide};
use crate::diagnosis::Reporter;

const ATTR_ODBC_VERSION: i32 = 200;
const ATTR_AUTOCOMMIT: i32 = 102;
const ATTR_LOGIN_TIMEOUT: i32 = 103;
const ATTR_CONNECTION_DEAD: i32 = 1209;
const COPT_SS_ACCESS_TOKEN: i32 = 1256;
const IS_POINTER: i32 = -4;
const IS_UINTEGER: i32 = -5;
const INFO_DRIVER_NAME: u16 = 6;
const INFO_DBMS_NAME: u16 = 17;
const FETCH_NEXT: u16 = 1;
const FETCH_FIRST: u16 = 2;
const DRIVER_NOPROMPT: u16 = 0;

pub struct Link {
    pub(super) handle: Arc<Handle>,
    pub reporter: Reporter,
    /// The driver reads it again when it reconnects.
    token: Option<Vec<u32>>,
}

impl Link {
    pub fn open(text: &str, token: Option<&str>, timeout: Duration, reporter: Reporter) -> Result<Self> {
        let environment = Arc::new(Handle::new(ENVIRONMENT, None)?);
        // SAFETY: the handle is live, and this attribute is a number.
        let code = unsafe { (environment.api.set_env_attr)(environment.raw, ATTR_ODBC_VERSION, 3, 0) };
        environment.check(code, &reporter)?;
        let handle = Arc::new(Handle::new(CONNECTION, Some(&environment))?);
        let link = Self { handle, reporter, token: token.map(access_token) };
        let (api, raw) = (link.handle.api, link.handle.raw);
        link.set(ATTR_LOGIN_TIMEOUT, timeout.as_millis().div_ceil(1000).min(65_534) as usize)?;
        if let Some(token) = &link.token {
            let address = token.as_ptr().expose_provenance();
            // SAFETY: the token starts with its own length, and outlives the handle.
            let code = unsafe { (api.set_connect_attr)(raw, COPT_SS_ACCESS_TOKEN, address, IS_POINTER) };
            link.handle.check(code, &link.reporter)?;
        }
        let (text, mut completed, mut length) = (wide(text), [0u16; 2048], 0);
        // SAFETY: the string ends in a NUL, and its completed form has more room than is declared.
        let code = unsafe {
            let completed = completed.as_mut_ptr();
            (api.driver_connect)(raw, 0, text.as_ptr(), TO_NUL, completed, 1024, &mut length, DRIVER_NOPROMPT)
        };
        if matches!(code, SUCCESS | SUCCESS_WITH_INFO) {
            return Ok(link);
        }
        let records = link.handle.records();
        Err(link.reporter.refusal(&records, || (installed(&environment, false), installed(&environment, true))))
    }

    fn set(&self, attribute: i32, number: usize) -> Result<()> {
        // SAFETY: the handle is live, and callers name only attributes that are numbers.
        let code = unsafe { (self.handle.api.set_connect_attr)(self.handle.raw, attribute, number, IS_UINTEGER) };
        self.handle.check(code, &self.reporter).map(drop).map_err(|error| self.or_lost(error))
    }

    fn info(&self, what: u16) -> Result<String> {
        let (mut text, mut length) = ([0u16; 256], 0);
        // SAFETY: the answer has more room than the 256 bytes that are declared.
        let code =
            unsafe { (self.handle.api.get_info)(self.handle.raw, what, text.as_mut_ptr().cast(), 256, &mut length) };
        self.handle.check(code, &self.reporter).map(|_| narrow(&text))
    }

    pub fn dbms_name(&self) -> Result<String> {
        self.info(INFO_DBMS_NAME)
    }

    /// The name of its file.
    pub fn driver_name(&self) -> Result<String> {
        self.info(INFO_DRIVER_NAME)
    }

    /// The driver manager keeps one byte of each character for a driver that has no Unicode functions.
    pub(super) fn garbles_sql(&self) -> bool {
        const SAMPLE: &str = "SELECT 'ħ'";
        let (sample, mut echo, mut length) = (wide(SAMPLE), [0u16; 256], 0);
        // SAFETY: the sample ends in a NUL, and the echo has more room than is declared.
        let code = unsafe {
            (self.handle.api.native_sql)(
                self.handle.raw,
                sample.as_ptr(),
                TO_NUL.into(),
                echo.as_mut_ptr(),
                100,
                &mut length,
            )
        };
        code == SUCCESS && !narrow(&echo).contains('ħ')
    }

    /// Turning it on commits what is open.
    pub fn set_autocommit(&self, is_on: bool) -> Result<()> {
        self.set(ATTR_AUTOCOMMIT, is_on.into())
    }

    pub fn end_transaction(&self, commits: bool) -> Result<()> {
        // SAFETY: the handle is a live connection.
        let code = unsafe { (self.handle.api.end_tran)(CONNECTION, self.handle.raw, i16::from(!commits)) };
        self.handle.check(code, &self.reporter).map(drop).map_err(|error| self.or_lost(error))
    }

    /// As far as the driver knows without asking the server.
    pub fn is_dead(&self) -> bool {
        let (mut dead, mut length) = (0usize, 0);
        // SAFETY: the attribute is a number, which drivers write in four bytes or eight.
        let code = unsafe {
            let dead = (&raw mut dead).cast();
            (self.handle.api.get_connect_attr)(self.handle.raw, ATTR_CONNECTION_DEAD, dead, IS_UINTEGER, &mut length)
        };
        code == SUCCESS && dead != 0
    }

    /// Not every driver gives a lost session the state that it should.
    pub(super) fn or_lost(&self, error: Error) -> Error {
        if error.code() == sql::FAILED && self.is_dead() {
            Error::new(sql::CONNECTION, error.to_string())
        } else {
            error
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and each statement keeps its link alive, so none is left. Some drivers
        // commit as they disconnect, hence the rollback.
        unsafe {
            (self.handle.api.end_tran)(CONNECTION, self.handle.raw, 1);
            (self.handle.api.disconnect)(self.handle.raw);
        }
    }
}

/// The names of the drivers, or of the data sources.
fn installed(environment: &Handle, data_sources: bool) -> Vec<String> {
    let list = if data_sources { environment.api.data_sources } else { environment.api.drivers };
    let next = |direction| {
        let (mut name, mut more, mut lengths) = ([0u16; 512], [0u16; 4096], (0, 0));
        // SAFETY: both buffers have more room than is declared.
        let code = unsafe {
            let (name, more) = (name.as_mut_ptr(), more.as_mut_ptr());
            list(environment.raw, direction, name, 256, &mut lengths.0, more, 2048, &mut lengths.1)
        };
        matches!(code, SUCCESS | SUCCESS_WITH_INFO).then(|| narrow(&name))
    };
    [FETCH_FIRST].into_iter().chain([FETCH_NEXT; 40]).map_while(next).collect()
}

/// Microsoft's `ACCESSTOKEN`: four bytes of length, then each byte of the token with a zero after it.
fn access_token(token: &str) -> Vec<u32> {
    let word = |pair: &[u8]| u32::from_ne_bytes([pair[0], 0, pair.get(1).copied().unwrap_or(0), 0]);
    [2 * token.len() as u32].into_iter().chain(token.as_bytes().chunks(2).map(word)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn access_token_is_a_length_and_padded_bytes() {
        let words = super::access_token("eyJ");
        assert_eq!(words[0], 6);
        assert_eq!(bytemuck::cast_slice::<u32, u8>(&words[1..])[..6], *b"e\0y\0J\0");
    }
}
