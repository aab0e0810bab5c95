//! Moves the rows of each input into the table, a buffer at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::Sieve;

use super::BulkInsert;
use super::mapping::Mapping;
use super::rejects::Rejects;
use crate::read::archive::Input;
use crate::read::counted;
use crate::source::{InOrder, Parsed};

/// The first error of each bad row.
type Faults = BTreeMap<usize, Error>;

pub struct Load<'a> {
    task: &'a BulkInsert,
    host: &'a Host,
    rejects: Rejects,
    sieve: Sieve,
    loaded: u64,
}

impl<'a> Load<'a> {
    pub fn new(task: &'a BulkInsert, host: &'a Host, rejects: Rejects) -> Self {
        Self { task, host, rejects, sieve: Sieve::new(task.max_rejects == 0), loaded: 0 }
    }

    pub fn input(&mut self, input: &Input) -> Result<()> {
        let BulkInsert { mapping, rows: wanted, buffer_size, .. } = self.task;
        let (reader, mapping) = mapping.open(input, self.host)?;
        let Some(mut file) = InOrder::open(&input.name, reader, &mapping.settings, *buffer_size)? else {
            return Ok(());
        };
        let mut before = 0;
        while before < *wanted.end()
            && let Some(parsed) = file.next_rows()?
        {
            self.host.go_on()?;
            let count = parsed.buffer.rows() as u64;
            let within = |row: u64| row.saturating_sub(before).min(count) as usize;
            let faults = self.rows(&parsed, within(wanted.start() - 1)..within(*wanted.end()), &mapping)?;
            let records = file.records(faults.keys().map(|row| parsed.lines[*row]))?;
            let lines = faults.into_iter().map(|(row, error)| (parsed.lines[row], error));
            self.rejects.add(&input.name, lines.zip(records))?;
            before += count;
            self.host.progress(&input.name, before, None);
        }
        file.take_warnings().into_iter().for_each(|warning| self.host.warn(warning));
        Ok(())
    }

    /// Loads the good ones among these rows.
    fn rows(&mut self, parsed: &Parsed, rows: Range<usize>, mapping: &Mapping) -> Result<Faults> {
        let (mut faults, read) = (Faults::new(), parsed.buffer.columns());
        for (row, error, _) in &parsed.errors {
            faults.entry(*row).or_insert_with(|| error.clone());
        }
        let mut columns = Vec::new();
        for (position, column) in &mapping.feeds {
            let (fitted, misfits) = column.fit(&read[*position]);
            for (row, misfit) in misfits {
                let error = || Error::from(misfit).column(&column.name).value(read[*position].value(row as usize));
                faults.entry(row as usize).or_insert_with(error);
            }
            columns.push(fitted);
        }
        faults.retain(|row, _| rows.contains(row));

        // Rows after the one that ends the load need not be tried; those before it may hold an earlier error.
        let end = faults.keys().nth(self.rejects.room()).copied().unwrap_or(rows.end);
        let mut kept = Bitmap::filled(parsed.buffer.rows(), true);
        (0..rows.start).chain(faults.keys().copied()).chain(end..kept.len()).for_each(|row| kept.set(row, false));
        let (all, origins) = (Buffer::new(kept.len(), columns), kept.ones());
        let values = if origins.len() == all.rows() { all } else { all.take(&origins) };

        let names: Vec<String> = mapping.feeds.iter().map(|(_, column)| column.name.clone()).collect();
        let write = |run| self.task.database.load(&mapping.table.name, &names, &values.slice(run));
        let refused = self.sieve.sift(values.rows(), write)?;
        self.loaded += (values.rows() - refused.len()) as u64;
        for (row, error) in refused {
            let blamed = names.iter().position(|name| Some(name.as_str()) == error.column_name());
            let value = blamed.map(|column| values.columns()[column].value(row));
            faults.insert(origins[row] as usize, value.into_iter().fold(error, Error::value));
        }
        Ok(faults)
    }

    /// Says what was done, and gives the number of rows loaded.
    pub fn finish(self) -> u64 {
        self.rejects.finish();
        let rows = counted(self.loaded.try_into().unwrap_or(usize::MAX), "row");
        self.host.inform(format!("loaded {rows} into {}", self.task.mapping.table.name));
        self.loaded
    }
}
