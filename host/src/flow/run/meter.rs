//! Lets a source's rows through in runs of `commit_every`, and passes over those that are committed already.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use penstock_contract::{Batch, Error, RowError};

use super::digest::digest;

/// A batch, with what to add to its lines.
type Based = (Batch, u64);

/// How far a source has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Passed {
    pub rows: u64,
    /// Of those rows, whatever their order.
    pub digest: u64,
}

pub(super) struct Meter {
    pub source: usize,
    run: u64,
    /// What an earlier run committed. `None` where there is no checkpoint, and so no need for a digest.
    committed: Option<Passed>,
    state: Mutex<State>,
    is_paused: AtomicBool,
}

#[derive(Default)]
struct State {
    passed: Passed,
    /// The count at which to pause.
    limit: u64,
    held: VecDeque<Based>,
    has_ended: bool,
}

pub(super) fn source_changed(how: &str) -> Box<Error> {
    Error::new("checkpoint.source_changed", format!("the load cannot go on from its last commit: {how}"))
}

impl Meter {
    pub fn new(source: usize, run: u64, committed: Option<Passed>) -> Self {
        let limit = committed.map_or(0, |committed| committed.rows).saturating_add(run);
        Self { source, run, committed, state: State { limit, ..State::default() }.into(), is_paused: false.into() }
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused.load(SeqCst)
    }

    pub fn passed(&self) -> Passed {
        self.state.lock().passed
    }

    pub fn go_on(&self) {
        let limit = &mut self.state.lock().limit;
        *limit = limit.saturating_add(self.run);
        self.is_paused.store(false, SeqCst);
    }

    pub fn note_end(&self) {
        self.state.lock().has_ended = true;
    }

    /// The next turn should not ask the source for more.
    pub fn is_stocked(&self) -> bool {
        let state = self.state.lock();
        state.has_ended || !state.held.is_empty()
    }

    /// Takes a turn's batches, in order, and gives those that may pass. If the source was not asked in this
    /// turn, it also says whether they are the last.
    pub fn pass(&self, batches: Vec<Based>, was_asked: bool) -> Result<(Vec<Based>, bool), Box<Error>> {
        let (mut state, mut passing) = (self.state.lock(), Vec::new());
        let committed = self.committed.unwrap_or_default();
        let differs = || {
            source_changed(&format!("the source no longer starts with the {} rows that were committed", committed.rows))
                .help("restore the source; or remove the loaded rows, and add --set checkpoint.resume=never")
        };
        state.held.extend(batches);
        while let Some((mut batch, base)) = state.held.pop_front() {
            let (rows, is_old) = (batch.buffer.rows(), state.passed.rows < committed.rows);
            let room = if is_old { committed.rows } else { state.limit } - state.passed.rows;
            if room == 0 && rows > 0 {
                state.held.push_front((batch, base));
                break;
            }
            if rows as u64 > room {
                let rest = split_off(&mut batch, room as usize..rows);
                state.held.push_front((rest, base));
            }
            state.passed.rows += batch.buffer.rows() as u64;
            if self.committed.is_some() {
                state.passed.digest = state.passed.digest.wrapping_add(digest(&batch.buffer));
            }
            if !is_old {
                passing.push((batch, base));
            } else if state.passed.rows == committed.rows && state.passed != committed {
                return Err(differs());
            }
        }
        // Rows that come slowly, as from a pipe, are committed without waiting for the next.
        let is_last = !was_asked && state.has_ended && state.held.is_empty();
        self.is_paused.store(state.passed.rows == state.limit && !is_last, SeqCst);
        if is_last && state.passed.rows < committed.rows { Err(differs()) } else { Ok((passing, is_last)) }
    }
}

/// Moves the rows of `rest`, which are the last, to a new batch.
fn split_off(batch: &mut Batch, rest: Range<usize>) -> Batch {
    let (kept, at) = (0..rest.start, rest.start as u32);
    let errors =
        batch.errors.extract_if(.., |error| error.row >= at).map(|error| RowError { row: error.row - at, ..error });
    let mut later = Batch { output: batch.output, errors: errors.collect(), ..batch.buffer.slice(rest.clone()).into() };
    if batch.lines.len() == rest.end {
        (later.lines, batch.lines) = (batch.lines.slice(rest), batch.lines.slice(kept.clone()));
    }
    (later.file, batch.buffer) = (batch.file.clone(), batch.buffer.slice(kept));
    later
}
