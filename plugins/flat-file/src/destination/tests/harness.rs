//! Drives the destination and the source through the contract, with one file in memory.

use std::sync::{Arc, Mutex};

use penstock_sdk::__private::contract::{
    self, Call, HostCall, HostReply, Instance, Next, Plugin, Reply, Request, Services, Start,
};
use penstock_sdk::prelude::*;
use serde_json::Value as Json;

use crate::PenstockPlugin;

#[derive(Default)]
pub struct Disk {
    file: Mutex<Vec<u8>>,
    pub warnings: Mutex<Vec<String>>,
}

impl Services for Disk {
    fn call(&self, call: HostCall) -> Result<HostReply, Box<contract::Error>> {
        let mut file = self.file.lock().unwrap();
        Ok(match call {
            HostCall::FindFiles(path) => HostReply::Paths(vec![path]),
            HostCall::OpenFile(_) | HostCall::CreateFile { .. } => {
                HostReply::File(contract::File { handle: 0, size: Some(file.len() as u64) })
            }
            HostCall::ReadFile { offset, length, .. } => {
                HostReply::Bytes(file.iter().skip(offset as usize).take(length as usize).copied().collect())
            }
            HostCall::WriteFile(_, bytes) => {
                file.extend_from_slice(&bytes);
                HostReply::Done
            }
            HostCall::Log(_, message) => {
                self.warnings.lock().unwrap().push(message);
                HostReply::Done
            }
            _ => HostReply::Done,
        })
    }
}

impl Disk {
    pub fn bytes(&self) -> Vec<u8> {
        self.file.lock().unwrap().clone()
    }

    fn start(self: &Arc<Self>, name: &str, properties: &Json, fields: &[Field]) -> Box<dyn Instance> {
        let mut instance = PenstockPlugin::create(name, self.clone()).unwrap();
        let request = Request {
            version: 1,
            properties: properties.to_string(),
            inputs: vec![contract::Input {
                name: "input".into(),
                fields: fields.iter().map(Into::into).collect(),
                order: Vec::new(),
            }],
            attached_outputs: Vec::new(),
            ignored: Vec::new(),
            offline: true,
            max_rows: u32::MAX,
            max_bytes: 1 << 24,
            now: 0,
            zone_offset_seconds: 0,
        };
        let Ok(Reply::Planned(plan)) = instance.call(Call::Validate(request.into())) else { panic!("no plan") };
        plan.unwrap();
        instance.call(Call::PreExecute(Start { wanted: vec![vec![true; fields.len()]], first: true })).unwrap();
        instance
    }

    /// Adds the rows to the file in buffers of `buffer_rows`. Returns each error's row and code.
    pub fn write(self: &Arc<Self>, properties: &Json, columns: &[Column], buffer_rows: usize) -> Vec<(usize, String)> {
        let mut destination = self.start("flat-file-destination", properties, &fields(columns));
        let (rows, mut rejected) = (columns[0].len(), Vec::new());
        for first in (0..rows).step_by(buffer_rows) {
            let range = first..rows.min(first + buffer_rows);
            let buffer = Buffer::new(range.len(), columns.iter().map(|column| column.slice(range.clone())).collect());
            let Ok(Reply::Encoded(bytes, errors)) = destination.call(Call::Encode(buffer)) else { panic!("no bytes") };
            rejected.extend(errors.into_iter().map(|error| (first + error.row as usize, error.error.code)));
            destination.call(Call::WriteEncoded(bytes)).unwrap();
        }
        destination.call(Call::Prepare).unwrap();
        rejected
    }

    /// What the source reads, with the options that it shares with the destination. `like` gives the types.
    pub fn read(self: &Arc<Self>, properties: &Json, like: &[Column]) -> Vec<Column> {
        let (mut properties, fields) = (properties.clone(), fields(like));
        for own in ["always_quote", "line_ending", "bom", "if_exists"] {
            properties.as_object_mut().unwrap().remove(own);
        }
        for field in &fields {
            properties["columns"][&field.name]["type"] = field.data_type.to_string().into();
        }
        properties["keep_blank_rows"] = true.into();
        let mut source = self.start("flat-file-source", &properties, &fields);
        let mut parts: Vec<_> = like.iter().map(|column| vec![column.slice(0..0)]).collect();
        loop {
            let Reply::Produced(produced) = source.call(Call::PrimeOutput).unwrap() else { panic!("no range") };
            if let Some(range) = produced.range {
                let Reply::Read(batches, _) = source.call(Call::ReadRange(range)).unwrap() else { panic!("no rows") };
                for batch in batches {
                    assert_eq!(batch.errors, []);
                    parts.iter_mut().zip(batch.buffer.columns()).for_each(|(parts, part)| parts.push(part.clone()));
                }
            }
            if produced.next == Next::Done {
                return parts.iter().map(|parts| Column::concat(parts)).collect();
            }
        }
    }
}

/// Named `c0`, `c1` and so on.
fn fields(columns: &[Column]) -> Vec<Field> {
    columns.iter().enumerate().map(|(index, column)| Field::new(format!("c{index}"), column.data_type())).collect()
}
