//! Which types go together, and the type that results.

use penstock_columns::DataType;

use crate::syntax::Binary;
use crate::types::Type;

/// Whether the cast is legal.
pub fn casts(from: Type, to: Type) -> bool {
    let plain = |ty: Type| ty.is_number() || ty.is_string() || ty == Type::Bool;
    let spelled = |ty: Type| ty.is_temporal() || ty == Type::Guid;
    from == to
        || plain(from) && plain(to)
        || from.is_string() && spelled(to)
        || spelled(from) && to.is_string()
        || (from.is_temporal() || from.is_number()) && to.is_temporal()
        || from.is_textual() && to.is_textual()
        || from.is_binary() && to.is_binary()
}

/// The type that holds values of both types.
pub fn common(a: Type, b: Type) -> Option<Type> {
    match () {
        () if a.is_string() && b.is_string() => Some(Type::WSTR),
        () if a == b => Some(a),
        () if a.is_number() && b.is_number() => common_number(a, b),
        () if a.is_temporal() && b.is_temporal() => common_temporal(a, b),
        () => match (a, b) {
            (Type::Bytes { .. }, Type::Bytes { .. }) => Some(Type::Bytes { length: None }),
            _ => None,
        },
    }
}

fn common_number(a: Type, b: Type) -> Option<Type> {
    let fits_single = |ty| matches!(ty, Type::R4 | Type::Int { bytes: ..=2, .. });
    Some(match (a, b) {
        (Type::Int { signed, bytes }, Type::Int { signed: other_signed, bytes: other_bytes }) => {
            let either = signed || other_signed;
            let needed = |signed: bool, bytes: u8| if signed == either { bytes } else { 2 * bytes };
            let bytes = needed(signed, bytes).max(needed(other_signed, other_bytes));
            (bytes <= 8).then_some(Type::Int { signed: either, bytes })?
        }
        _ if fits_single(a) && fits_single(b) => Type::R4,
        _ if a.is_float() || b.is_float() => Type::R8,
        (Type::Cy, Type::Int { .. }) | (Type::Int { .. }, Type::Cy) => Type::Cy,
        _ => numeric(a.whole_digits().max(b.whole_digits()), a.scale().max(b.scale())),
    })
}

fn common_temporal(a: Type, b: Type) -> Option<Type> {
    let digits = a.digits().max(b.digits());
    let either = |is: fn(Type) -> bool| is(a) || is(b);
    Some(match () {
        () if a.is_time() != b.is_time() => return None,
        () if a.is_time() => Type::DbTime2 { digits },
        () if either(|ty| matches!(ty, Type::Offset { .. } | Type::Instant)) => Type::Offset { digits },
        () if either(|ty| matches!(ty, Type::DbTimestamp2 { .. })) => Type::DbTimestamp2 { digits },
        () => Type::DbTimestamp { digits: digits.max(6) },
    })
}

pub fn numeric(whole_digits: u8, scale: u8) -> Type {
    Type::Numeric { precision: (whole_digits + scale).min(DataType::MAX_PRECISION), scale }
}

/// The DT_NUMERIC that `+ - * /` give for exact numbers.
pub fn numeric_result(operator: Binary, a: Type, b: Type) -> Type {
    // Past 38 digits a product or quotient gives up decimal places for its whole part, down to these.
    const PLACES_KEPT: u8 = 18;
    let (whole_digits, scale) = match operator {
        Binary::Multiply => (a.whole_digits() + b.whole_digits() + 1, a.scale() + b.scale()),
        Binary::Divide => (a.whole_digits() + b.scale(), (a.scale() + b.precision() + 1).max(6)),
        _ => return numeric(a.whole_digits().max(b.whole_digits()) + 1, a.scale().max(b.scale())),
    };
    let room = DataType::MAX_PRECISION.saturating_sub(whole_digits);
    numeric(whole_digits, scale.min(room.max(PLACES_KEPT).max(a.scale()).max(b.scale())))
}
