//! A running program. One thread serves its pipes without ever blocking, so nothing it does can hang the task.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use penstock_sdk::prelude::*;
use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::listener::Listener;

/// From TERM to KILL.
const TIME_TO_STOP: Duration = Duration::from_millis(1500);
/// How long output is awaited after the program has ended, from processes that it left behind.
const TIME_TO_DRAIN: Duration = Duration::from_secs(1);
const SHORTEST_REST: Duration = Duration::from_micros(100);
const LONGEST_REST: Duration = Duration::from_millis(20);
/// The most that a pipe can hold, so that one read empties it.
const PIPE_BYTES: usize = 1 << 20;

/// Dropped before its program has ended, it ends the whole process group.
pub struct Running {
    child: Child,
    input: Option<ChildStdin>,
    outputs: [Option<PipeReader>; 2],
    finished: bool,
}

pub fn start(mut command: Command) -> io::Result<Running> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let outputs = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let outputs = outputs.map(|pipe| pipe.map(PipeReader::from));
    let running = Running { input: child.stdin.take(), outputs, child, finished: false };
    running.input.iter().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
    running.outputs.iter().flatten().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
    Ok(running)
}

impl Running {
    /// Feeds it `input`, and gives its standard output and error to the listeners, until it ends.
    pub fn attend(mut self, host: &Host, mut input: &[u8], mut listeners: [&mut Listener; 2]) -> Result<ExitStatus> {
        let (mut buffer, mut rest, mut ended_at) = (vec![0; PIPE_BYTES], SHORTEST_REST, None);
        loop {
            host.go_on()?;
            // Asked before reading, so that all it wrote is read before the loop ends.
            let status = self.child.try_wait()?;
            let mut moved = self.feed(&mut input)?;
            for (pipe, listener) in self.outputs.iter_mut().zip(&mut listeners) {
                let bytes = read(pipe, &mut buffer)?;
                moved |= !bytes.is_empty();
                listener.take(bytes)?;
            }
            if let Some(status) = status {
                let held = self.outputs.iter().any(Option::is_some);
                if !held || ended_at.get_or_insert_with(Instant::now).elapsed() > TIME_TO_DRAIN {
                    if held {
                        host.warn("the program has ended and left a process running, whose output is no longer read");
                    }
                    self.finished = true;
                    return Ok(status);
                }
            }
            if moved {
                rest = SHORTEST_REST;
            } else {
                std::thread::sleep(rest);
                rest = (rest + rest / 2).min(LONGEST_REST);
            }
        }
    }

    /// Whether it took any.
    fn feed(&mut self, input: &mut &[u8]) -> io::Result<bool> {
        let Some(pipe) = &mut self.input else { return Ok(false) };
        match pipe.write(input) {
            Ok(length) => *input = &input[length..],
            Err(error) if is_not_ready(&error) => return Ok(false),
            // A program need not read its input.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => *input = &[],
            Err(error) => return Err(error),
        }
        self.input.take_if(|_| input.is_empty());
        Ok(true)
    }
}

/// What the pipe holds now. At its end, it is closed.
fn read<'a>(pipe: &mut Option<PipeReader>, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        None | Some(Ok(0)) => *pipe = None,
        Some(Ok(length)) => return Ok(&buffer[..length]),
        Some(Err(error)) if is_not_ready(&error) => {}
        Some(Err(error)) => return Err(error),
    }
    Ok(&[])
}

fn is_not_ready(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.finished {
            return;
        }
        let (group, asked, mut buffer) = (Pid::from_child(&self.child), Instant::now(), vec![0; PIPE_BYTES]);
        kill_process_group(group, Signal::TERM).ok();
        while asked.elapsed() < TIME_TO_STOP {
            // A program that reports as it tidies up must not block on a full pipe.
            for pipe in &mut self.outputs {
                read(pipe, &mut buffer).ok();
            }
            if matches!(self.child.try_wait(), Ok(Some(_))) && test_kill_process_group(group).is_err() {
                return;
            }
            std::thread::sleep(LONGEST_REST);
        }
        kill_process_group(group, Signal::KILL).ok();
        // It may have left its group. One that this account may not signal is not waited for.
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
    }
}
