//! What earlier runs finished, and whether this run may build on it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::digest;
use super::journal::{Commit, Header, Record, Written};
use crate::TaskReport;
use crate::package::PackageSpec;
use crate::secrets::Secrets;
use crate::services::Addition;

/// Between a loop's key and its item's id. No task's name is empty.
pub(super) const ITEM: &str = "//";

pub(super) struct Finished {
    pub line: usize,
    pub failed: bool,
    pub written: Written,
}

/// A loop's items, by their ids.
#[derive(Default)]
pub(super) struct LoopItems {
    /// In the order that they finished.
    pub finished: Vec<String>,
    /// The others, with the values of their `into`.
    pub started: IndexMap<String, Vec<Option<String>>>,
}

#[derive(Default)]
pub(super) struct Earlier {
    pub digests: BTreeMap<String, String>,
    pub finished: HashMap<String, Finished>,
    pub loops: HashMap<String, LoopItems>,
    /// The items in which some task finished or committed.
    pub advanced: HashSet<String>,
    /// The commits of tasks that did not go on to finish, each with its line.
    pub committing: HashMap<String, (usize, Commit)>,
    /// What those were about to append.
    pub additions: HashMap<String, Vec<Addition>>,
    pub partly_committed: HashSet<String>,
    /// The row counts that are not yet in this run's report.
    pub counted: Mutex<BTreeMap<String, BTreeMap<String, TaskReport>>>,
    /// Something has finished, or may have been committed.
    pub has_work: bool,
}

impl Earlier {
    fn advance(&mut self, key: &str) {
        let ends =
            key.match_indices(ITEM).filter_map(|(at, _)| Some(at + ITEM.len() + key[at + ITEM.len()..].find('/')?));
        self.advanced.extend(ends.map(|end| key[..end].to_owned()));
        self.has_work = true;
    }

    pub fn take(&mut self, line: usize, record: Record) {
        match record {
            Record::Defined { task, digest } => drop(self.digests.insert(task, digest)),
            Record::Started { key, values } => {
                if let Some((owner, id)) = key.rsplit_once(ITEM) {
                    self.loops.entry(owner.into()).or_default().started.insert(id.into(), values);
                }
            }
            Record::Advanced { key } => {
                self.advance(&key);
                self.partly_committed.insert(key);
            }
            Record::Claimed { key } => self.advance(&key),
            Record::Counted { key, tasks } => drop(self.counted.get_mut().insert(key, tasks)),
            Record::Appending { key, addition } => self.additions.entry(key).or_default().push(addition),
            Record::Committing(commit) => {
                self.advance(&commit.key);
                self.committing.insert(commit.key.clone(), (line, commit));
            }
            Record::Finished { key, failed, written } => {
                self.advance(&key);
                self.committing.remove(&key);
                self.additions.remove(&key);
                if let Some((owner, id)) = key.rsplit_once(ITEM).filter(|(_, id)| !id.contains('/')) {
                    let LoopItems { finished, started } = self.loops.entry(owner.into()).or_default();
                    finished.push(id.into());
                    started.shift_remove(id);
                    self.advanced.remove(&key);
                }
                self.finished.insert(key, Finished { line, failed, written });
            }
        }
    }

    /// Why a run of `package` that would start with the header `now` must not resume from this.
    pub fn objection(
        &self,
        then: &Header,
        now: &Header,
        package: &PackageSpec,
        max_age: Duration,
        secrets: &Secrets,
    ) -> Option<String> {
        if then.package != now.package {
            return Some(format!("it is of the package `{}`", then.package));
        }
        let age = then
            .started
            .parse::<jiff::Timestamp>()
            .map(|started| jiff::Timestamp::now().duration_since(started).unsigned_abs());
        if !age.is_ok_and(|age| age <= max_age) {
            return Some(format!(
                "it has expired: its run started at {}, and `max_age` is {}",
                then.started,
                humantime::format_duration(max_age)
            ));
        }
        for (name, old) in &then.parameters {
            if let Some(new) = now.parameters.get(name).filter(|new| *new != old) {
                let shown = |value| serde_json::json!(value).to_string();
                return Some(format!(
                    "it is from a run with other parameters: `{}` was {}, and is now {}",
                    crate::variables::bare(name),
                    shown(old),
                    shown(new)
                ));
            }
        }
        self.digests.iter().find_map(|(task, old)| match digest::of_task(package, task, secrets) {
            Some(new) if new == *old => None,
            Some(_) => Some(format!(
                "the task `{task}`, which has finished or committed, has changed, or a variable or connection that it uses has"
            )),
            None => Some(format!("the task `{task}`, which has finished or committed, is no longer in the package")),
        })
    }
}
