use penstock_columns::{Column, Decimal};

use super::Param;
use crate::exact::{Rounding, rescale};
use crate::kernels::{Call, Fault, Outcome};

pub fn abs(call: &mut Call) -> Column {
    if call.ty.is_float() {
        return real(call, |value| Ok(value.abs()));
    }
    let units = call.units(0);
    call.build_units(|row| Ok(units(row).abs()))
}

pub fn to_whole(call: &mut Call, upwards: bool) -> Column {
    if call.ty.is_float() {
        // Adding zero turns -0 into 0.
        return real(call, |value| Ok(0.0 + if upwards { value.ceil() } else { value.floor() }));
    }
    let (units, one, sign) = (call.units(0), Decimal::power_of_ten(call.ty.scale()), if upwards { -1 } else { 1 });
    call.build_units(|row| (sign * units(row)).div_euclid(one).checked_mul(sign * one).ok_or(Fault::Overflow))
}

pub fn round(call: &mut Call) -> Column {
    let places = call.counts(1, Param::Count);
    if call.ty.is_float() {
        let value = call.floats(0);
        return call.build_floats(|row| {
            let factor = 10f64.powi(places(row).min(400) as i32);
            let scaled = value(row) * factor;
            // From 2^52 on, a float has no fraction left to round.
            Ok(if scaled.abs() < (1u64 << 52) as f64 { 0.0 + scaled.round() / factor } else { value(row) })
        });
    }
    let (units, scale) = (call.units(0), call.ty.scale());
    call.build_units(|row| {
        let places = places(row).min(scale.into()) as u8;
        let rounded = rescale(Decimal { units: units(row), scale }, places, Rounding::HalfAway);
        rounded.and_then(|units| units.checked_mul(Decimal::power_of_ten(scale - places))).ok_or(Fault::Overflow)
    })
}

pub fn sign(call: &mut Call) -> Column {
    if call.type_of(0).is_float() {
        let value = call.floats(0);
        return call.build(|row| Ok(i32::from(value(row) > 0.0) - i32::from(value(row) < 0.0)));
    }
    let units = call.units(0);
    call.build(|row| Ok(units(row).signum() as i32))
}

pub fn real(call: &mut Call, function: impl Fn(f64) -> Outcome<f64>) -> Column {
    let value = call.floats(0);
    call.build_floats(|row| function(value(row)))
}

pub fn square_root(call: &mut Call) -> Column {
    real(call, |value| if value < 0.0 { Err("a negative number has no square root".into()) } else { Ok(value.sqrt()) })
}

pub fn logarithm(call: &mut Call, log: fn(f64) -> f64) -> Column {
    real(call, |value| if value <= 0.0 { Err("only a positive number has a logarithm".into()) } else { Ok(log(value)) })
}

pub fn power(call: &mut Call) -> Column {
    let (base, exponent) = (call.natives::<f64>(0), call.natives::<f64>(1));
    call.build_floats(|row| match (base(row), exponent(row)) {
        (0.0, ..0.0) => Err("zero has no negative power".into()),
        (..0.0, exponent) if exponent.fract() != 0.0 => Err("a negative number has no fractional power".into()),
        (base, exponent) => Ok(base.powf(exponent)),
    })
}

pub fn hex(call: &mut Call) -> Column {
    let (units, bytes) = (call.units(0), call.column(0).data_type().width().unwrap_or(8));
    call.build_text(|row, out| write!(out, "{:X}", units(row) as u64 & u64::MAX >> (64 - 8 * bytes)))
}
