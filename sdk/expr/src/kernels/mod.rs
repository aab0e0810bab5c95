//! One operation on whole columns.

/// Runs `$body` with `$T` as the integer that `$data_type` is stored as.
macro_rules! with_stored {
    ($data_type:expr, $T:ident => $body:expr) => {{
        use penstock_columns::DataType::{UInt8, UInt16, UInt32, UInt64};
        let data_type: penstock_columns::DataType = $data_type;
        match (data_type, data_type.width()) {
            (UInt8, _) => with_stored!(@as u8, $T, $body),
            (UInt16, _) => with_stored!(@as u16, $T, $body),
            (UInt32, _) => with_stored!(@as u32, $T, $body),
            (UInt64, _) => with_stored!(@as u64, $T, $body),
            (_, Some(1)) => with_stored!(@as i8, $T, $body),
            (_, Some(2)) => with_stored!(@as i16, $T, $body),
            (_, Some(4)) => with_stored!(@as i32, $T, $body),
            (_, Some(8)) => with_stored!(@as i64, $T, $body),
            _ => with_stored!(@as i128, $T, $body),
        }
    }};
    (@as $native:ty, $T:ident, $body:expr) => {{
        type $T = $native;
        $body
    }};
}

mod arithmetic;
mod call;
mod cast;
mod compare;
mod describe;
mod fit;
pub mod lanes;
mod logic;

pub use call::{Call, Fault, Outcome, TextOut, from_units};
pub use describe::{shown, value_of};

use penstock_columns::Column;

use crate::datum::{Datum, Marks, spread};
use crate::graph::{Graph, Id, Op, When};
use crate::limits::OutOfRoom;
use crate::syntax::Binary;

/// Evaluates a node that has arguments, building at most `room` bytes of strings.
pub fn apply(graph: &Graph, id: Id, args: &[&Datum], room: usize) -> Result<Datum, OutOfRoom> {
    let mut call = Call::new(graph, id, args, room);
    let rows = call.rows;
    let column = match &graph[id].op {
        Op::Test(when) => return Ok(Column::from_bits(when.rows(&args[0].column, rows)).into()),
        Op::Try => return Ok(Datum { errors: Marks::default(), ..args[0].clone() }),
        Op::Binary(Binary::And) => logic::connect(&mut call, false),
        Op::Binary(Binary::Or) => logic::connect(&mut call, true),
        Op::Choose => logic::choose(&mut call),
        Op::IsNull => {
            call.inherit(0, None);
            Column::from_bits(When::Null.rows(&args[0].column, rows))
        }
        Op::Call(function) if function.takes_nulls => {
            (0..args.len()).for_each(|arg| call.inherit(arg, None));
            (function.kernel)(&mut call)
        }
        op => {
            for (index, arg) in args.iter().enumerate() {
                call.inherit(index, None);
                arg.column.validity().into_iter().for_each(|valid| call.keep(&spread(valid, rows)));
            }
            strict(op, &mut call)
        }
    };
    call.finish(column)
}

/// The operations for which a NULL argument gives NULL.
fn strict(op: &Op, call: &mut Call) -> Column {
    match op {
        Op::Unary(operator) => arithmetic::unary(call, *operator),
        Op::Binary(operator) if operator.compares() => compare::compare(call, *operator),
        Op::Binary(operator) => arithmetic::binary(call, *operator),
        Op::Join => crate::functions::join(call),
        Op::Cast => cast::cast(call),
        Op::Fit(data_type) => fit::fit(call, *data_type),
        Op::Call(function) => (function.kernel)(call),
        Op::Mask => {
            call.keep(&spread(call.column(1).bits(), call.rows));
            call.column(0).clone()
        }
        Op::Fail(message) => {
            call.fail(0, Fault::Invalid(message.clone().into()));
            Column::nulls(call.ty.storage(), 1)
        }
        _ => unreachable!("{op:?} is not computed from arguments"),
    }
}
