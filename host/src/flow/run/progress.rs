//! A flow's commits as a checkpoint sees them: what each one stores, and going on from the last.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use penstock_columns::{Buffer, Column, DataType};
use penstock_contract::{Call, Reply, expect_reply};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ledger::{Entry, Ledger};
use super::meter::{Passed, source_changed};
use super::stage::Stage;
use super::{Running, failed};
use crate::diagnostic::{Problem, problem};
use crate::execute::{Owed, Witness};
use crate::flow::commits::Commits;
use crate::flow::graph::{Flow, Node, Role};
use crate::services::Link;

const FORMAT: u32 = 1;

/// Stored in the database with each commit but the last.
#[derive(Serialize, Deserialize)]
pub(super) struct Position {
    penstock_position: u32,
    pub passed: Passed,
    /// A digest of the source's.
    fingerprint: String,
    /// How many bytes of the ledger count.
    ledger: u64,
    /// By node.
    counts: BTreeMap<String, Vec<u64>>,
}

/// For a flow that writes to a database under a checkpoint.
pub(super) struct Progress<'a> {
    pub witness: &'a Witness,
    link: Arc<Link>,
    ledger: Ledger,
}

impl<'a> Progress<'a> {
    pub fn of(flow: &'a Flow) -> Option<Self> {
        let witness = flow.world.databases.transaction.witness()?;
        let link = flow.nodes.iter().flat_map(|node| &node.plan.writes).find_map(|name| flow.world.link(name).ok())?;
        Some(Self { witness, link, ledger: Ledger::new(witness.ledger_path()) })
    }

    /// Where the last commit of an earlier run or attempt left off.
    pub fn position(&self, flow: &Flow) -> Result<Option<Position>, Problem> {
        let at_rest = matches!(flow.commits, Commits::AtRest { .. });
        if !at_rest && !self.witness.has_advanced() {
            return Ok(None);
        }
        let Some(stored) = flow.world.recall(&self.link, &self.witness.position_key()).map_err(failed)? else {
            return Ok(None);
        };
        let position = serde_json::from_str::<Position>(&stored).ok().filter(|read| read.penstock_position == FORMAT);
        let reason = match position {
            Some(_) if !at_rest => "it no longer has `commit_every`",
            None => "its position is damaged, or from a later release",
            position => {
                flow.world.databases.is_resumed.store(true, Relaxed);
                return Ok(position);
            }
        };
        Err(problem("checkpoint.invalid", format!("the flow has committed some of its rows, but {reason}")))
    }

    /// Notes what a destination that the database does not commit is about to take.
    pub fn note(&self, stage: &Stage<'_>, call: &Call) -> Result<(), Problem> {
        let node = || stage.node.name.clone();
        match call {
            _ if !stage.node.is_outside_databases() => Ok(()),
            Call::ProcessInput { sequence, buffer, .. } => self
                .ledger
                .add(&Entry::Rows { node: node(), sequence: *sequence, rows: buffer.rows() }, buffer.columns()),
            Call::WriteEncoded(bytes) => {
                self.ledger.add(&Entry::Encoded { node: node() }, &[Column::from_vec(DataType::UInt8, bytes.to_vec())])
            }
            _ => Ok(()),
        }
    }

    /// Before the last commit.
    pub fn conclude(&self, flow: &Flow, has_position: bool) -> Result<(), Problem> {
        if has_position {
            flow.world.remember(&self.link, &self.witness.position_key(), None).map_err(failed)?;
        }
        if flow.nodes.iter().any(Node::is_outside_databases) {
            self.witness.owe(Owed { ledger: self.ledger.flush()? });
        }
        Ok(())
    }

    /// The files are in their places too. Until the record of that is on the disk, a restart needs the ledger.
    pub fn finish(&self, flow: &Flow) {
        if flow.nodes.iter().any(Node::is_outside_databases) && self.witness.finish_for_good().is_ok() {
            self.ledger.remove();
        }
    }
}

impl Running<'_> {
    fn stream(&self) -> impl Iterator<Item = &Stage<'_>> {
        let stream = if let Commits::AtRest { stream, .. } = &self.flow.commits { stream.as_slice() } else { &[] };
        stream.iter().map(|node| &self.stages[*node])
    }

    pub(super) fn fingerprint(&self, source: usize) -> Result<String, Problem> {
        let stage = &self.stages[source];
        let bytes = expect_reply!(stage.call_first(Call::Fingerprint), Reply::Fingerprint(bytes) => bytes);
        Ok(format!("{:.32x}", Sha256::digest(bytes.map_err(|error| stage.problem(error))?)))
    }

    /// Puts every node of the stream back as it was at `position`.
    pub(super) fn resume(
        &self,
        progress: &Progress<'_>,
        position: &Position,
        source: usize,
        fingerprint: &str,
    ) -> Result<(), Problem> {
        let rows = position.passed.rows;
        if position.fingerprint != fingerprint && !progress.witness.is_forced() {
            return Err(self.stages[source].problem(source_changed("the source has changed since").help(format!(
                "if its first {rows} rows are as they were, add --set checkpoint.resume=force, which checks that; or \
                 remove the loaded rows, and add --set checkpoint.resume=never"
            ))));
        }
        let frame = &self.flow.world.frame;
        frame.inform(frame.label(), &format!("going on after the {rows} rows that are committed"));
        for stage in self.stream() {
            let counts = position.counts.get(&stage.node.name).into_iter().flatten();
            stage.tallies().zip(counts).for_each(|(tally, count)| _ = tally.add(*count as usize));
        }
        // The other nodes get all of their rows again.
        let partials =
            self.replay(progress, position.ledger, |stage| self.stream().any(|other| std::ptr::eq(other, stage)))?;
        partials.into_iter().try_for_each(|(stage, state)| stage.tell(Call::Merge(state)))
    }

    /// Gives the destinations that are `wanted` their part of the ledger, and returns the last commit's partial states.
    pub(super) fn replay(
        &self,
        progress: &Progress<'_>,
        length: u64,
        is_wanted: impl Fn(&Stage<'_>) -> bool,
    ) -> Result<Vec<(&Stage<'_>, Vec<Column>)>, Problem> {
        let (ledger, mut partials) = (&progress.ledger, Vec::new());
        let changed = |name: &str| ledger.unusable(format!("`{name}` is gone or has other columns"));
        let find = |name: &str| self.stages.iter().find(|stage| stage.node.name == name).ok_or_else(|| changed(name));
        ledger.replay(length, |entry, columns| {
            let (stage, call) = match entry {
                Entry::Commit => {
                    partials.clear();
                    return Ok(());
                }
                Entry::Partial { node } => return find(&node).map(|stage| partials.push((stage, columns))),
                Entry::Rows { node, sequence, rows } => {
                    let stage = find(&node)?;
                    if !stage.node.receives(&columns) || columns.iter().any(|column| column.len() != rows) {
                        return Err(changed(&node));
                    }
                    (stage, Call::ProcessInput { input: 0, sequence, buffer: Buffer::new(rows, columns) })
                }
                Entry::Encoded { node } => {
                    let bytes = columns.first().ok_or_else(|| changed(&node))?.to_parts().values;
                    (find(&node)?, Call::WriteEncoded(bytes))
                }
            };
            // What it rejects now has been dealt with, and is in the ledger where that matters.
            if is_wanted(stage) { stage.tell(call) } else { Ok(()) }
        })?;
        Ok(partials)
    }

    /// Stores the position in the transaction that is about to be committed.
    pub(super) fn store_position(
        &self,
        progress: &Progress<'_>,
        passed: Passed,
        fingerprint: &str,
    ) -> Result<(), Problem> {
        let gatherers =
            self.stream().filter(|stage| stage.node.role == Role::Synchronous && stage.node.plan.abilities.mergeable);
        for (index, stage) in gatherers.enumerate() {
            if index == 0 {
                progress.ledger.add(&Entry::Commit, &[])?;
            }
            for state in stage.partials()? {
                progress.ledger.add(&Entry::Partial { node: stage.node.name.clone() }, &state)?;
            }
        }
        let counts = |stage: &Stage<'_>| (stage.node.name.clone(), stage.tallies().map(|tally| tally.get()).collect());
        let position = Position {
            penstock_position: FORMAT,
            passed,
            fingerprint: fingerprint.into(),
            ledger: progress.ledger.flush()?,
            counts: self.stream().map(counts).collect(),
        };
        progress.witness.before_partial_commit().map_err(failed)?;
        let (key, value) = (progress.witness.position_key(), serde_json::json!(position).to_string());
        self.flow.world.remember(&progress.link, &key, Some(value)).map_err(failed)
    }
}
