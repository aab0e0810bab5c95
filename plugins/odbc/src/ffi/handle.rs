//! An ODBC handle, and what it has to say about its latest call.

use std::sync::Arc;

use penstock_sdk::{Error, Result, sql};

use super::api::{Api, Raw};
use super::narrow;
use crate::diagnosis::{Record, Reporter};

pub const ENVIRONMENT: i16 = 1;
pub const CONNECTION: i16 = 2;
pub const STATEMENT: i16 = 3;

pub const SUCCESS: i16 = 0;
pub const SUCCESS_WITH_INFO: i16 = 1;
pub const NO_DATA: i16 = 100;

pub struct Handle {
    pub api: &'static Api,
    pub raw: Raw,
    kind: i16,
    /// A handle must be freed before the one that it came from.
    _parent: Option<Arc<Handle>>,
}

impl Handle {
    pub fn new(kind: i16, parent: Option<&Arc<Self>>) -> Result<Self> {
        let (api, mut raw) = (Api::get()?, 0);
        // SAFETY: the parent is a live handle, or null for an environment; `raw` has room for a handle.
        let code = unsafe { (api.alloc_handle)(kind, parent.map_or(0, |parent| parent.raw), &mut raw) };
        if !matches!(code, SUCCESS | SUCCESS_WITH_INFO) {
            let why = parent.and_then(|parent| parent.records().pop()).map(|record| record.message);
            let message =
                format!("the ODBC driver gives no handle: {}", why.as_deref().unwrap_or("it is out of memory"));
            return Err(Error::new(sql::CONNECTION, message));
        }
        Ok(Self { api, raw, kind, _parent: parent.cloned() })
    }

    pub fn records(&self) -> Vec<Record> {
        let mut message = vec![0u16; 4096];
        let record = |number| {
            let (mut state, mut native, mut length, room) = ([0u16; 6], 0, 0, message.len() as i16 - 1);
            // SAFETY: a state has five characters and a NUL, and the message has more room than is declared.
            let code = unsafe {
                let (state, message) = (state.as_mut_ptr(), message.as_mut_ptr());
                (self.api.get_diag_rec)(self.kind, self.raw, number, state, &mut native, message, room, &mut length)
            };
            matches!(code, SUCCESS | SUCCESS_WITH_INFO).then(|| Record {
                state: narrow(&state),
                native,
                message: narrow(&message),
            })
        };
        (1..i16::MAX).map_while(record).collect()
    }

    /// Takes the code that a call returned, and says whether the call found anything.
    pub fn check(&self, code: i16, reporter: &Reporter) -> Result<bool> {
        match code {
            SUCCESS => Ok(true),
            SUCCESS_WITH_INFO => reporter.notes(&self.records()).map(|()| true),
            // A batch that changes no row may still have printed something.
            NO_DATA => reporter.notes(&self.records()).map(|()| false),
            _ => Err(reporter.failure(&self.records())),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is live, its children are gone since each keeps it alive, and it is not used again.
        unsafe { (self.api.free_handle)(self.kind, self.raw) };
    }
}
