//! The calls that one instance has had, as far as there is room for them.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread::ThreadId;
use std::time::Instant;

use penstock_contract::Call;

use super::message::Message;
use crate::Component;
use crate::execute::Shared;
use crate::plugged::Plugged;
use crate::trial::{name_of, shared_of};

pub(super) const EARLIER_BYTES: usize = 32 << 20;
/// For the host's answers within one call.
pub(super) const ANSWER_BYTES: usize = 128 << 20;
/// About what a message costs beside its content.
const OVERHEAD: usize = 200;

pub(super) struct Subject {
    pub component: Arc<Component>,
    pub label: String,
    /// What `--plugins` would need.
    pub plugin: Option<PathBuf>,
    pub shared: Weak<Shared>,
}

/// One call, with the host's answers on the way.
pub(super) struct Turn {
    pub name: &'static str,
    pub call: Message,
    pub answers: Vec<(String, Message)>,
    /// There were more answers than room.
    pub is_cut: bool,
    /// `None` after an error.
    pub reply: Option<Message>,
    /// No later call would work without it.
    is_needed: bool,
    size: usize,
    thread: ThreadId,
    ended: Instant,
}

pub(super) struct Tape {
    pub subject: Arc<Subject>,
    /// Those that are needed, from before the `latest`.
    early: Vec<Arc<Turn>>,
    latest: VecDeque<Arc<Turn>>,
    latest_size: usize,
    left_out: u64,
    has_worked: bool,
    /// A secret was kept off it.
    pub has_withheld: bool,
    in_hand: Option<Turn>,
}

/// A failed call, and those before it.
pub(super) struct Excerpt {
    pub subject: Arc<Subject>,
    pub turns: Vec<Arc<Turn>>,
    pub left_out: u64,
    pub has_withheld: bool,
}

impl Excerpt {
    pub fn ended(&self) -> Option<Instant> {
        self.turns.last().map(|turn| turn.ended)
    }
}

impl Tape {
    pub fn new(plugged: &Plugged) -> Self {
        let component = plugged.component.clone();
        let is_loose = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| extension == "wasm" || extension == std::env::consts::DLL_EXTENSION)
        };
        let subject = Subject {
            plugin: component.path.clone().filter(is_loose),
            component,
            label: plugged.services.component.clone(),
            shared: shared_of(plugged),
        };
        let (early, latest) = Default::default();
        Self {
            subject: subject.into(),
            early,
            latest,
            latest_size: 0,
            left_out: 0,
            has_worked: false,
            has_withheld: false,
            in_hand: None,
        }
    }

    pub fn begin(&mut self, call: &Call) {
        while self.latest_size > EARLIER_BYTES
            && let Some(oldest) = self.latest.pop_front()
        {
            self.latest_size -= oldest.weight();
            if oldest.is_needed { self.early.push(oldest) } else { self.left_out += 1 }
        }
        use Call::*;
        let is_stage = matches!(call, Validate(_) | AcquireConnections | PreExecute(_) | UseSealed(_) | EndOfInput(_));
        // Files are often opened on first use.
        let is_needed = is_stage || !std::mem::replace(&mut self.has_worked, true);
        self.in_hand = Some(Turn {
            name: name_of(call),
            call: Message::of(call),
            answers: Vec::new(),
            is_cut: false,
            reply: None,
            is_needed,
            size: 0,
            thread: std::thread::current().id(),
            ended: Instant::now(),
        });
    }

    pub fn note_answer(&mut self, question: String, answer: Message) {
        let Some(turn) = &mut self.in_hand else { return };
        let size = turn.size + answer.size() + OVERHEAD;
        turn.is_cut |= size > ANSWER_BYTES;
        if !turn.is_cut {
            turn.size = size;
            turn.answers.push((question, answer));
        }
    }

    pub fn end(&mut self, reply: Option<Message>) {
        let Some(turn) = self.in_hand.take() else { return };
        let size = turn.size + turn.call.size() + reply.as_ref().map_or(0, Message::size) + OVERHEAD;
        let turn = Turn { reply, size, ended: Instant::now(), ..turn };
        self.latest_size += turn.weight();
        self.latest.push_back(turn.into());
    }

    pub fn whole(&self) -> Excerpt {
        self.excerpt(self.latest.len())
    }

    /// Up to this thread's last reply, or to its last one that has this error of a row.
    pub fn up_to_reply(&self, row_error: Option<&str>) -> Option<Excerpt> {
        // An asynchronous transform is polled before its outcome is looked at.
        let thread = std::thread::current().id();
        let mut own = self.latest.iter().enumerate().rev().filter(|(_, turn)| turn.thread == thread).take(2);
        let suits = |turn: &Turn| match (&turn.reply, row_error) {
            (Some(reply), Some(error)) => turn.name != "validate" && reply.json.contains(error),
            (reply, _) => reply.is_some(),
        };
        own.find(|(_, turn)| suits(turn)).map(|(position, _)| self.excerpt(position + 1))
    }

    fn excerpt(&self, latest: usize) -> Excerpt {
        let turns = self.early.iter().chain(self.latest.iter().take(latest)).cloned().collect();
        Excerpt { subject: self.subject.clone(), turns, left_out: self.left_out, has_withheld: self.has_withheld }
    }
}

impl Turn {
    /// How much of the room for earlier calls it takes.
    fn weight(&self) -> usize {
        if self.is_needed { 0 } else { self.size }
    }
}
