use penstock_sdk::columns::{NO_ROW, SortKey};
use penstock_sdk::prelude::*;
use penstock_sdk::{Reservation, Sorter};

use super::shape::{Shape, plan_keys};
use super::table::Table;
use super::zipper::{Step, Zipper};
use super::{BufferSize, Kind, LEFT, Pairs, Properties, RIGHT, SIDES};
use crate::keys;

/// A column holds 2 GiB.
const MOST_BYTES: usize = 2000 << 20;

enum State {
    Collecting {
        pieces: Vec<Buffer>,
        bytes: usize,
        rows: usize,
    },
    Probing(Box<Table>),
    /// The right side does not fit in memory.
    Sorting,
}

pub struct HashJoin {
    shape: Shape,
    keys: Vec<SortKey>,
    match_nulls: bool,
    size: BufferSize,
    memory: Reservation,
    state: State,
    detour: Detour,
    has_ended: [bool; 2],
}

impl AsyncTransform for HashJoin {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("hash-join", "Joins two inputs in any order, and keeps that of the left").inputs(&SIDES)
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let keys = plan_keys(&properties, plan)?;
        let shape = Shape::plan(properties.kind, &keys, [&properties.left, &properties.right], plan)?;
        let known = plan.inputs()[LEFT].order().to_vec();
        shape.claim(if properties.kind == Kind::Full { &[] } else { &known }, plan);
        let keys: Vec<SortKey> = keys.iter().map(|key| key.order).collect();
        Ok(Self {
            detour: Detour::new(&shape, &keys, properties.match_nulls, plan),
            state: State::Collecting { pieces: Vec::new(), bytes: 0, rows: 0 },
            shape,
            keys,
            match_nulls: properties.match_nulls,
            size: BufferSize::of(plan),
            memory: plan.host().reservation(),
            has_ended: [false; 2],
        })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let received = self.shape.receive(rows)?;
        match &mut self.state {
            State::Probing(table) => table.probe(received, &self.keys, self.match_nulls),
            State::Sorting => self.detour.push(rows.input(), received)?,
            State::Collecting { pieces, bytes, rows } => {
                (*bytes, *rows) = (*bytes + received.size(), *rows + received.rows());
                pieces.push(received);
                // The pieces and their join are both there for a moment.
                let needed = (*bytes as u64 * 2 + *rows as u64 * Table::BYTES_PER_ROW as u64).try_into();
                if *bytes > MOST_BYTES || !needed.is_ok_and(|needed| self.memory.try_resize(needed)) {
                    std::mem::take(pieces).into_iter().try_for_each(|piece| self.detour.push(RIGHT, piece))?;
                    self.memory.resize(0);
                    self.state = State::Sorting;
                }
            }
        }
        Ok(())
    }

    fn end_of_input(&mut self, input: usize, _: &mut Output) -> Result<()> {
        self.has_ended[input] = true;
        if let State::Collecting { pieces, .. } = &mut self.state {
            let mut pieces = std::mem::take(pieces);
            pieces.extend(pieces.is_empty().then(|| self.shape.empty(RIGHT)));
            self.state = State::Probing(Table::new(pieces, &self.keys, self.shape.empty(LEFT)).into());
        }
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let awaited = [RIGHT, LEFT].into_iter().find(|side| !self.has_ended[*side]);
        let pairs = match &mut self.state {
            State::Probing(table) if awaited.is_some() => table.next_pairs(self.size),
            State::Probing(table) => table.next_unmatched(self.size),
            State::Sorting if awaited.is_none() => return self.detour.send_next(&self.shape, output),
            State::Sorting | State::Collecting { .. } => None,
        };
        match (pairs, awaited) {
            (Some(pairs), _) => self.shape.send(pairs, output),
            (None, Some(side)) => return Ok(Next::Input(side)),
            (None, None) => {
                self.state = State::Sorting;
                self.memory.resize(0);
            }
        }
        Ok(Next::More)
    }
}

/// Sorts both sides by key, pairs them, and sorts the pairs back into the order that the table would have given. Each side's
/// rows have their number as a last column meanwhile.
struct Detour {
    by_key: [Sorter; 2],
    next_numbers: [u64; 2],
    zipper: Zipper,
    by_number: Sorter,
}

impl Detour {
    fn new(shape: &Shape, keys: &[SortKey], match_nulls: bool, plan: &Plan) -> Self {
        let mut numbers = [shape.width(LEFT), shape.width(LEFT) + 1 + shape.width(RIGHT)].map(SortKey::new);
        numbers[LEFT].nulls_last = true;
        let empty = [LEFT, RIGHT].map(|side| keys::numbered(shape.empty(side), &mut 0));
        Self {
            by_key: [Sorter::new(plan, keys), Sorter::new(plan, keys)],
            next_numbers: [0; 2],
            zipper: Zipper::new(plan, keys.to_vec(), match_nulls, empty),
            by_number: Sorter::new(plan, &numbers),
        }
    }

    fn push(&mut self, side: usize, rows: Buffer) -> Result<()> {
        let rows = keys::numbered(rows, &mut self.next_numbers[side]);
        self.by_key[side].push(rows, self.next_numbers[side])
    }

    fn send_next(&mut self, shape: &Shape, output: &mut Output) -> Result<Next> {
        match self.zipper.step()? {
            Step::Needs(side) => match self.by_key[side].next_buffer()? {
                None => self.zipper.end(side),
                Some(rows) if rows.rows() == 0 => {}
                Some(rows) => self.zipper.push(side, rows)?,
            },
            Step::Pairs(Pairs { sides, rows }) => {
                let taken = |side: usize| {
                    sides[side].columns().iter().map(|column| column.take_or_null(&rows[side])).collect::<Vec<_>>()
                };
                self.by_number.push(Buffer::new(rows[LEFT].len(), [taken(LEFT), taken(RIGHT)].concat()), 0)?;
            }
            Step::Done => match self.by_number.next_buffer()? {
                None => return Ok(Next::AnyInput),
                Some(both) if both.rows() == 0 => {}
                Some(both) => {
                    let middle = shape.width(LEFT) + 1;
                    let sides =
                        [0..middle, middle..both.columns().len()].map(|columns| keys::columns_of(&both, columns));
                    let rows = [LEFT, RIGHT].map(|side| {
                        let numbers = &sides[side].columns()[shape.width(side)];
                        (0..both.rows()).map(|row| if numbers.is_null(row) { NO_ROW } else { row as u32 }).collect()
                    });
                    shape.send(Pairs { sides, rows }, output);
                }
            },
        }
        Ok(Next::More)
    }
}
