use penstock_columns::{Column, DataType, Decimal, Native};

use super::{Call, Fault, Outcome, lanes};
use crate::exact;
use crate::syntax::{Binary, Unary};
use crate::types::Type;

pub fn unary(call: &mut Call, operator: Unary) -> Column {
    let (column, storage) = (call.column(0), call.ty.storage());
    match operator {
        Unary::Not => Column::from_bits(column.bits().inverted()),
        Unary::Complement => {
            with_stored!(storage, T => Column::from_vec(storage, lanes::map(column.values(), |a: T| !a)))
        }
        Unary::Negate if call.ty == Type::R4 => {
            Column::from_vec(storage, lanes::map(column.values(), |a: f32| 0.0 - a))
        }
        Unary::Negate if call.ty == Type::R8 => {
            Column::from_vec(storage, lanes::map(column.values(), |a: f64| 0.0 - a))
        }
        Unary::Negate => {
            let units = call.units(0);
            call.build_units(|row| Ok(-units(row)))
        }
    }
}

pub fn binary(call: &mut Call, operator: Binary) -> Column {
    macro_rules! floats {
        ($T:ty) => {{
            let (left, right) = (call.column(0).values::<$T>(), call.column(1).values::<$T>());
            let values = match operator {
                Binary::Add => lanes::map2(left, right, |a, b| a + b),
                Binary::Subtract => lanes::map2(left, right, |a, b| a - b),
                Binary::Multiply => lanes::map2(left, right, |a, b| a * b),
                _ => lanes::map2(left, right, |a, b| a / b),
            };
            check_floats(call, operator, &lanes::test(&values, |value| !value.is_finite()));
            Column::from_vec(call.ty.storage(), values)
        }};
    }
    match call.ty {
        Type::R4 => floats!(f32),
        Type::R8 => floats!(f64),
        Type::Int { .. } => integers(call, operator),
        _ => decimals(call, operator),
    }
}

/// An infinity or NaN that came in with the data is passed on; one that arises here is an error.
fn check_floats(call: &mut Call, operator: Binary, not_finite: &penstock_columns::Bitmap) {
    let (left, right) = (call.floats(0), call.floats(1));
    lanes::each_one(not_finite, |row| {
        if operator == Binary::Divide && right(row) == 0.0 {
            call.fail(row, exact::DIVISION_BY_ZERO.into());
        } else if left(row).is_finite() && right(row).is_finite() {
            call.fail(row, Fault::Overflow);
        }
    });
}

#[inline(always)]
fn unchecked<A: Native, R: Native>(call: &Call, operation: impl Fn(A, A) -> R) -> Column {
    Column::from_vec(call.ty.storage(), lanes::map2(call.column(0).values(), call.column(1).values(), operation))
}

#[inline(always)]
fn checked<T: Native>(call: &mut Call, wrapping: impl Fn(T, T) -> T, overflows: impl Fn(T, T) -> bool) -> Column {
    call.fail_all(&lanes::test2(call.column(0).values(), call.column(1).values(), overflows), Fault::Overflow);
    unchecked(call, wrapping)
}

fn integers(call: &mut Call, operator: Binary) -> Column {
    // These tests for overflow vectorise, which the processor's flag does not.
    with_stored!(call.ty.storage(), T => {
        let zero = T::default();
        match operator {
            Binary::Add => checked(call, T::wrapping_add, |a, b| (a.wrapping_add(b) < a) != (b < zero)),
            Binary::Subtract => checked(call, T::wrapping_sub, |a, b| (a.wrapping_sub(b) > a) != (b < zero)),
            Binary::Multiply => checked(call, T::wrapping_mul, |a, b| a.overflowing_mul(b).1),
            Binary::BitAnd => unchecked(call, |a: T, b| a & b),
            Binary::BitXor => unchecked(call, |a: T, b| a ^ b),
            Binary::BitOr => unchecked(call, |a: T, b| a | b),
            _ => {
                let (left, right) = (call.natives::<T>(0), call.natives::<T>(1));
                call.build(|row| match right(row) {
                    0 => Err(exact::DIVISION_BY_ZERO.into()),
                    divisor if operator == Binary::Divide => left(row).checked_div(divisor).ok_or(Fault::Overflow),
                    divisor => Ok(left(row).wrapping_rem(divisor)),
                })
            }
        }
    })
}

fn decimals(call: &mut Call, operator: Binary) -> Column {
    let (left, right, ty) = (call.type_of(0), call.type_of(1), call.ty);
    let width = |ty: Type| ty.storage().width();
    // The precisions may prove that no row overflows. NULL rows hold anything, so these wrap.
    let proven = match operator {
        Binary::Multiply => {
            left.precision() + right.precision() < ty.precision() && left.scale() + right.scale() == ty.scale()
        }
        Binary::Divide => false,
        _ => left == ty && right == ty && ty.precision() < DataType::MAX_PRECISION,
    };
    let mixed = |narrow: usize, wide: usize| {
        let (narrow, wide) = (call.natives::<i64>(narrow), call.natives::<i128>(wide));
        Column::from_vec(ty.storage(), (0..call.rows).map(|row| wide(row).wrapping_mul(narrow(row).into())).collect())
    };
    match (operator, width(left), width(ty)) {
        _ if !proven => {}
        (Binary::Add, _, Some(8)) => return unchecked(call, i64::wrapping_add),
        (Binary::Add, ..) => return unchecked(call, i128::wrapping_add),
        (Binary::Subtract, _, Some(8)) => return unchecked(call, i64::wrapping_sub),
        (Binary::Subtract, ..) => return unchecked(call, i128::wrapping_sub),
        (_, _, Some(8)) => return unchecked(call, i64::wrapping_mul),
        _ if width(left) < width(right) => return mixed(0, 1),
        _ if width(left) > width(right) => return mixed(1, 0),
        (_, Some(8), _) => return unchecked(call, |a: i64, b| i128::from(a) * i128::from(b)),
        _ => return unchecked(call, i128::wrapping_mul),
    }
    let (left_units, right_units) = (call.units(0), call.units(1));
    let operate = |a: Decimal, b: Decimal| -> Outcome<Option<i128>> {
        Ok(match operator {
            Binary::Add => exact::sum(a, b, ty.scale()),
            Binary::Subtract => exact::sum(a, Decimal { units: -b.units, ..b }, ty.scale()),
            Binary::Multiply => exact::product(a, b, ty.scale()),
            _ if b.units == 0 => return Err(exact::DIVISION_BY_ZERO.into()),
            _ => exact::quotient(a, b, ty.scale()),
        })
    };
    call.build_units(|row| {
        let a = Decimal { units: left_units(row), scale: left.scale() };
        operate(a, Decimal { units: right_units(row), scale: right.scale() })?.ok_or(Fault::Overflow)
    })
}
