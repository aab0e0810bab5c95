//! Taking the secrets out of messages, and leaving them fit to be replayed.

use std::cell::Cell;

use penstock_columns::{Bytes, Column, DataType, Parts};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::message::Message;
use crate::secrets::{MASK, Secrets};

/// What a replay gets for a sensitive variable.
pub(super) fn stand_in(data_type: DataType) -> Column {
    let zero = || Column::nulls(data_type, 1).with_validity(None);
    Column::from_values(data_type, [MASK]).ok().filter(|_| data_type.is_string()).unwrap_or_else(zero)
}

pub(super) struct Masker<'a> {
    secrets: &'a Secrets,
    /// That of the properties. Its words are no secret, though a weak password may be a part of one.
    schema: &'a str,
    pub has_masked: Cell<bool>,
}

impl<'a> Masker<'a> {
    pub fn new(secrets: &'a Secrets, schema: &'a str) -> Self {
        Self { secrets, schema, has_masked: false.into() }
    }

    /// `message` holds a `T`, and so does the result.
    pub fn message<T: DeserializeOwned>(&self, message: &Message) -> Message {
        if self.secrets.is_empty() {
            return message.clone();
        }
        let mut json: Json = serde_json::from_str(&message.json).unwrap_or_default();
        let mut changes = Vec::new();
        self.find_changes(&json, "", &mut changes);
        let mut masked =
            Message { json: json.to_string(), columns: message.columns.iter().map(|one| self.column(one)).collect() };
        for (pointer, text) in changes {
            let mut changed = json.clone();
            changed.pointer_mut(&pointer).into_iter().for_each(|place| *place = text.as_str().into());
            let candidate = Message { json: changed.to_string(), columns: masked.columns.clone() };
            // Where no other text will do, it is one of the contract's own words.
            if candidate.open::<T>().is_ok() {
                (json, masked) = (changed, candidate);
                self.has_masked.set(true);
            }
        }
        masked
    }

    fn find_changes(&self, json: &Json, pointer: &str, changes: &mut Vec<(String, String)>) {
        match json {
            Json::String(text) => {
                let masked = match serde_json::from_str::<Json>(text) {
                    Ok(settings) if settings.is_object() && !self.secrets.is(text) => {
                        Some(self.settings(&settings)).filter(|masked| *masked != settings).map(|json| json.to_string())
                    }
                    _ => self.secrets.are_in(text).then(|| self.secrets.mask(text).into()),
                };
                changes.extend(masked.map(|text| (pointer.into(), text)));
            }
            Json::Array(items) => (0..).zip(items).for_each(|(index, item): (usize, _)| {
                self.find_changes(item, &format!("{pointer}/{index}"), changes);
            }),
            Json::Object(fields) => {
                fields.iter().for_each(|(name, value)| self.find_changes(value, &format!("{pointer}/{name}"), changes));
            }
            _ => {}
        }
    }

    /// Properties, or a connection's settings: JSON within a message's text.
    fn settings(&self, json: &Json) -> Json {
        let word = |text: &str| match self.schema.contains(&format!("\"{text}\"")) {
            true => text.to_owned(),
            false => self.secrets.mask(text).into(),
        };
        match json {
            Json::String(text) if self.secrets.is(text) => MASK.into(),
            Json::String(text) => word(text).into(),
            Json::Number(number) if self.secrets.are_in(&number.to_string()) => 0.into(),
            Json::Array(items) => items.iter().map(|item| self.settings(item)).collect(),
            Json::Object(entries) => entries.iter().map(|(key, value)| (word(key), self.settings(value))).collect(),
            other => other.clone(),
        }
    }

    /// No value changes its length, so the positions in a file stay true.
    fn column(&self, column: &Column) -> Column {
        let (data_type, parts) = (column.data_type(), column.to_parts());
        let mut values = parts.values.to_vec();
        match data_type.width() {
            _ if column.is_pruned() || data_type == DataType::Bool => {}
            Some(width @ 2..) => {
                let unmasked = column.clone().with_validity(None);
                for (value, bytes) in unmasked.iter().zip(values.chunks_exact_mut(width)) {
                    if self.secrets.is(&value.to_string()) {
                        bytes.fill(0);
                    }
                }
            }
            _ => {
                let mut start = 0;
                for chunk in parts.values.utf8_chunks() {
                    for found in self.secrets.find(chunk.valid()) {
                        values[start + found.start..start + found.end].fill(b'*');
                    }
                    start += chunk.valid().len() + chunk.invalid().len();
                }
            }
        }
        if values == parts.values {
            return column.clone();
        }
        self.has_masked.set(true);
        Column::from_parts(data_type, column.len(), Parts { values: Bytes::from(values), ..parts })
            .unwrap_or_else(|_| Column::nulls(data_type, column.len()))
    }
}
