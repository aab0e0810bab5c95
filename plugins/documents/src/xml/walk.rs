//! Turning a document's elements into the rows of each output.

use std::fmt::Write;

use penstock_sdk::prelude::*;

use super::events::{Listener, Name};
use super::paths::{Cell, Places, matching};
use crate::columns::Declared;
use crate::gather::Gatherer;
use crate::{MOST_RECORD_BYTES, input, listed, too_long};

pub struct Table {
    pub output: OutputId,
    pub declared: Vec<Declared>,
    pub rows: Gatherer,
    values: Vec<Pending>,
    /// In this file.
    records: u64,
}

/// A column's value for the next row.
#[derive(Clone, Default)]
struct Pending {
    text: String,
    times: u32,
    is_null: bool,
    /// A row has been made since the element that the path starts from began.
    is_used: bool,
    was_seen: bool,
}

struct Open {
    /// Where its places start in `active`, and its text in `text`.
    places: usize,
    text: Option<usize>,
    line: u64,
    is_nil: bool,
}

pub struct Walk {
    places: Places,
    pub tables: Vec<Table>,
    /// For each place, how many elements there have been, in all files.
    counts: Vec<u64>,
    open: Vec<Open>,
    active: Vec<usize>,
    text: String,
    /// How many of the open elements want their text.
    listening: usize,
    /// Elements on the way to the records that no path names.
    strangers: Vec<String>,
}

impl Table {
    pub fn new(output: OutputId, declared: Vec<Declared>) -> Self {
        Self {
            output,
            rows: Gatherer::new(declared.len()),
            values: vec![Pending::default(); declared.len()],
            declared,
            records: 0,
        }
    }

    fn add_row(&mut self, line: u64) {
        self.rows.start(line);
        self.records += 1;
        for (column, value) in self.values.iter_mut().enumerate() {
            value.is_used = true;
            if value.times > 1 {
                let error = Error::new("xml.repeated", format!("the record has {} values for the column", value.times));
                let help = "give its path a namespace or an `@`, or make the repeated element one of the `outputs`";
                self.rows.reject(error.column(&self.declared[column].field.name).help(help));
            } else if value.times == 1 && !value.is_null {
                self.rows.set(column, &value.text);
            }
        }
    }
}

fn set(tables: &mut [Table], (table, column): Cell, text: Option<impl std::fmt::Display>) -> Result<()> {
    let Table { values, declared, .. } = &mut tables[table];
    let value = &mut values[column];
    if value.is_used && value.times == 0 {
        let error =
            Error::new("xml.order", "the value comes after records that need it, and the file is read only once");
        return Err(error
            .column(&declared[column].field.name)
            .help("read it in its own output, and join the two by `#`"));
    }
    value.text.clear();
    (value.times, value.is_null, value.was_seen) = (value.times.saturating_add(1), text.is_none(), true);
    Ok(text.map_or(Ok(()), |text| write!(value.text, "{text}"))?)
}

impl Walk {
    pub fn new(places: Places, tables: Vec<Table>) -> Self {
        let (counts, (open, text, strangers)) = (vec![0; places.0.len()], Default::default());
        Self { places, tables, counts, open, active: vec![0], text, listening: 0, strangers }
    }

    fn current(&self) -> &[usize] {
        &self.active[self.open.last().map_or(0, |open| open.places)..]
    }

    /// After a file: the signs that a path is misspelt.
    pub fn take_warnings(&mut self, path: &str) -> Vec<String> {
        let (mut warnings, strangers) = (Vec::new(), std::mem::take(&mut self.strangers));
        if self.tables[0].records == 0 && !strangers.is_empty() {
            warnings.push(format!("nothing in {path} matches `records`; it has {}", listed(strangers)));
        }
        for Table { values, declared, records, .. } in &mut self.tables {
            for (value, declared) in values.iter_mut().zip(declared) {
                if !std::mem::take(&mut value.was_seen) && *records > 0 {
                    warnings.push(input::never_seen(path, &declared.field.name, *records));
                }
            }
            *records = 0;
        }
        warnings
    }
}

impl Listener for Walk {
    fn start(&mut self, name: Name<'_>, line: u64) -> Result<()> {
        let (parents, first) = (self.active.len() - self.current().len(), self.active.len());
        for parent in parents..first {
            self.active.extend(matching(&self.places.0[self.active[parent]].children, name));
        }
        if self.active.len() == first && self.open.is_empty() {
            let wanted = listed(self.places.0[0].children.iter().map(|(step, _)| &step.local));
            let namespace = if name.namespace.is_empty() { String::new() } else { format!(" of {}", name.namespace) };
            let error = Error::new(
                "xml.no_records",
                format!("the root is `{}`{namespace}, and `records` starts at {wanted}", name.local),
            );
            return Err(error.property(["records"]));
        }
        if self.active.len() == first
            && self.tables[0].records == 0
            && self.strangers.len() < 20
            && self.current().iter().any(|place| self.places.0[*place].leads_to_records)
            && !self.strangers.iter().any(|other| other == name.local)
        {
            self.strangers.push(name.local.into());
        }
        let mut wants_text = false;
        for at in &self.active[first..] {
            let place = &self.places.0[*at];
            self.counts[*at] += 1;
            for (table, column) in &place.scopes {
                let value = &mut self.tables[*table].values[*column];
                (value.times, value.is_used) = (0, false);
            }
            place.numbers.iter().try_for_each(|cell| set(&mut self.tables, *cell, Some(self.counts[*at])))?;
            wants_text |= !place.texts.is_empty();
        }
        self.listening += usize::from(wants_text);
        self.open.push(Open { places: first, text: wants_text.then_some(self.text.len()), line, is_nil: false });
        Ok(())
    }

    fn attribute(&mut self, name: Name<'_>, value: &str) -> Result<()> {
        let first = self.active.len() - self.current().len();
        let mut cells = self.active[first..].iter().flat_map(|place| matching(&self.places.0[*place].attributes, name));
        cells.try_for_each(|cell| set(&mut self.tables, cell, Some(value)))
    }

    fn nil(&mut self) {
        self.open.last_mut().into_iter().for_each(|open| open.is_nil = true);
    }

    fn text(&mut self, text: &str) -> Result<()> {
        if self.listening > 0 {
            self.text.push_str(text);
        }
        if self.text.len() > MOST_RECORD_BYTES { Err(too_long("an element's text")) } else { Ok(()) }
    }

    fn end(&mut self) -> Result<()> {
        let Open { places, text, line, is_nil } = self.open.pop().expect("the reader pairs ends with starts");
        let ending = || self.active[places..].iter().map(|place| &self.places.0[*place]);
        if let Some(start) = text {
            let text = Some(&self.text[start..]).filter(|_| !is_nil);
            ending().flat_map(|place| &place.texts).try_for_each(|cell| set(&mut self.tables, *cell, text))?;
            self.listening -= 1;
            if self.listening == 0 {
                self.text.clear();
            }
        }
        ending().flat_map(|place| &place.records).for_each(|table| self.tables[*table].add_row(line));
        self.active.truncate(places);
        Ok(())
    }
}
