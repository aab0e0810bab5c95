//! A join's columns: those that each side brings, and where they go.

use penstock_sdk::columns::{NO_ROW, SortKey};
use penstock_sdk::prelude::*;

use super::{Kind, LEFT, Pairs, Properties, RIGHT, SIDES};
use crate::keys::{self, Folding};

/// A left column and a right one, by their positions in the inputs.
pub struct Key {
    pub positions: [usize; 2],
    /// Holds the values of both.
    pub data_type: DataType,
    /// Its column is the key's own place among the keys.
    pub order: SortKey,
    is_merged: bool,
}

pub fn plan_keys(properties: &Properties, plan: &Plan) -> Result<Vec<Key>> {
    if properties.keys.is_empty() {
        return Err(Error::invalid("keys", "`keys` is empty").help("name the columns to match, or use `cross-join`"));
    }
    let folding = Folding { ignore_case: properties.ignore_case, ignore_accents: properties.ignore_accents };
    let key = |at: usize, left: &str, right: &str| {
        let positions = [plan.inputs()[LEFT].position(left)?, plan.inputs()[RIGHT].position(right)?];
        let [left, right] = [LEFT, RIGHT].map(|side| &plan.inputs()[side].fields()[positions[side]]);
        let data_type = left.data_type.common(right.data_type).ok_or_else(|| {
            let message = format!("`{}` is {} and `{}` is {}", left.name, left.data_type, right.name, right.data_type);
            Error::new("column.type", message).help("no type holds both exactly, so convert one first")
        })?;
        let is_merged = properties.merge_keys.unwrap_or(left.name.to_lowercase() == right.name.to_lowercase());
        Ok(Key { positions, data_type, order: folding.apply(SortKey::new(at), data_type), is_merged })
    };
    let keys = properties.keys.iter().enumerate();
    keys.map(|(at, (left, right))| key(at, left, right).map_err(|error: Error| error.property(["keys", left])))
        .collect()
}

enum Origin {
    /// A side, and a column of its buffers.
    Side(usize, usize),
    /// This key, from whichever side has a row.
    Either(usize),
}

/// A side's buffers have its keys, in their common types, and then the columns that some output has.
#[derive(Default)]
struct Side {
    columns: Vec<InputColumn>,
    /// For each of the input's columns, its place there.
    places: Vec<Option<usize>>,
    /// For its rows without a match, unless they stay in the main output.
    only: Option<OutputId>,
}

pub struct Shape {
    pub output: OutputId,
    key_types: Vec<DataType>,
    sides: [Side; 2],
    origins: Vec<Origin>,
    /// For each column of the output, the left input's column that it is in the order of, if any.
    follows: Vec<Option<usize>>,
    /// Without keys, a row has no match only if the other side is empty.
    is_cross: bool,
}

impl Shape {
    pub fn plan(kind: Kind, keys: &[Key], lists: [&Option<ColumnList>; 2], plan: &mut Plan) -> Result<Self> {
        let merged =
            |side: usize, position: usize| keys.iter().position(|key| key.is_merged && key.positions[side] == position);
        let mut chosen: Vec<(Field, usize, usize)> = Vec::new();
        for (side, (input, list)) in plan.inputs().iter().zip(lists).enumerate() {
            let listed: Vec<(&str, usize)> = match list {
                Some(list) => (list.iter().map(|(new, name)| Ok((new, input.position(name)?))))
                    .collect::<Result<_>>()
                    .map_err(|error| error.property([SIDES[side]]))?,
                None => (input.fields().iter().map(|field| field.name.as_str()).zip(0..))
                    .filter(|(_, position)| side == LEFT || merged(side, *position).is_none())
                    .collect(),
            };
            for (name, position) in listed {
                if side == RIGHT && chosen.iter().any(|(field, side, _)| *side == LEFT && field.name == name) {
                    return Err(Error::new("column.clash", format!("both sides have a column `{name}`"))
                        .column(name)
                        .help(format!(
                            "choose the columns with `left` and `right`, as in `right: {{other_{name}: {name}}}`"
                        )));
                }
                chosen.push((Field::new(name, input.fields()[position].data_type), side, position));
            }
        }
        let either =
            |side: usize, position: usize| merged(side, position).filter(|_| side == LEFT && kind == Kind::Full);
        for (field, side, position) in &mut chosen {
            field.data_type = either(*side, *position).map_or(field.data_type, |key| keys[key].data_type);
        }
        let output = plan.produces("output", &chosen.iter().map(|(field, ..)| field.clone()).collect::<Vec<_>>());

        let mut sides = [Side::default(), Side::default()];
        for (index, side) in sides.iter_mut().enumerate() {
            side.columns =
                keys.iter().map(|key| keys::read(plan, index, key.positions[index])).collect::<Result<_>>()?;
            side.places = vec![None; plan.inputs()[index].fields().len()];
            for (at, key) in keys.iter().enumerate().filter(|(at, key)| side.columns[*at].data_type() == key.data_type)
            {
                side.places[key.positions[index]] = Some(at);
            }
            if !keys.is_empty() && (kind == Kind::Inner || (kind == Kind::Left && index == RIGHT)) {
                let fields = plan.inputs()[index].fields().to_vec();
                let only = plan.produces(&format!("{}_only", SIDES[index]), &fields);
                for position in 0..fields.len() {
                    side.place(position, plan.copies(index, position, only, position));
                }
                side.only = Some(only);
            }
        }
        let (mut origins, mut follows) = (Vec::new(), Vec::new());
        for (column, (_, side, position)) in chosen.into_iter().enumerate() {
            let key = either(side, position);
            let copy = || Origin::Side(side, sides[side].place(position, plan.copies(side, position, output, column)));
            origins.push(key.map_or_else(copy, Origin::Either));
            follows.push((side == LEFT && (kind != Kind::Full || key.is_some())).then_some(position));
        }
        let key_types = keys.iter().map(|key| key.data_type).collect();
        Ok(Self { output, key_types, sides, origins, follows, is_cross: keys.is_empty() })
    }

    /// Says that the output is in this order of the left's columns, as far as it has them.
    pub fn claim(&self, order: &[SortKey], plan: &mut Plan) {
        let kept =
            |key: &SortKey| self.follows.iter().position(|column| *column == Some(key.column)).map(|at| key.at(at));
        plan.sorted(self.output, &order.iter().map_while(kept).collect::<Vec<_>>());
    }

    pub fn width(&self, side: usize) -> usize {
        self.sides[side].columns.len()
    }

    /// A side's buffer of no rows.
    pub fn empty(&self, side: usize) -> Buffer {
        let types = self.sides[side].columns.iter().enumerate();
        let types = types.map(|(at, column)| self.key_types.get(at).copied().unwrap_or(column.data_type()));
        Buffer::new(0, types.map(|data_type| Column::nulls(data_type, 0)).collect())
    }

    pub fn receive(&self, rows: &Rows) -> Result<Buffer> {
        let mut columns = rows.gather(&self.sides[rows.input()].columns).into_columns();
        for (column, data_type) in columns.iter_mut().zip(&self.key_types) {
            *column = column.widened(*data_type)?;
        }
        Ok(Buffer::new(rows.count(), columns))
    }

    pub fn send(&self, Pairs { sides, mut rows }: Pairs, output: &mut Output) {
        for (index, side) in self.sides.iter().enumerate().filter(|(_, side)| side.only.is_some() || self.is_cross) {
            if !rows[1 - index].contains(&NO_ROW) {
                continue;
            }
            let pairs = || rows[index].iter().copied().zip(rows[1 - index].iter().copied());
            let alone: Vec<u32> = pairs().filter(|(_, other)| *other == NO_ROW).map(|(own, _)| own).collect();
            (rows[index], rows[1 - index]) = pairs().filter(|(_, other)| *other != NO_ROW).unzip();
            if let Some(only) = side.only {
                let columns = side.places.iter().flatten().map(|place| &sides[index].columns()[*place]).enumerate();
                let columns = columns.map(|(at, column)| picked(column, &alone, output.wants(only, at)));
                output.send(only, Buffer::new(alone.len(), columns.collect()));
            }
        }
        let count = rows[LEFT].len();
        let is_whole = |side: usize| sides[side].rows() == count && rows[side].iter().copied().eq(0..count as u32);
        let is_whole = [LEFT, RIGHT].map(is_whole);
        let columns = self.origins.iter().enumerate().map(|(at, origin)| match *origin {
            Origin::Side(side, place) if is_whole[side] => sides[side].columns()[place].clone(),
            Origin::Side(side, place) => {
                picked(&sides[side].columns()[place], &rows[side], output.wants(self.output, at))
            }
            Origin::Either(key) => {
                let both = [LEFT, RIGHT].map(|side| sides[side].columns()[key].take_or_null(&rows[side]));
                let present = |row: usize| (row + if rows[LEFT][row] == NO_ROW { count } else { 0 }) as u32;
                Column::concat(&both).take(&(0..count).map(present).collect::<Vec<_>>())
            }
        });
        if count > 0 {
            output.send(self.output, Buffer::new(count, columns.collect()));
        }
    }
}

impl Side {
    fn place(&mut self, position: usize, column: InputColumn) -> usize {
        *self.places[position].get_or_insert_with(|| {
            self.columns.push(column);
            self.columns.len() - 1
        })
    }
}

fn picked(column: &Column, rows: &[u32], is_wanted: bool) -> Column {
    if is_wanted { column.take_or_null(rows) } else { Column::pruned(column.data_type(), rows.len()) }
}
