//! `xml-source`.

use std::collections::VecDeque;

use penstock_sdk::Guess;
use penstock_sdk::prelude::*;

use super::events::Events;
use super::paths::Places;
use super::walk::{Table, Walk};
use super::{shape, xsd};
use crate::columns::{self, Columns};
use crate::gather::Gatherer;
use crate::{MOST_RECORD_BYTES, input};

#[properties]
pub struct Properties {
    /// The file, a pattern such as `in/*.xml`, or `-` for standard input. One that ends in `.gz` is unpacked.
    path: FilePath,
    /// The elements that are rows, from the root: `orders/order`.
    records: Option<String>,
    /// Each column's name and type, or `{type, path, format}`.
    columns: Option<Columns>,
    /// More outputs, by name, such as for the elements that repeat inside a record.
    #[serde(default)]
    outputs: Map<Records>,
    /// The prefixes that paths use, each with its namespace. A name without a prefix matches any namespace.
    #[serde(default)]
    namespaces: Map<String>,
    /// An XSD that gives the outputs and their columns, in place of `records`, `columns` and `outputs`.
    schema: Option<FilePath>,
}

#[properties]
struct Records {
    /// The elements that are rows, from the root.
    records: String,
    /// Each column's name and type, or `{type, path, format}`.
    columns: Columns,
}

/// Sending nothing for longer than this would keep a cancelled flow waiting.
const MOST_EVENTS_AT_ONCE: usize = 1 << 20;

pub struct XmlSource {
    pattern: String,
    walk: Walk,
    host: Host,
    max_rows: usize,
    max_bytes: usize,
    paths: VecDeque<String>,
    reading: Option<(String, Events)>,
}

impl Source for XmlSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xml-source", "Reads the elements of XML files as rows, with an output for each kind")
            .guesses()
    }

    fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
        super::guess::guess(path, given, host).map_err(|error| error.file(path))
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { path, records, columns, outputs, namespaces, .. } = properties.with_schema(plan.host())?;
        let Some((records, columns)) = records.zip(columns) else {
            let error = Error::invalid("records", "the source needs `records` and `columns`, or a `schema`");
            return Err(error.help("`penstock guess FILE` writes them"));
        };
        if let Some(name) = outputs.keys().find(|name| ["output", "error"].contains(&name.as_str())) {
            return Err(Error::invalid("outputs", format!("the source has an output `{name}` already")));
        }
        let (mut places, mut tables) = (Places::new(), Vec::new());
        for (name, Records { records, columns }) in
            [("output".into(), Records { records, columns })].into_iter().chain(outputs)
        {
            let declared = columns::declared(&columns)
                .and_then(|declared| places.add(tables.len(), &records, &declared, &namespaces).map(|()| declared));
            let declared = declared
                .map_err(|error| if tables.is_empty() { error } else { error.under(&name).under("outputs") })?;
            tables.push(Table::new(plan.produces(&name, &columns::fields(&declared)), declared));
        }
        if !plan.is_offline() {
            plan.check(input::find(plan.host(), &path));
        }
        if tables.len() == 1 {
            plan.resumable();
        }
        Ok(Self {
            pattern: path.to_string(),
            walk: Walk::new(places, tables),
            host: plan.host().clone(),
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes().min(MOST_RECORD_BYTES),
            paths: VecDeque::new(),
            reading: None,
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.paths = input::find(host, &self.pattern)?;
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(&self.paths)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let (path, mut events) = match self.reading.take() {
            Some(reading) => reading,
            None => match self.paths.pop_front() {
                Some(path) => (path.clone(), Events::open(&self.host, &path).map_err(|error| error.file(path))?),
                None => return Ok(Progress::Done),
            },
        };
        let mut has_more = true;
        for _ in 0..MOST_EVENTS_AT_ONCE {
            has_more = events.next(&mut self.walk).map_err(|error| error.file(&path))?;
            if !has_more
                || self
                    .walk
                    .tables
                    .iter()
                    .any(|Table { rows, .. }| rows.rows() >= self.max_rows || rows.bytes() > self.max_bytes)
            {
                break;
            }
        }
        for Table { output: id, declared, rows, .. } in
            self.walk.tables.iter_mut().filter(|table| table.rows.rows() > 0)
        {
            let as_json = |rows: &Gatherer, row: usize| {
                let values = declared
                    .iter()
                    .enumerate()
                    .map(|(column, declared)| (declared.field.name.clone(), rows.get(row, column)));
                values.collect::<serde_json::Value>().to_string()
            };
            output.send(*id, std::mem::replace(rows, Gatherer::new(declared.len())).finish(declared, &path, as_json));
        }
        match has_more {
            true => self.reading = Some((path, events)),
            false => self.walk.take_warnings(&path).into_iter().for_each(|warning| self.host.warn(warning)),
        }
        Ok(Progress::More)
    }
}

impl Properties {
    fn with_schema(self, host: &Host) -> Result<Self> {
        let Some(schema) = &self.schema else { return Ok(self) };
        if self.records.is_some() || self.columns.is_some() || !self.outputs.is_empty() {
            let error = Error::invalid("schema", "a `schema` takes the place of `records`, `columns` and `outputs`");
            return Err(error.help("to change what it gives, start from `penstock guess FILE.xsd`"));
        }
        let root = xsd::read(host, schema).map_err(|error| error.file(&**schema).property(["schema"]))?;
        Ok(serde_json::from_value(shape::properties(&self.path, &root)?)?)
    }
}
