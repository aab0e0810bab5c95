//! Putting the turns of a source or an asynchronous transform back in order: confirming where ranges start, counting
//! lines, checking claims of order, filling buffers.

use parking_lot::{Condvar, Mutex};
use penstock_contract::{Batch, Call, Error, Extent, Next, Produced, Range, Reply, expect_reply};

use super::carry::Carrier;
use super::chunk::{Chunk, Filler};
use super::meter::Meter;
use super::sorted::OrderCheck;
use super::stage::Stage;
use crate::diagnostic::Problem;
use crate::flow::graph::{Port, Role, Sizes};
use crate::services::stopped;

/// Lets one node's turns, read in parallel, pass one by one.
#[derive(Default)]
pub(super) struct Turnstile {
    place: Mutex<Place>,
    moved: Condvar,
}

#[derive(Default)]
struct Place {
    turn: u64,
    /// A turn that failed. Those after it cannot know where they start.
    failed: Option<u64>,
    /// Where the last range ended, and how many lines lie before that.
    end: u64,
    line: Option<u64>,
    /// The file being read, and how many came before it.
    file: Option<(String, u64)>,
    /// Rows that do not yet fill a buffer, for each output.
    unfilled: Vec<Filler>,
    orders: Vec<OrderCheck>,
}

type Read = Result<(Vec<Batch>, Extent), Box<Error>>;

impl Turnstile {
    pub fn abandon(&self, turn: u64) {
        let mut place = self.place.lock();
        place.failed = place.failed.into_iter().chain([turn]).min();
        self.moved.notify_all();
    }

    /// Reads the turn's range, if it has one, and carries its rows. Says whether they are the source's last.
    pub fn pass(
        &self,
        stage: &Stage<'_>,
        node: usize,
        turn: u64,
        produced: Option<Produced>,
        meter: Option<&Meter>,
        carrier: &mut Carrier<'_>,
    ) -> Result<bool, Problem> {
        let (sizes, was_asked) = (carrier.flow().sizes, produced.is_some());
        let produced = produced.unwrap_or(Produced { batches: Vec::new(), range: None, next: Next::More });
        let read = |range: &Range| expect_reply!(stage.call_copy(Call::ReadRange(range.clone())), Reply::Read(batches, extent) => (batches, extent));
        let guessed: Option<(Read, Range)> = produced.range.map(|range| (read(&range), range));

        let mut place = self.place.lock();
        self.moved.wait_while(&mut place, |place| place.turn < turn && place.failed.is_none_or(|failed| failed > turn));
        if place.turn < turn {
            return Err(stage.problem(stopped()));
        }
        let mut batches: Vec<(Batch, u64)> = produced.batches.into_iter().map(|batch| (batch, 0)).collect();
        if let Some((guess, range)) = guessed {
            let base = range.first_line.or(place.line).unwrap_or(1);
            let (read, extent) = confirm(guess, range, place.end, read).map_err(|mut error| {
                error.line = error.line.map(|line| line.saturating_add(base));
                stage.problem(error)
            })?;
            (place.end, place.line) = (extent.end, Some(base.saturating_add(extent.lines)));
            batches.extend(read.into_iter().map(|batch| (batch, base)));
        }
        let mut is_last = produced.next == Next::Done;
        if let Some(meter) = meter {
            (batches, is_last) = meter.pass(batches, was_asked).map_err(|error| stage.problem(error))?;
        }
        for name in batches.iter().filter_map(|(batch, _)| batch.file.as_ref()) {
            if place.file.as_ref().is_none_or(|(current, _)| current != name) {
                let before = place.file.as_ref().map_or(0, |(_, before)| before + 1);
                place.file = Some((name.clone(), before));
                carrier.flow().world.frame.progress(name, before, None);
            }
        }
        let mut admit = |(batch, base)| carrier.admit(node, batch, base);
        let mut chunks: Vec<(Port, Chunk)>;
        let fills = sizes.fill && stage.node.role == Role::Source;
        if fills || stage.node.outputs.iter().any(|output| output.order.is_checked) {
            chunks = batches.into_iter().map(admit).collect::<Result<_, _>>()?;
            place.check_order(stage, &chunks)?;
            if fills {
                chunks = place.fill(node, chunks, sizes, is_last || meter.is_some_and(Meter::is_paused));
            }
            self.leave(place);
        } else {
            self.leave(place);
            chunks = batches.into_iter().map(&mut admit).collect::<Result<_, _>>()?;
        }
        chunks.iter().try_for_each(|(output, chunk)| carrier.carry(*output, chunk)).map(|()| is_last)
    }

    fn leave(&self, mut place: parking_lot::MutexGuard<'_, Place>) {
        place.turn += 1;
        self.moved.notify_all();
    }
}

/// Keeps what was read if it started where the range before ended, and otherwise reads again from there.
fn confirm(guess: Read, range: Range, start: u64, read: impl Fn(&Range) -> Read) -> Read {
    match guess {
        guess if range.exact => guess,
        Ok((batches, extent)) if extent.start == start => Ok((batches, extent)),
        _ if start >= range.end => Ok((Vec::new(), Extent { start, end: start, lines: 0 })),
        _ => read(&Range { start, exact: true, ..range }),
    }
}

impl Place {
    fn check_order(&mut self, stage: &Stage<'_>, chunks: &[(Port, Chunk)]) -> Result<(), Problem> {
        self.orders.resize_with(stage.node.outputs.len(), OrderCheck::default);
        let chunks = chunks.iter().map(|(port, chunk)| (port.index, &stage.node.outputs[port.index], chunk));
        chunks
            .filter(|(_, output, _)| output.order.is_checked)
            .try_for_each(|(index, output, chunk)| self.orders[index].pass(output, chunk))
            .map_err(|error| stage.problem(error))
    }

    /// Joins and cuts buffers to exactly `max_rows`, holding back the remainder until the `last` turn.
    fn fill(&mut self, node: usize, chunks: Vec<(Port, Chunk)>, sizes: Sizes, last: bool) -> Vec<(Port, Chunk)> {
        let mut filled = Vec::new();
        for (output, chunk) in chunks {
            self.unfilled.resize_with(self.unfilled.len().max(output.index + 1), Filler::default);
            let full = self.unfilled[output.index].push(&chunk, sizes.max_rows, sizes.max_bytes);
            filled.extend(full.into_iter().map(|parts| (output, Chunk::concat(parts))));
        }
        for (index, unfilled) in self.unfilled.iter_mut().enumerate().filter(|_| last) {
            filled.extend(unfilled.rest().map(|parts| (Port { node, index }, Chunk::concat(parts))));
        }
        filled
    }
}
