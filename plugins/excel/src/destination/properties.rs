//! The destination's properties, and the checked columns made from them.

use std::collections::HashSet;

use penstock_sdk::prelude::*;

use super::cells::{MOST_TEXT_UNITS, utf16_units};
use super::styles::Styles;
use crate::address::{COLUMNS, column_name};
use crate::invalid;

#[properties]
pub struct Properties {
    /// The xlsx workbook to write.
    pub path: FilePath,
    /// The name of its one sheet. `Sheet1` by default.
    sheet: Option<String>,
    /// The columns to write: a list, or a map from a new name to the column. All of them by default.
    columns: Option<ColumnList>,
    /// Whether a row of column names comes first. True by default.
    pub header: Option<bool>,
    /// How Excel shows a column of numbers, dates or times, in its own codes: `dd/mm/yyyy`, `#,##0.00`.
    #[serde(default)]
    formats: Map<String>,
    /// What to do when the file exists.
    #[serde(default)]
    pub if_exists: IfWorkbookExists,
    /// Keeps the rows written so far if the flow fails.
    #[serde(default)]
    pub keep_on_failure: bool,
}

#[properties]
#[derive(Clone, Copy, Default)]
pub enum IfWorkbookExists {
    #[default]
    Replace,
    Fail,
}

pub struct SheetColumn {
    pub name: String,
    pub input: InputColumn,
    /// As in `AB`.
    pub letters: String,
    /// For its values, and for those with a fraction of a second.
    pub styles: [usize; 2],
    /// In characters. Excel shows `####` for a date that does not fit.
    pub width: usize,
}

impl Properties {
    pub fn sheet(&self) -> &str {
        self.sheet.as_deref().unwrap_or("Sheet1")
    }

    /// Mistakes are reported to the plan.
    pub fn check(&self, plan: &mut Plan, styles: &mut Styles) -> Vec<SheetColumn> {
        plan.check(self.check_names());
        let names: Vec<(String, String)> = match &self.columns {
            Some(columns) => columns.iter().map(|(name, existing)| (name.into(), existing.into())).collect(),
            None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
        };
        if !(1..=COLUMNS as usize).contains(&names.len()) {
            plan.report(invalid(["columns"], format!("a sheet has 1 to {COLUMNS} columns, not {}", names.len())));
        }
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for (index, (name, existing)) in (0..).zip(&names) {
            if !seen.insert(name) {
                plan.report(Error::new("column.clash", format!("`{name}` is listed twice")).property(["columns"]));
            }
            let input = plan.reads(existing).map_err(|error| error.property(["columns", name]));
            columns.extend(plan.check(input.and_then(|input| self.column(index, name, input, styles))));
        }
        for name in self.formats.keys().filter(|name| !seen.contains(name)) {
            plan.report(invalid(["formats", name], format!("`{name}` is not one of the columns that are written")));
        }
        columns
    }

    fn check_names(&self) -> Result<()> {
        let (sheet, path) = (self.sheet(), self.path.to_ascii_lowercase());
        if [".xls", ".xlsb", ".xlsm"].iter().any(|extension| path.ends_with(extension)) {
            return Err(invalid(["path"], "only xlsx workbooks are written").help("end the name in .xlsx"));
        }
        if !(1..=31).contains(&utf16_units(sheet))
            || sheet
                .contains(|character: char| character.is_control() || "\\/?*[]:\u{fffe}\u{ffff}".contains(character))
            || sheet.trim_matches('\'') != sheet
            || sheet.eq_ignore_ascii_case("history")
        {
            return Err(invalid(["sheet"], format!("Excel allows no sheet named `{sheet}`")).help(
                "use 1 to 31 characters, without \\ / ? * [ ] : or an apostrophe at either end, and not History",
            ));
        }
        Ok(())
    }

    fn column(&self, index: u32, name: &str, input: InputColumn, styles: &mut Styles) -> Result<SheetColumn> {
        if utf16_units(name) > MOST_TEXT_UNITS {
            return Err(invalid(["columns"], format!("the name `{name:.40}…` is too long for a cell")));
        }
        let codes = match (self.formats.get(name), usual_formats(input.data_type())) {
            (Some(_), None) => return Err(invalid(["formats", name], "only numbers, dates and times take a format")),
            (Some(code), _) => {
                check_format(code).map_err(|reason| invalid(["formats", name], reason))?;
                [code.clone(), code.clone()]
            }
            (None, usual) => usual.unwrap_or_else(|| ["General".into(), "General".into()]),
        };
        let width = codes[1].len().max(name.chars().count()).clamp(14, 60) + 2;
        let styles = codes.map(|code| styles.with_format(code));
        Ok(SheetColumn { name: name.into(), input, letters: column_name(index), styles, width })
    }
}

/// For whole seconds and for fractions of one. `None` for the types that have no format.
fn usual_formats(data_type: DataType) -> Option<[String; 2]> {
    let same = |code: String| [code.clone(), code];
    let timed = |code: &str, zone: &str| [format!("{code}{zone}"), format!("{code}.000{zone}")];
    Some(match data_type {
        DataType::Decimal { scale: scale @ 1.., .. } => same(format!("0.{}", "0".repeat(scale.min(30).into()))),
        // General would show 12 digits or more with an exponent.
        _ if data_type.is_integer() => same("0".into()),
        DataType::Decimal { .. } => same("0".into()),
        DataType::Float32 | DataType::Float64 => same("General".into()),
        DataType::Date => same("yyyy\\-mm\\-dd".into()),
        DataType::Time => timed("hh:mm:ss", ""),
        DataType::Timestamp | DataType::Timestamp7 => timed("yyyy\\-mm\\-dd\\ hh:mm:ss", ""),
        DataType::TimestampTz => timed("yyyy\\-mm\\-dd\\ hh:mm:ss", "\" UTC\""),
        _ => return None,
    })
}

fn check_format(code: &str) -> Result<(), &'static str> {
    let count = |mark: char| code.matches(mark).count();
    if ["%Y", "%y", "%m", "%d", "%H", "%F"].iter().any(|directive| code.contains(directive)) {
        return Err("this takes Excel's own codes, such as dd/mm/yyyy hh:mm");
    }
    if !(1..=255).contains(&code.len()) || code.contains(char::is_control) {
        return Err("a format has 1 to 255 characters, on one line");
    }
    if !(count('"') - code.matches("\\\"").count()).is_multiple_of(2) || count('[') != count(']') {
        return Err("a quote or bracket of the format is not closed");
    }
    Ok(())
}
