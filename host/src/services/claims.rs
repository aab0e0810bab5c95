//! Makes tasks that append to one file take turns, where doing so at once would go wrong.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use penstock_contract::Error;

use super::place::Place;
use super::{Checked, World, stopped};

/// The files that a run's tasks have to themselves.
#[derive(Clone, Default)]
pub(crate) struct Claims(Arc<Mutex<HashSet<PathBuf>>>);

pub(super) struct Claim(Claims, PathBuf);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl World {
    /// A local file that has content needs no claim: each addition is put after it in one step. A new
    /// one does, since its first writer adds a header, and so does a remote one, which is rewritten.
    pub(super) fn claim_for_append(&self, place: &Place, name: &str) -> Checked<Option<Claim>> {
        let claims = &self.frame.package.shared.claims;
        loop {
            let key = match place {
                Place::Local(path) if path.metadata().is_ok_and(|old| old.len() > 0 || !old.is_file()) => {
                    return Ok(None);
                }
                Place::Local(path) => super::output::resolve(path).unwrap_or_else(|_| path.clone()),
                Place::Packed(_, path) => path.clone(),
                Place::Remote(remote) => remote.name().into(),
            };
            if claims.0.lock().insert(key.clone()) {
                return Ok(Some(Claim(claims.clone(), key)));
            }
            // The holder could be waiting for this task's other files, or for this handler.
            if self.frame.serves_a_handler() || self.outputs.lock().iter().any(|file| file.is_claimed()) {
                let message = format!("{name} is being appended to by another task or node");
                return Err(
                    Error::new("file.clash", message).help("order the tasks with `after`, or give each its own file")
                );
            }
            if !self.stop.sleep(Duration::from_millis(1)) {
                return Err(stopped());
            }
        }
    }
}
