//! `penstock guess`: the properties that read a file, with a note on whatever it leaves open.

mod cell;
mod dates;
mod delimited;
mod fixed;
mod names;
mod notes;
mod numbers;
mod outline;
mod sample;
mod table;
#[cfg(test)]
mod tests;
mod types;

use penstock_sdk::Guess;
use penstock_sdk::prelude::*;
use serde_json::{Map, Value as Json, json};

use self::names::FirstRow;
use self::notes::{Notes, shown};
use self::sample::Sample;
use self::table::Table;
use crate::read::counted;
use crate::source::Trial;

/// As many as a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;

/// Properties in the order that they are printed.
type Properties = Map<String, Json>;
/// Those that the user has settled.
type Given = penstock_sdk::Map<String>;

pub fn guess(path: &str, given: &Given, host: &Host) -> Result<Option<Guess>> {
    let (mut properties, mut notes) = (Properties::from_iter([("path".into(), path.into())]), Notes::default());
    let described = Sample::read(path, given, host, &mut properties, &mut notes)
        .and_then(|sample| sample.map(|sample| describe(&sample, given, &mut properties, &mut notes)).transpose());
    let Some(columns) = described.map_err(|error| error.file(path))? else { return Ok(None) };
    // Any text at all is a table of one column.
    let guess = Guess::new(&properties.into(), if columns > 1 { 50 } else { 5 });
    Ok(Some(notes.into_lines().fold(guess, Guess::note)))
}

/// Adds the properties that the text settles, and returns the number of columns.
fn describe(sample: &Sample, given: &Given, properties: &mut Properties, notes: &mut Notes) -> Result<usize> {
    let delimiter = given.get("delimiter").map(|written| crate::options::delimiter(written, None)).transpose()?;
    let mut table = Table::find(sample, delimiter.as_deref(), notes)?;
    match given.get("header").map(|header| header.eq_ignore_ascii_case("true")) {
        Some(true) => table.first_row = FirstRow::Header,
        Some(false) => (table.first_row, table.second_header) = (FirstRow::Data, None),
        None => {}
    }
    let (names, mut layout) = table.properties(notes);
    let column = |index: usize, data_type: DataType, format: Option<&str>| {
        let mut details = Properties::from_iter([("type".into(), data_type.to_string().into())]);
        details.extend(format.map(|format| ("format".into(), format.into())));
        details.extend(table.widths.get(index).map(|width| ("width".into(), json!(width))));
        if details.len() == 1 { data_type.to_string().into() } else { Json::from(details) }
    };
    let read_as_text = |layout: &Properties| {
        let columns =
            names.iter().enumerate().map(|(index, name)| (name.clone(), column(index, DataType::STRING, None)));
        let mut properties = Json::from(layout.clone());
        (properties["path"], properties["columns"]) = ("the file".into(), columns.collect());
        Trial::read(&properties, &sample.text.slice(..table.end))
    };
    let mut trial = read_as_text(&layout)?;
    if let Some((line, _)) = trial.first_rejected.as_ref().filter(|(_, error)| error.code() == "file.repeated_header") {
        notes.add(format!("The header comes again on line {line}; `repeated_header` skips such lines."));
        layout.insert("repeated_header".into(), "skip".into());
        trial = read_as_text(&layout)?;
    }
    if let Some((line, error)) = &trial.first_rejected {
        notes.add(format!(
            "{} cannot be read, the first on line {line}: {}. Mend the file, or set `on_error: redirect`.",
            counted(trial.rejected, "row"),
            shown(&error.to_string(), 200),
        ));
    }
    trial.warnings.iter().for_each(|warning| notes.add(format!("A run warns that {warning}.")));
    properties.extend(layout);
    let typed = types::choose(&names, &trial.buffers, table.delimiter.as_deref() == Some(";"), properties, notes);
    let columns = names.iter().zip(typed).enumerate();
    let columns =
        columns.map(|(index, (name, typed))| (name.clone(), column(index, typed.data_type, typed.format.as_deref())));
    properties.insert("columns".into(), columns.collect());
    Ok(names.len())
}
