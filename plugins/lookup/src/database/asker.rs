//! Answers a buffer from what is cached, and asks the database for the rest.

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

use super::Reference;
use super::cache::{Level, Levels};
use super::fetch::Fetcher;
use super::infer::Inferrer;
use crate::criteria::Criteria;
use crate::index::{Answer, Index};
use crate::properties::{Cache, Properties};
use crate::table::Table;

const DEFAULT_CACHE_MB: u32 = 64;

pub struct Asker {
    fetcher: Fetcher,
    levels: Levels,
    inferrer: Option<Inferrer>,
}

impl Asker {
    /// `None` if a full cache has every answer.
    pub fn plan(
        properties: &Properties,
        reference: &Reference,
        criteria: &mut Criteria,
        plan: &mut Plan,
    ) -> Result<Option<Self>> {
        let megabytes = match reference.cache {
            Cache::Full if properties.infer.is_none() => return Ok(None),
            Cache::Full | Cache::Partial => properties.cache_mb.unwrap_or(DEFAULT_CACHE_MB),
            Cache::None => 0,
        };
        let inferrer = properties.infer.as_ref().map(|infer| Inferrer::plan(infer, reference, criteria, plan));
        Ok(Some(Self {
            inferrer: inferrer.transpose()?,
            fetcher: Fetcher::plan(reference, criteria)?,
            levels: Levels::new((megabytes as usize) << 20),
        }))
    }

    /// `whole` is the reference as it was before the first row, if the cache is full.
    pub fn answer(&mut self, criteria: &Criteria, whole: Option<&Index>, probe: &Buffer) -> Result<Answer> {
        let mut gathering = Gathering::new(criteria, probe);
        if let Some(index) = whole {
            gathering.take(index, |rest| index.find_keys(criteria, rest))?;
        }
        for level in self.levels.iter() {
            gathering.take(&level.index, |rest| level.find_keys(criteria, rest))?;
        }
        let wanted = gathering.rest.take(&Table::distinct(&criteria.input_keys(&gathering.rest)?));
        if wanted.rows() > 0 {
            let rows = match &mut self.inferrer {
                Some(inferrer) => inferrer.fetch_or_insert(criteria, &wanted, &mut self.fetcher)?,
                None => self.fetcher.fetch(criteria, &wanted)?,
            };
            let level = Level::new(criteria, &wanted, rows)?;
            gathering.take(&level.index, |rest| level.find_keys(criteria, rest))?;
            self.levels.keep(criteria, level)?;
        }
        let mut answer = gathering.finish();
        if let Some(inferrer) = &self.inferrer {
            inferrer.blame(criteria, probe, &mut answer)?;
        }
        Ok(answer)
    }
}

/// An answer that is put together from several indexes.
struct Gathering<'a> {
    criteria: &'a Criteria,
    /// The rows that are not answered yet, and where each is in the probe.
    rest: Buffer,
    places: Vec<u32>,
    /// The added columns so far, in which `found` gives each row's place.
    pieces: Vec<Buffer>,
    found: Vec<u32>,
    errors: Vec<(u32, Error)>,
}

impl<'a> Gathering<'a> {
    fn new(criteria: &'a Criteria, probe: &Buffer) -> Self {
        let none = criteria.added.iter().map(|(column, _)| Column::nulls(criteria.fields[*column].data_type, 0));
        Self {
            criteria,
            rest: probe.clone(),
            places: (0..probe.rows() as u32).collect(),
            pieces: vec![Buffer::new(0, none.collect())],
            found: vec![NO_ROW; probe.rows()],
            errors: Vec::new(),
        }
    }

    /// Answers from this index the rows whose key it `knows`.
    fn take(&mut self, index: &Index, knows: impl FnOnce(&Buffer) -> Result<Vec<u32>>) -> Result<()> {
        if self.places.is_empty() {
            return Ok(());
        }
        let keys = knows(&self.rest)?;
        let (known, unknown): (Vec<u32>, Vec<u32>) =
            (0..keys.len() as u32).partition(|row| keys[*row as usize] != NO_ROW);
        if known.is_empty() {
            return Ok(());
        }
        let asked = if unknown.is_empty() { self.rest.clone() } else { self.rest.take(&known) };
        let Answer { added, found, errors } = index.answer(self.criteria, &asked)?;
        let place = |row: u32| self.places[known[row as usize] as usize];
        let before = self.pieces.iter().map(Buffer::rows).sum::<usize>() as u32;
        for (row, _) in (0..).zip(found).filter(|(_, found)| *found != NO_ROW) {
            self.found[place(row) as usize] = before + row;
        }
        self.errors.extend(errors.into_iter().map(|(row, error)| (place(row), error)));
        self.pieces.push(Buffer::new(known.len(), added));
        self.rest = self.rest.take(&unknown);
        self.places = unknown.iter().map(|row| self.places[*row as usize]).collect();
        Ok(())
    }

    fn finish(self) -> Answer {
        let added = Buffer::concat(&self.pieces).columns().iter().map(|all| all.take_or_null(&self.found)).collect();
        Answer { added, found: self.found, errors: self.errors }
    }
}
