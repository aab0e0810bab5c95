//! Keeping a checkpoint and a database in step. A commit stores a token in the database, after a record of
//! the intent is on the disk; a run that finds that record without its sequel looks for the token.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use penstock_contract::Error;
use serde::{Deserialize, Serialize};

use super::journal::{Commit, Record};
use super::{Checkpoint, Frame};
use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::services::{Addition, IN_DOUBT, Link, World};

/// What a flow has yet to write once its databases are committed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Owed {
    /// How many bytes of its ledger count.
    pub ledger: u64,
}

/// Tokens that are in databases.
#[derive(Default)]
pub(super) struct Tokens {
    /// By the key of their task, which is not yet recorded as finished.
    needed: HashMap<String, Vec<(Arc<Link>, String)>>,
    spent: Vec<(Arc<Link>, String)>,
}

impl Tokens {
    pub fn note_finished(&mut self, key: &str) {
        self.spent.extend(self.needed.remove(key).into_iter().flatten());
    }

    pub fn are_spent(&self) -> bool {
        !self.spent.is_empty()
    }

    /// A token that stays behind does no harm.
    pub fn remove_spent(&mut self) {
        self.spent.drain(..).for_each(|(link, token)| drop(link.forget(token)));
    }
}

/// Follows the commit of one task or container.
pub(crate) struct Witness {
    frame: Arc<Frame>,
    checkpoint: Arc<Checkpoint>,
    key: String,
    /// The same in every run from one checkpoint, and in no other.
    id: String,
    pub token: String,
    owed: OnceLock<Owed>,
    is_advancing: AtomicBool,
}

/// What an earlier run has committed of a task that it did not record as finished.
pub(crate) enum Committed {
    Nothing,
    All,
    Owing(Owed),
}

impl Frame {
    pub(in crate::execute) fn witness(self: &Arc<Self>) -> Option<Witness> {
        let (checkpoint, mark) = self.checkpointed()?;
        let id = self.work_id();
        let token = format!("commit:{}", uuid::Uuid::new_v4());
        let (frame, checkpoint, key) = (self.clone(), checkpoint.clone(), mark.key.clone());
        Some(Witness { frame, checkpoint, key, id, token, owed: OnceLock::new(), is_advancing: false.into() })
    }

    /// Asks the databases what became of a commit that was under way, and if it took place restores its variables.
    pub(in crate::execute) fn settle_commit(self: &Arc<Self>) -> Result<Committed, Problem> {
        let Some(witness) = self.witness() else { return Ok(Committed::Nothing) };
        let earlier = &witness.checkpoint.earlier;
        if self.is_package() && self.pass_over(&witness.key).is_some() {
            return Ok(Committed::All);
        }
        let Some((line, commit)) = earlier.committing.get(&witness.key) else { return Ok(Committed::Nothing) };
        let (world, mut links) = (World::new(self, self.stop()), Vec::new());
        world.start_running();
        for (name, digest) in &commit.databases {
            let names = std::iter::once(name).chain(self.package.spec.connections.keys());
            match names.filter_map(|name| world.link(name).ok()).find(|link| link.database_digest() == *digest) {
                Some(link) => {
                    let token = world.recall(&link, &commit.token).map_err(|error| Diagnostic::from_plugin(*error))?;
                    links.extend(token.map(|_| link));
                }
                None if witness.checkpoint.is_forced => {}
                None => {
                    return Err(in_doubt(format!("the database that `{name}` then led to is not known here"), commit));
                }
            }
        }
        if links.len() < commit.databases.len() {
            let names: Vec<&str> = links.iter().map(|link| link.name.as_str()).collect();
            return match names.is_empty() || witness.checkpoint.is_forced {
                true => Ok(Committed::Nothing),
                false => Err(in_doubt(format!("it took place in `{}` alone", names.join("`, `")), commit)),
            };
        }
        self.replay(&commit.written, *line);
        self.recount(&witness.key);
        witness.note_tokens(&links, &commit.token);
        Ok(commit.owed.clone().map_or(Committed::All, Committed::Owing))
    }
}

fn in_doubt(reason: String, commit: &Commit) -> Problem {
    problem(IN_DOUBT, format!("an earlier run stopped while it was committing this, and {reason}")).help(format!(
        "a database that has committed has `{}` in its state table; undo the work there and add --set \
         checkpoint.resume=force, which does it again",
        commit.token
    ))
}

impl Witness {
    /// Where a flow that commits as it goes keeps its position.
    pub fn position_key(&self) -> String {
        format!("position:{}", self.id)
    }

    pub fn ledger_path(&self) -> PathBuf {
        self.checkpoint.ledgers().join(&self.id)
    }

    pub fn is_forced(&self) -> bool {
        self.checkpoint.is_forced
    }

    /// The task is not finished with its commit.
    pub fn owe(&self, owed: Owed) {
        self.owed.get_or_init(|| owed);
    }

    /// Where it owes files, a restart must be able to tell whether this addition took place.
    pub fn before_append(&self, addition: Addition) -> Result<(), Box<Error>> {
        let record = || Record::Appending { key: self.key.clone(), addition };
        if self.owed.get().is_some() { self.record_for_good(record) } else { Ok(()) }
    }

    /// What earlier runs may have added of what it owes.
    pub fn earlier_additions(&self) -> &[Addition] {
        self.checkpoint.earlier.additions.get(&self.key).map_or(&[], Vec::as_slice)
    }

    /// Before a commit of part of the task, after which the checkpoint must not be taken for an empty one.
    pub fn before_partial_commit(&self) -> Result<(), Box<Error>> {
        match self.is_advancing.swap(true, Relaxed) {
            true => Ok(()),
            false => self.record_for_good(|| Record::Advanced { key: self.key.clone() }),
        }
    }

    /// An earlier run may have committed part of the task.
    pub fn has_advanced(&self) -> bool {
        self.checkpoint.earlier.partly_committed.contains(&self.key)
    }

    /// Those of finished tasks, for this commit to remove.
    pub fn spent_tokens(&self, link: &Link) -> Vec<String> {
        let spent = &mut self.checkpoint.tokens.lock().spent;
        spent.extract_if(.., |(other, _)| other.is_same_database(link)).map(|(_, token)| token).collect()
    }

    pub fn before_commit(&self, links: &[Arc<Link>]) -> Result<(), Box<Error>> {
        self.record_for_good(|| {
            Record::Committing(Commit {
                key: self.key.clone(),
                token: self.token.clone(),
                databases: links.iter().map(|link| (link.name.clone(), link.database_digest())).collect(),
                written: self.frame.written(),
                owed: self.owed.get().cloned(),
            })
        })
    }

    pub fn after_commit(&self, links: &[Arc<Link>]) {
        self.note_tokens(links, &self.token);
        if self.owed.get().is_none() {
            self.frame.write(&self.checkpoint, |_| vec![self.finished()]);
        }
    }

    /// Whatever becomes of the task from here on, it must not run again.
    fn finished(&self) -> Record {
        Record::Finished { key: self.key.clone(), failed: false, written: self.frame.written() }
    }

    /// What was owed has been written.
    pub fn finish_for_good(&self) -> Result<(), Box<Error>> {
        self.record_for_good(|| self.finished())
    }

    fn note_tokens(&self, links: &[Arc<Link>], token: &str) {
        let tokens = links.iter().map(|link| (link.clone(), token.to_owned())).collect();
        self.checkpoint.tokens.lock().needed.insert(self.key.clone(), tokens);
    }

    fn record_for_good(&self, record: impl FnOnce() -> Record) -> Result<(), Box<Error>> {
        self.frame
            .write(&self.checkpoint, |defined| self.frame.definition(defined).into_iter().chain([record()]).collect());
        self.checkpoint.flush_before("nothing more is committed")
    }
}
