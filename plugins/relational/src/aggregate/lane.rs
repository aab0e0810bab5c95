//! One function's state for every group.

use std::ops::Range;

use penstock_sdk::columns::cpu::prefetch;
use penstock_sdk::columns::{NO_ROW, Parts, SortKey};
use penstock_sdk::prelude::*;

use super::numbers;
use super::totals::{Exact, Float, Total};

/// An average of exact numbers has at least this many decimal places.
const AVERAGE_SCALE: u8 = 6;

/// Each passes over NULL.
#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Count,
    Sum,
    Average,
    Min,
    Max,
    First,
    Last,
}

impl Function {
    pub fn result_type(self, field: &Field) -> Result<DataType> {
        Ok(match self {
            Self::Count => DataType::Int64,
            Self::Sum => numbers::sum_type(field)?,
            Self::Average => match numbers::sum_type(field)?.digits() {
                Some((_, scale)) => DataType::decimal(DataType::MAX_PRECISION, scale.max(AVERAGE_SCALE)),
                None => DataType::Float64,
            },
            Self::Min | Self::Max | Self::First | Self::Last => field.data_type,
        })
    }
}

#[derive(Clone)]
pub struct Measure {
    pub function: Function,
    pub input: DataType,
    pub result: Field,
}

pub enum Lane {
    Counts(Vec<i64>),
    Exact(Vec<Exact>),
    Floats(Vec<Float>),
    Picks(Picks),
}

impl Lane {
    pub fn new(measure: &Measure) -> Self {
        match (measure.function, measure.result.data_type) {
            (Function::Count, _) => Self::Counts(Vec::new()),
            (Function::Sum | Function::Average, DataType::Float64) => Self::Floats(Vec::new()),
            (Function::Sum | Function::Average, _) => Self::Exact(Vec::new()),
            _ => Self::Picks(Picks::new(measure.input)),
        }
    }

    pub fn grow(&mut self, groups: usize) {
        match self {
            Self::Counts(totals) => totals.resize(groups, 0),
            Self::Exact(totals) => totals.resize(groups, bytemuck::Zeroable::zeroed()),
            Self::Floats(totals) => totals.resize(groups, bytemuck::Zeroable::zeroed()),
            Self::Picks(picks) => picks.best.resize(groups, Pick::NONE),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Counts(totals) => size_of_val(totals.as_slice()),
            Self::Exact(totals) => size_of_val(totals.as_slice()),
            Self::Floats(totals) => size_of_val(totals.as_slice()),
            Self::Picks(picks) => size_of_val(picks.best.as_slice()) + picks.ranks.len() + picks.bytes,
        }
    }

    /// `sequence` is that of the buffer.
    pub fn update(&mut self, function: Function, groups: &[u32], values: &Column, sequence: u64) {
        match self {
            Self::Counts(totals) => add(totals, groups, values, std::iter::repeat(1)),
            Self::Exact(totals) => add(totals, groups, values, numbers::exact(values).into_iter().map(Exact::of)),
            Self::Floats(totals) => add(totals, groups, values, numbers::floats(values).into_iter().map(Float::of)),
            Self::Picks(picks) => {
                let rows = values.len();
                let (values, rank) = match function {
                    Function::Min | Function::Max => {
                        let values = numbers::with_one_zero(values);
                        (values.clone(), values)
                    }
                    _ => {
                        let places = (0..rows).map(|row| i128::from(sequence) << 32 | row as i128);
                        (values.clone(), Column::from_vec(DataType::decimal(38, 0), places.collect()))
                    }
                };
                let mut key = SortKey::new(0);
                key.descending = matches!(function, Function::Max | Function::Last);
                picks.offer(groups, &Buffer::new(rows, vec![rank]).keys(&[key]), &values);
            }
        }
    }

    /// The state of these groups, for [`Lane::absorb`].
    pub fn save(&mut self, groups: Range<usize>, state: &mut Vec<Column>) {
        match self {
            Self::Counts(totals) => state.push(packed(&totals[groups])),
            Self::Exact(totals) => state.push(packed(&totals[groups])),
            Self::Floats(totals) => state.push(packed(&totals[groups])),
            Self::Picks(picks) => state.extend([picks.ranks_of(groups.clone()), picks.values_of(groups)]),
        }
    }

    /// Takes its columns off the front of `state`.
    pub fn absorb(&mut self, groups: &[u32], state: &mut &[Column]) {
        let (own, rest) = state.split_at(if matches!(self, Self::Picks(_)) { 2 } else { 1 });
        *state = rest;
        match self {
            Self::Counts(totals) => add(totals, groups, &own[0], unpacked(&own[0])),
            Self::Exact(totals) => add(totals, groups, &own[0], unpacked(&own[0])),
            Self::Floats(totals) => add(totals, groups, &own[0], unpacked(&own[0])),
            Self::Picks(picks) => picks.offer(groups, &own[0], &own[1]),
        }
    }

    /// The results of the first `groups`, or the one that overflows.
    pub fn finish(&mut self, measure: &Measure, groups: usize) -> Result<Column, usize> {
        let (is_sum, result) = (measure.function == Function::Sum, measure.result.data_type);
        match self {
            Self::Counts(totals) => Ok(Column::from_vec(result, totals[..groups].to_vec())),
            Self::Exact(totals) => {
                let scale = |data_type: DataType| data_type.digits().map_or(0, |(_, scale)| scale);
                let finer = Decimal::power_of_ten(scale(result) - scale(measure.input));
                let value = |total: &Exact| if is_sum { total.sum() } else { total.average(finer) };
                let totals = totals[..groups].iter().enumerate();
                numbers::from_exact(
                    result,
                    totals.map(|(at, total)| (total.count > 0).then(|| value(total).ok_or(at)).transpose()),
                )
            }
            Self::Floats(totals) => {
                let value = |total: &Float| total.divided(if is_sum { 1.0 } else { total.count as f64 });
                let totals = totals[..groups].iter().enumerate();
                numbers::from_floats(
                    totals.map(|(at, total)| (total.count > 0).then(|| value(total).ok_or(at)).transpose()),
                )
            }
            Self::Picks(picks) => Ok(picks.values_of(0..groups)),
        }
    }
}

#[inline]
fn add<T: Total>(totals: &mut [T], groups: &[u32], values: &Column, parts: impl Iterator<Item = T>) {
    // With many groups, each total is a miss in the cache.
    const AHEAD: usize = 24;
    let valid = values.validity();
    for (row, (group, part)) in groups.iter().zip(parts).enumerate() {
        if let Some(total) = groups.get(row + AHEAD).and_then(|group| totals.get(*group as usize)) {
            prefetch(total);
        }
        if valid.is_none_or(|valid| valid.get(row)) {
            totals[*group as usize].merge(part);
        }
    }
}

fn binary(offsets: Vec<i32>, bytes: Vec<u8>) -> Column {
    Column::from_parts(DataType::Binary, offsets.len() - 1, Parts::variable(offsets, bytes))
        .expect("the offsets ascend")
}

fn packed<T: Total>(totals: &[T]) -> Column {
    binary((0..=totals.len()).map(|at| (at * size_of::<T>()) as i32).collect(), bytemuck::cast_slice(totals).to_vec())
}

fn unpacked<T: Total>(column: &Column) -> impl Iterator<Item = T> {
    column.binaries().iter().map(bytemuck::pod_read_unaligned)
}

#[derive(Clone, Copy)]
struct Pick {
    /// Among the values.
    row: u32,
    /// Among the ranks.
    start: usize,
    end: usize,
}

impl Pick {
    const NONE: Self = Self { row: NO_ROW, start: 0, end: 0 };
}

/// For each group, the value with the least rank. Those that have been beaten stay until the table is flushed.
pub struct Picks {
    best: Vec<Pick>,
    ranks: Vec<u8>,
    values: Vec<Column>,
    rows: usize,
    bytes: usize,
}

impl Picks {
    fn new(data_type: DataType) -> Self {
        Self { best: Vec::new(), ranks: Vec::new(), values: vec![Column::nulls(data_type, 0)], rows: 0, bytes: 0 }
    }

    fn offer(&mut self, groups: &[u32], ranks: &Column, values: &Column) {
        const COLUMN_OVERHEAD: usize = 200;
        let mut winners: Vec<u32> = Vec::new();
        for (row, (group, rank)) in groups.iter().zip(ranks.binaries().iter()).enumerate() {
            let best = &mut self.best[*group as usize];
            if values.is_null(row) || (best.row != NO_ROW && *rank >= self.ranks[best.start..best.end]) {
                continue;
            }
            match (best.row as usize).checked_sub(self.rows).and_then(|own| winners.get_mut(own)) {
                Some(winner) => *winner = row as u32,
                None => {
                    best.row = (self.rows + winners.len()) as u32;
                    winners.push(row as u32);
                }
            }
            if rank.len() > best.end - best.start {
                best.start = self.ranks.len();
                self.ranks.resize(best.start + rank.len(), 0);
            }
            best.end = best.start + rank.len();
            self.ranks[best.start..best.end].copy_from_slice(rank);
        }
        if !winners.is_empty() {
            let values = values.take(&winners);
            (self.rows, self.bytes) = (self.rows + values.len(), self.bytes + values.size() + COLUMN_OVERHEAD);
            self.values.push(values);
        }
    }

    fn ranks_of(&self, groups: Range<usize>) -> Column {
        let (mut offsets, mut bytes) = (vec![0], Vec::new());
        for best in &self.best[groups] {
            bytes.extend_from_slice(&self.ranks[best.start..best.end]);
            offsets.push(bytes.len() as i32);
        }
        binary(offsets, bytes)
    }

    fn values_of(&mut self, groups: Range<usize>) -> Column {
        self.values = vec![Column::concat(&self.values)];
        self.values[0].take_or_null(&self.best[groups].iter().map(|best| best.row).collect::<Vec<_>>())
    }
}
