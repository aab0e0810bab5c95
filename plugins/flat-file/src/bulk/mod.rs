//! `bulk-insert`: loads files into a table, all or nothing.

mod load;
mod mapping;
mod rejects;

use std::num::NonZeroU64;
use std::ops::RangeInclusive;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, TableName};
use penstock_sdk::{ConnectionName, Shortened};

use self::load::Load;
use self::mapping::Mapping;
use self::rejects::Rejects;
use crate::options::invalid;
use crate::source::{self, InOrder};

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// The table to load, which must exist.
    table: TableName,
    /// A path, or the properties of a `flat-file-source`, such as a flat-file `connection`. Without `columns`
    /// there, the header names the columns and the table gives their types.
    file: Shortened<source::Properties>,
    /// The table's columns to load: a list, or a map from each to its column in the file. By default, all that
    /// the file has.
    columns: Option<ColumnList>,
    /// Remove the table's rows first, in the same transaction.
    #[serde(default)]
    truncate: bool,
    /// The first row to load of each file. Rows count from 1, below the header.
    first_row: Option<NonZeroU64>,
    /// The last row to load of each file.
    last_row: Option<NonZeroU64>,
    /// How many bad rows may be left out before the load fails. None by default.
    #[serde(default)]
    max_rejects: u64,
    /// A CSV file for the bad rows and their reasons. It is written even if the load fails.
    rejects: Option<FilePath>,
    /// A variable that gets the number of rows loaded.
    changed_rows: Option<String>,
}

pub struct BulkInsert {
    database: Database,
    mapping: Mapping,
    truncate: bool,
    rows: RangeInclusive<u64>,
    max_rejects: u64,
    rejects: Option<FilePath>,
    changed_rows: Option<String>,
    /// The most rows and bytes that one call should load.
    buffer_size: (usize, usize),
}

impl Task for BulkInsert {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("bulk-insert", "Loads a flat file into a table")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { connection, table, file, columns, truncate, max_rejects, rejects, changed_rows, .. } =
            properties;
        let host = plan.host().clone();
        let rows = properties.first_row.map_or(1, u64::from)..=properties.last_row.map_or(u64::MAX, u64::from);
        if rows.is_empty() {
            plan.report(invalid(["last_row"], "`last_row` comes before `first_row`"));
        }
        if let Some(variable) = &changed_rows {
            plan.check(check_counter(variable, &host).map_err(|error| error.property(["changed_rows"])));
        }
        let database = host.database(&connection).map_err(|error| error.property(["connection"]))?;
        plan.writes_to(&database);
        let file = file.0.with_connection(plan).map_err(of_file)?;
        let table = database.table(&table).map_err(|error| error.property(["table"]));
        let mapping = Mapping::new(file, columns.as_ref(), table).map_err(|mut problems| {
            let last = problems.swap_remove(problems.len() - 1);
            problems.into_iter().for_each(|problem| plan.report(problem));
            last
        })?;
        let buffer_size = (plan.max_rows(), plan.max_bytes());
        let task = Self { database, mapping, truncate, rows, max_rejects, rejects, changed_rows, buffer_size };
        if !plan.is_offline() {
            plan.check(task.check_first_header(&host).map_err(of_file));
        }
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let files = &self.mapping.settings;
        let paths = files.find_paths(host).map_err(of_file)?;
        let rejects = Rejects::new(host, self.max_rejects, self.rejects.as_deref())?;
        if self.truncate {
            self.database.empty_table(&self.mapping.table).map_err(|error| error.property(["truncate"]))?;
        }
        let mut load = Load::new(self, host, rejects);
        for path in paths {
            for input in files.inputs_in(&path, host).map_err(of_file)? {
                load.input(&input).map_err(|error| of_file(error).file(&input.name))?;
            }
        }
        let loaded = load.finish();
        self.changed_rows.as_ref().map_or(Ok(()), |variable| {
            host.set_variable_text(variable, &loaded.to_string()).map_err(|error| error.property(["changed_rows"]))
        })
    }
}

impl BulkInsert {
    fn check_first_header(&self, host: &Host) -> Result<()> {
        let Some(input) = self.mapping.settings.first_input(host)? else { return Ok(()) };
        let open = || {
            let (reader, mapping) = self.mapping.open(&input, host)?;
            InOrder::open(&input.name, reader, &mapping.settings, self.buffer_size).map(drop)
        };
        open().map_err(|error| error.file(&input.name))
    }
}

fn of_file(error: Error) -> Error {
    error.under("file")
}

fn check_counter(variable: &str, host: &Host) -> Result<()> {
    match host.variable(variable)?.data_type() {
        number if number.is_integer() || matches!(number, DataType::Decimal { .. }) => Ok(()),
        other => Err(Error::new("variable.type", format!("`{variable}` is {other}, which cannot hold a count"))
            .help("declare it as int64")),
    }
}
