//! The message for a row that failed.

use penstock_columns::{Column, Timestamp, Value};

use super::Call;
use crate::error::excerpt;
use crate::graph::Op;
use crate::moment::Moment;
use crate::types::Type;

/// One cell, with a value that has an offset given in UTC.
pub fn value_of(column: &Column, ty: Type, row: usize) -> Value<'_> {
    match (column.value(row), ty) {
        (Value::Decimal(packed), Type::Offset { .. }) => {
            Value::TimestampTz(Timestamp { ticks: Moment::unpack(packed.units).ticks })
        }
        (value, _) => value,
    }
}

/// A value as a message shows it.
pub fn shown(value: Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Text(text) => format!("{:?}", excerpt(text)),
        Value::Binary(bytes) => excerpt(&Value::Binary(&bytes[..bytes.len().min(64)]).to_string()),
        _ => value.to_string(),
    }
}

/// What a call of one row was doing, and `reason`.
pub fn describe(call: &Call, reason: &str) -> String {
    let arg = |index: usize| shown(value_of(call.column(index), call.type_of(index), 0));
    let action = match &call.node.op {
        Op::Cast => format!("{} as {}", arg(0), call.ty),
        Op::Fit(data_type) => format!("{} as {data_type}", arg(0)),
        Op::Unary(_) => format!("-({})", arg(0)),
        Op::Binary(operator) => format!("{} {} {}", arg(0), operator.symbol(), arg(1)),
        Op::Call(function) => {
            format!("{}({})", function.name, (0..call.args.len()).map(arg).collect::<Vec<_>>().join(", "))
        }
        _ => return reason.into(),
    };
    format!("{action}: {reason}")
}
