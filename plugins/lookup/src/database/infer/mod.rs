//! Inferred members: inserts the keys that the reference lacks.

mod member;

use std::collections::HashMap;

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Sieve};

use self::member::Members;
use super::Reference;
use super::fetch::Fetcher;
use super::turn::Turn;
use crate::criteria::Criteria;
use crate::index::Answer;
use crate::properties::Infer;
use crate::table::Table;

pub struct Inferrer {
    database: Database,
    members: Members,
    sieve: Sieve,
    /// A key is tried once, so what becomes of a row does not depend on where buffers end or what is cached.
    refused: HashMap<Vec<u8>, Error>,
}

impl Inferrer {
    pub fn plan(infer: &Infer, reference: &Reference, criteria: &mut Criteria, plan: &mut Plan) -> Result<Self> {
        plan.writes_to(&reference.database);
        let members = Members::plan(infer, reference, criteria, plan)?;
        Ok(Self { database: reference.database.clone(), members, sieve: Sieve::new(false), refused: HashMap::new() })
    }

    /// The reference rows of these distinct keys, after those that had none are inserted.
    pub fn fetch_or_insert(&mut self, criteria: &Criteria, wanted: &Buffer, fetcher: &mut Fetcher) -> Result<Buffer> {
        let _turn = Turn::wait(&criteria.host, &self.members.table)?;
        // Even a full cache asks, since another node may have inserted a key since it was read.
        let present = fetcher.fetch(criteria, wanted)?;
        let (keys, mut missing) = (criteria.input_keys(wanted)?, lacking(criteria, wanted, &present)?);
        let is_refused = |row: usize| !self.refused.is_empty() && self.refused.contains_key(&keys.bytes(row));
        missing.retain(|row| !criteria.has_null_key(wanted, *row as usize) && !is_refused(*row as usize));
        if missing.is_empty() {
            return Ok(present);
        }
        let new = wanted.take(&missing);
        let mut errors = self.insert(criteria, &new)?;
        // Refused keys are read too: a unique index refuses one that another task has just inserted.
        let inserted = fetcher.fetch(criteria, &new)?;
        for row in lacking(criteria, &new, &inserted)? {
            let error = errors.remove(&row).ok_or_else(|| self.vanished(criteria, &new, row as usize))?;
            self.refused.insert(keys.bytes(missing[row as usize] as usize), error);
        }
        Ok(Buffer::concat(&[present, inserted]))
    }

    /// Gives the errors of the rows that were not inserted.
    fn insert(&mut self, criteria: &Criteria, probe: &Buffer) -> Result<HashMap<u32, Error>> {
        let (rows, mut errors) = self.members.make(criteria, probe);
        let sound: Vec<u32> = (0..probe.rows() as u32).filter(|row| !errors.contains_key(row)).collect();
        let (rows, Members { table, names, .. }) = (rows.take(&sound), &self.members);
        for (at, error) in self.sieve.sift(sound.len(), |run| self.database.load(table, names, &rows.slice(run)))? {
            let key = criteria.describe_key(probe, sound[at] as usize);
            let error = Error::new(error.code(), format!("`{table}` refused a row for {key}: {error}"));
            errors.insert(sound[at], error.column(&criteria.probed[0].0));
        }
        Ok(errors)
    }

    fn vanished(&self, criteria: &Criteria, probe: &Buffer, row: usize) -> Error {
        let (key, table) = (criteria.describe_key(probe, row), &self.members.table);
        Error::new(
            "lookup.not_inferred",
            format!("a row for {key} was inserted into `{table}`, but the reference does not have it"),
        )
        .help("give `infer` the values that the reference's WHERE asks for; if the key's column pads it, set `trim`")
    }

    /// Gives each row whose key could not be inserted the reason.
    pub fn blame(&self, criteria: &Criteria, probe: &Buffer, answer: &mut Answer) -> Result<()> {
        let is_missed =
            |row: &u32| answer.found[*row as usize] == NO_ROW && !criteria.has_null_key(probe, *row as usize);
        let places: Vec<u32> = (0..probe.rows() as u32).filter(is_missed).collect();
        let missed = probe.take(&places);
        let keys = criteria.input_keys(&missed)?;
        // A key that the reference's type cannot hold was never asked for.
        let mut misfits = if keys.usable.is_some() { self.members.make(criteria, &missed).1 } else { HashMap::new() };
        for (row, place) in places.into_iter().enumerate() {
            let error = match keys.is_usable(row) {
                true if self.refused.is_empty() => None,
                true => self.refused.get(&keys.bytes(row)).cloned(),
                false => misfits.remove(&(row as u32)),
            };
            answer.errors.extend(error.map(|error| (place, error)));
        }
        Ok(())
    }
}

/// The rows of a probe whose key none of these reference rows has.
fn lacking(criteria: &Criteria, probe: &Buffer, rows: &Buffer) -> Result<Vec<u32>> {
    let found = Table::of_first_rows(&criteria.reference_keys(rows)?).find(&criteria.input_keys(probe)?);
    Ok((0..).zip(found).filter(|(_, found)| *found == NO_ROW).map(|(row, _)| row).collect())
}
