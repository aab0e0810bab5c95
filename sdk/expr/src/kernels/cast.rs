//! `(DT_type) x`, and the conversions that operators make.

use penstock_columns::calendar::TICKS_PER_DAY;
use penstock_columns::{Column, DataType, Decimal, Value};

use super::{Call, Fault, Outcome, lanes};
use crate::exact::{self, Rounding};
use crate::moment::{self, Moment};
use crate::strings::{encoded_prefix, split_units};
use crate::types::Type;

pub fn cast(call: &mut Call) -> Column {
    let (from, to) = (call.type_of(0), call.ty);
    match to {
        _ if to.is_textual() && from.is_textual() => shorten(call, call.column(0), true),
        _ if to.is_textual() => {
            let printed = print(call);
            shorten(call, &printed, false)
        }
        _ if to.is_exact() => to_exact(call),
        _ if to.is_float() => {
            let value = as_floats(call);
            call.build_floats(value)
        }
        _ if to.is_temporal() => to_moment(call),
        Type::Bool => to_bool(call),
        Type::Guid => {
            let text = call.texts(0);
            call.build(|row| read_guid(text(row)).ok_or("it is not a GUID of 32 hex digits, grouped 8-4-4-4-12".into()))
        }
        Type::Bytes { length: Some(length) } => {
            let (bytes, length) = (call.binaries(0), length as usize);
            for row in 0..call.rows {
                if call.wants(row) && bytes(row).len() > length {
                    call.cut(row, || to.capacity());
                }
            }
            call.build_values(DataType::Binary, |row| Ok(Value::Binary(bytes(row).get(..length).unwrap_or(bytes(row)))))
        }
        _ => call.column(0).clone(),
    }
}

/// Brings text within the length and code page of the call's type.
fn shorten(call: &mut Call, column: &Column, may_cut: bool) -> Column {
    let (texts, to) = (column.texts(), call.ty);
    let kept = |row| match to {
        Type::WStr { length: Some(length) } => Ok(split_units(texts.get(row), length as usize).0),
        Type::Str { length, encoding } => Ok(encoded_prefix(texts.get(row), encoding, length as usize)?.0),
        Type::Text { encoding } => Ok(encoded_prefix(texts.get(row), encoding, usize::MAX)?.0),
        _ => Outcome::Ok(texts.get(row)),
    };
    let mut any_cut = false;
    for row in 0..call.rows {
        match kept(row) {
            Ok(kept) if kept.len() == texts.get(row).len() || !call.wants(row) => {}
            Ok(_) if may_cut => {
                any_cut = true;
                call.cut(row, || to.capacity());
            }
            Ok(_) => call.fail(row, Fault::Overflow),
            Err(fault) => call.fail(row, fault),
        }
    }
    if any_cut { call.build_text(|row, out| out.put(kept(row)?)) } else { column.clone() }
}

/// The text of a value that is not text, as SSIS writes it.
fn print(call: &mut Call) -> Column {
    let (column, from) = (call.column(0), call.type_of(0));
    if from.is_temporal() && !matches!(from, Type::DbDate | Type::DbTime2 { digits: 9 }) {
        let moment = call.moments(0);
        return call.build_text(|row, out| moment::write(moment(row), from, out));
    }
    if !matches!(from, Type::Bool | Type::Guid | Type::Cy) {
        return penstock_columns::text::format_column(column, &Default::default());
    }
    call.build_text(|row, out| match column.value(row) {
        Value::Bool(value) => out.put(if value { "True" } else { "False" }),
        Value::Decimal(mut money) => {
            while money.scale > 0 && money.units % 10 == 0 {
                money = Decimal { units: money.units / 10, scale: money.scale - 1 };
            }
            write!(out, "{}", Value::Decimal(money))
        }
        _ => {
            let bits = u128::from_be_bytes(column.values()[row]);
            let group = |shift: u32| (bits >> shift) as u16;
            let (first, last) = (bits >> 96, bits & 0xFFFF_FFFF_FFFF);
            write!(out, "{{{first:08X}-{:04X}-{:04X}-{:04X}-{last:012X}}}", group(80), group(64), group(48))
        }
    })
}

fn to_exact(call: &mut Call) -> Column {
    let (column, from, to) = (call.column(0), call.type_of(0), call.ty);
    let (scale, rounding) = (to.scale(), Rounding::of_cast(to));
    match from {
        Type::Bool => {
            // TRUE has every bit set.
            let truth = if *to.range().start() == 0 { *to.range().end() } else { -Decimal::power_of_ten(scale) };
            call.build_units(|row| Ok(if column.bits().get(row) { truth } else { 0 }))
        }
        _ if from.is_string() => {
            let text = call.texts(0);
            call.build_units(|row| Ok(exact::read(text(row), scale, rounding)?.0))
        }
        _ if from.is_float() => {
            let (value, mut scratch) = (call.floats(0), String::new());
            call.build_units(|row| match value(row) {
                value if to.is_integer() && !value.is_nan() => Ok(value.round_ties_even() as i128),
                value => Ok(exact::of_float(value, from, scale, rounding, &mut scratch)?.0),
            })
        }
        _ if from.fits_in(to) && to.storage().width() >= Some(4) => {
            widen(column, to.storage(), Decimal::power_of_ten(scale - from.scale()))
        }
        _ => {
            let units = call.units(0);
            call.build_units(|row| {
                exact::rescale(Decimal { units: units(row), scale: from.scale() }, scale, rounding)
                    .ok_or(Fault::Overflow)
            })
        }
    }
}

/// To a type that holds every value, so nothing is checked.
#[allow(clippy::unnecessary_cast, reason = "the macro covers every pair of widths, equal ones too")]
fn widen(column: &Column, to: DataType, factor: i128) -> Column {
    if factor == 1 && column.data_type().width() == to.width() {
        return column.clone().with_type(to);
    }
    with_stored!(column.data_type(), T => {
        let values = column.values::<T>();
        match to.width() {
            Some(4) => Column::from_vec(to, lanes::map(values, |value| value as i32)),
            Some(8) => Column::from_vec(to, lanes::map(values, move |value| (value as i64).wrapping_mul(factor as i64))),
            _ => Column::from_vec(to, lanes::map(values, move |value| (value as i128).wrapping_mul(factor))),
        }
    })
}

fn read_float(text: &str, ty: Type) -> Outcome<f64> {
    let text = text.trim();
    let value = if ty == Type::R4 { text.parse::<f32>().map(f64::from) } else { text.parse() };
    // Rust also reads `inf` and `NaN`.
    value.ok().filter(|_| text.contains(|digit: char| digit.is_ascii_digit())).ok_or(exact::NOT_A_NUMBER.into())
}

/// A number, truth value or string as a float.
pub fn as_floats<'a>(call: &Call<'a>) -> Box<dyn FnMut(usize) -> Outcome<f64> + 'a> {
    let (column, from, to) = (call.column(0), call.type_of(0), call.ty);
    if from == Type::Bool {
        Box::new(|row| Ok(if column.bits().get(row) { -1.0 } else { 0.0 }))
    } else if from.is_string() {
        let text = call.texts(0);
        Box::new(move |row| read_float(text(row), to))
    } else if from.is_float() {
        let value = call.floats(0);
        Box::new(move |row| Ok(value(row)))
    } else {
        let (units, mut scratch) = (call.units(0), String::new());
        Box::new(move |row| Ok(exact::to_float(Decimal { units: units(row), scale: from.scale() }, &mut scratch)))
    }
}

fn to_bool(call: &mut Call) -> Column {
    if !call.type_of(0).is_string() {
        let mut value = as_floats(call);
        return call.build_bits(|row| Ok(value(row)? != 0.0));
    }
    let text = call.texts(0);
    call.build_bits(|row| match text(row).trim() {
        word if word.eq_ignore_ascii_case("true") => Ok(true),
        word if word.eq_ignore_ascii_case("false") => Ok(false),
        other => Ok(read_float(other, Type::R8).map_err(|_| "it is not True, False or a number")? != 0.0),
    })
}

fn to_moment(call: &mut Call) -> Column {
    let (from, to) = (call.type_of(0), call.ty);
    if from.is_string() {
        let text = call.texts(0);
        return call.build_moments(|row| moment::read(text(row), to));
    }
    if from.is_number() {
        let mut days = as_floats(call);
        return call.build_moments(|row| moment::from_day_number(days(row)?));
    }
    let midnight = match call.args.get(1) {
        Some(_) => call.moments(1)(0).ticks.div_euclid(TICKS_PER_DAY) * TICKS_PER_DAY,
        None => 0,
    };
    let moment = call.moments(0);
    call.build_moments(|row| {
        let moment = moment(row);
        Ok(Moment { ticks: midnight + moment.ticks, ..moment })
    })
}

fn read_guid(text: &str) -> Option<[u8; 16]> {
    let text = text.trim();
    let bare = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text);
    let grouped = bare.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let mut digits = bare.chars().filter(|letter| *letter != '-');
    let bits = grouped.then(|| digits.try_fold(0u128, |bits, digit| Some(bits << 4 | u128::from(digit.to_digit(16)?))));
    bits.flatten().map(u128::to_be_bytes)
}
