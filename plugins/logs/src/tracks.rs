//! Puts spans on tracks so that those on one track nest.

use std::collections::{BTreeSet, HashMap};

use crate::entry::MOST_OPEN_SPANS;

#[derive(Default)]
pub struct Tracks {
    tracks: Vec<Track>,
    /// The tracks that have no open span.
    free: BTreeSet<usize>,
    track_of: HashMap<u64, usize>,
}

#[derive(Default)]
struct Track {
    /// The outermost first.
    open: Vec<u64>,
    latest: i64,
}

impl Tracks {
    pub fn len(&self) -> usize {
        self.tracks.len()
    }

    pub fn track_of(&self, span: u64) -> Option<usize> {
        self.track_of.get(&span).copied()
    }

    /// A span goes under its parent, unless another is there. `None` if it is open already, or too many are.
    pub fn begin(&mut self, span: u64, parent: Option<u64>) -> Option<usize> {
        if self.track_of.len() >= MOST_OPEN_SPANS || self.track_of.contains_key(&span) {
            return None;
        }
        let under_parent = parent.and_then(|parent| self.track_of(parent));
        let under_parent = under_parent.filter(|track| self.tracks[*track].open.last() == parent.as_ref());
        let track = under_parent.or_else(|| self.free.pop_first()).unwrap_or_else(|| {
            self.tracks.push(Track::default());
            self.tracks.len() - 1
        });
        self.tracks[track].open.push(span);
        self.track_of.insert(span, track);
        Some(track)
    }

    /// The span's track, and how many spans within it were never ended and so end with it.
    pub fn end(&mut self, span: u64) -> Option<(usize, usize)> {
        let track = self.track_of(span)?;
        let open = &mut self.tracks[track].open;
        let depth = open.iter().rposition(|other| *other == span)?;
        let unended = open.len() - depth - 1;
        for ended in open.drain(depth..) {
            self.track_of.remove(&ended);
        }
        if depth == 0 {
            self.free.insert(track);
        }
        Some((track, unended))
    }

    /// Threads can hand in their entries slightly out of order, and a track's times must never go back.
    pub fn advance(&mut self, track: usize, time: i64) -> i64 {
        let Some(Track { latest, .. }) = self.tracks.get_mut(track) else { return time };
        *latest = time.max(*latest);
        *latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_siblings_part_and_tracks_are_used_again() {
        let mut tracks = Tracks::default();
        let begun = [(1, None), (2, Some(1)), (3, Some(1)), (4, Some(3))].map(|(span, up)| tracks.begin(span, up));
        assert_eq!(begun, [Some(0), Some(0), Some(1), Some(1)]);
        assert_eq!([tracks.end(3), tracks.end(4)], [Some((1, 1)), None]);
        assert_eq!(tracks.begin(5, Some(1)), Some(1));
        assert_eq!(tracks.end(2), Some((0, 0)));
        assert_eq!(tracks.begin(6, Some(1)), Some(0));
    }

    #[test]
    fn starts_without_ends_are_not_kept_without_limit() {
        let mut tracks = Tracks::default();
        let kept = (0..2 * MOST_OPEN_SPANS as u64).filter_map(|span| tracks.begin(span, None)).count();
        assert_eq!(kept, MOST_OPEN_SPANS);
    }
}
