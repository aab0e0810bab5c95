//! Finding the declared columns in a row of names.

use std::collections::HashMap;

use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use super::properties::Declared;
use super::spell::shown;
use crate::address::column_name;
use crate::book::SheetRow;
use crate::listed;
use crate::serial::Epoch;

/// A name without its letter case, and with one space for any spaces and line ends.
pub fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A row that may be the header.
pub struct Candidate {
    row: u32,
    names: Vec<(u32, String)>,
    /// For each declared column, the sheet's columns that have its name.
    found: Vec<Vec<u32>>,
}

impl Candidate {
    pub fn new(row: &SheetRow, declared: &[Declared], epoch: Epoch) -> Self {
        let names: Vec<_> = row.filled().map(|(column, cell)| (column, shown(cell, epoch))).collect();
        let mut alike = HashMap::<_, Vec<_>>::new();
        names.iter().for_each(|name| alike.entry(folded(&name.1)).or_default().push(name));
        let find = |Declared { field, .. }: &Declared| {
            let alike = alike.get(&folded(&field.name)).map_or(&[][..], Vec::as_slice);
            let has_exact = alike.iter().any(|(_, name)| *name == field.name);
            alike.iter().filter(|(_, name)| !has_exact || *name == field.name).map(|(column, _)| *column).collect()
        };
        let found = declared.iter().map(find).collect();
        Self { row: row.index, names, found }
    }

    pub fn names_found(&self) -> usize {
        self.found.iter().filter(|columns| !columns.is_empty()).count()
    }

    /// Where each declared column is.
    pub fn columns(&self, declared: &[Declared], sheet: &str) -> Result<Vec<u32>> {
        let place = format!("row {} of the sheet `{sheet}`", self.row + 1);
        let names = || self.names.iter().map(|(_, name)| name.as_str());
        let column = |(Declared { field: Field { name, .. }, .. }, found): (&Declared, &Vec<u32>)| {
            let (message, help) = match found[..] {
                [column] => return Ok(column),
                [] => (
                    format!("no header has the column `{name}`; the nearest is {place}"),
                    match nearest(name, names()) {
                        Some(near) => format!("did you mean `{near}`?"),
                        None => format!("that row has {}; check `sheet`, or set `header: false`", listed(names())),
                    },
                ),
                [a, b, ..] => (
                    format!("{place} has `{name}` in both column {} and {}", column_name(a), column_name(b)),
                    "narrow the `range`, or set `header: false` and `skip_rows` to go by position".into(),
                ),
            };
            Err(Error::new("file.header", message).help(help).column(name).property(["columns", name]))
        };
        declared.iter().zip(&self.found).map(column).collect()
    }
}
