//! A result that is being read.

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Step, Wish};
use rusqlite::types::ValueRef;

use crate::gather::Gather;
use crate::link::Link;
use crate::prepared::Prepared;
use crate::{calls, types};

/// How much of a result is read ahead to choose the types of its loose columns.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 4 << 20;
/// A result may be one row long, so room for more than this is made as they come.
const FIRST_ROOM: usize = 256;

#[derive(Default)]
pub struct Reading {
    /// `None` once it has given its last row.
    prepared: Option<Prepared>,
    ahead: VecDeque<Vec<Kept>>,
}

/// A value that outlives its row. Text need not be UTF-8.
enum Kept {
    Plain(ValueRef<'static>),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

impl Kept {
    fn new(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Plain(ValueRef::Null),
            ValueRef::Integer(number) => Self::Plain(ValueRef::Integer(number)),
            ValueRef::Real(number) => Self::Plain(ValueRef::Real(number)),
            ValueRef::Text(bytes) => Self::Text(bytes.into()),
            ValueRef::Blob(bytes) => Self::Blob(bytes.into()),
        }
    }

    fn value(&self) -> ValueRef<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }
    }
}

#[inline]
fn size(value: ValueRef<'_>) -> usize {
    match value {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => 4 + bytes.len(),
        _ => 8,
    }
}

pub fn declared_columns(prepared: &Prepared) -> Vec<SqlColumn> {
    prepared.columns().into_iter().map(|(name, declared)| types::column(name, declared)).collect()
}

impl Reading {
    /// Starts a statement whose parameters are bound. One that writes does all its writing now.
    pub fn start(link: &Link, mut prepared: Prepared) -> Result<(Self, Vec<SqlColumn>)> {
        let mut has_row = link.step(&mut prepared)?;
        // The first step compiles the statement again if the schema has changed.
        let mut columns = declared_columns(&prepared);
        let most_rows = if columns.iter().any(|column| column.loose) { SAMPLE_ROWS } else { 1 };
        let (mut ahead, mut bytes) = (VecDeque::new(), 0);
        while has_row {
            let row = (0..columns.len()).map(|index| prepared.value(index).map(Kept::new));
            let row: Vec<Kept> = row.collect::<Result<_, _>>().map_err(|error| link.explain(error))?;
            bytes += row.iter().map(|kept| size(kept.value())).sum::<usize>();
            ahead.push_back(row);
            if ahead.len() == most_rows || bytes >= SAMPLE_BYTES {
                break;
            }
            has_row = link.step(&mut prepared)?;
        }
        for (index, column) in columns.iter_mut().enumerate().filter(|(_, column)| column.loose) {
            // A `numeric` column stores 2.00 as an integer, so fractions may yet come.
            let expects_fractions = has_row && column.data_type == DataType::Float64;
            column.data_type = sampled_type(ahead.iter().map(|row| row[index].value()), expects_fractions)
                .or_else(|| calls::type_of(&column.name, &prepared.sql()))
                .unwrap_or(column.data_type);
        }
        Ok((Self { prepared: has_row.then_some(prepared), ahead }, columns))
    }

    pub fn fetch(&mut self, link: &Link, wish: &Wish) -> Result<Step> {
        let gather =
            |wanted: &Option<DataType>| wanted.map(|wanted| Gather::new(wanted, wish.max_rows.min(FIRST_ROOM)));
        let mut gathers: Vec<Option<Gather>> = wish.types.iter().map(gather).collect();
        let (mut rows, mut bytes) = (0, 0);
        while rows < wish.max_rows && bytes < wish.max_bytes {
            let wanted = gathers.iter_mut().enumerate().filter_map(|(index, gather)| Some((index, gather.as_mut()?)));
            if let Some(row) = self.ahead.pop_front() {
                for (index, gather) in wanted {
                    bytes += size(row[index].value());
                    gather.push(row[index].value());
                }
            } else {
                let Some(prepared) = &mut self.prepared else { break };
                if !link.step(prepared)? {
                    self.prepared = None;
                    break;
                }
                for (index, gather) in wanted {
                    let value = prepared.value(index).map_err(|error| link.explain(error))?;
                    bytes += size(value);
                    gather.push(value);
                }
            }
            rows += 1;
        }
        if rows == 0 {
            return Ok(Step::End(Buffer::default()));
        }
        let finish =
            |gather: Option<Gather>| gather.map_or_else(|| Column::pruned(DataType::STRING, rows), Gather::finish);
        Ok(Step::Rows(Buffer::new(rows, gathers.into_iter().map(finish).collect())))
    }
}

/// The narrowest type that holds all the values, unless they are all NULL.
fn sampled_type<'a>(values: impl Iterator<Item = ValueRef<'a>>, expects_fractions: bool) -> Option<DataType> {
    let (mut integers, mut long_integers, mut floats, mut texts, mut blobs) = (false, false, false, false, false);
    for value in values {
        match value {
            ValueRef::Null => {}
            ValueRef::Integer(number) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => long_integers = true,
            ValueRef::Integer(_) => integers = true,
            ValueRef::Real(_) => floats = true,
            ValueRef::Text(_) => texts = true,
            ValueRef::Blob(_) => blobs = true,
        }
    }
    Some(match () {
        () if blobs => DataType::Binary,
        () if texts || (floats && long_integers) => DataType::STRING,
        () if long_integers => DataType::Int64,
        () if floats || (integers && expects_fractions) => DataType::Float64,
        () if integers => DataType::Int64,
        () => return None,
    })
}
