//! Where a program's output goes: into a variable, or into events.

use std::borrow::Cow;
use std::collections::VecDeque;

use penstock_sdk::prelude::*;

use crate::lines::Lines;

const MAX_VARIABLE_BYTES: usize = 16 << 20;
const MAX_EVENTS: u64 = 10_000;
/// How many lines a failure shows.
const LAST_LINES: usize = 5;

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    fn name(self) -> &'static str {
        match self {
            Self::Output => "standard output",
            Self::Error => "standard error",
        }
    }

    fn log(self, host: &Host, line: &str) {
        match self {
            Self::Output => host.inform(line),
            Self::Error => host.warn(line),
        }
    }
}

pub struct Listener<'a> {
    host: &'a Host,
    stream: Stream,
    variable: Option<&'a str>,
    captured: Vec<u8>,
    lines: Lines,
    line_count: u64,
    last_lines: VecDeque<String>,
}

impl<'a> Listener<'a> {
    pub fn new(host: &'a Host, stream: Stream, variable: Option<&'a str>) -> Self {
        let (captured, lines, line_count, last_lines) = Default::default();
        Self { host, stream, variable, captured, lines, line_count, last_lines }
    }

    pub fn take(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(variable) = self.variable {
            if self.captured.len() + bytes.len() > MAX_VARIABLE_BYTES {
                let (stream, limit) = (self.stream.name(), MAX_VARIABLE_BYTES >> 20);
                let message =
                    format!("the program's {stream} is over {limit} MiB, too much for the variable `{variable}`");
                return Err(Error::new("process.limit", message).help("have the program write a file"));
            }
            self.captured.extend_from_slice(bytes);
        }
        self.take_lines(bytes);
        Ok(())
    }

    fn take_lines(&mut self, bytes: &[u8]) {
        self.lines.add(bytes, |line| {
            self.line_count += 1;
            if self.variable.is_none() && self.line_count <= MAX_EVENTS && !self.host.stopping() {
                self.stream.log(self.host, &line);
            }
            if self.last_lines.len() == LAST_LINES {
                self.last_lines.pop_front();
            }
            self.last_lines.push_back(line);
        });
    }

    /// Logs an unfinished last line, or sets the variable.
    pub fn finish(&mut self) -> Result<()> {
        self.take_lines(b"\n");
        let stream = self.stream.name();
        let Some(variable) = self.variable else {
            if self.line_count > MAX_EVENTS {
                let left_out = self.line_count - MAX_EVENTS;
                self.stream.log(self.host, &format!("{left_out} more lines of {stream} are not logged"));
            }
            return Ok(());
        };
        let text = String::from_utf8_lossy(&self.captured);
        if matches!(text, Cow::Owned(_)) {
            self.host.warn(format!("the program's {stream} is not UTF-8, so `{variable}` has \u{FFFD} for some bytes"));
        }
        self.host.set_variable_text(variable, text.trim_end_matches(['\n', '\r']))
    }

    pub fn last_lines(&self) -> String {
        Vec::from(self.last_lines.clone()).join(" | ")
    }
}
