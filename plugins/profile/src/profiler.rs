//! Counting every column's values exactly, in bounded memory: all go through one sort.

use std::collections::HashMap;

use penstock_sdk::Sorter;
use penstock_sdk::columns::text::{TextFormat, format_column};
use penstock_sdk::columns::{SortKey, TextBuilder, nearest};
use penstock_sdk::prelude::*;

use crate::profile::{ColumnProfile, KeyProfile, Profile, Tally, VERSION, shortened};

pub struct Profiler {
    fields: Vec<Field>,
    /// The columns that are counted together: each one alone, and then each key.
    subjects: Vec<(Vec<usize>, Tally)>,
    /// Rows of a subject's number, a value's key, its text and a count.
    sorter: Sorter,
    rows: u64,
}

pub fn sorter(plan: &Plan) -> Sorter {
    Sorter::new(plan, &[SortKey::new(0), SortKey::new(1)])
}

impl Profiler {
    pub fn new(fields: &[Field], keys: &[Vec<String>], sorter: Sorter) -> Result<Self> {
        let position = |name: &String| {
            let found = fields.iter().position(|field| field.name == *name);
            found.or_else(|| fields.iter().position(|field| field.name.eq_ignore_ascii_case(name))).ok_or_else(|| {
                let near = nearest(name, fields.iter().map(|field| field.name.as_str()));
                let error = Error::new("column.unknown", format!("there is no column `{name}`")).property(["keys"]);
                near.into_iter().fold(error, |error, near| error.help(format!("did you mean `{near}`?")))
            })
        };
        let alone = |(position, field): (usize, &Field)| Ok((vec![position], Tally::new(field.data_type.is_string())));
        let together =
            |names: &Vec<String>| Ok((names.iter().map(position).collect::<Result<_>>()?, Tally::new(false)));
        let subjects = fields.iter().enumerate().map(alone).chain(keys.iter().map(together)).collect::<Result<_>>()?;
        Ok(Self { fields: fields.to_vec(), subjects, sorter, rows: 0 })
    }

    pub fn add(&mut self, rows: &Buffer) -> Result<()> {
        self.rows += rows.rows() as u64;
        for (number, (positions, tally)) in (0_u32..).zip(&mut self.subjects) {
            let keys = rows.keys(&positions.iter().copied().map(SortKey::new).collect::<Vec<_>>());
            let (mut known, mut firsts, mut counts) = (HashMap::new(), Vec::new(), Vec::new());
            for (row, key) in keys.binaries().iter().enumerate() {
                if positions.iter().any(|position| rows.columns()[*position].is_null(row)) {
                    tally.nulls += 1;
                    continue;
                }
                let value = *known.entry(key).or_insert(firsts.len());
                if value == firsts.len() {
                    firsts.push(row as u32);
                    counts.push(0_u64);
                }
                counts[value] += 1;
            }
            let parts: Vec<_> = positions
                .iter()
                .map(|position| format_column(&rows.columns()[*position].take(&firsts), &TextFormat::default()))
                .collect();
            let mut texts = TextBuilder::with_capacity(firsts.len(), 0);
            for row in 0..firsts.len() {
                parts
                    .iter()
                    .flat_map(|part| [", ", part.texts().get(row)])
                    .skip(1)
                    .for_each(|piece| texts.append(piece));
                texts.end_value();
            }
            let numbers = Column::from_vec(DataType::UInt32, vec![number; firsts.len()]);
            let columns = vec![numbers, keys.take(&firsts), texts.finish(), Column::from_vec(DataType::UInt64, counts)];
            self.sorter.push(Buffer::new(firsts.len(), columns), self.rows)?;
        }
        Ok(())
    }

    pub fn finish(mut self, host: &Host) -> Result<Profile> {
        // The value being counted: its subject, key, text and rows so far.
        let (mut subject, mut key, mut text, mut count) = (0, Vec::new(), String::new(), 0);
        while let Some(rows) = self.sorter.next_buffer()? {
            host.go_on()?;
            let [numbers, keys, texts, counts] = rows.columns() else { continue };
            for (row, number) in numbers.values::<u32>().iter().enumerate() {
                if count > 0 && (*number as usize, keys.binaries().get(row)) != (subject, &key[..]) {
                    self.subjects[subject].1.add(&text, std::mem::take(&mut count));
                }
                if count == 0 {
                    subject = *number as usize;
                    keys.binaries().get(row).clone_into(&mut key);
                    texts.texts().get(row).clone_into(&mut text);
                }
                count += counts.values::<u64>()[row];
            }
        }
        if count > 0 {
            self.subjects[subject].1.add(&text, count);
        }
        Ok(self.profile())
    }

    fn profile(&self) -> Profile {
        let is_key = |tally: &Tally| self.rows > 0 && tally.distinct == self.rows;
        let column = |(field, (_, tally)): (&Field, &(_, Tally))| ColumnProfile {
            name: field.name.clone(),
            data_type: field.data_type.to_string(),
            nulls: tally.nulls,
            distinct: tally.distinct,
            is_key: is_key(tally),
            min: tally.min.as_deref().map(shortened),
            max: tally.max.as_deref().map(shortened),
            min_length: tally.lengths.keys().next().copied(),
            max_length: tally.lengths.keys().next_back().copied(),
            values: tally.values(),
            lengths: tally.common_lengths(),
            patterns: tally.patterns(),
        };
        let key = |(positions, tally): &(Vec<usize>, Tally)| KeyProfile {
            columns: positions.iter().map(|position| self.fields[*position].name.clone()).collect(),
            nulls: tally.nulls,
            distinct: tally.distinct,
            is_key: is_key(tally),
            duplicates: tally.values().into_iter().filter(|value| value.rows > 1).collect(),
        };
        let (columns, keys) =
            (self.fields.iter().zip(&self.subjects).map(column), self.subjects[self.fields.len()..].iter().map(key));
        Profile { version: VERSION, rows: self.rows, columns: columns.collect(), keys: keys.collect() }
    }
}
