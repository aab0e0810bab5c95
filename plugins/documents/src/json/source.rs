//! `json-source`. The first instance cuts out records, and workers parse them.

use std::collections::VecDeque;

use penstock_sdk::columns::Parts;
use penstock_sdk::prelude::*;
use penstock_sdk::{Extent, Guess, Range};

use super::record::Places;
use super::scanner::Scanner;
use super::{is_named_as_lines, steps};
use crate::columns::{self, Columns, Declared};
use crate::gather::Gatherer;
use crate::{MOST_RECORD_BYTES, input};

#[properties]
pub struct Properties {
    /// The file, a pattern such as `in/*.jsonl`, or `-` for standard input. One that ends in `.gz` is unpacked.
    path: FilePath,
    /// Each column's name and type, or `{type, path, format}`.
    columns: Columns,
    /// The keys that lead to the array of records, as in `data/items`. By default it is the document itself.
    records: Option<String>,
    /// Whether each line is a record, so that a broken one is an error of its row alone. By default, if the
    /// name ends in `.jsonl` or `.ndjson`.
    lines: Option<bool>,
}

pub struct JsonSource {
    properties: Properties,
    declared: Vec<Declared>,
    places: Places,
    host: Host,
    output: OutputId,
    max_rows: usize,
    max_bytes: usize,
    paths: VecDeque<String>,
    reading: Option<Reading>,
}

struct Reading {
    path: String,
    scanner: Scanner,
    /// For each column, whether a record has had it, and how many were looked at.
    seen: Vec<bool>,
    sampled: u64,
}

/// How many of a file's records may lack a column before that is worth a warning.
const SAMPLE_RECORDS: u64 = 1000;

impl Source for JsonSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("json-source", "Reads JSON and JSON Lines").guesses()
    }

    fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
        super::guess::guess(path, given, host).map_err(|error| error.file(path))
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if properties.records.is_some() && properties.lines == Some(true) {
            return Err(Error::invalid("lines", "with `records`, a line is not a record").help("leave `lines` out"));
        }
        let declared = columns::declared(&properties.columns)?;
        if !plan.is_offline() {
            plan.check(input::find(plan.host(), &properties.path));
        }
        plan.splittable();
        plan.resumable();
        Ok(Self {
            properties,
            output: plan.produces("output", &columns::fields(&declared)),
            places: Places::new(&declared),
            declared,
            host: plan.host().clone(),
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes().min(MOST_RECORD_BYTES),
            paths: VecDeque::new(),
            reading: None,
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.paths = input::find(host, &self.properties.path)?;
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(&self.paths)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let mut reading = match self.reading.take() {
            Some(reading) => reading,
            None => match self.paths.pop_front() {
                Some(path) => self.open(&path).map_err(|error| error.file(path))?,
                None => return Ok(Progress::Done),
            },
        };
        let (mut text, mut offsets, mut lines, mut has_more) = (Vec::new(), vec![0], Vec::new(), true);
        while has_more && (lines.is_empty() || lines.len() < self.max_rows && text.len() < self.max_bytes) {
            let line = reading.scanner.next(&mut text).map_err(|error| error.file(&reading.path))?;
            lines.extend(line.map(|line| line - 1));
            offsets.extend(line.map(|_| text.len() as i32));
            has_more = line.is_some();
        }
        let records = Column::from_parts(DataType::Binary, lines.len(), Parts::variable(offsets, text));
        let records = records.map_err(input::unreadable)?;
        self.sample(&mut reading, &records, has_more);
        let blank_lines = std::mem::take(&mut reading.scanner.blank_lines);
        if lines.len() + blank_lines > 0 {
            let mut range = Range::new(0, lines.len() as u64, serde_json::to_vec(&(&reading.path, blank_lines))?);
            (range.first_line, range.columns) = (Some(1), vec![records, Column::from_vec(DataType::UInt64, lines)]);
            output.send_range(range);
        }
        self.reading = has_more.then_some(reading);
        Ok(Progress::More)
    }

    fn read_range(&mut self, range: &Range, output: &mut Output) -> Result<Extent> {
        let (path, blank_lines): (String, usize) = serde_json::from_slice(&range.context)?;
        let (records, lines) = (range.columns[0].binaries(), range.columns[1].values::<u64>());
        let (mut rows, mut found) = (Gatherer::new(self.declared.len()), Vec::new());
        for (record, line) in records.iter().zip(lines) {
            rows.start(*line);
            self.places.read(record, &self.declared, &mut found, &mut rows);
        }
        let batch = rows.finish(&self.declared, &path, |_, row| String::from_utf8_lossy(records.get(row)).into());
        output.send(self.output, batch.skipped(blank_lines));
        Ok(Extent::new(range.start, range.end, 0))
    }
}

impl JsonSource {
    fn open(&self, path: &str) -> Result<Reading> {
        let Properties { records, lines, .. } = &self.properties;
        let is_lines = lines.unwrap_or(records.is_none() && is_named_as_lines(path));
        let scanner = Scanner::open(&self.host, path, is_lines, records.as_deref().map(steps).unwrap_or_default())?;
        Ok(Reading { path: path.into(), scanner, seen: vec![false; self.declared.len()], sampled: 0 })
    }

    fn sample(&self, reading: &mut Reading, records: &Column, has_more: bool) {
        let (wanted, mut found) = (SAMPLE_RECORDS - reading.sampled, Vec::new());
        for record in records.binaries().iter().take(wanted as usize) {
            self.places.find(record, &mut found).ok();
            self.places.columns_in(&found).for_each(|column| reading.seen[column] = true);
            reading.sampled += 1;
        }
        if wanted > 0 && (reading.sampled == SAMPLE_RECORDS || !has_more) && reading.seen.contains(&true) {
            for (declared, _) in self.declared.iter().zip(&reading.seen).filter(|(_, is_seen)| !**is_seen) {
                self.host.warn(input::never_seen(&reading.path, &declared.field.name, reading.sampled));
            }
        }
    }
}
