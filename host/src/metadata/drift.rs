//! A table or a result that no longer matches its snapshot, as an error or a warning.

use std::sync::Arc;

use super::diff::{Change, Weight};
use crate::diagnostic::{Location, Problem, problem};
use crate::execute::Frame;

pub(crate) struct Drift {
    message: String,
    command: String,
    changes: Vec<Change>,
}

impl Drift {
    pub(super) fn new(message: String, command: String, mut changes: Vec<Change>) -> Option<Self> {
        changes.retain(|change| change.weight != Weight::Noise);
        (!changes.is_empty()).then_some(Self { message, command, changes })
    }

    /// Gives the error, or else warns. `is_used` says whether rows move through a column of the component.
    pub fn judge(
        self,
        frame: &Arc<Frame>,
        (component, at): (&str, &Location),
        is_used: impl Fn(&str) -> bool,
    ) -> Option<Problem> {
        let mut drift = problem("metadata.drift", self.message).at(at).within(component);
        let mut breaks = false;
        for Change { line, weight } in self.changes {
            let is_used = matches!(&weight, Weight::IfUsed(name) if is_used(name));
            breaks |= is_used || weight == Weight::Breaking;
            drift.changes.push(if is_used { format!("{line}, which the flow would now move") } else { line });
        }
        let drift = drift.help(format!("if the change is meant, accept it with {}", self.command));
        if breaks {
            return Some(drift);
        }
        frame.package.shared.metadata.warn_once(frame, drift);
        None
    }
}
