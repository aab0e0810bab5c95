//! A host that only repeats what it said.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use penstock_columns::Bytes;
use penstock_contract::{Error, HostCall, HostReply, Services};

use super::file::Saved;
use super::message::{Message, file_read, question};
use crate::Event;
use crate::diagnostic::Printable;
use crate::event::Listener;
use crate::plugins::Limits;
use crate::trial::Checked;

pub(super) struct Echo {
    label: String,
    limits: Limits,
    listener: Listener,
    /// By question. The last answer to each stays, for a plugin that now asks more often.
    answers: Mutex<HashMap<String, VecDeque<Message>>>,
}

impl Echo {
    pub fn new(label: &str, limits: Limits, listener: Listener) -> Self {
        Self { label: label.into(), limits, listener, answers: Mutex::default() }
    }

    /// Makes ready for this call.
    pub fn expect(&self, saved: &Saved) {
        let mut new: HashMap<String, VecDeque<Message>> = HashMap::new();
        for (question, answer) in &saved.answers {
            new.entry(question.clone()).or_default().push_back(answer.clone());
        }
        self.answers.lock().extend(new);
    }

    /// For a plugin that reads in other pieces than it did: a part of a read that was saved.
    fn piece(&self, handle: u32, offset: u64, length: u32) -> Option<Bytes> {
        self.answers.lock().iter().find_map(|(question, answers)| {
            let [_, start, asked] = file_read(question).filter(|[read, ..]| *read == u64::from(handle))?;
            let Checked::Ok(HostReply::Bytes(bytes)) = answers.front()?.open().ok()? else { return None };
            let from = usize::try_from(offset.checked_sub(start)?).ok().filter(|from| *from <= bytes.len())?;
            let (to, is_end) = (from + length as usize, (bytes.len() as u64) < asked);
            (to <= bytes.len() || is_end).then(|| bytes.slice(from..to.min(bytes.len())))
        })
    }

    fn answer(&self, question: &str) -> Option<Checked<HostReply>> {
        let mut answers = self.answers.lock();
        let left = answers.get_mut(question)?;
        // To repeat rows or a page would never end.
        let is_stream = ["sql ", "exchange ", "Http"].iter().any(|start| question.starts_with(start));
        if left.len() > 1 || is_stream { left.pop_front() } else { left.front().cloned() }?.open().ok()
    }
}

impl Services for Echo {
    fn call(&self, call: HostCall) -> Checked<HostReply> {
        use HostCall::*;
        let question = question(&call);
        self.answer(&question).unwrap_or_else(|| match call {
            Log(_, message) => {
                let message = Printable(&message).to_string();
                (self.listener)(Event::Information { component: &self.label, message: &message });
                Ok(HostReply::Done)
            }
            ReadFile { handle, offset, length } if let Some(bytes) = self.piece(handle, offset, length) => {
                Ok(HostReply::Bytes(bytes))
            }
            ReserveMemory { .. } => Ok(HostReply::Granted(true)),
            Stopping => Ok(HostReply::Stopping(false)),
            Limits => {
                let (memory_bytes, milliseconds) = (self.limits.memory_bytes, self.limits.milliseconds());
                Ok(HostReply::Limits { memory_bytes, milliseconds })
            }
            // A plugin that has been mended goes on past the point where the capture ends.
            Now => Ok(HostReply::Time(crate::eval::Clock::read().now.ticks)),
            SetVariable(..)
            | SetRowsetVariable(..)
            | Assign(_)
            | Progress { .. }
            | Raise { .. }
            | Sleep { .. }
            | Unstash(_)
            | CloseFile(_)
            | WriteFile(..)
            | FinishFile(_)
            | MakeFolder(_)
            | RemoveFile(_)
            | CopyFile { .. }
            | MoveFile { .. }
            | IncludeReport(_)
            | RunPackage { .. } => Ok(HostReply::Done),
            CreateFile { .. } => Ok(HostReply::File(penstock_contract::File { handle: u32::MAX, size: Some(0) })),
            _ => Err(Error::new("capture.unsaved", format!("the plugin asked for what was not saved: {question}"))
                .help("it got further than before or took another way, or this was cut or secret; run the package")),
        })
    }
}
