//! Sorting more rows than fit in memory.

mod merge;
mod run;

use std::collections::VecDeque;

use penstock_columns::{Buffer, Bytes, Column, DataType, SortKey};

use self::merge::Merge;
use self::run::{Run, Shape};
use crate::{Host, Plan, Range, Reservation, Result};

/// Larger runs leave the cache, and sort no faster for being fewer.
const RUN_BYTES: usize = 32 << 20;
const RUN_ROWS: usize = 1 << 20;
const BLOCK_BYTES: usize = 128 << 10;
/// How many runs are merged at once, however little memory there is and however much.
const FAN_IN: std::ops::RangeInclusive<usize> = 8..=1024;

/// A stable sort of any number of rows, within the run's memory limit.
///
/// Give it buffers with [`push`](Sorter::push), and then draw them in order with [`next_buffer`](Sorter::next_buffer).
/// In a [mergeable](Plan::mergeable) transform each worker has one, and they are joined through
/// [`partial`](Sorter::partial) and [`merge`](Sorter::merge).
///
/// ```
/// use penstock_sdk::{Sorter, columns::SortKey, prelude::*};
///
/// struct SortedWords {
///     sorter: Sorter,
///     has_ended: bool,
///     words: OutputId,
/// }
///
/// impl AsyncTransform for SortedWords {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/sorted-words", "Sorts the column `word`")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         let word = plan.reads::<str>("word")?;
///         let (words, keys) = (plan.produces("output", &[Field::new("word", word.data_type())]), [SortKey::new(0)]);
///         plan.sorted(words, &keys);
///         Ok(Self { sorter: Sorter::new(plan, &keys), has_ended: false, words })
///     }
///
///     fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
///         self.sorter.push(rows.buffer().clone(), rows.sequence())
///     }
///
///     fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
///         self.has_ended = true;
///         Ok(())
///     }
///
///     fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
///         if self.has_ended && let Some(rows) = self.sorter.next_buffer()? {
///             output.send(self.words, rows);
///             return Ok(Next::More);
///         }
///         Ok(Next::AnyInput)
///     }
/// }
/// ```
pub struct Sorter {
    host: Host,
    shape: Shape,
    /// The buffers that are in no run yet, each with its sequence number.
    held: Vec<(u64, Buffer)>,
    held_bytes: usize,
    held_rows: usize,
    memory: Reservation,
    runs: VecDeque<Run>,
    /// With the run that it is making, unless it is the last merge.
    merging: Option<(Merge, Option<Run>)>,
}

impl Sorter {
    /// `keys` are positions among the columns of the buffers that it will get.
    pub fn new(plan: &Plan, keys: &[SortKey]) -> Self {
        let block_bytes = BLOCK_BYTES.min(plan.max_bytes());
        Self {
            host: plan.host().clone(),
            shape: Shape { keys: keys.to_vec(), block_bytes, block_rows: plan.max_rows() },
            held: Vec::new(),
            held_bytes: 0,
            held_rows: 0,
            memory: plan.host().reservation(),
            runs: VecDeque::new(),
            merging: None,
        }
    }

    /// Rows with equal keys come out in the order of their buffers' `sequence`, such as
    /// [`Rows::sequence`](crate::Rows::sequence) gives, and then of their places in those.
    pub fn push(&mut self, rows: Buffer, sequence: u64) -> Result<()> {
        assert!(self.merging.is_none(), "a sorter was given rows after it had given some");
        const COLUMN_OVERHEAD: usize = 200;
        self.held_bytes += rows.size() + rows.columns().len() * COLUMN_OVERHEAD;
        self.held_rows += rows.rows();
        self.held.extend((rows.rows() > 0).then_some((sequence, rows)));
        // Sorting takes a word for each key and three more, and a copy of one column at a time.
        let needed = self.held_bytes * 3 / 2 + self.held_rows * 8 * (self.shape.keys.len() + 3);
        if self.held_bytes >= RUN_BYTES || self.held_rows >= RUN_ROWS || !self.memory.try_resize(needed) {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if !self.held.is_empty() {
            self.held.sort_by_key(|(sequence, _)| *sequence);
            let numbered = self.held.drain(..).map(|(sequence, rows)| {
                let (count, mut columns) = (rows.rows(), rows.into_columns());
                columns.push(Column::from_vec(DataType::UInt64, vec![sequence; count]));
                columns
            });
            let mut run = Run::default();
            run.extend(&self.host, &self.shape, numbered.collect())?;
            self.runs.push_back(run);
            self.memory.resize(0);
        }
        (self.held_bytes, self.held_rows) = (0, 0);
        Ok(())
    }

    /// What it has been given so far, for another's [`merge`](Sorter::merge). Only one of the two may then give rows.
    pub fn partial(&mut self) -> Result<Vec<Column>> {
        self.flush()?;
        self.runs.iter().try_fold(Vec::new(), |mut state, run| {
            state.extend(run.to_columns()?);
            Ok(state)
        })
    }

    pub fn merge(&mut self, state: &[Column]) {
        self.runs.extend(state.chunks(2).map(Run::from_columns));
    }

    /// The next rows in order, or `None` after the last. Each call does a bounded amount of work, so while there are too
    /// many runs to merge at once the buffer is empty, without rows or columns.
    pub fn next_buffer(&mut self) -> Result<Option<Buffer>> {
        Ok(self.next_range()?.map(|range| self.read_range(&range)))
    }

    /// The first half of [`next_buffer`](Sorter::next_buffer), for a [splittable](Plan::splittable) transform.
    pub fn next_range(&mut self) -> Result<Option<Range>> {
        self.flush()?;
        if self.merging.is_none() {
            self.merging = Some(self.start_merge());
        }
        let Some((merge, made)) = &mut self.merging else { return Ok(None) };
        let pieces = match (merge.next_pieces(&self.host, &self.shape)?, made) {
            (pieces, None) if pieces.is_empty() => {
                self.memory.resize(0);
                return Ok(None);
            }
            (pieces, None) => pieces,
            (pieces, Some(run)) if pieces.is_empty() => {
                self.runs.push_back(std::mem::take(run));
                self.merging = None;
                pieces
            }
            (pieces, Some(run)) => run.extend(&self.host, &self.shape, pieces).map(|()| Vec::new())?,
        };
        Ok(Some(Range { columns: pieces.concat(), ..Range::new(0, pieces.len() as u64, Bytes::new()) }))
    }

    /// The second half, which takes most of the time, and which any instance's sorter can do.
    pub fn read_range(&self, range: &Range) -> Buffer {
        let Some(width) = range.columns.len().checked_div(range.end as usize) else { return Buffer::default() };
        let (order, mut columns) = self.shape.sort(range.columns.chunks(width).map(<[Column]>::to_vec).collect());
        columns.pop();
        Buffer::new(order.len(), columns.into_iter().map(|pieces| Column::concat(&pieces).take(&order)).collect())
    }

    fn start_merge(&mut self) -> (Merge, Option<Run>) {
        let mut fan_in = self.runs.len().min(*FAN_IN.end());
        let needed = |runs: usize| (2 * runs + 4 * merge::BLOCKS_AT_ONCE) * self.shape.block_bytes;
        while fan_in > *FAN_IN.start() && !self.memory.try_resize(needed(fan_in)) {
            fan_in = (fan_in * 3 / 4).max(*FAN_IN.start());
        }
        self.memory.resize(needed(fan_in));
        // No more are merged early than would leave too many for the last merge.
        let excess = self.runs.len() - fan_in;
        let count = if excess == 0 { fan_in } else { fan_in.min(excess + 1) };
        (Merge::new(self.runs.drain(..count)), (excess > 0).then(Run::default))
    }
}
