//! Keeps two lookups of one flow from both finding a key missing and both inserting it.
//!
//! They share one session, so no lock of the database's can part them. Lookups of other tasks are left to the
//! database: to wait for one here, while it waits for this task's transaction, would never end.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::TableName;

static TAKEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn taken() -> MutexGuard<'static, BTreeSet<String>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends when it is dropped.
pub struct Turn(String);

impl Turn {
    pub fn wait(host: &Host, table: &TableName) -> Result<Self> {
        let (run, task) = (host.variable("System::ExecutionInstanceGUID")?, host.variable("System::TaskID")?);
        let name = format!("{} {} {table}", run.value(0), task.value(0));
        while !taken().insert(name.clone()) {
            host.sleep(Duration::from_millis(1))?;
        }
        Ok(Self(name))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        taken().remove(&self.0);
    }
}
