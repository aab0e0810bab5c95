//! Drawing rows from sources, enumerators and asynchronous transforms.

use penstock_contract::{Batch, Call, Error, Extent, Next, Produced, Range, Reply, expect_reply};

use super::Node;
use crate::Checked;

/// A component that would never end fails its test instead.
const MOST_CALLS: usize = 1_000_000;

impl Node<'_> {
    fn call_prime(&mut self) -> Checked<Produced> {
        self.collected.calls += 1;
        if self.collected.calls > MOST_CALLS {
            let endless =
                Error::new("testing.endless", format!("the component has not ended after {MOST_CALLS} calls"));
            return Err(endless.help("if it has that many rows, raise the harness's `buffer_rows`"));
        }
        let mut produced = expect_reply!(self.first.call(Call::PrimeOutput), Reply::Produced(produced) => produced)?;
        if produced.range.is_some() && !self.plan.abilities.splittable {
            return Err(Error::contract("the component sent a range, and is not splittable"));
        }
        produced.batches.drain(..).try_for_each(|batch| self.collected.admit(&self.plan, batch, 0))?;
        Ok(produced)
    }

    pub(super) fn prime(&mut self) -> Checked<Next> {
        let Produced { range, next, .. } = self.call_prime()?;
        if let Some(range) = range {
            let (batches, _) = self.read_from(range.start, range)?;
            batches.into_iter().try_for_each(|batch| self.collected.admit(&self.plan, batch, 0))?;
        }
        Ok(next)
    }

    pub(super) fn produce(&mut self) -> Checked<()> {
        // Where the last range ended, and the line there.
        let (mut end, mut line) = (0, 1);
        loop {
            let Produced { range, next, .. } = self.call_prime()?;
            if let Some(range) = range {
                line = range.first_line.unwrap_or(line);
                let (batches, extent) = self.read_from(end, range).map_err(|mut error| {
                    error.line = error.line.map(|within| within + line);
                    error
                })?;
                batches.into_iter().try_for_each(|batch| self.collected.admit(&self.plan, batch, line))?;
                (end, line) = (extent.end, line + extent.lines);
            }
            self.go_on()?;
            if next != Next::More {
                return Ok(());
            }
        }
    }

    /// Keeps a guess that starts where the range before ended, and otherwise reads again from there.
    fn read_from(&mut self, start: u64, range: Range) -> Checked<(Vec<Batch>, Extent)> {
        let mut read = |range: Range| expect_reply!(self.call_copy(Call::ReadRange(range)), Reply::Read(batches, extent) => (batches, extent));
        match read(range.clone()) {
            guess if range.exact => guess,
            Ok((batches, extent)) if extent.start == start => Ok((batches, extent)),
            _ if start >= range.end => Ok((Vec::new(), Extent { start, end: start, lines: 0 })),
            _ => read(Range { start, exact: true, ..range }),
        }
    }
}
