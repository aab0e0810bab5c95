//! The host, with its answers twisted and what it is asked to do recorded.

use std::sync::Arc;

use penstock_columns::{Buffer, Bytes};
use penstock_contract::{File, HostCall, HostReply, Kind, Rowset, Services, SqlReply, SqlRequest};

use super::stand::Stand;
use super::twist::{Twist, all_null, nulls_like};
use crate::trial::Checked;

/// Stands for standard input, which is empty, and standard output, which goes to the record.
pub(super) const STANDARD: File = File { handle: u32::MAX, size: None };

pub(super) struct Outside {
    pub stand: Arc<Stand>,
    pub services: Arc<dyn Services>,
    pub node: usize,
    pub kind: Kind,
    pub twist: Twist,
}

impl Services for Outside {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        self.stand.record.lock().node(self.node).note_request(&call);
        match call {
            HostCall::OpenFile(path) if path == "-" => Ok(HostReply::File(STANDARD)),
            HostCall::ReadFile { handle: u32::MAX, .. } => Ok(HostReply::Bytes(Bytes::new())),
            HostCall::CreateFile { path, if_exists, publish } => {
                let created = match &*path {
                    "-" => HostReply::File(File { size: Some(0), ..STANDARD }),
                    _ => self.services.call(HostCall::CreateFile { path: path.clone(), if_exists, publish })?,
                };
                if let HostReply::File(file) = &created {
                    self.stand.record.lock().node(self.node).note_created(file.handle, path);
                }
                Ok(created)
            }
            HostCall::WriteFile(u32::MAX, _) | HostCall::FinishFile(u32::MAX) => Ok(HostReply::Done),
            HostCall::Variable(name) => Ok(match self.services.call(HostCall::Variable(name.clone()))? {
                HostReply::Value(value) if self.twist == Twist::NullAnswers && !name.starts_with("System::") => {
                    HostReply::Value(nulls_like(&value))
                }
                HostReply::Value(value) => HostReply::Value(self.stand.pins.variable(&name, value)),
                other => other,
            }),
            HostCall::Sql(name, fetch @ SqlRequest::Fetch(_), _) if self.twist == Twist::EmptyAnswers => loop {
                match self.services.call(HostCall::Sql(name.clone(), fetch.clone(), Buffer::default()))? {
                    HostReply::Sql(SqlReply::Rows(_), _) => {}
                    end => break Ok(end),
                }
            },
            call => self.services.call(call).map(|answer| self.twisted(answer)),
        }
    }
}

impl Outside {
    fn twisted(&self, answer: HostReply) -> HostReply {
        use HostReply::*;
        match (&self.twist, answer) {
            (Twist::EmptyAnswers, File(file)) => File(self::File { size: file.size.map(|_| 0), ..file }),
            (Twist::EmptyAnswers, Bytes(_)) => Bytes(Default::default()),
            (Twist::EmptyAnswers, Answered(answer, _)) => Answered(answer, Default::default()),
            // A task may be right to wait for a file for ever.
            (Twist::EmptyAnswers, Listed(_)) if self.kind != Kind::Task => Listed(Vec::new()),
            (Twist::EmptyAnswers, Rowset(rowset)) => {
                Rowset(self::Rowset { buffer: rowset.buffer.slice(0..0), ..rowset })
            }
            (Twist::NullAnswers, Rowset(rowset)) => Rowset(self::Rowset { buffer: all_null(&rowset.buffer), ..rowset }),
            (Twist::NullAnswers, Sql(rows @ SqlReply::Rows(_), buffer)) => Sql(rows, all_null(&buffer)),
            (_, answer) => answer,
        }
    }
}
