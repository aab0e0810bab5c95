//! Which records a partition reads. Only a reading from the start can tell a line end from one in quotes, so it passes
//! over the records before its own.

use std::ops::Range;

use penstock_sdk::Partition;

/// How much of a text of unknown length goes to one partition before the next has its turn.
const PIECE_BYTES: u64 = 256 << 10;

/// A record belongs to the partition that has its first byte, counted in the decoded text.
pub enum Share {
    Run(Range<u64>),
    Pieces(Partition),
}

/// The text from a position on, up to where another partition's or its own begins.
pub enum Stretch {
    Own(u64),
    Foreign(u64),
    /// It has no more.
    Past,
}

impl Share {
    /// `size` is about that of the text, if known.
    pub fn new(partition: Option<Partition>, size: Option<u64>) -> Self {
        match (partition, size) {
            (None, _) => Self::Run(0..u64::MAX),
            (Some(partition), None) => Self::Pieces(partition),
            (Some(partition), Some(size)) => {
                let is_last = partition.share_of(u64::MAX).end == u64::MAX;
                let run = partition.share_of(size);
                Self::Run(if is_last { run.start..u64::MAX } else { run })
            }
        }
    }

    pub fn at(&self, position: u64) -> Stretch {
        let left_of_piece = PIECE_BYTES - position % PIECE_BYTES;
        match self {
            Self::Run(run) if position >= run.end => Stretch::Past,
            Self::Run(run) if position >= run.start => Stretch::Own(run.end - position),
            Self::Run(run) => Stretch::Foreign(run.start - position),
            Self::Pieces(partition) if partition.has_piece(position / PIECE_BYTES) => Stretch::Own(left_of_piece),
            Self::Pieces(_) => Stretch::Foreign(left_of_piece),
        }
    }
}
