//! `profile-destination` and the `data-profiling` task.

use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Effect, Query, Statement, TableName};
use penstock_sdk::{ConnectionName, IfExists, Publish, Sorter};

use crate::page::page;
use crate::profiler::{Profiler, sorter};

struct Reports {
    json: Option<FilePath>,
    html: Option<FilePath>,
}

impl Reports {
    fn new(json: Option<FilePath>, html: Option<FilePath>, keys: &[Vec<String>]) -> Result<Self> {
        if keys.iter().any(Vec::is_empty) {
            return Err(Error::new("property.invalid", "a key names no column").property(["keys"]));
        }
        match (&json, &html) {
            (None, None) => Err(Error::new("property.invalid", "a profile needs a file: set `json`, `html` or both")),
            _ => Ok(Self { json, html }),
        }
    }

    fn write(&self, profiler: Profiler, host: &Host) -> Result<()> {
        let profile = profiler.finish(host)?;
        for (path, text) in [(&self.json, serde_json::to_string_pretty(&profile)?), (&self.html, page(&profile))] {
            if let Some(path) = path {
                host.create_file(path, IfExists::Replace, Publish::OnSuccess)?.write_all((text + "\n").as_bytes())?;
            }
        }
        Ok(())
    }
}

#[properties]
pub struct OfFlow {
    /// The file for the profile as JSON.
    json: Option<FilePath>,
    /// The file for the profile as a page.
    html: Option<FilePath>,
    /// Lists of columns to try as keys. Each single column is tried anyway.
    #[serde(default)]
    keys: Vec<Vec<String>>,
}

pub struct ProfileDestination {
    reports: Reports,
    profiler: Option<Profiler>,
}

impl Destination for ProfileDestination {
    type Properties = OfFlow;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("profile-destination", "Reports the NULLs, lengths, values, patterns and keys of its rows")
    }

    fn validate(OfFlow { json, html, keys }: OfFlow, plan: &mut Plan) -> Result<Self> {
        let (reports, fields) = (Reports::new(json, html, &keys)?, plan.fields().to_vec());
        fields.iter().try_for_each(|field| plan.reads::<Any>(&field.name).map(drop))?;
        Ok(Self { reports, profiler: Some(Profiler::new(&fields, &keys, sorter(plan))?) })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        self.profiler.as_mut().map_or(Ok(()), |profiler| profiler.add(rows.buffer()))
    }

    fn prepare(&mut self, host: &Host) -> Result<()> {
        self.profiler.take().map_or(Ok(()), |profiler| self.reports.write(profiler, host))
    }
}

#[properties]
pub struct OfQuery {
    /// The database.
    connection: ConnectionName,
    /// A table or a view.
    table: Option<TableName>,
    /// In place of `table`: a query, without parameters.
    sql: Option<String>,
    /// The file for the profile as JSON.
    json: Option<FilePath>,
    /// The file for the profile as a page.
    html: Option<FilePath>,
    /// Lists of columns to try as keys. Each single column is tried anyway.
    #[serde(default)]
    keys: Vec<Vec<String>>,
}

pub struct ProfileTask {
    database: Database,
    table: Option<TableName>,
    sql: Option<String>,
    keys: Vec<Vec<String>>,
    reports: Reports,
    sorter: Option<Sorter>,
}

impl Task for ProfileTask {
    type Properties = OfQuery;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new(
            "data-profiling",
            "Reports the NULLs, lengths, values, patterns and keys of a table or a query",
        )
    }

    fn validate(OfQuery { connection, table, sql, json, html, keys }: OfQuery, plan: &mut Plan) -> Result<Self> {
        if table.is_some() == sql.is_some() {
            return Err(Error::new("property.invalid", "the task needs either `table` or `sql`"));
        }
        let database = plan.host().database(&connection).map_err(|error| error.property(["connection"]))?;
        Ok(Self { database, table, sql, reports: Reports::new(json, html, &keys)?, keys, sorter: Some(sorter(plan)) })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let sql = match &self.table {
            Some(table) => {
                format!("select * from {}", self.database.dialect()?.quote_table(&self.database.table(table)?.name))
            }
            None => self.sql.clone().unwrap_or_default(),
        };
        let mut cursor = self.database.query(&Query::new(Statement::new(Effect::Reads, sql)))?;
        let mut profiler =
            Profiler::new(&cursor.fields(), &self.keys, self.sorter.take().expect("an instance runs once"))?;
        while let Some(fetched) = cursor.fetch()? {
            host.go_on()?;
            profiler.add(&fetched.whole()?)?;
        }
        self.reports.write(profiler, host)
    }
}
