//! What a kernel works with: readers of its arguments, builders of its result, and its failed rows.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use penstock_columns::{Bitmap, Column, ColumnBuilder, DataType, Misfit, MisfitKind, Native, TextBuilder, Value};

use super::describe::describe;
use crate::datum::{Cause, Datum, Marks};
use crate::graph::{Graph, Id, Node};
use crate::limits::{OutOfRoom, VALUE_BYTES, VALUE_TOO_LARGE};
use crate::types::Type;

/// Why a row has no value.
#[derive(Clone)]
pub enum Fault {
    /// The result is NULL, which is no error.
    Null,
    /// The result is outside its type.
    Overflow,
    Invalid(Cow<'static, str>),
    Misfit(Misfit),
}

impl From<&'static str> for Fault {
    fn from(reason: &'static str) -> Self {
        Self::Invalid(reason.into())
    }
}

pub type Outcome<T> = Result<T, Fault>;

pub struct Call<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub args: &'a [&'a Datum],
    pub ty: Type,
    pub rows: usize,
    id: Id,
    /// The rows that are to get a value; absent when all are.
    valid: Option<Bitmap>,
    errors: Marks,
    cuts: Marks,
    /// The bytes of strings that may be built; absent once they were not enough.
    room: Option<usize>,
}

impl<'a> Call<'a> {
    pub fn new(graph: &'a Graph, id: Id, args: &'a [&'a Datum], room: usize) -> Self {
        let (node, rows) = (&graph[id], args.iter().map(|arg| arg.column.len()).max().unwrap_or(1));
        let (errors, cuts) = Default::default();
        Self { graph, node, args, ty: node.ty, rows, id, valid: None, errors, cuts, room: Some(room) }
    }

    pub fn finish(mut self, column: Column) -> Result<Datum, OutOfRoom> {
        self.room.ok_or(OutOfRoom)?;
        column.validity().into_iter().for_each(|valid| self.keep(valid));
        if let Some(failed) = &self.errors.rows {
            self.keep(&failed.inverted());
        }
        Ok(Datum { column: column.with_validity(self.valid), errors: self.errors, cuts: self.cuts })
    }

    /// Takes over an argument's errors and cuts, in the rows that use it.
    pub fn inherit(&mut self, arg: usize, only: Option<&Bitmap>) {
        self.errors.absorb(&self.args[arg].errors, self.rows, only);
        self.cuts.absorb(&self.args[arg].cuts, self.rows, only);
    }

    /// Makes the other rows NULL.
    pub fn keep(&mut self, rows: &Bitmap) {
        self.valid = Some(self.valid.as_ref().map_or_else(|| rows.clone(), |valid| valid.and(rows)));
    }

    #[inline]
    pub fn wants(&self, row: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid.get(row))
    }

    /// Fails a row, unless it is NULL anyway.
    #[cold]
    pub fn fail(&mut self, row: usize, fault: Fault) {
        let rows = self.rows;
        if !self.wants(row) {
            return;
        }
        self.valid.get_or_insert_with(|| Bitmap::filled(rows, true)).set(row, false);
        if matches!(fault, Fault::Null) {
            return;
        }
        if rows == 1 && self.errors.rows.is_none() {
            self.errors.cause = Some(match fault {
                Fault::Invalid(reason) => self.cause(MisfitKind::Invalid, &reason),
                Fault::Misfit(misfit) if misfit.kind() == MisfitKind::Invalid => {
                    self.cause(misfit.kind(), misfit.reason())
                }
                Fault::Misfit(misfit) => self.cause(MisfitKind::Overflow, misfit.reason()),
                _ => self.cause(MisfitKind::Overflow, &self.ty.capacity()),
            });
        }
        self.errors.rows.get_or_insert_with(|| Bitmap::filled(rows, false)).set(row, true);
    }

    pub fn fail_all(&mut self, rows: &Bitmap, fault: Fault) {
        super::lanes::each_one(rows, |row| self.fail(row, fault.clone()));
    }

    /// Notes that a row's value was cut.
    #[cold]
    pub fn cut(&mut self, row: usize, reason: impl FnOnce() -> String) {
        let rows = self.rows;
        if rows == 1 && self.cuts.rows.is_none() {
            self.cuts.cause = Some(self.cause(MisfitKind::Truncation, &reason()));
        }
        self.cuts.rows.get_or_insert_with(|| Bitmap::filled(rows, false)).set(row, true);
    }

    fn cause(&self, kind: MisfitKind, reason: &str) -> Arc<Cause> {
        Arc::new(Cause { node: self.id, kind, message: describe(self, reason) })
    }

    pub fn column(&self, arg: usize) -> &'a Column {
        &self.args[arg].column
    }

    pub fn type_of(&self, arg: usize) -> Type {
        self.graph[self.node.args[arg]].ty
    }

    /// `row & lane` is the position of a row's value in an argument, which may be a constant.
    #[inline]
    pub fn lane(&self, arg: usize) -> usize {
        if self.column(arg).len() == 1 { 0 } else { usize::MAX }
    }

    #[inline]
    pub fn natives<T: Native>(&self, arg: usize) -> impl Fn(usize) -> T + use<'a, T> {
        let (values, lane) = (self.column(arg).values::<T>(), self.lane(arg));
        move |row| values[row & lane]
    }

    #[inline]
    pub fn texts(&self, arg: usize) -> impl Fn(usize) -> &'a str + use<'a> {
        let (texts, lane) = (self.column(arg).texts(), self.lane(arg));
        move |row| texts.get(row & lane)
    }

    #[inline]
    pub fn binaries(&self, arg: usize) -> impl Fn(usize) -> &'a [u8] + use<'a> {
        let (binaries, lane) = (self.column(arg).binaries(), self.lane(arg));
        move |row| binaries.get(row & lane)
    }

    /// The stored numbers of any type that is stored as an integer.
    pub fn units(&self, arg: usize) -> Box<dyn Fn(usize) -> i128 + 'a> {
        with_stored!(self.column(arg).data_type(), T => Box::new(self.widened::<T>(arg)))
    }

    fn widened<T: Native + Into<i128>>(&self, arg: usize) -> impl Fn(usize) -> i128 + use<'a, T> {
        let value = self.natives::<T>(arg);
        move |row| value(row).into()
    }

    /// The values of either float type.
    pub fn floats(&self, arg: usize) -> Box<dyn Fn(usize) -> f64 + 'a> {
        if self.type_of(arg) == Type::R8 {
            return Box::new(self.natives::<f64>(arg));
        }
        let value = self.natives::<f32>(arg);
        Box::new(move |row| value(row).into())
    }

    /// One row's result, which is computed only if the row is not NULL.
    #[inline(always)]
    fn row<T: Default>(&mut self, row: usize, compute: impl FnOnce(usize) -> Outcome<T>) -> T {
        if !self.wants(row) {
            return T::default();
        }
        compute(row).unwrap_or_else(|fault| {
            self.fail(row, fault);
            T::default()
        })
    }

    #[inline]
    pub fn build<T: Native + Default>(&mut self, mut compute: impl FnMut(usize) -> Outcome<T>) -> Column {
        Column::from_vec(self.ty.storage(), (0..self.rows).map(|row| self.row(row, &mut compute)).collect())
    }

    #[inline]
    pub fn build_bits(&mut self, mut compute: impl FnMut(usize) -> Outcome<bool>) -> Column {
        Column::from_bits(Bitmap::from_fn(self.rows, |row| self.row(row, &mut compute)))
    }

    /// Builds any type that is stored as an integer. A number outside it is an overflow.
    #[inline]
    pub fn build_units(&mut self, mut compute: impl FnMut(usize) -> Outcome<i128>) -> Column {
        let range = self.ty.range();
        let mut checked =
            |row| compute(row).and_then(|units| range.contains(&units).then_some(units).ok_or(Fault::Overflow));
        from_units(self.ty.storage(), self.rows, |row| self.row(row, &mut checked))
    }

    /// Builds either float type. Infinity is an overflow.
    pub fn build_floats(&mut self, mut compute: impl FnMut(usize) -> Outcome<f64>) -> Column {
        if self.ty == Type::R8 {
            return self.build(|row| Some(compute(row)?).filter(|value| !value.is_infinite()).ok_or(Fault::Overflow));
        }
        self.build(|row| Some(compute(row)? as f32).filter(|value| !value.is_infinite()).ok_or(Fault::Overflow))
    }

    #[inline]
    pub fn build_text(&mut self, mut compute: impl FnMut(usize, &mut TextOut) -> Outcome<()>) -> Column {
        let mut out =
            TextOut { builder: TextBuilder::with_capacity(self.rows, self.rows * 8), start: 0, too_large: false };
        // Values that were begun and then failed count too, or they could take unbounded time.
        let mut discarded = 0;
        for row in 0..self.rows {
            (out.start, out.too_large) = (out.builder.size(), false);
            let written = |row| {
                compute(row, &mut out)?;
                out.reserve(0).map(|()| true)
            };
            if self.row(row, written) {
                out.builder.end_value();
            } else {
                discarded += out.builder.size() - out.start;
                out.builder.push_null();
            }
            if !self.has_room(out.builder.size() + discarded) {
                return Column::nulls(DataType::STRING, self.rows);
            }
        }
        out.builder.finish()
    }

    /// Builds a column of any type. A value that does not fit is cut or fails.
    pub fn build_values<'v>(
        &mut self,
        data_type: DataType,
        mut compute: impl FnMut(usize) -> Outcome<Value<'v>>,
    ) -> Column {
        let (mut builder, mut bytes) = (ColumnBuilder::new(data_type, self.rows), 0);
        for row in 0..self.rows {
            let value = self.row(row, |row| compute(row).map(Some));
            if let Some(Value::Binary(value)) = value {
                bytes += value.len();
            }
            if !self.has_room(bytes) {
                return Column::nulls(data_type, self.rows);
            }
            if let Err(misfit) = builder.push(value) {
                self.misfit(row, misfit);
            }
        }
        builder.finish()
    }

    pub fn misfit(&mut self, row: usize, misfit: Misfit) {
        match misfit.kind() {
            MisfitKind::Truncation => self.cut(row, || misfit.reason().into()),
            _ => self.fail(row, Fault::Misfit(misfit)),
        }
    }

    #[inline]
    fn has_room(&mut self, bytes: usize) -> bool {
        self.room = self.room.filter(|room| bytes <= *room);
        self.room.is_some()
    }
}

/// A column of a type that is stored as an integer, from numbers that fit it.
#[inline]
pub fn from_units(data_type: DataType, rows: usize, mut units: impl FnMut(usize) -> i128) -> Column {
    let rows = 0..rows;
    match data_type.width() {
        Some(1) => Column::from_vec(data_type, rows.map(|row| units(row) as i8).collect()),
        Some(2) => Column::from_vec(data_type, rows.map(|row| units(row) as i16).collect()),
        Some(4) => Column::from_vec(data_type, rows.map(|row| units(row) as i32).collect()),
        Some(8) => Column::from_vec(data_type, rows.map(|row| units(row) as i64).collect()),
        _ => Column::from_vec(data_type, rows.map(units).collect()),
    }
}

/// One string result. Once it is too large, further pieces are ignored and its row fails.
pub struct TextOut {
    builder: TextBuilder,
    start: usize,
    too_large: bool,
}

impl TextOut {
    /// Refuses a value that would be too large, before it is built.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Outcome<()> {
        self.too_large |= bytes > VALUE_BYTES - (self.builder.size() - self.start);
        if self.too_large { Err(VALUE_TOO_LARGE.into()) } else { Ok(()) }
    }

    #[inline]
    pub fn put(&mut self, piece: &str) -> Outcome<()> {
        self.reserve(piece.len()).map(|()| self.builder.append(piece))
    }

    #[inline]
    pub fn put_char(&mut self, letter: char) -> Outcome<()> {
        self.put(letter.encode_utf8(&mut [0; 4]))
    }

    /// For `write!`.
    pub fn write_fmt(&mut self, pieces: fmt::Arguments) -> Outcome<()> {
        fmt::write(self, pieces).map_err(|_| VALUE_TOO_LARGE.into())
    }
}

impl fmt::Write for TextOut {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.put(piece).map_err(|_| fmt::Error)
    }
}
