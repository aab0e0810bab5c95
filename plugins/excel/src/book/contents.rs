//! What a workbook lists, and finding the cells that `sheet` and `range` name.

use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use crate::address::{Area, split_sheet};
use crate::listed;
use crate::serial::Epoch;

pub struct Contents {
    /// Those with cells, so no charts.
    pub sheets: Vec<Sheet>,
    pub names: Vec<Name>,
    pub epoch: Epoch,
}

pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
}

/// A named range or a table.
pub struct Name {
    pub name: String,
    /// As in `Sales!$A$1:$C$9`, though it may be any formula.
    pub reference: String,
}

impl Contents {
    pub fn select(&self, sheet: Option<&str>, range: Option<&str>) -> Result<(usize, Area)> {
        let sheet = sheet.map(|name| self.sheet(name).map_err(|error| error.property(["sheet"]))).transpose()?;
        let (found, area) = match range {
            Some(range) => self.range(range.trim(), sheet).map_err(|error| error.property(["range"]))?,
            None => (sheet, Area::SHEET),
        };
        let first_shown = || self.sheets.iter().position(|sheet| !sheet.is_hidden);
        let none = || Error::new("excel.sheet", "the workbook has no visible sheet of cells").help("set `sheet`");
        Ok((found.or_else(first_shown).ok_or_else(none)?, area))
    }

    /// Packages from SSIS end a sheet's name with `$`.
    fn sheet(&self, name: &str) -> Result<usize> {
        let names = || self.sheets.iter().map(|sheet| sheet.name.as_str());
        let alike = |name: &str| names().position(|other| same(other, name));
        let found = names().position(|other| other == name).or_else(|| alike(name));
        found.or_else(|| alike(name.strip_suffix('$')?)).ok_or_else(|| {
            Error::new("excel.sheet", format!("the workbook has no sheet `{name}`")).help(
                match nearest(name, names()) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("its sheets are {}", listed(names())),
                },
            )
        })
    }

    fn range(&self, range: &str, chosen: Option<usize>) -> Result<(Option<usize>, Area)> {
        let refuse = |message: String| Error::new("excel.range", message);
        let (prefix, range) = split_sheet(range);
        let sheet = prefix.map(|name| self.sheet(&name)).transpose()?.or(chosen);
        if chosen.is_some_and(|chosen| sheet != Some(chosen)) {
            return Err(refuse("`range` and `sheet` name different sheets".into()));
        }
        // In xls, where columns end at IV, `Tax2024` is a name and no cell.
        let named: Vec<_> = self.names.iter().filter(|name| same(&name.name, range)).collect();
        if named.is_empty() {
            return Area::parse(range).map(|area| (sheet, area)).ok_or_else(|| self.unknown_name(range));
        }
        let mut places = named.iter().map(|name| self.place_of(name)).collect::<Result<Vec<_>>>()?;
        places.retain(|(found, _)| sheet.is_none_or(|sheet| sheet == *found));
        places.dedup();
        match &places[..] {
            [(sheet, area)] => Ok((Some(*sheet), area.clone())),
            [] => Err(refuse(format!("`{range}` is on another sheet: it stands for {}", named[0].reference))),
            _ => {
                let references = listed(named.iter().map(|name| name.reference.as_str()));
                Err(refuse(format!("`{range}` stands for each of {references}")).help("choose one with `sheet`"))
            }
        }
    }

    fn place_of(&self, Name { name, reference }: &Name) -> Result<(usize, Area)> {
        let (sheet, cells) = split_sheet(reference);
        sheet.and_then(|sheet| self.sheet(&sheet).ok()).zip(Area::parse(cells)).ok_or_else(|| {
            Error::new(
                "excel.range",
                format!("`{name}` stands for `{reference:.200}`, which is not one block of cells"),
            )
            .help("give the cells, as in A1:F20")
        })
    }

    fn unknown_name(&self, range: &str) -> Error {
        let names = || self.names.iter().map(|name| name.name.as_str());
        let help = match nearest(range, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if self.names.is_empty() => "it has no names; give cells, as in A1:F20, B3:F or B:F".into(),
            None => format!("its names are {}", listed(names())),
        };
        Error::new("excel.range", format!("`{range}` is neither a range of cells nor a name in the workbook"))
            .help(help)
    }
}

fn same(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}
