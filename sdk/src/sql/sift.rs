//! Finds the guilty rows of a batch that a database refuses.

use std::ops::Range;

use super::REFUSED;
use crate::{Error, Result};

/// Writes all the rows that a database accepts, in order and in as few calls as their faults allow.
///
/// Keep one for a whole load: it learns how far apart the bad rows are, and so how much to risk in one call.
pub struct Sieve {
    /// The usual count of rows between two guilty ones.
    gap: usize,
    /// Rows accepted since the last guilty one.
    clean: usize,
    stops_at_first: bool,
}

/// The gap to expect before any is known.
const FIRST_GAP: usize = 8192;
/// A call that fails is sent again in parts, so it risks only this share of a gap.
const CALLS_PER_GAP: usize = 4;
/// A database whose guesses are wrong could lead a search one row at a time.
const GUESSES_PER_SEARCH: usize = 3;

/// A run of rows that was refused, and is being narrowed down.
#[derive(Default)]
struct Search {
    end: usize,
    suspect: Option<usize>,
    guesses: usize,
}

impl Search {
    /// The rest is bound to fail as a whole, so it is never sent as one.
    fn next_end(&self, start: usize) -> usize {
        match self.suspect {
            Some(suspect) if suspect >= start => suspect.max(start + 1),
            _ => start.midpoint(self.end).max(start + 1),
        }
    }
}

impl Sieve {
    /// With `stops_at_first`, the rows after a guilty one are not tried, as suits a flow that it will fail.
    pub fn new(stops_at_first: bool) -> Self {
        Self { gap: FIRST_GAP, clean: 0, stops_at_first }
    }

    /// Calls `write`, which is all or nothing, for runs of `0..rows`. Gives the rows that were
    /// [refused](super::REFUSED) on their own, each with the database's error; any other error ends it.
    pub fn sift(
        &mut self,
        rows: usize,
        mut write: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<Vec<(usize, Error)>> {
        let (mut guilty, mut start, mut search) = (Vec::new(), 0, Search::default());
        while start < rows {
            let end = if start < search.end {
                search.next_end(start)
            } else {
                search = Search::default();
                rows.min(start + (self.gap.max(self.clean) / CALLS_PER_GAP).max(1))
            };
            match write(start..end) {
                Ok(()) => self.clean = self.clean.saturating_add(end - start),
                Err(error) if error.code() != REFUSED => return Err(error),
                Err(mut error) if end - start == 1 => {
                    error.0.line = None;
                    guilty.push((start, error));
                    if self.stops_at_first {
                        break;
                    }
                    // Guilty rows that touch are likely the start of many.
                    self.gap = if self.clean == 0 { self.gap / 8 } else { self.gap.midpoint(self.clean) };
                    (self.clean, search) = (0, Search::default());
                }
                Err(error) => {
                    let guess = error.0.line.filter(|row| *row < (end - start) as u64);
                    let suspect = guess.filter(|_| search.guesses < GUESSES_PER_SEARCH).map(|row| start + row as usize);
                    search = Search { end, suspect, guesses: search.guesses + 1 };
                    continue;
                }
            }
            start = end;
        }
        Ok(guilty)
    }
}
