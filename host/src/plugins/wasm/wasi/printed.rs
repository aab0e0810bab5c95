//! What a guest prints, as information events.

use penstock_contract::{HostCall, Level, Services};

/// For each instance.
const MOST_LINES: usize = 1000;
const LONGEST_LINE: usize = 4096;
const LAST_ERROR_LINES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Output,
    Error,
}

#[derive(Default)]
pub(in crate::plugins::wasm) struct Printed {
    /// Each stream's unfinished line, up to one byte past the longest.
    open: [Vec<u8>; 2],
    lines: usize,
    last_errors: Vec<String>,
}

impl Printed {
    pub(super) fn write(&mut self, stream: Stream, bytes: &[u8], services: &dyn Services) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let (line, text) = (&mut self.open[stream as usize], piece.strip_suffix(b"\n"));
            line.extend(text.unwrap_or(piece).iter().take(LONGEST_LINE + 1 - line.len()));
            if text.is_some() {
                self.end_line(stream, services);
            }
        }
    }

    /// Ends any unfinished line, and gives the last that the call wrote to standard error.
    pub fn end_call(&mut self, services: &dyn Services) -> Vec<String> {
        self.end_line(Stream::Output, services);
        self.end_line(Stream::Error, services);
        std::mem::take(&mut self.last_errors)
    }

    fn end_line(&mut self, stream: Stream, services: &dyn Services) {
        let bytes = std::mem::take(&mut self.open[stream as usize]);
        let line = match bytes.split_at_checked(LONGEST_LINE) {
            // The mark lets the host mask a secret that is cut short.
            Some((start, [_])) => format!("{}…", String::from_utf8_lossy(start).trim_end_matches('\u{fffd}')),
            _ => String::from_utf8_lossy(&bytes).trim_end().to_owned(),
        };
        if line.is_empty() {
            return;
        }
        if stream == Stream::Error {
            self.last_errors.push(line.clone());
            self.last_errors.drain(..self.last_errors.len().saturating_sub(LAST_ERROR_LINES));
        }
        self.lines += 1;
        let message = match self.lines {
            ..=MOST_LINES => line,
            lines if lines == MOST_LINES + 1 => format!("it has printed {MOST_LINES} lines, and no more are shown"),
            _ => return,
        };
        services.call(HostCall::Log(Level::Information, message)).ok();
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;
    use penstock_contract::{Error, HostReply};

    use super::*;

    #[derive(Default)]
    struct Heard(Mutex<Vec<String>>);

    impl Services for Heard {
        fn call(&self, call: HostCall) -> Result<HostReply, Box<Error>> {
            let HostCall::Log(_, message) = call else { panic!("only events are expected") };
            self.0.lock().push(message);
            Ok(HostReply::Done)
        }
    }

    #[test]
    fn lines_are_joined_across_writes_and_long_ones_are_cut() {
        let (mut printed, heard) = (Printed::default(), Heard::default());
        printed.write(Stream::Output, b"caf\xc3", &heard);
        printed.write(Stream::Error, format!("a{}\n", "é".repeat(LONGEST_LINE)).as_bytes(), &heard);
        printed.write(Stream::Output, b"\xa9\r\n\nend", &heard);
        let cut = format!("a{}…", "é".repeat(LONGEST_LINE / 2 - 1));
        assert_eq!(printed.end_call(&heard), [cut.as_str()]);
        assert_eq!(*heard.0.lock(), [cut.as_str(), "café", "end"]);
    }

    #[test]
    fn the_last_errors_are_kept_after_lines_stop_being_shown() {
        let (mut printed, heard) = (Printed::default(), Heard::default());
        (1..=5000).for_each(|line| printed.write(Stream::Error, format!("{line}\n").as_bytes(), &heard));
        assert_eq!(printed.end_call(&heard), ["4993", "4994", "4995", "4996", "4997", "4998", "4999", "5000"]);
        assert_eq!(heard.0.lock().len(), MOST_LINES + 1);
        assert!(printed.end_call(&heard).is_empty());
    }
}
