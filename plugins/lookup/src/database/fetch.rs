//! Reads the reference rows of some keys.

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, Effect, Query};

use super::narrow::Narrowing;
use super::{Reference, Source};
use crate::collect::Collector;
use crate::criteria::Criteria;
use crate::table::Table;

pub struct Fetcher {
    reference: Reference,
    /// Each with its column of the probe.
    narrowings: Vec<(usize, Narrowing)>,
    keys_per_query: usize,
    has_asked: bool,
}

impl Fetcher {
    pub fn plan(reference: &Reference, criteria: &Criteria) -> Result<Self> {
        let (select, values) = reference.select(&criteria.fields);
        let own_parameters = values.len();
        if let Source::Statement(statement, _) = &reference.rows {
            let help = "a partial cache, no cache and `infer` need `sql` that can stand as a subquery";
            if statement.effect() != Effect::Reads {
                return Err(Error::invalid("sql", "this is not a plain query").help(help));
            }
            let described = reference.database.describe(&Query::new(select).parameters(values));
            described.map_err(|error| error.property(["sql"]).help(help))?;
        }
        let mut narrowings = Vec::new();
        for (at, key) in criteria.keys.iter().enumerate() {
            let (field, stored) = reference.column(&criteria.fields[key.reference].name)?;
            let input = criteria.probed[at].1.data_type();
            let narrowing = Narrowing::new(reference.dialect, input, field.data_type, stored, criteria.folding);
            narrowings.extend(narrowing.map(|narrowing| (at, narrowing)));
        }
        // SQLite takes 32,766 parameters, SQL Server 2,100 and Oracle 1,000 in a list. PostgreSQL may get two for a key,
        // and through ODBC an older libpq loses the connection past 7,498.
        let most_values: usize = match reference.dialect {
            Dialect::Sqlite => 10_000,
            Dialect::Postgres => 3_500,
            Dialect::SqlServer => 2_000,
            _ => 1_000,
        };
        let keys_per_query = most_values.saturating_sub(own_parameters).checked_div(narrowings.len());
        let keys_per_query = keys_per_query.unwrap_or(u32::MAX as usize).max(1);
        Ok(Self { reference: reference.clone(), narrowings, keys_per_query, has_asked: false })
    }

    /// All the rows that have one of these distinct keys, and no others.
    pub fn fetch(&mut self, criteria: &Criteria, wanted: &Buffer) -> Result<Buffer> {
        if !std::mem::replace(&mut self.has_asked, true) && self.narrowings.is_empty() {
            criteria
                .host
                .warn("the database cannot be asked for keys of this type, so each query reads the whole reference");
        }
        let mut collector = Collector::new(&criteria.fields);
        for start in (0..wanted.rows()).step_by(self.keys_per_query) {
            let batch = wanted.slice(start..wanted.rows().min(start.saturating_add(self.keys_per_query)));
            let (mut statement, mut parameters) = self.reference.select(&criteria.fields);
            for (index, (at, narrowing)) in self.narrowings.iter().enumerate() {
                let so_far = statement.text(if index == 0 { " WHERE " } else { " AND " });
                statement = narrowing.add(&batch.columns()[*at], so_far, &mut parameters)?;
            }
            let asked = Table::of_first_rows(&criteria.input_keys(&batch)?);
            self.reference.read((statement, parameters), &criteria.fields, |candidates| {
                let found = (0..).zip(asked.find(&criteria.reference_keys(&candidates)?));
                let kept: Vec<u32> = found.filter(|(_, key)| *key != NO_ROW).map(|(row, _)| row).collect();
                collector.push(&candidates.take(&kept))
            })?;
        }
        Ok(collector.finish())
    }
}
