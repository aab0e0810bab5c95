//! `json-log`: JSON Lines.

use penstock_sdk::prelude::*;
use penstock_sdk::{LogEntry, serde_json};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::entry::{AsText, Data, Utc, details};
use crate::file::{LogFile, Properties, check_path};

pub struct JsonLog {
    properties: Properties,
    file: LogFile,
}

impl LogProvider for JsonLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("json-log", "Writes events to a file of JSON Lines")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        check_path(&properties.path)?;
        Ok(Self { properties, file: LogFile::default() })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = LogFile::open(host, &self.properties.path, self.properties.if_exists, "")?;
        Ok(())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        let mut lines = Vec::new();
        for entry in &entries {
            serde_json::to_writer(&mut lines, &Object(entry))?;
            lines.push(b'\n');
        }
        self.file.write(lines)
    }
}

/// Serializes all that an entry has.
pub struct Object<'a>(pub &'a LogEntry);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (entry, mut object) = (self.0, serializer.serialize_map(None)?);
        object.serialize_entry("time", &AsText(Utc(entry.time)))?;
        object.serialize_entry("event", &entry.event)?;
        object.serialize_entry("source", &entry.source)?;
        if let Some(message) = &entry.message {
            object.serialize_entry("message", message)?;
        }
        if !entry.data.is_empty() {
            object.serialize_entry("data", &Data(&entry.data))?;
        }
        details(entry).try_for_each(|(name, value)| object.serialize_entry(name, value))?;
        object.serialize_entry("span", &entry.span)?;
        if let Some(parent) = &entry.parent_span {
            object.serialize_entry("parent_span", parent)?;
        }
        object.end()
    }
}
