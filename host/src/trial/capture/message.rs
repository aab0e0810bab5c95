//! Calls and replies in a form that can be kept.

use penstock_columns::Column;
use penstock_contract::{HostCall, attach, detach};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::trial::text_of;

/// It shares its columns' memory.
#[derive(Clone)]
pub(super) struct Message {
    pub json: String,
    pub columns: Vec<Column>,
}

impl Message {
    pub fn of(value: &impl Serialize) -> Self {
        let (json, columns) = detach(value);
        Self { json, columns }
    }

    pub fn open<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        attach(self.json.as_bytes(), self.columns.clone())
    }

    pub fn size(&self) -> usize {
        self.json.len() + self.columns.iter().map(Column::size).sum::<usize>()
    }

    /// Of the values, however they lie in memory.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new_with_prefix(&self.json);
        for value in self.columns.iter().flat_map(Column::iter) {
            digest.update(serde_json::json!(text_of(value)).to_string());
        }
        format!("{:.16x}", digest.finalize())
    }
}

/// What a replay finds the host's answer by. It leaves out all that the plugin sends, which may be made from a secret.
pub(super) fn question(call: &HostCall) -> String {
    match call {
        HostCall::Variable(name) => format!("variable {name}"),
        HostCall::RowsetVariable(name) => format!("rowset-variable {name}"),
        HostCall::FindFiles(pattern) => format!("find-files {pattern}"),
        HostCall::OpenFile(path) => format!("open-file {path}"),
        HostCall::ReadFile { handle, offset, length } => format!("read-file {handle} {offset} {length}"),
        HostCall::WriteFile(handle, _) => format!("write-file {handle}"),
        HostCall::Fetch { handle, .. } => format!("fetch {handle}"),
        HostCall::InspectFile(path) => format!("inspect-file {path}"),
        HostCall::ListFolder(path) => format!("list-folder {path}"),
        HostCall::Connection { name, protocol } => format!("connection {name} {protocol}"),
        HostCall::Exchange(name, ..) => format!("exchange {name}"),
        HostCall::Sql(name, request, _) => format!("sql {name} {}", variant(request)),
        other => variant(other),
    }
}

/// The handle, offset and length, if it is a question of that kind.
pub(super) fn file_read(question: &str) -> Option<[u64; 3]> {
    let mut numbers = question.strip_prefix("read-file ")?.split(' ').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

fn variant(value: &impl Serialize) -> String {
    match serde_json::from_str(&Message::of(value).json) {
        Ok(Json::String(name)) => name,
        Ok(Json::Object(fields)) => fields.keys().next().cloned().unwrap_or_default(),
        _ => String::new(),
    }
}
