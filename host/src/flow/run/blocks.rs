//! A destination that encodes large blocks: they are gathered in order, encoded side by side, and written in order.

use parking_lot::{Condvar, Mutex};
use penstock_contract::Call;

use super::Running;
use super::carry::Carrier;
use super::chunk::{Chunk, Filler};
use crate::diagnostic::Problem;
use crate::flow::graph::Port;
use crate::services::stopped;

const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Blocks {
    /// With the number of blocks that it has made.
    filler: Mutex<(Filler, u64)>,
    written: Mutex<Written>,
    moved: Condvar,
}

#[derive(Default)]
struct Written {
    count: u64,
    /// The first block that never will be.
    failed: Option<u64>,
}

/// Those after it wait for it to be written or dropped.
pub(super) struct Block<'a> {
    blocks: &'a Blocks,
    number: u64,
    chunks: Vec<Chunk>,
}

impl Blocks {
    /// The blocks that `chunk` completes or, without one, the last.
    pub fn gather(&self, chunk: Option<&Chunk>, rows: usize) -> Vec<Block<'_>> {
        let (filler, count) = &mut *self.filler.lock();
        let full = match chunk {
            Some(chunk) => filler.push(chunk, rows, MOST_BYTES),
            None => filler.rest().into_iter().collect(),
        };
        let first = std::mem::replace(count, *count + full.len() as u64);
        (first..).zip(full).map(|(number, chunks)| Block { blocks: self, number, chunks }).collect()
    }
}

impl Block<'_> {
    pub fn write(mut self, running: &Running<'_>, node: usize, carrier: &mut Carrier<'_>) -> Result<(), Problem> {
        let bytes = carrier.encode(Port { node, index: 0 }, &Chunk::concat(std::mem::take(&mut self.chunks)))?;
        carrier.drain()?;
        let (stage, mut written) = (&running.stages[node], self.blocks.written.lock());
        self.blocks.moved.wait_while(&mut written, |written| {
            written.count < self.number && written.failed.is_none_or(|failed| failed > self.number)
        });
        if written.count < self.number {
            return Err(stage.problem(stopped()));
        }
        stage.tell(running.noted(node, Call::WriteEncoded(bytes))?)?;
        written.count += 1;
        Ok(())
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        let mut written = self.blocks.written.lock();
        if written.count <= self.number {
            written.failed = written.failed.into_iter().chain([self.number]).min();
        }
        self.blocks.moved.notify_all();
    }
}
