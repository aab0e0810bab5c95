//! Finding the rows of an index that are most like a text.

use std::cmp::Reverse;

use crate::index::Index;
use crate::text::Probe;

/// The most entries of the index that are counted for one text, rarest trigrams first.
const MOST_ENTRIES: usize = 100_000;
/// Rows are compared in full from the most shared trigrams down, until there are this many.
const ENOUGH_CANDIDATES: u32 = 50;
const MOST_CANDIDATES: usize = 400;

#[derive(Default)]
pub struct Search {
    is_exhaustive: bool,
    /// For each row, how many trigrams it shares. All zero between searches.
    shared: Vec<u8>,
    buckets: Vec<usize>,
    /// Rows, each after the trigrams that it shares and how far its length is off.
    candidates: Vec<(Reverse<u8>, u8, u32)>,
}

impl Search {
    pub fn new(is_exhaustive: bool) -> Self {
        Self { is_exhaustive, ..Self::default() }
    }

    /// Gives `visit` the likeliest rows, each with its similarity.
    pub fn run(&mut self, index: &Index, text: &str, key: &[u8], mut visit: impl FnMut(u32, f64)) {
        let (probe, mut words) = (Probe::new(text), Vec::new());
        let compare = |row: u32| {
            if index.keys.binaries().get(row as usize) == key {
                visit(row, probe.similarity(index.texts.texts().get(row as usize), &mut words));
            }
        };
        if self.is_exhaustive || index.texts.len() <= MOST_CANDIDATES {
            (0..index.texts.len() as u32).for_each(compare);
        } else {
            self.find_candidates(index, text, key);
            self.candidates.iter().map(|(.., row)| *row).for_each(compare);
        }
    }

    fn find_candidates(&mut self, index: &Index, text: &str, key: &[u8]) {
        self.shared.resize(index.texts.len(), 0);
        index.rarest(text, key, &mut self.buckets);
        let lists = self.buckets.iter().take(u8::MAX.into()).map(|bucket| index.rows_of(*bucket));
        let lists = lists.scan(MOST_ENTRIES, |room, rows| {
            let is_first = *room == MOST_ENTRIES;
            let rows = &rows[..rows.len().min(MOST_ENTRIES)];
            (is_first || rows.len() <= *room).then(|| *room -= rows.len()).map(|()| rows)
        });
        // How many rows share at least so many.
        let mut at_least = [0_u32; 256];
        for row in lists.clone().flatten() {
            let shared = &mut self.shared[*row as usize];
            *shared += 1;
            at_least[usize::from(*shared)] += 1;
        }
        let least = at_least.iter().rposition(|rows| *rows >= ENOUGH_CANDIDATES).unwrap_or(1) as u8;
        self.candidates.clear();
        for row in lists.flatten() {
            let shared = std::mem::take(&mut self.shared[*row as usize]);
            if shared >= least {
                self.candidates.push((Reverse(shared), 0, *row));
            }
        }
        if self.candidates.len() > MOST_CANDIDATES {
            for (_, gap, row) in &mut self.candidates {
                *gap =
                    index.texts.binaries().get(*row as usize).len().abs_diff(text.len()).try_into().unwrap_or(u8::MAX);
            }
            self.candidates.select_nth_unstable(MOST_CANDIDATES);
            self.candidates.truncate(MOST_CANDIDATES);
        }
    }
}
