//! Reference rows, ready to be searched.

use penstock_sdk::columns::{Bitmap, NO_ROW};
use penstock_sdk::prelude::*;

use crate::added::Added;
use crate::criteria::Criteria;
use crate::ranges::Ranges;
use crate::table::{Duplicate, OnDuplicate, Table};

/// In place of a row: several match, and `on_duplicate` is `fail`.
pub const CONTESTED: u32 = NO_ROW - 1;

/// How a value that several reference rows match is settled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Winner {
    /// The index is not built.
    Refuse,
    /// It is found as [`CONTESTED`].
    Nobody,
    First,
    Last,
}

pub struct Index {
    added: Added,
    /// Gives the winning row or, with ranges, the first row of the key. `None` without keys.
    table: Option<Table>,
    ranges: Option<Ranges>,
    /// Without ranges: the rows whose key is another's too, where [nobody](Winner::Nobody) wins.
    contested: Option<Column>,
}

/// What was found for the rows of a probe.
pub struct Answer {
    pub added: Vec<Column>,
    /// For each row [`NO_ROW`], or anything else if it has a match.
    pub found: Vec<u32>,
    /// Each of these rows has no match.
    pub errors: Vec<(u32, Error)>,
}

impl Index {
    /// `number` gives a row's place in the whole reference, for messages.
    pub fn build(criteria: &Criteria, rows: &Buffer, number: impl Fn(usize) -> u64) -> Result<Self> {
        // Most references have no duplicates, and need no sorting.
        let duplicate = match Self::settled(criteria, rows, Winner::Refuse)? {
            Ok(index) => return Ok(index),
            Err(duplicate) => duplicate,
        };
        let winner = match criteria.on_duplicate {
            Some(OnDuplicate::Fail) if criteria.is_unordered => Winner::Nobody,
            Some(OnDuplicate::Fail) => {
                return Err(Error::new("lookup.duplicate", repeated(criteria, rows, duplicate, number)).help(SETTLE));
            }
            Some(OnDuplicate::First) => Winner::First,
            Some(OnDuplicate::Last) => Winner::Last,
            None => {
                let used = "each key's first row is used, unless `on_duplicate` says otherwise";
                criteria.warn_once(|| format!("{}; {used}", repeated(criteria, rows, duplicate, number)));
                Winner::First
            }
        };
        let sorted = (!criteria.order.is_empty()).then(|| rows.take(&rows.order(&criteria.order)));
        let index = Self::settled(criteria, sorted.as_ref().unwrap_or(rows), winner)?;
        Ok(index.expect("only `Refuse` refuses"))
    }

    fn settled(criteria: &Criteria, rows: &Buffer, winner: Winner) -> Result<Result<Self, Duplicate>> {
        let added = Added::new(criteria.added.iter().map(|(column, _)| rows.columns()[*column].clone()).collect());
        let keys = (!criteria.keys.is_empty()).then(|| criteria.reference_keys(rows)).transpose()?;
        if let Some(rule) = &criteria.range {
            let table = keys.as_ref().map(Table::of_first_rows);
            let groups =
                table.as_ref().zip(keys).map_or_else(|| vec![0; rows.rows()], |(table, keys)| table.find(&keys));
            let ranges = Ranges::build(rule, rows, &groups, winner);
            return Ok(ranges.map(|ranges| Self { added, table, ranges: Some(ranges), contested: None }));
        }
        let keys = keys.expect("a lookup has keys or a range");
        let on_duplicate = match winner {
            Winner::Refuse => OnDuplicate::Fail,
            Winner::Nobody | Winner::First => OnDuplicate::First,
            Winner::Last => OnDuplicate::Last,
        };
        Ok(Table::build(&keys, on_duplicate).map(|table| {
            let contested = (winner == Winner::Nobody).then(|| {
                let mut contested = Bitmap::filled(rows.rows(), false);
                let losers = (0..).zip(table.find(&keys)).filter(|(row, first)| first != row && *first != NO_ROW);
                losers.for_each(|(_, first)| contested.set(first as usize, true));
                Column::from_bits(contested)
            });
            Self { added, table: Some(table), ranges: None, contested }
        }))
    }

    /// For each row, some reference row with its key or else [`NO_ROW`], whatever its range.
    pub fn find_keys(&self, criteria: &Criteria, probe: &Buffer) -> Result<Vec<u32>> {
        match &self.table {
            Some(table) => Ok(table.find(&criteria.input_keys(probe)?)),
            None => Ok(vec![0; probe.rows()]),
        }
    }

    pub fn answer(&self, criteria: &Criteria, probe: &Buffer) -> Result<Answer> {
        let (mut found, mut errors) = (self.find_keys(criteria, probe)?, Vec::new());
        if let Some((ranges, rule)) = self.ranges.as_ref().zip(criteria.range.as_ref()) {
            ranges.find(rule, &probe.columns()[criteria.keys.len()], &mut found);
        }
        if self.contested.is_some() || self.ranges.is_some() {
            let is_marked = |found: u32| self.contested.as_ref().is_some_and(|marks| marks.bits().get(found as usize));
            for (row, found) in found.iter_mut().enumerate() {
                if *found == CONTESTED || (*found != NO_ROW && is_marked(*found)) {
                    *found = NO_ROW;
                    let message = format!("several reference rows match {}", criteria.describe_input(probe, row));
                    let error = Error::new("lookup.duplicate", message).column(&criteria.probed[0].0).help(SETTLE);
                    errors.push((row as u32, error));
                }
            }
        }
        Ok(Answer { added: self.added.of_rows(&found)?, found, errors })
    }

    /// The lengths of its four parts, and then their columns.
    pub fn to_columns(&self) -> Vec<Column> {
        let parts = [
            self.added.columns.clone(),
            self.table.as_ref().map(Table::to_columns).unwrap_or_default(),
            self.ranges.as_ref().map(Ranges::to_columns).unwrap_or_default(),
            self.contested.iter().cloned().collect(),
        ];
        let lengths = Column::from_vec(DataType::UInt32, parts.iter().map(|part| part.len() as u32).collect());
        [lengths].into_iter().chain(parts.into_iter().flatten()).collect()
    }

    pub fn from_columns(columns: &[Column]) -> Self {
        let (lengths, mut rest) = (columns[0].values::<u32>(), &columns[1..]);
        let [added, table, ranges, contested] =
            std::array::from_fn(|part| rest.split_off(..lengths[part] as usize).expect("`to_columns` made them"));
        Self {
            added: Added::new(added.to_vec()),
            table: (!table.is_empty()).then(|| Table::from_columns(table)),
            ranges: (!ranges.is_empty()).then(|| Ranges::from_columns(ranges)),
            contested: contested.first().cloned(),
        }
    }
}

const SETTLE: &str = "make the reference's keys unique, or set `on_duplicate` to `first` or `last`";

fn repeated(
    criteria: &Criteria,
    rows: &Buffer,
    Duplicate(first, second): Duplicate,
    number: impl Fn(usize) -> u64,
) -> String {
    let key = criteria.describe_reference(rows, second);
    let what = match (&criteria.range, key.is_empty()) {
        (None, _) => format!("{key} more than once"),
        (Some(_), true) => "ranges that overlap".into(),
        (Some(_), false) => format!("ranges that overlap for {key}"),
    };
    if criteria.is_unordered {
        return format!("the reference has {what}");
    }
    format!("the reference has {what}, in its rows {} and {}", number(first) + 1, number(second) + 1)
}
