//! `penstock guess` for JSON: where the records are, and the columns that they have.

use indexmap::IndexMap;
use penstock_sdk::Guess;
use penstock_sdk::prelude::*;
use serde_json::{Map as JsonMap, Value as Json, json};

use super::record::{members, text};
use super::scanner::Scanner;
use super::{is_named_as_lines, path_of, steps};
use crate::evidence::{Evidence, unique};
use crate::{MOST_GUESSED_BYTES, MOST_GUESSED_COLUMNS};

/// Objects that are deeper stay JSON text.
const MOST_DEPTH: usize = 6;

pub fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
    let open = |is_lines, keys| Scanner::open(host, path, is_lines, keys);
    let (mut start, is_lines) = (open(false, Vec::new())?, is_named_as_lines(path));
    // A flat file may start with `[Name]` or with a UUID in braces.
    let looks_like_json = match start.peek() {
        Ok(Some(b'{')) => start.eat(b'{')? && matches!(start.peek()?, Some(b'"' | b'}')),
        Ok(Some(b'[')) => start.eat(b'[')? && start.peek()?.is_some_and(|next| b"{[\"]-0123456789".contains(&next)),
        _ => false,
    };
    if !looks_like_json {
        return Ok(None);
    }
    let is_lines = given.get("lines").map_or(is_lines, |lines| lines.eq_ignore_ascii_case("true"));
    let (keys, is_lines) = match given.get("records") {
        Some(records) => (steps(records), false),
        None if is_lines => (Vec::new(), true),
        None => (records_of(&mut open(false, Vec::new())?)?, false),
    };
    let (mut scanner, mut survey, mut notes) = (open(is_lines, keys.clone())?, Survey::default(), Vec::new());
    let (mut record, mut size, mut count, mut broken) = (Vec::new(), 0, 0, Vec::new());
    while let Some(line) = scanner.next(&mut record)? {
        match str::from_utf8(&record)
            .ok()
            .filter(|record| serde_json::from_str::<serde::de::IgnoredAny>(record).is_ok())
        {
            Some(record) => survey.add(&mut Vec::new(), record.trim_ascii())?,
            None => broken.push(line),
        }
        (size, count) = (size + record.len(), count + 1);
        record.clear();
        if size > MOST_GUESSED_BYTES {
            notes.push(format!("The columns fit the first {count} records; no more were read."));
            break;
        }
    }
    if let Some(first) = broken.first() {
        notes.push(format!("{} of the records are not JSON, first on line {first}. Set `on_error`.", broken.len()));
    }
    let mut properties = json!({"path": path});
    if !keys.is_empty() && !given.contains_key("records") {
        properties["records"] = path_of(&keys).into();
        notes.push("`records` names the largest array of objects. The rest of the document is not read.".into());
    }
    properties["columns"] = survey.columns(&mut notes)?.into();
    Ok(Some(notes.into_iter().fold(Guess::new(&properties, 90), Guess::note)))
}

/// In a file of one object, the keys of its longest array of objects.
fn records_of(scanner: &mut Scanner) -> Result<Vec<String>> {
    let mut best = (0, Vec::new());
    if scanner.eat(b'{')? {
        search(scanner, &mut Vec::new(), &mut best)?;
    }
    Ok(if scanner.peek()?.is_none() { best.1 } else { Vec::new() })
}

fn search(scanner: &mut Scanner, keys: &mut Vec<String>, best: &mut (u64, Vec<String>)) -> Result<()> {
    let mut is_first = true;
    while let Some(key) = scanner.key(std::mem::take(&mut is_first))? {
        keys.push(key);
        if keys.len() < MOST_DEPTH && scanner.eat(b'{')? {
            search(scanner, keys, best)?;
        } else if scanner.eat(b'[')? {
            let mut objects = 0;
            while !scanner.eat(b']')? {
                objects += u64::from(scanner.peek()? == Some(b'{'));
                scanner.value(None)?;
                scanner.eat(b',')?;
            }
            if objects > best.0 {
                *best = (objects, keys.clone());
            }
        } else {
            scanner.value(None)?;
        }
        keys.pop();
    }
    Ok(())
}

#[derive(Default)]
struct Survey(IndexMap<Vec<String>, Seen>);

#[derive(Default)]
struct Seen {
    values: Evidence,
    is_value: bool,
    is_opened: bool,
    is_nested: bool,
}

impl Survey {
    fn add(&mut self, keys: &mut Vec<String>, value: &str) -> Result<()> {
        if !self.0.contains_key(keys) {
            if self.0.len() > MOST_GUESSED_COLUMNS {
                let message = format!("the records have over {MOST_GUESSED_COLUMNS} different keys");
                return Err(Error::new("guess.too_wide", message).help("declare the columns that you need"));
            }
            self.0.insert(keys.clone(), Seen::default());
        }
        let seen = &mut self.0[&*keys];
        if value.starts_with('{') && keys.len() < MOST_DEPTH || value.starts_with('[') && keys.is_empty() {
            seen.is_opened = true;
            let mut added = Ok(());
            members(value, |key, value| {
                keys.push(key.into());
                if added.is_ok() {
                    added = self.add(keys, value);
                }
                keys.pop();
            })?;
            return added;
        }
        match value.as_bytes()[0] {
            b'n' => return Ok(()),
            b'"' => seen.values.add_text(&text(value).unwrap_or_default()),
            b'{' | b'[' => seen.is_nested = true,
            _ => seen.values.add(value),
        }
        seen.is_value = true;
        Ok(())
    }

    fn columns(&self, notes: &mut Vec<String>) -> Result<JsonMap<String, Json>> {
        let mut columns = JsonMap::new();
        let is_inside_value = |keys: &[String]| (0..keys.len()).any(|length| self.0[&keys[..length]].is_value);
        for (keys, seen) in
            self.0.iter().filter(|(keys, seen)| (seen.is_value || !seen.is_opened) && !is_inside_value(keys))
        {
            let name = Some(keys.join("_")).filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "value".into());
            let name =
                unique(name, |name| columns.keys().any(|other: &String| other.to_lowercase() == name.to_lowercase()));
            let is_json = seen.is_nested || seen.is_opened;
            if is_json {
                notes.push(format!("`{name}` has arrays or objects, which are read as JSON text."));
            }
            let data_type = if is_json { DataType::STRING } else { seen.values.choose() }.to_string();
            let details = if *keys == [name.as_str()] {
                json!(data_type)
            } else {
                json!({"type": data_type, "path": path_of(keys)})
            };
            columns.insert(name, details);
        }
        if columns.is_empty() {
            Err(Error::new("file.empty", "the file has no record with a value"))
        } else {
            Ok(columns)
        }
    }
}
