//! The work of a task or container that is kept or undone as one. Within another's, it is a savepoint.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use penstock_columns::Buffer;
use penstock_contract::{Error, SqlRequest};

use super::line::{Line, Patience, brief, unending};
use crate::execute::{Frame, Witness};
use crate::services::Checked;
use crate::services::link::Link;

/// The code of a commit whose outcome is not known, or differs between databases. It is never retried.
pub(crate) const IN_DOUBT: &str = "transaction.in_doubt";

#[derive(Default)]
pub(crate) struct Transaction {
    outer: Option<Arc<Self>>,
    /// A handler's. It may interrupt the task that has the turn, so it takes neither a turn nor a savepoint.
    is_flat: bool,
    /// For a container that may change only one database, its name.
    confined: Option<String>,
    /// The sessions on which it has begun.
    lines: Mutex<Vec<Arc<Line>>>,
    /// Makes beginning on a session one step, without keeping `lines` from those who only look.
    beginning: Mutex<()>,
    has_turn: AtomicBool,
    /// Savepoints form a stack, so the transactions within this one write by turns.
    is_turn_taken: Mutex<bool>,
    turn_freed: Condvar,
    /// Why it must not be committed.
    spoiled: OnceLock<Box<Error>>,
    is_committed: AtomicBool,
    witness: OnceLock<Witness>,
}

impl Transaction {
    /// For the work of `frame`'s task.
    pub fn of(frame: &Arc<Frame>, is_confined: bool) -> Arc<Self> {
        let outer = frame.transaction.clone();
        let is_flat = outer.as_ref().is_some_and(|outer| outer.is_flat || frame.interrupts(outer));
        Arc::new(Self { outer, is_flat, confined: is_confined.then(|| frame.label().into()), ..Self::default() })
    }

    /// Has a checkpoint keep track of its commit.
    pub fn witnessed_by(&self, witness: Option<Witness>) {
        if let (Some(witness), None) = (witness, &self.outer) {
            self.witness.get_or_init(|| witness);
        }
    }

    pub fn witness(&self) -> Option<&Witness> {
        self.witness.get()
    }

    pub fn is_inner(&self) -> bool {
        self.outer.is_some()
    }

    /// Some of its work is in a database for good.
    pub fn is_committed(&self) -> bool {
        self.is_committed.load(Relaxed)
    }

    fn outermost(&self) -> &Self {
        self.outer.as_ref().map_or(self, |outer| outer.outermost())
    }

    pub fn has_begun(&self) -> bool {
        !self.outermost().lines.lock().is_empty()
    }

    /// All the sessions that hold its locks.
    pub(super) fn sessions(&self) -> Vec<Arc<Line>> {
        self.outermost().lines.lock().clone()
    }

    pub(super) fn session_with(&self, link: &Link) -> Option<Arc<Line>> {
        self.outermost().own_session_with(link)
    }

    fn own_session_with(&self, link: &Link) -> Option<Arc<Line>> {
        self.lines.lock().iter().find(|line| line.link.is_same_database(link)).cloned()
    }

    pub(super) fn take_turn(&self, patience: Patience<'_>) -> Checked<()> {
        let Some(outer) = self.outer.as_ref().filter(|_| !self.is_flat) else { return Ok(()) };
        outer.take_turn(patience)?;
        let (mut is_taken, started) = (outer.is_turn_taken.lock(), Instant::now());
        while *is_taken && !self.has_turn.load(Relaxed) {
            patience(started.elapsed(), None)?;
            outer.turn_freed.wait_for(&mut is_taken, Duration::from_millis(20));
        }
        *is_taken = true;
        self.has_turn.store(true, Relaxed);
        outer.turn_freed.notify_all();
        Ok(())
    }

    fn pass_turn(&self) {
        if let Some(outer) = self.outer.as_ref().filter(|_| self.has_turn.swap(false, Relaxed)) {
            *outer.is_turn_taken.lock() = false;
            outer.turn_freed.notify_all();
        }
    }

    /// The session on which to write to a database. `open` gives one if there is none yet.
    pub(super) fn enlist(
        &self,
        link: &Link,
        open: &dyn Fn() -> Checked<Arc<Line>>,
        patience: Patience<'_>,
    ) -> Checked<Arc<Line>> {
        if let Some(line) = self.own_session_with(link) {
            return Ok(line);
        }
        self.take_turn(patience)?;
        let _alone = self.beginning.lock();
        if let Some(line) = self.own_session_with(link) {
            return Ok(line);
        }
        let line = match &self.outer {
            Some(outer) if self.is_flat => outer.outermost().enlist(link, open, patience)?,
            Some(outer) => outer.enlist(link, open, patience)?,
            None => self.check_span(link).and_then(|()| open())?,
        };
        if let Some(witness) = self.witness() {
            line.tell(SqlRequest::Recall(witness.token.clone()), patience)?;
        }
        if !self.is_flat {
            line.tell(SqlRequest::Begin, patience)?;
        }
        self.lines.lock().push(line.clone());
        Ok(line)
    }

    fn check_span(&self, link: &Link) -> Checked<()> {
        let (Some(container), Some(first)) = (&self.confined, self.lines.lock().first().cloned()) else {
            return Ok(());
        };
        let message = format!(
            "the transaction of `{container}` has changed the database of `{}`, and would now change that of `{}`",
            first.link.name, link.name
        );
        Err(Error::new("transaction.spans", message).help(
            "give the container `transaction: spanning`, which commits them one after the other, or give this task \
             `transaction: not_supported`",
        ))
    }

    /// Makes the work so far lasting, and goes on with the same sessions.
    pub fn commit_so_far(&self) -> Checked<()> {
        let lines = self.lines.lock().clone();
        if lines.len() > 1 {
            self.check()?;
        }
        commit_each(&lines, true)
    }

    /// Fails if a commit is bound to.
    pub fn check(&self) -> Checked<()> {
        let lines = if self.is_inner() { Vec::new() } else { self.sessions() };
        lines.iter().try_for_each(|line| line.tell(SqlRequest::Check, &unending).map(drop))
    }

    /// After a failure, it has been rolled back.
    pub fn commit(&self) -> Checked<()> {
        let lines = self.lines.lock().clone();
        let committed = match &self.outer {
            _ if self.is_flat || lines.is_empty() => Ok(()),
            Some(_) => lines.iter().try_for_each(|line| line.tell(SqlRequest::Commit, &unending).map(drop)),
            None => self.commit_for_good(&lines),
        };
        if let Err(error) = &committed {
            lines.iter().for_each(|line| line.give_up(error));
        }
        self.lines.lock().clear();
        self.pass_turn();
        committed
    }

    fn commit_for_good(&self, lines: &[Arc<Line>]) -> Checked<()> {
        self.spoiled.get().cloned().map_or(Ok(()), Err)?;
        if lines.len() > 1 {
            self.check()?;
        }
        let links: Vec<Arc<Link>> = lines.iter().map(|line| line.link.clone()).collect();
        if let Some(witness) = self.witness() {
            for line in lines {
                let spent = witness.spent_tokens(&line.link).into_iter().map(|token| (token, None));
                for entry in spent.chain([(witness.token.clone(), Some("committed".into()))]) {
                    line.tell(SqlRequest::Remember(entry), &unending)?;
                }
            }
            witness.before_commit(&links)?;
        }
        commit_each(lines, false)?;
        self.is_committed.store(true, Relaxed);
        self.witness().into_iter().for_each(|witness| witness.after_commit(&links));
        Ok(())
    }

    pub fn roll_back(&self) {
        let lines = std::mem::take(&mut *self.lines.lock());
        if self.is_flat && !lines.is_empty() {
            let message = "a task in an event handler failed after it had written in the transaction";
            self.outermost().spoiled.get_or_init(|| Error::new("transaction.spoiled", message));
        }
        for line in lines.iter().filter(|_| !self.is_flat) {
            // To cut short the undoing of a savepoint would cost the whole transaction.
            let patience: Patience<'_> = if self.is_inner() { &unending } else { &brief };
            line.tell(SqlRequest::Rollback, patience).map_err(|error| line.give_up(&error)).ok();
        }
        self.pass_turn();
    }
}

fn commit_each(lines: &[Arc<Line>], goes_on: bool) -> Checked<()> {
    for (done, line) in lines.iter().enumerate() {
        let mut wire = line.lock(&unending)?;
        let was_lost = wire.is_lost();
        if let Err(error) = wire.ask(SqlRequest::Commit, Buffer::default(), &unending) {
            let is_unknown = wire.is_lost() && !was_lost;
            wire.lose(&error);
            return Err(failed_commit(error, is_unknown, &lines[..done]));
        }
        if goes_on {
            wire.ask(SqlRequest::Begin, Buffer::default(), &unending).map_err(|error| wire.lose(&error)).ok();
        }
    }
    Ok(())
}

fn failed_commit(mut error: Box<Error>, is_unknown: bool, committed: &[Arc<Line>]) -> Box<Error> {
    let outcome = if is_unknown { "it is not known whether the commit took place" } else { "the commit failed" };
    (error.message, error.line) = (format!("{outcome}: {}", error.message), None);
    if !committed.is_empty() {
        let names: Vec<&str> = committed.iter().map(|line| line.link.name.as_str()).collect();
        error.message += &format!("; `{}` has been committed already", names.join("`, `"));
    }
    if is_unknown || !committed.is_empty() {
        error.code = IN_DOUBT.into();
        error.help =
            Some("look at the data before you run this again; a run from a checkpoint looks for itself".into());
    }
    error
}
