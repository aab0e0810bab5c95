//! A component's requests to a database, and the snapshot's part in those of validation.

use std::sync::Arc;

use penstock_columns::Buffer;
use penstock_contract::{Error, SqlReply, SqlRequest};
use serde_json::{Value as Json, json};

use super::link::Link;
use super::{Checked, NodeServices, World, not_opened};
use crate::diagnostic::{Location, Problem};
use crate::metadata::Record;
use crate::secrets::UNAVAILABLE;

pub(super) const PROTOCOL: &str = "sql";

impl World {
    /// Whether the connection lacks only a secret, which a check against a snapshot can do without.
    pub fn is_spared(&self, connection: &str, problems: &[Problem]) -> bool {
        problems.iter().all(|problem| problem.code == UNAVAILABLE)
            && self.is_offline()
            && Record::of(&self.frame.package).dialect(connection).is_some()
    }
}

/// A connection that serves several kinds of database leaves it out.
fn dialect_in(settings: &str) -> Option<String> {
    Some(serde_json::from_str::<Json>(settings).ok()?["dialect"].as_str()?.into())
}

impl NodeServices {
    /// `None` once the task runs: the tables that it then asks about may be its own temporary ones.
    fn record(&self) -> Option<Record<'_>> {
        (!self.world.is_running()).then(|| Record::of(&self.world.frame.package))
    }

    pub(super) fn database_settings(&self, name: &str) -> Checked<String> {
        let settings = self.settings(name, PROTOCOL);
        let Some(record) = self.record() else { return settings };
        match settings {
            Ok(settings) => {
                dialect_in(&settings).inspect(|dialect| record.hear_dialect(name, dialect));
                Ok(settings)
            }
            Err(error) if self.is_offline() && [UNAVAILABLE, Error::OFFLINE].contains(&error.code.as_str()) => {
                record.dialect(name).map(|dialect| json!({"dialect": dialect}).to_string()).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn sql(&self, name: &str, request: SqlRequest, rows: Buffer) -> Checked<(SqlReply, Buffer)> {
        let has_one_row = rows.rows() == 1;
        self.ask_database(name, request, rows).map_err(|mut error| {
            // A guess at the guilty row says nothing then, and would be shown as a file's line.
            error.line = error.line.filter(|_| !has_one_row);
            error
        })
    }

    fn ask_database(&self, name: &str, request: SqlRequest, rows: Buffer) -> Checked<(SqlReply, Buffer)> {
        use SqlRequest::*;
        match request {
            Dialect | ListTables | DescribeTable(_) | Describe(_) => {}
            Query(_) | Fetch(_) | Close(_) | Execute(_) | ExecuteAll(_) | Load(_) | Recall(_) | Remember(_) => {
                self.world.require_running("run SQL")?;
            }
            Begin | Check | Commit | Rollback | SessionId | Blocks(_) => {
                return Err(Error::contract("the plugin sent a request that is the host's alone"));
            }
        }
        self.reach.allow_connection(name)?;
        let link = self.world.linked(name);
        if self.is_offline() {
            let answer = self.record().and_then(|record| record.answer(name, &request));
            let unanswered = || link.and_then(|_| Err(not_opened(&format!("the connection `{name}`"))));
            return answer.unwrap_or_else(unanswered).map(|reply| (reply, Buffer::default()));
        }
        let link = link?;
        let Some(record) = self.record().filter(Record::listens) else { return self.world.sql(&link, request, rows) };
        let (reply, rows) = self.world.sql(&link, request.clone(), rows)?;
        let drift = record.hear(&self.world.frame, (name, &self.dialect(&link)?), &request, &reply);
        self.drifts.lock().extend(drift);
        Ok((reply, rows))
    }

    fn dialect(&self, link: &Arc<Link>) -> Checked<String> {
        let ask = || match self.world.sql(link, SqlRequest::Dialect, Buffer::default())?.0 {
            SqlReply::Text(Some(dialect)) => Ok(dialect),
            _ => Err(Error::contract("a database did not name its dialect")),
        };
        dialect_in(&link.offer.settings).map_or_else(ask, Ok)
    }

    /// The errors among the changes that the component's validation has met. It warns of the others.
    pub fn drift(&self, at: &Location, is_used: impl Fn(&str) -> bool) -> Vec<Problem> {
        let drifts = std::mem::take(&mut *self.drifts.lock());
        drifts.into_iter().filter_map(|drift| drift.judge(&self.world.frame, (&self.component, at), &is_used)).collect()
    }
}
