//! To a declared column type. Unlike a cast, this reports everything that it loses.

use penstock_columns::text::{TextFormat, format_column, parse_column};
use penstock_columns::{Column, DataType, Misfit, Value};

use super::{Call, Fault, cast, value_of};
use crate::exact::{self, Rounding};
use crate::types::Type;

pub fn fit(call: &mut Call, to: DataType) -> Column {
    let (column, from) = (call.column(0), call.type_of(0));
    let mut scratch = String::new();
    let mut lost = Vec::new();
    let fitted = if from.is_textual() && !to.is_string() {
        let (parsed, misfits) = parse_column(column, to, &TextFormat::default());
        misfits.into_iter().for_each(|(row, misfit)| call.misfit(row as usize, misfit));
        parsed
    } else if !from.is_textual() && to.is_string() {
        to_text(call, to)
    } else if from.is_float() && call.ty.is_exact() {
        let (value, scale) = (call.floats(0), call.ty.scale());
        call.build_units(|row| {
            let (units, cut) = exact::of_float(value(row), from, scale, Rounding::Drop, &mut scratch)?;
            lost.extend(cut.then_some(row));
            Ok(units)
        })
    } else if call.ty.is_float() {
        return to_float(call, to);
    } else {
        call.build_values(to, |row| match value_of(column, from, row) {
            Value::Timestamp(at) | Value::TimestampTz(at) if to == DataType::Date => {
                lost.extend((at.time().nanos != 0).then_some(row));
                Ok(at.date().into())
            }
            value => Ok(value),
        })
    };
    lost.into_iter().for_each(|row| call.cut(row, || Misfit::truncation(to).reason().into()));
    fitted
}

/// The start of a number or date is not a shorter form of it, so too long is an error.
fn to_text(call: &mut Call, to: DataType) -> Column {
    let (column, from) = (call.column(0), call.type_of(0));
    let printed = match from {
        Type::Offset { .. } => call.build_text(|row, out| write!(out, "{}", value_of(column, from, row))),
        _ => format_column(column, &TextFormat::default()),
    };
    let printed = printed.with_type(to);
    for row in printed.rows_out_of_range() {
        call.fail(row as usize, Fault::Misfit(Misfit::truncation(to)));
    }
    printed
}

/// A float has lost nothing if it is, or prints as, the number that it came from.
fn to_float(call: &mut Call, to: DataType) -> Column {
    let (from, ty) = (call.type_of(0), call.ty);
    let source = cast::as_floats(call);
    let fitted = call.build_floats(source);
    let (units, mut scratch) = (from.is_exact().then(|| call.units(0)), String::new());
    for row in 0..call.rows {
        let value = match fitted.value(row) {
            _ if !call.wants(row) => continue,
            Value::Float32(value) => f64::from(value),
            _ => fitted.values()[row],
        };
        let read_back = [exact::of_float, exact::of_digits]
            .map(|read| read(value, ty, from.scale(), Rounding::Drop, &mut scratch).ok());
        let kept = match (&units, call.column(0).value(row)) {
            (Some(units), _) => read_back.contains(&Some((units(row), false))),
            (_, Value::Float64(source)) => source.is_nan() || source == value || scratch.parse() == Ok(source),
            _ => true,
        };
        if !kept {
            call.misfit(row, Misfit::truncation(to));
        }
    }
    fitted
}
