//! Transactions on containers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::frame::Role;
use super::task::Trouble;
use super::{Frame, PackageRun};
use crate::diagnostic::{Diagnostic, Problem};
use crate::package::TransactionOption;
use crate::services::Transaction;

impl PackageRun {
    pub fn is_child(&self) -> bool {
        self.caller.is_some()
    }
}

impl Frame {
    /// The frame for one attempt of this container, if that has a transaction or a savepoint of its own.
    pub(super) fn transacted(self: &Arc<Self>) -> Option<Arc<Self>> {
        let option = self.task.transaction;
        let is_retried_within = self.transaction.is_some() && self.task.retry.is_some();
        (option.is_required() || is_retried_within).then(|| {
            let transaction = Transaction::of(self, option == TransactionOption::Required);
            transaction.witnessed_by(self.witness());
            Arc::new(Self { transaction: Some(transaction), ..self.part() })
        })
    }

    /// Runs a container's body, and keeps its work if it succeeds.
    pub(super) fn transact(
        self: &Arc<Self>,
        body: impl FnOnce(&Arc<Self>) -> Result<Trouble, Vec<Problem>>,
    ) -> Result<Trouble, Vec<Problem>> {
        let Some((inner, transaction)) =
            self.transacted().and_then(|inner| Some((inner.clone(), inner.transaction.clone()?)))
        else {
            return body(self);
        };
        let result = body(&inner);
        let is_doomed = self.package.doomed.load(Relaxed);
        match result {
            Ok(trouble) if trouble.is_none() && !is_doomed => transaction
                .commit()
                .inspect(|()| self.note_commit(&transaction))
                .map(|()| trouble)
                .map_err(|error| vec![Diagnostic::from_plugin(*error).at(&self.task.at)]),
            result => {
                if transaction.has_begun() && !transaction.is_inner() {
                    self.inform(self.label(), "the transaction is rolled back");
                }
                transaction.roll_back();
                // What follows, and a checkpoint, must not count on work that is undone.
                result.map(|trouble| Trouble { failed: true, ..trouble })
            }
        }
    }

    pub(super) fn note_commit(self: &Arc<Self>, transaction: &Transaction) {
        if transaction.is_committed() && !self.in_handler {
            self.outwards().for_each(|frame| frame.holds_a_commit.store(true, Relaxed));
        }
    }

    /// Whether this frame serves a handler that was set off within `transaction`.
    pub fn interrupts(self: &Arc<Self>, transaction: &Arc<Transaction>) -> bool {
        let within = |frame: &&Arc<Self>| frame.transaction.as_ref().is_some_and(|own| Arc::ptr_eq(own, transaction));
        self.outwards().take_while(within).any(|frame| frame.role == Role::Handler)
    }

    /// The transactions that cannot end before this frame does, each with the name of its owner.
    pub fn waiting_transactions(self: &Arc<Self>) -> impl Iterator<Item = (String, Arc<Transaction>)> {
        let outermost_first = self.outwards().collect::<Vec<_>>().into_iter().rev();
        outermost_first.flat_map(|frame| {
            let transactions = frame.transaction.clone().into_iter().chain(frame.working.lock().upgrade());
            transactions.map(|transaction| (frame.label().to_owned(), transaction))
        })
    }

    /// Whether a failure here may be followed by another attempt.
    pub fn may_be_retried(self: &Arc<Self>) -> bool {
        self.outwards().any(|frame| frame.task.retry.is_some())
    }
}
